"""Cross-validation of values: the error in pairs that the search did not see."""

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit
from bayesclust.data.similarity import Similarity, hold_out
from bayesclust.errors import InputError


def assign_folds(data: Similarity, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each observed pair's fold, or −1 for a pair that an item cannot do without.

    Pairs are dealt out by the rounds of a tournament, in which each item plays once. So every item
    loses about the same share of its pairs to each fold.
    """
    first, second = data.pairs.indices()
    seat = rng.permutation(data.n_items)
    rounds = (seat[first] + seat[second]) % data.n_items + rng.random(data.n_pairs)
    fold_of = rounds.argsort().argsort() * folds // data.n_pairs
    ends = pd.Series(np.tile(fold_of, 2), index=np.concatenate([first, second]))
    for item in np.flatnonzero(ends.groupby(level=0).nunique() == 1):
        fold_of[np.argmax((first == item) | (second == item))] = -1
    if (fold_of >= 0).sum() < 2:
        raise InputError("The data have too few pairs to hold any out.")
    return fold_of


class HeldOutPairs:
    ranked_by = "rmse"

    def __init__(self, data: Similarity, folds: int, rng: np.random.Generator) -> None:
        if folds > data.n_pairs:
            raise InputError(f"folds is {folds:,}, but there are only {data.n_pairs:,} pairs.")
        self._data, self._pairs = data, np.array(data.pairs.indices())
        self.fold_of = assign_folds(data, folds, rng)

    def training(self, held: np.ndarray) -> Similarity:
        return hold_out(self._data, *self._pairs[:, held])

    def errors(self, fit: Fit, held: np.ndarray) -> np.ndarray:
        """Squared, and weighted."""
        squares = (fit.predict().to_numpy() - self._data.values) ** 2
        return (squares * self._data.pairs.weights())[*self._pairs[:, held]]

    def scores(self, errors: np.ndarray) -> dict[str, np.ndarray]:
        """From candidates × pairs."""
        data = self._data
        mean, width = errors.mean(axis=1), data.scale.width
        rmse, best = np.maximum(np.sqrt(mean), 1e-300), mean.argmin()
        # What each pair adds to the RMSE, to first order.
        influence = width * errors / (2 * rmse[:, None] * np.sqrt(errors.shape[1]))
        return {
            "rmse": width * rmse,
            "rmse_se": influence.std(axis=1, ddof=1),
            "excess": width * (rmse - rmse[best]),
            "excess_se": (influence - influence[best]).std(axis=1, ddof=1),
            "vaf": 1 - mean * data.n_pairs / data.pairs.total_squares,
        }
