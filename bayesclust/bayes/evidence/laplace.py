"""Laplace's approximation to the log evidence, expanded at the least-squares fit.

    −ln Z ≈ SSE/(2σ²) − (p/2) ln(2πσ²) + ½ ln det G − ln prior(ŵ) + (N/2) ln(2πσ²)

With ρ or λ free, and in the ratio model, G is JᵀJ at the best fit.
An inferred σ is one more parameter, at √(SSE/N).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from bayesclust.data.noise import log_normaliser
from bayesclust.errors import listed
from bayesclust.models.fit import Fit
from bayesclust.models.least_squares import log_det_gram
from bayesclust.models.priors.base import Priors, log_half_normal, unit_sigma_scale
from bayesclust.models.rules.base import SYMBOLS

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
    return fit._rule.jacobian(fit._regression.basis, fit._parameters, fit._counted)


def best_sigma(fit: Fit, priors: Priors) -> float:
    return fit.unit_sigma if priors.sigma_scale is None else np.sqrt(fit.sse / fit.data.n_pairs)


def laplace_terms(fit: Fit, priors: Priors) -> Terms:
    sigma_scale, sigma = unit_sigma_scale(fit, priors), best_sigma(fit, priors)
    log_width = fit.n_parameters * np.log(2 * np.pi * sigma**2) / 2
    log_prior = priors._log_density_of_weights(fit, fit._parameters)
    log_prior += sum(priors._log_density(shape, getattr(fit, shape)) for shape in fit._counted)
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
            "apart, or a prior's density is zero or infinite. Use the evidence itself."
        )
        return
    moves = block_diag(fit._rule.tangent(fit.n_features), np.eye(len(fit._counted)))
    size, sensitivity = fit.n_features + 1, moves @ np.linalg.pinv(_jacobian(fit))
    errors = best_sigma(fit, priors) * np.linalg.norm(sensitivity, axis=1)
    near_zero = fit._parameters < NEAR_BOUND * errors[:size]
    causes = []
    if near_zero[:-1].any():
        names = listed(np.array(fit._names)[near_zero[:-1]])
        causes.append(f"the weight of {names} is at or near zero")
    if near_zero[-1]:
        causes.append("the constant is at or near zero")
    for shape, error in zip(fit._counted, errors[size:], strict=True):
        if min(value := getattr(fit, shape), 1 - value) < NEAR_BOUND * error:
            causes.append(f"{SYMBOLS[shape]} is at or near {round(value)}")
    opening = f"Laplace's approximation is off by {gap:+.2f}"
    if causes and gap > -NOTABLE_GAP:  # mass beyond a bound can only raise the approximation
        yield (
            f"{opening}: {', and '.join(causes)}, so part of its Gaussian covers impossible "
            "values. The evidence itself is not affected."
        )
    elif abs(gap) > NOTABLE_GAP:
        yield (
            f"{opening}: the prior is not flat across the likelihood's peak, or that peak is not "
            "Gaussian. The evidence itself is not affected."
        )
