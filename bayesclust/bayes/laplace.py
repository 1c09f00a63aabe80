"""Laplace's approximation to the log evidence, expanded at the least-squares fit.

    −ln Z ≈ SSE/(2σ²) − (p/2) ln(2πσ²) + ½ ln det G − ln prior(ŵ) + (N/2) ln(2πσ²)

With ρ free, G is JᵀJ at the best fit. An inferred σ is one more parameter, at √(SSE/N).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesclust.bayes.exact import log_normaliser, unit_sigma_scale
from bayesclust.bayes.priors import Priors, log_half_normal
from bayesclust.errors import listed
from bayesclust.models.fit import Fit
from bayesclust.models.least_squares import log_det_gram

NEAR_BOUND = 1.645  # standard errors: 5% of Laplace's Gaussian then lies beyond the bound
NOTABLE_GAP = 0.5


class Terms(NamedTuple):
    """The parts of −ln Z. The GCC has the first three."""

    fit: float
    parameters: float
    log_det: float
    prior: float = 0.0
    noise: float = 0.0


def _jacobian(fit: Fit) -> np.ndarray:
    design = fit._regression.design(fit.rho)
    if not fit._counts_rho:
        return design
    return np.column_stack([design, fit._regression.slope @ fit._parameters])


def best_sigma(fit: Fit, priors: Priors) -> float:
    return fit.unit_sigma if priors.sigma_scale is None else np.sqrt(fit.sse / fit.data.n_pairs)


def laplace_terms(fit: Fit, priors: Priors) -> Terms:
    sigma_scale, sigma = unit_sigma_scale(fit, priors), best_sigma(fit, priors)
    log_width = fit.n_parameters * np.log(2 * np.pi * sigma**2) / 2
    log_prior = log_half_normal(fit._parameters, priors._scales(fit.n_features))
    if fit._counts_rho:
        log_prior += priors._log_density_of_rho(fit.rho)
    if sigma_scale is not None:
        log_width += np.log(np.pi * sigma**2 / fit.data.n_pairs) / 2
        log_prior += log_half_normal(sigma, sigma_scale)
    return Terms(
        fit=fit.sse / (2 * sigma**2),
        parameters=-log_width,
        log_det=log_det_gram(_jacobian(fit)) / 2,
        prior=-log_prior if np.isfinite(log_prior) else np.nan,
        noise=-log_normaliser(fit.data, sigma),
    )


def laplace_notices(fit: Fit, priors: Priors, gap: float) -> Iterator[str]:
    """Name the cause, where the approximation is known or seen to fail."""
    if np.isnan(gap):
        yield (
            "Laplace's approximation is undefined: at the best fit the parameters cannot be told "
            "apart, or ρ's prior density is zero or infinite. Use the exact evidence."
        )
        return
    jacobian, size = _jacobian(fit), fit.n_features + 1
    errors = best_sigma(fit, priors) * np.linalg.norm(np.linalg.pinv(jacobian), axis=1)
    near_zero = fit._parameters < NEAR_BOUND * errors[:size]
    causes = []
    if near_zero[:-1].any():
        names = listed(np.array(fit._names)[near_zero[:-1]])
        causes.append(f"the weight of {names} is at or near zero")
    if near_zero[-1]:
        causes.append("the constant is at or near zero")
    if fit._counts_rho and min(fit.rho, 1 - fit.rho) < NEAR_BOUND * errors[-1]:
        causes.append(f"ρ is at or near {round(fit.rho)}")
    opening = f"Laplace's approximation is off by {gap:+.2f}"
    if causes and gap > -NOTABLE_GAP:  # mass beyond a bound can only raise the approximation
        yield (
            f"{opening}: {', and '.join(causes)}, so part of its Gaussian covers impossible "
            "values. The exact evidence is not affected."
        )
    elif abs(gap) > NOTABLE_GAP:
        yield (
            f"{opening}: the prior is not flat across the likelihood's peak, or that peak is not "
            "Gaussian. The exact evidence is not affected."
        )
