"""Which columns of a table of trials show the items, and which holds the answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bayesclust.data.responses.triplets import COLUMNS
from bayesclust.data.selection import Selection
from bayesclust.errors import InputError, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.layouts.pair_columns import share_labels, vocabulary
from bayesclust.reading.listing import Listing
from bayesclust.reading.options import Options
from bayesclust.reading.people import participant_column, with_people
from bayesclust.reading.roles import (
    SHOWN,
    how_to_name,
    is_bookkeeping,
    plays,
    several_columns,
    squeezed,
    words_of,
)
from bayesclust.reading.words import distinct

# The names of a trial's options hold their places, which also give their order.
PLACES = [
    *("0", "1", "a", "i", "left", "first"),
    *("2", "b", "j", "middle", "mid", "center", "centre", "second"),
    *("3", "c", "k", "right", "third"),
]
_NOUN = f"(?:{SHOWN}|pic|option|opt|choice|alt|alternative)?"
OPTION = re.compile(f"{_NOUN}({'|'.join(PLACES)}){_NOUN}(?:id|index|label|name)?")
ANSWERING = re.compile("resp(onse)?|keys?|click(ed)?|choice|answer|selected|pressed|button|chosen")
MOST_CODES = 5  # places, and some codes for no answer
SAMPLE = 5000  # rows
WIDEST = 200  # columns
ROW_EACH = "Triplets need a row for each trial, with a column for each of its three items."


@dataclass(frozen=True)
class TrialTable:
    listing: Listing
    anchor: int | None  # None where the odd one out is picked
    options: list[int]  # the answer's own item may be among them, or only in its own column
    answer: int
    count: int | None

    @property
    def lists_all(self) -> bool:
        """Whether the options include the one that was picked."""
        return len(self.options) == (3 if self.anchor is None else 2)

    @property
    def shown(self) -> list[int]:
        """The columns of the three items."""
        anchor = [] if self.anchor is None else [self.anchor]
        return anchor + self.options + [self.answer] * (not self.lists_all)

    def describe(self) -> str:
        header = self.listing.header
        answer, options = repr(header[self.answer]), listed(header[at] for at in self.options)
        times = "" if self.count is None else f", counts in {header[self.count]!r}"
        if self.anchor is None:
            how = "picks from" if self.lists_all else "is the odd one beside"
            return f"odd-one-out trials ({answer} {how} {options}{times})"
        how = "picks the more like it from" if self.lists_all else "is more like it than"
        return f"anchor trials (anchor in {header[self.anchor]!r}, {answer} {how} {options}{times})"


def _count_column(listing: Listing, given: Mapping[str, str]) -> int | None:
    """Not an "n" that numbers each person's trials, or a "frequency" that belongs to an item."""
    if given.get("count", "?").lower() in ("", "none"):
        return None
    column = listing.find("value" if "value" in given else "count", given)
    if column is None or {"count", "value"} & {*given}:
        return column
    name = squeezed(listing.header[column])
    table = pd.DataFrame(listing.body.codes)
    if name == "n" and len(table) > 10:
        people = np.zeros(len(table)) if listing.who is None else table[listing.who]
        numbers = pd.Series(listing.body.words.numbers[table[column]])
        are_distinct = numbers.groupby(people).nunique().sum() == len(table)
        return None if are_distinct and numbers.max() <= 2 * len(table) else column
    if name.startswith("freq") and table[column].nunique() > 1:
        keys = (table[at] for at in table if at != column and 2 * table[at].nunique() < len(table))
        if any(table[column].groupby(key).nunique().max() == 1 for key in keys):
            return None
    return column


def _item_columns(listing: Listing, free: list[int], others: list[int]) -> list[int]:
    """Those that draw on the same labels as another, and on as many."""
    sample = listing.body.keeping(slice(SAMPLE))
    labels = {at: vocabulary(sample, at) for at in free + others}

    def are_alike(one: int, other: int) -> bool:
        fewer, more = sorted([len(labels[one]), len(labels[other])])
        return one != other and 2 * fewer >= more and share_labels(labels[one], labels[other])

    return [at for at in free if len(labels[at]) > 2 and any(are_alike(at, x) for x in labels)]


def _suits(listing: Listing, options: list[int], answer: int, lists_all: bool) -> bool:
    """Whether the answers pick among these options or, if they are not all, are other items."""
    codes = listing.body.codes[:SAMPLE]
    codes = codes[codes[:, options].all(axis=1) & (codes[:, answer] != 0)]
    if not len(codes):
        return False
    share_shown = (codes[:, options] == codes[:, [answer]]).any(axis=1).mean()
    n_answers = len(distinct(codes[:, answer]))
    are_codes = 1 < n_answers <= MOST_CODES and n_answers < len(distinct(codes[:, options]))
    if lists_all:
        return bool(share_shown > 0.8 or are_codes)
    return bool(share_shown < 0.2 and not are_codes)


def _named_options(listing: Listing, free: list[int]) -> list[list[int]]:
    """Sets of columns whose names hold places, in that order. Names come before codes."""
    places = {}
    for at in free if listing.has_header else []:
        found = OPTION.fullmatch(squeezed(listing.header[at]))
        if found:
            places[at] = found[1]
    ordered = sorted(places, key=lambda at: PLACES.index(places[at]))
    names = [at for at in ordered if squeezed(listing.header[at]).endswith(("name", "label"))]
    others = [at for at in ordered if at not in names]
    return [columns for columns in (names, others, ordered) if len(columns) > 1]


def _options(
    listing: Listing, free: list[int], anchor: int | None, answer: int, given: Mapping[str, str]
) -> list[int]:
    header = listing.header
    most = 3 if anchor is None else 2
    roles = [role for role in ("item1", "item2", "item3", "other") if role in given]
    guesses = [[listing.find(role, given) or 0 for role in roles]]
    if not roles:
        guesses = [
            *_named_options(listing, free),
            [at for at in free if plays("other", header[at])],
            _item_columns(listing, free, [at for at in (anchor, answer) if at is not None]),
            free,  # in a sparse study, too few items come again to tell
        ]
    possible = [columns for columns in guesses if len(columns) in (most - 1, most)]
    if not possible:
        raise InputError(
            f"The columns of the items that {header[answer]!r} picks from are unclear. {ROW_EACH} "
            + how_to_name(*("item1", "item2", "item3")[:most])
        )
    return max(possible, key=lambda columns: _suits(listing, columns, answer, len(columns) == most))


def _unclear_task(
    listing: Listing, free: list[int], named: list[int], picked: int | None
) -> InputError:
    """With the likeliest columns filled in."""
    shown = named[:1] + (_item_columns(listing, free, named) or (free if len(free) == 3 else []))
    choice = _choice_among_three(listing, free, picked)
    if choice is not None and not named:
        shown, picked = choice
    names = [listing.header[at] for at in shown]
    if len(names) < 2:
        anchor = to_paste(columns={"anchor": ..., "chosen": ...})
        return InputError(
            f"{ROW_EACH} Name them with {to_paste(columns={'odd': ...})} or {anchor}."
        )
    answer = None if picked is None else listing.header[picked]
    odd = to_paste(layout="triplets", columns={"odd": answer or names[-1]})
    anchor = to_paste(layout="triplets", columns={"anchor": names[0], "chosen": answer or names[1]})
    return InputError(
        "The columns do not say what the task was. If the odd one out was picked, name the column "
        f"that has it, as in {odd}. If one of two was picked as more like an anchor, name those, "
        f"as in {anchor}."
    )


def _choice_among_three(
    listing: Listing, free: list[int], picked: int | None
) -> tuple[list[int], int] | None:
    """Three columns that are named as options, and another that picks among them."""
    for options in _named_options(listing, free):
        if len(options) != 3 or len(_item_columns(listing, options, [])) != 3:
            continue
        answers = _item_columns(listing, [at for at in free if at not in options], options)
        for answer in answers if picked is None else [picked, *answers]:
            if _suits(listing, options, answer, lists_all=True):
                return options, answer
    return None


def _free_columns(listing: Listing, taken: list[int | None], options: Options) -> list[int]:
    filters = {*map(squeezed, options.where)}
    return [
        at
        for at, name in enumerate(listing.header)
        if at not in (listing.who, listing.group, *taken)
        and name
        and squeezed(name) not in filters
        and (OPTION.fullmatch(squeezed(name)) or not is_bookkeeping(name))
    ]


def find_trials(listing: Listing, options: Options) -> TrialTable:
    if not 3 <= listing.body.width <= WIDEST:
        raise InputError(f"Trials need a row each, with 3 to {WIDEST} columns.")
    listing.body.check_fits_under(listing.header)
    given = options.columns
    if "odd" in given and {"anchor", "chosen"} & {*given}:
        raise InputError('columns may have "odd", or "anchor" and "chosen", but not both.')
    listing = with_people(listing, participant_column(listing, options), options)
    header = listing.header
    count = _count_column(listing, given)
    anchor = None if "odd" in given else listing.find("anchor", given)
    odd = None if "anchor" in given else listing.find("odd", given)
    role = "chosen" if odd is None else "odd"
    picked = listing.find(role, given)
    free = _free_columns(listing, [count, anchor, picked], options)
    if (anchor is None) == (odd is None):
        raise _unclear_task(listing, free, [at for at in (anchor, odd) if at is not None], picked)
    if picked is None:
        raise InputError(
            f"No column says which item was picked as more like the anchor, among "
            f"{listed((header[at] for at in free), 10)}. {how_to_name('chosen')}"
        )
    choices = _options(listing, free, anchor, picked, given)
    # A column such as "oddball" or "positive" may hold the design, and another the answer.
    rest = (header[at] for at in free if at not in choices)
    rivals = [name for name in rest if any(map(ANSWERING.fullmatch, words_of(name)))]
    if rivals and role not in given and not plays("value", header[picked]):
        raise several_columns("answer", [header[picked], *rivals], role)
    return TrialTable(listing, anchor, choices, picked, count)


def are_plainly_trials(listing: Listing, options: Options) -> bool:
    """Whether the columns' names and their items leave no doubt that these are triplets."""
    header = listing.header
    if any({*names} <= {*map(squeezed, header)} for names in COLUMNS.values()):
        return len(listing) >= len(header) or len(listing.body.text_columns()) > 2
    if len(header) > WIDEST or len(listing) < len(header):
        return False
    if not any(plays(role, name) for name in header for role in ("anchor", "odd", "chosen")):
        return False
    sample = listing.keeping(slice(SAMPLE))
    try:
        found = find_trials(sample, replace(options, selection=Selection()))
    except InputError:
        picked = next((at for at, name in enumerate(header) if plays("chosen", name)), None)
        return (
            _choice_among_three(sample, _free_columns(sample, [picked], options), picked)
            is not None
        )
    may_be_rating = plays("value", header[found.answer]) and not found.lists_all
    are_alike = len(_item_columns(sample, found.shown, [])) == 3
    return are_alike and len(listing) > 2 * len(header) + 3 and not may_be_rating
