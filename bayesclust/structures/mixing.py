"""Whether the chains over structures have mixed."""

from typing import Any

import numpy as np
import pandas as pd

from bayesclust.errors import Notice
from bayesclust.posterior.sampling.tuning import TUNING as CHECKS
from bayesclust.structures.tuning import TUNING

NAMES = {
    "n_features": "the number of features",
    "rho": "ρ",
    "sigma": "σ",
    "lp": "the log posterior",
}


def diagnose(idata: Any) -> pd.DataFrame:
    from bayesclust.posterior.sampling.diagnostics import diagnose_draws

    variables = {**idata.posterior.data_vars, **idata.sample_stats.data_vars}
    draws = {name: variables[name].to_numpy() for name in NAMES if name in variables}
    return diagnose_draws(draws).drop(columns="ess_tail")  # m's quantiles are mostly ties


def mixing_shortfall(table: pd.DataFrame, feature_gap: float) -> float:
    """How many times as long the chains should be. It is at most 1 if they have converged."""
    ratios = [
        CHECKS.min_ess / table["ess_bulk"].min(),
        (table["r_hat"].max() - 1) / (CHECKS.max_r_hat - 1),
        (feature_gap / TUNING.max_feature_gap) ** 2,
    ]
    return float(np.nanmax(ratios))


def mixing_notices(table: pd.DataFrame, feature_gap: float, swap_rates: np.ndarray) -> list[Notice]:
    signs, table = [], table.rename(NAMES)
    if table["r_hat"].max() > CHECKS.max_r_hat:
        signs.append(f"R-hat is {table['r_hat'].max():.3f} for {table['r_hat'].idxmax()}")
    if feature_gap > TUNING.max_feature_gap:
        signs.append(f"their probabilities for one feature differ by {feature_gap:.2f}")
    opening = "The chains disagree" if signs else "The chains mixed slowly"
    if (ess := table["ess_bulk"]).min() < CHECKS.min_ess:
        signs.append(f"the effective sample size is {ess.min():.0f} for {ess.idxmin()}")
    if not signs:
        return []
    if swap_rates.size and swap_rates.min() < 0.02:
        signs.append("some temperatures hardly ever swap")
    text = (
        f"{opening}, so the sampler has not converged and these probabilities cannot be trusted: "
        f"{'; '.join(signs)}. A larger σ or fewer items make the chains mix sooner. Otherwise "
        "take at least 1,000 draws, and try effort=5 (--effort 5) or more."
    )
    return [Notice("not-converged", text)]
