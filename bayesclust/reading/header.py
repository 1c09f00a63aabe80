"""Where a table has its header, under any title and above any further levels of labels."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from bayesclust.reading.roles import named_pairs, plays, plays_any, squeezed
from bayesclust.reading.table import TOP, Table

SAMPLE = 1000  # rows
MOST_LEVELS = 3  # as in Qualtrics: short names, wordings and codes
WIDEST = 200  # columns whose names are tried for roles


class Header(NamedTuple):
    levels: list[int]  # the rows that it takes up
    names: int  # the one of them that names the columns best


class Row:
    """How one row compares with those under it."""

    def __init__(self, table: Table, at: int) -> None:
        self.at = at
        self.codes = table.codes[at]
        self.cells = list(table.cells[at, :WIDEST])
        self.n_filled = np.count_nonzero(self.codes)
        self.extent = len(np.trim_zeros(self.codes, "b"))
        words = table.words
        self.is_text = words.is_text[self.codes]
        self.numbers = words.numbers[self.codes][words.is_number[self.codes]]

        below = table.codes[at + 1 :]
        below = below[(below != self.codes).any(axis=1)]  # joined files repeat their header
        is_numeric = words.is_number[below].sum(axis=0) > words.is_text[below].sum(axis=0)
        self.n_numeric_columns = is_numeric.sum()
        self.heads_numbers = self.is_text & is_numeric
        self.is_in_column = (below == self.codes).any(axis=0) & (self.codes != 0)
        self.n_recurring = len(np.intersect1d(self.codes[self.is_text], below))
        self.is_row_label = np.isin(self.codes, below[:, :1]) & self.is_text
        self.are_rows_distinct = len(np.unique(below[:, :1])) > 0.9 * len(below)

        unique = zip(self.cells, ~self.is_in_column, strict=False)
        self.n_roles = sum(plays_any(cell) for cell, is_unique in unique if is_unique)
        self.has_counterparts = bool(named_pairs(self.cells))

    @property
    def merit(self) -> int:
        """How well it would name the columns."""
        return self.n_roles + self.has_counterparts + int(self.is_row_label[1:].sum())

    def is_header(self) -> bool:
        n_heading = self.heads_numbers.sum()
        if len(self.numbers):
            if (self.heads_numbers & self.is_row_label).any() or self._numbers_the_columns():
                return True
            return bool(n_heading > 1 and self.is_text.sum() > len(self.numbers))
        if n_heading > 1 or self.n_roles + self.has_counterparts > 1:
            return True
        n_in_column = self.is_in_column.sum()
        if n_heading:  # or it is a first row of data, with a slip for its value
            return not n_in_column or (self.has_counterparts and len(self.cells[0]) > 1)
        if 2 * self.is_row_label.sum() > self.n_filled and self.are_rows_distinct:
            return True  # a matrix of answers in words
        return bool(self.is_text.any() and n_in_column < 2 and n_in_column + self.n_recurring < 3)

    def _numbers_the_columns(self) -> bool:
        """As in "word 1, word 2, 1, 2, 3"."""
        if len(self.numbers) < 2 or (self.numbers % 1).any() or (np.diff(self.numbers) <= 0).any():
            return False
        corner = self.cells[0]
        has_corner = not corner or plays("participant", corner) or plays("item", corner)
        return not self.n_recurring and (has_corner or self.is_text.sum() > 1)

    def is_level_under(self, above: "Row") -> bool:
        """Whether it holds more labels for the same columns, such as the questions' wording."""
        if any(cell.lower().startswith('{"importid"') for cell in self.cells):
            return True
        if self.is_in_column.any() or self.is_text.sum() <= max(len(self.numbers), 2):
            return False
        pairs = zip(self.cells, above.cells, self.is_text, strict=False)
        if any(is_text and squeezed(own) == squeezed(name) != "" for own, name, is_text in pairs):
            return True
        n_labels = len(np.unique(self.codes[self.heads_numbers]))
        return bool(n_labels > max(self.n_numeric_columns / 2, 1))

    def is_title_over(self, below: "Row") -> bool:
        if self.merit >= max(below.merit, 1) or not self.codes[: self.n_filled].all():
            return False
        if below.is_in_column.any() or not below.is_header():
            return False
        margin = 0 if below.heads_numbers.any() else 1  # R leaves out the header's corner
        return below.n_roles > 1 or self.extent + margin < below.extent


def find_header(table: Table, names: Collection[str] = ()) -> Header | None:
    """None if the first full row holds data. A row with any of the user's `names` is a header."""
    table = table.keeping(slice(SAMPLE))
    named = _row_with(table, names)
    header = _first_header(table, 0)
    if header is not None and any(name.isdecimal() for name in names) and named is None:
        row = Row(table, header.names)  # whoever counts the columns may have no names for them
        return header if row.n_roles or row.has_counterparts or row.heads_numbers.any() else None
    if named is None or (header is not None and named in header.levels):
        return header
    return _from_first_level(table, Row(table, named))


def first_full_row(table: Table) -> int:
    """The header of a layout that must have one, though its labels may look like values."""
    filled = table.keeping(slice(max(min(SAMPLE, len(table) - 1), 1))).filled()
    return int(np.argmax(filled >= filled.max() - 1))


def _row_with(table: Table, names: Iterable[str]) -> int | None:
    wanted = {squeezed(name) for name in names if not name.isdecimal()} - {""}
    for at in range(min(TOP, len(table)) if wanted else 0):
        if wanted & set(map(squeezed, table.cells[at])):
            return at
    return None


def _first_header(table: Table, start: int) -> Header | None:
    filled = table.filled()
    least = min(3, int(np.median(filled)) + (table.width > 2), table.width)
    for at in np.flatnonzero(filled[: min(TOP, len(table) - 1)] >= max(least, 2)).tolist():
        if at < start:
            continue
        row = Row(table, at)
        if row.is_header():
            lower = at + 1 + int(np.argmax(filled[at + 1 :] >= least))
            if lower < len(table) - 1 and row.is_title_over(Row(table, lower)):
                return _first_header(table, lower)
            return _from_first_level(table, row)
        if row.n_filled >= np.median(filled[at:]):
            break
    return None


def _from_first_level(table: Table, first: Row) -> Header:
    levels = [first]
    for at in range(first.at + 1, min(first.at + MOST_LEVELS, len(table))):
        row = Row(table, at)
        if not row.is_level_under(levels[-1]):
            break
        levels.append(row)
    best = max(levels, key=lambda level: level.merit)
    # A survey's wordings mention roles by chance, and its short names come first.
    names = first if first.merit else best
    return Header([level.at for level in levels], names.at)
