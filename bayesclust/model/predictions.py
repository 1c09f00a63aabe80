"""The similarity of each cell, from the parameters of its source."""

from itertools import product

import numpy as np
from scipy.sparse import csr_array, vstack

from bayesclust.data.cells import Cells, dot
from bayesclust.model.basis import Basis
from bayesclust.model.rules.base import Rule


def cell_similarities(rule: Rule, basis: Basis, cells: Cells, parameters: np.ndarray) -> np.ndarray:
    """`basis` has a row for each distinct pair, and `parameters` one for each source."""
    designs = (design.take(cells.pair, axis=0) for design in rule.designs(basis))
    return rule.link([cells.combine(design, parameters) for design in designs])


def corners(rule: Rule) -> list[Rule]:
    """The rule with each free shape at 0 or 1. Its sums are linear between these."""
    ends = product((0.0, 1.0), repeat=len(rule.free))
    return [rule.at(**dict(zip(rule.free, values, strict=True))) for values in ends]


def corner_weights(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How much each corner counts at shapes of (n_shapes, ...), and the derivatives of that.

    They are (n_corners, ...) and (n_shapes, n_corners, ...).
    """
    if len(shapes) == 0:
        return np.ones((1, *shapes.shape[1:])), np.zeros((0, 1, *shapes.shape[1:]))
    a = shapes[0]
    if len(shapes) == 1:
        return np.array([1 - a, a]), np.array([[0 * a - 1, 0 * a + 1]])
    b = shapes[1]
    weights = np.array([(1 - a) * (1 - b), (1 - a) * b, a * (1 - b), a * b])
    return weights, np.array([[b - 1, -b, 1 - b, b], [a - 1, 1 - a, -a, a]])


class Predictor:
    """`cell_similarities` and its derivatives, for the many calls that a sampler makes.

    It takes the first `n_free` parameters of each source, and the values of the free shapes.
    """

    def __init__(self, rule: Rule, members: np.ndarray, cells: Cells, n_free: int) -> None:
        self._rule = rule
        basis = Basis.of(members[cells.first], members[cells.second])
        by_corner = [corner.designs(basis) for corner in corners(rule)]
        self._layout = len(by_corner), len(by_corner[0]), cells.size
        blocks = [
            _by_source(design[:, :n_free], cells) for designs in by_corner for design in designs
        ]
        self._matrix = vstack(blocks, format="csr")
        if self._matrix.nnz > np.prod(self._matrix.shape) / 3:
            self._matrix = self._matrix.toarray()
        self._transpose = self._matrix.T

    def predict_each(self, parameters: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        """From (n_draws, n_sources, n_free) and (n_draws, n_shapes) to (n_cells, n_draws)."""
        by_corner = self._matrix @ parameters.reshape(len(parameters), -1).T
        weights, _ = corner_weights(shapes.T)
        sums = np.einsum("cd,cskd->skd", weights, by_corner.reshape(*self._layout, -1))
        return self._rule.link(sums)

    def predict(self, parameters: np.ndarray, shapes: np.ndarray) -> "Prediction":
        """From (n_sources, n_free) and (n_shapes,)."""
        by_corner = (self._matrix @ parameters.ravel()).reshape(self._layout)
        return Prediction(self._rule, self._transpose, by_corner, shapes)


class Prediction:
    """The similarities at one point, and the chain rule back from them."""

    def __init__(
        self,
        rule: Rule,
        transpose: csr_array | np.ndarray,
        by_corner: np.ndarray,
        shapes: np.ndarray,
    ) -> None:
        self._rule = rule
        self._transpose = transpose
        self._by_corner = by_corner  # (n_corners, n_sums, n_cells)
        self._weights, self._weight_slopes = corner_weights(shapes)
        self._sums = list(dot(self._weights, by_corner))
        self.similarities = rule.link(self._sums)

    def pull_back(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From slopes in the similarities to those in the flattened parameters, and the shapes."""
        in_sums = np.array([slopes * slope for slope in self._rule.link_slopes(self._sums)])
        in_parameters = self._transpose @ np.multiply.outer(self._weights, in_sums).ravel()
        in_shapes = self._weight_slopes @ np.einsum("csk,sk->c", self._by_corner, in_sums)
        return in_parameters, in_shapes


def _by_source(design: np.ndarray, cells: Cells) -> csr_array:
    """From (n_pairs, k) to (n_cells, n_sources × k)."""
    rows = csr_array(design)[cells.pair].tocoo()
    columns = cells.source[rows.row] * design.shape[1] + rows.col
    shape = cells.size, cells.n_sources * design.shape[1]
    return csr_array((rows.data, (rows.row, columns)), shape)
