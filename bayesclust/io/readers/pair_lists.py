"""A row for each pair, or for each rating of a pair."""

import re
from collections.abc import Mapping
from itertools import combinations

import numpy as np

from bayesclust.data.arrays import Parsed
from bayesclust.data.labels import check_item_count
from bayesclust.data.observations.base import Observations
from bayesclust.data.observations.matrix import Matrix
from bayesclust.data.observations.ratings import Ratings
from bayesclust.errors import InputError, Notice, listed
from bayesclust.io.readers.columns import (
    LongTable,
    find_column,
    how_to_name,
    identify_items,
    named_pairs,
    row_with_names,
    several_columns,
    squeezed,
)
from bayesclust.io.readers.people import group_column, with_any_groups
from bayesclust.io.readers.table import NUMBER, TOP, Table, is_index, is_text, spelling_key

WIDEST = 200  # columns; anything wider is a matrix


def _shared_vocabulary(body: Table, pair: tuple[int, int]) -> bool:
    """Whether two columns draw on one set of labels, and use them more than once."""
    first, second = ({*map(spelling_key, set(body.cells[:, column]))} - {""} for column in pair)
    return 2 * len(first & second) >= min(len(first), len(second)) > 1


def _text_columns(body: Table) -> list[int]:
    sample = body.cells[:: max(1, len(body.cells) // 200)]
    return [at for at, cells in enumerate(sample.T) if 2 * sum(map(is_text, cells)) > len(cells)]


def _with_header(table: Table, given: Mapping[str, str]) -> LongTable | None:
    """Split off the header: the last full row before the first that has a number."""
    start = row_with_names(table, given)
    if start is None:
        filled = table.filled()
        for at in np.flatnonzero(filled[:TOP] >= 3).tolist():
            if not any(map(NUMBER.fullmatch, table.cells[at])):
                start = at if start is None or not named_pairs(list(table.cells[start])) else start
            elif filled[at] == np.median(filled[at:]) or start is not None:
                break
    if start is None:
        return None
    header, body = table.split_header(start)
    # Words above the first numbers that are also items below were a row with a missing value,
    # unless the items are named like their columns: item1, item2...
    reused = len(set(header) & set(body.cells[:1000].ravel()) - {""}) > 1
    if reused and not _heads_item_columns(header, body):
        return None
    return LongTable(header, body)


def _heads_item_columns(header: list[str], body: Table) -> bool:
    text = set(_text_columns(body))
    heads_numbers = any(is_text(name) for at, name in enumerate(header) if at not in text)
    return heads_numbers and any(text.issuperset(pair) for pair in named_pairs(header))


def _without_header(table: Table) -> LongTable | None:
    """Unnamed columns are read in the usual order."""
    body = table.below(int(np.argmax(table.filled() >= 3)))
    roles = ["participant", "item1", "item2", "value"]
    return LongTable(roles[-body.cells.shape[1] :], body) if body.cells.shape[1] in (3, 4) else None


def find_pair_list(
    table: Table, given: Mapping[str, str], declared: bool
) -> tuple[LongTable, tuple[int, int]] | None:
    """Return the table and its two item columns, if it is plainly, or is declared, a pair list."""
    if table.cells.shape[1] > WIDEST and not declared:
        return None
    long = _with_header(table, given)
    headed = long is not None
    if (long := long or _without_header(table)) is None:
        return None
    first, second = (find_column(long.header, role, given) for role in ("item1", "item2"))
    if first is not None and second is not None:
        return long, (first, second)

    text = _text_columns(long.body)
    named = named_pairs(long.header)
    by_content = [
        pair for pair in combinations(text[:10], 2) if _shared_vocabulary(long.body, pair)
    ]
    if not headed:
        pairs = named if declared or by_content == named else []
    elif len(text) > 2 and len(by_content) > 2 and not find_column(long.header, "value", given):
        pairs = []  # sortings, with words for piles
    else:
        # Names alone could be a matrix's labels (item1, item2, item3), unless a value is named.
        trusted = declared or find_column(long.header, "value", given) is not None
        pairs = [pair for pair in named if pair in by_content] or by_content or named * trusted
    if len(pairs) > 1:
        names = dict.fromkeys(long.header[at] for pair in pairs for at in pair)
        raise several_columns("items", names, "item1", "item2")
    return (long, pairs[0]) if pairs else None


def _value_column(long: LongTable, given: Mapping[str, str], taken: list[int | None]) -> int:
    if (named := find_column(long.header, "value", given)) is not None:
        return named
    excluded = [*taken, *_text_columns(long.body)]
    numeric = [at for at, name in enumerate(long.header) if name and at not in excluded]
    if not numeric:
        raise InputError(f"No column of values was found. {how_to_name('value')}")
    if len(numeric) > 1:
        raise several_columns("values", [long.header[at] for at in numeric], "value")
    return numeric[0]


def _refuse_stray_rows(body: Table, cells: np.ndarray, codes: np.ndarray) -> None:
    """A total or a note reads as a pair of items that, unlike all others, are in no other pair."""
    uses = np.bincount(codes)[codes].reshape(-1, 2)
    stray = (uses == 1).all(axis=1)
    if stray.any() and stray.sum() < min(4, len(stray)) and uses[~stray].min() > 2:
        row = int(stray.argmax())
        raise InputError(
            f"Row {body.rows[row]} pairs {listed(cells[row])}, which are in no other row. If it is "
            "a note or a total, remove it."
        )


def parse_pair_list(long: LongTable, pair: tuple[int, int], given: Mapping[str, str]) -> Parsed:
    long.body.check_fits_under(long.header)
    body, who = long.body, find_column(long.header, "participant", given)
    group = find_column(long.header, "group", given)
    column = _value_column(long, given, [*pair, who, group_column(long, who, given)])
    if who is not None and squeezed(long.header[who]) == "id" and is_index(body.cells[:, who]):
        who = None  # it numbers the rows
    if is_one_each := who is None and "group" in given:
        who = group  # a matrix for each group, with no participants behind it
    if len({*pair, column, who}) < 4:
        raise InputError("The two items, the value and the participant each need their own column.")
    cells = np.column_stack([long.required(at) for at in pair])
    codes, labels, notices = identify_items(cells.ravel(), np.arange(cells.size) // 2)
    check_item_count(len(labels))
    first, second = codes.reshape(-1, 2).T

    _refuse_stray_rows(body, cells, codes)

    values, bad = body.numbers(body.cells[:, column])
    diagonal = first == second
    if len(wrong := np.flatnonzero(bad & ~diagonal)):
        raise InputError(
            f"Row {body.rows[wrong[0]]} ({listed(cells[wrong[0]])}) holds "
            f"{body.cells[wrong[0], column]!r} in column {long.header[column]!r}, which is not a "
            "finite number."
        )
    clue = None
    if re.search("dis|diff", squeezed(long.header[column])):
        clue = f"a column named {long.header[column]!r}"
    elif diagonal.any() and not values[diagonal].any():
        clue = "a zero diagonal"

    rater, participants = (np.zeros_like(first), ()) if who is None else long.participants(who)
    kept = ~diagonal & ~np.isnan(values)
    rater, first, second, values = rater[kept], first[kept], second[kept], values[kept]
    by = "" if who is None else f", by {long.header[who]!r}"
    layout = f"pair list (values in {long.header[column]!r}{by})"
    observations: Observations = Ratings(labels, participants, rater, first, second, values)
    rows = body.rows[kept]
    if who is None and len(np.unique(first * len(labels) + second)) == len(first):
        matrix, rows = np.full((len(labels),) * 2, np.nan), np.zeros((len(labels),) * 2, dtype=int)
        matrix[first, second], rows[first, second] = values, body.rows[kept]
        observations = Matrix(labels, (), matrix)
    elif who is None:
        text = (
            "Some pairs are listed more than once, and each row was counted as one rating. If a "
            f"column names the participants, it was not recognised. {how_to_name('participant')}"
        )
        notices += (Notice("anonymous-repeats", text),)
    elif is_one_each and observations.n_repeats():
        raise InputError(
            "Some pairs are listed more than once in a group, and no column of participants was "
            f"recognised. {how_to_name('participant')}"
        )
    parsed = Parsed(observations, layout, clue, rows=rows.ravel(), notices=notices)
    if who is None or (group in (column, *pair) and "group" not in given):
        return parsed
    return with_any_groups(parsed, long, who, group, given)
