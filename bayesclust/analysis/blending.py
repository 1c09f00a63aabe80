"""How to average the resamples' structures so that they predict new choices.

Log odds that are too large cost as much as wrong ones, and finer structures help with many trials
but harm with few. Each resample leaves out over a third of the trials, and those can tell. So each
level of fineness gets the factor under which they are likeliest (Breiman's out-of-bag estimate).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.stability import Resample
from bayesclust.data.responses.triplets import offered_pairs


def left_out(fit: Fit, drawn: Any) -> np.ndarray | None:
    """The trials that a resample lacks, as bits. None where there is no blend to find."""
    return np.packbits(drawn.times == 0) if fit.of_choices and not fit.by else None


def best_blend(fit: Fit, resamples: Sequence[Resample], unseen: Sequence[Any]) -> Any:
    """A factor for each level. None for values, where the finer levels count alike."""
    if not fit.of_choices:
        return None
    plain = np.eye(len(resamples[0]))[0]
    if fit.by:  # whose mean weights are nobody's own
        return tuple(plain.tolist())
    triplets: Any = fit.data.responses
    first, second = offered_pairs(triplets.items, triplets.task)
    totals, counts = np.zeros((*first.shape, len(plain))), np.zeros(len(first))
    for resample, bits in zip(resamples, unseen, strict=True):
        at = np.flatnonzero(np.unpackbits(bits))
        levels = np.dstack([rule.matrix(members, own) for rule, members, own in resample])
        totals[at] += levels[first[at], second[at]]
        counts[at] += 1
    means = totals / counts.clip(1)[:, None, None]

    def cost(blend: np.ndarray) -> tuple[float, np.ndarray]:
        """A slight pull towards the plain average settles what the trials leave open."""
        logs, away = log_softmax(means @ blend, axis=1), blend - plain
        slopes = np.einsum("to,tol->l", np.exp(logs), means) - means[:, 0].sum(axis=0)
        return away @ away / 2 - logs[:, 0].sum(), away + slopes

    return tuple(minimize(cost, plain, jac=True, bounds=[(0, None)] * len(plain)).x.tolist())
