"""Choices as plain arrays: what the engines see of triplets.

A *source* has weights of its own: a participant, a group, or everyone. An *offer* is a pair that a
source was offered, and a *question* the two or three offers of a trial. The likelihood needs only
how often each question was asked and each offer won.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csc_array, csr_array

from bayesclust.data.groups import numbered
from bayesclust.data.pairs import Pairs
from bayesclust.data.responses.triplets import Triplets, offered_pairs


@dataclass(frozen=True, eq=False)
class Trials:
    by: str | None
    names: tuple[str, ...]  # of the sources
    n_items: int
    ends: tuple[np.ndarray, np.ndarray]  # the items of each distinct pair
    source: np.ndarray  # by offer, in order
    pair: np.ndarray  # by offer
    questions: np.ndarray  # a row of offers for each
    question: np.ndarray  # by trial
    chosen: np.ndarray  # by trial: an offer
    times: np.ndarray  # by trial: 1, except in a resample

    @classmethod
    def of(cls, triplets: Triplets, by: str | None = None) -> Self:
        source, names = np.zeros_like(triplets.rater), tuple[str, ...]([""])
        if by is not None:
            codes, names = numbered(triplets.groups if by == "group" else triplets.participants)
            source = codes[triplets.rater]
        n, (first, second) = len(triplets.labels), offered_pairs(triplets.items, triplets.task)
        keys, offers = np.unique((source[:, None] * n + first) * n + second, return_inverse=True)
        cells, pair = np.unique(keys % n**2, return_inverse=True)
        rows = np.sort(offers, axis=1)  # two offers settle the third
        _, at, question = np.unique(rows[:, 0] * len(keys) + rows[:, 1], True, True)
        by_trial = question, offers[:, 0], np.ones(len(question))
        return cls(by, names, n, np.divmod(cells, n), keys // n**2, pair, rows[at], *by_trial)

    def together(self) -> Self:
        """The same trials, with one set of weights for everyone."""
        questions = np.sort(self.pair[self.questions], axis=1)
        questions, question = np.unique(questions, axis=0, return_inverse=True)
        n_pairs = len(self.ends[0])
        return replace(
            self,
            by=None,
            names=("",),
            source=np.zeros(n_pairs, dtype=int),
            pair=np.arange(n_pairs),
            questions=questions,
            question=question.ravel()[self.question],
            chosen=self.pair[self.chosen],
        )

    def repeated(self, times: np.ndarray) -> Self:
        """With each trial counted so many times."""
        return replace(self, times=self.times * times)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.question, self.times, len(self.questions))

    @cached_property
    def wins(self) -> np.ndarray:
        return np.bincount(self.chosen, self.times, len(self.pair))

    @cached_property
    def incidence(self) -> csr_array:
        """Questions × offers."""
        size, width = self.questions.size, self.questions.shape[1]
        layout = np.ones(size), self.questions.ravel(), np.arange(0, size + 1, width)
        return csr_array(layout, (len(self.questions), len(self.pair)))

    @cached_property
    def occurrence(self) -> csr_array:
        """Offers × questions."""
        return self.incidence.T.tocsr()

    @cached_property
    def n_offered(self) -> np.ndarray:
        return self.occurrence @ self.counts

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each source's number of trials."""
        return np.bincount(self.source, self.wins, len(self.names))

    def summing(self, amounts: np.ndarray, rows: Any = None, n_rows: int = 0) -> csc_array:
        """Sources, or other rows, × offers: each offer has its amount in its own row."""
        rows, n_rows = (self.source, len(self.names)) if rows is None else (rows, n_rows)
        return csc_array((amounts, rows, np.arange(len(rows) + 1)), (n_rows, len(rows)))

    def as_matrix(self, amounts: np.ndarray) -> np.ndarray:
        """An amount for each offer, added up over the sources, as a symmetric n × n matrix."""
        matrix = np.zeros((self.n_items, self.n_items))
        matrix[self.ends] = np.bincount(self.pair, amounts, len(self.ends[0]))
        return matrix + matrix.T

    @cached_property
    def pooled(self) -> Pairs:
        """Each pair's share of wins."""
        counts = self.as_matrix(self.n_offered)
        with np.errstate(invalid="ignore"):  # a missing pair is 0/0
            return Pairs(self.as_matrix(self.wins) / counts, counts.astype(int), False)

    # What `Pairs` has too

    @cached_property
    def n_observed(self) -> int:
        return int(self.times.sum())

    @cached_property
    def n_each(self) -> float:
        """The geometric mean, since the criteria charge each source for ln N."""
        return float(np.exp(np.log(self.sizes.clip(1)).mean()))

    @property
    def total_squares(self) -> float:
        """The deviance of guessing."""
        return 2 * self.n_observed * float(np.log(self.questions.shape[1]))
