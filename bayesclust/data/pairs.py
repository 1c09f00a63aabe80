"""The data in the form that compiled kernels read."""

from typing import Any, NamedTuple, Self

import numpy as np

from bayesclust.data.similarity import Similarity


class Pairs(NamedTuple):
    """Symmetric matrices that are zero on the diagonal and at missing pairs, and their sums."""

    weighted_values: np.ndarray  # v_ij s_ij
    weights: np.ndarray  # v_ij; empty when every pair counts once
    row_sums: np.ndarray  # Σ_j v_ij s_ij
    degrees: np.ndarray  # Σ_j v_ij
    squares: float  # Σ_{i<j} v_ij s_ij²

    @classmethod
    def of(cls, data: Similarity) -> Self:
        values = np.ascontiguousarray(np.nan_to_num(data.values))
        if data._is_balanced:
            weighted, weights = values, np.empty((0, 0))
            degrees = np.full(data.n_items, data.n_items - 1.0)
        else:
            weights = np.ascontiguousarray(data._pair_weights())
            weighted, degrees = values * weights, weights.sum(axis=1)
        squares = float(np.vdot(weighted, values)) / 2
        return cls(weighted, weights, weighted.sum(axis=1), degrees, squares)

    def read_only(self) -> list[Any]:
        """The fields, made read-only, as they are in a worker process: one type for Numba."""
        arrays = [np.asarray(array).view() for array in self[:-1]]
        for array in arrays:
            array.flags.writeable = False
        return [*arrays, self.squares]
