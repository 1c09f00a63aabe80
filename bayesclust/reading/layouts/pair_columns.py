"""In a table with a pair in each row, the two columns that name the pair."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from bayesclust.errors import InputError, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.cells import with_lists_opened
from bayesclust.reading.listing import Listing
from bayesclust.reading.pair_names import split_pairs
from bayesclust.reading.roles import is_summary, named_pairs, plays, squeezed, words_of
from bayesclust.reading.rows import naming_an_item, skipped_summaries
from bayesclust.reading.table import NoRows, Table
from bayesclust.reading.words import distinct, is_missing, spelling_key

WIDEST = 400  # columns; anything wider is a matrix
# For a list so sparse that its labels do not recur, and so cannot show the separator.
SEPARATORS = (" vs. ", " vs ", " - ", " and ", *"_-/|,;:& ")
MOST_COMPARED = 20_000  # of a column's distinct cells


class PairTable(NamedTuple):
    listing: Listing
    pair: tuple[int, int]

    @property
    def names(self) -> list[str]:
        return [self.listing.header[at] for at in self.pair]

    @property
    def items_in(self) -> str:
        """For the line that says what was read."""
        if [name.casefold() for name in self.names] == ["item1", "item2"]:
            return ""
        return f"items in {' and '.join(map(repr, dict.fromkeys(self.names)))}, "

    def without_other_rows(self) -> Self:
        """Those that name no item, and a last one of totals."""
        is_trial = naming_an_item(self.listing, self.pair)
        if not is_trial.any():
            raise NoRows(f"No row names an item in {listed(dict.fromkeys(self.names))}.")
        listing = self.listing.keeping(is_trial)
        last = {*listing.body.cells[-1, self.pair]} - {""}
        if len(last) == 1 and is_summary(*last):
            above = listing.keeping(slice(-1))
            if len(above) and not last & {*above.column(self.pair).texts}:
                listing = above.noting(skipped_summaries(last))
        return self._replace(listing=listing)


def vocabulary(body: Table, column: int) -> set[str]:
    used = distinct(body.codes[:, column])[:MOST_COMPARED]
    return {*map(spelling_key, body.words.spell(used))} - {""}


def share_labels(first: set[str], second: set[str]) -> bool:
    """Whether two columns draw on one set of labels."""
    return 2 * len(first & second) >= min(len(first), len(second)) > 1


def find_pairs(listing: Listing, given: Mapping[str, str], declared: bool) -> PairTable | None:
    """If the table plainly has, or is declared to have, a pair in each row."""
    if listing.body.width > WIDEST and not declared:
        return None
    found = None if "pair" in given else _in_two_columns(listing, given, declared)
    return found or _in_one_column(listing, given, declared)


def _in_the_usual_order(listing: Listing) -> Listing | None:
    """Names for the columns of a table without a header."""
    body = listing.body
    if body.width > 3 and body.text_columns() == [0, 1]:
        return listing.named(["item1", "item2", *(f"column {at}" for at in listing.header[2:])])
    if body.width in (3, 4):
        return listing.named(["participant", "item1", "item2", "value"][-body.width :])
    return None


def _in_two_columns(listing: Listing, given: Mapping[str, str], declared: bool) -> PairTable | None:
    if listing.has_header:
        listing = with_lists_opened(listing, 2)
    elif not {"item1", "item2"} <= {*given}:
        ordered = _in_the_usual_order(listing)
        if ordered is None:
            return None
        listing = ordered
    first = listing.find("item1", given)
    second = listing.find("item2", given)
    if first is not None and second is not None:
        return PairTable(listing, (first, second))
    if listing.body.width < 3:
        return None

    pairs = _without_twins(listing, _likely_pairs(listing, given, declared))
    if len(pairs) > 1:
        header = listing.header
        choices = [to_paste(columns={"item1": header[i], "item2": header[j]}) for i, j in pairs[:3]]
        names = dict.fromkeys(header[at] for pair in pairs for at in pair)
        raise InputError(
            f"The items could be in any of the columns {listed(names, 10)}. Say which, as in "
            f"{' or '.join(choices)}."
        )
    return PairTable(listing, pairs[0]) if pairs else None


def _likely_pairs(
    listing: Listing, given: Mapping[str, str], declared: bool
) -> list[tuple[int, int]]:
    text = listing.body.text_columns()
    named = named_pairs(listing.header)
    possible = [
        pair for pair in dict.fromkeys([*combinations(text[:10], 2), *named]) if {*pair} <= {*text}
    ]
    labels = {at: vocabulary(listing.body, at) for pair in possible for at in pair}
    by_content = [(i, j) for i, j in possible if share_labels(labels[i], labels[j])]
    if not listing.has_header:
        is_one_column = len(text) == 1 and listing.body.width == 3
        return named if (declared and not is_one_column) or by_content == named else []
    # Names alone could be a matrix's labels (item1, item2, item3), unless a value is named.
    is_trusted = declared or "value" in given or any(map(_names_a_value, listing.header))
    if len(text) > 2 and len(by_content) > 2 and not is_trusted:
        return []  # sortings, with words for piles
    by_both = [pair for pair in named if pair in by_content]
    if by_both or by_content or not is_trusted:
        return by_both or by_content
    names = [squeezed(name) for name in listing.header]
    return [(i, j) for i, j in named if f"{names[j].removesuffix('2')}3" not in names]  # no series


def _names_a_value(name: str) -> bool:
    return plays("value", name) or any(plays("value", word) for word in words_of(name)[-1:])


def _without_twins(listing: Listing, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Of items' codes and their names, which say the same, keep the names."""
    named = [pair for pair in pairs if {"name", "label"} & {*words_of(listing.header[pair[0]])}]
    if len(named) != 1:
        return pairs
    places = listing.column(named[0]).places
    others = (pair for pair in pairs if not np.array_equal(listing.column(pair).places, places))
    return [*named, *others]


def _in_one_column(listing: Listing, given: Mapping[str, str], declared: bool) -> PairTable | None:
    """Cells such as "cup_mug" become two columns."""
    if not listing.has_header and listing.body.width in (2, 3) and "pair" not in given:
        listing = listing.named(["participant", "pair", "value"][-listing.body.width :])
    named = listing.find("pair", given)
    if not declared and (named is None or not listing.has_header):
        return None
    for at in listing.body.text_columns()[:10] if named is None else [named]:
        cells = list(listing.column(at).texts)
        halves = _halves(cells, is_named=named is not None and declared)
        unsplit = [cell for cell, own in zip(cells, halves, strict=True) if own is None]
        if unsplit and ("pair" in given or 2 * len(unsplit) < len(cells)):
            raise InputError(
                f"Column {listing.header[at]!r} holds {listed(unsplit)}, which could not be split "
                "into two items that occur in other pairs too."
            )
        if not unsplit:
            names = [listing.header[at]] * 2
            return PairTable(listing.with_parts(at, names, np.array(halves, object)), (at, at + 1))
    return None


def _halves(cells: list[str], is_named: bool) -> list[tuple[str, ...] | None]:
    gaps: dict[int, tuple[str, ...]] = {
        at: ("", "") for at, cell in enumerate(cells) if is_missing(cell)
    }
    rest = {at: cell for at, cell in enumerate(cells) if at not in gaps}
    family = split_pairs(cells)
    found = gaps | family
    if len(found) < len(cells) and (family or is_named):
        for separator in SEPARATORS:
            split = {at: tuple(map(str.strip, cell.split(separator))) for at, cell in rest.items()}
            if all(len(own) == 2 and own == family.get(at, own) for at, own in split.items()):
                found |= split
                break
    return [found.get(at) for at in range(len(cells))]
