"""Say in plain words when draws cannot be trusted."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayesclust.errors import Notice
from bayesclust.posterior.tuning import TUNING
from bayesclust.results import InferenceData


def convergence(idata: InferenceData) -> pd.DataFrame:
    """R-hat (NaN for one chain) and the bulk and tail ESS of each scalar in the posterior.

    The participants' own, and their effect, are left out. For ratings they are drawn exactly, given
    the rest. For choices NUTS draws them, and only its divergences speak for them.
    """
    rows = {}
    for name, variable in idata.posterior.data_vars.items():
        if {"participant", "direction"} & set(variable.dims):
            continue
        values = variable.to_numpy()
        labels = [variable[dim].to_numpy() for dim in variable.dims[2:]]
        for index in np.ndindex(values.shape[2:]):
            whose = " for ".join(
                repr(str(along[i])) for along, i in zip(labels, index, strict=True)
            )
            rows[f"the {name} of {whose}" if index else name] = values[:, :, *index]
    return diagnose_draws(rows)


def diagnose_draws(variables: dict[str, np.ndarray]) -> pd.DataFrame:
    """A row for each array of shape (chains, draws). R-hat is NaN for one that never varies."""
    from bayesclust.stacks import az, without_numba

    with np.errstate(divide="ignore", invalid="ignore"), without_numba():
        rows = [
            {
                "r_hat": float(az.rhat(draws)) if len(draws) > 1 else np.nan,
                "ess_bulk": float(az.ess(draws, method="bulk")),
                "ess_tail": float(az.ess(draws, method="tail", prob=(0.05, 0.95))),
            }
            for draws in variables.values()
        ]
    return pd.DataFrame(rows, list(variables), ["r_hat", "ess_bulk", "ess_tail"], dtype=float)


def sampling_notices(idata: InferenceData) -> Iterator[Notice]:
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
