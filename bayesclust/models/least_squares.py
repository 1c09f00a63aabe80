"""The regression of the pairs on a set of features."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import nnls

from bayesclust.models.basis import Basis, pair_sums

# A column is dependent when this little of its squared length lies outside the others' span.
RANK_TOLERANCE = 1e-10


class Regression(NamedTuple):
    """The pairs' weighted SSE is ‖a rule's prediction for `basis` − `target`‖² + `floor`.

    Both constructors take n × n values, NaN where missing, and weights, None if all are 1.
    """

    basis: Basis
    target: np.ndarray
    floor: float

    @classmethod
    def compressed(
        cls, members: np.ndarray, values: np.ndarray, weights: np.ndarray | None, ordered: bool
    ) -> Self:
        """At most 3m + 1 rows, which serve any linear rule: nothing downstream touches a pair."""
        filled = np.nan_to_num(values)
        weighted = filled if weights is None else filled * weights
        gram, moments = pair_sums(members, weights, weighted, ordered)
        squares = float(np.vdot(weighted, filled)) / (1 if ordered else 2)
        # The basis is singular, which rules out a Cholesky factor.
        lengths = np.sqrt(np.where(np.diagonal(gram) > 0, np.diagonal(gram), 1))
        variances, axes = np.linalg.eigh(gram / np.outer(lengths, lengths))
        spanned = variances > 1e-13 * variances[-1]
        roots, axes = np.sqrt(variances[spanned]), axes.T[spanned]
        target = axes @ (moments / lengths) / roots
        basis = Basis.split(roots[:, None] * axes * lengths, ordered)
        return cls(basis, target, max(squares - target @ target, 0.0))

    @classmethod
    def pairwise(
        cls, members: np.ndarray, values: np.ndarray, weights: np.ndarray | None, ordered: bool
    ) -> Self:
        """A row per pair, scaled by the root of its weight."""
        observed = ~np.isnan(values) if weights is None else weights > 0
        first, second = pairs = np.nonzero(observed if ordered else np.triu(observed))
        roots = np.ones(len(first)) if weights is None else np.sqrt(weights[pairs])
        return cls(Basis.of(members[first], members[second], roots), roots * values[pairs], 0.0)

    def keep(self, features: Any) -> Self:
        return self._replace(basis=self.basis.keep(features))


def non_negative_fit(design: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float]:
    """The least-squares parameters among the non-negative ones, and their squared error."""
    parameters, distance = nnls(design, target, maxiter=50 * design.shape[1])
    return parameters, distance**2


def pivots(design: np.ndarray) -> np.ndarray:
    """The squared length of each column outside the span of those before it; 0 if negligible."""
    squares = np.zeros(design.shape[1])
    diagonal = np.diagonal(np.linalg.qr(design, mode="r"))
    squares[: len(diagonal)] = diagonal**2
    return np.where(squares > RANK_TOLERANCE * np.maximum((design**2).sum(axis=0), 1), squares, 0)


def log_det_gram(design: np.ndarray) -> float:
    """ln det(designᵀ design); NaN if it is singular, where no criterion is defined."""
    squares = pivots(design)
    return float(np.log(squares).sum()) if squares.all() else np.nan


def first_dependency(design: np.ndarray) -> tuple[int, list[int]] | None:
    """The first column that earlier ones make redundant, and which ones those are."""
    redundant = np.flatnonzero(pivots(design) == 0)
    if not len(redundant):
        return None
    column = int(redundant[0])
    shares = np.linalg.lstsq(design[:, :column], design[:, column])[0]
    return column, np.flatnonzero(np.abs(shares) > 1e-6).tolist()
