"""What was measured, in its own units, and by whom.

Each kind keeps its natural compact form and reduces itself to the same per-pair totals. Where it is
`ordered`, the two directions of a pair are two pairs.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from bayesclust.data.scale import UnitScale
from bayesclust.errors import InputError, counted

# Each pair's number of ratings, and their sum: n × n arrays with zero diagonals.
Totals = tuple[np.ndarray, np.ndarray]
ALL_EQUAL = "All values are equal ({:g}), so there is nothing to explain."


@dataclass(frozen=True, eq=False)
class Responses(ABC):
    labels: tuple[str, ...]
    participants: tuple[str, ...]  # empty where the data do not say who gave each rating
    ordered: bool = field(default=False, kw_only=True)
    groups: tuple[str, ...] = field(default=(), kw_only=True)  # by participant, if there are any

    kind: ClassVar[str]

    @abstractmethod
    def raw_values(self) -> np.ndarray:
        """The values that occur, perhaps with NaN."""

    @abstractmethod
    def locate(self, index: int) -> str:
        """Where one of the raw values is, for a message."""

    @abstractmethod
    def totals(self, multiplicity: np.ndarray | None = None) -> Totals:
        """Add up the ratings, counting each participant `multiplicity` times."""

    @abstractmethod
    def subset(self, keep: list[int]) -> Self:
        """These items only, in this order."""

    @abstractmethod
    def without_pairs(self, held_out: np.ndarray) -> Self:
        """Without any rating of the pairs that this n × n mask marks."""

    @abstractmethod
    def without_value(self, code: float) -> Self:
        """With this number taken to mean no answer."""

    def totals_of_each(self, multiplicities: Iterable[np.ndarray]) -> Iterator[Totals]:
        return map(self.totals, multiplicities)

    def squared_deviations(self) -> np.ndarray:
        """(n_items, n_items): each pair's sum of squares about its mean."""
        return np.zeros((len(self.labels), len(self.labels)))

    def offset_squares(self) -> float:
        """How much of all those squares an offset for each participant accounts for."""
        return 0.0

    def directed_means(self) -> np.ndarray | None:
        """Each ordered pair's mean, where both directions were judged; None without directions."""
        return None

    def by_participant(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each person's pairs, as positions in the flattened matrix, and ratings of them."""
        yield from ()

    def pairs_per_participant(self) -> np.ndarray:
        return np.zeros(0)

    def of_participants(self, kept: np.ndarray) -> Self:
        """Keep the participants where this mask is true."""
        names = tuple(compress(self.participants, kept))
        groups = tuple(compress(self.groups, kept))
        return replace(self, participants=names, groups=groups)

    def named_groups(self) -> Iterator[tuple[str, np.ndarray]]:
        """The name and the mask of items of each group that a participant named."""
        yield from ()

    def n_repeats(self) -> int:
        """How many ratings repeat a pair that the participant had rated in the same direction."""
        return 0

    def trial_table(self) -> pd.DataFrame | None:
        return None

    def describe(self, n_missing: int, scale: UnitScale) -> str:
        """The end of the data's first line."""
        missing = counted(n_missing, "missing pair") if n_missing else "no missing pairs"
        return f"{missing}, {scale}"

    def unjudged_error(self, items: str) -> InputError:
        return InputError(f"No pair with {items} has a value. Remove the item, or add values.")

    def check_spread(self, lowest: float, highest: float) -> None:
        """Refuse means that leave nothing to explain."""
        if abs(highest - lowest) <= 1e-12 * abs(highest):
            raise InputError(ALL_EQUAL.format(highest))

    def digest(self, scale: UnitScale) -> bytes:
        """Stands for what the means leave out: which answers each person gave."""
        people = []
        for pairs, values in self.by_participant():
            if len(pairs):
                ratings = scale.to_unit(values).round(9) + 0.0  # no negative zeros
                people.append(hashlib.sha256(pairs.tobytes() + ratings.tobytes()).digest())
        if len(people) < 2 and self.totals()[0].max() == 1:
            return b""  # one matrix
        return b"".join(sorted(people))


def has_repeats(keys: np.ndarray) -> bool:
    return not np.diff(np.sort(keys)).all()
