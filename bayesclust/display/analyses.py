"""What is shown of an analysis: the features that recur, and little else."""

from typing import Any

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.labelled import has_own_sigma
from bayesclust.analysis.resampled_searches import resample_settings
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.stability import Stability
from bayesclust.analysis.tuning import TUNING
from bayesclust.display.blocks import Block, Facts, Heading, Table, members_table, number, read_as
from bayesclust.display.fits import (
    DOUBTFUL,
    ESTIMATES,
    POOLED_RHO,
    RESAMPLED,
    describe_shape,
    fit_blocks,
    fit_title,
    limit_blocks,
    misfit_facts,
    weight_notes,
)
from bayesclust.display.people import people_blocks
from bayesclust.display.theories import origin_facts
from bayesclust.model.choices import shares_pooled_rho
from bayesclust.model.feature_spaces import GIVEN
from bayesclust.model.rules.base import SYMBOLS

MOST_LISTED = 14  # members of a feature, on one screen
MOST_NAMED = 12  # of the other features


def well_supported(summary: pd.DataFrame) -> pd.DataFrame:
    kept = summary[summary["support"] >= TUNING.well_supported]
    return kept.sort_values("support", ascending=False, kind="stable")


def _members(row: Any, labels: list[str], most: int | None) -> list[str]:
    """The shorter way to say who is in, sure members first, and who might join them."""
    opening, named = read_as(row["items"], labels)
    unsure = set(row["unsure"])
    cell = [
        label + DOUBTFUL * (label in unsure) for label in sorted(named, key=unsure.__contains__)
    ]
    cell += [f"({label}{DOUBTFUL})" for label in row["unsure"] if label not in named]
    if most is not None and len(cell) > most + 1:
        cell[most:] = [f"… ({len(row['items'])} members)"]
    cell[0] = opening + cell[0]
    if names := row.get("pile_names"):
        cell[0] = " / ".join(f"“{name}”" for name in names) + f": {cell[0]}"
    return cell


def support_table(summary: pd.DataFrame, stability: Stability, most: int | None) -> Table:
    rows, labels = [row for _, row in summary.iterrows()], stability.fit.data.labels
    columns = {"Kind": list(summary["kind"])} if "kind" in summary else {}
    if stability.fit.solution.space.kept:
        columns = {"Origin": list(summary["origin"])} | columns
    for name, keys in ESTIMATES.items():
        if keys[0] in summary and name != "Mean":
            columns[name] = [" to ".join(f"{row[key]:.2f}" for key in keys) for row in rows]
    columns["Support"] = [*map(number, summary["support"])]
    error = np.sqrt(TUNING.well_supported * (1 - TUNING.well_supported) / stability.n_resamples)
    footnotes = [
        f"Support: how often it came back in {stability.n_resamples} resamples of the "
        f"{stability.resampled} (± {error:.2f} near {TUNING.well_supported})"
    ]
    if "Origin" in columns:
        footnotes.append("A given feature counts as back only where it lowers the GCC")
    footnotes += [RESAMPLED] * ("Resampled" in columns) + weight_notes(stability.fit, summary)
    if summary["unsure"].map(len).any():
        footnotes.append(
            f"item{DOUBTFUL} was often off this list, and (item{DOUBTFUL}) often on it"
        )
    if "pile_names" in summary and summary["pile_names"].map(len).any():
        footnotes.append("In quotes: the sorters' commonest names for piles like it")
    return members_table(
        summary.index, [_members(row, labels, most) for row in rows], columns, footnotes
    )


def _the_rest(rest: pd.DataFrame, is_all: bool) -> str:
    ranked = rest["support"].sort_values(ascending=False, kind="stable")
    parts = [f"{name} {support:.2f}" for name, support in ranked.head(MOST_NAMED).items()]
    opening = "No feature came back often enough to report" if is_all else "Too unsure to report"
    return (
        f"{opening} (support under {TUNING.well_supported}): "
        f"{', '.join(parts)}{', …' * (len(rest) > MOST_NAMED)}. "
        "The summary and the report list their members."
    )


def _describe_rho(stability: Stability, chosen: pd.Series) -> str:
    """From the resamples. The posterior given searched features would only echo the search."""
    fit = stability.fit
    if not fit.n_features:
        return "unknown, without features"
    asked = resample_settings(fit).rho
    if asked != "free" and np.size(asked) == 1:
        return f"{fit.rho:g} (fixed)"
    if shares_pooled_rho(fit.solution.observations):
        return f"{fit.rho:.2g} ({POOLED_RHO})"
    meaning = {0: "distinctive features", 1: "common features"}.get(
        fit.rho, "0 is distinctive features, 1 is common"
    )
    low, high = chosen.quantile(0.05, "lower"), chosen.quantile(0.95, "higher")
    if fit.rho == 1 and has_own_sigma(fit):
        meaning += "; no other ρ is clearly better" if high == 1 else ", kept only by default"
    spread = f"{low:.2g}" if low == high else f"{low:.2g} to {high:.2g}"
    return f"{fit.rho:.2g} ({meaning}); 9 in 10 resamples chose {spread}"


def _facts(stability: Stability, result: Analysis, n_supported: int) -> Facts:
    fit = stability.fit
    facts = {SYMBOLS[x]: describe_shape(fit, x, result.posterior) for x in fit.solution.rule.shapes}
    if (chosen := stability.rho) is not None:
        facts["ρ"] = _describe_rho(stability, chosen)
    whole = f", with all {fit.n_features} features" * (0 < n_supported < fit.n_features)
    facts |= misfit_facts(fit, 0, whole)
    facts |= origin_facts(fit)
    if (check := result.evidence) is not None:
        facts["Check"] = (
            f"log evidence {number(check.log_evidence)} ({check.method}), and Laplace's is off by "
            f"{number(check.laplace_gap)}; GCC {number(fit.gcc)}, on another scale"
        )
    return Facts(facts)


def supported_title(fit: Fit, n_supported: int) -> str:
    return fit_title(fit) + f": {n_supported or 'none'} well supported" * bool(fit.n_features)


def supported_blocks(
    stability: Stability, result: Analysis, most: int | None = MOST_LISTED
) -> list[Block]:
    shown = well_supported(summary := result.summary())
    blocks: list[Block] = [Heading(supported_title(stability.fit, len(shown)))]
    if len(shown):
        blocks.append(support_table(shown, stability, most))
    rest = summary.drop(shown.index)
    if "origin" in rest and len(given := rest["support"][rest["origin"] == GIVEN]):
        parts = ", ".join(f"{name} {support:.2f}" for name, support in given.items())
        blocks.append(f"Given, but with a support under {TUNING.well_supported}: {parts}.")
        rest = rest.drop(given.index)
    if len(rest):
        blocks.append(_the_rest(rest, is_all=shown.empty))
    return [*blocks, *limit_blocks(stability.fit), _facts(stability, result, len(shown))]


def analysis_blocks(result: Analysis) -> list[Block]:
    if result.stability is None:
        return fit_blocks(result.fit, result.posterior)
    shown = well_supported(result.summary()).index
    return supported_blocks(result.stability, result) + people_blocks(
        result.fit, result.posterior, shown
    )


def stability_blocks(stability: Stability) -> list[Block]:
    return supported_blocks(stability, Analysis(stability.fit, stability=stability))
