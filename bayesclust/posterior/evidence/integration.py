"""Integrate out the unknowns, by the most accurate method that the model allows."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax

from bayesclust.model.bayesian import Model
from bayesclust.posterior.densities.general import GeneralDensity
from bayesclust.posterior.evidence.bridge import bridge_sample
from bayesclust.posterior.evidence.exact import Marginal, moments
from bayesclust.posterior.evidence.importance import importance_sample
from bayesclust.posterior.evidence.tuning import TUNING
from bayesclust.posterior.nearly_normal import is_nearly_normal, propose
from bayesclust.posterior.nuts import Chains, SamplerOptions, run_nuts
from bayesclust.posterior.tuning import TUNING as SAMPLING


class Integrated(NamedTuple):
    log_evidence: float
    error: float
    method: str
    rho_mean: float | None
    rho_sd: float


class WeightedDraws(NamedTuple):
    """The posterior of the free shapes, as a method leaves it, and the evidence."""

    log_evidence: float
    error: float
    method: str
    shapes: dict[str, np.ndarray]
    masses: np.ndarray


def integrate_out(
    model: Model, progressbar: bool = False, chains: Chains | None = None
) -> Integrated:
    """`chains`, of this model, save drawing new ones where the method needs them."""
    found = _by_quadrature(model) if _is_exact(model) else _by_sampling(model, progressbar, chains)
    solution = model.solution
    rounding = 1e-9 + 1e-14 * solution.observations.n_observed / solution.sigma**2
    rho = model.rule.rho, 0.0
    if "rho" in found.shapes:
        rho = moments(found.shapes["rho"], found.masses)
    return Integrated(found.log_evidence, found.error + rounding, found.method, *rho)


def shape_density(model: Model, shape: str) -> tuple[np.ndarray, np.ndarray]:
    """Values of a free shape across its posterior, and the density at each."""
    if _is_exact(model):
        return Marginal(model).density(shape)
    found = _by_sampling(model, False, None)
    values = found.shapes[shape]
    mean, sd = moments(values, found.masses)
    ends = max(mean - 5 * sd, 0), min(mean + 5 * sd, 1)
    heights, edges = np.histogram(values, 40, ends, weights=found.masses, density=True)
    return (edges[1:] + edges[:-1]) / 2, heights


def needs_draws(model: Model) -> bool:
    """Whether it has too many unknowns for any method but bridge sampling."""
    return not model.has_few_unknowns


def draw_chains(model: Model, progressbar: bool) -> Chains:
    """The seed is fixed, so that the evidence is repeatable."""
    return run_nuts(model, SamplerOptions(), 0, progressbar)


def _is_exact(model: Model) -> bool:
    return model.is_conjugate and len(model.scalars) < len(TUNING.log2_points)


def _log_mean(log_values: np.ndarray) -> tuple[float, float]:
    """Of independent estimates, with its standard error."""
    log_mean = logsumexp(log_values) - np.log(len(log_values))
    error = np.exp(log_values - log_mean).std(ddof=1) / np.sqrt(len(log_values))
    return float(log_mean), float(error)


def _by_quadrature(model: Model) -> WeightedDraws:
    marginal = Marginal(model)
    shapes = {}
    masses = np.ones(1)
    if "rho" in model.scalars:
        log_values, _, logits, masses = marginal.integral({}, "rho")
        shapes["rho"] = expit(logits)
    else:
        log_values = marginal.replicates({})
    log_evidence, error = _log_mean(log_values)
    return WeightedDraws(
        log_evidence, error + sum(marginal.errors.values()), "exact", shapes, masses
    )


def _by_sampling(model: Model, progressbar: bool, chains: Chains | None) -> WeightedDraws:
    if needs_draws(model):
        return _by_bridge(model, chains or draw_chains(model, progressbar))
    density = chains.density if chains is not None else None
    if not isinstance(density, GeneralDensity):
        density = GeneralDensity(model)
    if model.solution.is_costly and density.size and is_nearly_normal(density):
        count = SAMPLING.n_weighed_proposals
        points, _, log_weights = propose(density, count, np.random.default_rng(1))
    else:
        n_terms = model.solution.observations.n_terms
        share = np.clip(TUNING.cheap_terms / n_terms, TUNING.least_share, 1)
        points, log_weights = importance_sample(density.log_densities, density.size, share)
    scalars = density.unknowns_at(points).T[density.size - len(model.scalars) :]
    shapes = dict(zip(model.scalars, scalars, strict=True))
    return WeightedDraws(
        *_log_mean(log_weights), "importance sampling", shapes, softmax(log_weights)
    )


def _log_mean_remainder(chains: Chains) -> tuple[float, float]:
    """From the density's integral to the evidence, by importance sampling on a few of its draws."""
    draws = np.vstack(list(chains.unknowns))
    chosen = draws[np.linspace(0, len(draws) - 1, TUNING.n_remainders, dtype=int)]
    remainders = [chains.density.log_remainder(draw) for draw in chosen[:2]]
    if np.ptp(remainders) > TUNING.tolerance:  # otherwise it is a constant
        remainders += [chains.density.log_remainder(draw) for draw in chosen[2:]]
    return _log_mean(np.array(remainders))


def _by_bridge(model: Model, chains: Chains) -> WeightedDraws:
    log_remainder, remainder_error = _log_mean_remainder(chains)
    log_integral, bridge_error = bridge_sample(chains)
    error = float(np.hypot(bridge_error, remainder_error))
    # The free shapes are the last of the coupled unknowns.
    end = chains.density.n_coupled
    columns = enumerate(model.rule.free, start=end - len(model.rule.free))
    shapes = {shape: chains.unknowns[..., column].ravel() for column, shape in columns}
    n_draws = chains.statistics["lp"].size
    masses = np.full(n_draws, 1 / n_draws)
    return WeightedDraws(log_integral + log_remainder, error, "bridge sampling", shapes, masses)
