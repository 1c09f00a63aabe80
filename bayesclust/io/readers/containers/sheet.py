"""A spreadsheet's cells as a table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from bayesclust.io.readers.table import Table, is_text

Row = tuple[int, list[str]]


def sheet_table(rows: Iterable[Row], merged: Sequence[tuple[int, ...]]) -> Table:
    """`merged` has each merged cell's left, top, right and bottom, counted from 1."""
    table = Table.from_rows(_unmerged(list(rows), merged) if merged else rows)
    # A sheet's cells cannot slip sideways, so no row is short.
    return replace(table, lengths=np.full_like(table.lengths, table.cells.shape[1]))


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
