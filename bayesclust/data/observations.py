"""What was measured, in its own units: one matrix, individual ratings, or free sortings.

Each kind keeps its natural compact form and reduces itself to the same per-pair totals. Where it is
`ordered`, the two directions of a pair are two pairs.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

# Each pair's number of ratings, and their sum: n × n arrays with zero diagonals.
Totals = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Matrix:
    """One value per ordered pair; NaN where missing and on the diagonal."""

    labels: tuple[str, ...]
    values: np.ndarray
    ordered: bool = False

    participants = ()

    def totals(self) -> Totals:
        if self.ordered:
            return ~np.isnan(self.values), np.nan_to_num(self.values)
        # fmin and fmax skip NaN, so a pair given one way round keeps its value.
        mean = np.fmin(self.values, self.values.T)
        mean += np.fmax(self.values, self.values.T)
        mean /= 2
        return ~np.isnan(mean), np.nan_to_num(mean, copy=False)

    def subset(self, keep: list[int]) -> Self:
        labels = tuple(self.labels[item] for item in keep)
        return replace(self, labels=labels, values=self.values[np.ix_(keep, keep)])

    def locate(self, index: int) -> str:
        row, column = divmod(index, len(self.labels))
        return f"row {self.labels[row]!r}, column {self.labels[column]!r}"


@dataclass(frozen=True, eq=False)
class Ratings:
    """One entry per rating: who gave it, to which ordered pair of distinct items, and its value.

    `participants` is empty, and `rater` all zero, where the data do not say who gave each rating.
    """

    labels: tuple[str, ...]
    participants: tuple[str, ...]
    rater: np.ndarray
    first: np.ndarray
    second: np.ndarray
    values: np.ndarray
    ordered: bool = False

    @cached_property
    def _mirrored(self) -> np.ndarray:
        """Which ratings come from participants who gave most pairs in both directions."""
        if not self.participants:
            return np.zeros(len(self.values), dtype=bool)
        n = len(self.labels)
        forward = (self.rater * n + self.first) * n + self.second
        backward = (self.rater * n + self.second) * n + self.first
        both_ways = np.bincount(self.rater, pd.Index(forward).isin(backward))
        return (2 * both_ways > np.bincount(self.rater))[self.rater]

    @cached_property
    def _by_pair(self) -> pd.DataFrame:
        """One value for each participant and pair.

        Someone who rated a pair twice, in either direction, is still one person. Counting both
        ratings would make the data look more precise than they are.
        """
        first, second = self.first, self.second
        if not self.ordered:
            first, second = np.minimum(first, second), np.maximum(first, second)
        pair = first * len(self.labels) + second
        table = pd.DataFrame({"rater": self.rater, "pair": pair, "value": self.values})
        if not self.participants:
            return table
        return table.groupby(["rater", "pair"], as_index=False, sort=False).mean()

    def n_repeats(self) -> int:
        """How many ratings repeat a pair that the participant had rated in the same direction."""
        keys = pd.DataFrame({"rater": self.rater, "first": self.first, "second": self.second})
        return int(keys.duplicated().sum()) if self.participants else 0

    def pairs_per_participant(self) -> np.ndarray:
        return np.bincount(self._by_pair["rater"], minlength=len(self.participants))

    def of_participants(self, kept: np.ndarray) -> Self:
        """Keep the participants where this mask is true."""
        rows, position = kept[self.rater], kept.cumsum() - 1
        return replace(
            self,
            participants=tuple(compress(self.participants, kept)),
            rater=position[self.rater[rows]],
            first=self.first[rows],
            second=self.second[rows],
            values=self.values[rows],
        )

    def directed_means(self) -> np.ndarray:
        """Each ordered pair's mean over the participants who gave both directions, else NaN."""
        n, chosen = len(self.labels), self._mirrored
        means = (
            pd.Series(self.values[chosen]).groupby((self.first * n + self.second)[chosen]).mean()
        )
        matrix = np.full((n, n), np.nan)
        matrix.flat[means.index.to_numpy()] = means.to_numpy()
        return matrix

    def _add_up(self, amounts: np.ndarray) -> np.ndarray:
        n = len(self.labels)
        sums = np.bincount(self._by_pair["pair"], amounts, minlength=n * n).reshape(n, n)
        return sums if self.ordered else sums + sums.T

    def totals(self, multiplicity: np.ndarray | None = None) -> Totals:
        """Add up the ratings, counting each participant `multiplicity` times."""
        rater, value = self._by_pair["rater"].to_numpy(), self._by_pair["value"].to_numpy()
        times = np.ones(len(rater)) if multiplicity is None else multiplicity[rater]
        return self._add_up(times), self._add_up(times * value)

    def squared_deviations(self) -> np.ndarray:
        """Each pair's sum of squares about its mean."""
        table = self._by_pair
        deviation = table["value"] - table.groupby("pair")["value"].transform("mean")
        return self._add_up(deviation.to_numpy() ** 2)

    def subset(self, keep: list[int]) -> Self:
        position = np.full(len(self.labels), -1)
        position[keep] = range(len(keep))
        first, second = position[self.first], position[self.second]
        inside = (first >= 0) & (second >= 0)
        return replace(
            self,
            labels=tuple(self.labels[item] for item in keep),
            rater=self.rater[inside],
            first=first[inside],
            second=second[inside],
            values=self.values[inside],
        )

    def locate(self, index: int) -> str:
        pair = f"the pair {self.labels[self.first[index]]!r}, {self.labels[self.second[index]]!r}"
        if not self.participants:
            return pair
        return f"{pair} of participant {self.participants[self.rater[index]]!r}"


@dataclass(frozen=True, eq=False)
class Sortings:
    """The pile that each participant put each item in; −1 where an item was left unsorted.

    A pair is rated 1 by a participant who put it in one pile, and 0 by one who split it.
    """

    labels: tuple[str, ...]
    participants: tuple[str, ...]
    piles: np.ndarray

    ordered = False

    @property
    def values(self) -> np.ndarray:
        """The ratings that can occur."""
        return np.array([0.0, 1.0])

    def totals(self, multiplicity: np.ndarray | None = None) -> Totals:
        """Add up the sortings, counting each participant `multiplicity` times."""
        times = np.ones(len(self.piles)) if multiplicity is None else multiplicity
        present = (self.piles >= 0).astype(float)
        count = (present.T * times) @ present
        total = np.zeros_like(count)
        for piles, weights in zip(self.piles, present * times[:, None], strict=True):
            total += (piles[:, None] == piles) * weights
        np.fill_diagonal(count, 0)
        np.fill_diagonal(total, 0)
        return count, total

    def squared_deviations(self) -> np.ndarray:
        """Each pair's sum of squares about its mean."""
        count, total = self.totals()
        return total - total**2 / np.maximum(count, 1)

    def pairs_per_participant(self) -> np.ndarray:
        n_sorted = (self.piles >= 0).sum(axis=1)
        return n_sorted * (n_sorted - 1) // 2

    def of_participants(self, kept: np.ndarray) -> Self:
        """Keep the participants where this mask is true."""
        participants = tuple(compress(self.participants, kept))
        return replace(self, participants=participants, piles=self.piles[kept])

    def subset(self, keep: list[int]) -> Self:
        labels = tuple(self.labels[item] for item in keep)
        return replace(self, labels=labels, piles=self.piles[:, keep])

    def locate(self, index: int) -> str:
        return "pairs sorted together" if index else "pairs sorted apart"


Observations = Matrix | Ratings | Sortings
