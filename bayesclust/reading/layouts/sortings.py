"""Free sortings, with a row or a column for each participant."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import pandas as pd

from bayesclust.data.labels import MAX_CELLS, as_labels, check_item_count
from bayesclust.data.parsed import COMPUTED_SIMILARITIES, Parsed
from bayesclust.data.responses.sortings import Sortings
from bayesclust.errors import Doubt, InputError, Note, Remark, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.columns import (
    PILE,
    THING,
    LongTable,
    plays,
    squeezed,
    take_column,
)
from bayesclust.reading.groups import with_groups
from bayesclust.reading.options import BY_COLUMN, BY_ROW, Options
from bayesclust.reading.rows import is_aggregate, without_summaries
from bayesclust.reading.table import (
    NUMBER,
    Table,
    is_index,
    is_missing,
    is_text,
    spelling_key,
    to_number,
)

SERIAL = re.compile(r"[^\W\d]{0,12}[ _.-]?\d+")  # 7, J12, subject_3
UNNAMED = re.compile(rf"(new|unnamed|untitled)?({PILE})?[a-z]?\d*")
NO_PILE = {"unsorted", "notsorted", "uncategorized", "uncategorised", "dontknow", "donotknow"}
NINES = "9+[7-9]|88+|77+"
NOT_ITEMS = re.compile(
    "age|sex|gender|group|condition|date|duration|total|(n|numberof)(piles|groups)"
)
NOT_PEOPLE = re.compile("category|type|kind|class|label|description|notes?|comments?|remarks?")
QUESTION = re.compile(r"(q|qid|question|pair|trial|rating|sim|similarity)\d+")
MAX_JUDGEMENTS = 5_000_000_000  # participants × items², the work of counting the pairs


@dataclass(frozen=True)
class WideSortings(Parsed):
    """Keeps its cells, which may show that the table holds something else."""

    cells: np.ndarray = field(kw_only=True)  # participants × items


def check_size(n_participants: int, n_items: int) -> None:
    check_item_count(n_items)
    if n_participants > (most := min(MAX_CELLS // n_items, MAX_JUDGEMENTS // n_items**2)):
        raise InputError(
            f"There are {n_participants:,} sortings, but {n_items:,} items allow {most:,}."
        )


def pile_codes(cells: np.ndarray, options: Options) -> np.ndarray:
    """Equal codes for equal pile names, and −1 for none."""
    codes, names = pd.factorize(cells.ravel())
    numbers = np.array([*map(to_number, names)])
    is_none = np.array([is_missing(name) or squeezed(name) in NO_PILE for name in names])
    is_none |= np.isin(numbers, options.missing)
    if "labels" not in options.accept:
        _refuse_codes(np.unique(numbers[~is_none & ~np.isnan(numbers)]))
    keys = [None if none else _pile_key(name) for name, none in zip(names, is_none, strict=True)]
    return pd.factorize(np.array(keys, dtype=object))[0][codes].reshape(cells.shape)


def _refuse_codes(numbers: np.ndarray) -> None:
    """Piles are numbered upwards from 0 or 1, so 99 or −1 among them stands for no pile."""
    usual = [number for number in numbers if number >= 0 and not re.fullmatch(NINES, f"{number:g}")]
    if not usual:
        return
    codes = [float(number) for number in numbers if number < 0 or number > 2 * max(usual) + 3]
    if codes:
        missing = codes if len(codes) > 1 else codes[0]
        raise InputError(
            f"The piles' numbers run from {usual[0]:g} to {usual[-1]:g}, so {codes[0]:g} may stand "
            f"for an item that was not sorted. If so, pass {to_paste(missing=missing)}. If it is a "
            f"pile, pass {to_paste(accept='labels')}."
        )


def _pile_key(name: str) -> str:
    """A stray full stop or comma after a name makes no other pile."""
    return spelling_key(name.rstrip(" .,;:") or name)


def pile_names(cells: np.ndarray) -> np.ndarray | None:
    """The cells that say something, unlike "3", "B" or "Group 2"; None if none does."""
    codes, names = pd.factorize(cells.ravel())
    kept = [x if is_text(x) and not UNNAMED.fullmatch(squeezed(x)) else "" for x in names]
    return np.array(kept, dtype=object)[codes].reshape(cells.shape) if any(kept) else None


def _split(table: Table) -> tuple[list[str], Table]:
    filled = table.filled()
    header, body = table.split_header(int(np.argmax(filled >= filled.max() - 1)))
    if len(header) > 1 and not header[0] and is_index(body.cells[:, 0]):
        second = body.cells[:, 1]
        if _names_people(header[1]) or len(set(filter(is_text, second))) == len(second) > 3:
            return header[1:], body.without_column(0)  # R's and pandas' row numbers
    at = next((at for at, name in enumerate(header) if _names_people(name)), 0)
    is_item = header[0] and not _names_items(header[0])
    if at and is_item and len(set(body.cells[:, at])) == len(body.cells) > 2:
        order = [at, *range(at), *range(at + 1, len(header))]  # the participants' column goes first
        return [header[old] for old in order], replace(body, cells=body.cells[:, order])
    return header, body


def _names_people(corner: str) -> bool:
    return plays("participant", corner) or squeezed(corner) in ("condition", "responseid")


def _names_items(corner: str) -> bool:
    return bool(re.fullmatch(f"({THING})(s|label|name|id)?", squeezed(corner)))


def could_be_piles(cells: np.ndarray) -> bool:
    """Whether most rows name their piles, or number them without gaps, which ratings seldom do."""

    def plausible(row: np.ndarray) -> bool:
        used = [cell for cell in row if not is_missing(cell)]
        numbers = np.unique([to_number(cell) for cell in used if NUMBER.fullmatch(cell)])
        if len(set(used)) == len(used):
            return False
        return not len(numbers) or (numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all()))

    sample = cells[:: max(1, len(cells) // 200)]
    return sum(map(plausible, sample)) >= 0.75 * len(sample)


def wide_direction(table: Table) -> str | None:
    """Which way the participants run, if this is plainly a wide table of sortings."""
    filled = table.filled()
    if len(filled) < 3 or filled[:-1].max() < max(3, filled[-1] - 1):  # no row could be a header
        return None
    (corner, *across), body = _split(table)
    serial_across, serial_down = (
        all(map(SERIAL.fullmatch, side)) for side in (across, body.cells[:, 0])
    )
    if _names_people(corner):
        by_row = True
    elif _names_items(corner):
        by_row = False
    elif serial_across != serial_down and len(set(body.cells[:, 0])) == len(body.cells):
        by_row = serial_down
    else:
        return None
    cells = body.cells[:, 1:]
    return (
        (BY_ROW if by_row else BY_COLUMN) if could_be_piles(cells if by_row else cells.T) else None
    )


def _refuse_stray_words(body: Table, across: list[str], cells: np.ndarray) -> None:
    """Among numbered piles, a lone word is a slip or a spreadsheet's error, and not a pile."""
    codes, distinct = pd.factorize(cells.ravel())
    words = np.array([*map(is_text, distinct)])[codes].reshape(cells.shape)
    lone = words & (words.sum(axis=0) == 1) & (words.sum(axis=1, keepdims=True) == 1)
    lone |= words & (words.sum(axis=0) == 1).all()  # a second header
    if lone.any():
        row, column = np.argwhere(lone)[0]
        raise InputError(
            f"Row {body.rows[row]}, column {across[column]!r} holds {cells[row, column]!r}, where "
            "the piles around it are numbers."
        )


def parse_wide_sortings(table: Table, layout: str, options: Options) -> WideSortings:
    header, body = _split(replace(table, notes=()))
    # An item, unlike a person, may well be called "mean".
    is_sure = is_aggregate if layout == BY_ROW else lambda _: False
    if len(header) > 1:
        long = LongTable(header, body)
        body = without_summaries(long, body.cells[:, 0], range(1, len(header)), is_sure).body
    body.check_fits_under(header)
    body.check_lengths(len(header))
    by_row, down = layout == BY_ROW, list(body.cells[:, 0])
    # A row per participant needs no column of names. Pile codes repeat, and names do not.
    named = not by_row or not header[0] or _names_people(header[0]) or len(set(down)) == len(down)
    across, cells = header[named:], body.cells[:, int(named) :]
    if not named:
        down = [str(number) for number in range(1, len(down) + 1)]
    people, items = (down, across) if by_row else (across, down)
    if not people:
        raise InputError("There are no columns of participants beside the items.")
    check_size(len(people), len(items))
    _refuse_stray_words(body, across, cells)
    cells, labels = (
        cells if by_row else cells.T,
        (as_labels(items), as_labels(people, "participant")),
    )
    sortings = Sortings(*labels, pile_codes(cells, options), pile_names=pile_names(cells))
    first_column = header[0] if by_row and named else ""
    layout = f"sortings (a {'row' if by_row else 'column'} per participant)"
    notes = (*body.notes, *_doubts(sortings, cells, first_column))
    named_by = first_column if _names_people(first_column) else ""
    return WideSortings(
        sortings,
        layout,
        cells=cells,
        notes=notes,
        clues=COMPUTED_SIMILARITIES,
        participant_column=named_by,
        has_typed_piles=True,
    )


def is_question(name: str) -> bool:
    return bool(QUESTION.fullmatch(squeezed(name)))


def parse_grouped_sortings(table: Table, layout: str | None, options: Options) -> Parsed | None:
    """A row per participant, with a column of groups beside the items'."""
    name = options.columns["group"]
    rest, cells = take_column(table, name)
    if (layout or wide_direction(rest)) != BY_ROW:
        return None
    parsed = parse_wide_sortings(rest, BY_ROW, options)
    rater = np.arange(len(parsed.responses.participants))
    return with_groups(parsed, rater, cells[rater], name)


def _doubts(sortings: Sortings, cells: np.ndarray, first_column: str) -> Iterator[Note]:
    is_alone = sortings.totals()[1].sum(axis=1) == 0
    # A measure such as age is in nobody's pile, or has a name that gives it away.
    is_measure = [
        bool(NOT_ITEMS.fullmatch(squeezed(label))) or (is_alone[at] and _stands_apart(cells, at))
        for at, label in enumerate(sortings.labels)
    ]
    if any(is_measure):
        yield Doubt(
            "labels",
            f"{listed(compress(sortings.labels, is_measure))} would be read as an item, but seems "
            "to describe the participants. If so, remove it from the file.",
        )
    elif is_alone.any():
        alone = listed(compress(sortings.labels, is_alone))
        yield Remark("lone-items", f"No participant put {alone} in a pile with another item.")
    if suspects := [name for name in sortings.participants if NOT_PEOPLE.fullmatch(squeezed(name))]:
        yield Doubt(
            "labels",
            f"{listed(suspects)} would be read as a participant, but seems to describe the items. "
            "If so, remove it from the file.",
        )
    if first_column and not _names_people(first_column):
        text = f"Column {first_column!r} was read as the participants' names."
        yield Remark("participants-guessed", text)


def _stands_apart(cells: np.ndarray, item: int) -> bool:
    """Whether most of an item's cells hold what nobody calls a pile, where piles are numbered."""
    piles = {cell for cell in np.delete(cells, item, axis=1).flat if not is_missing(cell)}
    own = [cell for cell in cells[:, item] if not is_missing(cell)]
    if not own or any(map(is_text, piles)):
        return False
    highest = max(map(to_number, piles), default=0)
    return 2 * sum(not to_number(cell) <= highest + 1 for cell in own) > len(own)
