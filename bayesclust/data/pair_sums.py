"""The data in the form that compiled kernels read."""

from typing import Any, NamedTuple, Self

import numpy as np

from bayesclust.data.pairs import Pairs


class PairSums(NamedTuple):
    """Symmetric matrices that are zero on the diagonal and at missing pairs, and their sums.

    With ordered pairs they are n × 2n. Column i then holds the pairs in which item i is first, and
    column n + i those in which it is second. A column is called a *slot*.
    """

    weighted_values: np.ndarray  # v_ij s_ij
    weights: np.ndarray  # v_ij; empty when every pair counts once
    row_sums: np.ndarray  # by slot: Σ_j v_ij s_ij
    degrees: np.ndarray  # by slot: Σ_j v_ij
    squares: float  # Σ v_ij s_ij² over the pairs

    @classmethod
    def of(cls, pairs: Pairs) -> Self:
        def by_slot(matrix: np.ndarray) -> np.ndarray:
            both = np.hstack([matrix.T, matrix]) if pairs.ordered else matrix
            return np.ascontiguousarray(both)

        values = by_slot(np.nan_to_num(pairs.values))
        if pairs.is_balanced:
            weighted, weights = values, np.empty((0, 0))
            degrees = np.full(values.shape[1], pairs.n_items - 1.0)
        else:
            weights = by_slot(pairs.weights())
            weighted, degrees = values * weights, weights.sum(axis=0)
        squares = float(np.vdot(weighted, values)) / 2
        return cls(weighted, weights, weighted.sum(axis=0), degrees, squares)

    @property
    def n_items(self) -> int:
        return len(self.weighted_values)

    def read_only(self) -> list[Any]:
        """The fields, made read-only, as they are in a worker process: one type for Numba."""
        arrays = [np.asarray(array).view() for array in self[:-1]]
        for array in arrays:
            array.flags.writeable = False
        return [*arrays, self.squares]
