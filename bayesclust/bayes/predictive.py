"""What each posterior draw predicts for each pair."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayesclust.models import contrast
from bayesclust.models.fit import Fit

MOST_PAIRS, N_REPLICATES = 5000, 1000


def _means_and_sds(
    fit: Fit, draws: Mapping[str, Any], pairs: tuple[np.ndarray, np.ndarray], chosen: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The pairs' predictions and noise under each chosen draw, numbered across the chains."""
    constants, data = np.ravel(draws["constant"]), fit.data
    weights = np.reshape(np.asarray(draws.get("weight", [])), (len(constants), fit.n_features))
    rho, sigma = (
        np.broadcast_to(np.ravel(draws.get(name, fixed)), constants.shape)
        for name, fixed in (("rho", fit.rho), ("sigma", fit.sigma))
    )
    basis = contrast.basis(fit._members, *pairs)
    per_sigma = 1 / (data.scale.width * np.sqrt(data._pair_weights()[pairs]))
    for at in chosen:
        parameters = np.append(weights[at], constants[at])
        mean = basis @ (contrast.mixing(fit.n_features, rho[at]) @ parameters)
        yield mean, sigma[at] * per_sigma


def pointwise_log_likelihood(fit: Fit, draws: Mapping[str, np.ndarray]) -> np.ndarray:
    """Of shape (chains, draws, pairs)."""
    pairs, shape = fit.data._pairs(), draws["constant"].shape
    observed, result = fit.data.values[pairs], np.empty((np.prod(shape), fit.data.n_pairs))
    for at, (mean, sd) in enumerate(_means_and_sds(fit, draws, pairs, np.arange(len(result)))):
        result[at] = -(((observed - mean) / sd) ** 2 + np.log(2 * np.pi * sd**2)) / 2
    return result.reshape(*shape, -1)


def replicate(fit: Fit, posterior: Any, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The values of up to `MOST_PAIRS` pairs, and replicates × pairs drawn from the posterior."""
    n_draws = fit._weight_draws(posterior).shape[0] or posterior.posterior["constant"].size
    first, second = np.array(fit.data._pairs())[:, rng.permutation(fit.data.n_pairs)[:MOST_PAIRS]]
    chosen = rng.integers(n_draws, size=N_REPLICATES)
    copies = [
        rng.normal(*each)
        for each in _means_and_sds(fit, posterior.posterior, (first, second), chosen)
    ]
    return fit.data.values[first, second], np.array(copies)
