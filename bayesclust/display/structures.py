"""A posterior over structures and a cross-validation, as plain text."""

import textwrap
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayesclust.display.text import (
    PROBABILITY,
    WIDTH,
    facts_list,
    members_table,
    number,
    scalar_summary,
    table,
)
from bayesclust.errors import counted
from bayesclust.models.fit import Fit

if TYPE_CHECKING:
    from bayesclust.bayes.structures.posterior import StructurePosterior

MOST_FEATURES = 15
EITHER_SIDE = "Either side: the feature or its complement, which are hard to tell apart at a low ρ"


def structure_facts(posterior: "StructurePosterior") -> dict[str, str]:
    def spread(name: str, form: str) -> str:
        mean, _, lower, upper = scalar_summary(posterior.idata, name)
        return f"mean {mean:.3g}, {PROBABILITY:.0%} interval {lower:{form}} to {upper:{form}}"

    rho, sigma, checks, swaps = (
        posterior.rho,
        posterior.sigma,
        posterior.diagnostics,
        posterior.swap_rates,
    )
    facts = {
        "Features": spread("n_features", ".0f"),
        "ρ": spread("rho", ".3f") if rho is None else f"{rho:g} (fixed)",
        "σ": spread("sigma", ".3g") if sigma is None else f"{sigma:.3g}",
        "R-hat, ESS": f"at most {checks.r_hat.max():.3f}, at least {checks.ess_bulk.min():.0f}",
        "Chains": f"{len(swaps)}, whose feature probabilities differ by at most "
        f"{posterior.feature_gap:.2f} (seed {posterior.random_seed})",
    }
    if swaps.size:
        facts["Swap rates"] = (
            f"{swaps.min():.2f} to {swaps.max():.2f}, over {swaps.shape[1] + 1} temperatures"
        )
    return facts


def describe_structures(posterior: "StructurePosterior", width: int = WIDTH) -> str:
    frequent = posterior.summary().head(MOST_FEATURES)
    columns = {
        "Probability": frequent["probability"].map(number),
        "Either side": frequent["either_side"].map(number),
        "Weight": frequent["weight"].map("{:.3f}".format),
    }
    sections = [
        *(textwrap.fill(f"NOT CONVERGED. {notice}", width) for notice in posterior._unmixed),
        f"The most probable features of {counted(posterior.data.n_items, 'item')}",
        f"{members_table(frequent.index, frequent['items'], columns, width)}\n{EITHER_SIDE}"
        if len(frequent)
        else "No feature has a probability of 0.05 or more.",
        facts_list(structure_facts(posterior)),
    ]
    return "\n\n".join(sections)


def describe_bayes_factors(factors: pd.DataFrame) -> str:
    rows = [
        [f"ρ = {rho:g}", f"at least {value:.1f}" if is_bound else f"{value:z.2f} ± {error:.2f}"]
        for rho, value, error, is_bound in factors.itertuples()
    ]
    title = "A free ρ against fixed values, averaged over structures (positive favours a free ρ)"
    return f"{title}\n\n{table(['', 'ln Bayes factor'], rows)}"


def describe_support(fit: Fit, support: pd.DataFrame, width: int) -> str:
    names = {"Exact": "probability", "Near": "near", "Either side": "either_side"}
    columns = {name: support[column].map(number) for name, column in names.items()}
    return (
        f"The probability of each feature that the search chose, at ρ = {fit.rho:.3g}\n\n"
        f"{members_table(support.index, support['items'], columns, width)}\n"
        "Near: give or take one item, or a quarter of the members of a large feature"
    )


def describe_validation(scores: pd.DataFrame, folds: int) -> str:
    places = max(0, 2 - int(np.floor(np.log10(max(scores["rmse"].max(), 1e-9)))))
    rows = [
        [
            f"{row.sigma:.3g}",
            "grid" if pd.isna(row.rho) else row.rho if isinstance(row.rho, str) else f"{row.rho:g}",
            row.criterion.upper() + " + structure cost" * row.structure_cost,
            f"{row.n_features:.1f}",
            f"{row.vaf:z.1%}",
            f"{row.rmse:.{places}f} ± {row.rmse_se:.{places}f}",
            f"{row.excess:.{places}f} ± {row.excess_se:.{places}f}" if row.Index else "",
        ]
        for row in scores.itertuples()
    ]
    header = ["σ", "ρ", "Criterion", "Features", "VAF", "RMS error", "Excess over the best"]
    return f"Error on held-out pairs, over {folds} folds, best first\n\n{table(header, rows, 3)}"
