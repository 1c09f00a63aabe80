"""Integrate out a fit's parameters: exactly if its rule is linear, and by sampling if it is not."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax

from bayesclust.bayes.evidence.exact import Marginal, moments
from bayesclust.bayes.evidence.importance import importance_sample
from bayesclust.bayes.log_scale import SimplexPosterior
from bayesclust.models.fit import Fit
from bayesclust.models.priors.base import Priors
from bayesclust.models.rules.linear import LinearRule

UNRELIABLE = 0.1  # a standard error beyond which a few draws decide the estimate


class Integrated(NamedTuple):
    log_evidence: float
    error: float
    method: str
    rho_mean: Any
    rho_sd: float

    def notices(self) -> Iterator[str]:
        if self.method != "exact" and self.error > UNRELIABLE:
            yield (
                f"The evidence is a rough estimate: its standard error is {self.error:.2f}, and "
                "may itself be too low. Many weights near zero have this effect."
            )


def integrate_out(fit: Fit, priors: Priors) -> Integrated:
    rho, error = (fit.rho, 0.0), 1e-9 + 1e-14 * fit.data.n_pairs / fit.unit_sigma**2  # rounding
    if isinstance(fit._rule, LinearRule):
        method, marginal = "exact", Marginal(fit, priors)
        if fit.rho_free:
            log_values, _, logits, masses = marginal.integral({}, "rho")
            rho = moments(expit(logits), masses)
        else:
            log_values = marginal.replicates({})
        error += sum(marginal.errors.values())
    else:
        method, (rhos, log_values) = "importance sampling", _weighted_draws(fit, priors, "rho")
        if fit.rho_free:
            rho = moments(rhos, softmax(log_values))
    log_evidence = logsumexp(log_values) - np.log(len(log_values))
    error += np.exp(log_values - log_evidence).std(ddof=1) / np.sqrt(len(log_values))
    return Integrated(float(log_evidence), float(error), method, *rho)


def _weighted_draws(fit: Fit, priors: Priors, shape: str) -> tuple[np.ndarray, np.ndarray]:
    posterior = SimplexPosterior(fit, priors)
    points, log_weights = importance_sample(posterior.log_density, posterior.size)
    return getattr(posterior.unpack(points.T).rule, shape), log_weights


def shape_density(fit: Fit, priors: Priors, shape: str) -> tuple[np.ndarray, np.ndarray]:
    """Values of a free shape across its posterior, and the density at each."""
    if isinstance(fit._rule, LinearRule):
        return Marginal(fit, priors).density(shape)
    values, log_weights = _weighted_draws(fit, priors, shape)
    mean, sd = moments(values, masses := softmax(log_weights))
    ends = max(mean - 5 * sd, 0), min(mean + 5 * sd, 1)
    heights, edges = np.histogram(values, 40, ends, weights=masses, density=True)
    return (edges[1:] + edges[:-1]) / 2, heights
