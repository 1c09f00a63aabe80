"""Squares and triangles: where their labels are."""

import re
from dataclasses import dataclass, replace

import numpy as np

from bayesclust.errors import InputError, Unclear
from bayesclust.pasting import to_paste
from bayesclust.reading.cells import with_plain_numbers
from bayesclust.reading.header import Header, find_header
from bayesclust.reading.layouts.matrix_edges import plain_matrix
from bayesclust.reading.listing import Listing
from bayesclust.reading.options import Options
from bayesclust.reading.table import Cells, Table
from bayesclust.reading.words import (
    NUMBER,
    is_index,
    is_missing,
    is_text,
    spelling_key,
    to_number,
)

LABEL_SIDES = ("both", "rows", "columns", "none")
ABOUT_THE_TABLE = re.compile(
    r"((dis)?similarit(y|ies)|proximit(y|ies)|distances|ratings|judge?ments|matrix|data)\W?", re.I
)
UNCLEAR_SIDES = (
    "The first row or column holds numbers that could be labels or values. Say which sides are "
    'labelled with labels="both", "rows", "columns" or "none" (--labels).'
)


@dataclass(frozen=True)
class Frame:
    """A table taken apart into its labels and its cells."""

    row_labels: list[str] | None
    column_labels: list[str] | None
    body: Table  # with the row labels
    lone_label: str | None = None  # a single cell above the body: a title, or the first item

    @property
    def columns(self) -> slice:
        """Those of the body that hold the values."""
        return slice(self.row_labels is not None, None)

    @property
    def codes(self) -> np.ndarray:
        return self.body.codes[:, self.columns]

    @property
    def cells(self) -> Cells:
        return Cells(self.codes, self.body.words)

    @property
    def labels_agree(self) -> bool:
        """Whether both sides are labelled, mostly with the same items."""
        if self.row_labels is None or self.column_labels is None:
            return False
        matched = set(spelt_as_rows(self.column_labels, self.row_labels)) & set(self.row_labels)
        return 2 * len(matched) >= min(len(self.row_labels), len(self.column_labels))


def _r_name(label: str) -> str:
    """What R's read.csv makes of a column's name."""
    return re.sub(r"[^\w.]", ".", label if re.match(r"[^\W\d_]|\.(?!\d)", label) else f"X{label}")


def spelt_as_rows(columns: list[str], rows: list[str]) -> list[str]:
    """Spell each column's label as the rows do, where it differs only in a harmless way."""
    exact, spellings = set(rows), {}
    for label in rows:
        for key in {spelling_key(label), spelling_key(_r_name(label))}:
            spellings[key] = None if key in spellings else label
    return [
        name if name in exact else spellings.get(spelling_key(name)) or name for name in columns
    ]


def _text_header(table: Table) -> Header | None:
    """One of words, which spans the table. Labels that are numbers could be values."""
    header = find_header(table)
    if header is None or not table.words.is_text[table.codes[header.names, 1:]].any():
        return None
    filled = table.filled()
    return header if filled[header.names] >= filled[header.levels[-1] :].max() - 2 else None


def _numeric_sides(table: Table) -> str:
    """Which sides of a table of numbers are labels."""
    cells = table.cells
    n_rows, n_columns = table.codes.shape
    across, down = [cell for cell in cells[0] if cell], list(cells[1:, 0])
    if min(n_rows, n_columns) < 3 or len(across) < n_columns - 1:
        return "none"
    if n_rows == n_columns + 1 and len(across) == n_columns:
        return "columns" if is_index(across) else "none"
    if n_columns == n_rows + 1:
        return "rows" if is_index(list(cells[:, 0])) else "none"
    # A symmetric matrix's first row equals its first column, just as labels would.
    names = [*map(spelling_key, across[len(across) - n_columns + 1 :])]
    if (
        len(set(names)) < len(names)
        or not all(down)
        or len(set(names) ^ {*map(spelling_key, down)}) > 2
    ):
        return "none"
    numbers, corner = np.array([*map(to_number, down)]), cells[0, 0]
    has_diagonal = table.words.is_number[np.diagonal(table.codes)[1:]].any()
    if is_text(corner) or (not corner and has_diagonal) or not cells[0, -1]:
        return "both"
    if NUMBER.fullmatch(corner):
        if not is_index(down) or spelling_key(corner) == spelling_key(cells[1, 1]):
            return "none"
    elif is_index(down) or _stands_apart(cells[1:, 0], cells[1:50, 1:]):
        return "both"
    elif (numbers % 1).any() and np.abs(numbers).min() <= _largest(cells[1:50, 1:]):
        return "none"
    raise InputError(UNCLEAR_SIDES)


def _stands_apart(edge: np.ndarray, inner: np.ndarray) -> bool:
    """Whether a row or column of numbers is far too large to belong with the rest."""
    numbers = np.abs([to_number(cell) for cell in edge if NUMBER.fullmatch(cell)])
    return len(numbers) > 2 and bool(numbers.min() > 3 * _largest(inner) > 0)


def _largest(cells: np.ndarray) -> float:
    return float(np.nanmax(np.abs([*map(to_number, cells.ravel())]), initial=0))


def _holds_values(row: np.ndarray) -> bool:
    return any(map(NUMBER.fullmatch, row)) or any(cell and is_missing(cell) for cell in row[1:])


def _may_hide_labels(table: Table) -> bool:
    """Whether a table that seems to be all values has an edge that looks like labels."""
    inner, down = table.cells[1:50, 1:], table.cells[:, 0]
    is_triangle = len(down) > 3 and len(set(table.filled())) == len(down)
    return _stands_apart(table.cells[0], inner) or (
        is_triangle and (is_index(down) or _stands_apart(down, inner))
    )


def _refuse_title(labels: list[str], row: int) -> None:
    """Between spaces, a title may happen to have a word for each column."""
    if any(map(ABOUT_THE_TABLE.fullmatch, labels)):
        raise InputError(
            f"Row {row} ({' '.join(labels)[:60]!r}) could be a title or the items' labels. Pass "
            f"{to_paste(labels='none')} for a title, or {to_paste(labels='columns')} for labels."
        )


def take_apart(table: Table, options: Options) -> Frame:
    table = with_plain_numbers(table, options.recode)
    return _take_apart(table if options.labels == "none" else plain_matrix(table), options.labels)


def _take_apart(table: Table, sides: str | None) -> Frame:
    """Skip any title, and split off the labels, on the given sides or wherever they seem to be."""
    found = _text_header(table) if sides in (None, "both", "columns") else None
    has_header = found is not None or sides in ("both", "columns")
    lone_label = None
    if found is not None:
        table = table.keeping(np.r_[found.names, found.levels[-1] + 1 : len(table)])
        start = 0
    else:
        numeric = (at for at in range(len(table)) if _holds_values(table.cells[at]))
        start = next(numeric, -1)
        if start < 0:
            raise Unclear("It holds no numbers.")
        above = [cell for cell in table.cells[start - 1] if cell] if start else []
        if not any(map(is_text, above[1:])):
            lone_label = next(iter(above), None)
    table = table.below(start)
    first_column = table.cells[has_header:, 0]
    has_rows = sides in ("both", "rows") or (
        not sides and 2 * sum(map(is_text, first_column)) > len(first_column)
    )
    if sides is None and not has_header and not has_rows:
        sides = _numeric_sides(table)
        if sides == "none" and _may_hide_labels(table):
            raise InputError(UNCLEAR_SIDES)
        has_header, has_rows = sides in ("both", "columns"), sides in ("both", "rows")
    if has_rows:
        table = table.without_rules()
    if not has_header:
        return Frame(list(table.cells[:, 0]) if has_rows else None, None, table, lone_label)

    listing = Listing.under(table, Header([0], 0))
    header, body = listing.header, listing.body
    down = list(body.cells[:, 0])
    if sides is None and not has_rows:
        # Numbers down the side are labels if there is a corner above them, or a column too many.
        is_full = 2 * int(np.count_nonzero(body.codes[:, -1])) > len(down)
        has_rows = not header[0] or (
            is_full and len(header) - 1 == len(set(down) - {""}) == len(down)
        )
    if not has_rows:
        if sides is None:
            _refuse_title(list(table.cells[0]), table.rows[0])
        return Frame(None, list(table.cells[0]), body)
    if header[0] and header[0] not in header[1:] and spelt_as_rows(header[:1], down)[0] == down[0]:
        # No corner, above a triangle, which may be narrower than its header.
        if header[-1]:
            body = replace(body, codes=np.pad(body.codes, [(0, 0), (0, 1)]))
        header = ["", *header][: body.width]
    body.check_fits_under(header)
    frame = Frame(down, header[1:], body)
    if sides is None and len(down) == len(header) - 1 and not frame.labels_agree:
        # R and pandas number a side that has no names.
        if is_index(header[1:]):
            return replace(frame, column_labels=None)
        if is_index(down):
            return Frame(None, header[1:], body.without_column(0))
    return frame
