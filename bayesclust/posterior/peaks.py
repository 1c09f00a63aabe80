"""ρ's posterior can have two peaks, and NUTS does not cross between them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.special import expit

from bayesclust.errors import Notice
from bayesclust.model.bayesian import Model
from bayesclust.posterior.evidence.exact import Marginal, moments
from bayesclust.posterior.nuts import Chains, SamplerOptions, run_nuts


def _peaks(model: Model) -> tuple[list[float], Marginal | None]:
    """Roughly where they are, if the weights can be integrated out to see."""
    if "rho" not in model.rule.free or not model.is_conjugate:
        return [], None
    if "asymmetry" in model.scalars:  # the quadrature has no room for σ as well
        model = model.with_fixed_sigma()
    marginal = Marginal(model)
    return sorted(marginal.rho_peaks(model.best_sigma)), marginal


def _basins(peaks: list[float], marginal: Marginal) -> tuple[list[float], np.ndarray]:
    """The valleys between the peaks, and each peak's exact share of the posterior."""
    whole = marginal.integral({}, "rho")
    rhos = expit(whole.nodes)
    valleys = []
    for low, high in pairwise(peaks):
        is_between = (rhos > low) & (rhos < high)
        if is_between.any():
            valleys.append(rhos[is_between][whole.masses[is_between].argmin()])
        else:
            valleys.append((low + high) / 2)
    shares = np.bincount(np.searchsorted(valleys, rhos), whole.masses, len(peaks))
    return valleys, shares / shares.sum()


def across_peaks(model: Model, options: SamplerOptions, seed: int, progressbar: bool) -> Chains:
    """Run the sampler from each peak, and let each draw come from one at its exact probability."""
    peaks, marginal = _peaks(model)
    if marginal is None or len(peaks) < 2:
        return run_nuts(model, options, seed, progressbar)
    valleys, shares = _basins(peaks, marginal)
    runs = [
        run_nuts(model.starting_from(rho=rho), options, seed + number, progressbar)
        for number, rho in enumerate(peaks)
    ]
    rhos = np.array([run.unknowns[..., len(model.names) + 1] for run in runs])
    basin = np.random.default_rng(seed).choice(len(peaks), rhos.shape[1:], p=shares)
    draw = np.zeros_like(basin)
    for peak, chain in np.ndindex(rhos.shape[:2]):
        is_inside = np.searchsorted(valleys, rhos[peak, chain]) == peak
        inside = np.flatnonzero(is_inside | ~is_inside.any())
        is_taken = basin[chain] == peak
        draw[chain, is_taken] = np.resize(inside, is_taken.sum())
    chosen = basin, np.arange(len(basin))[:, None], draw
    statistics = {
        name: np.array([run.statistics[name] for run in runs])[chosen]
        for name in runs[0].statistics
    }
    unknowns = np.array([run.unknowns for run in runs])[chosen]
    return runs[0]._replace(unknowns=unknowns, statistics=statistics)


def missed_peak_notices(model: Model, rho: np.ndarray) -> Iterator[Notice]:
    """Chains that start together can all miss a second peak, and R-hat cannot see that."""
    peaks, marginal = _peaks(model)
    if marginal is None or len(peaks) < 2:
        return
    whole = marginal.integral({}, "rho")
    mean, sd = moments(expit(whole.nodes), whole.masses)
    if abs(rho.mean() - mean) > sd / 10:
        places = " and ".join(f"{peak:.2f}" for peak in peaks)
        yield Notice(
            "missed-peak",
            f"ρ's posterior has separate peaks, near {places}, which the draws weigh wrongly: "
            f"their mean is {rho.mean():.2f}, and the exact one is {mean:.2f}. Sample at a fixed ρ "
            "near each peak instead.",
        )
