"""A rectangle of cells, as every container gives it."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesclust.data.labels import MAX_CELLS, MAX_ITEMS, check_item_count
from bayesclust.errors import InputError, Note, Remark, Unclear, counted, listed
from bayesclust.reading.words import DASHES, Words, distinct

GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
RULE = re.compile(f"[{DASHES}_=:+*]*")
TOP = 30  # a header is sought in this many rows
SAMPLE = 500  # rows that show what a column holds


class NoRows(Unclear):
    """A table has no rows that count. Of several files, such a one is passed over."""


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


@dataclass(frozen=True)
class Cells:
    """A table's text. Index it as an array, and only that part is spelt out."""

    codes: np.ndarray
    words: Words

    def __getitem__(self, key: Any) -> Any:
        return self.words.spell(self.codes[key])


@dataclass(frozen=True, eq=False)
class Table:
    """Stripped cells, padded with empty ones to a rectangle, without empty rows and columns."""

    codes: np.ndarray  # (n_rows, width): each cell's place in `words`, which is 0 if it is empty
    words: Words
    rows: np.ndarray  # each row's number in the file
    lengths: np.ndarray  # how many cells each row had before padding
    decimal_mark: str = "."  # the usual one, for this file's separator
    notes: tuple[Note, ...] = ()

    @classmethod
    def from_codes(
        cls,
        codes: np.ndarray,
        words: Words,
        rows: np.ndarray,
        lengths: np.ndarray,
        decimal_mark: str = ".",
    ) -> Self:
        """From the codes of all the rows, one after another."""
        width = int(lengths.max(initial=0))
        if (lengths == width).all():
            grid = codes.reshape(len(lengths), width)
        else:
            n_filled = np.diff(np.append(0, np.cumsum(codes != 0))[np.append(0, lengths.cumsum())])
            codes = codes[np.repeat(n_filled > 0, lengths)]
            rows = rows[n_filled > 0]
            lengths = lengths[n_filled > 0]
            width = int(lengths.max(initial=0))
            check_shape((len(rows), width), could_be_square=False)
            grid = np.zeros((len(rows), width), dtype=codes.dtype)
            grid[np.arange(width) < lengths[:, None]] = codes
        table = cls(grid, words, rows, lengths, decimal_mark)
        if not grid.any():
            raise Unclear("There are no data in it.")
        if not grid[:, 0].all():
            table = table.keeping(table.any_in_row(np.arange(len(words)) > 0))
        return table.below(0)

    @classmethod
    def from_rows(
        cls, numbered_rows: Iterable[tuple[int, Sequence[str]]], decimal_mark: str = "."
    ) -> Self:
        rows = dict(enumerate(numbered_rows))
        numbers = np.array([number for number, _ in rows.values()], dtype=int)
        lengths = np.array([len(cells) for _, cells in rows.values()], dtype=int)
        flat = np.array([*chain.from_iterable(cells for _, cells in rows.values())], dtype=object)
        places, texts = pd.factorize(flat)
        words, codes = Words.of(texts)
        return cls.from_codes(codes[places], words, numbers, lengths, decimal_mark)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    @property
    def cells(self) -> Cells:
        return Cells(self.codes, self.words)

    def filled(self) -> np.ndarray:
        """How many cells of each row are not empty."""
        return np.count_nonzero(self.codes, axis=1)

    def any_in_row(self, is_wanted: np.ndarray) -> np.ndarray:
        """Which rows hold any of the words that this mask marks."""
        return is_wanted[self.codes] @ np.ones(self.width, dtype=bool)

    def text_columns(self) -> list[int]:
        """The columns that hold more words than numbers. A log's are blank in many rows."""
        sample = self.sample().codes
        n_texts = self.words.is_text[sample].sum(axis=0)
        n_used = n_texts + self.words.is_number[sample].sum(axis=0)
        least = min(len(sample), 4)  # so that a header alone makes no column of words
        return np.flatnonzero(2 * n_texts > np.maximum(n_used, least)).tolist()

    # Parts of it

    def keeping(self, rows: slice | np.ndarray) -> Self:
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        codes = self.codes[rows] if isinstance(rows, slice) else self.codes.take(rows, axis=0)
        return replace(self, codes=codes, rows=self.rows[rows], lengths=self.lengths[rows])

    def sample(self) -> Self:
        """Some rows from all over it."""
        if len(self) <= SAMPLE:
            return self
        return self.keeping(np.random.default_rng(0).choice(len(self), SAMPLE, replace=False))

    def below(self, start: int) -> Self:
        """The table from this row on, without any column that is then empty."""
        rest = self.keeping(slice(start, None))
        if rest.codes[:SAMPLE].any(axis=0).all():
            return rest
        return rest.with_columns(np.count_nonzero(rest.codes, axis=0) > 0)

    def with_columns(self, kept: np.ndarray) -> Self:
        """Only the columns that this mask marks."""
        lengths = np.append(0, kept.cumsum())[self.lengths.clip(max=len(kept))]
        return replace(self, codes=self.codes[:, kept], lengths=lengths)

    def without_column(self, column: int) -> Self:
        return self.with_columns(np.arange(self.width) != column)

    # Other cells

    def encode(self, texts: np.ndarray) -> tuple[Self, np.ndarray]:
        """The table with these texts among its words, and their codes, in the same shape."""
        places, new = pd.factorize(np.ravel(texts))
        old = self.words
        words, codes = Words.of([*old.texts, *new], old.typed)
        is_new = np.isin(np.arange(len(codes)), len(old.texts) + np.arange(len(new)))
        table = replace(self, codes=codes[~is_new][self.codes], words=words)
        return table, codes[is_new][places].reshape(np.shape(texts))

    def respelt(self, change: Callable[[str], str]) -> Self:
        words, codes = Words.of(map(change, self.words.texts), self.words.typed)
        return replace(self, codes=codes[self.codes], words=words)

    def noting(self, *notes: Note) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def without_rules(self, shortest: int = 1) -> Self:
        """Drop the rows of dashes. In a matrix, short ones may stand for missing values."""
        is_rule = self.words.satisfy(RULE.fullmatch)
        is_long = self.words.satisfy(lambda text: len(text) >= shortest) & is_rule
        if not is_long.any():
            return self
        kept = self.any_in_row(~is_rule) | ~self.any_in_row(is_long)
        return self.keeping(kept).below(0) if kept.any() else self

    def without_notes(self) -> Self:
        """Drop the last rows that hold one cell of text each, and say so."""
        end = len(self)
        while end and np.count_nonzero(self.codes[end - 1]) == 1:
            if not self.words.is_text[self.codes[end - 1]].any():
                break
            end -= 1
        if end and np.count_nonzero(self.codes[end - 1]) == 2:
            end += 1  # the tip of an upper triangle, above its last label
        if not 0 < end < len(self):
            return self
        notes = listed("".join(row)[:40] for row in self.cells[end:])
        text = f"From row {self.rows[end]} on, {notes} was skipped as a note under the table."
        return self.keeping(slice(end)).below(0).noting(Remark("notes-skipped", text))

    # Checks

    def check_fits_under(self, header: Sequence[str]) -> None:
        """An unquoted separator pushes a row's later cells under the wrong names."""
        named = max((at for at, name in enumerate(header) if name), default=self.width)
        beyond = self.codes[:, named + 1 :]
        if beyond.any():
            raise InputError(
                f"Row {self.rows[beyond.any(axis=1).argmax()]} has more cells than the header. A "
                "label or number that holds the separator must be in quotes."
            )

    def check_lengths(self, needed: np.ndarray | int) -> None:
        """A row that lost a cell has its later values under the wrong labels."""
        needed = np.broadcast_to(needed, self.lengths.shape)
        is_short = self.lengths < needed
        if is_short.any():
            at = is_short.argmax()
            raise InputError(
                f"Row {self.rows[at]} has {counted(self.lengths[at], 'cell')}, but needs "
                f"{needed[at]}. Leave an empty cell or NA for a missing value."
            )

    def numbers(self, columns: Any) -> tuple[np.ndarray, np.ndarray]:
        """These columns' values, NaN where missing, and a mask of the unreadable ones."""
        codes = self.codes[:, columns]
        used = distinct(codes)
        self._check_marks(used[self.words.is_number[used]])
        return self.words.numbers[codes], self.words.is_text[codes]

    def refuse_text(
        self, columns: Sequence[int], bad: np.ndarray, names: Sequence[str], advice: str = ""
    ) -> None:
        """Name the first unreadable cell of these columns, which have these names."""
        if bad.any():
            row, column = np.argwhere(bad)[0]
            raise InputError(
                f"Row {self.rows[row]}, column {names[column]!r} holds "
                f"{self.cells[row, columns[column]]!r}, which is not a finite number.{advice}"
            )

    def _check_marks(self, numbers: np.ndarray) -> None:
        """Of the numbers with these codes."""
        commas = numbers[self.words.containing(",")[numbers]]
        if self.decimal_mark == "." and not len(commas):
            return
        points = numbers[self.words.containing(".")[numbers]]
        if len(commas) and len(points):
            comma, point = self.words.spell(np.array([commas[0], points[0]]))
            raise InputError(
                f"The numbers mix commas ({comma!r}) and points ({point!r}). Use one decimal "
                "mark, and no thousands separator."
            )
        if np.abs(self.words.numbers[numbers]).max(initial=0) < 100:
            return
        marked = self.words.spell(np.append(commas, points))
        if len(marked) and all(map(GROUPED.fullmatch, marked)):
            raise InputError(
                f"It is unclear whether {marked[0]!r} has a decimal mark or a thousands separator. "
                "Save the numbers without thousands separators."
            )
