"""Free sortings with a pile in each row or cell: a list of its items, or marks under them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from bayesclust.data.parsed import COMPUTED_SIMILARITIES, Parsed
from bayesclust.data.responses.sortings import Sortings
from bayesclust.errors import Doubt, InputError, Note, Remark, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.items import as_column, identify_items
from bayesclust.reading.layouts.sortings import NO_PILE, check_size, pile_names
from bayesclust.reading.listing import Column, Listing
from bayesclust.reading.options import CARDS, Options
from bayesclust.reading.people import described, first_rows, participant_column, with_people
from bayesclust.reading.roles import (
    PERSON,
    PILE,
    THING,
    how_to_name,
    is_bookkeeping,
    plays,
    squeezed,
    words_of,
)
from bayesclust.reading.rows import refuse_practice
from bayesclust.reading.sheet import Sheet
from bayesclust.reading.table import TOP, Table
from bayesclust.reading.words import (
    NUMBER,
    is_missing,
    is_text,
    spelling_key,
)

INNER = re.compile(r"[,;|\n]")  # between the items in one cell
ENTRY = re.compile(r"""\s*("[^"]*"|'[^']*'(?=\s*(?:,|$))|[^,;|\n]+)""")
QUOTED = re.compile("^'(.*)'$")  # as Python prints a list. A lone apostrophe is part of a name
MEMBERS = re.compile(f"({THING})s?|members?")
HEADING = re.compile(rf"({PERSON}|person|resp|sorting|sort|pp|p|s)[a-z]?\d+")
PILE_HEADING = re.compile(rf"({PILE})\W*(\d+|\b\w)\W*", re.IGNORECASE)
IN, OUT = {"1", "1.0", "x", "true", "yes"}, {"0", "0.0", "", "false", "no", "na"}


@dataclass(frozen=True)
class Pile:
    row: int
    items: list[str]
    name: str = ""
    sorter: str = ""


def read(sheet: Sheet) -> Parsed:
    options = sheet.options
    listing = _listing(sheet) if len(sheet.table) > 1 else None
    who = None
    if listing is not None and listing.has_header and not _is_heading(listing.header):
        who = participant_column(listing, options, is_row_each=True)
    if listing is not None and who is not None:
        return _under_header(with_people(listing.filled_down(who), who, options), options)
    if options.columns:
        raise InputError(f"No column of participants was found. {how_to_name('participant')}")
    piles, notes = _without_header(sheet.table)
    parsed = _as_sortings(piles, "piles (a list of items each)")
    return replace(parsed, notes=(*notes, *parsed.notes, *_may_be_names(piles)))


def _listing(sheet: Sheet) -> Listing:
    """Lists may run on far beyond a header of two names, which then looks like a title."""
    rows = sheet.table.cells[:TOP]
    names = [row[0] for row in rows if plays("participant", row[0]) and is_text("".join(row[1:2]))]
    if len(names) != 1:
        return sheet.listing
    return Listing.of(sheet.table.without_rules(), [*sheet.names, *names])


def is_credible(parsed: Parsed) -> bool:
    """Items are all numbers or all words, and most sorters sort most of them."""
    sortings = parsed.responses
    assert isinstance(sortings, Sortings)
    kinds = {bool(NUMBER.fullmatch(label)) for label in sortings.labels}
    return len(kinds) == 1 and len(sortings.participants) > 1 and (sortings.piles >= 0).mean() > 0.5


def _under_header(listing: Listing, options: Options) -> Parsed:
    rater, people = listing.raters()
    is_one_row_each = len(people) == len(rater)
    if is_one_row_each and "group" not in options.columns:
        listing = replace(listing, group=None)  # a column so headed holds a pile
    taken = [at for at in (listing.who, listing.group) if at is not None]
    header = listing.header
    names = (
        None if is_one_row_each and len(rater) > 1 else listing.find("pile", options.columns, taken)
    )
    free = [at for at in range(len(header)) if at not in (*taken, names)]
    marked = [at for at in free if header[at] and _holds_marks(listing.column(at).texts)]
    is_marked = len(marked) > 3
    columns = marked if is_marked else _list_columns(listing, free, options)
    refuse_practice(listing, None, [listing.who, names, *columns], options)

    piles = []
    rows = listing.body.cells[:]
    entries = _with_labels_quoted([[cell for cell in row[columns] if cell] for row in rows])
    for number, row, cells, own in zip(listing.body.rows, rows, entries, rater, strict=True):
        if is_marked:
            lists = [[header[at] for at in marked if row[at].casefold() in IN]]
        elif is_one_row_each and len(rater) > 1:
            lists = [_split(cell) for cell in row[columns]]
        else:
            lists = [[item for cell in cells for item in _split(cell)]]
        name = "" if names is None else row[names]
        piles += [Pile(number, items, name, people[own]) for items in lists]
    how = "a column per item" if is_marked else f"lists in {header[columns[0]]!r}"
    parsed = _as_sortings(piles, f"piles ({how}, by {header[taken[0]]!r})")
    if is_marked:
        _refuse_stray_marks(listing, marked)
    return described(parsed, listing, rater, first_rows(rater), [names, *columns], options)


def _split(cell: str) -> list[str]:
    parts = (part.strip() for part in ENTRY.findall(cell.strip("[]{}")))
    return [item for part in parts if (item := QUOTED.sub(r"\1", part).strip(' "'))]


def _with_labels_quoted(piles: list[list[str]]) -> list[list[str]]:
    """Each pile's cells. A cell that stands beside others is one label, whatever marks it holds."""
    labels = {cell for cells in piles if len(cells) > 1 for cell in cells if INNER.search(cell)}
    labels = {cell for cell in labels if not re.search('[:"]', cell)}
    return [[f'"{cell}"' if cell in labels else cell for cell in cells] for cells in piles]


def _holds_marks(cells: np.ndarray) -> bool:
    used = {cell.casefold() for cell in set(cells)}
    return used <= IN | OUT and bool(used & IN) and bool(used & OUT)


def _refuse_stray_marks(listing: Listing, marked: list[int]) -> None:
    """Between the items' columns, one with a slip in it is still an item's."""
    for at in set(range(marked[0], marked[-1] + 2)) & set(range(len(listing.header))) - set(marked):
        cells = listing.body.cells[:, at]
        is_odd = np.array([cell.casefold() not in IN | OUT for cell in cells])
        if is_odd.any() and is_odd.sum() < sum(cell.casefold() in IN for cell in cells):
            raise InputError(
                f"Row {listing.body.rows[is_odd.argmax()]}, column {listing.header[at]!r} holds "
                f"{cells[is_odd.argmax()]!r}, where 1 or 0 says whether the item is in the pile."
            )


def _list_columns(listing: Listing, free: list[int], options: Options) -> list[int]:
    """Those headed as items or as piles, and the unnamed ones that a list runs on into."""
    if "item" in options.columns:
        named = [listing.find("item", options.columns) or 0]
    else:
        named = [
            at
            for at in free
            if (words := words_of(listing.header[at]))
            and (MEMBERS.fullmatch(words[-1]) or re.fullmatch(PILE, words[-1]))
            and not is_bookkeeping(listing.header[at])
            and words[0] not in ("n", "number")
        ]
    if not named:
        raise InputError(f"No column that lists the items was found. {how_to_name('item')}")
    return named + [at for at in free if at > named[-1] and not listing.header[at]]


def _is_heading(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return len(cells) <= 2 and bool(HEADING.fullmatch(squeezed("".join(cells))))


def _without_header(table: Table) -> tuple[list[Pile], tuple[Note, ...]]:
    rows = [[cell for cell in row if cell] for row in table.cells[:]]
    numbers = table.rows.tolist()
    if 2 * sum(any(map(INNER.search, row)) for row in rows) > len(rows) and max(map(len, rows)) > 1:
        return _row_per_sorter(numbers, rows), ()
    firsts = [row[0] for row in rows]
    n_runs = sum(one == other for one, other in pairwise(firsts))
    if n_runs and _are_named_and_numbered(rows):
        return [
            Pile(at, row[2:], row[1], row[0])
            for at, row in zip(numbers, rows, strict=True)
            if row[2:]
        ], ()
    if 3 * n_runs >= len(rows) and not {*firsts} & {cell for row in rows for cell in row[1:]}:
        piles = [*map(_pile, numbers, _with_labels_quoted([row[1:] for row in rows]), firsts)]
        n_rows = Counter(firsts)
        return [pile for pile in piles if n_rows[pile.sorter] > 1 or pile.items], ()
    return _cut_into_sortings(*_under_pile_headings(numbers, rows))


def _are_named_and_numbered(rows: list[list[str]]) -> bool:
    """Concept-mapping tools write the sorter, the pile's name, and then its cards' numbers."""
    piles = [row for row in rows if len(row) > 2]
    are_cards = all(cell.isdecimal() for row in piles for cell in row[2:])
    return are_cards and 2 * sum(is_text(row[1]) for row in piles) > len(rows)


def _under_pile_headings(
    numbers: list[int], rows: list[list[str]]
) -> tuple[list[int], list[list[str]], list[bool]]:
    """The lines under "Pile 1" are one pile. Also say which piles follow an empty line."""
    gaps = np.diff(numbers, prepend=numbers[0])
    after_gap = gaps > (gaps[1:].min() if len(gaps) > 1 else 1)
    merged: dict[int, list[str]] = {}
    open_pile: list[str] | None = None
    for at, row in enumerate(rows):
        if PILE_HEADING.fullmatch(" ".join(row)):
            merged[at] = open_pile = []
        elif open_pile is None or after_gap[at] or _is_heading(row):
            merged[at], open_pile = row, None
        else:
            open_pile += row
    kept = [at for at in merged if merged[at]]
    return [numbers[at] for at in kept], [merged[at] for at in kept], list(after_gap[kept])


def _may_be_names(piles: list[Pile]) -> Iterator[Note]:
    firsts = dict.fromkeys(pile.items[0] for pile in piles if pile.items)
    is_plain = any(pile.name or len(pile.items) < 2 for pile in piles)
    is_plain |= len({pile.sorter for pile in piles}) < 2  # one sorting has each item once
    if not is_plain and not firsts.keys() & {item for pile in piles for item in pile.items[1:]}:
        yield Doubt(
            "labels",
            f"{listed(firsts)} only ever comes first in a pile, and would be an item. If it is "
            "the pile's name, put a colon after it.",
        )


def _pile(number: int, cells: list[str], sorter: str = "") -> Pile:
    """A name and a colon may stand before the items."""
    if cells and re.search(r':\s*"[^"]*$', cells[0]):
        raise InputError(
            f"Row {number} has a quoted label straight after the pile's name. Put a comma after "
            "the colon, so that the label is kept whole."
        )
    name, colon, first = cells[0].partition(":") if cells else ("", "", "")
    cells = [first, *cells[1:]] if colon or PILE_HEADING.fullmatch(name) else cells
    return Pile(number, [*chain(*map(_split, cells))], name.strip() * bool(colon), sorter)


def _row_per_sorter(numbers: list[int], rows: list[list[str]]) -> list[Pile]:
    uses = Counter(spelling_key(item) for row in rows for cell in row for item in _split(cell))
    rows = [row * (len(row) > 1 or uses[spelling_key(row[0])] != 1) for row in rows]  # a title
    is_named = all(uses[spelling_key(row[0])] == 1 for row in rows if row)
    return [
        _pile(number, [cell], row[0] if is_named else str(at + 1))
        for at, (number, row) in enumerate(x for x in zip(numbers, rows, strict=True) if x[1])
        for cell in row[is_named:]
    ]


def _cut_into_sortings(
    numbers: list[int], rows: list[list[str]], after_gap: list[bool]
) -> tuple[list[Pile], tuple[Note, ...]]:
    """A new sorting starts where an item comes again, if that makes all of them complete.

    Otherwise headings or empty lines must show where.
    """
    piles = [*map(_pile, numbers, _with_labels_quoted(rows))]
    keys = [{*map(spelling_key, pile.items)} for pile in piles]
    uses = Counter(chain(*keys))
    any_recurs = max(uses.values(), default=0) > 1
    is_lone = [any_recurs and all(uses[x] == 1 for x in own) for own in keys]
    is_heading: list[bool] = []
    for at, row in enumerate(rows):
        may_head = not at or after_gap[at] or is_heading[-1]
        is_heading.append(_is_heading(row) or not keys[at] or (is_lone[at] and bool(may_head)))
    kept = [at for at in range(len(rows)) if not is_heading[at]]
    if not kept:
        raise InputError("It holds no piles.")

    starts, seen, n_items = kept[:1], set[str](), len({*chain(*(keys[at] for at in kept))})
    is_complete = True
    for at in kept:
        if seen & keys[at]:
            starts, seen, is_complete = [*starts, at], set(), is_complete and len(seen) == n_items
        seen |= keys[at]
    if not is_complete or len(seen) < n_items:
        headed = [at for at in kept[1:] if is_heading[at - 1]]
        starts = [kept[0], *(headed or (at for at in kept[1:] if after_gap[at]))]
    names = [
        " ".join(rows[at - 1]).rstrip(":") if at and is_heading[at - 1] else "" for at in starts
    ]
    if not all(names) or len(set(names)) < len(names):
        names = [str(at + 1) for at in range(len(starts))]
    sorter = np.searchsorted(starts, kept, side="right") - 1
    unused = [" ".join(rows[at]) for at in range(1, len(rows)) if is_heading[at]]
    unused = [text for text in unused if text.rstrip(":") not in names]
    note = Remark("notes-skipped", f"{listed(unused)} was skipped as a heading, and not a pile.")
    piles = [replace(piles[at], sorter=names[own]) for at, own in zip(kept, sorter, strict=True)]
    return piles, (note,) if unused else ()


def _as_sortings(piles: list[Pile], layout: str) -> Parsed:
    people = {name: at for at, name in enumerate(dict.fromkeys(pile.sorter for pile in piles))}
    piles = [pile for pile in piles if squeezed(pile.name) not in NO_PILE]
    sizes = [len(pile.items) for pile in piles]
    pile = np.repeat(np.arange(len(piles)), sizes)
    rater = np.repeat([people[own.sorter] for own in piles], sizes).astype(int)
    cells = np.array([*chain(*(own.items for own in piles))], dtype=object)
    is_item = np.array([not is_missing(cell) or cell == "NA" for cell in cells], dtype=bool)
    pile, rater = pile[is_item], rater[is_item]
    item, labels, notes = identify_items(as_column(cells[is_item]), rater)
    check_size(len(people), len(labels))
    codes = np.full((len(people), len(labels)), -1)
    codes[rater[::-1], item[::-1]] = pile[::-1]
    if (twice := codes[rater, item] != pile).any():
        first, again = piles[codes[rater, item][twice.argmax()]], piles[pile[twice.argmax()]]
        raise InputError(
            f"Rows {first.row} and {again.row} put {labels[item[twice.argmax()]]!r} in two piles "
            f"of participant {again.sorter!r}. Each sorting may place an item once. Without a "
            "column of participants, leave an empty line between sortings."
        )
    if max(sizes, default=0) < 2:
        raise InputError(
            "No pile has two items. Put commas between them, or for a row per card, pass "
            f"{to_paste(layout=CARDS)}."
        )
    names = Column(codes, np.array([*(own.name for own in piles), ""], dtype=object))
    placed = (codes >= 0).sum(axis=0)
    firsts = {own.items[0] for own in piles if own.items and not own.name}
    later = {label for own in piles for label in own.items[1:]}
    rare = [label for label, count in zip(labels, placed, strict=True) if 2 * count < placed.max()]
    if heads := [label for label in rare if label in firsts - later]:
        text = (
            f"Few participants placed {listed(heads)}, and only at the start of a pile. If it is a "
            "slip, correct it. If it is a pile's name, put a colon after it."
        )
        notes += (Doubt("labels", text),)
    sortings = Sortings(labels, tuple(people), codes, pile_names=pile_names(names))
    return Parsed(sortings, layout, notes=notes, clues=COMPUTED_SIMILARITIES)
