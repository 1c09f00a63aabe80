"""Which columns of a table of trials show the items, and which holds the answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesclust.errors import InputError, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.columns import (
    SHOWN,
    LongTable,
    find_column,
    how_to_name,
    is_bookkeeping,
    plays,
    several_columns,
    squeezed,
    words_of,
)
from bayesclust.reading.groups import group_column
from bayesclust.reading.item_columns import share_vocabulary
from bayesclust.reading.options import Options
from bayesclust.reading.table import Table
from bayesclust.reading.trial_header import WIDEST, named_row, with_header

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
ROW_EACH = "Triplets need a row for each trial, with a column for each of its three items."


@dataclass(frozen=True)
class TrialTable:
    long: LongTable
    anchor: int | None  # None where the odd one out is picked
    options: list[int]  # the answer's own item may be among them, or only in its own column
    answer: int
    who: int | None
    group: int | None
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
        header = self.long.header
        answer, options = repr(header[self.answer]), listed(header[at] for at in self.options)
        times = "" if self.count is None else f", counts in {header[self.count]!r}"
        if self.anchor is None:
            how = "picks from" if self.lists_all else "is the odd one beside"
            return f"odd-one-out trials ({answer} {how} {options}{times})"
        how = "picks the more like it from" if self.lists_all else "is more like it than"
        return f"anchor trials (anchor in {header[self.anchor]!r}, {answer} {how} {options}{times})"


def _participant_column(header: list[str], given: Mapping[str, str]) -> int | None:
    if (column := find_column(header, "participant", given)) is not None:
        return column
    names = enumerate(map(squeezed, header))  # as NEXT and Salmon have them
    return next((at for at, name in names if name in ("puid", "participantuid")), None)


def _count_column(long: LongTable, who: int | None, given: Mapping[str, str]) -> int | None:
    """Not an "n" that numbers each person's trials, or a "frequency" that belongs to an item."""
    if given.get("count", "?").lower() in ("", "none"):
        return None
    column = find_column(long.header, "value" if "value" in given else "count", given)
    if column is None or {"count", "value"} & {*given}:
        return column
    name, table = squeezed(long.header[column]), pd.DataFrame(long.body.cells)
    if name == "n" and len(table) > 10:
        people = table[who] if who is not None else np.zeros(len(table))
        numbers = pd.to_numeric(table[column], errors="coerce")
        are_distinct = numbers.groupby(people).nunique().sum() == len(table)
        return None if are_distinct and numbers.max() <= 2 * len(table) else column
    if name.startswith("freq") and table[column].nunique() > 1:
        keys = (table[at] for at in table if at != column and 2 * table[at].nunique() < len(table))
        if any(table[column].groupby(key).nunique().max() == 1 for key in keys):
            return None
    return column


def _item_columns(long: LongTable, free: list[int], others: list[int]) -> list[int]:
    """Those that draw on the same labels as another, and on as many."""
    sample = long.body.keeping(slice(SAMPLE))
    sizes = {at: len({*sample.cells[:, at]}) for at in free + others}

    def are_alike(one: int, other: int) -> bool:
        is_even = 2 * min(sizes[one], sizes[other]) >= max(sizes[one], sizes[other])
        return one != other and is_even and share_vocabulary(sample, (one, other))

    return [at for at in free if sizes[at] > 2 and any(are_alike(at, x) for x in sizes)]


def _suits(long: LongTable, options: list[int], answer: int, lists_all: bool) -> bool:
    """Whether the answers pick among these options or, if they are not all, are other items."""
    cells = long.body.cells[:SAMPLE]
    answers, shown = cells[:, answer], cells[:, options]
    is_shown = (shown == answers[:, None]).any(axis=1).mean()
    are_codes = len({*answers}) <= MOST_CODES and len({*answers}) < len({*shown.flat})
    return bool(is_shown > 0.8 or are_codes if lists_all else is_shown < 0.2 and not are_codes)


def _options(
    long: LongTable, free: list[int], anchor: int | None, answer: int, given: Mapping[str, str]
) -> list[int]:
    header, most = long.header, 3 if anchor is None else 2
    roles = [role for role in ("item1", "item2", "item3", "other") if role in given]
    stated = [find_column(header, role, given) or 0 for role in roles]
    places = {at: found[1] for at in free if (found := OPTION.fullmatch(squeezed(header[at])))}
    by_name = sorted(places, key=lambda at: PLACES.index(places[at]))
    guesses = [
        by_name * (len(by_name) > 1 and not header[0].isdecimal()),
        [at for at in free if plays("other", header[at])],
        _item_columns(long, free, [at for at in (anchor, answer) if at is not None]),
        free,  # in a sparse study, too few items come again to tell
    ]
    possible = [own for own in ([stated] if stated else guesses) if len(own) in (most - 1, most)]
    if not possible:
        raise InputError(
            f"The columns of the items that {header[answer]!r} picks from are unclear. {ROW_EACH} "
            + how_to_name(*("item1", "item2", "item3")[:most])
        )
    return max(possible, key=lambda own: _suits(long, own, answer, len(own) == most))


def _unclear_task(names: list[str], answer: str | None) -> InputError:
    """With the likeliest columns filled in."""
    if len(names) < 2:
        anchor = to_paste(columns={"anchor": ..., "chosen": ...})
        return InputError(
            f"{ROW_EACH} Name them with {to_paste(columns={'odd': ...})} or {anchor}."
        )
    return InputError(
        "The columns do not say what the task was. If the odd one out was picked, name the column "
        f"that has it, as in {to_paste(columns={'odd': answer or names[-1]})}. If one of two was "
        "picked as more like an anchor, name those, as in "
        f"{to_paste(columns={'anchor': names[0], 'chosen': answer or names[1]})}."
    )


def find_trials(table: Table, options: Options) -> TrialTable:
    long, given = with_header(table, options.columns), options.columns
    header, who = long.header, _participant_column(long.header, given)
    count, group = _count_column(long, who, given), group_column(long, who, given)
    if "odd" in given and {"anchor", "chosen"} & {*given}:
        raise InputError('columns may have "odd", or "anchor" and "chosen", but not both.')
    anchor = None if "odd" in given else find_column(header, "anchor", given)
    odd = None if "anchor" in given else find_column(header, "odd", given)
    role = "chosen" if odd is None else "odd"
    picked, filters = find_column(header, role, given), {*map(squeezed, options.where)}
    free = [
        at
        for at, name in enumerate(header)
        if at not in (who, group, count, anchor, picked)
        and name
        and squeezed(name) not in filters
        and (OPTION.fullmatch(squeezed(name)) or not is_bookkeeping(name))
    ]
    if (anchor is None) == (odd is None):
        named = [at for at in (anchor, odd) if at is not None]
        shown = named[:1] + (_item_columns(long, free, named) or free * (len(free) == 3))
        names = [header[at] for at in shown]
        raise _unclear_task(names, None if picked is None else header[picked])
    if picked is None:
        raise InputError(
            f"No column says which item was picked as more like the anchor, among "
            f"{listed((header[at] for at in free), 10)}. {how_to_name('chosen')}"
        )
    choices = _options(long, free, anchor, picked, given)
    # A column such as "oddball" or "positive" may hold the design, and another the answer.
    rest = (header[at] for at in free if at not in choices)
    rivals = [name for name in rest if any(map(ANSWERING.fullmatch, words_of(name)))]
    if rivals and role not in given and not plays("value", header[picked]):
        raise several_columns("answer", [header[picked], *rivals], role)
    return TrialTable(long, anchor, choices, picked, who, group, count)


def are_plainly_trials(table: Table, options: Options) -> bool:
    """Whether the columns' names and their items leave no doubt that these are triplets."""
    n_rows, n_columns = table.cells.shape
    if n_columns > WIDEST or n_rows <= n_columns or "value" in options.columns:
        return False
    try:
        found = named_row(table, {}) is not None and find_trials(table, options)
    except InputError:
        return False
    if not found:
        return False
    names = {squeezed(found.long.header[at]) for at in found.shown}
    if names in ({"anchor", "chosen", "other"}, {"item1", "item2", "odd"}):
        return True
    may_be_rating = plays("value", found.long.header[found.answer]) and not found.lists_all
    are_alike = len(_item_columns(found.long, found.shown, [])) == 3
    return are_alike and n_rows > 2 * n_columns + 4 and not may_be_rating
