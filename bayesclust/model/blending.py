"""How to average the resamples' structures so that they predict new choices.

Log odds that are too large cost as much as wrong ones, and finer structures help with many trials
but harm with few. Each resample leaves out over a third of the trials, and those can tell. So each
level of fineness gets the factor under which they are likeliest (Breiman's out-of-bag estimate).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from bayesclust.data.observations import Observations
from bayesclust.data.responses.triplets import offered_pairs
from bayesclust.data.trials import Trials
from bayesclust.model.rules.base import Rule


class Structure(NamedTuple):
    rule: Rule
    members: np.ndarray  # bool, (n_items, n_features)
    parameters: np.ndarray  # (n_parameters,)


Resample = tuple[Structure, ...]  # from the coarsest to the finest


def left_out(resample: Observations) -> np.ndarray:
    """The trials that it lacks, as bits."""
    if not isinstance(resample, Trials):
        return np.zeros(0, dtype=np.uint8)
    return np.packbits(resample.times == 0)


def best_blend(
    observations: Observations, resamples: Sequence[Resample], unseen: Sequence[np.ndarray]
) -> tuple[float, ...] | None:
    """A factor for each level. None for ratings, which leave out no rows."""
    if not isinstance(observations, Trials):
        return None
    plain = np.eye(len(resamples[0]))[0]
    if observations.by:  # whose mean weights are nobody's own
        return tuple(plain.tolist())
    first, second = offered_pairs(observations.triplets.items, observations.triplets.task)
    totals = np.zeros((*first.shape, len(plain)))
    counts = np.zeros(len(first))
    for resample, bits in zip(resamples, unseen, strict=True):
        trials = np.flatnonzero(np.unpackbits(bits))
        levels = np.dstack(
            [level.rule.matrix(level.members, level.parameters) for level in resample]
        )
        totals[trials] += levels[first[trials], second[trials]]
        counts[trials] += 1
    means = totals / counts.clip(1)[:, None, None]

    def cost(blend: np.ndarray) -> tuple[float, np.ndarray]:
        """A slight pull towards the plain average settles what the trials leave open."""
        log_probabilities = log_softmax(means @ blend, axis=1)
        slopes = np.einsum("to,tol->l", np.exp(log_probabilities), means) - means[:, 0].sum(axis=0)
        away = blend - plain
        return away @ away / 2 - log_probabilities[:, 0].sum(), away + slopes

    return tuple(minimize(cost, plain, jac=True, bounds=[(0, None)] * len(plain)).x.tolist())
