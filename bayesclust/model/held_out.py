"""Folds for cross-validation, and the error in the pairs or trials that a search did not see."""

from typing import Protocol

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from bayesclust.data.responses.triplets import Triplets, offered_pairs
from bayesclust.data.similarity import Similarity, hold_out, with_responses
from bayesclust.errors import InputError

NEVER = -1  # the fold of a row that an item cannot do without


class Folds(Protocol):
    ranked_by: str  # one of the `scores`
    fold_of: np.ndarray  # (n_rows,)

    def training(self, is_held: np.ndarray) -> Similarity: ...

    def errors(self, similarities: np.ndarray, is_held: np.ndarray) -> np.ndarray:
        """Of the rows held out, from predictions of (n_items, n_items)."""

    def scores(self, errors: np.ndarray) -> dict[str, np.ndarray]:
        """Columns for the table, from (n_candidates, n_rows)."""


def make_folds(data: Similarity, n_folds: int, rng: np.random.Generator) -> Folds:
    if isinstance(data.responses, Triplets):
        return TrialFolds(data, data.responses, n_folds, rng)
    return PairFolds(data, n_folds, rng)


def assign_folds(data: Similarity, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each observed pair's fold. Both directions of a pair are in the same one.

    Pairs are dealt out by the rounds of a tournament, in which each item plays once. So every item
    loses about the same share of its pairs to each fold.
    """
    first, second = np.nonzero(np.triu(data.counts + data.counts.T))
    n_pairs = len(first)
    if n_folds > n_pairs:
        raise InputError(f"folds is {n_folds:,}, but there are only {n_pairs:,} pairs.")
    seat = rng.permutation(data.n_items)
    rounds = (seat[first] + seat[second]) % data.n_items + rng.random(n_pairs)
    fold_of = rounds.argsort().argsort() * n_folds // n_pairs
    by_item = pd.Series(np.tile(fold_of, 2), index=np.concatenate([first, second]))
    for item in np.flatnonzero(by_item.groupby(level=0).nunique() == 1):
        fold_of[np.argmax((first == item) | (second == item))] = NEVER
    if (fold_of != NEVER).sum() < 2:
        raise InputError("The data have too few pairs to hold any out.")
    matrix = np.zeros(data.counts.shape, dtype=int)
    matrix[first, second] = fold_of
    return (matrix + matrix.T)[data.pairs.indices()]


class PairFolds:
    ranked_by = "rmse"

    def __init__(self, data: Similarity, n_folds: int, rng: np.random.Generator) -> None:
        self._data = data
        self._pairs = np.array(data.pairs.indices())
        self.fold_of = assign_folds(data, n_folds, rng)

    def training(self, is_held: np.ndarray) -> Similarity:
        return hold_out(self._data, *self._pairs[:, is_held])

    def errors(self, similarities: np.ndarray, is_held: np.ndarray) -> np.ndarray:
        squares = (similarities - self._data.values) ** 2
        return (squares * self._data.pairs.weights())[*self._pairs[:, is_held]]

    def scores(self, errors: np.ndarray) -> dict[str, np.ndarray]:
        data = self._data
        width = data.scale.width
        mean = errors.mean(axis=1)
        rmse = np.maximum(np.sqrt(mean), 1e-300)
        best = mean.argmin()
        # What each pair adds to the RMSE, to first order.
        influence = width * errors / (2 * rmse[:, None] * np.sqrt(errors.shape[1]))
        return {
            "rmse": width * rmse,
            "rmse_se": influence.std(axis=1, ddof=1),
            "excess": width * (rmse - rmse[best]),
            "excess_se": (influence - influence[best]).std(axis=1, ddof=1),
            "vaf": 1 - mean * data.n_pairs / data.pairs.total_squares,
        }


class TrialFolds:
    ranked_by = "log_loss"

    def __init__(
        self, data: Similarity, triplets: Triplets, n_folds: int, rng: np.random.Generator
    ) -> None:
        self._data = data
        self._triplets = triplets
        self._first, self._second = offered_pairs(triplets.items, triplets.task)
        n_trials = len(triplets.items)
        if n_folds > n_trials:
            raise InputError(f"folds is {n_folds:,}, but there are only {n_trials:,} trials.")
        self.fold_of = rng.permutation(n_trials) % n_folds
        for item in range(data.n_items):  # an item must stay in some trial
            trials = np.flatnonzero((triplets.items == item).any(axis=1))
            if np.ptp(self.fold_of[trials]) == 0:
                self.fold_of[trials[0]] = NEVER
        if (self.fold_of != NEVER).sum() < 2:
            raise InputError("The data have too few trials to hold any out.")

    def training(self, is_held: np.ndarray) -> Similarity:
        return with_responses(self._data, self._triplets.of_trials(~is_held))

    def errors(self, similarities: np.ndarray, is_held: np.ndarray) -> np.ndarray:
        offered = similarities[self._first[is_held], self._second[is_held]]
        return -log_softmax(offered, axis=1)[:, 0]

    def scores(self, errors: np.ndarray) -> dict[str, np.ndarray]:
        mean = errors.mean(axis=1)
        root_n = np.sqrt(errors.shape[1])
        guessing = np.log(self._first.shape[1])
        return {
            "log_loss": mean,
            "log_loss_se": errors.std(axis=1, ddof=1) / root_n,
            "excess": mean - mean.min(),
            "excess_se": (errors - errors[mean.argmin()]).std(axis=1, ddof=1) / root_n,
            "vaf": 1 - mean / guessing,
        }
