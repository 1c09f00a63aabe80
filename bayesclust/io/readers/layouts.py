"""Recognise a table's layout, or say what would settle it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from bayesclust.data.arrays import Parsed
from bayesclust.errors import InputError, listed
from bayesclust.io.readers import matrices, pair_lists, sortings
from bayesclust.io.readers.columns import how_to_name, squeezed
from bayesclust.io.readers.people import rows_where, take_column
from bayesclust.io.readers.table import Table

TRIANGLES = ("lower", "upper")
MATRICES = ("square", *TRIANGLES)
PAIRS, CARDS = "pairs", "sortings-long"
WIDE = (sortings.BY_ROW, sortings.BY_COLUMN)
LAYOUTS = (*MATRICES, PAIRS, *WIDE, CARDS)


@dataclass(frozen=True)
class Hints:
    """What the user said about the table."""

    layout: str | None
    labels: str | None
    diagonal: bool | None
    columns: Mapping[str, str]
    where: Mapping[str, list[str]]

    @property
    def triangle(self) -> str | None:
        return self.layout if self.layout in TRIANGLES else None


def parse_table(table: Table, hints: Hints) -> Parsed:
    table = rows_where(table.without_rules(shortest=3).without_notes(), hints.where)
    parsed = _parse_layout(table, hints)
    return replace(parsed, notices=table.notices + parsed.notices)


def _parse_layout(table: Table, hints: Hints) -> Parsed:
    layout, given, listing = hints.layout, hints.columns, table.without_rules()
    if "group" in given and layout not in (None, PAIRS, CARDS, sortings.BY_ROW):
        raise InputError(
            "Only a table with a row per rating, card or participant can have a column of groups. "
            "Give them by with_groups (--groups FILE)."
        )
    if layout in WIDE and "group" not in given:
        return sortings.parse_wide_sortings(_without_filters(listing, hints), layout)
    if layout in MATRICES or (layout is None and (hints.labels or hints.diagonal is not None)):
        frame = matrices.take_apart(table, hints.labels)
        return matrices.parse_matrix(frame, hints.triangle, hints.diagonal)

    if layout in (None, CARDS) and not {"item1", "item2", "value"} & set(given):
        if export := sortings.find_card_export(listing, given):
            return sortings.parse_card_export(*export, given)
        if layout or {"item", "pile"} & set(given):
            raise InputError(
                f"Its columns were not recognised. {how_to_name('participant', 'item', 'pile')}"
            )
    declared = bool(layout or given)
    if layout not in WIDE and (pair_list := pair_lists.find_pair_list(listing, given, declared)):
        return pair_lists.parse_pair_list(*pair_list, given)
    if "group" in given and (
        wide := sortings.parse_grouped_sortings(
            _without_filters(listing, hints), layout, given["group"]
        )
    ):
        return wide
    if declared:
        raise InputError(
            f"Its columns were not recognised. {how_to_name('item1', 'item2', 'value')}"
            + f' For sortings, pass layout="{sortings.BY_ROW}".' * (set(given) == {"group"})
        )
    return _parse_wide(table, _without_filters(listing, hints))


def _without_filters(listing: Table, hints: Hints) -> Table:
    """In a wide table, a column that chose the rows is no item. The first names the rows."""
    for name in hints.where:
        rest = take_column(listing, name)[0]
        is_group = squeezed(name) == squeezed(hints.columns.get("group", ""))
        if (rest.cells[:, 0] == listing.cells[:, 0]).all() and not is_group:
            listing = rest
    return listing


def _parse_wide(table: Table, listing: Table) -> Parsed:
    """A matrix, or sortings. Matching labels on both sides settle it for the matrix."""
    direction = sortings.wide_direction(listing)
    try:
        frame = matrices.take_apart(table, None)
    except InputError:
        if direction is None:
            raise
    else:
        if frame.labels_agree or (direction is None and matrices.is_plainly_matrix(frame)):
            return matrices.parse_matrix(frame, None, None)
        if direction is None:
            raise _unclear(frame)
    return sortings.parse_wide_sortings(listing, direction)


def _unclear(frame: matrices.Frame) -> InputError:
    n_rows, n_columns = frame.cells.shape
    shape = "not square" if n_rows != n_columns else "not plainly a similarity matrix"
    if frame.row_labels and frame.column_labels:
        shape += f", with rows {listed(frame.row_labels, 2)}"
        shape += f" but columns {listed(frame.column_labels, 2)}"
    return InputError(
        f"The layout is unclear: the table has {n_rows} × {n_columns} values and is {shape}. "
        f"Say what it is with layout= (--layout): {listed(LAYOUTS, len(LAYOUTS))}."
    )
