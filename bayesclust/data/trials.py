"""Choices as plain arrays.

A trial offers two or three cells, which together make a *question*. The likelihood needs only how
often each question was asked, and how often each cell won.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bayesclust.data.cells import Cells
from bayesclust.data.groups import draw_participants, numbered
from bayesclust.data.pairs import Pairs
from bayesclust.data.responses.base import Responses
from bayesclust.data.responses.triplets import Triplets, offered_pairs
from bayesclust.data.scale import UnitScale
from bayesclust.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Trials:
    """`Observations` with a row for each trial."""

    triplets: Triplets
    by: str | None
    names: tuple[str, ...]
    cells: Cells
    offers: np.ndarray  # (n_trials, n_offers): cells, with the one that was chosen first
    questions: np.ndarray  # (n_questions, n_offers): the distinct sets of those
    question: np.ndarray  # (n_trials,)
    times: np.ndarray  # (n_trials,): 1, except in a resample

    noun = "trial"

    @classmethod
    def of(cls, triplets: Triplets, by: str | None = None) -> Self:
        names: tuple[str, ...] = ("",)
        source_of_trial = np.zeros_like(triplets.rater)
        if by is not None:
            source_of_person, names = numbered(
                triplets.groups if by == "group" else triplets.participants
            )
            source_of_trial = source_of_person[triplets.rater]

        n_items = len(triplets.labels)
        lower, higher = offered_pairs(triplets.items, triplets.task)
        keys = (source_of_trial[:, None] * n_items + lower) * n_items + higher
        distinct, offers = np.unique(keys, return_inverse=True)
        source, position = np.divmod(distinct, n_items**2)
        positions, pair = np.unique(position, return_inverse=True)
        first, second = np.divmod(positions, n_items)
        cells = Cells(n_items, len(names), False, first, second, pair, source)

        in_order = np.sort(offers, axis=1)
        question_keys = in_order[:, 0] * cells.size + in_order[:, 1]  # two offers settle the third
        _, example, question = np.unique(question_keys, return_index=True, return_inverse=True)
        times = np.ones(len(question))
        return cls(triplets, by, names, cells, offers, in_order[example], question, times)

    @property
    def n_items(self) -> int:
        return self.cells.n_items

    @cached_property
    def n_observed(self) -> int:
        return int(self.times.sum())

    @cached_property
    def sizes(self) -> np.ndarray:
        """(n_sources,): each one's number of trials."""
        return np.bincount(self.cells.source, self.wins, len(self.names))

    @property
    def n_terms(self) -> int:
        return self.questions.size + self.cells.size

    @cached_property
    def n_each(self) -> float:
        return float(np.exp(np.log(self.sizes.clip(1)).mean()))

    @cached_property
    def times_asked(self) -> np.ndarray:
        """(n_questions,)"""
        return np.bincount(self.question, self.times, len(self.questions))

    @cached_property
    def wins(self) -> np.ndarray:
        """(n_cells,)"""
        return np.bincount(self.offers[:, 0], self.times, self.cells.size)

    @cached_property
    def incidence(self) -> csr_array:
        """(n_questions, n_cells): 1 where the question offers the cell."""
        size = self.questions.size
        starts = np.arange(0, size + 1, self.questions.shape[1])
        shape = len(self.questions), self.cells.size
        return csr_array((np.ones(size), self.questions.ravel(), starts), shape)

    @cached_property
    def occurrence(self) -> csr_array:
        """The transpose of `incidence`."""
        return self.incidence.T.tocsr()

    @cached_property
    def n_answers(self) -> np.ndarray:
        return self.occurrence @ self.times_asked

    @property
    def means(self) -> np.ndarray:
        return self.wins / self.n_answers.clip(1)

    @cached_property
    def pairs(self) -> Pairs:
        counts = self.cells.as_matrix(self.n_answers)
        with np.errstate(invalid="ignore"):  # a missing pair is 0/0
            return Pairs(self.cells.as_matrix(self.wins) / counts, counts.astype(int), False)

    def together(self) -> Self:
        if self.by is None:
            return self
        return replace(self.of(self.triplets), times=self.times)

    def merged(self, kinds: np.ndarray) -> Self:
        """With one cell for each kind of pair, for a model that treats them alike.

        The trials must have one source.
        """
        _, example, cell = np.unique(kinds, return_index=True, return_inverse=True)
        pair = np.arange(len(example))
        first, second = self.cells.first[example], self.cells.second[example]
        cells = self.cells._replace(first=first, second=second, pair=pair, source=0 * pair)
        offers = cell[self.offers]
        in_order = np.sort(offers, axis=1)
        keys = np.zeros(len(offers), dtype=int)
        for column in in_order.T:
            keys = np.unique(keys * cells.size + column, return_inverse=True)[1]
        questions = in_order[np.unique(keys, return_index=True)[1]]
        return replace(self, cells=cells, offers=offers, questions=questions, question=keys)

    def thinned(self, n_pairs: int, rng: np.random.Generator) -> Self:
        """A pair wins only against others, so whole trials are kept: enough for so many pairs."""
        if self.cells.size <= n_pairs or self.by is not None:
            return self
        kept = rng.random(len(self.offers)) < n_pairs / self.cells.size
        return self.of(self.triplets.of_trials(kept))

    def with_other_people(
        self, responses: Responses, scale: UnitScale, count: int, rng: np.random.Generator
    ) -> Iterator[Self]:
        for drawn in draw_participants(responses, self.by, count, rng):
            if self.by == "participant":
                yield self.of(self.triplets.of_drawn(drawn), self.by)
            else:
                multiples = np.bincount(drawn, minlength=len(responses.participants))
                yield replace(self, times=self.times * multiples[self.triplets.rater])

    def with_other_rows(self, count: int, rng: np.random.Generator) -> Iterator[Self]:
        for _ in range(count):
            drawn = rng.integers(self.n_observed, size=self.n_observed)
            yield replace(self, times=self.times * np.bincount(drawn, minlength=self.n_observed))

    def noise_ratio(self, resample: Self) -> float:
        return 1.0

    def row_order(self, ranks: np.ndarray) -> np.ndarray:
        ranked = replace(self.triplets, items=ranks[self.triplets.items])
        return np.argsort(ranked.codes(), stable=True)

    def digest(self) -> bytes:
        return b"" if self.by is None else self.wins.tobytes()
