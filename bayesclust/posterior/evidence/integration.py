"""Integrate out the parameters: exactly if the model is conjugate, and by sampling if it is not."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax

from bayesclust.model.choices import ChoiceSolution
from bayesclust.posterior.choices.density import PooledDensity
from bayesclust.posterior.evidence.exact import Marginal, moments
from bayesclust.posterior.evidence.importance import importance_sample
from bayesclust.posterior.evidence.tuning import TUNING
from bayesclust.posterior.log_scale import LogScalePosterior
from bayesclust.posterior.problem import Problem


class Integrated(NamedTuple):
    log_evidence: float
    error: float
    method: str
    rho_mean: Any
    rho_sd: float


def integrate_out(problem: Problem) -> Integrated:
    own = problem.solution
    rho, error = (own.rule.rho, 0.0), 1e-9 + 1e-14 * own.pairs.n_observed / own.sigma**2  # rounding
    if problem.solution.model.is_conjugate:
        method, marginal = "exact", Marginal(problem)
        if "rho" in problem.scalars:
            log_values, _, logits, masses = marginal.integral({}, "rho")
            rho = moments(expit(logits), masses)
        else:
            log_values = marginal.replicates({})
        error += sum(marginal.errors.values())
    else:
        method, (rhos, log_values) = "importance sampling", _weighted_draws(problem, "rho")
        if "rho" in problem.scalars:
            rho = moments(rhos, softmax(log_values))
    log_evidence = logsumexp(log_values) - np.log(len(log_values))
    error += np.exp(log_values - log_evidence).std(ddof=1) / np.sqrt(len(log_values))
    return Integrated(float(log_evidence), float(error), method, *rho)


def _weighted_draws(problem: Problem, shape: str) -> tuple[Any, np.ndarray]:
    posterior: Any
    if isinstance(own := problem.solution, ChoiceSolution):
        posterior, n_rows = PooledDensity(own, problem.priors), len(own.trials.questions)
        share = np.clip(TUNING.cheap_questions / n_rows, TUNING.least_share, 1)
    else:
        posterior, share = LogScalePosterior(problem), 1
    points, log_weights = importance_sample(posterior.log_density, posterior.size, share)
    return posterior.shape_at(points, shape) if shape in problem.scalars else None, log_weights


def shape_density(problem: Problem, shape: str) -> tuple[np.ndarray, np.ndarray]:
    """Values of a free shape across its posterior, and the density at each."""
    if problem.solution.model.is_conjugate:
        return Marginal(problem).density(shape)
    values, log_weights = _weighted_draws(problem, shape)
    mean, sd = moments(values, masses := softmax(log_weights))
    ends = max(mean - 5 * sd, 0), min(mean + 5 * sd, 1)
    heights, edges = np.histogram(values, 40, ends, weights=masses, density=True)
    return (edges[1:] + edges[:-1]) / 2, heights
