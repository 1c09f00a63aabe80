"""Whether the chains over structures have mixed."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesclust.errors import Notice
from bayesclust.posterior.tuning import TUNING as CHECKS
from bayesclust.structures.tuning import TUNING

# The scalars that are diagnosed, and what a notice calls them.
NAMES = {
    "n_features": "the number of features",
    "rho": "ρ",
    "sigma": "σ",
    "lp": "the log posterior",
}


def diagnose(scalars: dict[str, np.ndarray]) -> pd.DataFrame:
    """`r_hat` and `ess_bulk`, with a row for each array of shape (n_chains, n_draws)."""
    from bayesclust.posterior.diagnostics import diagnose_draws

    # The tail's ESS is left out, as the quantiles of the number of features are mostly ties.
    return diagnose_draws(scalars)[["r_hat", "ess_bulk"]]


def could_converge(n_draws: int) -> bool:
    """Too few draws, over all chains, would seldom pass the checks however far apart they were."""
    return n_draws >= 2 * CHECKS.min_ess


class Mixing(NamedTuple):
    diagnostics: pd.DataFrame  # from `diagnose`
    feature_gap: float  # the most that two chains' probabilities for one feature differ
    swap_rates: np.ndarray  # (n_chains, n_rungs − 1)

    @property
    def shortfall(self) -> float:
        """How many times as long the chains should be. It is at most 1 if they have converged."""
        ratios = [
            CHECKS.min_ess / self.diagnostics["ess_bulk"].min(),
            (self.diagnostics["r_hat"].max() - 1) / (CHECKS.max_r_hat - 1),
            (self.feature_gap / TUNING.max_feature_gap) ** 2,
        ]
        return float(np.nanmax(ratios))

    def notices(self) -> list[Notice]:
        """One notice with every sign that the chains have not converged, or none."""
        r_hat = self.diagnostics["r_hat"].rename(NAMES)
        ess = self.diagnostics["ess_bulk"].rename(NAMES)
        signs = []
        if r_hat.max() > CHECKS.max_r_hat:
            signs.append(f"R-hat is {r_hat.max():.3f} for {r_hat.idxmax()}")
        if self.feature_gap > TUNING.max_feature_gap:
            signs.append(f"their probabilities for one feature differ by {self.feature_gap:.2f}")
        opening = "The chains disagree" if signs else "The chains mixed slowly"
        if ess.min() < CHECKS.min_ess:
            signs.append(f"the effective sample size is {ess.min():.0f} for {ess.idxmin()}")
        if not signs:
            return []
        if (self.swap_rates < TUNING.rare_swaps).any():
            signs.append("some temperatures hardly ever swap")
        text = (
            f"{opening}, so the sampler has not converged and these probabilities cannot be "
            f"trusted: {'; '.join(signs)}. A larger σ or fewer items make the chains mix sooner. "
            "Otherwise take at least 1,000 draws, and try effort=5 (--effort 5) or more."
        )
        return [Notice("not-converged", text)]
