"""One entry per rating: who gave it, to which ordered pair of distinct items, and its value."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesclust.data.agreement import Answers, renumbered
from bayesclust.data.responses.base import Responses, Totals, has_repeats
from bayesclust.lazy import cached_property

BACKFITS = 20  # one is exact if everyone rated the same pairs


@dataclass(frozen=True, eq=False)
class Ratings(Responses):
    rater: np.ndarray  # all zero if there are no participants
    first: np.ndarray
    second: np.ndarray
    values: np.ndarray

    kind = "ratings"

    def raw_values(self) -> np.ndarray:
        return self.values

    def locate(self, index: int) -> str:
        pair = f"the pair {self.labels[self.first[index]]!r}, {self.labels[self.second[index]]!r}"
        if not self.participants:
            return pair
        return f"{pair} of participant {self.participants[self.rater[index]]!r}"

    @cached_property
    def _pairs(self) -> np.ndarray:
        """Each rating's place in a flattened matrix of the items."""
        if self.ordered:
            return self.first * len(self.labels) + self.second
        pairs = np.minimum(self.first, self.second)
        pairs *= len(self.labels)
        return pairs + np.maximum(self.first, self.second)

    @property
    def pair_numbers(self) -> np.ndarray:
        """Each rating's pair, counted from 0 among those that were rated."""
        return renumbered(self._pairs)

    @cached_property
    def _by_pair(self) -> tuple[np.ndarray, ...]:
        """The rater, the pair and the value, with one value for each participant and pair.

        Someone who rated a pair twice, in either direction, is still one person. Counting both
        ratings would make the data look more precise than they are.
        """
        pair = self._pairs
        if not self.participants or not has_repeats(self.rater * len(self.labels) ** 2 + pair):
            return self.rater, pair, self.values
        table = pd.DataFrame({"rater": self.rater, "pair": pair, "value": self.values})
        table = table.groupby(["rater", "pair"], as_index=False, sort=False).mean()
        return tuple(table[column].to_numpy() for column in table)

    @property
    def answers(self) -> Answers:
        rater, pair, values = self._by_pair
        return Answers(rater, pair, values, len(self.participants))

    def _add_up(self, amounts: np.ndarray) -> np.ndarray:
        n = len(self.labels)
        sums = np.bincount(self._by_pair[1], amounts, minlength=n * n).reshape(n, n)
        return sums if self.ordered else sums + sums.T

    def totals(self, multiplicity: np.ndarray | None = None) -> Totals:
        rater, _, value = self._by_pair
        if multiplicity is None:
            return self._add_up(np.ones(len(rater))), self._add_up(value)
        times = multiplicity[rater]
        return self._add_up(times), self._add_up(times * value)

    def squared_deviations(self) -> np.ndarray:
        _, pair, value = self._by_pair
        return self._add_up((value - pd.Series(value).groupby(pair).transform("mean")) ** 2)

    def offset_squares(self) -> float:
        rater, pair, value = self._by_pair
        pair = renumbered(pair)

        def centred(values: np.ndarray, group: np.ndarray) -> np.ndarray:
            return values - (np.bincount(group, values) / np.bincount(group).clip(1))[group]

        rest = within = centred(value, pair)
        for _ in range(BACKFITS):
            rest = centred(centred(rest, rater), pair)
        return float(within @ within - rest @ rest)

    def _directed(self, first: np.ndarray, second: np.ndarray) -> pd.Index:
        return pd.Index((self.rater * len(self.labels) + first) * len(self.labels) + second)

    def mirrored(self) -> np.ndarray:
        """Which ratings come from participants who gave most pairs in both directions."""
        is_forward = self.first < self.second
        if is_forward.all() or not is_forward.any():
            return np.zeros(len(self.values), dtype=bool)
        forward = self._directed(self.first, self.second)
        both_ways = np.bincount(self.rater, forward.isin(self._directed(self.second, self.first)))
        return (2 * both_ways > np.bincount(self.rater))[self.rater] & bool(self.participants)

    def directed_means(self) -> np.ndarray:
        count, total = self._rows(self.mirrored(), ordered=True).totals()
        return np.divide(total, count, out=np.full(total.shape, np.nan), where=count > 0)

    def n_repeats(self) -> int:
        if self.participants and len(self._by_pair[0]) == len(self.values):
            return 0
        return int(self._directed(self.first, self.second).duplicated().sum())

    def pairs_per_participant(self) -> np.ndarray:
        return np.bincount(self._by_pair[0], minlength=len(self.participants))

    def by_participant(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        rater, pair, value = self._by_pair
        ends = self.pairs_per_participant().cumsum()
        if self.participants:  # each has one value for a pair
            order = np.argsort(rater * len(self.labels) ** 2 + pair, stable=True)
        else:
            order = np.lexsort([value, pair])
        for rows in np.split(order, ends[:-1]):
            yield pair[rows], value[rows]

    def _rows(self, kept: np.ndarray, **changes: Any) -> Self:
        names = "rater", "first", "second", "values"
        columns = {name: changes.get(name, getattr(self, name))[kept] for name in names}
        return replace(self, **changes | columns)

    def subset(self, keep: list[int]) -> Self:
        position = np.full(len(self.labels), -1)
        position[keep] = range(len(keep))
        first = position[self.first]
        second = position[self.second]
        labels = tuple(self.labels[item] for item in keep)
        return self._rows((first >= 0) & (second >= 0), labels=labels, first=first, second=second)

    def without_pairs(self, held_out: np.ndarray) -> Self:
        return self._rows(~held_out[self.first, self.second])

    def without_value(self, code: float) -> Self:
        return self._rows(self.values != code)

    def of_participants(self, kept: np.ndarray) -> Self:
        rater = (kept.cumsum() - 1)[self.rater]
        return super().of_participants(kept)._rows(kept[self.rater], rater=rater)
