"""Free sortings: wide in either direction, or a card-sorting tool's long export."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.arrays import Parsed
from bayesclust.data.labels import MAX_CELLS, as_labels, check_item_count
from bayesclust.data.observations.sortings import Sortings
from bayesclust.errors import InputError, Notice, listed
from bayesclust.io.readers.columns import (
    NAMES,
    PILE,
    THING,
    LongTable,
    find_column,
    identify_items,
    row_with_names,
    several_columns,
    squeezed,
)
from bayesclust.io.readers.people import group_column, take_column, with_any_groups, with_groups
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

BY_ROW, BY_COLUMN = "sortings-by-row", "sortings-by-column"
SERIAL = re.compile(r"[^\W\d]{0,12}[ _.-]?\d+")  # 7, J12, subject_3
UNNAMED = re.compile(rf"(new|unnamed|untitled)?({PILE})?[a-z]?\d*")
PILE_ID, PILE_NAME = NAMES["pile"]
NO_PILE = {"unsorted", "uncategorized", "uncategorised"}
NOT_ITEMS = re.compile("age|sex|gender|group|condition|date|duration|(n|numberof)(piles|groups)")
MAX_JUDGEMENTS = 5_000_000_000  # participants × items², the work of counting the pairs


def _check_size(n_participants: int, n_items: int) -> None:
    check_item_count(n_items)
    if n_participants > (most := min(MAX_CELLS // n_items, MAX_JUDGEMENTS // n_items**2)):
        raise InputError(
            f"There are {n_participants:,} sortings, but {n_items:,} items allow {most:,}."
        )


def _pile_codes(cells: np.ndarray) -> np.ndarray:
    """Equal codes for equal pile names, and −1 for none."""
    codes, names = pd.factorize(cells.ravel())
    keys = [None if is_missing(x) or squeezed(x) in NO_PILE else spelling_key(x) for x in names]
    return pd.factorize(np.array(keys, dtype=object))[0][codes].reshape(cells.shape)


def _pile_names(cells: np.ndarray) -> np.ndarray | None:
    """The cells that say something, unlike "3", "B" or "Group 2"; None if none does."""
    codes, names = pd.factorize(cells.ravel())
    kept = [x if is_text(x) and not UNNAMED.fullmatch(squeezed(x)) else "" for x in names]
    return np.array(kept, dtype=object)[codes].reshape(cells.shape) if any(kept) else None


def find_card_export(table: Table, given: Mapping[str, str]) -> tuple[LongTable, list[Any]] | None:
    """Return the table and its participant, item, pile and any group columns, if it has them."""
    start = row_with_names(table, given)
    for at in range(min(TOP, len(table.cells))) if start is None else [start]:
        names = list(table.cells[at])
        if not any(re.match(PILE, squeezed(name)) for name in names) and "pile" not in given:
            continue
        if all(find_column(names, role, given) is not None for role in ("item", "participant")):
            long = LongTable(*table.split_header(at))
            who, what = (find_column(long.header, role, given) for role in ("participant", "item"))
            group = group_column(long, who, given)
            if "group" not in given and group == _only_pile_column(long.header, given):
                group = None
            header = [name * (column != group) for column, name in enumerate(long.header)]
            if (where := find_column(header, "pile", given)) is None:
                continue
            kinds = {found[0]: name for name in header if (found := re.match(PILE, squeezed(name)))}
            if len(kinds) > 1 and "pile" not in given:  # group_id may be an experimental group
                raise several_columns("pile", kinds.values(), "pile")
            return long, [who, what, where, group]
    return None


def _only_pile_column(header: list[str], given: Mapping[str, str]) -> int | None:
    if "pile" in given:
        return find_column(header, "pile", given)
    named = [at for at, name in enumerate(header) if re.match(PILE, squeezed(name))]
    return named[0] if len(named) == 1 else None


def parse_card_export(long: LongTable, columns: Sequence[Any], given: Mapping[str, str]) -> Parsed:
    long.body.check_fits_under(long.header)
    who, what, where, group = columns
    rater, participants = long.participants(who)
    item, labels, notices = identify_items(long.required(what), rater)
    _check_size(len(participants), len(labels))
    placed = pd.DataFrame(
        {"rater": rater, "item": item, "pile": _pile_codes(long.body.cells[:, where])}
    )
    placed = placed[placed["pile"] >= 0].drop_duplicates()
    if (twice := placed.duplicated(["rater", "item"])).any():
        row = twice.idxmax()
        same = (placed["rater"] == rater[row]) & (placed["item"] == item[row])
        raise InputError(
            f"Row {long.body.rows[row]} puts {labels[item[row]]!r} in a second pile for "
            f"participant {participants[rater[row]]!r}. Each sorting may place an item once."
            + _how_to_choose(long, placed.index[same], where)
        )
    piles = np.full((len(participants), len(labels)), -1)
    piles[placed["rater"], placed["item"]] = placed["pile"]
    # Beside a column of the piles' numbers, another often has their names.
    named = (at for at, name in enumerate(long.header) if re.fullmatch(PILE_NAME, squeezed(name)))
    named = (at for at in named if at != group)
    column = next(named, where) if re.fullmatch(PILE_ID, squeezed(long.header[where])) else where
    names = np.full(piles.shape, "", dtype=object)
    names[placed["rater"], placed["item"]] = long.body.cells[placed.index, column]
    sortings = Sortings(labels, participants, piles, pile_names=_pile_names(names))
    layout = f"card-sorting export (piles in {long.header[where]!r})"
    return with_any_groups(Parsed(sortings, layout, notices=notices), long, who, group, given)


def _how_to_choose(long: LongTable, rows: Any, pile: int) -> str:
    """Name a column that tells one person's sortings apart, if there is one."""
    for column, name in enumerate(long.header):
        cells = long.body.cells[:, column]
        values = pd.unique(cells)
        is_pile = column == pile or re.match(PILE, squeezed(name))
        if len(set(cells[rows])) > 1 and len(values) <= 5 and not is_pile:
            return (
                f" If column {name!r} tells the sortings apart, keep one of {listed(values)}, as "
                f'in where={{"{name}": "{values[-1]}"}} (--where "{name}={values[-1]}").'
            )
    return ""


def _split(table: Table) -> tuple[list[str], Table]:
    filled = table.filled()
    header, body = table.split_header(int(np.argmax(filled >= filled.max() - 1)))
    if len(header) > 1 and not header[0] and is_index(body.cells[:, 0]):
        second = body.cells[:, 1]
        if _names_people(header[1]) or len(set(filter(is_text, second))) == len(second) > 3:
            return header[1:], body.without_first_column()  # R's and pandas' row numbers
    at = next((at for at, name in enumerate(header) if _names_people(name)), 0)
    is_item = header[0] and not _names_items(header[0])
    if at and is_item and len(set(body.cells[:, at])) == len(body.cells) > 2:
        order = [at, *range(at), *range(at + 1, len(header))]  # the participants' column goes first
        return [header[old] for old in order], replace(body, cells=body.cells[:, order])
    return header, body


def _names_people(corner: str) -> bool:
    return any(re.fullmatch(pattern, squeezed(corner)) for pattern in NAMES["participant"])


def _names_items(corner: str) -> bool:
    return bool(re.fullmatch(f"({THING})(s|label|name|id)?", squeezed(corner)))


def _could_be_piles(cells: np.ndarray) -> bool:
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
        (BY_ROW if by_row else BY_COLUMN) if _could_be_piles(cells if by_row else cells.T) else None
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


def parse_wide_sortings(table: Table, layout: str) -> Parsed:
    header, body = _split(table)
    body.check_fits_under(header)
    body.check_lengths(len(header))
    by_row, down = layout == BY_ROW, list(body.cells[:, 0])
    # A row per participant needs no column of names. Pile codes repeat, and names do not.
    named = not by_row or not header[0] or _names_people(header[0]) or len(set(down)) == len(down)
    across, cells = header[named:], body.cells[:, int(named) :]
    if not named:
        down = [str(number) for number in range(1, len(down) + 1)]
    people, items = (down, across) if by_row else (across, down)
    _check_size(len(people), len(items))
    _refuse_stray_words(body, across, cells)
    cells, labels = (
        cells if by_row else cells.T,
        (as_labels(items), as_labels(people, "participant")),
    )
    sortings = Sortings(*labels, _pile_codes(cells), pile_names=_pile_names(cells))
    first_column = header[0] if by_row and named else ""
    layout = f"sortings (a {'row' if by_row else 'column'} per participant)"
    return Parsed(sortings, layout, notices=tuple(_doubts(sortings, first_column)))


def parse_grouped_sortings(table: Table, layout: str | None, name: str) -> Parsed | None:
    """A row per participant, with a column of groups beside the items'."""
    rest, cells = take_column(table, name)
    if (layout or wide_direction(rest)) != BY_ROW:
        return None
    return with_groups(parse_wide_sortings(rest, BY_ROW), np.arange(len(cells)), cells, name)


def _doubts(sortings: Sortings, first_column: str) -> Iterator[Notice]:
    if alone := list(compress(sortings.labels, sortings.totals()[1].sum(axis=1) == 0)):
        yield Notice(
            "not-an-item",
            f"No participant put {listed(alone)} in a pile with another item. "
            "If it is not an item (age or remarks, say), remove it from the file.",
        )
    elif suspects := [item for item in sortings.labels if NOT_ITEMS.fullmatch(squeezed(item))]:
        text = f"{listed(suspects)} was read as an item. If it is not, remove it from the file."
        yield Notice("not-an-item", text)
    if first_column and not _names_people(first_column):
        yield Notice(
            "participants-guessed",
            f"Column {first_column!r} was read as the participants' names. If it holds items, or "
            "is one, say so with a first column headed 'item' or 'participant'.",
        )
