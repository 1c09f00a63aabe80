"""What is shown of an analysis: the features that recur, and little else."""

import numpy as np
import pandas as pd

from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.provenance import has_own_sigma
from bayesclust.analysis.resampled_searches import resample_settings
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.stability import Stability
from bayesclust.analysis.tuning import TUNING
from bayesclust.display.blocks import (
    Block,
    Facts,
    Heading,
    Table,
    members_table,
    number,
    shorter_listing,
)
from bayesclust.display.fits import (
    DOUBTFUL,
    POOLED_RHO,
    RESAMPLED,
    estimate_columns,
    fit_blocks,
    fit_title,
    has_pooled_rho,
    limit_blocks,
    misfit_facts,
    shape_facts,
    weight_notes,
)
from bayesclust.display.people import group_facts, people_blocks
from bayesclust.display.theories import origin_facts
from bayesclust.model.feature_spaces import GIVEN

MOST_LISTED = 14  # members of a feature, on one screen
MOST_NAMED = 12  # of the other features


def well_supported(summary: pd.DataFrame) -> pd.DataFrame:
    supported = summary[summary["support"] >= TUNING.well_supported]
    return supported.sort_values("support", ascending=False, kind="stable")


def _members_cell(feature: pd.Series, labels: list[str], most_listed: int | None) -> list[str]:
    """The shorter way to say who is in, sure members first, and who might join them."""
    opening, listed = shorter_listing(feature["items"], labels)
    unsure = set(feature["unsure"])
    cell = [label for label in listed if label not in unsure]
    cell += [f"{label}{DOUBTFUL}" for label in listed if label in unsure]
    cell += [f"({label}{DOUBTFUL})" for label in feature["unsure"] if label not in listed]
    if most_listed is not None and len(cell) > most_listed + 1:
        cell[most_listed:] = [f"… ({len(feature['items'])} members)"]
    cell[0] = opening + cell[0]
    pile_names = feature.get("pile_names")
    if pile_names:
        quoted = " / ".join(f"“{name}”" for name in pile_names)
        cell[0] = f"{quoted}: {cell[0]}"
    return cell


def _support_footnotes(summary: pd.DataFrame, stability: Stability) -> list[str]:
    threshold = TUNING.well_supported
    standard_error = np.sqrt(threshold * (1 - threshold) / stability.n_resamples)
    footnotes = [
        f"Support: how often it came back in {stability.n_resamples} resamples of the "
        f"{stability.resampled} (± {standard_error:.2f} near {threshold})"
    ]
    if stability.fit.solution.space.kept:
        footnotes.append("A given feature counts as back only where it lowers the GCC")
    if "bootstrap_lower" in summary:
        footnotes.append(RESAMPLED)
    footnotes += weight_notes(stability.fit, summary)
    if summary["unsure"].map(len).any():
        footnotes.append(
            f"item{DOUBTFUL} was often off this list, and (item{DOUBTFUL}) often on it"
        )
    if "pile_names" in summary and summary["pile_names"].map(len).any():
        footnotes.append("In quotes: the sorters' commonest names for piles like it")
    return footnotes


def support_table(summary: pd.DataFrame, stability: Stability, most_listed: int | None) -> Table:
    fit = stability.fit
    features = [feature for _, feature in summary.iterrows()]
    columns = {}
    if fit.solution.space.kept:
        columns["Origin"] = list(summary["origin"])
    if "kind" in summary:
        columns["Kind"] = list(summary["kind"])
    columns |= estimate_columns(summary, features, places=2)
    columns.pop("Mean", None)  # to two places, it would mostly repeat the weight
    columns["Support"] = [number(support) for support in summary["support"]]
    members = [_members_cell(feature, fit.data.labels, most_listed) for feature in features]
    return members_table(summary.index, members, columns, _support_footnotes(summary, stability))


def _list_supports(supports: pd.Series) -> str:
    return ", ".join(f"{name} {support:.2f}" for name, support in supports.items())


def _unsupported_blocks(unsupported: pd.DataFrame, *, is_all: bool) -> list[Block]:
    """Name the features that the table leaves out, the given ones first."""
    blocks: list[Block] = []
    threshold = TUNING.well_supported
    supports = unsupported["support"]
    if "origin" in unsupported:
        given = supports[unsupported["origin"] == GIVEN]
        supports = supports.drop(given.index)
        if len(given):
            blocks.append(f"Given, but with a support under {threshold}: {_list_supports(given)}.")
    if supports.empty:
        return blocks

    ranked = supports.sort_values(ascending=False, kind="stable")
    listing = _list_supports(ranked.head(MOST_NAMED))
    if len(ranked) > MOST_NAMED:
        listing += ", …"
    opening = "No feature came back often enough to report" if is_all else "Too unsure to report"
    blocks.append(
        f"{opening} (support under {threshold}): {listing}. "
        "The summary and the report list their members."
    )
    return blocks


def _describe_rho(fit: Fit, resampled_rho: pd.Series) -> str:
    """From the resamples. The posterior given searched features would only echo the search."""
    if not fit.n_features:
        return "unknown, without features"
    asked = resample_settings(fit).rho
    if isinstance(asked, tuple) and len(asked) == 1:
        return f"{fit.rho:g} (fixed)"
    if has_pooled_rho(fit):
        return f"{fit.rho:.2g} ({POOLED_RHO})"

    lower = resampled_rho.quantile(0.05, "lower")
    upper = resampled_rho.quantile(0.95, "higher")
    if fit.rho == 0:
        meaning = "distinctive features"
    elif fit.rho == 1:
        meaning = "common features"
        if has_own_sigma(fit):
            meaning += "; no other ρ is clearly better" if upper == 1 else ", kept only by default"
    else:
        meaning = "0 is distinctive features, 1 is common"
    spread = f"{lower:.2g}" if lower == upper else f"{lower:.2g} to {upper:.2g}"
    return f"{fit.rho:.2g} ({meaning}); 9 in 10 resamples chose {spread}"


def _facts(stability: Stability, result: Analysis, n_supported: int) -> Facts:
    fit = stability.fit
    facts = shape_facts(fit, result.posterior)
    if stability.rho is not None:
        facts["ρ"] = _describe_rho(fit, stability.rho)
    qualifier = ""
    if 0 < n_supported < fit.n_features:
        qualifier = f", with all {fit.n_features} features"
    facts |= misfit_facts(fit, places=0, qualifier=qualifier)
    facts |= origin_facts(fit)
    if result.evidence is not None:
        facts |= group_facts(result.evidence)
        facts["Check"] = _describe_evidence(result.evidence)
    return Facts(facts)


def _describe_evidence(evidence: Evidence) -> str:
    text = f"log evidence {number(evidence.log_evidence)} ({evidence.method})"
    if not np.isnan(evidence.laplace):
        text += f", and Laplace's is off by {number(evidence.laplace_gap)}"
    return f"{text}; GCC {number(evidence.gcc)}, on another scale"


def _supported_title(fit: Fit, n_supported: int) -> str:
    if not fit.n_features:
        return fit_title(fit)
    return f"{fit_title(fit)}: {n_supported or 'none'} well supported"


def supported_blocks(
    stability: Stability, result: Analysis, most_listed: int | None = MOST_LISTED
) -> list[Block]:
    summary = result.summary()
    supported = well_supported(summary)
    blocks: list[Block] = [Heading(_supported_title(stability.fit, len(supported)))]
    if len(supported):
        blocks.append(support_table(supported, stability, most_listed))
    blocks += _unsupported_blocks(summary.drop(supported.index), is_all=supported.empty)
    blocks += limit_blocks(stability.fit)
    blocks.append(_facts(stability, result, len(supported)))
    return blocks


def analysis_blocks(result: Analysis) -> list[Block]:
    if result.stability is None:
        return fit_blocks(result.fit, result.posterior)
    supported = well_supported(result.summary())
    blocks = supported_blocks(result.stability, result)
    return blocks + people_blocks(result.fit, result.posterior, list(supported.index))


def stability_blocks(stability: Stability) -> list[Block]:
    return supported_blocks(stability, Analysis(stability.fit, stability=stability))
