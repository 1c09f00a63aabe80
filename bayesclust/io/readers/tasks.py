"""Ratings from two tasks in one table, which would be averaged into something that nobody said."""

import re
from collections.abc import Collection
from itertools import combinations

import numpy as np
import pandas as pd

from bayesclust.errors import Doubt, listed
from bayesclust.io.readers.columns import LongTable, squeezed, words_of
from bayesclust.io.readers.options import Options
from bayesclust.io.readers.rows import how_to_keep, kinds_of_rows
from bayesclust.pasting import to_paste

REPETITION = re.compile(
    "block|session|rep|repeat|repetition|replicate|run|round|pass|trial|order|time|day|wave|visit|"
    "occasion|presentation|half|date"
)
CONDITION = re.compile("cond|condition|context|task|question|instructions?")
# Correlations between two sets of ratings, corrected for their noise
SAME_TASK = 0.9
OTHER_TASK = 0.5
FEWEST_PAIRS = 10
MANY_REPEATS = 0.2  # of the ratings; a few are told apart by any column at all


def blended_tasks(
    long: LongTable, entries: pd.DataFrame, taken: Collection[int | None], options: Options
) -> tuple[Doubt, ...]:
    """`entries` has each rating's `row` of the table, `rater`, `first`, `second` and `value`."""
    entries = _with_pairs(entries)
    repeat = entries.groupby(["rater", "pair"]).cumcount()
    has_repeats = (repeat > 0).mean() >= MANY_REPEATS
    settled = {*map(squeezed, options.where)}
    is_explained = False
    for name, cells in kinds_of_rows(long, taken):
        kinds = entries.assign(kind=pd.factorize(cells)[0][entries["row"]])
        parts_repeats = has_repeats and _parts_repeats(kinds)
        is_explained |= parts_repeats
        words = words_of(name)
        if squeezed(name) in settled or not (parts_repeats or any(map(CONDITION.fullmatch, words))):
            continue
        likeness = _least_correlation(kinds)
        if parts_repeats and not any(map(REPETITION.fullmatch, words)):
            is_blend = not likeness >= SAME_TASK
        else:
            is_blend = likeness < OTHER_TASK
        if is_blend:
            return (_doubt_about(name, pd.unique(cells), entries),)
    is_ordered_repeat = entries.duplicated(["rater", "first", "second"]).mean() >= MANY_REPEATS
    if is_ordered_repeat and not is_explained and entries["rater"].nunique() > 1:
        likeness = _least_correlation(entries.assign(kind=repeat.clip(upper=1)))
        if likeness < OTHER_TASK:
            text = (
                "Participants rate pairs more than once, and their first and later ratings "
                f"disagree (r = {likeness:.2f}), as those of two tasks would. Read each task by "
                "itself."
            )
            return (Doubt("tasks", text),)
    return ()


def unlike_conditions(name: str, cells: np.ndarray, entries: pd.DataFrame) -> tuple[Doubt, ...]:
    """For conditions that stand in for participants, with one value each for a pair."""
    matrices = _with_pairs(entries).pivot_table("value", "pair", "rater")
    correlations = matrices.corr(min_periods=FEWEST_PAIRS).to_numpy()
    between = pd.Series(correlations[np.triu_indices(len(correlations), 1)])
    if not between.mean() < OTHER_TASK:
        return ()
    return (_doubt_about(name, pd.unique(cells), entries),)


def _parts_repeats(entries: pd.DataFrame) -> bool:
    """Whether one person's ratings of a pair are of different kinds, with one of each."""
    n_kinds = entries.groupby(["rater", "pair"])["kind"].nunique()
    is_repeated = entries.duplicated(["rater", "first", "second", "kind"])
    return (n_kinds > 1).mean() >= MANY_REPEATS and is_repeated.mean() < 0.02


def _with_pairs(entries: pd.DataFrame) -> pd.DataFrame:
    low = np.minimum(entries["first"], entries["second"])
    high = np.maximum(entries["first"], entries["second"])
    return entries.assign(pair=high * (high + 1) // 2 + low)


def _doubt_about(name: str, kinds: np.ndarray, entries: pd.DataFrame) -> Doubt:
    text = (
        f"Column {name!r} divides the ratings into {listed(kinds)}. They may be different tasks, "
        f"and would be averaged together. Read one at a time, as in {how_to_keep(name, kinds[:1])}."
    )
    if not entries["rater"].any():
        text += f" If it names the participants, pass {to_paste(columns={'participant': name})}."
    return Doubt("tasks", text)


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
