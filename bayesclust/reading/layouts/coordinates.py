"""Where each participant put each item on a screen or a table. Distances become the data."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from bayesclust.data.labels import MAX_CELLS, as_labels, check_item_count
from bayesclust.data.parsed import COMPUTED_DISTANCES, Parsed
from bayesclust.data.responses.base import Responses
from bayesclust.data.responses.matrix import Matrix
from bayesclust.data.responses.ratings import Ratings
from bayesclust.errors import Doubt, InputError, Note, Unclear, listed
from bayesclust.reading.cells import with_records_opened
from bayesclust.reading.items import identify_items
from bayesclust.reading.layouts.value_column import numeric_columns
from bayesclust.reading.listing import Listing
from bayesclust.reading.options import Options
from bayesclust.reading.people import described, first_rows, participant_column, with_people
from bayesclust.reading.roles import how_to_name, is_bookkeeping, skipped_columns, squeezed
from bayesclust.reading.rows import how_to_part, refuse_practice
from bayesclust.reading.sheet import Sheet
from bayesclust.reading.words import (
    is_text,
)

AXIS = re.compile(r"^[xyz]|[xyz\d]$", re.IGNORECASE)
# "X3" and "Y3" are participant 3's, and "cup_x" and "cup_y" the cup's.
OWNED_AXIS = re.compile(r"([xyz])(?:[\W_]+(.+)|([^\W_]*\d))|(.+?)[\W_]+([xyz])", re.IGNORECASE)


@dataclass(frozen=True)
class Arrangements(Parsed):
    has_named_axes: bool = True


def read(sheet: Sheet) -> Parsed:
    options = sheet.options
    listing = with_records_opened(_with_names(sheet.listing))
    if len(listing.header) < 2:
        raise Unclear("Coordinates need a column of items, and one for each axis.")
    listing.body.check_fits_under(listing.header)
    named = [listing.find(axis, options.columns) for axis in "xyz"]
    axes = [at for at in named if at is not None]
    owners = {} if len(axes) > 1 else _owned_axes(listing.header)
    return _parse_wide(listing, owners, options) if owners else _parse_long(listing, axes, options)


def is_credible(parsed: Parsed) -> bool:
    """Any column of numbers could be an axis, so only those whose names say so are offered."""
    assert isinstance(parsed, Arrangements)
    return parsed.has_named_axes


def _with_names(listing: Listing) -> Listing:
    """Without a header, the columns of words are any participant's and the item's."""
    if listing.has_header:
        return listing
    n_names = max(listing.body.text_columns(), default=0) + 1
    axes = [f"column {number}" for number in listing.header[n_names:]]
    return listing.named([*[""] * (n_names - 2), *["participant", "item"][-n_names:], *axes])


def _owned_axes(header: list[str]) -> dict[str, list[int]]:
    owners: dict[str, dict[str, int]] = {}
    for at, name in enumerate(header):
        found = OWNED_AXIS.fullmatch(name)
        if found:
            axis, owner = found[1] or found[5], found[2] or found[3] or found[4]
            owners.setdefault(owner, {})[axis.casefold()] = at
    whole = {owner: [own[x] for x in sorted(own)] for owner, own in owners.items() if len(own) > 1}
    return whole if len(whole) > 1 and len({*map(len, whole.values())}) == 1 else {}


def _positions(listing: Listing, columns: list[int], options: Options) -> np.ndarray:
    listing.body.check_lengths(max(columns) + 1)
    values, bad = listing.body.numbers(columns)
    listing.body.refuse_text(columns, bad, [listing.header[at] for at in columns])
    return np.where(np.isin(values, options.missing), np.nan, values)


def _item_column(listing: Listing, who: int | None, options: Options) -> int:
    column = listing.find("item", options.columns)
    if column is not None:
        return column
    text = [at for at in listing.body.text_columns() if at != who]
    if len(text) != 1 and listing.header[0]:
        raise InputError(f"No column of items was recognised. {how_to_name('item')}")
    return text[0] if len(text) == 1 else 0


def _parse_long(listing: Listing, axes: list[int], options: Options) -> Parsed:
    header = listing.header
    who = participant_column(listing, options)
    what = _item_column(listing, who, options)
    doubts: tuple[Note, ...] = ()
    if len(axes) < 2:
        numeric = [at for at in numeric_columns(listing, [what, who], options) if header[at]]
        axes, doubts = _unnamed_axes(listing, numeric)
    if not axes:
        raise InputError(f"No coordinates were found. {how_to_name('x', 'y')}")
    listing = listing.keeping(np.count_nonzero(listing.body.codes[:, [what, *axes]], axis=1) > 0)
    listing = with_people(listing, who, options)
    taken = [what, who, *axes]
    rater, people = listing.raters()
    refuse_practice(listing, rater, taken, options)
    item, labels, notes = identify_items(listing.required(what), rater)
    _check_size(len(people), len(labels))
    is_second = pd.MultiIndex.from_arrays([rater, item]).duplicated()
    if is_second.any():
        row = is_second.argmax()
        advice = how_to_part(listing, [rater, item], taken)
        if not people:
            advice += f" No column of participants was recognised. {how_to_name('participant')}"
        raise InputError(
            f"Row {listing.body.rows[row]} gives {labels[item[row]]!r} a second place in one "
            f"arrangement.{advice}"
        )
    places = np.full((len(people) or 1, len(labels), len(axes)), np.nan)
    places[rater, item] = _positions(listing, axes, options)
    by = "" if who is None else f", by {header[who]!r}"
    names = listed([header[at] for at in axes], 3)
    distances = _distances(places, labels, people)
    parsed = Arrangements(
        distances,
        f"coordinates (items in {header[what]!r}, distances from {names}{by})",
        clues=COMPUTED_DISTANCES,
        notes=doubts + notes,
        has_named_axes=len(axes) > 1 and all(AXIS.search(header[at]) for at in axes),
    )
    if not isinstance(distances, Ratings):
        return parsed
    return described(parsed, listing, rater, first_rows(rater)[distances.rater], taken, options)


def _unnamed_axes(listing: Listing, numeric: list[int]) -> tuple[list[int], tuple[Note, ...]]:
    """A numbered series, such as Dim1, Dim2..., or else all the numbers."""
    names = {at: listing.header[at] for at in numeric if not is_bookkeeping(listing.header[at])}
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


def _parse_wide(listing: Listing, owners: dict[str, list[int]], options: Options) -> Parsed:
    """The rows are participants if a column says so, or if the columns are named by words."""
    who = participant_column(listing, options, is_row_each=True)
    what = listing.find("item", options.columns)
    down = list(listing.required(who or what or 0).spelt())
    columns = [at for own in owners.values() for at in own]
    if (who or what or 0) in columns:
        down = [str(at + 1) for at in range(len(down))]
    by_row = what is None and (
        who is not None or all(is_text(name) and not name[-1].isdigit() for name in owners)
    )
    people, items = (down, list(owners)) if by_row else (list(owners), down)
    _check_size(len(people), len(items))
    places = _positions(listing, columns, options).reshape(len(down), len(owners), -1)
    names = as_labels(items), as_labels(people, "participant")
    responses = _distances(places if by_row else places.swapaxes(0, 1), *names)
    layout = f"coordinates (a row per {'participant' if by_row else 'item'})"
    return Arrangements(responses, layout, clues=COMPUTED_DISTANCES)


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
