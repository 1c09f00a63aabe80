"""The regression of the pairs on a set of features."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import nnls

from bayesclust.data.pairs import Pairs
from bayesclust.model.basis import Basis, pair_sums
from bayesclust.model.tuning import TUNING


class Regression(NamedTuple):
    """The pairs' weighted SSE is ‖a rule's prediction for `basis` − `target`‖² + `floor`."""

    basis: Basis
    target: np.ndarray
    floor: float

    @classmethod
    def compressed(cls, members: np.ndarray, pairs: Pairs) -> Self:
        """At most 3m + 1 rows, which serve any linear rule: nothing downstream touches a pair."""
        weights, ordered = None if pairs.is_balanced else pairs.weights(), pairs.ordered
        filled = np.where(pairs.counts > 0, pairs.values, 0)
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
    def pairwise(cls, members: np.ndarray, pairs: Pairs) -> Self:
        """A row per pair, scaled by the root of its weight."""
        first, second = at = pairs.indices()
        roots = np.sqrt(pairs.weights()[at])
        return cls(Basis.of(members[first], members[second], roots), roots * pairs.values[at], 0.0)

    def scaled(self, factors: np.ndarray) -> Self:
        basis = Basis(*((part.T * factors).T for part in self.basis))
        return self._replace(basis=basis, target=self.target * factors)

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
    least = TUNING.rank_tolerance * np.maximum((design**2).sum(axis=0), 1)
    return np.where(squares > least, squares, 0)


def log_det_gram(design: np.ndarray) -> float:
    """ln det(designᵀ design); NaN if it is singular, where no criterion is defined."""
    squares = pivots(design)
    return float(np.log(squares).sum()) if squares.all() else np.nan


def redundant_features(design: np.ndarray, n_features: int) -> np.ndarray:
    """Which features add nothing to those before them and to the constant, if the design has it."""
    order = [*range(n_features, design.shape[1]), *range(n_features)]
    return pivots(design[:, order])[design.shape[1] - n_features :] == 0
