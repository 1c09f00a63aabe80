"""A row for each pair, or for each rating of a pair."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.data.labels import MAX_ITEMS, MIN_ITEMS, check_item_count
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.base import Responses
from bayesclust.data.responses.matrix import Matrix
from bayesclust.data.responses.ratings import Ratings
from bayesclust.errors import InputError, Remark, Unclear, counted, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.cells import answers, how_to_recode
from bayesclust.reading.direction import column_clues
from bayesclust.reading.items import identify_items, spelling_numbers
from bayesclust.reading.layouts.confusions import COUNT
from bayesclust.reading.layouts.pair_columns import PairTable, find_pairs
from bayesclust.reading.layouts.rater_columns import parse_rater_columns
from bayesclust.reading.layouts.sortings import direction_of, with_names_first
from bayesclust.reading.layouts.value_column import value_column
from bayesclust.reading.listing import Listing
from bayesclust.reading.options import BY_COLUMN, Options
from bayesclust.reading.people import described, participant_column, with_people
from bayesclust.reading.roles import how_to_name, is_bookkeeping, plays, squeezed
from bayesclust.reading.rows import MOST_KINDS, Taken, how_to_avoid, refuse_practice
from bayesclust.reading.sheet import Sheet
from bayesclust.reading.words import to_number


def read(sheet: Sheet) -> Parsed:
    found = find_pairs(sheet.listing, sheet.given, declared=True)
    if found is None:
        raise unrecognised()
    return _parse(found, sheet.options)


def read_if_plain(sheet: Sheet) -> Parsed | None:
    found = find_pairs(sheet.listing, sheet.given, declared=bool(sheet.given))
    if found is None:
        return None
    # Sorters who name their piles alike have columns that share their words, as items' do.
    may_be_sortings = not sheet.given and len(sheet.listing) <= MAX_ITEMS
    if may_be_sortings and direction_of(with_names_first(sheet)[0]) == BY_COLUMN:
        return None
    return _parse(found, sheet.options)


def is_credible(parsed: Parsed) -> bool:
    """Any three columns could be a list. A true one has labels of one kind, and few repeats."""
    source = parsed.responses
    numbers = np.array([to_number(label) for label in source.labels])
    if len(set(np.isnan(numbers))) > 1 or (numbers % 1 > 0).any():
        return False
    n_with_itself = 0 if parsed.diagonal is None else len(parsed.diagonal)
    n_repeats = source.n_repeats() if isinstance(source, Ratings) else 0
    n_values = np.isfinite(source.raw_values()).sum()
    is_rated = source.totals()[0] > 0
    has_every_item = (is_rated | is_rated.T).any(axis=0).all()
    is_tidy = n_with_itself in (0, len(numbers) * max(len(source.participants), 1))
    can_link_all = n_values >= len(numbers) - 1
    return bool(has_every_item and is_tidy and can_link_all and not n_repeats)


def unrecognised() -> Unclear:
    return Unclear(f"Its columns were not recognised. {how_to_name('item1', 'item2', 'value')}")


def _parse(found: PairTable, options: Options) -> Parsed:
    return parse_rater_columns(found, options) or _parse_list(found, options)


def _parse_list(found: PairTable, options: Options) -> Parsed:
    found.listing.body.check_fits_under(found.listing.header)
    listing, pair = found.without_other_rows()
    who = participant_column(listing, options, pair)
    is_one_each = who is None and "group" in options.columns
    if is_one_each:  # a matrix for each group, with no participants behind it
        who = listing.find("group", options.columns)
    listing = with_people(listing, who, options)
    column = value_column(listing, pair, options)
    if len({*pair, column, who}) < 4:
        raise InputError("The two items, the value and the participant each need their own column.")
    taken = [*pair, column, who]
    name = listing.header[column]

    listing, values = _trials(listing, pair, column, taken, options)
    items = identify_items(listing.required(pair))
    n_items = len(items.labels)
    check_item_count(max(n_items, MIN_ITEMS * options.is_part))  # someone may have given up
    first, second = np.ascontiguousarray(items.numbers.T)
    _refuse_stray_rows(listing, pair, items.numbers)
    condition = _condition_column(listing, taken, options) if who is None else None
    listing = replace(listing, who=condition if who is None else who)
    rater, participants = listing.raters()
    if "value" not in options.columns and options.layout is None and not plays("value", name):
        _refuse_confusions(name, rater, first, second, values)

    is_rated = ~np.isnan(values)
    rows = np.flatnonzero(is_rated & (first != second))
    trials = listing.keeping(rows) if len(rows) < len(listing) else listing
    ratings = Ratings(
        items.labels, participants, rater[rows], first[rows], second[rows], values[rows]
    )
    directed = ratings.first * n_items + ratings.second
    refuse_practice(trials, ratings.rater if who is not None else 0 * ratings.rater, taken, options)
    if condition is not None or is_one_each:
        _check_one_matrix_each(trials, ratings, directed, taken, is_one_each)

    responses: Responses = ratings
    notes = items.notes
    file_rows = trials.body.rows
    if listing.who is None and len(pd.unique(directed)) == len(directed):
        matrix = np.full((n_items, n_items), np.nan)
        matrix.flat[directed] = ratings.values
        responses = Matrix(items.labels, (), matrix)
        file_rows = np.zeros(n_items**2, dtype=int)
        file_rows[directed] = trials.body.rows
        rows = rows[np.argsort(directed)]
    elif listing.who is None:
        text = (
            "Some pairs are listed more than once, and each row was counted as one rating. If a "
            "column names the participants, it was not recognised. "
            f"{_how_to_name_people(trials, directed, taken)}"
        )
        notes += (Remark("anonymous-repeats", text),)
    by = "" if listing.who is None else f", by {listing.header[listing.who]!r}"
    parsed = Parsed(
        responses,
        f"pair list ({found.items_in}values in {name!r}{by})",
        column_clues(name, name),
        values[is_rated & (first == second)],
        rows=file_rows,
        notes=notes,
    )
    parsed = described(parsed, listing, rater, rows, [*pair, column], options)
    if condition is not None:  # conditions may be different tasks
        cells = pd.Categorical.from_codes(rater[rows], list(participants))
        others = {**parsed.other_columns, listing.header[condition]: cells}
        parsed = (
            replace(parsed, other_columns=others) if len(participants) <= MOST_KINDS else parsed
        )
    return parsed


def _trials(
    listing: Listing, pair: tuple[int, int], column: int, taken: Taken, options: Options
) -> tuple[Listing, np.ndarray]:
    """The rows that are trials of this task, and their values."""
    body = listing.body
    values, bad = answers(body, column, options.recode)
    is_rated = ~np.isnan(values)
    is_whole = (body.codes[:, pair[0]] != 0) & (body.codes[:, pair[1]] != 0)
    if is_rated.all() and is_whole.all():
        return listing, values

    places, labels = listing.column(pair)
    keys = spelling_numbers(labels)[places]
    is_wrong = bad & is_whole & (keys[:, 0] != keys[:, 1])
    if is_wrong.any():
        row = is_wrong.argmax()
        advice = how_to_avoid(listing, is_wrong, taken) or how_to_recode(
            body.cells[is_wrong, column]
        )
        raise InputError(
            f"Row {body.rows[row]} ({listed(labels[places[row]])}) holds "
            f"{body.cells[row, column]!r} in column {listing.header[column]!r}, which is not a "
            f"finite number.{advice}"
        )
    # Practice trials often log their answers in a column of their own.
    is_answered = np.bincount(places[is_rated].ravel(), minlength=len(labels)) > 0
    is_known = is_answered[places[:, 0]] | is_answered[places[:, 1]]
    is_kept = is_rated | (is_whole & is_known) | (not is_rated.any())
    is_half = is_kept & ~is_whole
    advice = how_to_avoid(listing, is_half, taken) if is_half.any() else ""
    if advice:
        raise InputError(f"Row {body.rows[is_half.argmax()]} names only one item.{advice}")
    is_unrated = is_whole & ~is_kept
    if is_unrated.any():
        text = (
            f"{counted(int(is_unrated.sum()), 'row')} had no value in {listing.header[column]!r}, "
            f"and {listed(labels[pd.unique(places[is_unrated].ravel())])}, which are in no other "
            "pair, were left out."
        )
        listing = listing.noting(Remark("unrated-items", text))
    return listing.keeping(is_kept), values[is_kept]


def _refuse_stray_rows(listing: Listing, pair: tuple[int, int], items: np.ndarray) -> None:
    """A total or a note reads as a pair of items that, unlike all others, are in no other pair."""
    counts = np.bincount(items.ravel())
    if counts.min() > 1:
        return
    uses = counts[items]
    is_stray = (uses == 1).all(axis=1)
    if 0 < is_stray.sum() < min(4, len(is_stray)) and uses[~is_stray].min() > 2:
        row = int(is_stray.argmax())
        raise InputError(
            f"Row {listing.body.rows[row]} pairs {listed(listing.body.cells[row, pair])}, which "
            "are in no other row. If it is a note, a total or a practice trial, remove it."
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


def _condition_column(listing: Listing, taken: Taken, options: Options) -> int | None:
    """With no participants, a condition can stand for one, unless it has another role."""
    named = {*map(squeezed, options.columns.values())}
    for at, name in enumerate(map(squeezed, listing.header)):
        if name == "condition" and name not in named and at not in taken:
            return at
    return None


def _check_one_matrix_each(
    trials: Listing, ratings: Ratings, directed: np.ndarray, taken: Taken, is_group: bool
) -> None:
    """For conditions or groups that stand in for participants."""
    assert trials.who is not None
    name = trials.header[trials.who]
    if not pd.MultiIndex.from_arrays([ratings.rater, directed]).has_duplicates:
        return
    text = (
        f"Some pairs are listed more than once in a {'group' if is_group else repr(name)}, and no "
        "column of participants was recognised. "
        + _how_to_name_people(trials, directed, [*taken, trials.who])
    )
    if not is_group:
        text += (
            f" To average each condition's rows, pass {to_paste(columns={'participant': name})}."
        )
    raise InputError(text)


def _how_to_name_people(trials: Listing, directed: np.ndarray, taken: Taken) -> str:
    """Offer the first column within whose values no pair is repeated."""
    for at, name in enumerate(trials.header):
        is_person = not is_bookkeeping(name) or squeezed(name).endswith("id")
        if not name or at in taken or not is_person:
            continue
        column = trials.kinds(at, len(trials) // 3)
        if column is not None and pd.MultiIndex.from_arrays([column.places, directed]).is_unique:
            return f"Say which, as in {to_paste(columns={'participant': name})}."
    return how_to_name("participant")
