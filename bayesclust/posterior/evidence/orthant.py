"""ln P(X > 0) for a Gaussian X, accurate however small the probability.

The coordinates are drawn one at a time from truncated normals, as in Genz's method, with the
proposal shifted by Botev's minimax exponential tilt. The importance weights then barely vary, even
far in the tail. SciPy's multivariate CDF will not do here: its tolerance is absolute.
"""

from functools import lru_cache

import numpy as np
from scipy.special import erfcx, log_ndtr, logsumexp, ndtr, ndtri_exp

from bayesclust.posterior.evidence.tuning import TUNING


def log_orthant(mean: np.ndarray, covariance: np.ndarray, log2_points: int) -> np.ndarray:
    """Return several independent estimates, each unbiased before the logarithm."""
    if ndtr(-mean / np.sqrt(np.diagonal(covariance))).sum() < 1e-10:
        return np.zeros(TUNING.n_replicates)
    factor, bounds = _ordered_cholesky(covariance, -mean)
    tilt = _minimax_tilt(factor, bounds)
    log_uniforms = _log_uniforms(len(mean), log2_points)
    draws = np.empty_like(log_uniforms)
    log_weights = np.zeros(log_uniforms.shape[1])
    for k, shift in enumerate(tilt):
        log_tail = log_ndtr(shift + factor[k, :k] @ draws[:k] - bounds[k])
        draws[k] = shift - ndtri_exp(log_uniforms[k] + log_tail)
        log_weights += log_tail + shift * (shift / 2 - draws[k])
    return logsumexp(log_weights.reshape(TUNING.n_replicates, -1), axis=1) - log2_points * np.log(2)


@lru_cache(maxsize=4)
def _log_uniforms(dimension: int, log2_points: int) -> np.ndarray:
    """Independently scrambled Sobol points. They are fixed, so the evidence is repeatable."""
    from scipy.stats import qmc  # slow to import

    sets = [
        qmc.Sobol(dimension, rng=seed).random_base2(log2_points)
        for seed in range(TUNING.n_replicates)
    ]
    return np.log(np.concatenate(sets).T.copy() + 2.0**-32)


def _tail_mean(bound: np.ndarray) -> np.ndarray:
    """The mean of a standard normal above the bound."""
    return np.sqrt(2 / np.pi) / erfcx(np.maximum(bound, -35) / np.sqrt(2))


def _ordered_cholesky(covariance: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Factorise with the tightest remaining bound first, and scale each row to a unit diagonal."""
    size = len(bounds)
    remainder = covariance.copy()
    expected = np.zeros(size)
    factor = np.zeros((size, size))
    order: list[int] = []
    for column in range(size):
        sds = np.sqrt(np.maximum(np.diagonal(remainder), 1e-15 * np.diagonal(covariance)))
        tightness = (bounds - expected) / sds
        tightness[order] = -np.inf
        chosen = int(tightness.argmax())
        factor[:, column] = remainder[chosen] / sds[chosen]
        factor[order, column] = 0
        factor[chosen, column] = sds[chosen]
        remainder -= np.outer(factor[:, column], factor[:, column])
        expected += factor[:, column] * _tail_mean(tightness[chosen])
        order.append(chosen)
    diagonal = np.diagonal(factor[order])
    return factor[order] / diagonal[:, None], bounds[order] / diagonal


def _minimax_tilt(factor: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Find the saddle point by damped Newton steps. Any tilt is valid; this one is efficient.

    With L the factor and h the tail mean, the tilted bounds t solve t + (LLᵀ − I) h(t) = bounds,
    and the tilt is (L − I)ᵀ h(t).
    """
    eye = np.eye(len(bounds))
    coupling = factor @ factor.T - eye

    def misfit(tilted: np.ndarray) -> np.ndarray:
        return tilted + coupling @ _tail_mean(tilted) - bounds

    tilted = bounds.copy()
    for _ in range(200):
        error = misfit(tilted)
        means = _tail_mean(tilted)
        if np.abs(error).max() < 1e-8 * (1 + np.abs(bounds).max()):
            break
        slopes = np.clip(means * (means - tilted), 0, 1)
        step = np.linalg.solve(eye + coupling * slopes, error)
        for _ in range(30):
            if np.linalg.norm(misfit(tilted - step)) < np.linalg.norm(error):
                break
            step /= 2
        tilted -= step
    return (factor - eye).T @ _tail_mean(tilted)
