"""Each participant's, or each group's, mean rating of each pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bayesclust.data.cells import Cells
from bayesclust.data.groups import draw_participants, numbered
from bayesclust.data.pairs import Pairs, random_multiples
from bayesclust.data.responses.base import Responses
from bayesclust.data.scale import UnitScale
from bayesclust.errors import InputError
from bayesclust.lazy import cached_property

MAX_RATINGS = 10_000_000


def count_ratings(responses: Responses) -> int:
    return int(responses.pairs_per_participant().sum())


@dataclass(frozen=True, eq=False)
class Sources:
    """`Observations` with a row for each cell. The arrays have the shape (n_cells,)."""

    by: str
    names: tuple[str, ...]
    n_items: int
    ordered: bool
    source: np.ndarray
    position: np.ndarray  # of the pair, in the flattened square matrix
    means: np.ndarray
    n_answers: np.ndarray

    noun = "pair"

    @classmethod
    def of_participants(cls, responses: Responses, scale: UnitScale) -> Self:
        n_ratings = count_ratings(responses)
        if n_ratings > MAX_RATINGS:
            raise InputError(
                f"The data hold {n_ratings:,} judgements of pairs, and work on individuals is "
                f"limited to {MAX_RATINGS:,}. Take a subset."
            )
        positions, values = zip(*responses.by_participant(), strict=True)
        source = np.repeat(np.arange(len(positions)), [len(judged) for judged in positions])
        return cls(
            by="participant",
            names=responses.participants,
            n_items=len(responses.labels),
            ordered=responses.ordered,
            source=source,
            position=np.concatenate(positions),
            means=scale.to_unit(np.concatenate(values)),
            n_answers=np.ones_like(source),
        )

    def grouped(self, groups: Sequence[str]) -> Self:
        """Merge the sources that are in the same group."""
        group, names = numbered(groups)
        keys = group[self.source] * self.n_items**2 + self.position
        distinct, cell = np.unique(keys, return_inverse=True)
        source, position = np.divmod(distinct, self.n_items**2)
        counts = np.bincount(cell, self.n_answers)
        return replace(
            self,
            by="group",
            names=names,
            source=source,
            position=position,
            means=np.bincount(cell, self.n_answers * self.means) / counts,
            n_answers=counts.astype(int),
        )

    def _of_cells(self, cells: np.ndarray) -> Self:
        return replace(
            self,
            source=self.source[cells],
            position=self.position[cells],
            means=self.means[cells],
            n_answers=self.n_answers[cells],
        )

    def take(self, chosen: np.ndarray) -> Self:
        """These sources, of which some may be repeated."""
        cells = np.r_[*(self.slices[source] for source in chosen)]
        names = tuple(self.names[source] for source in chosen)
        source = np.repeat(np.arange(len(chosen)), self.sizes[chosen])
        return replace(self._of_cells(cells), names=names, source=source)

    @cached_property
    def sizes(self) -> np.ndarray:
        """(n_sources,): how many pairs each judged."""
        return np.bincount(self.source, minlength=len(self.names))

    @cached_property
    def slices(self) -> list[slice]:
        ends = self.sizes.cumsum()
        return list(map(slice, ends - self.sizes, ends))

    @cached_property
    def cells(self) -> Cells:
        positions, pair = np.unique(self.position, return_inverse=True)
        first, second = np.divmod(positions, self.n_items)
        return Cells(self.n_items, len(self.names), self.ordered, first, second, pair, self.source)

    @cached_property
    def pairs(self) -> Pairs:
        counts = self.cells.as_matrix(self.n_answers)
        with np.errstate(invalid="ignore"):  # a missing pair is 0/0
            values = self.cells.as_matrix(self.n_answers * self.means) / counts
        return Pairs(values, counts.astype(int), self.ordered)

    def together(self) -> Pairs:
        return self.pairs

    @cached_property
    def design_of(self) -> np.ndarray:
        """(n_sources,): a number that sources share if they have the same pairs and counts."""
        keys = [
            self.position[cells].tobytes() + self.n_answers[cells].tobytes()
            for cells in self.slices
        ]
        return pd.factorize(np.array(keys, dtype=object))[0]

    @cached_property
    def shares(self) -> np.ndarray:
        """(n_sources,): each one's share of all the ratings."""
        return np.bincount(self.source, self.n_answers) / self.n_answers.sum()

    @cached_property
    def is_proportional(self) -> bool:
        """Whether each source has the same share of every pair, and so of the pooled G."""
        expected = self.shares[self.source] * self.pairs.counts.ravel()[self.position]
        return bool(np.allclose(self.n_answers, expected, rtol=1e-12))

    def as_table(self, amounts: np.ndarray) -> csr_array:
        """From (n_cells,) to a sparse (n_sources, n_pairs)."""
        return csr_array((amounts, self.cells.pair, np.append(0, self.sizes.cumsum())))

    def centred(self, amounts: np.ndarray) -> np.ndarray:
        """An amount for each cell, less its source's mean."""
        totals = np.bincount(self.source, self.n_answers * amounts)
        return amounts - (totals / np.bincount(self.source, self.n_answers))[self.source]

    @property
    def n_observed(self) -> int:
        return len(self.position)

    @property
    def n_terms(self) -> int:
        return self.n_observed

    @cached_property
    def n_each(self) -> float:
        return float(np.exp(np.log(self.sizes).mean()))

    @cached_property
    def mean_count(self) -> float:
        return float(self.n_answers.mean())

    def weights(self) -> np.ndarray:
        """v = r / mean(r) for a cell with r ratings: its variance is σ²/v."""
        return self.n_answers / self.mean_count

    @cached_property
    def log_weight_sum(self) -> float:
        return float(np.log(self.weights()).sum())

    @cached_property
    def total_squares(self) -> float:
        """About each source's own mean."""
        return float(self.weights() @ self.centred(self.means) ** 2)

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.total_squares / (self.n_observed - len(self.names))))

    def thinned(self, n_pairs: int, rng: np.random.Generator) -> Self:
        is_kept = rng.permutation(len(self.cells.first)) < n_pairs
        return self._of_cells(is_kept[self.cells.pair])

    def with_other_people(
        self, responses: Responses, scale: UnitScale, count: int, rng: np.random.Generator
    ) -> Iterator[Self]:
        people = self.of_participants(responses, scale)
        for drawn in draw_participants(responses, self.by, count, rng):
            if self.by == "group":
                yield people.take(drawn).grouped(responses.groups)
            else:
                yield people.take(drawn)

    def with_other_rows(self, count: int, rng: np.random.Generator) -> Iterator[Self]:
        for _ in range(count):
            multiples = random_multiples(len(self.cells.first), rng)
            yield replace(self, n_answers=self.n_answers * multiples[self.cells.pair])

    def noise_ratio(self, resample: Self) -> float:
        if self.by == "participant":
            return 1.0
        # If a group loses some pairs, the rest have more ratings each.
        return float(np.sqrt(resample.n_observed / self.n_observed))

    def row_order(self, ranks: np.ndarray) -> np.ndarray:
        return self.cells.order(ranks)

    def digest(self) -> bytes:
        return self.means.round(9).tobytes()
