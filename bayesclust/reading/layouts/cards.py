"""Free sortings with a row for each card, as card-sorting tools export them."""

import re
from dataclasses import replace

import numpy as np

from bayesclust.data.parsed import COMPUTED_SIMILARITIES, Parsed
from bayesclust.data.responses.sortings import Sortings
from bayesclust.errors import InputError, Unclear
from bayesclust.reading.items import identify_items
from bayesclust.reading.layouts.sortings import check_size, pile_codes, pile_names
from bayesclust.reading.listing import Column, Listing
from bayesclust.reading.options import Options
from bayesclust.reading.people import described, first_rows, participant_column, with_people
from bayesclust.reading.roles import (
    NAMES,
    PILE,
    how_to_name,
    named_pairs,
    plays,
    several_columns,
    squeezed,
)
from bayesclust.reading.rows import how_to_part, refuse_practice
from bayesclust.reading.sheet import Sheet

PILE_ID, PILE_NAME = NAMES["pile"]


def read(sheet: Sheet) -> Parsed:
    parsed = _parse(sheet.listing, sheet.options)
    if parsed is None:
        roles = how_to_name("participant", "item", "pile")
        raise Unclear(f"Its columns were not recognised. {roles}")
    return parsed


def read_if_plain(sheet: Sheet) -> Parsed | None:
    if {"item", "pile"} & {*sheet.given}:
        return read(sheet)
    header = sheet.listing.header
    is_ratings = named_pairs(header) and any(plays("value", name) for name in header)
    if is_ratings or {"item1", "item2", "pair", "value"} & {*sheet.given}:
        return None
    return _parse(sheet.listing, sheet.options)


def _pile_column(listing: Listing, about_piles: list[int], options: Options) -> int | None:
    hidden = [] if listing.group is None else [listing.group]
    column = listing.find("pile", options.columns, hidden)
    names = [listing.header[at] for at in about_piles if at != listing.group]
    kinds = {re.findall(PILE, squeezed(name))[0]: name for name in names}
    if column is not None and len(kinds) > 1 and "pile" not in options.columns:
        raise several_columns("pile", kinds.values(), "pile")  # group_id may be a group of people
    return column


def _parse(listing: Listing, options: Options) -> Parsed | None:
    """None if it lacks a column of items, of piles or, unless it is one of several, of people."""
    header = listing.header
    given = options.columns
    about_piles = [at for at, name in enumerate(header) if re.match(PILE, squeezed(name))]
    if not about_piles and "pile" not in given:
        return None
    what = listing.find("item", given)
    who = participant_column(listing, options)
    is_declared = options.layout or "pile" in given
    is_one_sorting = options.is_part and (is_declared or sum(map(bool, header)) < 4)
    if what is None or (who is None and not is_one_sorting):
        return None
    listing = with_people(listing, who, options)
    only_piles = [listing.find("pile", given)] if "pile" in given else about_piles
    if "group" not in given and [listing.group] == only_piles:
        listing = replace(listing, group=None)
    where = _pile_column(listing, about_piles, options)
    if where is None:
        return None

    listing.body.check_fits_under(header)
    rater, participants = listing.raters()
    participants = participants or ("1",)
    taken = [who, what, where, *(at for at in about_piles if at != listing.group)]
    refuse_practice(listing, rater, taken, options)
    item, labels, notes = identify_items(listing.required(what), rater)
    check_size(len(participants), len(labels))
    codes = pile_codes(listing.column(where), options)
    rows = np.flatnonzero(codes >= 0)[::-1]  # so that an item's first pile stands
    piles = np.full((len(participants), len(labels)), -1)
    piles[rater[rows], item[rows]] = codes[rows]
    is_second = (codes >= 0) & (piles[rater, item] != codes)
    if is_second.any():
        row = is_second.argmax()
        raise InputError(
            f"Row {listing.body.rows[row]} puts {labels[item[row]]!r} in a second pile for "
            f"participant {participants[rater[row]]!r}. Each sorting may place an item once."
            + how_to_part(listing, [rater, item], taken)
        )

    naming = _naming_column(listing, where)
    places, texts = listing.column(naming)
    named = np.full(piles.shape, len(texts))
    named[rater[rows], item[rows]] = places[rows]
    names = pile_names(Column(named, np.append(texts, "")))
    parsed = Parsed(
        Sortings(labels, participants, piles, pile_names=names),
        f"card-sorting export (piles in {header[where]!r})",
        notes=notes,
        clues=COMPUTED_SIMILARITIES,
        has_typed_piles=naming == where,
    )
    return described(parsed, listing, rater, first_rows(rater), taken, options)


def _naming_column(listing: Listing, where: int) -> int:
    """Beside a column of the piles' numbers, another often has their names."""
    if re.fullmatch(PILE_ID, squeezed(listing.header[where])):
        for at, name in enumerate(listing.header):
            if at != listing.group and re.fullmatch(PILE_NAME, squeezed(name)):
                return at
    return where
