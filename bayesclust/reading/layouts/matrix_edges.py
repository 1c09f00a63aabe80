"""What stands around a matrix: totals, remarks, a count of items, or labels in an odd place."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.reading.header import find_header
from bayesclust.reading.roles import TOTAL, is_summary, skipped_columns, squeezed
from bayesclust.reading.rows import skipped_summaries
from bayesclust.reading.table import TOP, Cells, Table
from bayesclust.reading.words import (
    NUMBER,
    is_index,
    is_missing,
    is_text,
    spelling_key,
    to_number,
)

PROBE = 40  # lines whose totals are checked


def plain_matrix(table: Table) -> Table:
    """The table with its labels at the top and the left, and nothing else but values."""
    return _from_phylip(table) or _from_diagonal(table) or _without_extras(_headed(table))


def _headed(table: Table) -> Table:
    """Totals are found by the labels on both sides, so a square that ends in them gets a header."""
    if not TOTAL.fullmatch(squeezed("".join(table.cells[-1, :1]))):
        return table
    width = table.width
    rows = table.keeping(table.filled() >= width - 1)
    if len(rows) not in (width, width - 1) or any(map(is_text, rows.cells[0, 1:])):
        return table
    if not all(map(is_text, rows.cells[:, 0])):
        return table
    rows = rows.keeping(np.arange(-1, len(rows)).clip(0))
    rows.codes[0] = np.append(0, rows.codes[1:width, 0])
    return rows


def _from_phylip(table: Table) -> Table | None:
    """The number of items, and then their rows, which may be wrapped and have spaces in names."""
    counts = [at for at, row in enumerate(table.cells[:TOP, :9]) if "".join(row).isdigit()]
    if not counts or table.filled()[start := counts[0]] > 1:
        return None
    rows: list[tuple[int, list[str]]] = []
    for number, row in zip(table.rows[start + 1 :], table.cells[start + 1 :], strict=True):
        cells = [cell for cell in row if cell]
        n_words = next((at for at, cell in enumerate(cells) if not is_text(cell)), len(cells))
        if n_words:
            rows.append((number, [" ".join(cells[:n_words]), *cells[n_words:]]))
        elif rows:
            rows[-1][1].extend(cells)
    n_items = int("".join(table.cells[start]))
    steps = {*np.diff([len(cells) for _, cells in rows])}
    if not len(rows) == n_items > 3 or len(steps) > 1:
        return None
    header = int(table.rows[start]), ["", *(cells[0] for _, cells in rows)]
    return replace(Table.from_rows([header, *rows], table.decimal_mark), notes=table.notes)


def _from_diagonal(table: Table) -> Table | None:
    """Card-sorting tools write each label on the diagonal."""
    size = len(np.trim_zeros(table.codes[-1] != 0, "b"))
    if not 3 < size <= len(table) or not table.cells[-size, 0]:
        return None
    block = table.below(len(table) - size)
    if block.width != size:
        return None
    names = np.diagonal(block.codes)
    labels = block.words.spell(names)
    beside = block.words.spell(np.append(np.diagonal(block.codes, 1), np.diagonal(block.codes, -1)))
    if len(set(labels)) < size or any(map(is_text, beside)) or not any(beside):
        return None
    if not all(labels) or 2 * sum(map(is_text, labels)) <= size:
        return None
    codes = np.column_stack([names, block.codes])
    codes[range(size), range(1, size + 1)] = 0
    return replace(
        table,
        codes=np.vstack([np.append(0, names), codes]),
        rows=np.append(block.rows[0], block.rows),
        lengths=np.append(size, block.lengths) + 1,
    )


def _label_column(table: Table) -> int | None:
    """The column that repeats the labels of the first row."""
    width = table.width
    across = {spelling_key(cell) for cell in table.cells[0] if cell}
    for at in sorted({*range(min(width, 6)), *range(max(0, width - 3), width)}):
        down = [spelling_key(cell) for cell in table.cells[1:, at] if cell]
        shared = across & {*down}
        is_labels = 2 * len({*down}) > len(down) and 2 * len(shared) > max(len(down), 4)
        if is_labels and (any(map(is_text, shared)) or is_text(table.cells[0, at])):
            return at
    return None


def _without_extras(table: Table) -> Table:
    found = find_header(table)
    if found is None:
        return table
    for level in found.levels:
        own = table.keeping(np.r_[level, found.levels[-1] + 1 : len(table)])
        label = _label_column(own)
        if label is not None:
            break
    else:
        return table
    if squeezed(own.cells[0, 0]) == "rowtype":  # SPSS adds rows for the count and the means
        own = own.keeping(own.codes[:, label] != 0)
    header, body = own.cells[0], own.keeping(slice(1, None))
    down = {*map(spelling_key, body.cells[:, label])}
    if not label and header[0] and spelling_key(header[0]) in down:
        return table  # the header has no corner, so nothing stands under its own name
    strays = [
        at for at, name in enumerate(header) if at != label and spelling_key(name) not in down
    ]
    extras = [at for at in strays if _is_extra(header[at], body.cells[:, at], at < label < 6)]
    order = [label, *(at for at in range(len(header)) if at != label and at not in extras)]
    rows, columns = _margins(Cells(own.codes[:, order], own.words))
    if not (extras or label or rows or columns):
        return own
    if label:
        own.check_lengths(label + 1)
    summaries = [*own.cells[rows, label], *header[np.array(order)[columns]]]
    skipped = [header[at] for at in extras if header[at] or not is_index(body.cells[:, at])]
    notes = skipped_columns(skipped, "it is not part of the matrix")
    kept = np.delete(order, columns)
    own = replace(own.with_columns(np.isin(range(len(header)), kept)), codes=own.codes[:, kept])
    own = own.keeping(~np.isin(range(len(own)), rows))
    return own.noting(*notes, *[skipped_summaries(summaries)] * bool(summaries))


def _is_extra(name: str, cells: np.ndarray, is_before_labels: bool) -> bool:
    """A column that no row is named after. One of numbers could be an item's, with a slip."""
    used = [cell for cell in cells if not is_missing(cell)]
    holds_words = 2 * sum(map(is_text, used)) > len(used)
    return holds_words or is_before_labels or (bool(name) and (not used or is_index(cells)))


def _margins(cells: Cells) -> tuple[list[int], list[int]]:
    """The last rows and columns that summarise the others, or totals that come first."""
    if min(cells.codes.shape) < 5:
        return [], []
    orders = [[*range(size)] for size in cells.codes.shape]
    for order, first in zip(orders, (cells[1, 0], cells[0, 1]), strict=True):
        if TOTAL.fullmatch(squeezed(first)):
            order.append(order.pop(1))
    codes = cells.codes[np.ix_(*orders)]
    cells = Cells(codes, cells.words)
    names = cells[:, 0], cells[0]
    ends = [len(own) for own in names]
    for side, own in enumerate(names):  # as far back as the names suggest, and at least one
        while ends[side] > 5 and (is_summary(own[ends[side] - 1]) or ends[side] == len(own)):
            ends[side] -= 1
    found: list[list[int]] = [[], []]
    for side, grid in enumerate((cells, Cells(codes.T, cells.words))):
        others = {*map(spelling_key, names[1 - side])}
        for at in range(len(grid.codes) - 1, ends[side] - 1, -1):
            lines = grid[1 : at + 1, 1 : min(ends[1 - side], PROBE)]
            is_alone = spelling_key(grid[at, 0]) not in others
            if not _summarises(grid[at, 0], lines, ends[side] - 1, is_alone):
                break
            found[side].append(orders[side][at])
    return found[0], found[1]


def _summarises(name: str, lines: np.ndarray, n_items: int, is_alone: bool) -> bool:
    """Whether the last line is a summary. "Mean" and "all" can be items, so the sums must agree."""
    values = pd.DataFrame(np.vectorize(to_number, [float])(lines))
    own, inner = values.iloc[-1], values.iloc[:n_items]
    if not any(map(NUMBER.fullmatch, lines[-1])) or not own.abs().max() > 0:
        return False
    is_sum = ((inner.sum() - own).abs() <= 0.005 * own.abs()).all()
    if is_sum or not is_summary(name):
        return bool(is_sum)
    off_diagonal = inner.mask(np.eye(*inner.shape) > 0)
    slack = 0.02 * inner.abs().max().max()
    is_mean = any(((table.mean() - own).abs() <= slack).all() for table in (inner, off_diagonal))
    is_total = TOTAL.fullmatch(squeezed(name)) and (own >= off_diagonal.max()).all()
    return bool(is_alone or is_mean or is_total)
