"""From a table to its responses: choose the rows, find the layout that fits, and read it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Unclear, counted, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.cells import corrected
from bayesclust.reading.layouts import (
    cards,
    confusions,
    coordinates,
    matrix,
    not_sortings,
    pairs,
    piles,
    sortings,
    stack,
    triplets,
    wide,
)
from bayesclust.reading.options import BY_COLUMN, BY_ROW, CARDS, MATRICES, TRIPLET_ROLES, Options
from bayesclust.reading.rows import rows_where
from bayesclust.reading.sheet import Sheet
from bayesclust.reading.table import NoRows, Table

MOST_TRIED = 300_000  # cells; a larger table is not read again for the sake of advice
PLAIN_TABLES = (
    "A table that always works has a row for each judgement, under the headings participant, "
    "item1, item2 and rating. For sortings, they are participant, item and pile."
)


class Layout(NamedTuple):
    read: Callable[[Sheet], Parsed]
    # Reads a table that plainly has this layout, and gives None for any other.
    read_if_plain: Callable[[Sheet], Parsed | None] | None = None
    # Whether a reading is worth offering. Some layouts can be forced on nearly any table.
    is_credible: Callable[[Parsed], bool] | None = None


def _has_people(parsed: Parsed) -> bool:
    return len(parsed.responses.participants) > 1


# The more particular layouts come first. Every table of triplets also has pairs of items in it.
LAYOUTS = {
    "triplets": Layout(triplets.read, triplets.read_if_plain),
    "wide": Layout(wide.read, wide.read_if_plain, _has_people),
    CARDS: Layout(cards.read, cards.read_if_plain),
    "pairs": Layout(pairs.read, pairs.read_if_plain, pairs.is_credible),
    "square": Layout(matrix.read, matrix.read_if_plain),
    **dict.fromkeys(MATRICES[1:], Layout(matrix.read)),
    "stack": Layout(stack.read, None, _has_people),
    "piles": Layout(piles.read, None, piles.is_credible),
    "confusions": Layout(confusions.read, None, confusions.is_credible),
    "coordinates": Layout(coordinates.read, None, coordinates.is_credible),
    **{
        direction: Layout(
            partial(sortings.read, direction),
            partial(not_sortings.read_if_plain, direction),
            sortings.is_credible,
        )
        for direction in (BY_ROW, BY_COLUMN)
    },
}


def parse_table(table: Table, options: Options) -> Parsed:
    table = corrected(table, options.corrections)
    if options.is_part and len(table) == 1 and options.layout != "piles":
        raise NoRows("It has only one row.")
    if table.width <= len(options.where):
        raise InputError("It has no columns but those that choose the rows.")
    roles = [role for role in options.columns if role in TRIPLET_ROLES]
    if roles and options.layout not in (None, "triplets"):
        raise InputError(f'The role {listed(roles)} applies only to layout="triplets".')
    table = rows_where(table.without_rules(shortest=3), options)

    try:
        parsed = _read(table, options)
    except NoRows:
        raise
    except Unclear as error:
        offers = [] if options.layout else _offers(table, options, is_unclear=True)
        text = " ".join([str(error), *offers, PLAIN_TABLES])
        raise Unclear(f"{text}\n{_preview(table)}") from None
    except InputError as error:
        offers = [] if options.layout else _offers(table, options, is_unclear=False)
        raise type(error)(" ".join([str(error), *offers])) from None
    if options.recode and parsed.responses.kind == "sortings":
        raise InputError(
            "recode gives numbers to ratings, but these are sortings. For a number that stands "
            "for no pile, pass missing= (--missing)."
        )
    return parsed


def _read(table: Table, options: Options) -> Parsed:
    if options.layout != "piles":  # where a line with one word is a pile, and no note
        table = table.without_notes()
    sheet = Sheet(replace(table, notes=()), options)
    parsed = LAYOUTS[options.layout].read(sheet) if options.layout else _recognise(sheet)
    return replace(parsed, notes=table.notes + parsed.notes)


def _recognise(sheet: Sheet) -> Parsed:
    options = sheet.options
    if options.labels or options.diagonal is not None:
        return matrix.read(sheet)
    for layout in LAYOUTS.values():
        parsed = layout.read_if_plain(sheet) if layout.read_if_plain else None
        if parsed is not None:
            return parsed
    if options.columns:
        raise pairs.unrecognised()
    raise matrix.why_not(sheet)


def _offers(table: Table, options: Options, is_unclear: bool) -> list[str]:
    """A table with a fault may also have been taken for the wrong layout."""
    if table.codes.size > MOST_TRIED:
        return []
    readings = dict(_credible_readings(table, options, is_unclear))
    if "pairs" in readings:  # a list of numbers can be cut into squares by chance
        readings.pop("stack", None)
    elif "stack" in readings:
        readings = {"stack": readings["stack"]}
    offers = []
    for layout, parsed in readings.items():
        labels = parsed.responses.labels
        read = f"{counted(len(labels), 'item')} ({listed(labels, 2)})"
        if parsed.responses.participants:
            read += f" and {counted(len(parsed.responses.participants), 'participant')}"
        offers.append(
            f"{to_paste(layout=layout)} would read {read}{confusions.how_to_swap(parsed)}."
        )
    return offers


def _credible_readings(
    table: Table, options: Options, is_unclear: bool
) -> Iterator[tuple[str, Parsed]]:
    for name, layout in LAYOUTS.items():
        has_had_its_turn = layout.read_if_plain is not None and not is_unclear
        if layout.is_credible is None or has_had_its_turn:
            continue
        try:
            parsed = _read(table, replace(options, layout=name))
        except InputError:
            continue
        has_odd_labels = any(note.code == "labels" for note in parsed.notes)
        counts, totals = parsed.responses.totals()
        varies = len(np.unique(totals[counts > 0] / counts[counts > 0])) > 1
        if varies and not has_odd_labels and layout.is_credible(parsed):
            yield name, parsed


def _preview(table: Table) -> str:
    """Its size and its top left corner, as they were understood."""
    lines = [
        f"It has {counted(len(table), 'row')} and {counted(table.width, 'column')}, and begins:"
    ]
    for row in table.cells[:4, :7]:
        cells = [cell if len(cell) <= 20 else f"{cell[:19]}…" for cell in row]
        line = " | ".join(" ".join(cell.split()) for cell in cells)
        lines.append("  " + "".join(filter(str.isprintable, line)) + " | …" * (table.width > 7))
    return "\n".join(lines)
