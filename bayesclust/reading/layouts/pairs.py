"""A row for each pair, or for each rating of a pair."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.data.labels import MIN_ITEMS, check_item_count
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.base import Responses
from bayesclust.data.responses.matrix import Matrix
from bayesclust.data.responses.ratings import Ratings
from bayesclust.errors import InputError, Note, Remark, counted, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.answers import answers, how_to_recode
from bayesclust.reading.columns import (
    LongTable,
    find_column,
    how_to_name,
    identify_pairs,
    is_bookkeeping,
    plays,
    squeezed,
)
from bayesclust.reading.direction import column_clues
from bayesclust.reading.groups import group_column, with_any_groups
from bayesclust.reading.item_columns import PairTable
from bayesclust.reading.layouts.confusions import COUNT
from bayesclust.reading.options import Options
from bayesclust.reading.rows import chosen_rows, how_to_avoid, refuse_practice
from bayesclust.reading.table import Table, spelling_key
from bayesclust.reading.tasks import other_columns
from bayesclust.reading.value_column import participant_column, value_column

Taken = Collection[int | None]


def parse_pair_list(found: PairTable, options: Options) -> Parsed:
    found.long.body.check_fits_under(found.long.header)
    found, given = found.without_other_rows(), options.columns
    long, pair = found.long, found.pair
    who, group = participant_column(long, options), find_column(long.header, "group", given)
    if is_one_each := who is None and "group" in given:
        who = group  # a matrix for each group, with no participants behind it
    long = chosen_rows(long, who, group_column(long, who, given), options)
    found = replace(found, long=long)
    condition = _condition_column(long, options) if who is None else None
    column = value_column(found, who, [*pair, who, group_column(long, who, given)], options)
    if len({*pair, column, who}) < 4:
        raise InputError("The two items, the value and the participant each need their own column.")
    taken = [*pair, column, who]

    long, values, notes = _trials(found, column, taken, options)
    cells = np.column_stack([long.required(at) for at in pair])
    codes, labels, spellings = identify_pairs(cells)
    check_item_count(max(len(labels), MIN_ITEMS * options.is_part))  # someone may have given up
    first, second = codes
    _refuse_stray_rows(long.body, cells, codes)

    kept = (first != second) & ~np.isnan(values)
    trials, directed = long.keeping(kept), (first * len(labels) + second)[kept]
    rater, participants = (np.zeros_like(first), ()) if who is None else long.participants(who)
    name = long.header[column]
    if "value" not in given and options.layout is None and not plays("value", name):
        _refuse_confusions(name, rater, first, second, values)
    refuse_practice(trials, rater[kept], taken, options)
    if condition is not None and condition not in taken:
        who = condition
        rater, participants = long.participants(who)
        _check_one_matrix_each(trials, who, [rater[kept], directed], taken)

    entries = rater[kept], first[kept], second[kept], values[kept]
    responses: Responses = Ratings(labels, participants, *entries)
    order = np.arange(len(directed))
    rows, notes = trials.body.rows, long.body.notes + notes + spellings
    if who is None and len(np.unique(directed)) == len(directed):
        matrix, rows = np.full((len(labels),) * 2, np.nan), np.zeros((len(labels),) * 2, dtype=int)
        matrix.flat[directed], rows.flat[directed] = values[kept], trials.body.rows
        responses, order = Matrix(labels, (), matrix), np.argsort(directed)
    elif who is None:
        text = (
            "Some pairs are listed more than once, and each row was counted as one rating. If a "
            "column names the participants, it was not recognised. "
            f"{_how_to_name_people(trials, directed, taken)}"
        )
        notes += (Remark("anonymous-repeats", text),)
    elif is_one_each and responses.n_repeats():
        raise InputError(
            "Some pairs are listed more than once in a group, and no column of participants was "
            f"recognised. {_how_to_name_people(trials, directed, taken)}"
        )
    by = "" if who is None else f", by {long.header[who]!r}"
    parsed = Parsed(
        responses,
        f"pair list ({found.items_in}values in {name!r}{by})",
        column_clues(name, name),
        values[(first == second) & ~np.isnan(values)],
        rows=rows.ravel(),
        other_columns=other_columns(
            trials, order, [*taken, group_column(long, who, given)], options
        ),
        notes=notes,
        participant_column="" if who is None else long.header[who],
    )
    if who is None or (group in (column, *pair) and "group" not in given):
        return parsed
    return with_any_groups(parsed, long, rater, group, options)


def _trials(
    found: PairTable, column: int, taken: Taken, options: Options
) -> tuple[LongTable, np.ndarray, tuple[Note, ...]]:
    """The rows that are trials of this task, and their values."""
    long = found.long
    cells, own = long.body.cells[:, found.pair], long.body.cells[:, column]
    values, bad = answers(long.body, own, options.recode)
    is_whole = (cells != "").all(axis=1)
    wrong = np.flatnonzero(bad & is_whole)
    wrong = wrong[[spelling_key(one) != spelling_key(other) for one, other in cells[wrong]]]
    if len(wrong):
        unwanted = np.isin(np.arange(len(own)), wrong)
        raise InputError(
            f"Row {long.body.rows[wrong[0]]} ({listed(cells[wrong[0]])}) holds {own[wrong[0]]!r} "
            f"in column {long.header[column]!r}, which is not a finite number."
            + (how_to_avoid(long, unwanted, taken) or how_to_recode(own[wrong]))
        )
    # Practice trials often log their answers in a column of their own.
    answered = set(cells[~np.isnan(values)].flat)
    is_known = pd.DataFrame(cells).isin(answered).to_numpy().any(axis=1)
    is_kept = ~np.isnan(values) | (is_whole & is_known) | (not answered)
    if (is_half := is_kept & ~is_whole).any() and (advice := how_to_avoid(long, is_half, taken)):
        raise InputError(f"Row {long.body.rows[is_half.argmax()]} names only one item.{advice}")
    notes: tuple[Note, ...] = ()
    if (unrated := is_whole & ~is_kept).any():
        text = (
            f"{counted(int(unrated.sum()), 'row')} had no value in {long.header[column]!r}, and "
            f"{listed(pd.unique(cells[unrated].ravel()))}, which are in no other pair, were "
            "left out."
        )
        notes = (Remark("unrated-items", text),)
    return long.keeping(is_kept), values[is_kept], notes


def _refuse_stray_rows(body: Table, cells: np.ndarray, codes: np.ndarray) -> None:
    """A total or a note reads as a pair of items that, unlike all others, are in no other pair."""
    uses = np.bincount(codes.ravel())[codes.T]
    stray = (uses == 1).all(axis=1)
    if stray.any() and stray.sum() < min(4, len(stray)) and uses[~stray].min() > 2:
        row = int(stray.argmax())
        raise InputError(
            f"Row {body.rows[row]} pairs {listed(cells[row])}, which are in no other row. If it is "
            "a note, a total or a practice trial, remove it."
        )


def _refuse_confusions(
    name: str, rater: np.ndarray, first: np.ndarray, second: np.ndarray, values: np.ndarray
) -> None:
    """Counts of which answer each stimulus got are not yet similarities."""
    same = first == second
    is_trials = pd.MultiIndex.from_arrays([rater[same], first[same]]).has_duplicates
    if is_trials or (COUNT.fullmatch(squeezed(name)) and np.nan_to_num(values[same]).any()):
        forward = pd.Series(values).groupby([first, second]).sum()
        if not (forward - forward.swaplevel().rename_axis([None, None])).fillna(0).eq(0).all():
            raise InputError(
                "Items are often paired with themselves, as when they are identified. For "
                f"confusions, pass {to_paste(layout='confusions')}. If {name!r} holds "
                f"similarities, pass {to_paste(columns={'value': name})}."
            )


def _condition_column(long: LongTable, options: Options) -> int | None:
    """With no participants, a condition can stand for one, unless it has another role."""
    named = {*map(squeezed, options.columns.values())}
    names = [name * (name not in named) for name in map(squeezed, long.header)]
    return names.index("condition") if "condition" in names else None


def _check_one_matrix_each(
    trials: LongTable, condition: int, keys: list[np.ndarray], taken: Taken
) -> None:
    if pd.MultiIndex.from_arrays(keys).has_duplicates:
        raise InputError(
            f"Some pairs are listed more than once in a {trials.header[condition]!r}, and no "
            "column of participants was recognised. "
            + _how_to_name_people(trials, keys[1], [*taken, condition])
            + " To average each condition's rows, pass "
            + f"{to_paste(columns={'participant': trials.header[condition]})}."
        )


def _how_to_name_people(trials: LongTable, directed: np.ndarray, taken: Taken) -> str:
    """Offer the first column within whose values no pair is repeated."""
    for at, (name, cells) in enumerate(zip(trials.header, trials.body.cells.T, strict=True)):
        could_be = name and at not in taken and 3 * len(set(cells)) <= len(cells)
        is_person = not is_bookkeeping(name) or squeezed(name).endswith("id")
        if could_be and is_person and pd.MultiIndex.from_arrays([cells, directed]).is_unique:
            return f"Say which, as in {to_paste(columns={'participant': name})}."
    return how_to_name("participant")
