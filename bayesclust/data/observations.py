"""What the engine sees of the data. `Pairs`, `Sources` and `Trials` are the three kinds."""

from collections.abc import Iterator
from typing import Protocol, Self

import numpy as np

from bayesclust.data.cells import Cells
from bayesclust.data.pairs import Pairs
from bayesclust.data.responses.base import Responses
from bayesclust.data.scale import UnitScale


class Observations(Protocol):
    """Rows of pairs or trials, and whose each row is.

    A *source* has weights of its own. It is a participant, a group, or everyone together, so there
    is always at least one.
    """

    @property
    def noun(self) -> str:
        """What a row is: "pair" or "trial"."""

    @property
    def by(self) -> str | None:
        """What a source is: "participant", "group", or None for everyone."""

    @property
    def names(self) -> tuple[str, ...]:
        """The sources' names."""

    @property
    def n_items(self) -> int: ...

    @property
    def n_observed(self) -> int:
        """The number of rows."""

    @property
    def n_terms(self) -> int:
        """How many numbers one pass over the likelihood reads."""

    @property
    def n_each(self) -> float:
        """The rows of a typical source. It is a geometric mean, as the criteria charge for ln N."""

    @property
    def cells(self) -> Cells: ...

    @property
    def n_answers(self) -> np.ndarray:
        """(n_cells,): how many ratings, or trials, bear on each cell."""

    @property
    def means(self) -> np.ndarray:
        """(n_cells,): each cell's mean rating on the unit scale, or its share of wins."""

    @property
    def pairs(self) -> Pairs:
        """Those two for everyone together, as square matrices."""

    def together(self) -> "Observations":
        """The same answers, with everyone as one source."""

    def thinned(self, n_pairs: int, rng: np.random.Generator) -> Self:
        """A random part of them, with about so many pairs or more."""

    def with_other_people(
        self, responses: Responses, scale: UnitScale, count: int, rng: np.random.Generator
    ) -> Iterator[Self]:
        """Resamples of the participants, who are drawn within their groups if those are sources."""

    def with_other_rows(self, count: int, rng: np.random.Generator) -> Iterator[Self]:
        """Resamples of the rows."""

    def noise_ratio(self, resample: Self) -> float:
        """A resample's σ, as a multiple of these observations'."""

    def row_order(self, ranks: np.ndarray) -> np.ndarray:
        """The rows, sorted by what they show. `ranks` has each item's place in some order."""

    def digest(self) -> bytes:
        """Stands for each source's own answers."""
