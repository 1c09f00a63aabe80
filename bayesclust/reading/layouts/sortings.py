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
from bayesclust.reading.listing import Column, Listing
from bayesclust.reading.options import BY_COLUMN, BY_ROW, Options
from bayesclust.reading.people import participant_column, with_groups
from bayesclust.reading.roles import PILE, THING, plays, squeezed
from bayesclust.reading.rows import is_aggregate, without_summaries
from bayesclust.reading.sheet import Sheet
from bayesclust.reading.table import Table
from bayesclust.reading.words import (
    NUMBER,
    counts_up,
    distinct,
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
    "age|sex|gender|group|condition|date|duration|total|(n|numberof)(piles|groups)|"
    r"participant|comments|remarks|unnamed\d+"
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


def pile_codes(cells: Column, options: Options) -> np.ndarray:
    """Equal codes for equal pile names, and −1 for none."""
    places, names = cells
    numbers = np.array([*map(to_number, names)])
    is_none = np.array([is_missing(name) or squeezed(name) in NO_PILE for name in names])
    is_none |= np.isin(numbers, options.missing)
    if "labels" not in options.accept:
        _refuse_codes(np.unique(numbers[~is_none & ~np.isnan(numbers)]))
    keys = [None if none else _pile_key(name) for name, none in zip(names, is_none, strict=True)]
    return pd.factorize(np.array(keys, dtype=object))[0][places]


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


def pile_names(cells: Column) -> np.ndarray | None:
    """The cells that say something, unlike "3", "B" or "Group 2"; None if none does."""
    names = [
        name if is_text(name) and not UNNAMED.fullmatch(squeezed(name)) else ""
        for name in cells.texts
    ]
    return np.array(names, dtype=object)[cells.places] if any(names) else None


def with_names_first(sheet: Sheet) -> tuple[Listing, Column | None]:
    """The table with the rows' names in its first column, and any groups that it had."""
    listing = Listing.of(sheet.grid.without_rules(), sheet.names, needs_header=True)
    if len(listing.levels) > 1 and 2 * sum(map(is_question, listing.header)) > len(listing.header):
        worded = zip(listing.header, listing.levels[1], strict=True)
        listing = listing.named([item if is_question(name) else name for name, item in worded])
    groups = None
    if "group" in sheet.given:
        column = listing.find("group", sheet.given) or 0
        groups = listing.column(column)
        listing = listing.without_column(column)
    header = listing.header
    if len(header) > 1 and not header[0] and listing.is_row_number(0):
        second = listing.body.cells[:, 1]
        if _names_people(header[1]) or len(set(filter(is_text, second))) == len(second) > 3:
            return listing.without_column(0), groups  # R's and pandas' row numbers
    if not header or not header[0] or _names_items(header[0]) or _names_people(header[0]):
        return listing, groups
    who = participant_column(listing, sheet.options, is_row_each=True)
    if who and len(distinct(listing.body.codes[:, who])) == len(listing) > 2:
        order = [who, *range(who), *range(who + 1, len(header))]
        body = replace(listing.body, codes=listing.body.codes[:, order])
        listing = Listing([header[at] for at in order], body)
    return listing, groups


def _names_people(corner: str) -> bool:
    return plays("participant", corner) or squeezed(corner) == "condition"


def _names_items(corner: str) -> bool:
    return bool(re.fullmatch(f"({THING})(s|label|name|id)?", squeezed(corner)))


def could_be_piles(cells: np.ndarray) -> bool:
    """Whether most rows name their piles, or number them without gaps, which ratings seldom do."""

    def plausible(row: np.ndarray) -> bool:
        used = [cell for cell in row if not is_missing(cell)]
        numbers = np.unique([to_number(cell) for cell in used if NUMBER.fullmatch(cell)])
        if len(set(used)) == len(used):
            return False
        return not len(numbers) or counts_up(numbers)

    sample = cells[:: max(1, len(cells) // 200)]
    return sum(map(plausible, sample)) >= 0.75 * len(sample)


def direction_of(listing: Listing) -> str | None:
    """Which way the participants run, if this is plainly a wide table of sortings."""
    if len(listing) < 2 or len(listing.header) < 3:
        return None
    corner, *across = listing.header
    down = listing.body.cells[:, 0]
    are_serial_down = all(map(SERIAL.fullmatch, down))
    if _names_people(corner):
        by_row = True
    elif _names_items(corner):
        by_row = False
    elif all(map(SERIAL.fullmatch, across)) != are_serial_down and len(set(down)) == len(down):
        by_row = are_serial_down
    else:
        return None
    cells = listing.body.cells[:, 1:]
    if not could_be_piles(cells if by_row else cells.T):
        return None
    return BY_ROW if by_row else BY_COLUMN


def _refuse_stray_words(body: Table, across: list[str]) -> None:
    """Among numbered piles, a lone word is a slip or a spreadsheet's error, and not a pile."""
    codes = body.codes[:, body.width - len(across) :]
    is_word = body.words.is_text[codes]
    is_lone = is_word & (is_word.sum(axis=0) == 1) & (is_word.sum(axis=1, keepdims=True) == 1)
    if is_lone.any():
        row, column = np.argwhere(is_lone)[0]
        raise InputError(
            f"Row {body.rows[row]}, column {across[column]!r} holds "
            f"{body.words.spell(codes[row, column])!r}, where the piles around it are numbers."
        )


def read(layout: str, sheet: Sheet) -> WideSortings:
    listing, groups = with_names_first(sheet)
    by_row = layout == BY_ROW
    if not by_row:
        sheet.refuse_groups()
    header = listing.header
    if len(header) < 2:
        raise InputError("There are no columns of participants beside the items.")
    # An item, unlike a person, may well be called "mean".
    is_sure = is_aggregate if by_row else lambda _: False
    listing = without_summaries(listing, listing.body.cells[:, 0], range(1, len(header)), is_sure)
    body = listing.body
    body.check_fits_under(header)
    body.check_lengths(len(header))
    down = list(body.cells[:, 0])
    # A row per participant needs no column of names. Pile codes repeat, and names do not.
    is_named = not by_row or not header[0] or _names_people(header[0]) or len({*down}) == len(down)
    if not is_named:
        down = [str(number) for number in range(1, len(down) + 1)]
    across = header[is_named:]
    people, items = (down, across) if by_row else (across, down)
    check_size(len(people), len(items))
    _refuse_stray_words(body, across)
    places, texts = listing.column(range(is_named, len(header)))
    cells = Column(places if by_row else places.T, texts)
    sortings = Sortings(
        as_labels(items),
        as_labels(people, "participant"),
        pile_codes(cells, sheet.options),
        pile_names=pile_names(cells),
    )
    first_column = header[0] if by_row and is_named else ""
    parsed = WideSortings(
        sortings,
        f"sortings (a {'row' if by_row else 'column'} per participant)",
        cells=cells.spelt(),
        notes=(*body.notes, *_doubts(sortings, cells.spelt(), first_column)),
        clues=COMPUTED_SIMILARITIES,
        participant_column=first_column if _names_people(first_column) else "",
        has_typed_piles=True,
    )
    if groups is None:
        return parsed
    of_each = Column(groups.places[: len(people)], groups.texts)
    return with_groups(parsed, np.arange(len(people)), of_each, sheet.given["group"])


def is_credible(parsed: Parsed) -> bool:
    """Piles are not numbered in fractions, and nearly every sorter puts some items together."""
    assert isinstance(parsed, WideSortings)
    assert isinstance(parsed.responses, Sortings)
    if any(to_number(cell) % 1 > 0 for cell in pd.unique(parsed.cells.ravel())):
        return False
    if all(re.match(PILE, squeezed(name)) for name in parsed.responses.participants):
        return False
    if any(note.code == "lone-items" for note in parsed.notes) and len(parsed.cells) > 5:
        return False
    shares = [
        len(np.unique(own[own >= 0])) / max((own >= 0).sum(), 1) for own in parsed.responses.piles
    ]
    return bool(np.mean(np.less(shares, 1)) > 0.8)


def is_question(name: str) -> bool:
    return bool(QUESTION.fullmatch(squeezed(name)))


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
    suspects = [name for name in sortings.participants if NOT_PEOPLE.fullmatch(squeezed(name))]
    if suspects:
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
