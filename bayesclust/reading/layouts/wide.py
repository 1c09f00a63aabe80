"""A row for each participant, and a column for each pair, as surveys export them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from bayesclust.data.labels import check_item_count
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.ratings import Ratings
from bayesclust.errors import InputError, Note, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.answers import answers, how_to_recode
from bayesclust.reading.columns import (
    LongTable,
    find_column,
    identify_pairs,
    plays,
    skipped_columns,
    squeezed,
    words_of,
)
from bayesclust.reading.direction import column_clues
from bayesclust.reading.groups import group_column, with_any_groups
from bayesclust.reading.layouts.sortings import could_be_piles
from bayesclust.reading.options import BY_ROW, Options
from bayesclust.reading.pair_names import FEWEST, Pairs, split_pairs
from bayesclust.reading.rows import (
    chosen_rows,
    is_survey_status,
    refuse_practice,
    rows_where,
    without_summaries,
)
from bayesclust.reading.table import TOP, Table, is_text, spelling_key
from bayesclust.reading.tasks import other_columns

HEADER_ROWS = 3
TRY_OUTS = {"preview", "surveypreview", "surveytest", "spam", "practice"}


def parse_wide(table: Table, options: Options) -> Parsed | None:
    """None if no row of the header names pairs."""
    table = _with_corner(table)
    if (found := _find_header(table, options)) is None:
        return None
    start, families = found
    wording = list(table.cells[start])
    pairs = _chosen_family(families, table, start, options)
    long = _under_one_header(table, start, pairs, options)
    header, columns = long.header, sorted(pairs)
    others = [at for at in range(len(header)) if at not in pairs]
    named = [at for at in others if plays("participant", header[at])] or others
    names = long.body.cells[:, named[0]] if named else np.full(len(long.body.cells), "", object)
    long = without_summaries(long, names, columns)
    who = _participant_column(long, pairs, options)
    long = chosen_rows(long, who, group_column(long, who, options.columns), options)
    long.body.check_fits_under(header)
    long.body.check_lengths(columns[-1] + 1)

    items = np.array([pairs[at] for at in columns], dtype=object)
    (first, second), labels, notes = identify_pairs(items)
    check_item_count(len(labels))
    cells = long.body.cells[:, columns]
    # "A-B" could be a morph or a blend, but "A vs B" is a pair.
    is_worded = bool(words_of(_around(wording[columns[0]], items[0])))
    is_grid = (first == second).any() and not is_text(labels[0])  # Q1_1_1, Q1_1_2...
    if not options.layout and (is_grid or (not is_worded and could_be_piles(cells))):
        raise InputError(
            f"Columns such as {wording[columns[0]]!r} could be pairs that were rated or items that "
            f"were sorted. Pass {to_paste(layout='wide')} or {to_paste(layout=BY_ROW)}."
        )
    taken = [who, *(at for family in families for at in family)]
    # People's other answers may mention practice, so only the survey's own marks count.
    plain = [
        at
        for at, own in enumerate(long.body.cells.T)
        if not (TRY_OUTS & {*map(squeezed, {*own})} or is_survey_status(header[at], header))
    ]
    refuse_practice(long, None, [*taken, *plain], options)
    values, bad = answers(long.body, cells, options.recode)
    advice = how_to_recode(cells[bad], layout="wide")
    long.body.refuse_text(cells, bad, [wording[at] for at in columns], advice)

    rater, people = np.arange(len(cells)), tuple(str(at + 1) for at in range(len(cells)))
    if who is not None:
        rater, people = long.participants(who)
    row, column = np.nonzero(~np.isnan(values) & (first != second))
    described = [*taken, group_column(long, who, options.columns)]
    by = f", by {header[who]!r}" if who is not None and header[who] else ""
    unused = [name for at, name in enumerate(wording) if at not in taken]
    parsed = Parsed(
        Ratings(labels, people, rater[row], first[column], second[column], values[row, column]),
        f"wide ratings (a column per pair, such as {wording[columns[0]][:80]!r}{by})",
        column_clues(_around(wording[columns[0]], items[0]), wording[columns[0]]),
        rows=long.body.rows[row],
        other_columns=other_columns(long, row, described, options),
        notes=(*long.body.notes, *notes, *_left_out(unused, labels)),
        participant_column="" if who is None else header[who],
    )
    group = find_column(header, "group", options.columns)
    return with_any_groups(parsed, long, rater, group, options)


def _with_corner(table: Table) -> Table:
    """R writes no name above the rows' names."""
    header = table.cells[0]
    if header[-1] or not all(header[:-1]) or not all(table.cells[1:, -1]):
        return table
    return replace(table, cells=np.vstack([np.roll(header, 1), table.cells[1:]]))


def _find_header(table: Table, options: Options) -> tuple[int, list[Pairs]] | None:
    """The row that names the pairs, by words if any does, and each family of such names in it."""
    full = (at for at, row in enumerate(table.cells[:TOP]) if sum(map(is_text, row)) >= FEWEST)
    by_numbers = None
    for at in islice(full, HEADER_ROWS):
        names = list(table.cells[at])
        if 2 * len({*names} & {*table.cells[at + 1 :, 0]}) > len(names):
            return None  # a matrix
        families = []
        while family := split_pairs(names):
            families.append(family)
            names = [name * (column not in family) for column, name in enumerate(names)]
        if families and (options.layout or _is_plain(families[0], table.cells[at + 1 :])):
            if any(is_text(one) for one, _ in families[0].values()):
                return at, families
            by_numbers = by_numbers or (at, families)
    return by_numbers


def _is_plain(pairs: Pairs, below: np.ndarray) -> bool:
    """Whether the pairs are many for their items, and are not the labels of a bare matrix."""
    n_items = len({label.casefold() for pair in pairs.values() for label in pair})
    is_square = len(below) == len(pairs) == below.shape[1] and (below == below.T).all()
    return 2 * len(pairs) >= 3 * n_items - 2 and not is_square


def _chosen_family(families: list[Pairs], table: Table, start: int, options: Options) -> Pairs:
    """Blocks of a survey ask about different pairs. Two measures, such as times, share them."""
    blocks: list[Pairs] = []
    for family in sorted(families, key=min):
        own = {frozenset(map(spelling_key, pair)) for pair in family.values()}
        for block in blocks:
            others = {frozenset(map(spelling_key, pair)) for pair in block.values()}
            if not own & others and frozenset.union(*own) & frozenset.union(*others):
                block.update(family)
                break
        else:
            blocks.append(dict(family))
    names = list(table.cells[start])
    if "value" in options.columns:
        short = list(table.cells[start - 1]) if start else []
        column = find_column([*names, *short], "value", options.columns) or 0
        column %= len(names)
        blocks = [block for block in blocks if column in block]
        if not blocks:
            raise InputError(f"Column {options.columns['value']!r} names no pair.")
    if len(blocks) > 1:
        choices = [to_paste(columns={"value": names[min(block)]}) for block in blocks[:3]]
        raise InputError(
            f"There are {len(blocks)} sets of columns that name pairs. Choose a set by any of its "
            f"columns: {' or '.join(choices)}."
        )
    return blocks[0]


def _under_one_header(table: Table, start: int, pairs: Pairs, options: Options) -> LongTable:
    """The other columns go by their short names, which are in the row above if there is one."""
    header, filled = table.cells[start].copy(), table.filled()
    if start:
        above = table.cells[start - 1]
        has_short_names = filled[start - 1] >= filled[start] - 1
        is_renamed = (above != "") & (has_short_names | (header == ""))
        is_renamed[list(pairs)] = False
        header[is_renamed] = above[is_renamed]
    single = table.keeping(slice(start, None))
    body = single.keeping((single.cells != single.cells[0]).any(axis=1))
    if not len(body.cells):
        raise InputError(f"There are no data under the header in row {single.rows[0]}.")
    body = LongTable(list(header), body).without_more_headers().body
    single = single.keeping(np.isin(single.rows, [single.rows[0], *body.rows]))
    single = replace(single, cells=np.vstack([header, single.cells[1:]]), notes=())
    return LongTable(list(header), rows_where(single, options).keeping(slice(1, None)))


def _participant_column(long: LongTable, pairs: Pairs, options: Options) -> int | None:
    """Each row is a person anyway, so a column with gaps is passed over."""
    if "participant" in options.columns:
        return find_column(long.header, "participant", options.columns)
    is_full = (long.body.cells != "").all(axis=0)
    header = [name * bool(is_full[at] and at not in pairs) for at, name in enumerate(long.header)]
    if (who := find_column(header, "participant", {})) is not None:
        return who
    if "responseid" in (names := [*map(squeezed, header)]):
        return names.index("responseid")
    first = long.body.cells[:, 0]
    return 0 if min(pairs) == 1 and is_full[0] and len({*first}) == len(first) else None


def _around(name: str, items: Sequence[str]) -> str:
    for item in sorted(items, key=len, reverse=True):
        name = name.replace(item, " ", 1)
    return name.casefold()


def _left_out(names: list[str], labels: Sequence[str]) -> Iterator[Note]:
    """A pair's column that is worded differently, or has a slip, must not vanish."""
    if not (words := [label for label in labels if is_text(label)]):
        return
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    item = re.compile(rf"(?<![^\W_])({pattern})(?![^\W_])", re.IGNORECASE)
    suspects = [name for name in names if item.search(name)]
    reason = f"it mentions an item, but is not worded as a pair of {listed(labels, 3)}"
    yield from skipped_columns(suspects, reason)
