"""The posterior of very many trials, where each of NUTS's gradients would cost too much.

Such a posterior is close to the normal distribution at its mode. So that can propose whole draws,
which Metropolis's rule accepts or rejects. It is exact, and takes one pass over the data a draw.
"""

from collections.abc import Callable

import numpy as np

from bayesclust.model.bayesian import Model
from bayesclust.posterior.densities.general import GeneralDensity
from bayesclust.posterior.nuts import Chains, SamplerOptions
from bayesclust.posterior.tuning import TUNING
from bayesclust.progress import progress_bar


def propose(
    density: GeneralDensity,
    count: int,
    rng: np.random.Generator,
    advance: Callable[[], None] = lambda: None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Standard normal points, their log densities, and their log importance weights."""
    points = rng.standard_normal((count, density.size))
    log_densities = np.empty(count)
    for draw, point in enumerate(points):
        log_densities[draw] = density.log_densities(point[None])[0]
        advance()
    log_normals = -((points**2).sum(axis=1) + density.size * np.log(2 * np.pi)) / 2
    return points, log_densities, log_densities - log_normals


def is_nearly_normal(density: GeneralDensity) -> bool:
    _, _, log_weights = propose(density, TUNING.n_trial_proposals, np.random.default_rng(0))
    return bool(log_weights.std() < TUNING.most_weight_sd)


def independent_chains(
    model: Model, options: SamplerOptions, seed: int, progressbar: bool
) -> Chains | None:
    """None unless the model is costly, and its posterior is close enough."""
    if not model.solution.is_costly or not model.solution.n_features:
        return None
    density = GeneralDensity(model)
    if not is_nearly_normal(density):
        return None
    rng = np.random.default_rng(seed)
    length = TUNING.n_warm_up + options.draws
    with progress_bar("Sampling", options.chains * length, progressbar) as advance:
        points, log_densities, log_weights = propose(density, options.chains * length, rng, advance)

    proposed = np.arange(len(points)).reshape(options.chains, length)
    held = proposed.copy()
    chances = np.ones(proposed.shape)
    for step in range(1, length):
        gains = log_weights[proposed[:, step]] - log_weights[held[:, step - 1]]
        chances[:, step] = np.exp(gains.clip(max=0))
        is_rejected = rng.random(options.chains) >= chances[:, step]
        held[is_rejected, step] = held[is_rejected, step - 1]
    held = held[:, TUNING.n_warm_up :]
    if np.bincount(held.ravel()).max() > TUNING.longest_stay:  # a tail that the normal lacks
        return None
    statistics = {
        "diverging": np.zeros(held.shape, dtype=bool),
        "lp": log_densities[held],
        "acceptance_rate": chances[:, TUNING.n_warm_up :],
    }
    return Chains(density, points[held], density.unknowns_at(points)[held], statistics)
