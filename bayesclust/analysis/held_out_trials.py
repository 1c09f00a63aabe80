"""Cross-validation of choices: the log loss of trials that the search did not see."""

from typing import Any

import numpy as np

from bayesclust.analysis.fit import Fit
from bayesclust.data.responses.triplets import OFFERS
from bayesclust.data.similarity import Similarity, with_responses
from bayesclust.errors import InputError
from bayesclust.model.answers import Answers


class HeldOutTrials:
    """It has the methods of `HeldOutPairs`."""

    ranked_by = "log_loss"

    def __init__(self, data: Similarity, folds: int, rng: np.random.Generator) -> None:
        self._data = data
        triplets: Any = data.responses
        self._triplets, items = triplets, triplets.items
        if folds > len(items):
            raise InputError(f"folds is {folds:,}, but there are only {len(items):,} trials.")
        self.fold_of = rng.permutation(len(items)) % folds
        for item in range(data.n_items):  # an item must stay in some trial
            if np.ptp(self.fold_of[own := np.flatnonzero((items == item).any(axis=1))]) == 0:
                self.fold_of[own[0]] = -1
        if (self.fold_of >= 0).sum() < 2:
            raise InputError("The data have too few trials to hold any out.")

    def training(self, held: np.ndarray) -> Similarity:
        return with_responses(self._data, self._triplets.of_trials(~held))

    def errors(self, fit: Fit, held: np.ndarray) -> np.ndarray:
        return Answers.of(fit, self._data, fit.predict()).losses[held]

    def scores(self, losses: np.ndarray) -> dict[str, Any]:
        mean, root_n = losses.mean(axis=1), np.sqrt(losses.shape[1])
        guessing = np.log(len(OFFERS[self._triplets.task]))
        return {
            "log_loss": mean,
            "log_loss_se": losses.std(axis=1, ddof=1) / root_n,
            "excess": mean - mean.min(),
            "excess_se": (losses - losses[mean.argmin()]).std(axis=1, ddof=1) / root_n,
            "vaf": 1 - mean / guessing,
        }
