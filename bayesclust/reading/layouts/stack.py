"""A matrix for each participant, one under another."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Unclear
from bayesclust.reading.columns import (
    PERSON,
    LongTable,
    find_column,
    locate,
    row_with_role,
    squeezed,
)
from bayesclust.reading.groups import with_any_groups
from bayesclust.reading.joining import join
from bayesclust.reading.layouts.matrix import read_matrix
from bayesclust.reading.layouts.triangle import TitleOrItem
from bayesclust.reading.options import Options
from bayesclust.reading.rows import is_aggregate, skipped_summaries
from bayesclust.reading.table import NUMBER, Table, is_text, spelling_key

Blocks = list[tuple[str, np.ndarray]]  # each one's name, if it has one, and its rows
TITLE = re.compile(rf"({PERSON}|person|matrix|condition)(id|no|number)?\d*")


def parse_stack(table: Table, options: Options) -> Parsed:
    if (named := _naming_column(table, options)) is None:
        return _joined(table, _by_position(table), options)
    start, who = named
    long = LongTable(list(table.cells[start]), table.keeping(slice(start + 1, None)))
    long = long.keeping((long.body.cells != table.cells[start]).any(axis=1))
    long = long.filled_down(who)
    if (
        is_mean := np.array([*map(is_aggregate, long.body.cells[:, who])])
    ).any() and not is_mean.all():
        table = table.noting(skipped_summaries(long.body.cells[is_mean, who]))
        long = long.keeping(~is_mean)
    rater, people = long.participants(who)
    group = find_column(long.header, "group", options.columns)
    if (
        group is not None
        and "group" not in options.columns
        and long.header[group] in long.body.cells
    ):
        group = None  # it is an item
    filters = [locate(table, name)[1] for name in options.where]
    is_kept = ~np.isin(np.arange(len(long.header)), [who, -1 if group is None else group, *filters])
    own_rows = pd.Series(np.searchsorted(table.rows, long.body.rows)).groupby(rater)
    blocks = [(people[at], np.append(start, rows)) for at, (_, rows) in enumerate(own_rows)]
    parsed = _joined(replace(table.with_columns(is_kept), notes=()), blocks, options)
    parsed = replace(parsed, participant_column=long.header[who], notes=table.notes + parsed.notes)
    return with_any_groups(parsed, long, rater, group, options)


def _naming_column(table: Table, options: Options) -> tuple[int, int] | None:
    """The header's row, and the column that says whose matrix each row is in."""
    start = row_with_role(table, "participant", options.columns)
    if start is not None and table.filled()[start] > 4:
        who = find_column(list(table.cells[start]), "participant", options.columns)
        if who is not None:
            return start, who
    start = int(np.argmax(table.filled() > 4))
    first = table.cells[start + 1 :, 0]
    is_header = all(is_text(cell) for cell in table.cells[start, 2:] if cell)
    is_run = (first[1:] == first[:-1]) | (first[1:] == "")
    return (start, 0) if is_header and len(first) > 7 and is_run.mean() > 0.7 else None


def _joined(table: Table, blocks: Blocks, options: Options) -> Parsed:
    summaries = [name for name, _ in blocks if is_aggregate(name)]
    blocks = [block for block in blocks if block[0] not in summaries]
    names = [name for name, _ in blocks]
    if not all(names) or len(set(names)) < len(names):
        names = [str(at + 1) for at in range(len(blocks))]

    def parts() -> Iterator[tuple[str, Parsed]]:
        for name, (_, rows) in zip(names, blocks, strict=True):
            try:
                yield name, _read_block(table.keeping(rows).below(0), options)
            except InputError as error:
                raise InputError(f"In the matrix of {name!r}: {error}") from None

    if (parsed := join(parts(), "block", replace(options, columns={}))) is None:
        raise InputError("There are no data under the header.")
    notes = parsed.notes + (skipped_summaries(summaries),) * bool(summaries)
    return replace(parsed, layout="stack of matrices", notes=notes)


def _read_block(block: Table, options: Options) -> Parsed:
    try:
        return read_matrix(block, options)
    except TitleOrItem:  # a line that begins every matrix is no title
        return read_matrix(block, replace(options, diagonal=False))


def _by_position(table: Table) -> Blocks:
    """Cut where the labels start again, or else where the shape of the rows does."""
    texts = [[cell for cell in row if cell] for row in table.cells]
    marks = [_mark(row) for row in table.cells]
    uses = Counter(marks)
    is_labelled = 2 * sum(is_text(cells[0]) for cells in texts) > len(texts)

    def is_title(cells: list[str], mark: object) -> bool:
        if len(cells) <= 2 and TITLE.fullmatch(squeezed(cells[0])):
            return True
        if len(cells) == 1 and NUMBER.fullmatch(cells[0]):
            return is_labelled
        has_values = any(map(NUMBER.fullmatch, cells[1:]))
        return len(cells) <= 3 and mark is not None and uses[mark] == 1 and not has_values

    titles = np.array([*map(is_title, texts, marks)])
    rows = np.flatnonzero(~titles)
    recurring = [at for at in rows.tolist() if marks[at] is not None and uses[marks[at]] > 1]
    if recurring:
        starts = [at for at in recurring if marks[at] == marks[recurring[0]]]
    else:
        starts = _starts_by_shape(
            table, rows[[not isinstance(marks[at], frozenset) for at in rows]]
        )
    header = [at for at in rows[rows < starts[0]] if len(texts[at]) > 3][-1:]
    if len(above := rows[rows < starts[0]]) > len(header) and any(
        NUMBER.fullmatch(cell) for cell in table.cells[above[-1], 1:]
    ):
        raise InputError(f"Row {table.rows[above[-1]]} has a label that no other matrix has.")
    return [
        (
            " ".join(texts[start - 1]) if start and titles[start - 1] else "",
            np.array([*header, *rows[slice(*rows.searchsorted([start, end]))]]),
        )
        for start, end in zip(starts, [*starts[1:], len(marks)], strict=True)
    ]


def _mark(row: np.ndarray) -> object:
    """What a row has in common with its like in another matrix: its labels."""
    if len(across := frozenset(spelling_key(cell) for cell in row[1:] if is_text(cell))) > 2:
        return across
    if not row[0] and all(row[1:]) and all(cell.isdigit() for cell in row[1:]):
        numbers = [*map(int, row[1:])]
        return frozenset(row[1:]) if (np.diff(numbers) == 1).all() else None
    return spelling_key(row[0]) if is_text(row[0]) else None


def _starts_by_shape(table: Table, rows: np.ndarray) -> list[int]:
    if not len(rows):
        raise Unclear("It holds no numbers.")
    cells = table.cells[rows]
    counts = np.vectorize(lambda cell: bool(NUMBER.fullmatch(cell)))(cells).sum(axis=1)
    steps = np.diff(counts)
    if len(steps) and abs(direction := np.median(steps)) == 1:  # triangles
        return [rows[0], *rows[1:][steps * direction < -1]]
    size = int((cells != "").any(axis=0).sum()) - is_text(cells[0, 0])
    if not size or len(rows) % size:
        raise InputError(
            f"Where each matrix ends is unclear: {len(rows)} rows cannot be cut into squares of "
            f"{size}. Label the items, or add a column headed 'participant'."
        )
    return list(rows[::size])
