"""Recognise a table's layout, or say what would settle it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from bayesclust.data.arrays import Parsed
from bayesclust.errors import InputError, counted, listed
from bayesclust.io.readers.columns import how_to_name, squeezed, take_column
from bayesclust.io.readers.item_columns import find_pairs
from bayesclust.io.readers.layouts import cards, confusions, matrix, sortings
from bayesclust.io.readers.layouts.coordinates import parse_coordinates
from bayesclust.io.readers.layouts.pairs import parse_pair_list
from bayesclust.io.readers.layouts.piles import parse_piles
from bayesclust.io.readers.layouts.rater_columns import parse_rater_columns
from bayesclust.io.readers.layouts.stack import parse_stack
from bayesclust.io.readers.layouts.wide import parse_wide
from bayesclust.io.readers.options import BY_COLUMN, BY_ROW, CARDS, MATRICES, Options, to_paste
from bayesclust.io.readers.rows import rows_where
from bayesclust.io.readers.table import NUMBER, NoRows, Table

Reader = Callable[[Table, Options], Parsed]
MOST_TRIED = 300_000  # cells; a larger table is not read again in search of advice


class Unclear(InputError):
    """No layout was recognised, so any that fits is worth naming."""


def parse_table(table: Table, options: Options) -> Parsed:
    try:
        parsed = _parse(table, options)
    except InputError as error:
        if isinstance(error, NoRows) or options.layout or table.cells.size > MOST_TRIED:
            raise
        raise InputError(_with_advice(error, table, options)) from None
    if options.recode and parsed.observations.kind == "sortings":
        raise InputError("recode applies to ratings, but these are sortings.")
    return parsed


def _parse(table: Table, options: Options) -> Parsed:
    if options.is_part and len(table.cells) == 1 and options.layout != "piles":
        raise NoRows("It has only one row.")
    if table.cells.shape[1] <= len(options.where):
        raise InputError("It has no columns but those that choose the rows.")
    table = table.without_rules(shortest=3)
    if options.layout != "piles":  # where a line with one word is a pile, and no note
        table = table.without_notes()
    reader = _recognise if options.layout is None else LAYOUTS[options.layout]
    parsed = reader(replace(table, notices=()), options)
    return replace(parsed, notices=table.notices + parsed.notices)


def _recognise(table: Table, options: Options) -> Parsed:
    """Only the layouts that a table can make plain."""
    given = options.columns
    if options.labels or options.diagonal is not None:
        return _matrix(table, options)
    if {"item", "pile"} & {*given}:
        return _cards(table, options)
    names_pair = bool({"item1", "item2", "pair"} & {*given})
    if not names_pair and (wide := parse_wide(table, options)):
        return wide
    listing = _listing(table, options)
    if (
        not names_pair
        and "value" not in given
        and (export := cards.find_card_export(listing, options))
    ):
        return cards.parse_card_export(*export, options)
    if found := find_pairs(listing, given, declared=bool(given)):
        return parse_rater_columns(found, options) or parse_pair_list(found, options)
    listing = _without_filters(listing, options)
    if "group" in given and (
        sorted_ := sortings.parse_grouped_sortings(listing, None, given["group"])
    ):
        return sorted_
    if given:
        raise InputError(
            f"Its columns were not recognised. {how_to_name('item1', 'item2', 'value')}"
            + f' For sortings, pass layout="{BY_ROW}".' * (set(given) == {"group"})
        )
    return _matrix_or_sortings(
        _without_filters(rows_where(table, options), options), listing, options
    )


def _listing(table: Table, options: Options) -> Table:
    return rows_where(table, options).without_rules()


def _without_filters(listing: Table, options: Options) -> Table:
    """In a wide table, a column that chose the rows is no item. The first names the rows."""
    for name in options.where:
        rest = take_column(listing, name)[0]
        is_group = squeezed(name) == squeezed(options.columns.get("group", ""))
        if (rest.cells[:, 0] == listing.cells[:, 0]).all() and not is_group:
            listing = rest
    return listing


def _matrix_or_sortings(table: Table, listing: Table, options: Options) -> Parsed:
    """Matching labels on both sides settle it for the matrix."""
    direction = sortings.wide_direction(listing)
    try:
        frame = matrix.take_apart(table, options)
    except InputError:
        if direction is None:
            raise
    else:
        if frame.labels_agree or (direction is None and matrix.is_plainly_matrix(frame)):
            return matrix.parse_matrix(frame, options)
        if direction is None:
            raise _unclear(frame)
    return sortings.unless_ratings(sortings.parse_wide_sortings(listing, direction), direction)


def _unclear(frame: matrix.Frame) -> Unclear:
    n_rows, n_columns = frame.cells.shape
    shape = "not square" if n_rows != n_columns else "not plainly a similarity matrix"
    if frame.row_labels and frame.column_labels:
        shape += f", with rows {listed(frame.row_labels, 2)}"
        shape += f" but columns {listed(frame.column_labels, 2)}"
    return Unclear(
        f"The layout is unclear: the table has {n_rows} × {n_columns} values and is {shape}."
    )


def _refuse_groups(options: Options) -> None:
    if "group" in options.columns:
        raise InputError(
            "Only a table with a column of participants, or a row for each, can have a column of "
            "groups. Give them by with_groups (--groups FILE)."
        )


def _matrix(table: Table, options: Options) -> Parsed:
    _refuse_groups(options)
    return matrix.read_matrix(_without_filters(rows_where(table, options), options), options)


def _pairs(table: Table, options: Options) -> Parsed:
    if found := find_pairs(_listing(table, options), options.columns, declared=True):
        return parse_rater_columns(found, options) or parse_pair_list(found, options)
    raise InputError(f"Its columns were not recognised. {how_to_name('item1', 'item2', 'value')}")


def _wide(table: Table, options: Options) -> Parsed:
    if parsed := parse_wide(table, options):
        return parsed
    found = find_pairs(_listing(table, options), options.columns, declared=True)
    if found and (parsed := parse_rater_columns(found, options)):
        return parsed
    raise InputError(
        "No columns are named after pairs of items, as 'cup_mug' or 'cup and mug' would be, and "
        "there is no column per participant beside two of items."
    )


def _sortings(direction: str, table: Table, options: Options) -> Parsed:
    listing = _without_filters(_listing(table, options), options)
    if "group" in options.columns and (
        parsed := sortings.parse_grouped_sortings(listing, direction, options.columns["group"])
    ):
        return parsed
    _refuse_groups(options)
    return sortings.parse_wide_sortings(listing, direction)


def _cards(table: Table, options: Options) -> Parsed:
    if export := cards.find_card_export(_listing(table, options), options):
        return cards.parse_card_export(*export, options)
    raise InputError(
        f"Its columns were not recognised. {how_to_name('participant', 'item', 'pile')}"
    )


def _confusions(table: Table, options: Options) -> Parsed:
    _refuse_groups(options)
    listing = _listing(table, options)
    if found := find_pairs(listing, options.columns, declared=False) or confusions.find_trials(
        listing
    ):
        return confusions.parse_confusion_list(found, options)
    if options.columns:
        raise InputError(
            f"No stimuli (item1) and responses (item2) were found. {how_to_name('item1', 'item2')}"
        )
    return confusions.parse_confusion_table(_without_filters(listing, options), options)


def _chosen_rows(parse: Reader, table: Table, options: Options) -> Parsed:
    return parse(rows_where(table, options), options)


LAYOUTS: dict[str, Reader] = {
    **dict.fromkeys(MATRICES, _matrix),
    "stack": partial(_chosen_rows, parse_stack),
    "pairs": _pairs,
    "wide": _wide,
    BY_ROW: partial(_sortings, BY_ROW),
    BY_COLUMN: partial(_sortings, BY_COLUMN),
    CARDS: _cards,
    "piles": partial(_chosen_rows, parse_piles),
    "confusions": _confusions,
    "coordinates": partial(_chosen_rows, parse_coordinates),
}


def _with_advice(error: InputError, table: Table, options: Options) -> str:
    advice = list(_readings(table, options, error))
    header = table.cells[0, :500]
    if 2 * sum(map(sortings.is_question, header)) > len(header) and "layout=" not in str(error):
        advice.append("If the questions are pairs, name each after its items, as in 'cup_mug'.")
    if not advice and isinstance(error, Unclear):
        advice = [f"Say what it is with layout= (--layout): {listed(LAYOUTS, len(LAYOUTS))}."]
    if not any(map(NUMBER.fullmatch, table.cells.flat)) and "=" not in f"{error}{advice[:1]}":
        advice.append(f"For lists of the items in each pile, pass {to_paste(layout='piles')}.")
    return " ".join([str(error), *advice])


def _readings(table: Table, options: Options, error: InputError) -> Iterator[str]:
    """What each layout would make of the table. Some fit nearly any, and so prove little."""
    is_unclear = isinstance(error, Unclear)
    layouts = ["pairs", "stack", "wide", "piles", "confusions", "coordinates", BY_ROW, BY_COLUMN]
    for layout in layouts:
        if f'layout="{layout}"' in str(error) or (layout in (BY_ROW, BY_COLUMN) and not is_unclear):
            continue
        try:
            parsed = _parse(table, replace(options, layout=layout))
        except InputError:
            continue
        source, codes = parsed.observations, {notice.code for notice in parsed.notices}
        is_loose = layout in ("stack", "piles", "coordinates") and len(source.participants) < 2
        if codes & {"rare-items", "unshown"} or (
            is_loose and (layout != "coordinates" or not is_unclear)
        ):
            continue
        if layout == "pairs":  # a list of numbers can also be cut into small squares
            layouts.remove("stack")
        if layout == "piles" and len({bool(NUMBER.fullmatch(x)) for x in source.labels}) > 1:
            continue
        people = f" and {counted(len(source.participants), 'participant')}" * bool(
            source.participants
        )
        yield (
            f"{to_paste(layout=layout)} would read {counted(len(source.labels), 'item')} "
            f"({listed(source.labels, 2)}){people}{confusions.how_to_swap(parsed)}."
        )
        if layout == "stack":  # which nothing else fits by chance
            return
