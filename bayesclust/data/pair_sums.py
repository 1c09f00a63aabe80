"""The data in the form that compiled kernels read."""

from typing import Any, NamedTuple, Self

import numpy as np

from bayesclust.data.pairs import Pairs
from bayesclust.data.sources import Sources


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


class SourceSums(NamedTuple):
    """Every source's pairs, listed under both their items. Weights add up to the pooled v."""

    starts: np.ndarray  # by item: where its earlier partners begin, then its later ones; the end
    source: np.ndarray
    partner: np.ndarray
    weights: np.ndarray
    weighted_values: np.ndarray
    shares: np.ndarray  # of the pooled G, by source; empty unless the sources are proportional
    squares: float

    @classmethod
    def of(cls, sources: Sources) -> Self:
        first, second = np.divmod(sources.cell, n := sources.n_items)
        lists = np.concatenate([2 * first + 1, 2 * second])
        order, ends = np.argsort(lists, stable=True), np.bincount(lists, minlength=2 * n).cumsum()
        weights, entry = sources.counts / sources.pooled.mean_count, order % len(first)
        return cls(
            np.column_stack([np.append(0, ends[1:-1:2]), ends[::2], ends[1::2]]),
            sources.source[entry].astype(np.uint32),  # unsigned, so that Numba indexes faster
            np.concatenate([second, first])[order].astype(np.uint32),
            weights[entry],
            (weights * sources.values)[entry],
            sources.shares if sources.is_proportional else np.empty(0),
            float(weights @ sources.values**2),
        )
