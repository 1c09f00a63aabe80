"""Where each participant put each item on a screen or a table. Distances become the data."""

import re

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from bayesclust.data.labels import MAX_CELLS, as_labels, check_item_count
from bayesclust.data.parsed import COMPUTED_DISTANCES, Parsed
from bayesclust.data.responses.base import Responses
from bayesclust.data.responses.matrix import Matrix
from bayesclust.data.responses.ratings import Ratings
from bayesclust.errors import Doubt, InputError, Note, listed
from bayesclust.reading.columns import (
    LongTable,
    find_column,
    how_to_name,
    identify_items,
    is_bookkeeping,
    row_with_names,
    skipped_columns,
    squeezed,
)
from bayesclust.reading.groups import group_column, with_any_groups
from bayesclust.reading.options import Options
from bayesclust.reading.rows import chosen_rows, how_to_part, refuse_practice
from bayesclust.reading.table import NUMBER, Table, is_index, is_text
from bayesclust.reading.tasks import first_rows, other_columns
from bayesclust.reading.value_column import numeric_columns, participant_column

# "X3" and "Y3" are participant 3's, and "cup_x" and "cup_y" the cup's.
OWNED_AXIS = re.compile(r"([xyz])(?:[\W_]+(.+)|([^\W_]*\d))|(.+?)[\W_]+([xyz])", re.IGNORECASE)


def parse_coordinates(table: Table, options: Options) -> Parsed:
    long = _with_header(table, options)
    long.body.check_fits_under(long.header)
    axes = [
        at for axis in "xyz" if (at := find_column(long.header, axis, options.columns)) is not None
    ]
    owners = {} if len(axes) > 1 else _owned_axes(long.header)
    return _parse_wide(long, owners, options) if owners else _parse_long(long, axes, options)


def _with_header(table: Table, options: Options) -> LongTable:
    filled = table.filled()
    start = row_with_names(table, options.columns)
    start = int(np.argmax(filled >= max(np.median(filled) - 1, 2))) if start is None else start
    row = list(filter(None, table.cells[start]))
    if not NUMBER.fullmatch(row[-1]) or (not table.cells[start, 0] and is_index(row)):
        return LongTable(*table.split_header(start))
    body = table.below(start)
    n_names = max(body.text_columns(), default=0) + 1
    axes = [f"column {at + 1}" for at in range(n_names, body.cells.shape[1])]
    return LongTable([*[""] * (n_names - 2), *["participant", "item"][-n_names:], *axes], body)


def _owned_axes(header: list[str]) -> dict[str, list[int]]:
    owners: dict[str, dict[str, int]] = {}
    for at, name in enumerate(header):
        if found := OWNED_AXIS.fullmatch(name):
            axis, owner = found[1] or found[5], found[2] or found[3] or found[4]
            owners.setdefault(owner, {})[axis.casefold()] = at
    whole = {owner: [own[x] for x in sorted(own)] for owner, own in owners.items() if len(own) > 1}
    return whole if len(whole) > 1 and len({*map(len, whole.values())}) == 1 else {}


def _positions(long: LongTable, columns: list[int], options: Options) -> np.ndarray:
    long.body.check_lengths(max(columns) + 1)
    cells = long.body.cells[:, columns]
    values, bad = long.body.numbers(cells)
    long.body.refuse_text(cells, bad, [long.header[at] for at in columns])
    return np.where(np.isin(values, options.missing), np.nan, values)


def _parse_long(long: LongTable, axes: list[int], options: Options) -> Parsed:
    header, given = long.header, options.columns
    what, who = find_column(header, "item", given), participant_column(long, options)
    if what is None:
        text = [at for at in long.body.text_columns() if at != who]
        if len(text) != 1 and header[0]:
            raise InputError(f"No column of items was recognised. {how_to_name('item')}")
        what = text[0] if len(text) == 1 else 0
    doubts: tuple[Note, ...] = ()
    if len(axes) < 2:
        axes, doubts = _unnamed_axes(long, numeric_columns(long, [what, who], options))
    if not axes:
        raise InputError(f"No coordinates were found. {how_to_name('x', 'y')}")
    long = long.keeping((long.body.cells[:, [what, *axes]] != "").any(axis=1))
    long = chosen_rows(long, who, group_column(long, who, given), options)
    taken = [what, who, *axes]
    rater, people = np.zeros(len(long.body.cells), dtype=int), tuple[str, ...]()
    if who is not None:
        rater, people = long.participants(who)
    refuse_practice(long, rater, taken, options)
    item, labels, notes = identify_items(long.required(what), rater)
    _check_size(len(people), len(labels))
    if (twice := pd.MultiIndex.from_arrays([rater, item]).duplicated()).any():
        raise InputError(
            f"Row {long.body.rows[twice.argmax()]} gives {labels[item[twice.argmax()]]!r} a second "
            "place in one arrangement."
            + how_to_part(long, [rater, item], taken)
            + f" No column of participants was recognised. {how_to_name('participant')}"
            * (not people)
        )
    places = np.full((len(people) or 1, len(labels), len(axes)), np.nan)
    places[rater, item] = _positions(long, axes, options)
    by = "" if who is None else f", by {header[who]!r}"
    names = listed([header[at] for at in axes], 3)
    distances = _distances(places, labels, people)
    others = {}
    if isinstance(distances, Ratings):
        rows = first_rows(rater)[distances.rater]
        others = other_columns(long, rows, [*taken, group_column(long, who, given)], options)
    parsed = Parsed(
        distances,
        f"coordinates (items in {header[what]!r}, distances from {names}{by})",
        clues=COMPUTED_DISTANCES,
        notes=doubts + notes,
        other_columns=others,
        participant_column="" if who is None else header[who],
    )
    group = None if who is None else find_column(header, "group", given)
    return with_any_groups(parsed, long, rater, group, options)


def _unnamed_axes(long: LongTable, numeric: list[int]) -> tuple[list[int], tuple[Note, ...]]:
    """A numbered series, such as Dim1, Dim2..., or else all the numbers."""
    names = {at: long.header[at] for at in numeric if not is_bookkeeping(long.header[at])}
    stems = {at: name.rstrip("0123456789") for at, name in names.items() if name[-1].isdigit()}
    series = [at for at in stems if stems[at] == stems[max(stems)]]
    if len(series) > 1:
        others = (name for at, name in names.items() if at not in series)
        return series, skipped_columns(others, "it is no axis")
    axes = [at for at in names if squeezed(names[at]) != "group"]
    if len(axes) <= 2:
        return axes, ()
    text = (
        f"All of {listed(map(names.get, axes), 20)} would be taken as axes, though some may be "
        f"something else. {how_to_name('x', 'y')}"
    )
    return axes, (Doubt("axes", text),)


def _parse_wide(long: LongTable, owners: dict[str, list[int]], options: Options) -> Parsed:
    """The rows are participants if a column says so, or if the columns are named by words."""
    who, what = (
        find_column(long.header, role, options.columns) for role in ("participant", "item")
    )
    down = list(long.required(who or what or 0))
    columns = [at for own in owners.values() for at in own]
    if (who or what or 0) in columns:
        down = [str(at + 1) for at in range(len(down))]
    by_row = what is None and (
        who is not None or all(is_text(name) and not name[-1].isdigit() for name in owners)
    )
    people, items = (down, list(owners)) if by_row else (list(owners), down)
    _check_size(len(people), len(items))
    places = _positions(long, columns, options).reshape(len(down), len(owners), -1)
    names = as_labels(items), as_labels(people, "participant")
    responses = _distances(places if by_row else places.swapaxes(0, 1), *names)
    layout = f"coordinates (a row per {'participant' if by_row else 'item'})"
    return Parsed(responses, layout, clues=COMPUTED_DISTANCES)


def _check_size(n_participants: int, n_items: int) -> None:
    check_item_count(n_items)
    if (n_pairs := n_participants * n_items * (n_items - 1) // 2) > MAX_CELLS:
        raise InputError(
            f"The arrangements give {n_pairs:,} distances, and the limit is {MAX_CELLS:,}."
        )


def _distances(places: np.ndarray, labels: tuple[str, ...], people: tuple[str, ...]) -> Responses:
    distances = np.array([pdist(own) for own in places])
    if not people:
        matrix = squareform(distances[0], checks=False)
        np.fill_diagonal(matrix, np.nan)
        return Matrix(labels, (), matrix)
    first, second = np.triu_indices(len(labels), 1)
    rater, pair = np.nonzero(~np.isnan(distances))
    return Ratings(labels, people, rater, first[pair], second[pair], distances[rater, pair])
