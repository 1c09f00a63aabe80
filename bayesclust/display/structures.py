"""What is shown of a posterior over structures, and of a cross-validation."""

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.analysis.verdict import RIVALS, Verdict
from bayesclust.display.blocks import Block, Facts, Heading, Remark, Table, members_table, number
from bayesclust.display.fits import describe_draws
from bayesclust.errors import counted
from bayesclust.model.feature_spaces import GIVEN
from bayesclust.model.matching import NEAR_MATCH
from bayesclust.model.rules import rule_named
from bayesclust.structures.settings import rival_name

MOST_FEATURES = 15
EITHER_SIDE = (
    "Either side is the probability of the feature or of its complement, which is the set of all "
    "the other items. At a low ρ, the two are hard to tell apart."
)
EITHER_KIND = "Either side is the probability of the feature or of its complement, of either kind."
NEAR = (
    f"Near also counts features that overlap this one by a Jaccard index of {NEAR_MATCH} or more."
)


def listing(posterior: StructurePosterior) -> pd.DataFrame:
    """The frequent features, or all the candidates."""
    if posterior.space.candidates:
        return posterior.summary(min_probability=0)
    return posterior.summary()


def structure_blocks(posterior: StructurePosterior) -> list[Block]:
    return [
        *(Remark(notice, "NOT CONVERGED") for notice in posterior.unmixed),
        Heading(f"The most probable features of {counted(posterior.data.n_items, 'item')}"),
        _frequent_features(posterior),
        _sampling_facts(posterior),
    ]


def _frequent_features(posterior: StructurePosterior) -> Block:
    space = posterior.space
    frequent = posterior.summary().head(MOST_FEATURES + space.n_kept)
    if frequent.empty:
        return "No feature has a probability of 0.05 or more."
    has_kinds = "kind" in frequent

    names = frequent.index
    probabilities = frequent["probability"].map(number)
    either_side = frequent["either_side"].map(number)
    if space.is_stated:
        names = frequent["name"].where(frequent["name"] != "", names)
        is_given = frequent["origin"] == GIVEN
        either_side = either_side.mask(is_given, "")
        if not has_kinds:  # or else it is the probability of that kind, which is not given
            probabilities = probabilities.mask(is_given, GIVEN)

    columns = {}
    if has_kinds:
        columns["Kind"] = frequent["kind"]
    columns["Probability"] = probabilities
    if space.candidates:
        notes = _other_candidates(posterior, frequent)
    else:
        columns["Either side"] = either_side
        notes = [EITHER_KIND if has_kinds else EITHER_SIDE]
    columns["Weight"] = frequent["weight"].map("{:.3f}".format)
    return members_table(names, frequent["items"], columns, notes)


def _other_candidates(posterior: StructurePosterior, shown: pd.DataFrame) -> list[str]:
    """A footnote about the candidates that are not shown, if there are any."""
    probabilities = listing(posterior).groupby("name")["probability"].sum()
    others = probabilities.drop(shown["name"])
    if others.empty:
        return []
    return [f"No other candidate has a probability above {number(others.max())}."]


def _sampling_facts(posterior: StructurePosterior) -> Facts:
    facts = {"Features": describe_draws(posterior.idata, "n_features", ".0f")}
    if posterior.rho_free:
        facts["ρ"] = describe_draws(posterior.idata, "rho")
    elif posterior.rho is not None:
        facts["ρ"] = f"{posterior.rho:g} (fixed)"
    else:
        facts["Model"] = posterior.model
    if posterior.sigma is None:
        facts["σ"] = describe_draws(posterior.idata, "sigma", ".3g")
    else:
        facts["σ"] = f"{posterior.sigma:.3g}"

    r_hat = posterior.diagnostics["r_hat"].max()
    ess = posterior.diagnostics["ess_bulk"].min()
    facts["R-hat, ESS"] = f"at most {r_hat:.3f}, at least {ess:.0f}"
    rates = posterior.swap_rates
    n_chains, n_swaps = rates.shape
    facts["Chains"] = (
        f"{n_chains}, whose feature probabilities differ by at most "
        f"{posterior.feature_gap:.2f} (seed {posterior.random_seed})"
    )
    if n_swaps:
        extent = f"{rates.min():.2f} to {rates.max():.2f}"
        facts["Swap rates"] = f"{extent}, over {n_swaps + 1} temperatures"
    return Facts(facts)


def verdict_blocks(verdict: Verdict) -> list[Block]:
    blocks: list[Block] = [Heading("The verdict on ρ, averaged over structures"), verdict.text]
    if verdict.decision is None:
        return blocks

    at_larger_sigma = verdict.by_sigma.iloc[1:]
    header = ["A free ρ against", "ln Bayes factor"]
    header += [f"at σ = {sigma:.3g}" for sigma in at_larger_sigma.index]
    rows = []
    for account, factor in verdict.bayes_factors.iterrows():
        values = [factor["log_bayes_factor"], *at_larger_sigma[account]]
        errors = [factor["error"], *at_larger_sigma[f"{account}_error"]]
        cells = [
            f"{number(value, 1)} ± {number(error, 1)}"
            for value, error in zip(values, errors, strict=True)
        ]
        rows.append([rival_name(RIVALS[account]), *cells])
    note = (
        "A positive value favours a free ρ, and 2.3 means odds of ten to one. The figure after ± "
        "is the error that comes from random sampling."
    )
    blocks.append(Table(header, rows, footnotes=[note]))
    blocks.append(Facts({"A free ρ": describe_draws(verdict.posterior.idata, "rho", ".2f")}))
    return blocks


def support_blocks(fit: Fit, support: pd.DataFrame) -> list[Block]:
    title = "The probability of each feature that the search chose"
    if fit.rho is not None:
        title += f", at ρ = {fit.rho:.3g}"
    columns = {
        "Exact": support["probability"].map(number),
        "Near": support["near"].map(number),
        "Either side": support["either_side"].map(number),
    }
    return [Heading(title), members_table(support.index, support["items"], columns, [NEAR])]


def validation_blocks(scores: pd.DataFrame, folds: int) -> list[Block]:
    if "log_loss" in scores:
        loss = "log_loss"
        loss_title = "Log loss"
        held_out = "trials"
    else:
        loss = "rmse"
        loss_title = "RMS error"
        held_out = "pairs"
    has_noise = loss == "rmse"
    largest_loss = max(scores[loss].max(), 1e-9)
    places = max(0, 2 - int(np.floor(np.log10(largest_loss))))  # for three significant figures

    columns = {"Model": list(scores["model"])}
    if has_noise:
        columns["σ"] = [f"{sigma:.3g}" for sigma in scores["sigma"]]
    columns["ρ"] = [_describe_rho(row.model, row.rho) for row in scores.itertuples()]
    columns["Criterion"] = [
        _describe_criterion(row.criterion, row.structure_cost) for row in scores.itertuples()
    ]
    columns["Features"] = [f"{count:.1f}" for count in scores["n_features"]]
    if has_noise:
        columns["VAF"] = [f"{vaf:z.1%}" for vaf in scores["vaf"]]
    columns[loss_title] = _with_errors(scores, loss, places)
    columns["Excess over the best"] = ["", *_with_errors(scores, "excess", places)[1:]]

    header = list(columns)
    rows = list(zip(*columns.values(), strict=True))
    notes = []
    if has_noise:
        notes.append(
            "The best σ is the one that predicts best. It is not an estimate of the noise."
        )
    return [
        Heading(f"Error on held-out {held_out}, over {folds} folds, best first"),
        Table(header, rows, header.index("Features"), notes),
    ]


def _with_errors(scores: pd.DataFrame, column: str, places: int) -> list[str]:
    return [
        f"{value:.{places}f} ± {error:.{places}f}"
        for value, error in zip(scores[column], scores[f"{column}_se"], strict=True)
    ]


def _describe_rho(model: str, rho: float | str | None) -> str:
    if isinstance(rho, str):
        return rho
    if not pd.isna(rho):
        return f"{rho:g}"
    if "rho" in rule_named(model).shapes:
        return "best"
    return "–"


def _describe_criterion(criterion: str, structure_cost: bool) -> str:
    if structure_cost:
        return f"{criterion.upper()} + structure cost"
    return criterion.upper()
