"""Structures that hold only the kept features: where chains start, and their evidence is tied."""

import numpy as np
from scipy.special import logit, logsumexp

from bayesclust.searching.compiled.sums import PairSums
from bayesclust.structures.library import Library
from bayesclust.structures.state import Ladder, Replicas, State, bind
from bayesclust.structures.target import Target
from bayesclust.structures.tuning import TUNING
from bayesclust.structures.weights import log_normal_evidence, log_positive, measure


def hold(kept: np.ndarray, state: State, replicas: Replicas, ladder: Ladder) -> None:
    """Give every replica the kept features, of shape (n_kept, n_items), and no others."""
    replicas.n_features[:] = len(kept)
    for replica, order in enumerate(replicas.order[:-1]):
        for position, pattern in enumerate(kept):
            ladder.pattern[:] = pattern
            measure(state, replica, order[position], order, position + 1)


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
    ladder = Ladder.of(np.ones(1), replicas, rng)
    state = bind(pairs, target, replicas, ladder, library)
    hold(kept, state, replicas, ladder)

    n_draws = TUNING.anchor_draws
    logit_rhos = logit(rng.beta(target.rho_alpha, target.rho_beta, n_draws))
    if target.sigma_scale:
        sigmas = abs(rng.normal(0, target.sigma_scale, n_draws))
    else:
        sigmas = np.full(n_draws, target.fixed_sigma)
    kinds = rng.integers(2, size=(n_draws, replicas.kinds.shape[1]))

    log_weights = np.empty(n_draws)
    for draw in range(n_draws):
        replicas.logit_rho[0] = logit_rhos[draw]
        replicas.log_sigma[0] = np.log(sigmas[draw])
        replicas.kinds[0] = kinds[draw]
        log_weights[draw] = log_normal_evidence(state, 0, 0, beta) + log_positive(state, 0, True)
    return float(logsumexp(log_weights, b=1 / n_draws))
