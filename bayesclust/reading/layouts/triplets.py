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
from bayesclust.reading.cells import decoder, with_lists_opened
from bayesclust.reading.items import identify_items, spelling_numbers
from bayesclust.reading.layouts.triplet_columns import (
    MOST_CODES,
    PLACES,
    TrialTable,
    are_plainly_trials,
    find_trials,
)
from bayesclust.reading.options import TRIPLET_ROLES, Options
from bayesclust.reading.people import described
from bayesclust.reading.roles import squeezed, words_of
from bayesclust.reading.rows import how_to_avoid, naming_an_item, refuse_practice
from bayesclust.reading.sheet import Sheet
from bayesclust.reading.table import NoRows
from bayesclust.reading.words import (
    distinct,
    is_missing,
    to_number,
)

MOST_CATCH_TRIALS = 0.3  # of all. More would mean that the wrong columns were taken for the items


def read(sheet: Sheet) -> Parsed:
    listing = with_lists_opened(sheet.listing, 3)
    if not listing.has_header and list(listing.body.cells[0]) == ["0", *listing.header[:-1]]:
        text = f"Row {listing.body.rows[0]} was read as a trial. If it is a header, remove it."
        listing = listing.noting(Remark("labels-guessed", text))
    return _parse(find_trials(listing, sheet.options), sheet.options)


def read_if_plain(sheet: Sheet) -> Parsed | None:
    if {*TRIPLET_ROLES} & {*sheet.given}:
        return read(sheet)
    if set(sheet.given) - {"participant", "group"}:
        return None
    return (
        read(sheet)
        if are_plainly_trials(with_lists_opened(sheet.listing, 3), sheet.options)
        else None
    )


def _parse(found: TrialTable, options: Options) -> Parsed:
    found = _without_catch_trials(_answered(found, options))
    counts = _counts(found)
    listing = found.listing
    taken = [*found.shown, found.answer, listing.who, found.count]
    rater, people = listing.raters()
    refuse_practice(listing, rater, taken, options)
    items, labels, notes = identify_items(listing.required(found.shown))
    if not options.is_part:
        check_item_count(len(labels))
    if found.lists_all:
        place = _places(found, options)
    else:
        notes += _strangers(found, items, labels, options)
        place = np.full(len(items), len(found.options))
    # The odd one is the one that the chosen pair leaves out.
    task, offer = (ODD_ONE_OUT, 2 - place) if found.anchor is None else (ANCHOR, place)
    triplets = Triplets(labels, people, rater, with_choices(items, offer), task)
    rows = np.arange(len(items))
    if counts is not None:
        rows = rows.repeat(counts)
        triplets = triplets.of_trials(rows)
    parsed = Parsed(triplets, found.describe(), notes=notes, clues=COMPUTED_SIMILARITIES)
    return described(parsed, listing, rater, rows, taken, options)


def _answered(found: TrialTable, options: Options) -> TrialTable:
    """Without a log's other rows, which name no item, and the trials that got no answer."""
    shown = [at for at in found.shown if at != found.answer]
    listing = found.listing.keeping(naming_an_item(found.listing, shown))
    decode = decoder(options.recode)
    places, answers = listing.column(found.answer)
    is_none = np.array([to_number(answer) in options.missing for answer in answers], dtype=bool)
    for at, answer in enumerate(answers):
        if is_missing(decode(answer)):  # "NA" may be an item
            is_item = answer and decode(answer) == answer and answer in listing.column(shown).texts
            is_none[at] = not is_item
    if is_none.all():
        raise NoRows(f"No trial has an answer in column {listing.header[found.answer]!r}.")
    if is_none.any():
        is_unanswered = is_none[places]
        text = (
            f"{counted(int(is_unanswered.sum()), 'trial')} without an answer left out, from row "
            f"{listing.body.rows[is_unanswered.argmax()]} on."
        )
        listing = listing.keeping(~is_unanswered).noting(Remark("unanswered", text))
    return replace(found, listing=listing)


def _without_catch_trials(found: TrialTable) -> TrialTable:
    """A trial that shows an item twice tests attention, and says nothing of similarity."""
    listing = found.listing
    one, two, three = (listing.body.codes[:, at] for at in found.shown)
    is_catch = ((one == two) | (one == three)) & (one != 0) | (two == three) & (two != 0)
    if not is_catch.any():
        return found
    row = listing.body.rows[is_catch.argmax()]
    if is_catch.mean() > MOST_CATCH_TRIALS:
        advice = how_to_avoid(listing, is_catch, [*found.shown, found.answer, listing.who])
        raise InputError(
            f"Row {row} and many others have an item twice among the columns "
            f"{listed(listing.header[at] for at in found.shown)}, and a trial needs three "
            "different items."
            + (
                advice
                or " If those are the wrong columns, name the right ones in columns (--column)."
            )
        )
    text = (
        f"{counted(int(is_catch.sum()), 'catch trial')} left out, from row {row} on, for showing "
        "an item twice."
    )
    return replace(found, listing=listing.keeping(~is_catch).noting(Remark("catch-trials", text)))


def _strangers(
    found: TrialTable, items: np.ndarray, labels: tuple[str, ...], options: Options
) -> tuple[Note, ...]:
    """Answers that are in no other column may be codes, such as "left" or "timeout"."""
    uses = pd.Series(np.bincount(items[:, 2], minlength=len(labels)), labels)
    uses.iloc[distinct(items[:, :2])] = 0
    uses = uses[uses > 0].sort_values(ascending=False, kind="stable")
    name, size = found.listing.header[found.answer], len(found.options) + 1
    are_places = len(items) > 20 or {*map(squeezed, uses.index)} <= {*PLACES}
    is_stated = {"item1", "other"} & {*options.columns}
    if 2 * uses.sum() >= len(items) and len(uses) <= MOST_CODES and are_places and not is_stated:
        raise InputError(
            f"Column {name!r} does not name the items of the other columns. If it picks among the "
            "items shown, name all their columns, as in "
            f"{to_paste(columns={f'item{at + 1}': ... for at in range(size)})}."
        )
    if 2 * uses.sum() >= len(items):  # no code for no answer is that common
        return ()
    # In a sparse study, many an item is shown only once or twice.
    codes = uses.index[(uses > 2) | (len(uses) == 1 and len(items) > 50)]
    if not len(codes):
        return ()
    text = (
        f"{listed(codes)} would be an item, but is only ever in column {name!r}. If it stands "
        f"for no answer, pass {to_paste(recode={codes[0]: None})}."
    )
    return (Doubt("labels", text),)


def _places(found: TrialTable, options: Options) -> np.ndarray:
    """Which option each answer picks: by its label, by its column's name, or by its number."""
    listing = found.listing
    size = len(found.options)
    names = [listing.header[at] for at in found.options]
    cells, texts = listing.column([found.answer, *found.options])
    keys = spelling_numbers(texts)[cells]
    by_label = np.full(len(cells), -1)
    for compared in keys, cells:  # an exact match comes last, and so wins
        for place in range(size):
            by_label[compared[:, 1 + place] == compared[:, 0]] = place
    if by_label.min() >= 0 and not options.recode:
        return by_label

    codes, answers = listing.column(found.answer)
    numbers = np.array([*map(to_number, map(decoder(options.recode), answers))])
    first = 0 if size == 3 and {*numbers} <= {0, 1, 2} and not options.recode else 1
    # Places count from 0 or 1, and only an end tells which. Of two, 0 and 1 may be no and yes.
    if {*numbers} <= {*range(1, size)} and not options.recode:
        numbers[:] = -1
    places = np.where(np.isin(numbers, np.arange(size) + first), np.nan_to_num(numbers) - first, -1)
    for at, answer in enumerate(map(squeezed, answers)):
        named = [answer == squeezed(name) or answer in words_of(name) for name in names]
        if sum(named) == 1 and np.isnan(numbers[at]):
            places[at] = named.index(True)
    by_place = places[codes].astype(int)
    best = max(by_place, by_label, key=lambda own: (own >= 0).sum())
    if best.min() >= 0:
        return best
    row, advice = (best < 0).argmax(), ""
    if len(answers) <= MOST_CODES:
        advice = (
            f" Give each answer its place among {listed(names)}, from 1 to {size}, or None (NA) "
            f"for no answer: {to_paste(recode=dict.fromkeys(sorted(answers), ...))}."
        )
    if found.anchor is not None and "anchor" not in options.columns and (best < 0).mean() > 0.05:
        odd = to_paste(columns={"odd": listing.header[found.answer]})
        advice += f" If the odd one of three was picked, pass {odd}."
    raise InputError(
        f"Row {listing.body.rows[row]} picks {answers[codes[row]]!r}, which is not plainly one "
        f"of the items to choose from ({listed(texts[cells[row, 1:]])}).{advice}"
    )


def _counts(found: TrialTable) -> np.ndarray | None:
    """How many trials each row stands for, if a column says so."""
    body = found.listing.body
    if found.count is None:
        check_trial_count(len(body))
        return None
    counts = body.numbers(found.count)[0]
    is_bad = ~((counts >= 0) & (counts % 1 == 0))
    if is_bad.any():
        row = is_bad.argmax()
        raise InputError(
            f"Row {body.rows[row]} holds {body.cells[row, found.count]!r} in column "
            f"{found.listing.header[found.count]!r}, which is not a count of trials."
        )
    check_trial_count(counts.sum())
    return counts.astype(int)
