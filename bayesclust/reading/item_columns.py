"""Find the header of a table with a pair in each row, and the two columns that name the pair."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from bayesclust.errors import InputError, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.columns import (
    LongTable,
    find_column,
    is_summary,
    named_pairs,
    plays,
    row_with_names,
    row_with_role,
)
from bayesclust.reading.pair_names import split_pairs
from bayesclust.reading.rows import skipped_summaries
from bayesclust.reading.table import (
    NUMBER,
    TOP,
    NoRows,
    Table,
    is_missing,
    is_text,
    spelling_key,
    to_number,
)

WIDEST = 400  # columns; anything wider is a matrix
# For a list so sparse that its labels do not recur, and so cannot show the separator.
SEPARATORS = (" vs. ", " vs ", " - ", " and ", *"_-/|,;:& ")


@dataclass(frozen=True)
class PairTable:
    long: LongTable
    pair: tuple[int, int]

    @property
    def names(self) -> list[str]:
        return [self.long.header[at] for at in self.pair]

    @property
    def items_in(self) -> str:
        """For the line that says what was read."""
        is_usual = [name.casefold() for name in self.names] == ["item1", "item2"]
        return (
            "" if is_usual else f"items in {' and '.join(map(repr, dict.fromkeys(self.names)))}, "
        )

    def without_other_rows(self) -> "PairTable":
        """A log has rows for instructions and pauses, which name no item. Nor does a total."""
        codes, distinct = pd.factorize(self.long.body.cells[:, self.pair].ravel())
        is_gap = np.array([cell.casefold() in ("", "na", "null", "nan") for cell in distinct])
        is_trial = ~is_gap[codes].reshape(-1, 2).all(axis=1)
        if not is_trial.any():
            raise NoRows(f"No row names an item in {listed(dict.fromkeys(self.names))}.")
        long = self.long.keeping(is_trial)
        last = {*long.body.cells[-1, self.pair]} - {""}
        if (
            len(last) == 1
            and is_summary(*last)
            and not last & {*long.body.cells[:-1, self.pair].flat}
        ):
            long = LongTable(
                long.header, long.body.keeping(slice(-1)).noting(skipped_summaries(last))
            )
        return replace(self, long=long)


def share_vocabulary(body: Table, pair: tuple[int, int]) -> bool:
    """Whether two columns draw on one set of labels, and use them more than once."""
    first, second = ({*map(spelling_key, set(body.cells[:, column]))} - {""} for column in pair)
    return 2 * len(first & second) >= min(len(first), len(second)) > 1


def _numbers_raters(table: Table, at: int) -> bool:
    """Whether this row is a header such as "word 1, word 2, 1, 2, 3"."""
    numbers = np.array([to_number(cell) for cell in table.cells[at] if NUMBER.fullmatch(cell)])
    words = set(filter(is_text, table.cells[at]))
    counts_up = len(numbers) > 1 and (np.diff(numbers) > 0).all() and not (numbers % 1).any()
    return bool(counts_up and len(words) > 1 and not words & set(table.cells[at + 1 :, :9].flat))


def _was_title(table: Table, earlier: int, later: int) -> bool:
    """Of two rows of words, whether the later is the header, and not a row of data in words."""
    first, second = (list(filter(None, table.cells[at])) for at in (earlier, later))
    if named_pairs(first) or len(first) > len(second) + 2 or len({*second}) < len(second):
        return False
    others = np.delete(table.cells[earlier + 1 : 1000], later - earlier - 1, axis=0)
    return (
        len({*second} & {*others.flat}) < 2
        or bool(named_pairs(second))
        or (others == table.cells[later]).all(axis=1).any()
    )


def _with_header(table: Table, given: Mapping[str, str]) -> LongTable | None:
    """Split off the header: the last full row before the first that has a number."""
    start = row_with_names(table, given)
    if start is None:
        filled = table.filled()
        for at in np.flatnonzero(filled[:TOP] >= 3).tolist():
            if not any(NUMBER.fullmatch(cell.removesuffix("%")) for cell in table.cells[at]):
                start = at if start is None or _was_title(table, start, at) else start
            elif start is None and filled[at] == filled.max() > 3 and _numbers_raters(table, at):
                return LongTable(*table.split_header(at))
            elif filled[at] == np.median(filled[at:]) or start is not None:
                break
    if start is None or start == len(table.cells) - 1:
        return None
    header, body = table.split_header(start)
    # Words above the first numbers that are also items below were a row with a missing value,
    # unless the items are named like their columns: item1, item2...
    reused = len(set(filter(is_text, header)) & set(body.cells[:1000].ravel())) > 1
    if reused and not _heads_item_columns(header, body):
        return None
    return LongTable(header, body)


def _heads_item_columns(header: list[str], body: Table) -> bool:
    text = set(body.text_columns())
    heads_numbers = any(is_text(name) for at, name in enumerate(header) if at not in text)
    return heads_numbers and any(text.issuperset(pair) for pair in named_pairs(header))


def _without_header(table: Table) -> LongTable | None:
    """Unnamed columns are read in the usual order."""
    body = table.below(int(np.argmax(table.filled() >= 3)))
    width = body.cells.shape[1]
    if width > 3 and body.text_columns() == [0, 1] and any(map(NUMBER.fullmatch, body.cells[:, 2])):
        return LongTable(["item1", "item2", *(f"column {at + 1}" for at in range(2, width))], body)
    roles = ["participant", "item1", "item2", "value"]
    return LongTable(roles[-width:], body) if width in (3, 4) else None


def find_pairs(table: Table, given: Mapping[str, str], declared: bool) -> PairTable | None:
    """If the table plainly has, or is declared to have, a pair in each row."""
    if table.cells.shape[1] > WIDEST and not declared:
        return None
    found = None if "pair" in given else _in_two_columns(table, given, declared)
    return found or _in_one_column(table, given, declared)


def _in_two_columns(table: Table, given: Mapping[str, str], declared: bool) -> PairTable | None:
    long = _with_header(table, given)
    headed = long is not None
    if (long := long or _without_header(table)) is None:
        return None
    first, second = (find_column(long.header, role, given) for role in ("item1", "item2"))
    if first is not None and second is not None:
        return PairTable(long, (first, second))

    text, named = long.body.text_columns(), named_pairs(long.header)
    by_content = [
        pair
        for pair in dict.fromkeys([*combinations(text[:10], 2), *named])
        if {*pair} <= {*text} and share_vocabulary(long.body, pair)
    ]
    has_value = "value" in given or any(plays("value", name) for name in long.header)
    if not headed:
        is_one_column = len(text) == 1 and long.body.cells.shape[1] == 3
        pairs = named if (declared and not is_one_column) or by_content == named else []
    elif len(text) > 2 and len(by_content) > 2 and not has_value and not declared:
        pairs = []  # sortings, with words for piles
    else:
        # Names alone could be a matrix's labels (item1, item2, item3), unless a value is named.
        trusted = declared or has_value
        pairs = [pair for pair in named if pair in by_content] or by_content or named * trusted
    if len(pairs) > 1:
        choices = [
            to_paste(columns={"item1": long.header[one], "item2": long.header[other]})
            for one, other in pairs[:3]
        ]
        names = dict.fromkeys(long.header[at] for pair in pairs for at in pair)
        raise InputError(
            f"The items could be in any of the columns {listed(names, 10)}. Say which, as in "
            f"{' or '.join(choices)}."
        )
    return PairTable(long, pairs[0]) if pairs else None


def _in_one_column(table: Table, given: Mapping[str, str], declared: bool) -> PairTable | None:
    """Cells such as "cup_mug" become two columns."""
    start = row_with_role(table, "pair", given)
    if start is None and not declared:
        return None
    if start is None:
        filled = table.filled()
        start = int(np.argmax(filled >= np.median(filled)))
    if table.cells.shape[1] in (2, 3) and any(map(NUMBER.fullmatch, table.cells[start])):
        long = LongTable(["participant", "pair", "value"][-table.cells.shape[1] :], table)
        long = long.keeping(slice(start, None))
    else:
        long = LongTable(*table.split_header(start))
    named = find_column(long.header, "pair", given)
    for at in long.body.text_columns()[:10] if named is None else [named]:
        codes, cells = pd.factorize(long.body.cells[:, at])
        halves = _halves(list(cells), is_named=named is not None and declared)
        unsplit = [cell for cell, own in zip(cells, halves, strict=True) if own is None]
        if unsplit and ("pair" in given or 2 * len(unsplit) < len(cells)):
            raise InputError(
                f"Column {long.header[at]!r} holds {listed(unsplit)}, which could not be split "
                "into two items that occur in other pairs too."
            )
        if not unsplit:
            both = np.array(halves, dtype=object)[codes]
            grid = np.column_stack([long.body.cells[:, :at], both, long.body.cells[:, at + 1 :]])
            header = [*long.header[: at + 1], *long.header[at:]]
            body = replace(long.body, cells=grid, lengths=long.body.lengths + 1)
            return PairTable(LongTable(header, body), (at, at + 1))
    return None


def _halves(cells: list[str], is_named: bool) -> list[tuple[str, ...] | None]:
    found: dict[int, tuple[str, ...]] = {
        at: ("", "") for at, x in enumerate(cells) if is_missing(x)
    }
    rest = {at: cell for at, cell in enumerate(cells) if at not in found}
    found |= (family := split_pairs(cells))
    if len(found) < len(cells) and (family or is_named):
        for separator in SEPARATORS:
            split = {at: tuple(map(str.strip, cell.split(separator))) for at, cell in rest.items()}
            if all(len(own) == 2 and own == family.get(at, own) for at, own in split.items()):
                found |= split
                break
    return [found.get(at) for at in range(len(cells))]
