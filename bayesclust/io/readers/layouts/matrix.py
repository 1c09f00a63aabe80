"""Squares and triangles: where their labels are, and which cell is which pair."""

import re
from dataclasses import dataclass, replace

import numpy as np

from bayesclust.data.arrays import Parsed, parse_array
from bayesclust.data.labels import MAX_ITEMS, as_labels, check_item_count
from bayesclust.errors import InputError, Notice, listed
from bayesclust.io.readers.answers import how_to_recode, recoded, with_plain_numbers
from bayesclust.io.readers.layouts.matrix_edges import plain_matrix
from bayesclust.io.readers.layouts.triangle import (
    complete_triangle,
    find_triangle,
    is_ragged_upper,
    mark_gaps,
)
from bayesclust.io.readers.options import Options, to_paste
from bayesclust.io.readers.table import (
    NUMBER,
    TOP,
    Table,
    is_index,
    is_missing,
    is_text,
    spelling_key,
    to_number,
)

LABEL_SIDES = ("both", "rows", "columns", "none")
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
    def cells(self) -> np.ndarray:
        return self.body.cells[:, self.row_labels is not None :]

    @property
    def labels_agree(self) -> bool:
        """Whether both sides are labelled, mostly with the same items."""
        if self.row_labels is None or self.column_labels is None:
            return False
        matched = set(_match(self.column_labels, self.row_labels)) & set(self.row_labels)
        return 2 * len(matched) >= min(len(self.row_labels), len(self.column_labels))


def _r_name(label: str) -> str:
    """What R's read.csv makes of a column's name."""
    return re.sub(r"[^\w.]", ".", label if re.match(r"[^\W\d_]|\.(?!\d)", label) else f"X{label}")


def _match(columns: list[str], rows: list[str]) -> list[str]:
    """Spell each column's label as the rows do, where it differs only in a harmless way."""
    exact, spellings = set(rows), {}
    for label in rows:
        for key in {spelling_key(label), spelling_key(_r_name(label))}:
            spellings[key] = None if key in spellings else label
    return [
        name if name in exact else spellings.get(spelling_key(name)) or name for name in columns
    ]


def _text_header(table: Table) -> int | None:
    """The last row of words that spans the table before the numbers begin."""
    filled, found = table.filled(), None
    for at, row in enumerate(table.cells[:TOP]):
        cells = [cell for cell in row[1:] if cell]
        n_numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
        wordy = sum(map(is_text, cells)) > max(n_numbers, 1) or (
            len(cells) > 2 and _heads(table, at)
        )
        if wordy and filled[at] >= filled[at:].max() - 2:
            if found is None and 2 * len({*cells} & {*table.cells[at + 1 :, 0]}) > len(cells):
                return at  # though the values under it may be words too
            found = at
        elif n_numbers and (found is not None or filled[at] > 2):
            break
    return found


def _heads(table: Table, at: int) -> bool:
    """Whether this row repeats the words of the first column, though most labels be numbers."""
    words = {cell for cell in table.cells[at, 1:] if is_text(cell)}
    return bool(words & set(table.cells[at + 1 :, 0]))


def _numeric_sides(table: Table) -> str:
    """Which sides of a table of numbers are labels."""
    cells = table.cells
    n_rows, n_columns = cells.shape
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
    has_diagonal = any(map(NUMBER.fullmatch, np.diagonal(cells)[1:]))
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


def take_apart(table: Table, options: Options) -> Frame:
    table = with_plain_numbers(table, options.recode)
    return _take_apart(table if options.labels == "none" else plain_matrix(table), options.labels)


def _take_apart(table: Table, sides: str | None) -> Frame:
    """Skip any title, and split off the labels, on the given sides or wherever they seem to be."""
    start = _text_header(table) if sides in (None, "both", "columns") else None
    has_header, lone_label = start is not None or sides in ("both", "columns"), None
    if start is None:
        numeric = (at for at, row in enumerate(table.cells) if _holds_values(row))
        if (start := next(numeric, None)) is None:
            raise InputError("It holds no numbers.")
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

    header, body = table.split_header(0)
    down = list(body.cells[:, 0])
    if sides is None and not has_rows:
        # Numbers down the side are labels if there is a corner above them, or a column too many.
        is_full = 2 * (body.cells[:, -1] != "").sum() > len(down)
        has_rows = not header[0] or (
            is_full and len(header) - 1 == len(set(down) - {""}) == len(down)
        )
    if not has_rows:
        return Frame(None, list(table.cells[0]), body)
    if header[0] and header[0] not in header[1:] and _match(header[:1], down)[0] == down[0]:
        # No corner, above a triangle, which may be narrower than its header.
        if header[-1]:
            body = replace(
                body, cells=np.column_stack([body.cells, np.full(len(down), "", object)])
            )
        header = ["", *header][: body.cells.shape[1]]
    body.check_fits_under(header)
    frame = Frame(down, header[1:], body)
    if sides is None and len(down) == len(header) - 1 and not frame.labels_agree:
        # R and pandas number a side that has no names.
        if is_index(header[1:]):
            return replace(frame, column_labels=None)
        if is_index(down):
            return Frame(None, header[1:], body.without_column(0))
    return frame


def _values(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    if min(frame.cells.shape) > MAX_ITEMS:
        check_item_count(min(frame.cells.shape))
    return frame.body.numbers(frame.cells)


def _refuse_text(frame: Frame, bad: np.ndarray) -> None:
    if bad.any():
        row, column = np.argwhere(bad)[0]
        item = f" ({frame.row_labels[row]!r})" if frame.row_labels else ""
        under = repr(frame.column_labels[column]) if frame.column_labels else column + 1
        raise InputError(
            f"Row {frame.body.rows[row]}{item}, column {under} holds {frame.cells[row, column]!r}, "
            f"which is not a finite number.{how_to_recode(frame.cells[bad])}"
        )


def _check_steps(body: Table) -> None:
    """Each row of a lower triangle is at most one cell shorter than the next."""
    body.check_lengths(body.lengths[-1] - np.arange(len(body.lengths))[::-1])


def _by_label(frame: Frame, rows: list[str], columns: list[str]) -> tuple[np.ndarray, list[str]]:
    """Place the cells of a table that is labelled on both sides."""
    columns = list(as_labels(_match(columns, list(as_labels(rows, "row"))), "column"))
    values, bad = _values(frame)
    diagonal = np.array(rows)[:, None] == np.array(columns)
    in_step = rows[: len(columns)] == columns[: len(rows)] or rows[1:] == columns[:-1]
    if in_step and is_ragged_upper(frame.cells):
        widths = (frame.cells != "").sum(axis=1)
        values = np.array(
            [np.roll(row, len(row) - width) for row, width in zip(values, widths, strict=True)]
        )
    _refuse_text(frame, bad & ~diagonal)
    side = find_triangle(mark_gaps(values, frame.cells)) or find_triangle(values)
    if not (is_triangle := side is not None):
        frame.body.check_lengths(len(columns) + 1 - diagonal[:, -1])
    elif side == "lower" and (in_step or rows[:-1] == columns[1:]):
        _check_steps(frame.body)

    labels = rows
    if is_triangle and rows[:-1] == columns[1:]:  # no diagonal, so each side lacks one item
        labels = [columns[0], *rows]
    elif is_triangle and rows[1:] == columns[:-1]:
        labels = [*rows, columns[-1]]
    elif is_triangle and abs(len(rows) - len(columns)) == 1:
        labels = max(rows, columns, key=len)
    everyone = list(dict.fromkeys(rows + columns))
    if len(everyone) > len(labels) and _has_each_pair_once(values, rows, columns):
        labels, is_triangle = everyone, True  # a list of pairs that was pivoted
    if not {*rows, *columns} <= set(labels) or (not is_triangle and len(rows) != len(columns)):
        strays = [
            f"only the {side} have {listed(extra)}"
            for side, own, other in (("rows", rows, set(columns)), ("columns", columns, set(rows)))
            if (extra := [label for label in own if label not in other])
        ]
        raise InputError(
            f"The matrix is not square in its labels ({len(rows)} rows, {len(columns)} columns): "
            f"{' and '.join(strays)}."
        )
    position = {label: at for at, label in enumerate(labels)}
    matrix = np.full((len(labels),) * 2, np.nan)
    matrix[np.ix_([position[name] for name in rows], [position[name] for name in columns])] = values
    return matrix, labels


def _has_each_pair_once(values: np.ndarray, rows: list[str], columns: list[str]) -> bool:
    n_items, (down, across) = len({*rows, *columns}), np.nonzero(~np.isnan(values))
    if len(down) != n_items * (n_items - 1) // 2:
        return False
    pairs = {frozenset((rows[i], columns[j])) for i, j in zip(down, across, strict=True)}
    return len(pairs) == len(down) and min(map(len, pairs)) == 2


def is_plainly_matrix(frame: Frame) -> bool:
    if frame.row_labels is not None and frame.column_labels is not None:
        return frame.labels_agree
    values, bad = _values(frame)
    if is_ragged_upper(frame.cells) or find_triangle(mark_gaps(values, frame.cells)):
        return True
    if values.shape[0] != values.shape[1] or 2 * bad.sum() > bad.size:
        return False
    # As many sortings as items would make a square too, but not a symmetric one.
    mirrored = np.mean((values == values.T) | np.isnan(values))
    return bool(
        mirrored > 0.9 or np.nan_to_num(values % 1).any() or len(set(np.diagonal(frame.cells))) == 1
    )


def read_matrix(table: Table, options: Options) -> Parsed:
    return parse_matrix(take_apart(table, options), options)


def parse_matrix(frame: Frame, options: Options) -> Parsed:
    matrix, labels, notices = square_up(frame, options)
    parsed = parse_array(matrix, labels, triangle=options.triangle)
    side = find_triangle(parsed.observations.raw_values())
    if options.layout is None and looks_like_confusions(matrix):
        text = (
            "The values look like counts of confusions, but were read as they are. To turn them "
            f"into similarities, pass {to_paste(layout='confusions')}."
        )
        notices += (Notice("counts", text),)
    return replace(parsed, layout=f"{side} triangle" if side else "square matrix", notices=notices)


def looks_like_confusions(matrix: np.ndarray) -> bool:
    """Asymmetric, and with right answers that vary in number and outweigh the wrong ones."""
    right = matrix.diagonal()
    if not np.ptp(right) > 0 or not (np.nansum(matrix, axis=1) < 3 * right).mean() > 0.5:
        return False
    return bool(np.nanmin(matrix) >= 0 and (np.abs(matrix - matrix.T) > 0).any())


def square_up(
    frame: Frame, options: Options
) -> tuple[np.ndarray, list[str] | None, tuple[Notice, ...]]:
    """The values with their diagonal, the labels and any notices."""
    notices: tuple[Notice, ...] = ()
    labels: list[str] | None
    if frame.row_labels is not None and frame.column_labels is not None:
        matrix, labels = _by_label(frame, frame.row_labels, frame.column_labels)
    else:
        matrix, bad = _values(frame)
        labels = frame.row_labels or frame.column_labels
        matrix = mark_gaps(matrix, frame.cells)
        if is_ragged_upper(frame.cells):
            matrix = np.array([np.roll(row, at) for at, row in enumerate(matrix)])
        if side := find_triangle(matrix):
            _refuse_text(frame, bad)
            if side == "lower":
                _check_steps(frame.body)
            first = frame.lone_label if frame.row_labels else None
            matrix, labels, notices = complete_triangle(matrix, labels, first, options.diagonal)
        else:
            _refuse_text(frame, bad & ~np.eye(len(bad), bad.shape[1], dtype=bool))
            width = frame.body.cells.shape[1]
            frame.body.check_lengths(width - (np.arange(len(matrix)) == matrix.shape[1] - 1))
    return recoded(matrix, options.recode), labels, frame.body.notices + notices
