"""Recognise a table's layout, or say what would settle it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Unclear, listed
from bayesclust.reading.advice import advise
from bayesclust.reading.answers import corrected
from bayesclust.reading.columns import how_to_name, squeezed, take_column
from bayesclust.reading.item_columns import find_pairs
from bayesclust.reading.layouts import cards, confusions, matrix, sortings
from bayesclust.reading.layouts.coordinates import parse_coordinates
from bayesclust.reading.layouts.matrix_labels import Frame, take_apart
from bayesclust.reading.layouts.not_sortings import unless_ratings
from bayesclust.reading.layouts.pairs import parse_pair_list
from bayesclust.reading.layouts.piles import parse_piles
from bayesclust.reading.layouts.rater_columns import parse_rater_columns
from bayesclust.reading.layouts.stack import parse_stack
from bayesclust.reading.layouts.triplets import parse_triplets
from bayesclust.reading.layouts.wide import parse_wide
from bayesclust.reading.options import BY_COLUMN, BY_ROW, CARDS, MATRICES, TRIPLET_ROLES, Options
from bayesclust.reading.rows import rows_where
from bayesclust.reading.table import NoRows, Table
from bayesclust.reading.triplet_columns import are_plainly_trials, find_trials

Reader = Callable[[Table, Options], Parsed]


def parse_table(table: Table, options: Options) -> Parsed:
    table = corrected(table, options.corrections)
    try:
        parsed = _parse(table, options)
    except InputError as error:
        if isinstance(error, NoRows) or options.layout:
            raise
        advice = advise(error, table, lambda name: _parse(table, replace(options, layout=name)))
        if not advice and isinstance(error, Unclear):
            advice = [f"Say what it is with layout= (--layout): {listed(LAYOUTS, len(LAYOUTS))}."]
        raise type(error)(" ".join([str(error), *advice])) from None
    if options.recode and parsed.responses.kind == "sortings":
        raise InputError(
            "recode gives numbers to ratings, but these are sortings. For a number that stands "
            "for no pile, pass missing= (--missing)."
        )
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
    if roles := [role for role in options.columns if role in TRIPLET_ROLES]:
        if options.layout not in (None, "triplets"):
            raise InputError(f'The role {listed(roles)} applies only to layout="triplets".')
        reader = _triplets
    parsed = reader(replace(table, notes=()), options)
    return replace(parsed, notes=table.notes + parsed.notes)


def _recognise(table: Table, options: Options) -> Parsed:
    """Only the layouts that a table can make plain."""
    given = options.columns
    if options.labels or options.diagonal is not None:
        return _matrix(table, options)
    if {"item", "pile"} & {*given}:
        return _cards(table, options)
    names_pair = bool({"item1", "item2", "pair"} & {*given})
    if not names_pair and are_plainly_trials(table, options):
        return _triplets(table, options)
    if not names_pair and (wide := parse_wide(table, options)):
        return wide
    listing = _listing(table, options)
    may_be_cards = not names_pair and "value" not in given
    if may_be_cards and (export := cards.find_card_export(listing, options)):
        return cards.parse_card_export(*export, options)
    if found := find_pairs(listing, given, declared=bool(given)):
        return parse_rater_columns(found, options) or parse_pair_list(found, options)
    listing = _without_filters(listing, options)
    group = given.get("group")
    if group and (grouped := sortings.parse_grouped_sortings(listing, None, options)):
        return grouped
    if given:
        raise Unclear(
            f"Its columns were not recognised. {how_to_name('item1', 'item2', 'value')}"
            + f' For sortings, pass layout="{BY_ROW}".' * (set(given) == {"group"})
        )
    table = _without_filters(rows_where(table, options), options)
    return _matrix_or_sortings(table, listing, options)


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
        frame = take_apart(table, options)
    except InputError:
        if direction is None:
            raise
    else:
        if frame.labels_agree or (direction is None and matrix.is_plainly_matrix(frame)):
            return matrix.parse_matrix(frame, options)
        if direction is None:
            raise _unclear(frame)
    return unless_ratings(sortings.parse_wide_sortings(listing, direction, options), direction)


def _unclear(frame: Frame) -> Unclear:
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
    raise Unclear(f"Its columns were not recognised. {how_to_name('item1', 'item2', 'value')}")


def _wide(table: Table, options: Options) -> Parsed:
    if parsed := parse_wide(table, options):
        return parsed
    found = find_pairs(_listing(table, options), options.columns, declared=True)
    if found and (parsed := parse_rater_columns(found, options)):
        return parsed
    raise Unclear(
        "No columns are named after pairs of items, as 'cup_mug' or 'cup and mug' would be, and "
        "there is no column per participant beside two of items."
    )


def _sortings(direction: str, table: Table, options: Options) -> Parsed:
    listing = _without_filters(_listing(table, options), options)
    group = options.columns.get("group")
    if group and (grouped := sortings.parse_grouped_sortings(listing, direction, options)):
        return grouped
    _refuse_groups(options)
    return sortings.parse_wide_sortings(listing, direction, options)


def _cards(table: Table, options: Options) -> Parsed:
    if export := cards.find_card_export(_listing(table, options), options):
        return cards.parse_card_export(*export, options)
    raise Unclear(f"Its columns were not recognised. {how_to_name('participant', 'item', 'pile')}")


def _confusions(table: Table, options: Options) -> Parsed:
    _refuse_groups(options)
    listing = _listing(table, options)
    found = find_pairs(listing, options.columns, declared=False) or confusions.find_trials(listing)
    if found:
        return confusions.parse_confusion_list(found, options)
    if options.columns:
        raise Unclear(
            f"No stimuli (item1) and responses (item2) were found. {how_to_name('item1', 'item2')}"
        )
    return confusions.parse_confusion_table(_without_filters(listing, options), options)


def _triplets(table: Table, options: Options) -> Parsed:
    return parse_triplets(find_trials(_listing(table, options), options), options)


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
    "triplets": _triplets,
}
