"""Responses as a reader gives them, with what it noticed on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from bayesclust.data.responses.base import Responses
from bayesclust.data.responses.ratings import Ratings
from bayesclust.errors import Note


class Clue(NamedTuple):
    """A reason to think that the values are dissimilarities, or that they are similarities.

    A "computed" value came from piles, choices, confusions or positions, and so leaves no doubt.
    A column's name or a format's convention is "plain". A file's name is only a "hint".
    """

    dissimilarity: bool
    strength: Literal["computed", "plain", "hint"]
    reason: str = ""


COMPUTED_SIMILARITIES = (Clue(False, "computed"),)
COMPUTED_DISTANCES = (Clue(True, "computed"),)


@dataclass(frozen=True)
class Parsed:
    """Responses, and what their source revealed about them."""

    responses: Responses
    layout: str
    clues: tuple[Clue, ...] = ()
    diagonal: np.ndarray | None = None  # the values that items got with themselves
    sigma: float | None = None  # the source's own estimate of the noise
    rows: np.ndarray | None = None  # the file's row for each raw value, for error messages
    notes: tuple[Note, ...] = ()
    participant_column: str = ""  # if one named them
    # The table's columns that have no role and few values: a cell for each rating (of a matrix,
    # row by row), trial or sorting. They may show that the data come from two tasks.
    other_columns: Mapping[str, pd.Categorical] = field(default_factory=dict)
    is_array: bool = False  # so each label stands once, and cannot be mistyped in one place
    has_typed_piles: bool = False  # it is equal names that make a pile

    @property
    def is_computed(self) -> bool:
        return any(clue.strength == "computed" for clue in self.clues)

    def noting(self, *notes: Note) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def locate(self, index: int) -> str:
        """Where one of the raw values is, for a message."""
        place = self.responses.locate(index)
        return place if self.rows is None else f"row {self.rows[index]} ({place})"

    def of_participants(self, kept: np.ndarray) -> Self:
        """Keep the participants where this mask is true."""
        rows = self.rows
        if rows is not None and isinstance(self.responses, Ratings):
            rows = rows[kept[self.responses.rater]]
        return replace(self, responses=self.responses.of_participants(kept), rows=rows)

    def without_value(self, code: float) -> Self:
        """With this number taken to mean no answer."""
        rows = self.rows
        diagonal = self.diagonal
        if rows is not None and isinstance(self.responses, Ratings):
            rows = rows[self.responses.values != code]
        if diagonal is not None:
            diagonal = diagonal[diagonal != code]
        rest = self.responses.without_value(code)
        return replace(self, responses=rest, rows=rows, diagonal=diagonal)
