"""Tables that have the shape of sortings, but hold ratings, categories or coordinates."""

import re

import numpy as np
import pandas as pd

from bayesclust.data.labels import items_in_pairs
from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.layouts import sortings
from bayesclust.reading.layouts.sortings import SERIAL, WideSortings, is_question
from bayesclust.reading.pair_names import split_pairs
from bayesclust.reading.roles import plays, squeezed, words_of
from bayesclust.reading.rows import NO, YES
from bayesclust.reading.sheet import Sheet
from bayesclust.reading.words import (
    is_missing,
    is_text,
    to_number,
)

MARKS = {*YES, *NO, "x", "present", "absent"}
MARKS |= {"wahr", "falsch", "ja", "nein", "vrai", "faux", "oui", "non"}
GRADE = re.compile("(dis)?agree|(dis)?similar|alike|neutral|very|somewhat|slightly|strongly|quite")
SAMPLE = 200  # participants


def read_if_plain(layout: str, sheet: Sheet) -> Parsed | None:
    if set(sheet.given) - {"group", "participant"} or len(sheet.table) < 3:
        return None
    if sortings.direction_of(sortings.with_names_first(sheet)[0]) != layout:
        return None
    return _unless_ratings(sortings.read(layout, sheet), layout)


def _unless_ratings(parsed: WideSortings, layout: str) -> WideSortings:
    """For a layout that was guessed."""
    labels, people = parsed.responses.labels, parsed.responses.participants
    keep = f"For sortings, pass {to_paste(layout=layout)}."
    are_axes = all(re.fullmatch(r"[xyz]\d*", squeezed(name)) for name in people)
    if are_axes and any(plays("x", name) for name in people):
        raise InputError(
            f"{listed(people)} could be axes. Pass {to_paste(layout='coordinates')}. {keep}"
        )
    used = [cell for cell in pd.unique(parsed.cells.ravel()) if not is_missing(cell)]
    uses = pd.Series(parsed.cells.ravel()).value_counts()[used]
    marks = [cell for cell in used if cell.casefold().removesuffix(".0") in MARKS]
    words = [mark for mark in marks if len(mark) > 1 and is_text(mark)]  # 1 or x could be a pile
    if marks == used or uses[words].sum() > 0.8 * uses.sum():
        raise InputError(
            f"The cells hold {listed(used)}, so the table seems to say which items are in which "
            "categories, and to hold no sortings. To test such categories on similarity data, pass "
            f"the file as candidates= (--candidates). {keep}"
        )
    rated = f"could be items that were sorted, or pairs that were rated. {keep} For ratings,"
    pairs = split_pairs(labels)
    if 2 * len(pairs) > len(labels):
        raise InputError(
            f"{listed([labels[at] for at in pairs], 3)} {rated} pass {to_paste(layout='wide')}."
        )
    renaming = f"name each after its two items, as in 'cup_mug', and pass {to_paste(layout='wide')}"
    is_graded = [any(map(GRADE.fullmatch, words_of(cell))) for cell in used]
    if 2 * uses[is_graded].sum() > uses.sum():
        raise InputError(
            f"The cells hold {listed(used)}, which look like ratings, and not like the names of "
            f"piles. {keep} For ratings of pairs, {renaming}."
        )
    are_numbers = not any(map(is_text, used))
    could_be_pairs = (
        are_numbers and items_in_pairs(len(labels)) and all(map(SERIAL.fullmatch, labels))
    )
    if could_be_pairs or 2 * sum(map(is_question, labels)) > len(labels):
        raise InputError(f"{listed(labels, 3)} {rated} {renaming}.")
    if are_numbers and _are_graded(parsed.cells[:SAMPLE]):
        raise InputError(
            f"People give each of {listed(labels, 3)} the same number or the next one, as they do "
            f"with ratings. The numbers of piles have no such order. {keep} For ratings of pairs, "
            f"{renaming}."
        )
    return parsed


def _are_graded(cells: np.ndarray) -> bool:
    """Whether people agree on the numbers themselves, and miss by one more often than by chance."""
    numbers = pd.DataFrame(np.vectorize(to_number, [float])(cells))
    # Piles that are numbered as they are first met agree like that too.
    are_in_turn = (numbers.cummax(axis=1).diff(axis=1).fillna(0) <= 1).all(axis=1)
    if (are_in_turn & (numbers[0] <= 1)).mean() > 0.9:
        return False
    commonest = numbers.mode().iloc[0]
    misses = (numbers - commonest).abs().to_numpy()
    is_miss = misses > 0
    if (
        is_miss.sum() < 10
        or not (numbers - numbers.mean()).stack().var() < numbers.stack().var() / 2
    ):
        return False
    shares = numbers.stack().value_counts(normalize=True)
    steps = np.abs(shares.index.to_numpy()[:, None] - commonest.to_numpy())
    next_to, unlike = (shares.to_numpy() @ mask for mask in (steps == 1, steps > 0))
    by_chance = np.broadcast_to(next_to / unlike.clip(1e-9), misses.shape)[is_miss]
    excess = ((misses[is_miss] == 1) - by_chance).sum()
    return bool(excess > 3 * np.sqrt((by_chance * (1 - by_chance)).sum()) > 0)
