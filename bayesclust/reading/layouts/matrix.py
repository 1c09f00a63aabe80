"""Squares and triangles: which cell is which pair."""

from dataclasses import replace

import numpy as np

from bayesclust.data.arrays import parse_array
from bayesclust.data.labels import MAX_ITEMS, as_labels, check_item_count
from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Note, Unclear, listed
from bayesclust.reading.cells import how_to_recode, recoded
from bayesclust.reading.layouts.matrix_labels import Frame, spelt_as_rows, take_apart
from bayesclust.reading.layouts.sortings import direction_of, is_question, with_names_first
from bayesclust.reading.layouts.triangle import (
    complete_triangle,
    find_triangle,
    is_ragged_upper,
    mark_gaps,
)
from bayesclust.reading.options import Options
from bayesclust.reading.sheet import Sheet
from bayesclust.reading.table import Table


def read(sheet: Sheet) -> Parsed:
    sheet.refuse_groups()
    return read_matrix(sheet.grid, sheet.options)


def read_if_plain(sheet: Sheet) -> Parsed | None:
    """Matching labels on both sides settle it. Otherwise a square may hold sortings."""
    if sheet.given:
        return None
    try:
        frame = take_apart(sheet.grid, sheet.options)
    except InputError:
        return None
    if not frame.labels_agree:
        may_be_sortings = len(sheet.table) > 2 and direction_of(with_names_first(sheet)[0])
        if may_be_sortings or not is_plainly_matrix(frame):
            return None
    return parse_matrix(frame, sheet.options)


def why_not(sheet: Sheet) -> InputError:
    """For a table that plainly has no layout."""
    try:
        frame = take_apart(sheet.grid, sheet.options)
    except InputError as error:
        return error
    n_rows, n_columns = frame.codes.shape
    shape = "not square" if n_rows != n_columns else "not plainly a similarity matrix"
    if frame.row_labels and frame.column_labels:
        shape += f", with rows {listed(frame.row_labels, 2)}"
        shape += f" but columns {listed(frame.column_labels, 2)}"
    text = f"The layout is unclear: the table is {shape}."
    names = frame.column_labels or []
    if 2 * sum(map(is_question, names)) > len(names):
        text += " If the questions are pairs, name each after its items, as in 'cup_mug'."
    return Unclear(text)


def _values(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    if min(frame.codes.shape) > MAX_ITEMS:
        check_item_count(min(frame.codes.shape))
    return frame.body.numbers(frame.columns)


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
    columns = list(as_labels(spelt_as_rows(columns, list(as_labels(rows, "row"))), "column"))
    values, bad = _values(frame)
    diagonal = np.array(rows)[:, None] == np.array(columns)
    in_step = rows[: len(columns)] == columns[: len(rows)] or rows[1:] == columns[:-1]
    if in_step and is_ragged_upper(frame.codes):
        widths = (frame.codes != 0).sum(axis=1)
        values = np.array(
            [np.roll(row, len(row) - width) for row, width in zip(values, widths, strict=True)]
        )
    _refuse_text(frame, bad & ~diagonal)
    side = find_triangle(mark_gaps(values, frame.codes)) or find_triangle(values)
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
    if is_ragged_upper(frame.codes) or find_triangle(mark_gaps(values, frame.codes)):
        return True
    if values.shape[0] != values.shape[1] or 2 * bad.sum() > bad.size:
        return False
    # As many sortings as items would make a square too, but not a symmetric one.
    mirrored = np.mean((values == values.T) | np.isnan(values))
    return bool(
        mirrored > 0.9 or np.nan_to_num(values % 1).any() or len(set(np.diagonal(frame.codes))) == 1
    )


def read_matrix(table: Table, options: Options) -> Parsed:
    return parse_matrix(take_apart(table, options), options)


def parse_matrix(frame: Frame, options: Options) -> Parsed:
    matrix, labels, notes = square_up(frame, options)
    parsed = parse_array(matrix, labels, triangle=options.triangle)
    side = find_triangle(parsed.responses.raw_values())
    if options.layout is None:  # naming a matrix's layout says that it holds no confusions
        notes += parsed.notes
    return replace(parsed, layout=f"{side} triangle" if side else "square matrix", notes=notes)


def square_up(
    frame: Frame, options: Options
) -> tuple[np.ndarray, list[str] | None, tuple[Note, ...]]:
    """The values with their diagonal, the labels and any notes."""
    labels: list[str] | None
    if frame.row_labels is not None and frame.column_labels is not None:
        matrix, labels = _by_label(frame, frame.row_labels, frame.column_labels)
    else:
        matrix, bad = _values(frame)
        labels = frame.row_labels or frame.column_labels
        matrix = mark_gaps(matrix, frame.codes)
        if is_ragged_upper(frame.codes):
            matrix = np.array([np.roll(row, at) for at, row in enumerate(matrix)])
        if side := find_triangle(matrix):
            _refuse_text(frame, bad)
            if side == "lower":
                _check_steps(frame.body)
            first = frame.lone_label if frame.row_labels else None
            matrix, labels = complete_triangle(matrix, labels, first, options.diagonal)
        else:
            _refuse_text(frame, bad & ~np.eye(len(bad), bad.shape[1], dtype=bool))
            width = frame.body.width
            frame.body.check_lengths(width - (np.arange(len(matrix)) == matrix.shape[1] - 1))
    return recoded(matrix, options.recode), labels, frame.body.notes
