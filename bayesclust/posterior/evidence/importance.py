"""Importance sampling from a multivariate t, which is first fitted to the target in a few rounds.

The last round's draws are fresh, so the mean of their weights estimates the integral without bias.
The seed is fixed, so that the evidence is repeatable.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from bayesclust.posterior.evidence.tuning import TUNING


def importance_sample(
    log_density: Callable[[np.ndarray], np.ndarray], size: int, share: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return points and their log weights, for a target that is roughly a standard normal."""
    from scipy.stats import multivariate_t  # slow to import

    if not size:  # nothing to integrate
        points = np.zeros((2, 0))
        return points, log_density(points)
    rng = np.random.default_rng(0)
    mean = np.zeros(size)
    spread = np.eye(size)

    def draw(count: int) -> tuple[np.ndarray, np.ndarray]:
        count = round(share * count)
        proposal = multivariate_t(mean, spread, df=TUNING.freedom, seed=rng)
        points = proposal.rvs(count).reshape(count, size)
        return points, log_density(points) - proposal.logpdf(points)

    for _ in range(TUNING.n_fitting_rounds):
        points, log_weights = draw(TUNING.n_fitting_draws)
        # Flatten the weights until enough draws count to estimate a covariance.
        while 1 / (softmax(log_weights) ** 2).sum() < min(20 * size, len(points) / 4):
            log_weights *= 0.8
        masses = softmax(log_weights)
        mean = masses @ points
        spread = (masses * (points - mean).T) @ (points - mean)
    return draw(TUNING.n_final_draws)
