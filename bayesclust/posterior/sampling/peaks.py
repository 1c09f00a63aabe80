"""ρ's posterior can have two peaks, and NUTS does not cross between them."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit

from bayesclust.posterior.evidence.exact import Marginal
from bayesclust.posterior.problem import Problem


def _basins(problem: Problem) -> tuple[list[float], list[float], np.ndarray]:
    """The peaks, the valleys between them, and each peak's exact share of the posterior."""
    sigma = problem.best_sigma
    if "asymmetry" in problem.scalars:  # the quadrature has no room for σ as well
        problem = Problem(replace(problem.solution, sigma=sigma), problem.priors, None)
    if len(peaks := sorted(Marginal(problem).rho_peaks(sigma))) < 2:
        return peaks, [], np.ones(1)
    whole = Marginal(problem).integral({}, "rho")
    rhos, valleys = expit(whole.nodes), []
    for low, high in pairwise(peaks):
        is_between = (rhos > low) & (rhos < high)
        lowest = rhos[is_between][whole.masses[is_between].argmin()] if is_between.any() else None
        valleys.append((low + high) / 2 if lowest is None else lowest)
    return peaks, valleys, np.bincount(np.searchsorted(valleys, rhos), whole.masses, len(peaks))


def across_peaks(problem: Problem, run: Callable[[Problem, int], Any], seed: int) -> Any:
    """Run the sampler from each peak, and let each draw come from one at its exact probability."""
    own = problem.solution
    if "rho" not in own.rule.free or not own.model.is_conjugate:
        return run(problem, seed)
    peaks, valleys, shares = _basins(problem)
    if not valleys:
        return run(problem, seed)
    starts = (problem._replace(solution=own.with_rule(own.rule.at(rho=rho))) for rho in peaks)
    if None in (results := [run(start, seed + at) for at, start in enumerate(starts)]):
        return None
    rhos = np.array([values[..., own.n_features + 1] for values, _ in results])
    basin = np.random.default_rng(seed).choice(len(peaks), rhos.shape[1:], p=shares / shares.sum())
    place = np.zeros_like(basin)
    for at, chain in np.ndindex(rhos.shape[:2]):
        is_inside = np.searchsorted(valleys, rhos[at, chain]) == at
        inside = np.flatnonzero(is_inside | ~is_inside.any())
        place[chain, basin[chain] == at] = np.resize(inside, (basin[chain] == at).sum())
    chosen = basin, np.arange(len(basin))[:, None], place
    statistics = {key: np.array([own[key] for _, own in results])[chosen] for key in results[0][1]}
    return np.array([values for values, _ in results])[chosen], statistics
