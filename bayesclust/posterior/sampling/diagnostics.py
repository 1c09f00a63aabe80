"""Say in plain words when draws cannot be trusted."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.errors import Notice
from bayesclust.posterior.evidence.exact import Marginal
from bayesclust.posterior.evidence.integration import integrate_out
from bayesclust.posterior.problem import Problem
from bayesclust.posterior.sampling.tuning import TUNING
from bayesclust.posterior.stacks import az


def convergence(idata: Any) -> pd.DataFrame:
    """R-hat (NaN for one chain) and the bulk and tail ESS of each scalar in the posterior.

    The participants' own are left out. For ratings they are drawn exactly, given the rest.
    For choices NUTS draws them, and only its divergences speak for them.
    """
    rows = {}
    for name, variable in idata.posterior.data_vars.items():
        if "participant" in variable.dims:
            continue
        values = variable.to_numpy()
        labels = [variable[dim].to_numpy() for dim in variable.dims[2:]]
        for at in np.ndindex(values.shape[2:]):
            whose = " for ".join(repr(str(own[i])) for own, i in zip(labels, at, strict=True))
            rows[f"the {name} of {whose}" if at else name] = values[:, :, *at]
    return diagnose_draws(rows)


def diagnose_draws(variables: dict[str, np.ndarray]) -> pd.DataFrame:
    """A row for each array of shape (chains, draws). R-hat is NaN for one that never varies."""
    with np.errstate(divide="ignore", invalid="ignore"):
        rows = [
            {
                "r_hat": float(az.rhat(draws)) if len(draws) > 1 else np.nan,
                "ess_bulk": float(az.ess(draws, method="bulk")),
                "ess_tail": float(az.ess(draws, method="tail", prob=(0.05, 0.95))),
            }
            for draws in variables.values()
        ]
    return pd.DataFrame(rows, list(variables), ["r_hat", "ess_bulk", "ess_tail"], dtype=float)


def sampling_notices(idata: Any) -> Iterator[Notice]:
    diverging = idata.sample_stats["diverging"].to_numpy()
    if diverging.any():
        yield Notice(
            "divergences",
            f"{diverging.sum()} of {diverging.size} draws diverged: the sampler could not follow "
            "part of the posterior, so intervals may be biased. Raise target_accept towards 1.",
        )
    table = convergence(idata)
    if table["r_hat"].max() > TUNING.max_r_hat:
        yield Notice(
            "r-hat",
            f"The chains disagree about {table['r_hat'].idxmax()} (R-hat "
            f"{table['r_hat'].max():.3f}, above {TUNING.max_r_hat}), so they have not "
            "converged. Raise draws and tune.",
        )
    ess = table[["ess_bulk", "ess_tail"]].min(axis=1).fillna(0)
    if ess.min() < TUNING.min_ess:
        yield Notice(
            "low-ess",
            f"The draws of {ess.idxmin()} are worth only {ess.min():.0f} independent ones (the "
            f"effective sample size, ESS), and steady intervals need {TUNING.min_ess}. "
            "Raise draws.",
        )


def missed_peak_notices(problem: Problem, rho: np.ndarray) -> Iterator[Notice]:
    """Chains that start together can all miss a second peak, and R-hat cannot see that."""
    sigma = problem.best_sigma
    if "asymmetry" in problem.scalars:  # the quadrature has no room for σ as well
        problem = Problem(replace(problem.solution, sigma=sigma), problem.priors, None)
    if len(peaks := Marginal(problem).rho_peaks(sigma)) > 1:
        exact = integrate_out(problem)
        if abs(rho.mean() - exact.rho_mean) > exact.rho_sd / 10:
            places = " and ".join(f"{peak:.2f}" for peak in peaks)
            yield Notice(
                "missed-peak",
                f"ρ's posterior has separate peaks, near {places}, "
                f"which the draws weigh wrongly: their mean is {rho.mean():.2f}, and the exact "
                f"one is {exact.rho_mean:.2f}. Sample at a fixed ρ near each peak instead.",
            )
