"""A row per trial: which of two items is more like an anchor, or which of three is the odd one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.data.labels import check_item_count
from bayesclust.data.parsed import COMPUTED_SIMILARITIES, Parsed
from bayesclust.data.responses.triplets import (
    ANCHOR,
    ODD_ONE_OUT,
    Triplets,
    check_trial_count,
    with_choices,
)
from bayesclust.errors import Doubt, InputError, Note, Remark, counted, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.answers import decoder
from bayesclust.reading.columns import identify_items, squeezed, words_of
from bayesclust.reading.groups import with_any_groups
from bayesclust.reading.options import Options
from bayesclust.reading.rows import chosen_rows, how_to_avoid, refuse_practice
from bayesclust.reading.table import NoRows, is_missing, spelling_key, to_number
from bayesclust.reading.tasks import other_columns
from bayesclust.reading.triplet_columns import MOST_CODES, PLACES, TrialTable


def parse_triplets(found: TrialTable, options: Options) -> Parsed:
    found = replace(found, long=chosen_rows(found.long, found.who, found.group, options))
    found, notes = _answered(found, options)
    long, taken = found.long, [*found.shown, found.answer, found.who, found.count]
    rater, people = np.zeros(len(long.body.cells), dtype=int), tuple[str, ...]()
    if found.who is not None:
        rater, people = long.participants(found.who)
    refuse_practice(long, rater, taken, options)
    cells = np.column_stack([*map(long.required, found.shown)])
    codes, labels, spelling = identify_items(cells.ravel(), np.arange(cells.size) // 3)
    items = codes.reshape(-1, 3)
    if (repeats := items == np.roll(items, 1, axis=1)).any():
        row, column = np.argwhere(repeats)[0]
        advice = how_to_avoid(long, repeats.any(axis=1), taken)
        if not advice and repeats.any(axis=1).mean() > 0.05:
            advice = " If those are the wrong columns, name the right ones in columns (--column)."
        raise InputError(
            f"Row {long.body.rows[row]} has {cells[row, column]!r} twice among the columns "
            f"{listed(long.header[at] for at in found.shown)}, and a trial needs three different "
            f"items.{advice}"
        )
    if not options.is_part:
        check_item_count(len(labels))
    if found.lists_all:
        place = _places(found, cells[:, -len(found.options) :], options)
    else:
        notes += _strangers(found, cells, items, options)
        place = np.full(len(items), len(found.options))
    # The odd one is the one that the chosen pair leaves out.
    task, offer = (ODD_ONE_OUT, 2 - place) if found.anchor is None else (ANCHOR, place)
    triplets = Triplets(labels, people, rater, with_choices(items, offer), task)
    rows = np.arange(len(items)).repeat(_counts(found))
    parsed = Parsed(
        triplets.of_trials(rows),
        found.describe(),
        notes=long.body.notes + notes + spelling,
        clues=COMPUTED_SIMILARITIES,
        other_columns=other_columns(long, rows, [*taken, found.group], options),
        participant_column="" if found.who is None else long.header[found.who],
    )
    if found.who is None and found.group is not None:
        raise InputError("Groups need a column of participants. Name it in columns (--column).")
    return with_any_groups(parsed, long, rater, found.group, options)


def _answered(found: TrialTable, options: Options) -> tuple[TrialTable, tuple[Note, ...]]:
    """Without a log's other rows, which name no item, and the trials that got no answer."""
    cells, decode = found.long.body.cells, decoder(options.recode)
    shown = cells[:, [at for at in found.shown if at != found.answer]]
    is_trial = ~pd.DataFrame(shown).isin(["", "NA", "null", "NaN", "nan"]).all(axis=1).to_numpy()
    items, (codes, answers) = {*shown[is_trial].flat}, pd.factorize(cells[:, found.answer])
    is_none = [
        (is_missing(decode(own)) and (own not in items or own == "" or decode(own) != own))
        or to_number(own) in options.missing
        for own in answers
    ]
    is_unanswered = is_trial & np.array(is_none)[codes]
    if not (is_trial & ~is_unanswered).any():
        raise NoRows(f"No trial has an answer in column {found.long.header[found.answer]!r}.")
    text = (
        f"{counted(int(is_unanswered.sum()), 'trial')} without an answer left out, from row "
        f"{found.long.body.rows[is_unanswered.argmax()]} on."
    )
    rest = replace(found, long=found.long.keeping(is_trial & ~is_unanswered))
    return rest, (Remark("unanswered", text),) * bool(is_unanswered.any())


def _strangers(
    found: TrialTable, cells: np.ndarray, items: np.ndarray, options: Options
) -> tuple[Note, ...]:
    """Answers that are in no other column may be codes, such as "left" or "timeout"."""
    uses = pd.Series(cells[~np.isin(items[:, 2], items[:, :2]), 2]).value_counts()
    name, size = found.long.header[found.answer], len(found.options) + 1
    are_places = len(cells) > 20 or {*map(squeezed, uses.index)} <= {*PLACES}
    is_stated = {"item1", "other"} & {*options.columns}
    if 2 * uses.sum() >= len(cells) and len(uses) <= MOST_CODES and are_places and not is_stated:
        raise InputError(
            f"Column {name!r} does not name the items of the other columns. If it picks among the "
            "items shown, name all their columns, as in "
            f"{to_paste(columns={f'item{at + 1}': ... for at in range(size)})}."
        )
    if 2 * uses.sum() >= len(cells):  # no code for no answer is that common
        return ()
    # In a sparse study, many an item is shown only once or twice.
    if not len(codes := uses.index[(uses > 2) | (len(uses) == 1 and len(cells) > 50)]):
        return ()
    text = (
        f"{listed(codes)} would be an item, but is only ever in column {name!r}. If it stands "
        f"for no answer, pass {to_paste(recode={codes[0]: None})}."
    )
    return (Doubt("labels", text),)


def _places(found: TrialTable, shown: np.ndarray, options: Options) -> np.ndarray:
    """Which option each answer picks: by its label, by its column's name, or by its number."""
    long, size = found.long, len(found.options)
    answers, names = long.body.cells[:, found.answer], [long.header[at] for at in found.options]
    codes, distinct = pd.factorize(np.column_stack([answers, shown]).ravel())
    keys = pd.factorize(np.array([*map(spelling_key, distinct)], dtype=object))[0]
    codes = codes.reshape(len(answers), -1)
    matches = (codes[:, 1:] == codes[:, :1]).astype(int) + (
        keys[codes[:, 1:]] == keys[codes[:, :1]]
    )
    by_label = np.where(matches.any(axis=1), matches.argmax(axis=1), -1)
    if by_label.min() >= 0 and not options.recode:
        return by_label

    codes, distinct = pd.factorize(answers)
    numbers = np.array([*map(to_number, map(decoder(options.recode), distinct))])
    first = 0 if size == 3 and {*numbers} <= {0, 1, 2} and not options.recode else 1
    # Places count from 0 or 1, and only an end tells which. Of two, 0 and 1 may be no and yes.
    if {*numbers} <= {*range(1, size)} and not options.recode:
        numbers[:] = -1
    places = np.where(np.isin(numbers, np.arange(size) + first), np.nan_to_num(numbers) - first, -1)
    for at, answer in enumerate(map(squeezed, distinct)):
        named = [answer == squeezed(name) or answer in words_of(name) for name in names]
        if sum(named) == 1 and np.isnan(numbers[at]):
            places[at] = named.index(True)
    by_place = places[codes].astype(int)
    best = max(by_place, by_label, key=lambda own: (own >= 0).sum())
    if best.min() >= 0:
        return best
    row, advice = (best < 0).argmax(), ""
    if len(distinct) <= MOST_CODES:
        advice = (
            f" Give each answer its place among {listed(names)}, from 1 to {size}, or None (NA) "
            f"for no answer: {to_paste(recode=dict.fromkeys(sorted(distinct), ...))}."
        )
    if found.anchor is not None and "anchor" not in options.columns and (best < 0).mean() > 0.05:
        odd = to_paste(columns={"odd": long.header[found.answer]})
        advice += f" If the odd one of three was picked, pass {odd}."
    raise InputError(
        f"Row {long.body.rows[row]} picks {answers[row]!r}, which is not plainly one of the "
        f"items to choose from ({listed(shown[row])}).{advice}"
    )


def _counts(found: TrialTable) -> np.ndarray:
    body = found.long.body
    if found.count is None:
        counts = np.ones(len(body.cells))
    else:
        counts = body.numbers(cells := body.cells[:, found.count])[0]
        if (is_bad := ~((counts >= 0) & (counts % 1 == 0))).any():
            raise InputError(
                f"Row {body.rows[is_bad.argmax()]} holds {cells[is_bad.argmax()]!r} in column "
                f"{found.long.header[found.count]!r}, which is not a count of trials."
            )
    check_trial_count(counts.sum())
    return counts.astype(int)
