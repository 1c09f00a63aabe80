"""The data in the form that compiled kernels read."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from bayesclust.data.observations import Observations
from bayesclust.data.pairs import Pairs
from bayesclust.data.sources import Sources
from bayesclust.lazy import cached_property
from bayesclust.model.feature_spaces import Names
from bayesclust.searching.compiled.pool import Pool
from bayesclust.searching.compiled.tuning import TUNING

POWER_STEPS = 10  # towards the principal components, which need only be rough


class PairSums(NamedTuple):
    """Symmetric matrices that are zero on the diagonal and at missing pairs, and their sums.

    With ordered pairs they are n × 2n. Column i then holds the pairs in which item i is first, and
    column n + i those in which it is second. A column is called a *slot*.
    """

    weighted_values: np.ndarray  # (n_items, n_slots): v_ij s_ij
    weights: np.ndarray  # (n_items, n_slots): v_ij; empty when every pair counts once
    row_sums: np.ndarray  # (n_slots,): Σ_j v_ij s_ij
    degrees: np.ndarray  # (n_slots,): Σ_j v_ij
    squares: float  # Σ v_ij s_ij² over the pairs

    @classmethod
    def of(cls, pairs: Pairs) -> Self:
        def by_slot(matrix: np.ndarray) -> np.ndarray:
            both = np.hstack([matrix.T, matrix]) if pairs.ordered else matrix
            return np.ascontiguousarray(both)

        values = by_slot(np.nan_to_num(pairs.values))
        if pairs.is_balanced:
            weights = np.empty((0, 0))
            weighted = values
            degrees = np.full(values.shape[1], pairs.n_items - 1.0)
        else:
            weights = by_slot(pairs.weights())
            weighted = values * weights
            degrees = weights.sum(axis=0)
        squares = float(np.vdot(weighted, values)) / 2
        return cls(weighted, weights, weighted.sum(axis=0), degrees, squares)

    @property
    def n_items(self) -> int:
        return len(self.weighted_values)

    def read_only(self) -> list[np.ndarray | float]:
        """The fields, made read-only, as they are in a worker process: one type for Numba."""
        arrays = [np.asarray(array).view() for array in self[:-1]]
        for array in arrays:
            array.flags.writeable = False
        return [*arrays, self.squares]


class SourceSums(NamedTuple):
    """Every cell, listed under both its items. The weights add up to the pooled v."""

    starts: np.ndarray  # (n_items, 3): where the earlier partners begin, the later ones; the end
    source: np.ndarray  # (2 n_cells,), as are the next three
    partner: np.ndarray
    weights: np.ndarray
    weighted_values: np.ndarray
    shares: np.ndarray  # (n_sources,): of the pooled G; empty unless the sources are proportional
    squares: float

    @classmethod
    def of(cls, sources: Sources) -> Self:
        first, second = np.divmod(sources.position, sources.n_items)
        lists = np.concatenate([2 * first + 1, 2 * second])
        order = np.argsort(lists, stable=True)
        ends = np.bincount(lists, minlength=2 * sources.n_items).cumsum()
        cell = order % len(first)
        weights = sources.n_answers / sources.pairs.mean_count
        return cls(
            np.column_stack([np.append(0, ends[1:-1:2]), ends[::2], ends[1::2]]),
            sources.source[cell].astype(np.uint32),  # unsigned, so that Numba indexes faster
            np.concatenate([second, first])[order].astype(np.uint32),
            weights[cell],
            (weights * sources.means)[cell],
            sources.shares if sources.is_proportional else np.empty(0),
            float(weights @ sources.means**2),
        )


def camps(sources: Sources, n_directions: int) -> list[Pairs]:
    """The pairs as the sources see them on each side of their main lines of disagreement."""
    pooled = sources.pairs
    deviations = sources.centred(sources.means - pooled.values.flat[sources.position])
    table = sources.as_table(deviations)
    n_sources = len(sources.names)
    sides = np.random.default_rng(0).standard_normal((n_sources, min(n_directions, n_sources - 1)))
    for _ in range(POWER_STEPS):
        sides = np.linalg.qr(table @ (table.T @ sides))[0]
    views = []
    for shares in np.hstack([sides, -sides]).clip(1e-9).T:
        shift = np.zeros(pooled.counts.shape)
        shift[pooled.indices()] = shares @ table / shares.sum()
        views.append(replace(pooled, values=pooled.values + shift + shift.T))
    return views


@dataclass(frozen=True, eq=False)
class Sums:
    """All that the kernels may need of some observations. Each part is made on first use."""

    observations: Observations
    candidates: Names

    @cached_property
    def pairs(self) -> PairSums:
        return PairSums.of(self.observations.pairs)

    @cached_property
    def pool(self) -> Pool:
        return Pool(self.candidates, self.observations.pairs)

    @cached_property
    def sources(self) -> SourceSums:
        assert isinstance(self.observations, Sources)
        return SourceSums.of(self.observations)

    @cached_property
    def camps(self) -> list[PairSums]:
        """Where to look for features that only some sources use."""
        assert isinstance(self.observations, Sources)
        return [PairSums.of(camp) for camp in camps(self.observations, TUNING.n_disagreements)]
