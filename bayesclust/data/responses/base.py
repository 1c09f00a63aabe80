"""What every kind of observation supplies.

Each kind keeps its natural compact form and reduces itself to the same per-pair totals. Where it is
`ordered`, the two directions of a pair are two pairs.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np

# Each pair's number of ratings, and their sum: n × n arrays with zero diagonals.
Totals = tuple[np.ndarray, np.ndarray]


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

    def squared_deviations(self) -> Any:
        """Each pair's sum of squares about its mean, if any pair has several ratings."""
        return None

    def offset_squares(self) -> float:
        """How much of all those squares an offset for each participant accounts for."""
        return 0.0

    def directed_means(self) -> Any:
        """Each ordered pair's mean, where both directions were judged; None without directions."""
        return None

    def by_participant(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each person's pairs, as positions in the flattened matrix, and ratings of them."""
        yield from ()

    def pairs_per_participant(self) -> np.ndarray:
        return np.zeros(0)

    def of_participants(self, kept: np.ndarray) -> Self:
        """Keep the participants where this mask is true."""
        names, groups = (tuple(compress(own, kept)) for own in (self.participants, self.groups))
        return replace(self, participants=names, groups=groups)

    def named_groups(self) -> Iterator[tuple[str, np.ndarray]]:
        """The name and the mask of items of each group that a participant named."""
        yield from ()

    def n_repeats(self) -> int:
        """How many ratings repeat a pair that the participant had rated in the same direction."""
        return 0
