"""A table whose columns have names: what most layouts work on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bayesclust.errors import InputError, Note, Unclear
from bayesclust.reading.header import Header, find_header, first_full_row
from bayesclust.reading.roles import find_column
from bayesclust.reading.table import SAMPLE, Table
from bayesclust.reading.words import counts_up


class Column(NamedTuple):
    """Some cells, as places in a list of their distinct texts, in order of appearance."""

    places: np.ndarray
    texts: np.ndarray

    def spelt(self) -> np.ndarray:
        return self.texts[self.places]


@dataclass(frozen=True, eq=False)
class Listing:
    header: list[str]  # without one, the columns go by their numbers from 1
    body: Table
    levels: tuple[list[str], ...] = ()  # every row of the header
    who: int | None = None  # the participants' column, once `people.with_people` has looked
    group: int | None = None

    @classmethod
    def of(cls, table: Table, names: Sequence[str] = (), *, needs_header: bool = False) -> Self:
        """`names` are those that the user gave for columns."""
        header = find_header(table, names)
        if header is None and needs_header:
            row = first_full_row(table)
            header = Header([row], row)
        if header is not None:
            return cls.under(table, header)
        filled = table.keeping(slice(SAMPLE)).filled()
        body = table.below(int(np.argmax(filled >= min(3, np.median(filled)))))
        return cls([str(at + 1) for at in range(body.width)], body)

    @classmethod
    def under(cls, table: Table, header: Header) -> Self:
        first = header.levels[0]
        table = table.below(first)
        n_levels = len(header.levels)
        body = table.keeping(slice(n_levels, None))
        for level in table.codes[:n_levels]:  # joined files repeat their header
            telling = level.argmax()
            suspects = np.flatnonzero(body.codes[:, telling] == level[telling])
            is_kept = np.ones(len(body), dtype=bool)
            is_kept[suspects] = (body.codes[suspects] != level).any(axis=1)
            body = body.keeping(is_kept)
        if not len(body):
            raise Unclear(f"There are no data under the header in row {table.rows[0]}.")
        levels = tuple(_with_corner(list(level), body) for level in table.cells[:n_levels])
        return cls(levels[header.names - first], body, levels)

    def __len__(self) -> int:
        return len(self.body)

    @property
    def has_header(self) -> bool:
        return bool(self.levels)

    def keeping(self, rows: slice | np.ndarray) -> Self:
        return replace(self, body=self.body.keeping(rows))

    def noting(self, *notes: Note) -> Self:
        return replace(self, body=self.body.noting(*notes))

    def named(self, header: Sequence[str]) -> Self:
        return replace(self, header=list(header))

    def without_column(self, column: int) -> Self:
        header = self.header[:column] + self.header[column + 1 :]
        levels = tuple(level[:column] + level[column + 1 :] for level in self.levels)
        return type(self)(header, self.body.without_column(column), levels)

    def with_parts(self, column: int, names: Sequence[str], parts: np.ndarray) -> Self:
        """Put several columns in the place of one. `parts` has a row for each of its texts."""
        places = self.column(column).places
        body, codes = self.body.encode(parts)
        grid = np.hstack([body.codes[:, :column], codes[places], body.codes[:, column + 1 :]])
        header = [*self.header[:column], *names, *self.header[column + 1 :]]
        body = replace(body, codes=grid, lengths=body.lengths + len(names) - 1)
        return type(self)(header, body, (header,) if self.has_header else ())

    def find(self, role: str, given: Mapping[str, str], taken: Iterable[int] = ()) -> int | None:
        """The column of this role. The user may name it by any level of the header."""
        if role not in given:
            hidden = set(taken)
            names = ["" if at in hidden else name for at, name in enumerate(self.header)]
            return find_column(names, role, given)
        for level in self.levels:
            if given[role] in level and given[role] not in self.header:
                return level.index(given[role])
        return find_column(self.header, role, given)

    def column(self, at: int | Sequence[int]) -> Column:
        """One column, or several with one list of texts."""
        codes = self.body.codes[:, at]
        places, used = pd.factorize(codes.ravel())
        return Column(places.reshape(codes.shape), self.body.words.spell(used))

    def kinds(self, at: int, most: int) -> Column | None:
        """The column, unless it has more distinct cells than this."""
        codes = self.body.codes[:, at]
        if len(pd.unique(codes[:SAMPLE])) > most or len(pd.unique(codes)) > most:
            return None
        return self.column(at)

    def required(self, at: int | Sequence[int]) -> Column:
        column = self.column(at)
        if "" in column.texts:
            row, place = np.argwhere(self.body.codes[:, np.atleast_1d(at)] == 0)[0]
            name = self.header[np.atleast_1d(at)[place]]
            raise InputError(f"Row {self.body.rows[row]} has nothing in column {name!r}.")
        return column

    def is_row_number(self, at: int) -> bool:
        return counts_up(self.body.words.numbers[self.body.codes[:, at]])

    def filled_down(self, column: int) -> Self:
        """A name may stand only beside the first of its rows."""
        codes = self.body.codes.copy()
        named = np.where(codes[:, column] != 0, np.arange(len(codes)), 0)
        codes[:, column] = codes[np.maximum.accumulate(named), column]
        return replace(self, body=replace(self.body, codes=codes))

    def raters(self) -> tuple[np.ndarray, tuple[str, ...]]:
        """Whose each row is, and the participants' names, of which there may be none."""
        if self.who is None:
            return np.zeros(len(self), dtype=int), ()
        places, names = self.required(self.who)
        keys, _ = pd.factorize(np.array([name.casefold() for name in names], dtype=object))
        return keys[places], tuple(names[np.unique(keys, return_index=True)[1]])


def _with_corner(header: list[str], body: Table) -> list[str]:
    """R writes no name above the rows' names."""
    if not header[0] or header[-1]:
        return header
    first = body.codes[:, 0]
    is_full = len(pd.unique(first)) == len(first) < 2 * np.count_nonzero(body.codes[:, -1])
    is_matrix = len(first) == len(header) - 1 and header[1:-1] == list(body.cells[:-1, 0])
    if (is_full and all(header[1:-1])) or is_matrix:
        return ["", *header[:-1]]
    return header
