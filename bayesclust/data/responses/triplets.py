"""One entry per trial, in which someone saw three items and chose the most alike of their pairs."""

import hashlib
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from bayesclust.data.responses.base import Responses, Totals
from bayesclust.data.scale import UnitScale
from bayesclust.errors import InputError, counted

ANCHOR = "anchor"
ODD_ONE_OUT = "odd-one-out"
# Each task's names for a trial's three items, and the pairs of them that it offers.
COLUMNS = {ANCHOR: ("anchor", "chosen", "other"), ODD_ONE_OUT: ("item1", "item2", "odd")}
OFFERS = {ANCHOR: [(0, 1), (0, 2)], ODD_ONE_OUT: [(0, 1), (0, 2), (1, 2)]}
MAX_TRIALS = 2_000_000


def check_trial_count(n_trials: float) -> None:
    if n_trials > MAX_TRIALS:
        raise InputError(f"That is {n_trials:,.0f} trials, and the limit is {MAX_TRIALS:,}.")


def offered_pairs(items: np.ndarray, task: str) -> tuple[np.ndarray, np.ndarray]:
    """Trials × offers: the lower item of each pair, and the higher."""
    one, other = (items[:, places] for places in np.transpose(OFFERS[task]))
    return np.minimum(one, other), np.maximum(one, other)


def with_choices(items: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Reorder each trial so that the offer at this position comes first."""
    one, two, three = items.T
    first = np.where(chosen == 2, two, one)
    second = np.where(chosen == 0, two, three)
    return np.stack([first, second, one + two + three - first - second], axis=1)


@dataclass(frozen=True, eq=False)
class Triplets(Responses):
    """A pair's value is its share of wins, among the trials that offered it."""

    rater: np.ndarray  # all zero if there are no participants
    items: np.ndarray  # trials × 3, as in `COLUMNS`: the first two are the pair that was chosen
    task: str

    kind = "triplets"

    def raw_values(self) -> np.ndarray:
        return np.array([0.0, 1.0][: len(self.items) * 2])

    def locate(self, index: int) -> str:
        return "the trials"

    def totals(self, multiplicity: np.ndarray | None = None) -> Totals:
        n = len(self.labels)
        times = None if multiplicity is None else multiplicity[self.rater]
        pairs = (self.items[:, one] * n + self.items[:, other] for one, other in OFFERS[self.task])
        each = [np.bincount(pair, times, n * n).reshape(n, n).astype(float) for pair in pairs]
        offers = np.sum(each, axis=0)
        wins = each[0]
        return offers + offers.T, wins + wins.T

    def pairs_per_participant(self) -> np.ndarray:
        trials = np.bincount(self.rater, minlength=len(self.participants))
        return trials * len(OFFERS[self.task])

    def by_participant(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        lower, higher = offered_pairs(self.items, self.task)
        offered = lower * len(self.labels) + higher
        for trials in self._trials_of_each():
            pairs, pair = np.unique(offered[trials], return_inverse=True)
            wins = np.bincount(pair[:, 0], minlength=len(pairs))
            yield pairs, wins / np.bincount(pair.ravel())

    def _trials_of_each(self) -> list[np.ndarray]:
        sizes = np.bincount(self.rater, minlength=len(self.participants))
        return np.split(np.argsort(self.rater, stable=True), sizes.cumsum()[:-1])

    def describe(self, n_missing: int, scale: UnitScale) -> str:
        return counted(len(self.items), "trial")

    def unjudged_error(self, items: str) -> InputError:
        return InputError(f"No trial shows {items}. Remove the item, or add trials.")

    def check_spread(self, lowest: float, highest: float) -> None:
        """Pairs that win equally often may still win in different trials."""

    def digest(self, scale: UnitScale) -> bytes:
        return b"".join(sorted(hashlib.sha256(answers).digest() for answers in self.answers()))

    def codes(self) -> np.ndarray:
        """A number for each trial, the same wherever the same question got the same answer."""
        n = len(self.labels)
        first, second, third = self.items.T
        if self.task == ODD_ONE_OUT:
            first, second = np.minimum(first, second), np.maximum(first, second)
        return (first * n + second) * n + third

    def answers(self) -> list[bytes]:
        """Each person's, whatever their order."""
        codes = self.codes()
        ends = np.bincount(self.rater).cumsum()[:-1]
        by_person = np.split(codes[np.argsort(self.rater, kind="stable")], ends)
        return [np.sort(own).tobytes() for own in by_person]

    def trial_table(self) -> pd.DataFrame:
        table = pd.DataFrame(np.array(self.labels, object)[self.items], columns=COLUMNS[self.task])
        if self.participants:
            table.insert(0, "participant", np.array(self.participants, object)[self.rater])
        return table.rename_axis("trial")

    def of_trials(self, kept: np.ndarray, **changes: Any) -> Self:
        columns = {
            name: changes.get(name, getattr(self, name))[kept] for name in ("rater", "items")
        }
        return replace(self, **changes | columns)

    def of_drawn(self, people: np.ndarray) -> Self:
        """These participants, of whom some may be repeated, under new names."""
        of_each = self._trials_of_each()
        drawn = [of_each[person] for person in people]
        return replace(
            self,
            participants=tuple(map(str, range(len(people)))),
            groups=(),
            rater=np.arange(len(people)).repeat([len(trials) for trials in drawn]),
            items=self.items[np.concatenate(drawn)],
        )

    def subset(self, keep: list[int]) -> Self:
        position = np.full(len(self.labels), -1)
        position[keep] = range(len(keep))
        items = position[self.items]
        labels = tuple(self.labels[item] for item in keep)
        return self.of_trials((items >= 0).all(axis=1), labels=labels, items=items)

    def without_pairs(self, held_out: np.ndarray) -> Self:
        return self.of_trials(~held_out[offered_pairs(self.items, self.task)].any(axis=1))

    def without_value(self, code: float) -> Self:
        return self  # the reader has dropped the trials with this answer

    def of_participants(self, kept: np.ndarray) -> Self:
        rater = (kept.cumsum() - 1)[self.rater]
        return super().of_participants(kept).of_trials(kept[self.rater], rater=rater)


class NewTrials(NamedTuple):
    """Trials to predict, with or without their answers."""

    items: np.ndarray  # (n_trials, 3): positions among the fit's items, with any anchor first
    task: str
    rows: pd.Index
    columns: Sequence[Hashable]
    participants: np.ndarray | None  # (n_trials,)
    groups: dict[str, str]
    are_answered: bool  # so the items are in the order of `Triplets`
