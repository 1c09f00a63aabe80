"""How well overlapping features, a tree and a space predict data that they were not fitted to.

Each sees only a matrix of the training data's means. For choices, those are shares of wins.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from bayesclust.data.pairs import Pairs
from bayesclust.data.similarity import Similarity
from bayesclust.model.feature_spaces import ANY_SUBSETS
from bayesclust.model.rules.base import Rule
from bayesclust.recurrence.geometry import space_predictions, tree_predictions
from bayesclust.recurrence.problem import Problem
from bayesclust.recurrence.thresholds import Levels, find_levels, lassos, resampling_noise
from bayesclust.recurrence.tuning import TUNING

FEATURES = "features"
TREE = "tree"
CEILING = "ceiling"
SPACES = {f"space ({count}D)": count for count in TUNING.dimensions}


class Split(NamedTuple):
    training: Pairs
    test: Pairs


def rivals_table(
    data: Similarity, rule: Rule, splits_people: bool, sigma: float, seed: int, n_jobs: int | None
) -> pd.DataFrame | None:
    """The mean r² with the held-out values. None if there are too few of those.

    Where pairs are held out, the ceiling comes from `sigma`, which is NaN if it is unknown.
    """
    rng = np.random.default_rng([seed, 4])
    items = np.sort(rng.permutation(data.n_items)[: TUNING.most_rival_items])
    whole = _of_items(data.pairs, items)
    if whole.n_observed < TUNING.fewest_rival_pairs:
        return None
    n_repeats = TUNING.n_rival_repeats if len(items) <= TUNING.few_rival_items else 1
    make = _halves if splits_people else _folds
    repeats = [list(make(data, items, rng)) for _ in range(n_repeats)]
    if any(split.training.n_observed < 3 for splits in repeats for split in splits):
        return None
    levels = _levels(rule, repeats[0][0], splits_people)

    if len(items) <= TUNING.few_items:
        n_jobs = 1  # threads would only queue for the GIL
    calls = [delayed(_score)(splits, rule, levels, splits_people) for splits in repeats]
    scores = pd.DataFrame(Parallel(n_jobs=n_jobs, prefer="threads")(calls)).mean()
    if splits_people:
        scores[CEILING] = np.mean([_reliability(first) for first, _ in repeats])
    else:
        # σ also counts what the features miss, and no model does better than the truth.
        scores[CEILING] = np.maximum(1 - (sigma / whole.sd) ** 2, scores.max())
    table = scores.rename_axis("model").to_frame("vaf")
    return table.assign(held_out="participants" if splits_people else "pairs")


def _of_items(pairs: Pairs, items: np.ndarray) -> Pairs:
    chosen = np.ix_(items, items)
    return Pairs(pairs.values[chosen], pairs.counts[chosen], pairs.ordered)


def _halves(data: Similarity, items: np.ndarray, rng: np.random.Generator) -> Iterator[Split]:
    is_first = rng.permutation(len(data.participants)) % 2 == 0
    totals = data.responses.totals_of_each([is_first.astype(int), (~is_first).astype(int)])
    first, second = (_of_items(Pairs.of(data.responses, data.scale, own), items) for own in totals)
    yield Split(first, second)
    yield Split(second, first)


def _folds(data: Similarity, items: np.ndarray, rng: np.random.Generator) -> Iterator[Split]:
    """By the rounds of a tournament, so that every item loses about as many pairs to each fold."""
    whole = _of_items(data.pairs, items)
    seats = rng.permutation(len(items))
    n_folds = min(TUNING.n_rival_folds, len(items))
    fold_of = (seats[:, None] + seats) % len(items) % n_folds
    for fold in range(n_folds):
        training, test = (
            Pairs(np.where(is_used, whole.values, np.nan), whole.counts * is_used, whole.ordered)
            for is_used in (fold_of != fold, fold_of == fold)
        )
        yield Split(training, test)


def _problem(rule: Rule, pairs: Pairs) -> Problem:
    return Problem.of(rule, pairs.cells, pairs.means, pairs.n_answers)


def _levels(rule: Rule, split: Split, splits_people: bool) -> Levels:
    """One split says how noisy they all are. Two halves differ by the noise of both."""
    problem = _problem(rule, split.training)
    known = None
    if splits_people and split.training.mean_count >= 2:
        known = resampling_noise(problem, [_problem(rule, split.test)]).times(0.5**0.5)
    return find_levels(problem, ANY_SUBSETS, known)


def _predictions(training: Pairs, rule: Rule, levels: Levels) -> dict[str, np.ndarray]:
    problem = _problem(rule, training)
    found = [
        own.rule.matrix(own.members, own.parameters) for own in lassos(problem, levels, ANY_SUBSETS)
    ]
    predictions = {FEATURES: np.mean(found, axis=0), TREE: tree_predictions(training)}
    for name, n_dimensions in SPACES.items():
        predictions[name] = space_predictions(training, n_dimensions)
    return predictions


def _score(
    splits: list[Split], rule: Rule, levels: Levels, splits_people: bool
) -> dict[str, float]:
    """Halves of the people are scored apart, as each has its own mean, and folds together."""
    tables = []
    for training, test in splits:
        predictions = _predictions(training, rule, levels)
        table = pd.DataFrame({name: own[test.indices()] for name, own in predictions.items()})
        tables.append(table.assign(observed=test.means, count=test.n_answers))
    if not splits_people:
        tables = [pd.concat(tables)]
    scores = {}
    for name in FEATURES, TREE, *SPACES:
        agreements = [_correlation(own[name], own["observed"], own["count"]) for own in tables]
        scores[name] = float(np.mean(np.square(agreements)))
    return scores


def _reliability(split: Split) -> float:
    """The correlation between the halves, which is the r² of the true similarities with either."""
    first, second = split
    in_both = (first.counts > 0) & (second.counts > 0)
    if in_both.sum() < 2 * TUNING.fewest_rival_pairs:
        return np.nan
    counts = first.counts[in_both] * second.counts[in_both]
    weights = counts / (first.counts[in_both] + second.counts[in_both])
    return _correlation(first.values[in_both], second.values[in_both], weights)


def _correlation(predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray) -> float:
    """A prediction that is constant, or runs the wrong way, has none."""
    if len(observed) < 2 or min(np.ptp(predicted), np.ptp(observed)) < 1e-9:
        return 0.0
    covariance = np.cov(predicted, observed, aweights=weights, ddof=0)
    return max(float(covariance[0, 1] / np.sqrt(covariance.diagonal().prod())), 0.0)


def has_adequate_tree(table: pd.DataFrame) -> bool:
    vaf = table["vaf"]
    return vaf[TREE] >= max(vaf[FEATURES] - TUNING.as_well, TUNING.least_rival_vaf)


def adequate_space(table: pd.DataFrame) -> int | None:
    """The fewest dimensions, of two or three, that predict about as well as the features.

    It must also beat the tree, since a space can mimic a few clusters by making each a point.
    """
    vaf = table["vaf"]
    least = max(vaf[FEATURES] - TUNING.as_well, vaf[TREE] + TUNING.as_well, TUNING.least_rival_vaf)
    for name, n_dimensions in SPACES.items():
        if n_dimensions <= TUNING.few_dimensions and vaf[name] >= least:
            return n_dimensions
    return None
