"""Laplace's approximation to the log evidence, expanded at the least-squares fit.

    −ln Z ≈ SSE/(2σ²) − (p/2) ln(2πσ²) + ½ ln det G − ln prior(ŵ) + (N/2) ln(2πσ²)

With ρ or λ free, and in the ratio model, G is JᵀJ at the best fit.
An inferred σ is one more parameter, at √(SSE/N).
For choices, the GCC is this approximation but for the prior.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesclust.errors import Notice, listed
from bayesclust.model.choices import ChoiceSolution
from bayesclust.model.families.choice import LOGITS
from bayesclust.model.least_squares import log_det_gram
from bayesclust.model.priors.settings import log_beta, log_half_normal
from bayesclust.model.rules.base import SYMBOLS
from bayesclust.posterior.evidence.tuning import TUNING
from bayesclust.posterior.problem import Problem


class Terms(NamedTuple):
    """The parts of −ln Z. The GCC has the first three."""

    fit: float
    parameters: float
    log_det: float
    prior: float = 0.0
    noise: float = 0.0


def laplace_terms(problem: Problem) -> Terms:
    (own, priors, sigma_scale), sigma = problem, problem.best_sigma
    rule, weight_prior, _ = own.model
    log_prior = sum(log_beta(getattr(rule, x), *getattr(priors, x)) for x in own.identified)
    if isinstance(own, ChoiceSolution):
        log_prior += log_half_normal(own.weights / LOGITS, priors.weight_scale).sum()
        return Terms(*own.terms("gcc"), prior=-log_prior if np.isfinite(log_prior) else np.nan)
    log_width = own.n_parameters * np.log(2 * np.pi * sigma**2) / 2
    log_prior += weight_prior.log_density(own.parameters, priors)
    if sigma_scale is not None:
        log_width += np.log(np.pi * sigma**2 / own.pairs.n_observed) / 2
        log_prior += log_half_normal(sigma, sigma_scale)
    return Terms(
        fit=own.misfit(sigma),
        parameters=-log_width,
        log_det=log_det_gram(own.jacobian()) / 2,
        prior=-log_prior if np.isfinite(log_prior) else np.nan,
        noise=-problem.log_normaliser(sigma),
    )


def laplace_notices(problem: Problem, names: tuple[str, ...], gap: float) -> Iterator[Notice]:
    """Name the cause, where the approximation is known or seen to fail."""
    if np.isnan(gap):
        yield Notice(
            "laplace-undefined",
            "Laplace's approximation is undefined: at the best fit the parameters cannot be told "
            "apart, or a prior's density is zero or infinite. Use the evidence itself.",
        )
        return
    own = problem.solution
    size, errors = own.n_features + 1, own.standard_errors(problem.best_sigma)
    near_zero = own.parameters < TUNING.near_bound * errors[:size]
    causes = []
    if near_zero[:-1].any():
        causes.append(f"the weight of {listed(np.array(names)[near_zero[:-1]])} is at or near zero")
    if near_zero[-1]:
        causes.append("the constant is at or near zero")
    for shape, error in zip(own.identified, errors[size:], strict=True):
        if min(value := getattr(own.rule, shape), 1 - value) < TUNING.near_bound * error:
            causes.append(f"{SYMBOLS[shape]} is at or near {round(value)}")
    opening = f"Laplace's approximation is off by {gap:+.2f}"
    if causes and gap > -TUNING.notable_gap:  # mass beyond a bound can only raise the approximation
        yield Notice(
            "laplace-at-bound",
            f"{opening}: {', and '.join(causes)}, so part of its Gaussian covers impossible "
            "values. The evidence itself is not affected.",
        )
    elif abs(gap) > TUNING.notable_gap:
        yield Notice(
            "laplace-off",
            f"{opening}: the prior is not flat across the likelihood's peak, or that peak is not "
            "Gaussian. The evidence itself is not affected.",
        )
