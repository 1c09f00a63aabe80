"""Laplace's approximation to the log evidence, expanded at the best fit.

    −ln Z ≈ SSE/(2σ²) − (p/2) ln(2πσ²) + ½ ln det G − ln prior(ŵ) + (N/2) ln(2πσ²)

With ρ or λ free, and in the ratio model, G is JᵀJ at the best fit. An inferred σ is one more
parameter, at √(SSE/N). Outside least squares, the GCC is this approximation but for the prior.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesclust.errors import Notice, listed
from bayesclust.model.bayesian import Model
from bayesclust.model.identification import log_det_gram
from bayesclust.model.people import outside_terms
from bayesclust.model.priors.half_normal import HalfNormal
from bayesclust.model.priors.settings import log_beta, log_half_normal
from bayesclust.model.priors.simplex import Simplex
from bayesclust.model.rules.base import SYMBOLS
from bayesclust.model.rules.derivatives import jacobian
from bayesclust.posterior.evidence.tuning import TUNING


class Terms(NamedTuple):
    """The parts of −ln Z. The GCC has the first three."""

    fit: float
    parameters: float
    log_det: float
    prior: float = 0.0
    noise: float = 0.0


def laplace_terms(model: Model) -> Terms:
    if not model.has_peak:
        return Terms._make([np.nan] * len(Terms._fields))
    prior = model.prior
    assert isinstance(prior, HalfNormal | Simplex)
    solution = model.solution
    family = solution.family
    sigma = model.best_sigma
    log_prior = prior.log_density(solution.parameters)
    for shape in solution.identified:
        log_prior += log_beta(getattr(model.rule, shape), *getattr(model.priors, shape))

    if family.is_least_squares:
        log_width = solution.n_parameters * np.log(2 * np.pi * sigma**2) / 2
        if model.sigma_scale is not None:
            log_width += np.log(np.pi * sigma**2 / solution.observations.n_observed) / 2
            log_prior += log_half_normal(sigma, model.sigma_scale)
        columns = jacobian(
            model.rule, solution.solver.basis, solution.parameters, solution.identified
        )
        terms = Terms(solution.deviance / (2 * sigma**2), -log_width, log_det_gram(columns) / 2)
    else:
        terms = Terms(*solution.terms("gcc"))
        log_prior += len(prior.estimates) * np.log(family.unit)  # as G is in those units
    # The rest of the people's effect only mimics the parameters. Where the prior is flat, as this
    # approximation takes it to be, that widens the posterior and leaves its integral as it is.
    gain, log_det = outside_terms(solution, model.people, sigma)
    return terms._replace(
        fit=terms.fit - gain,
        prior=-log_prior if np.isfinite(log_prior) else np.nan,
        noise=-family.log_normaliser(solution.observations, sigma) + log_det / 2,
    )


def _near_bounds(model: Model) -> list[str]:
    """In words, the estimates around which part of Laplace's Gaussian is impossible."""
    solution = model.solution
    size = solution.n_features + 1
    errors = solution.standard_errors(model.best_sigma)
    errors[:size] = np.hypot(errors[:size], np.linalg.norm(model.people.moves, axis=1))
    reaches = TUNING.near_bound * errors
    is_near_zero = solution.parameters < reaches[:size]
    causes = []
    if is_near_zero[:-1].any():
        names = listed(np.array(model.names)[is_near_zero[:-1]])
        causes.append(f"the weight of {names} is at or near zero")
    if is_near_zero[-1]:
        causes.append("the constant is at or near zero")
    for shape, reach in zip(solution.identified, reaches[size:], strict=True):
        value = getattr(model.rule, shape)
        if min(value, 1 - value) < reach:
            causes.append(f"{SYMBOLS[shape]} is at or near {round(value)}")
    return causes


def laplace_notices(model: Model, gap: float) -> Iterator[Notice]:
    """Name the cause, where the approximation is known or seen to fail."""
    if not model.has_peak:
        return
    if np.isnan(gap):
        yield Notice(
            "laplace-undefined",
            "Laplace's approximation is undefined: at the best fit the parameters cannot be told "
            "apart, or a prior's density is zero or infinite. Use the evidence itself.",
        )
        return
    causes = _near_bounds(model)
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
