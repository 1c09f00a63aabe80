"""Structures that look good to a Gaussian approximation of the choices' likelihood.

Around a fit, each pair's log likelihood is nearly quadratic in its similarity. That makes a matrix
of weighted working values, as in iteratively reweighted least squares, and the compiled climber
searches it in a time that does not depend on the number of trials.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from bayesclust.data.pairs import Pairs
from bayesclust.model.families.choice import LOGITS, Odds
from bayesclust.model.feature_spaces import ANY_SUBSETS
from bayesclust.searching.choices.tuning import TUNING
from bayesclust.searching.plan import Plan


def approximation(plan: Plan, odds: Odds) -> Plan:
    """The same search, on everyone's working values."""
    return _gaussian(plan, odds, np.log(odds.strengths), 1.0)


def camp_approximation(plan: Plan, odds: Odds, rng: np.random.Generator) -> Plan:
    """The search for one feature in the residuals of a random source, and of those like it."""
    trials = odds.trials
    residuals = csr_array((odds.pulls(), (trials.source, trials.pair)))
    likeness = residuals @ residuals[[rng.integers(len(trials.names))]].toarray()[0]
    likeness = residuals @ (likeness.clip(0) @ residuals)
    heeded = (likeness / max(likeness.max(), 1e-12)).clip(0.01)[trials.source]
    one = replace(plan, settings=replace(plan.settings, n_features=1), space=ANY_SUBSETS)
    return _gaussian(one, odds, 0.0, heeded)


def _gaussian(plan: Plan, odds: Odds, similarities: Any, heeded: Any) -> Plan:
    trials = odds.trials
    bends = heeded * (odds.bends() + TUNING.damping * trials.n_offered)
    precisions = trials.as_matrix(bends)
    with np.errstate(invalid="ignore"):  # a missing pair is 0/0
        values = (
            trials.as_matrix(bends * similarities + heeded * odds.pulls()) / precisions / LOGITS
        )
    # The constant may not be negative, and must be free to take up whatever the features leave.
    values += 2 * (np.nanmax(values) - np.nanmin(values)) - np.nanmin(values)
    mean = precisions[precisions > 0].mean()
    pairs = Pairs(values, np.ceil(TUNING.resolution * precisions / mean).astype(int), False)
    settings = replace(plan.settings, likelihood="gaussian", by=None)
    return Plan.of(pairs, settings, plan.sigma / LOGITS / np.sqrt(mean), plan.space)
