"""What is shown of a posterior over structures, and of a cross-validation."""

from typing import Any

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.analysis.verdict import RIVALS, Verdict
from bayesclust.display.blocks import Block, Facts, Heading, Remark, Table, members_table, number
from bayesclust.display.fits import describe_draws
from bayesclust.errors import counted
from bayesclust.model.feature_spaces import GIVEN
from bayesclust.model.rules import rule_named
from bayesclust.structures.factors import rival_name

MOST_FEATURES = 15
EITHER_SIDE = "Either side: the feature or its complement, which are hard to tell apart at a low ρ"


def _facts(posterior: StructurePosterior) -> Facts:
    rho, sigma, idata = posterior.rho, posterior.sigma, posterior.idata
    checks, swaps = posterior.diagnostics, posterior.swap_rates
    facts = {
        "Features": describe_draws(idata, "n_features", ".0f"),
        "ρ": describe_draws(idata, "rho") if rho is None else f"{rho:g} (fixed)",
        "σ": describe_draws(idata, "sigma", ".3g") if sigma is None else f"{sigma:.3g}",
        "R-hat, ESS": f"at most {checks.r_hat.max():.3f}, at least {checks.ess_bulk.min():.0f}",
        "Chains": f"{len(swaps)}, whose feature probabilities differ by at most "
        f"{posterior.feature_gap:.2f} (seed {posterior.random_seed})",
    }
    if swaps.size:
        facts["Swap rates"] = (
            f"{swaps.min():.2f} to {swaps.max():.2f}, over {swaps.shape[1] + 1} temperatures"
        )
    return Facts(facts)


def listing(posterior: StructurePosterior) -> pd.DataFrame:
    """The frequent features, or all the candidates."""
    return (
        posterior.summary(min_probability=0) if posterior.space.candidates else posterior.summary()
    )


def structure_blocks(posterior: StructurePosterior) -> list[Block]:
    frequent = posterior.summary().head(MOST_FEATURES + posterior.space.n_kept)
    names, notes = frequent.index, [EITHER_SIDE]
    columns = {
        "Probability": frequent["probability"].map(number),
        "Either side": frequent["either_side"].map(number),
        "Weight": frequent["weight"].map("{:.3f}".format),
    }
    if posterior.space.is_stated:
        names = frequent["name"].where(frequent["name"] != "", names)
        is_given = frequent["origin"] == GIVEN
        columns["Probability"] = columns["Probability"].mask(is_given, GIVEN)
        columns["Either side"] = columns["Either side"].mask(is_given, "")
    if posterior.space.candidates:
        del columns["Either side"]
        rest = listing(posterior)["probability"].iloc[len(frequent) :]
        note = f"{counted(len(rest), 'other candidate')}: at most {number(rest.max())}"
        notes = [note] if len(rest) else []
    return [
        *(
            Remark(text, "NOT CONVERGED")
            for text in posterior.notices
            if text.code == "not-converged"
        ),
        Heading(f"The most probable features of {counted(posterior.data.n_items, 'item')}"),
        members_table(names, frequent["items"], columns, notes)
        if len(frequent)
        else "No feature has a probability of 0.05 or more.",
        _facts(posterior),
    ]


def verdict_blocks(verdict: Verdict) -> list[Block]:
    blocks: list[Block] = [Heading("The verdict on ρ, averaged over structures"), verdict.text]
    if verdict.decision is None:
        return blocks
    larger, factors = verdict.by_sigma.iloc[1:], verdict.bayes_factors

    def cells(name: Any, value: float, error: float) -> list[str]:
        pairs = (value, error), *zip(larger[name], larger[f"{name}_error"], strict=True)
        return [rival_name(RIVALS[name]), *(f"{number(x, 1)} ± {number(e, 1)}" for x, e in pairs)]

    rows = [cells(*row[:3]) for row in factors.itertuples()]
    header = ["A free ρ against", "ln Bayes factor", *(f"at σ = {own:.3g}" for own in larger.index)]
    note = "Positive favours a free ρ, and 2.3 is ten to one. ± is the Monte Carlo error"
    spread = Facts({"A free ρ": describe_draws(verdict.posterior.idata, "rho", ".2f")})
    return [*blocks, Table(header, rows, footnotes=[note]), spread]


def support_blocks(fit: Fit, support: pd.DataFrame) -> list[Block]:
    names = {"Exact": "probability", "Near": "near", "Either side": "either_side"}
    columns = {name: support[column].map(number) for name, column in names.items()}
    near = "Near: give or take one item, or a quarter of the members of a large feature"
    return [
        Heading(f"The probability of each feature that the search chose, at ρ = {fit.rho:.3g}"),
        members_table(support.index, support["items"], columns, [near]),
    ]


def _describe_candidate_rho(model: str, rho: float | str | None) -> str:
    if pd.isna(rho):
        return "best" if "rho" in rule_named(model).shapes else "–"
    return rho if isinstance(rho, str) else f"{rho:g}"


def validation_blocks(scores: pd.DataFrame, folds: int) -> list[Block]:
    of_choices = "log_loss" in scores
    scores = scores.rename(columns={"log_loss": "rmse", "log_loss_se": "rmse_se"})
    places = max(0, 2 - int(np.floor(np.log10(max(scores["rmse"].max(), 1e-9)))))

    def with_error(name: str) -> list[str]:
        return [
            f"{x:.{places}f} ± {se:.{places}f}" for x, se in scores[[name, f"{name}_se"]].values
        ]

    criteria = zip(scores["criterion"], scores["structure_cost"], strict=True)
    columns = {
        "Model": scores["model"],
        **({} if of_choices else {"σ": scores["sigma"].map("{:.3g}".format)}),
        "ρ": map(_describe_candidate_rho, scores["model"], scores["rho"]),
        "Criterion": [name.upper() + " + structure cost" * cost for name, cost in criteria],
        "Features": scores["n_features"].map("{:.1f}".format),
        **({} if of_choices else {"VAF": scores["vaf"].map("{:z.1%}".format)}),
        "Log loss" if of_choices else "RMS error": with_error("rmse"),
        "Excess over the best": ["", *with_error("excess")[1:]],
    }
    title = (
        f"Error on held-out {'trials' if of_choices else 'pairs'}, over {folds} folds, best first"
    )
    rows = list(zip(*columns.values(), strict=True))
    notes = [] if of_choices else ["The best σ is the best penalty, and no estimate of the noise"]
    return [Heading(title), Table(list(columns), rows, list(columns).index("Features"), notes)]
