"""Everyone's mean rating of each pair, as square matrices."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesclust.data.cells import Cells
from bayesclust.data.linkage import linked_sets
from bayesclust.data.responses.base import Responses, Totals
from bayesclust.data.scale import UnitScale
from bayesclust.lazy import cached_property

MEAN_MULTIPLE = 50  # counts are whole numbers, and such multiples are nearly exponential


def random_multiples(n_pairs: int, rng: np.random.Generator) -> np.ndarray:
    """Rubin's Bayesian bootstrap. Drawing pairs outright would lose a third, and small features."""
    return rng.geometric(1 / MEAN_MULTIPLE, n_pairs)


@dataclass(frozen=True, eq=False)
class Pairs:
    """`Observations` with one source."""

    values: np.ndarray  # (n_items, n_items), on the unit scale; NaN if missing, and on the diagonal
    counts: np.ndarray  # (n_items, n_items)
    ordered: bool

    noun = "pair"
    by = None
    names = ("",)

    @classmethod
    def of(cls, responses: Responses, scale: UnitScale, totals: Totals | None = None) -> Self:
        count, total = responses.totals() if totals is None else totals
        with np.errstate(invalid="ignore"):  # a missing pair is 0/0
            pairs = cls(scale.to_unit(total / count), count.astype(np.int32), responses.ordered)
        pairs.values.flags.writeable = False
        pairs.counts.flags.writeable = False
        return pairs

    @property
    def n_items(self) -> int:
        return len(self.counts)

    @property
    def _copies(self) -> int:
        """How many entries of the matrices hold each pair."""
        return 1 if self.ordered else 2

    @cached_property
    def n_observed(self) -> int:
        return int(np.count_nonzero(self.counts)) // self._copies

    @property
    def n_terms(self) -> int:
        return self.n_observed

    @property
    def n_each(self) -> float:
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
    def cells(self) -> Cells:
        first, second = self.indices()
        pair = np.arange(len(first))
        return Cells(self.n_items, 1, self.ordered, first, second, pair, np.zeros_like(pair))

    @cached_property
    def n_answers(self) -> np.ndarray:
        return self.counts[self.cells.first, self.cells.second]

    @cached_property
    def means(self) -> np.ndarray:
        return self.values[self.cells.first, self.cells.second]

    @property
    def pairs(self) -> Self:
        return self

    def together(self) -> Self:
        return self

    @cached_property
    def total_squares(self) -> float:
        """The weighted sum of squares about the mean: the SSE of a constant alone."""
        is_observed = self.counts > 0
        values = self.values[is_observed]
        counts = self.counts[is_observed]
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

    def _repeated(self, multiples: np.ndarray) -> Self:
        """With each observed pair's count multiplied, by (n_pairs,) whole numbers."""
        matrix = np.zeros_like(self.counts)
        matrix[self.indices()] = multiples
        if not self.ordered:
            matrix = matrix + matrix.T
        return replace(self, counts=self.counts * matrix)

    def thinned(self, n_pairs: int, rng: np.random.Generator) -> Self:
        return self._repeated(rng.permutation(self.n_observed) < n_pairs)

    def with_other_people(
        self, responses: Responses, scale: UnitScale, count: int, rng: np.random.Generator
    ) -> Iterator[Self]:
        n_people = len(responses.participants)
        draws = (rng.integers(n_people, size=n_people) for _ in range(count))
        multiplicities = (np.bincount(drawn, minlength=n_people) for drawn in draws)
        for totals in responses.totals_of_each(multiplicities):
            yield self.of(responses, scale, totals)

    def with_other_rows(self, count: int, rng: np.random.Generator) -> Iterator[Self]:
        for _ in range(count):
            yield self._repeated(random_multiples(self.n_observed, rng))

    def noise_ratio(self, resample: Self) -> float:
        # If some pairs are lost, the rest have more ratings each.
        return float(np.sqrt(resample.n_observed / self.n_observed))

    def row_order(self, ranks: np.ndarray) -> np.ndarray:
        return self.cells.order(ranks)

    def digest(self) -> bytes:
        return b""
