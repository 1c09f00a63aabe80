"""A matrix for each participant, one under another."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Unclear
from bayesclust.reading.joining import join
from bayesclust.reading.layouts.matrix import read_matrix
from bayesclust.reading.layouts.triangle import TitleOrItem
from bayesclust.reading.listing import Listing
from bayesclust.reading.options import Options
from bayesclust.reading.people import described, participant_column, with_people
from bayesclust.reading.roles import PERSON, squeezed
from bayesclust.reading.rows import is_aggregate, skipped_summaries
from bayesclust.reading.sheet import Sheet
from bayesclust.reading.table import Table
from bayesclust.reading.words import (
    NUMBER,
    distinct,
    is_text,
    spelling_key,
)

Blocks = list[tuple[str, np.ndarray]]  # each one's name, if it has one, and its rows
TITLE = re.compile(rf"({PERSON}|person|matrix|condition)(id|no|number)?\d*")


def read(sheet: Sheet) -> Parsed:
    options = sheet.options
    listing = Listing.of(sheet.table, sheet.names)
    who = _naming_column(listing, options)
    if who is None:
        return _joined(sheet.table, _by_position(sheet.table), options)
    listing = listing.filled_down(who)
    places, names = listing.column(who)
    is_mean = np.array([*map(is_aggregate, names)])
    if is_mean.any() and not is_mean.all():
        listing = listing.keeping(~is_mean[places]).noting(skipped_summaries(names[is_mean]))
    listing = with_people(listing, who, options)
    group = listing.find("group", options.columns)
    is_item = group is not None and listing.header[group] in listing.body.cells[:, :3]
    if is_item and "group" not in options.columns:
        group = None
    filters = [listing.find("where", {"where": name}) for name in options.where]
    is_kept = np.array([at not in (who, group, *filters) for at in range(len(listing.header))])

    # Each block is the header, if there is one, over that participant's rows.
    rater, people = listing.raters()
    body, header = listing.body.encode(np.array([listing.header], dtype=object))
    table = replace(
        body,
        codes=np.vstack([header, body.codes]),
        rows=np.append(0, body.rows),
        lengths=np.append(body.width, body.lengths),
        notes=(),
    )
    top = np.arange(listing.has_header)
    own_rows = pd.Series(np.arange(1, len(table))).groupby(rater)
    blocks = [(people[at], np.append(top, rows)) for at, (_, rows) in enumerate(own_rows)]
    parsed = _joined(table.with_columns(is_kept), blocks, options)
    parsed = described(parsed, listing, rater, rater[:0], np.flatnonzero(is_kept).tolist(), options)
    return replace(parsed, other_columns={})


def _naming_column(listing: Listing, options: Options) -> int | None:
    """The column that says whose matrix each row is in: by its name, or by its runs."""
    body = listing.body
    if body.width < 5:
        return None
    who = participant_column(listing, options) if listing.has_header or options.columns else None
    if who is not None or len(body) < 8:
        return who
    first = body.codes[:, 0]
    is_run = (first[1:] == first[:-1]) | (first[1:] == 0)
    if listing.has_header and is_run.mean() > 0.7:
        return 0
    # SPSS has it last. Values would not come in runs that are all as long as a matrix.
    for column in body.width - 1, 0:
        codes = body.codes[:, column]
        runs = np.diff(np.flatnonzero(np.diff(codes, prepend=-1, append=-1)))
        if codes.all() and len(runs) == len(distinct(codes)) > 1 and runs.min() == runs.max() > 2:
            return column
    return None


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
    texts = [[cell for cell in row if cell] for row in table.cells[:]]
    marks = [_mark(row) for row in table.cells[:]]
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
