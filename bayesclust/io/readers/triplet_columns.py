"""Which columns of a table of trials show the items, and which holds the answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bayesclust.errors import InputError, listed
from bayesclust.io.readers.columns import (
    SHOWN,
    LongTable,
    find_column,
    how_to_name,
    is_bookkeeping,
    plays,
    several_columns,
    squeezed,
)
from bayesclust.io.readers.groups import group_column
from bayesclust.io.readers.item_columns import share_vocabulary
from bayesclust.io.readers.options import Options, to_paste
from bayesclust.io.readers.table import TOP, Table, to_number

WIDEST = 200  # columns
# The names of a trial's options end in their places, which also give their order.
PLACES = [
    *("0", "1", "a", "i", "left", "first"),
    *("2", "b", "j", "middle", "second"),
    *("3", "c", "k", "right", "third"),
]
_PLACE = "|".join(PLACES)
OPTION = re.compile(f"(?:{SHOWN}|option|opt|choice|alt|alternative)?({_PLACE})(?:{SHOWN}|option)?")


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
        names = [repr(self.long.header[at]) for at in self.options]
        answer, options = repr(self.long.header[self.answer]), " and ".join(names)
        if self.anchor is None:
            among = (
                f"picks from {', '.join(names)}" if self.lists_all else f"is odd beside {options}"
            )
            text = f"odd-one-out trials ({answer} {among}"
        else:
            rival = f"picks from {options} the more" if self.lists_all else f"beats {options} as"
            text = f"anchor trials ({answer} {rival} like {self.long.header[self.anchor]!r}"
        return (
            text + ("" if self.count is None else f", {self.long.header[self.count]!r} times") + ")"
        )


def _named_row(table: Table, given: Mapping[str, str]) -> int | None:
    """The first row with a role's name that is no item, as it would be if it recurred below."""
    wanted = {*map(squeezed, given.values())}
    for at, row in enumerate(table.cells[:TOP]):
        for column, cell in enumerate(row if (row != "").sum() >= 3 else ()):
            if squeezed(cell) in wanted or any(plays(x, cell) for x in ("anchor", "odd", "chosen")):
                again = table.cells[table.cells[:, column] == cell]
                if (again == row).all():
                    return at
    return None


def _with_header(table: Table, given: Mapping[str, str]) -> LongTable:
    """Columns without names go by their numbers."""
    if not 3 <= table.cells.shape[1] <= WIDEST or table.filled().max() < 3:
        raise InputError(f"Trials need a row each, with 3 to {WIDEST} columns.")
    if (start := _named_row(table, given)) is None:
        rest = table.below(start := int(np.argmax(table.filled() >= 3)))
        below = rest.cells[(rest.cells != rest.cells[0]).any(axis=1)]
        if sum(cell in own for cell, own in zip(rest.cells[0], below.T, strict=True) if cell) > 1:
            return LongTable([str(at + 1) for at in range(rest.cells.shape[1])], rest)
    long = LongTable(*table.split_header(start)).without_more_headers()
    long.body.check_fits_under(long.header)
    return long


def _count_column(long: LongTable, given: Mapping[str, str]) -> int | None:
    """One called "n" may number the trials."""
    column = find_column(long.header, "value" if "value" in given else "count", given)
    if column is None or {"count", "value"} & {*given}:
        return column
    steps = np.diff([*map(to_number, long.body.cells[:1000, column])])
    return None if 4 * (steps == 1).sum() > 3 * len(steps) else column


def _item_columns(long: LongTable, free: list[int], others: list[int]) -> list[int]:
    """Those that draw on the same labels as another, and on as many."""
    sample = long.body.keeping(slice(5000))
    sizes = {at: len({*sample.cells[:, at]}) for at in free + others}

    def are_alike(one: int, other: int) -> bool:
        is_even = 2 * min(sizes[one], sizes[other]) >= max(sizes[one], sizes[other])
        return one != other and is_even and share_vocabulary(sample, (one, other))

    return [at for at in free if sizes[at] > 2 and any(are_alike(at, x) for x in sizes)]


def _options(
    long: LongTable, free: list[int], anchor: int | None, answer: int, given: Mapping[str, str]
) -> list[int]:
    header, most = long.header, 3 if anchor is None else 2
    roles = [role for role in ("item1", "item2", "item3", "other") if role in given]
    stated = [find_column(header, role, given) or 0 for role in roles]
    places = {at: found[1] for at in free if (found := OPTION.fullmatch(squeezed(header[at])))}
    by_name = sorted(places, key=lambda at: PLACES.index(places[at]))
    alike = _item_columns(long, free, [at for at in (anchor, answer) if at is not None])
    other = [at for at in free if plays("other", header[at])]
    guesses = [by_name * (len(by_name) > 1 and not header[0].isdecimal()), alike, other]
    for options in [stated] if stated else guesses:
        if len(options) in (most - 1, most):
            return options
    raise InputError(
        f"The columns of the items to choose from are unclear. Beside {header[answer]!r} there "
        f"must be {most}, or {most - 1} if it has the picked item to itself. "
        + how_to_name(*("item1", "item2", "item3")[:most])
    )


def _unclear_task(names: list[str], answer: str | None) -> InputError:
    """With the likeliest columns filled in."""
    first, *_, last = names if len(names) > 1 else [..., ...]
    second = names[1] if len(names) > 2 else ...
    return InputError(
        "The columns do not say what the task was. If the odd one out was picked, name the column "
        f"that has it, as in {to_paste(columns={'odd': answer or last})}. If one of two was picked "
        "as more like an anchor, name those, as in "
        f"{to_paste(columns={'anchor': first, 'chosen': answer or second})}."
    )


def find_trials(table: Table, options: Options) -> TrialTable:
    long, given = _with_header(table, options.columns), options.columns
    header = long.header
    who, count = find_column(header, "participant", given), _count_column(long, given)
    group = group_column(long, who, given)
    anchor = None if "odd" in given else find_column(header, "anchor", given)
    odd = None if "anchor" in given else find_column(header, "odd", given)
    chosen = None if "odd" in given else find_column(header, "chosen", given)
    if "odd" in given and {"anchor", "chosen"} & {*given}:
        raise InputError('columns may have "odd", or "anchor" and "chosen", but not both.')
    filters = {*map(squeezed, options.where)}
    free = [
        at
        for at, name in enumerate(header)
        if at not in (who, group, count, anchor, odd, chosen)
        and name
        and squeezed(name) not in filters
        and (OPTION.fullmatch(squeezed(name)) or not is_bookkeeping(name))
    ]
    if (anchor is None) == (odd is None):
        names = [header[at] for at in [anchor, *_item_columns(long, free, [])] if at is not None]
        answer = next((header[at] for at in (odd, chosen) if at is not None), None)
        raise _unclear_task(names, answer)
    if odd is not None and chosen is not None:
        raise several_columns("odd one that was picked", [header[odd], header[chosen]], "odd")
    if (picked := chosen if odd is None else odd) is None:
        raise InputError(
            f"No column says which item was picked as more like the anchor, among "
            f"{listed((header[at] for at in free), 10)}. {how_to_name('chosen')}"
        )
    choices = _options(long, free, anchor, picked, given)
    return TrialTable(long, anchor, choices, picked, who, group, count)


def are_plainly_trials(table: Table, options: Options) -> bool:
    """Whether the columns' names and their items leave no doubt that these are triplets."""
    n_rows, n_columns = table.cells.shape
    if n_columns > WIDEST or n_rows <= 2 * n_columns + 4 or _named_row(table, {}) is None:
        return False
    try:
        found = find_trials(table, options)
    except InputError:
        return False
    rest = [name for at, name in enumerate(found.long.header) if at != found.answer]
    is_rated = any(plays("value", name) for name in rest) or "value" in options.columns
    return not is_rated and len(_item_columns(found.long, found.shown, [])) == 3
