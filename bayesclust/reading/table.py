"""A sheet of text cells, and what counts as a number in it."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesclust.data.labels import MAX_CELLS, MAX_ITEMS, check_item_count
from bayesclust.errors import InputError, Note, Remark, Unclear, counted, listed

MISSING = frozenset(["na", "n/a", "nan", "#n/a", "<na>", "null", "none", "."])
DASHES = "-\u2010\u2011–—− "
NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
RULE = re.compile(f"[{DASHES}_=:+*]*")
TOP = 30  # a header is sought in this many rows
SAMPLE = 500  # rows that show what a column holds


class NoRows(Unclear):
    """A table has no rows that count. Of several files, such a one is passed over."""


def is_missing(cell: str) -> bool:
    return not cell.strip(DASHES) or cell.casefold() in MISSING


def to_number(cell: str) -> float:
    """NaN for anything but a plain, finite number, with a decimal point or comma."""
    number = float(cell.replace(",", ".").replace("−", "-")) if NUMBER.fullmatch(cell) else np.nan
    return number if math.isfinite(number) else np.nan


def is_text(cell: str) -> bool:
    return not is_missing(cell) and not NUMBER.fullmatch(cell)


def is_index(cells: Iterable[str]) -> bool:
    """Whether the cells count up from 0 or 1, as row numbers do, or as R's V1, V2... do."""
    numbers = np.array([to_number(cell.removeprefix("V")) for cell in cells])
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def spelling_key(cell: str) -> str:
    """The same for cells that differ only in case, spacing or the format of a number."""
    number = to_number(cell)
    return " ".join(cell.casefold().split()) if math.isnan(number) else repr(number)


def too_many_cells() -> InputError:
    return InputError(
        f"The table has over {MAX_CELLS:,} cells, which is the limit (enough for 5,000 items)."
    )


def check_shape(shape: Sequence[int], could_be_square: bool = True) -> None:
    """Refuse a table or an array by its shape, before its cells are touched."""
    if could_be_square and len(shape) > 1 and shape[-1] == shape[-2] > MAX_ITEMS + TOP:
        check_item_count(shape[-1])
    if math.prod(shape) > MAX_CELLS:
        raise too_many_cells()


def as_text(value: Any) -> str:
    """As a file would hold it. Participant 1.0 is participant 1."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, tuple):  # two levels of a pivoted table's columns
        return " vs ".join(filter(None, map(as_text, value)))
    if value is None or pd.isna(value) is True:
        return ""
    return (
        str(value).removesuffix(".0")
        if isinstance(value, float | np.floating)
        else str(value).strip()
    )


@dataclass(frozen=True, eq=False)
class Table:
    """Stripped cells, padded with "" to a rectangle, without its empty rows and columns."""

    cells: np.ndarray
    rows: np.ndarray  # each row's number in the file
    lengths: np.ndarray  # how many cells each row had before padding
    decimal_mark: str = "."  # the usual one, for this file's separator
    notes: tuple[Note, ...] = ()

    @classmethod
    def from_rows(
        cls, numbered_rows: Iterable[tuple[int, Sequence[str]]], decimal_mark: str = "."
    ) -> Self:
        numbers, kept, width = [], [], 0
        for number, row in numbered_rows:
            if any(cells := [cell.strip() for cell in row]):
                numbers.append(number)
                kept.append(cells)
                width = max(width, len(cells))
                if width * len(kept) > MAX_CELLS:
                    raise too_many_cells()
        if not kept:
            raise Unclear("There are no data in it.")
        grid = np.full((len(kept), width), "", dtype=object)
        for target, cells in zip(grid, kept, strict=True):
            target[: len(cells)] = cells
        return cls(grid, np.array(numbers), np.array([*map(len, kept)]), decimal_mark).below(0)

    def below(self, start: int) -> Self:
        """The table from this row on, without any column that is then empty."""
        rest = self.keeping(slice(start, None))
        return rest.with_columns((rest.cells != "").any(axis=0))

    def keeping(self, rows: slice | np.ndarray) -> Self:
        return replace(
            self, cells=self.cells[rows], rows=self.rows[rows], lengths=self.lengths[rows]
        )

    def with_columns(self, kept: np.ndarray) -> Self:
        """Only the columns that this mask marks."""
        lengths = np.append(0, kept.cumsum())[self.lengths]
        return replace(self, cells=self.cells[:, kept], lengths=lengths)

    def without_column(self, column: int) -> Self:
        return self.with_columns(np.arange(self.cells.shape[1]) != column)

    def noting(self, *notes: Note) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def text_columns(self) -> list[int]:
        """The columns that hold more words than numbers. A log's are blank in many rows."""
        sample = self.cells[np.random.default_rng(0).permutation(len(self.cells))[:SAMPLE]]
        least = min(len(sample), 4)  # so that a header alone makes no column of words
        return [
            at
            for at, cells in enumerate(sample.T)
            if 2 * sum(map(is_text, cells)) > max(sum(not is_missing(x) for x in cells), least)
        ]

    def without_rules(self, shortest: int = 1) -> Self:
        """Drop the rows of dashes. In a matrix, short ones may stand for missing values."""
        kept = np.array(
            [
                not all(map(RULE.fullmatch, row)) or max(map(len, row)) < shortest
                for row in self.cells
            ]
        )
        return self.keeping(kept).below(0) if kept.any() and not kept.all() else self

    def without_notes(self) -> Self:
        """Drop the last rows that hold one cell of text each, and say so."""
        filled, end = self.filled(), len(self.cells)
        while end and filled[end - 1] == 1 and any(map(is_text, self.cells[end - 1])):
            end -= 1
        if end and filled[end - 1] == 2:  # the tip of an upper triangle, above its last label
            end += 1
        if not 0 < end < len(self.cells):
            return self
        notes = listed("".join(row)[:40] for row in self.cells[end:])
        text = f"From row {self.rows[end]} on, {notes} was skipped as a note under the table."
        return self.keeping(slice(end)).below(0).noting(Remark("notes-skipped", text))

    def filled(self) -> np.ndarray:
        return (self.cells != "").sum(axis=1)

    def split_header(self, row: int) -> tuple[list[str], Self]:
        """The header, and the rows under it. R leaves out the header's corner: put it back."""
        table = self.below(row)
        header = list(table.cells[0])
        body = table.keeping((table.cells != table.cells[0]).any(axis=1))  # joined files repeat it
        if not len(body.cells):
            raise Unclear(f"There are no data under the header in row {table.rows[0]}.")
        first, last = body.cells[:, 0], body.cells[:, -1]
        is_full = len(set(first)) == len(first) < 2 * (last != "").sum()
        if header[0] and not header[-1] and (is_full or header[1:-1] == list(first[:-1])):
            header = ["", *header[:-1]]
        return header, body

    def check_fits_under(self, header: Sequence[str]) -> None:
        """An unquoted separator pushes a row's later cells under the wrong names."""
        named = max(at for at, name in enumerate(header) if name)
        overlong = np.flatnonzero((self.cells[:, named + 1 :] != "").any(axis=1))
        if len(overlong):
            raise InputError(
                f"Row {self.rows[overlong[0]]} has more cells than the header. A label or number "
                "that holds the separator must be in quotes."
            )

    def check_lengths(self, needed: np.ndarray | int) -> None:
        """A row that lost a cell has its later values under the wrong labels."""
        needed = np.broadcast_to(needed, self.lengths.shape)
        if (short := self.lengths < needed).any():
            at = short.argmax()
            raise InputError(
                f"Row {self.rows[at]} has {counted(self.lengths[at], 'cell')}, but needs "
                f"{needed[at]}. Leave an empty cell or NA for a missing value."
            )

    def numbers(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return these cells' values, NaN where missing, and a mask of the unreadable ones."""
        codes, distinct = pd.factorize(cells.ravel())
        values = np.array([to_number(cell) for cell in distinct])
        self._check_marks(distinct[np.isfinite(values)], values[np.isfinite(values)])
        bad = ~np.isfinite(values)
        bad[bad] = [not is_missing(cell) for cell in distinct[bad]]
        return values[codes].reshape(cells.shape), bad[codes].reshape(cells.shape)

    def refuse_text(
        self, cells: np.ndarray, bad: np.ndarray, names: Sequence[str], advice: str = ""
    ) -> None:
        """Name the first unreadable one of these cells, whose columns have these names."""
        if bad.any():
            row, column = np.argwhere(bad)[0]
            raise InputError(
                f"Row {self.rows[row]}, column {names[column]!r} holds {cells[row, column]!r}, "
                f"which is not a finite number.{advice}"
            )

    def _check_marks(self, cells: np.ndarray, values: np.ndarray) -> None:
        commas, points = ([cell for cell in cells if mark in cell] for mark in ",.")
        if commas and points:
            raise InputError(
                f"The numbers mix commas ({commas[0]!r}) and points ({points[0]!r}). Use one "
                "decimal mark, and no thousands separator."
            )
        marked = commas or (points if self.decimal_mark == "," else [])
        if marked and all(map(GROUPED.fullmatch, marked)) and np.abs(values).max() >= 100:
            raise InputError(
                f"It is unclear whether {marked[0]!r} has a decimal mark or a thousands separator. "
                "Save the numbers without thousands separators."
            )
