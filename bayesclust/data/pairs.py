"""Each pair's mean and its number of ratings, as plain arrays: what the engines see of the data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bayesclust.data.linkage import linked_sets
from bayesclust.data.responses.base import Responses, Totals
from bayesclust.data.scale import UnitScale


@dataclass(frozen=True, eq=False)
class Pairs:
    values: np.ndarray  # n × n, on the unit scale; NaN where missing and on the diagonal
    counts: np.ndarray
    ordered: bool

    @classmethod
    def of(cls, source: Responses, scale: UnitScale, totals: Totals | None = None) -> Self:
        count, total = source.totals() if totals is None else totals
        with np.errstate(invalid="ignore"):  # a missing pair is 0/0
            pairs = cls(scale.to_unit(total / count), count.astype(np.int32), source.ordered)
        pairs.values.flags.writeable = pairs.counts.flags.writeable = False
        return pairs

    @property
    def n_items(self) -> int:
        return len(self.counts)

    @property
    def _copies(self) -> int:
        """How many cells of the matrices hold each pair."""
        return 1 if self.ordered else 2

    @cached_property
    def n_observed(self) -> int:
        return int(np.count_nonzero(self.counts)) // self._copies

    @property
    def n_each(self) -> float:
        """The pairs that one set of weights is fitted to."""
        return self.n_observed

    @property
    def n_missing(self) -> int:
        return self.n_items * (self.n_items - 1) // self._copies - self.n_observed

    @cached_property
    def mean_count(self) -> float:
        return float(self.counts.sum(dtype=np.int64)) / (self._copies * self.n_observed)

    @cached_property
    def is_balanced(self) -> bool:
        """Whether every pair is observed, and equally often."""
        return bool(self.counts.max() == self.mean_count) and not self.n_missing

    def weights(self) -> np.ndarray:
        """v = r / mean(r) for a pair with r ratings: its variance is σ²/v."""
        return self.counts / self.mean_count

    def indices(self) -> tuple[np.ndarray, ...]:
        """The two items of each observed pair, row by row."""
        return np.nonzero(self.counts if self.ordered else np.triu(self.counts))

    @cached_property
    def total_squares(self) -> float:
        """The weighted sum of squares about the mean: the SSE of a constant alone."""
        observed = self.counts > 0
        values, counts = self.values[observed], self.counts[observed]
        deviations = values - np.average(values, weights=counts)
        return float(counts @ deviations**2) / (self._copies * self.mean_count)

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.total_squares / (self.n_observed - 1)))

    @cached_property
    def log_weight_sum(self) -> float:
        """Σ ln v over the observed pairs."""
        if self.is_balanced:
            return 0.0
        return float(np.log(self.counts[self.counts > 0] / self.mean_count).sum()) / self._copies

    @cached_property
    def linked_sets(self) -> np.ndarray:
        return linked_sets(self.counts)
