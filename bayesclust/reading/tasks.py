"""Answers from two tasks in one data set, which would be averaged into what nobody said."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.base import Responses
from bayesclust.data.responses.ratings import Ratings
from bayesclust.data.responses.triplets import Triplets, offered_pairs
from bayesclust.errors import Doubt, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.roles import squeezed, words_of
from bayesclust.reading.rows import how_to_keep

TASK = re.compile("(task|question|instruction|dimension|criterion)s?(type|name)?")
CONDITION = re.compile("cond|condition|context")
REPETITION = re.compile(
    "block|session|rep|repeat|repetition|replicate|run|round|pass|trial|order|time|day|wave|visit|"
    "occasion|presentation|half|date|retest|pre|post|pretest|posttest"
)
MOST_TASKS = 5  # more are the wording of single trials, of which four items have six
# Correlations between two sets of ratings, corrected for their noise
SAME_TASK = 0.9
OTHER_TASK = 0.5
FEWEST_PAIRS = 10
FEWEST_PEOPLE = 3  # on each side: fewer may just have a view of their own
MANY_REPEATS = 0.2  # of the ratings; a few are told apart by any column at all
MOST_ENTRIES = 5_000_000  # judgements of pairs that sortings are spelt out into


def blended_tasks(parsed: Parsed) -> Iterator[Doubt]:
    """By a column's name, or else by how far the answers on its two sides disagree."""
    source = parsed.responses
    columns = {
        name: cells for name, cells in parsed.other_columns.items() if len(cells.unique()) > 1
    }
    for name, cells in columns.items():
        tasks = [kind for kind in cells.unique() if kind]
        if TASK.fullmatch(squeezed(name)) and 1 < len(tasks) <= MOST_TASKS:
            text = f"Column {name!r} names several tasks, {listed(tasks)}, which would be blended."
            yield Doubt("tasks", f"{text} {_one_at_a_time(name, cells)}")
            return
    if not isinstance(source, Ratings):  # whose answers are too coarse to try every column on
        columns = {name: cells for name, cells in columns.items() if _is_condition(name)}
    has_repeats = isinstance(source, Ratings) and source.n_repeats() > 0
    entries = _entries(source) if columns or has_repeats else None
    if entries is None:
        return
    are_repeats_explained = False
    for name, cells in columns.items():
        kinds = entries.assign(kind=cells.codes[entries["unit"]])
        parts_repeats = isinstance(source, Ratings) and _parts_repeats(kinds)
        are_repeats_explained |= parts_repeats
        if not (parts_repeats or _is_condition(name) or _parts_people(kinds)):
            continue
        likeness = _least_correlation(kinds)
        if name == parsed.participant_column:  # conditions, with one value each for a pair
            likeness = _mean_correlation(kinds)
        words = words_of(" ".join([name, *cells.categories]))
        if parts_repeats and not any(map(REPETITION.fullmatch, words)):
            is_blend = not likeness >= SAME_TASK
        else:
            is_blend = likeness < OTHER_TASK
        if is_blend:
            yield _doubt_about(name, cells, likeness, source)
    if has_repeats and not are_repeats_explained:
        yield from _unlike_repeats(entries)


def _is_condition(name: str) -> bool:
    return any(map(CONDITION.fullmatch, words_of(name)))


def _one_at_a_time(name: str, cells: pd.Categorical) -> str:
    return f"Read one at a time, as in {how_to_keep(name, cells[:1])}."


def _doubt_about(name: str, cells: pd.Categorical, likeness: float, source: Responses) -> Doubt:
    text = f"Column {name!r} divides the answers into {listed(cells.unique())}"
    if not np.isnan(likeness):
        text += f", which disagree (r = {likeness:z.2f})"
    text += f". They may be different tasks, and would be blended. {_one_at_a_time(name, cells)}"
    if source.participants:
        text += f" If they are groups of people, pass {to_paste(columns={'group': name})}."
    else:
        text += f" If they are participants, pass {to_paste(columns={'participant': name})}."
    return Doubt("tasks", text)


def _entries(source: Responses) -> pd.DataFrame | None:
    """Each value that someone gave a pair, and the rating, trial or sorting that it is from."""
    n_items = len(source.labels)
    if isinstance(source, Ratings):
        unit, rater = np.arange(len(source.values)), source.rater
        first, second, values = source.first, source.second, source.values
    elif isinstance(source, Triplets):
        lower, higher = offered_pairs(source.items, source.task)
        unit, offer = np.indices(lower.shape).reshape(2, -1)
        rater, first, second, values = source.rater[unit], lower.ravel(), higher.ravel(), offer == 0
    elif 0 < source.pairs_per_participant().sum() <= MOST_ENTRIES:
        cells, answers = zip(*source.by_participant(), strict=True)
        unit = rater = np.repeat(np.arange(len(cells)), [*map(len, cells)])
        first, second = np.divmod(np.concatenate(cells), n_items)
        values = np.concatenate(answers)
    else:
        return None
    pair = np.minimum(first, second) * n_items + np.maximum(first, second)
    return pd.DataFrame(
        {"unit": unit, "rater": rater, "pair": pair, "first": first, "value": values.astype(float)}
    )


def _parts_repeats(entries: pd.DataFrame) -> bool:
    """Whether one person's ratings of a pair are of different kinds, with one of each."""
    if entries.duplicated(["rater", "pair"]).mean() < MANY_REPEATS:
        return False
    n_kinds = entries.groupby(["rater", "pair"])["kind"].nunique()
    is_repeated = entries.duplicated(["rater", "pair", "first", "kind"])
    return bool((n_kinds > 1).mean() >= MANY_REPEATS and is_repeated.mean() < 0.02)


def _parts_people(entries: pd.DataFrame) -> bool:
    people = entries[["rater", "kind"]].drop_duplicates()
    return people["rater"].is_unique and people["kind"].value_counts().min() >= FEWEST_PEOPLE


def _unlike_repeats(entries: pd.DataFrame) -> Iterator[Doubt]:
    if entries.duplicated(["rater", "pair", "first"]).mean() < MANY_REPEATS:
        return
    is_later = entries.duplicated(["rater", "pair"])
    likeness = _least_correlation(entries.assign(kind=is_later.astype(int)))
    if likeness < OTHER_TASK:
        yield Doubt(
            "tasks",
            "Participants rate pairs more than once, and their first and later ratings disagree "
            f"(r = {likeness:z.2f}), as those of two tasks would. Read each task by itself.",
        )


def _mean_correlation(entries: pd.DataFrame) -> float:
    means = entries.pivot_table("value", "pair", "kind")
    correlations = means.corr(min_periods=FEWEST_PAIRS).to_numpy()
    return float(pd.Series(correlations[np.triu_indices(len(correlations), 1)]).mean())


def _least_correlation(entries: pd.DataFrame) -> float:
    """Between the pairs' means of any two kinds, as if they had no noise, or else NaN."""
    # Someone who uses higher numbers throughout adds no noise to the pattern.
    offsets = entries.groupby(["kind", "rater"])["value"].transform("mean")
    by_pair = (entries["value"] - offsets).groupby([entries["kind"], entries["pair"]])
    cells = by_pair.agg(["mean", "var", "count"])
    means = cells["mean"].unstack("kind")
    noises = (cells["var"].groupby("kind").transform("mean") / cells["count"]).unstack("kind")
    correlations = []
    for kinds in map(list, combinations(means.columns, 2)):
        both = means[kinds].dropna()
        noise = noises.loc[both.index, kinds].mean()
        signal = both.var() - noise
        if len(both) >= FEWEST_PAIRS and (signal > noise).all():
            correlations.append(both.cov().iloc[0, 1] / np.sqrt(signal.prod()))
    return float(min(correlations, default=np.nan))
