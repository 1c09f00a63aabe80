"""A spreadsheet's cells as data."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Remark, Unclear, counted, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.containers.marks import Marks
from bayesclust.reading.options import Options
from bayesclust.reading.recognition import parse_table
from bayesclust.reading.table import Table
from bayesclust.reading.words import is_text

Row = tuple[int, list[str]]
HIDDEN_CHOICES = ("read", "skip")


def parse_sheet(
    rows: Iterable[Row], merged: Sequence[tuple[int, ...]], marks: Marks, options: Options
) -> Parsed:
    """`merged` has each merged cell's left, top, right and bottom, counted from 1.

    Hidden lines may have been set aside, or only be out of sight. So where they matter, ask.
    """
    if merged:
        rows = _unmerged(list(rows), merged)
    if options.hidden == "read" or not (marks.hidden_rows or marks.hidden_columns):
        return _parse(rows, options)
    rows = list(rows)
    visible, hidden = _visible(rows, marks)
    if not hidden:
        return _parse(rows, options)
    if options.hidden == "skip":
        return _parse(visible, options).noting(
            Remark("hidden", f"What is hidden was left out: {hidden}.")
        )
    whole, shown = (_parse_or_fail(own, options) for own in (rows, visible))
    if isinstance(whole, Parsed) and isinstance(shown, Parsed) and are_same(whole, shown):
        return whole
    if isinstance(whole, InputError) and isinstance(shown, InputError):
        raise shown if isinstance(whole, Unclear) else whole
    raise InputError(
        f"It hides {hidden}. To leave out what is hidden, pass {to_paste(hidden='skip')}. To read "
        f"it with the rest, pass {to_paste(hidden='read')}."
    )


def are_same(one: Parsed, other: Parsed) -> bool:
    first, second = one.responses, other.responses
    if (first.labels, first.participants) != (second.labels, second.participants):
        return False
    return all(map(np.array_equal, first.totals(), second.totals()))


def _parse(rows: Iterable[Row], options: Options) -> Parsed:
    table = Table.from_rows(rows)
    # A sheet's cells cannot slip sideways, so no row is short.
    lengths = np.full_like(table.lengths, table.width)
    return parse_table(replace(table, lengths=lengths), options)


def _parse_or_fail(rows: list[Row], options: Options) -> Parsed | InputError:
    try:
        return _parse(rows, options)
    except InputError as error:
        return error


def _visible(rows: list[Row], marks: Marks) -> tuple[list[Row], str]:
    """The cells that show, and the hidden lines that hold something, in words."""
    from openpyxl.utils import get_column_letter

    last_row = max((number for number, _ in rows), default=0)
    width = max((len(cells) for _, cells in rows), default=0)
    hidden_rows = {number for lines in marks.hidden_rows for number in lines[:last_row]}
    hidden_columns = {number - 1 for lines in marks.hidden_columns for number in lines[:width]}
    visible = [
        (number, ["" if at in hidden_columns else cell for at, cell in enumerate(cells)])
        for number, cells in rows
        if number not in hidden_rows
    ]
    numbers = [number for number, cells in rows if number in hidden_rows and any(cells)]
    filled = {at for _, cells in rows for at in hidden_columns if any(cells[at : at + 1])}
    parts = []
    if len(numbers) == 1:
        parts.append(f"row {numbers[0]}")
    elif numbers:
        parts.append(f"{counted(len(numbers), 'row')}, from row {numbers[0]} to row {numbers[-1]}")
    if filled:
        parts.append(f"column {listed(get_column_letter(at + 1) for at in sorted(filled))}")
    return visible, ", and ".join(parts)


def _unmerged(rows: list[Row], merged: Sequence[tuple[int, ...]]) -> list[Row]:
    """Repeat a merged cell's content in all that it covers, unless it is a heading or a remark."""
    counts = [sum(map(bool, row)) for _, row in rows]
    used = {at for _, row in rows for at, text in enumerate(row) if text}
    spread = {top for left, top, right, _ in merged if right > left}
    full = (number for number, _ in rows if counts[number - 1] > 2 and number not in spread)
    header = next(full, len(rows))
    for left, top, right, bottom in merged:
        text = "".join(rows[top - 1][1][left - 1 : left]) if top <= len(rows) else ""
        if text and is_text(text) and (top < header or counts[top - 1] < 3):
            right = left
        for number, row in rows[top - 1 : bottom]:
            for at in (at for at in used if left <= at + 1 <= right and counts[number - 1]):
                row += [""] * (at + 1 - len(row))
                row[at] = text
    return rows
