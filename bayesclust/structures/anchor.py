"""Structures that hold only the kept features: where chains start, and their evidence is tied."""

import numpy as np
from scipy.special import logit, logsumexp

from bayesclust.data.pair_sums import PairSums
from bayesclust.structures.library import Library
from bayesclust.structures.state import Ladder, Replicas, State, Target, bind
from bayesclust.structures.tuning import TUNING
from bayesclust.structures.weights import log_normal_evidence, log_positive, measure


def hold(kept: np.ndarray, state: State, replicas: Replicas, ladder: Ladder) -> None:
    replicas.n_features[:] = len(kept)
    for replica, order in enumerate(replicas.order[:-1]):
        for at, pattern in enumerate(kept):
            ladder.pattern[:] = pattern
            measure(state, replica, order[at], order, at + 1)


def log_anchor(
    kept: np.ndarray,
    pairs: PairSums,
    target: Target,
    library: Library,
    beta: float,
    rng: np.random.Generator,
) -> float:
    """ln Z(β) of the kept features alone, by importance sampling.

    At the hottest rung the data say so little that the priors serve to propose ρ, σ and the kinds.
    """
    if not len(kept):
        return 0.0
    replicas = Replicas.empty(pairs, target, 1, rng)
    ladder, count = Ladder.of(np.ones(1), replicas, rng), TUNING.anchor_draws
    hold(kept, state := bind(pairs, target, replicas, ladder, library), replicas, ladder)
    logits = logit(rng.beta(target.rho_alpha, target.rho_beta, count))
    sigmas = abs(rng.normal(0, target.sigma_scale, count)) if target.sigma_scale else None
    kinds, weights = rng.integers(2, size=(count, replicas.kinds.shape[1])), np.empty(count)
    for at in range(count):
        replicas.logit_rho[0], replicas.kinds[0] = logits[at], kinds[at]
        if sigmas is not None:
            replicas.log_sigma[0] = np.log(sigmas[at])
        weights[at] = log_normal_evidence(state, 0, 0, beta) + log_positive(state, 0, True)
    return float(logsumexp(weights, b=1 / count))
