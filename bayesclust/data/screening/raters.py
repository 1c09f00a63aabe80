"""Participants who are copies of one another, or who reversed the scale."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from bayesclust.data.agreement import reversed_raters
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.base import Responses
from bayesclust.data.responses.ratings import Ratings
from bayesclust.data.responses.sortings import Sortings
from bayesclust.data.responses.triplets import Triplets
from bayesclust.data.selection import named_by, unknown_name, without_participants
from bayesclust.errors import Doubt, InputError, Notice, Remark, counted, listed
from bayesclust.pasting import to_paste

MOST_REVERSED = 1 / 3  # of the participants: with more, either camp could be the right one
# What two honest people do not give alike:
MANY_LEVELS = 12  # different values
MANY_RATINGS = 15  # ratings other than their commonest
MANY_TRIALS = 100
SOME_TRIALS = 30  # if all of many people are alike
MANY_PEOPLE = 5  # if all of them are alike


def with_flipped(parsed: Parsed, names: Sequence[str], ends: tuple[float, float]) -> Parsed:
    """Turn these participants' ratings round, between the ends of the scale."""
    ratings = parsed.responses
    if not isinstance(ratings, Ratings) or not ratings.participants or parsed.is_computed:
        raise InputError("flip needs each participant's ratings.")
    is_flipped = np.zeros(len(ratings.participants), dtype=bool)
    for name in names:
        is_named = named_by(name, ratings.participants, ratings.groups)
        if not is_named.any():
            raise unknown_name(name, ratings.participants, ratings.groups)
        is_flipped |= is_named
    values = np.where(is_flipped[ratings.rater], sum(ends) - ratings.values, ratings.values)
    text = (
        f"The ratings of participant {listed(compress(ratings.participants, is_flipped))} were "
        f"turned round, so that {ends[0]:g} became {ends[1]:g}."
    )
    flipped = replace(parsed, responses=replace(ratings, values=values))
    return flipped.noting(Remark("flipped", text))


def without_reversed(parsed: Parsed) -> Parsed:
    """Leave out the few who answered against the rest. Two large camps are a doubt."""
    ratings = parsed.responses
    if not isinstance(ratings, Ratings) or parsed.is_computed:
        return parsed
    is_reversed = reversed_raters(ratings.answers)
    if not is_reversed.any():
        return parsed
    names = list(compress(ratings.participants, is_reversed))
    who = "Participants" if len(names) > 1 else "Participant"
    finding = f"{who} {listed(names, 8)} answered against the others, as if the scale were "
    if is_reversed.mean() > MOST_REVERSED:
        text = (
            f"{finding}reversed. That is {len(names)} of {len(is_reversed)}, so either side could "
            f"be right. Turn one side round, as in {to_paste(flip=names)}, or leave it out with "
            "exclude= (--exclude)."
        )
        return parsed.noting(Doubt("reversed", text))
    text = (
        f"{finding}reversed, so their ratings were left out. To turn them round, pass "
        f"{to_paste(flip=names)}. To keep them as they are, pass {to_paste(accept='reversed')}."
    )
    return without_participants(parsed, is_reversed).noting(Notice("reversed", text))


def without_copies(parsed: Parsed) -> Parsed:
    """Copies agree perfectly, and so would make any feature of theirs look certain.

    In a table they mean that something went wrong, perhaps with more than them. An array has no
    names, and a resample repeats some of its matrices, so a few copies there just count once.
    """
    participants = parsed.responses.participants
    sets = _sets_of_copies(parsed.responses) if len(participants) > 1 else []
    if not sets:
        return parsed
    copies = [name for names in sets for name in names[1:]]
    text = f"Participants {listed(sets[0])} gave exactly the same answers, as copies of one would."
    if len(sets) > 1:
        text += f" So did {counted(len(sets) - 1, 'more set')} of participants."
    if parsed.is_array and 2 * len(copies) < len(participants):
        text += f" Each was counted once. To keep them all, pass {to_paste(accept='copies')}."
        rest = without_participants(parsed, np.isin(participants, copies))
        return rest.noting(Notice("copies", text))
    text += f" To count each person once, pass {to_paste(exclude=copies)}."
    return parsed.noting(Doubt("copies", text))


def _sets_of_copies(source: Responses) -> list[list[str]]:
    alike: dict[bytes, list[str]] = {}
    telling = set()
    for name, (answers, is_telling) in zip(source.participants, _answers(source), strict=True):
        alike.setdefault(answers, []).append(name)
        if is_telling:
            telling.add(answers)
    are_all_alike = len(alike) == 1 and len(source.participants) >= MANY_PEOPLE
    if isinstance(source, Triplets):  # a few easy trials get one answer from everyone
        are_all_alike &= len(source.items) >= SOME_TRIALS * len(source.participants)
    if are_all_alike:
        return list(alike.values())
    return [names for answers, names in alike.items() if len(names) > 1 and answers in telling]


def _answers(source: Responses) -> Iterator[tuple[bytes, bool]]:
    """Each person's answers, and whether they are too particular for two people to share."""
    if isinstance(source, Triplets):
        for answers, n_trials in zip(source.answers(), np.bincount(source.rater), strict=True):
            yield answers, n_trials >= MANY_TRIALS
    elif isinstance(source, Sortings):
        for piles in source.piles:
            _, first, pile = np.unique(piles, return_index=True, return_inverse=True)
            yield np.where(piles < 0, -1, first[pile]).tobytes(), False  # many share a strategy
    else:
        for pairs, values in source.by_participant():
            uses = np.unique(values, return_counts=True)[1]
            is_varied = len(uses) > 2 and uses.sum() - uses.max() >= MANY_RATINGS
            yield pairs.tobytes() + values.tobytes(), is_varied or len(uses) >= MANY_LEVELS
