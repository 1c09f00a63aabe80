"""What is shown of a fit and of its evidence."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.provenance import (
    has_own_sigma,
    is_as_found,
    reached_max_features,
    won_its_search,
)
from bayesclust.analysis.summary import summarise_draws
from bayesclust.display.blocks import (
    PROBABILITY,
    Block,
    Facts,
    Heading,
    Remark,
    Table,
    members_cell,
    members_table,
    number,
)
from bayesclust.display.choices import LOG_ODDS, choice_facts, is_of_choices
from bayesclust.display.people import group_facts, people_blocks
from bayesclust.display.rules import constant_name
from bayesclust.display.theories import origin_facts
from bayesclust.errors import counted
from bayesclust.model.feature_spaces import GIVEN
from bayesclust.model.rules.base import SYMBOLS
from bayesclust.model.solution import shares_pooled_rho
from bayesclust.results import InferenceData

DOUBTFUL = "?"
FEW_ITEMS = 20
POOLED_RHO = "from everyone's trials together, as each gave too few"
# Each heading, and the columns of a summary that stand under it.
ESTIMATES = {
    "Weight": ("weight",),
    "Mean": ("mean",),
    f"{PROBABILITY:.0%} interval": ("lower", "upper"),
    "SD": ("weight_sd",),
}
TERM_NAMES = {
    "fit": "misfit",
    "parameters": "parameter count",
    "log_det": "½ ln det G",
    "prior": "−ln prior",
    "noise": "noise normaliser",
}


def scalar_summary(posterior: InferenceData, name: str) -> pd.Series:
    draws = pd.DataFrame({name: posterior["posterior"][name].to_numpy().ravel()})
    return summarise_draws(draws, PROBABILITY).loc[name]


def describe_draws(posterior: InferenceData, name: str, number_format: str = ".3f") -> str:
    summary = scalar_summary(posterior, name)
    lower = format(summary["lower"], number_format)
    upper = format(summary["upper"], number_format)
    return f"mean {summary['mean']:.3g}, {PROBABILITY:.0%} interval {lower} to {upper}"


def notice_blocks(notices: Iterable[str]) -> list[Block]:
    return [Remark(notice) for notice in notices]


def marked_names(summary: pd.DataFrame) -> list[str]:
    """The features' names, with a mark after each doubtful one."""
    return [
        f"{name}{DOUBTFUL}" if is_doubtful else str(name)
        for name, is_doubtful in summary["doubtful"].items()
    ]


def weight_notes(fit: Fit, summary: pd.DataFrame) -> list[str]:
    notes = []
    if is_of_choices(fit):
        notes.append(LOG_ODDS)
    if fit.by:
        note = f"The weight is the mean over the {fit.by}s."
        if "weight_sd" in summary:
            note += " The interval is for the population's mean, and SD is between participants."
        notes.append(note)
    return notes


def estimate_columns(
    summary: pd.DataFrame, rows: list[pd.Series], places: int
) -> dict[str, list[str]]:
    """The `ESTIMATES` that the summary has, for these rows. A row that lacks one gets a blank."""
    columns = {}
    for heading, keys in ESTIMATES.items():
        if keys[0] in summary:
            columns[heading] = [_estimate_cell(row, keys, places) for row in rows]
    return columns


def _estimate_cell(row: pd.Series, keys: tuple[str, ...], places: int) -> str:
    return " to ".join(f"{row[key]:.{places}f}" for key in keys if key in row)


def _feature_footnotes(fit: Fit, summary: pd.DataFrame) -> list[str]:
    footnotes = weight_notes(fit, summary)
    is_unpaid = summary["gain"] < summary["cost"]
    is_given = fit.solution.origins == GIVEN
    if (is_unpaid & is_given).any():
        footnotes.append(
            f"A given feature with {DOUBTFUL} is not supported at this level of noise."
        )
    if (is_unpaid & ~is_given).any():
        footnotes.append(
            f"A feature with {DOUBTFUL} may be noise, as chance could give one that fits as well."
        )
    if (summary["doubtful"] & ~is_unpaid).any():
        footnotes.append(
            f"A feature with {DOUBTFUL} is no finding if it joins groups that no rated pair links."
        )
    return footnotes


def _constant_estimates(fit: Fit, posterior: InferenceData | None) -> pd.Series:
    estimates = pd.Series({"weight": fit.constant})
    if posterior is None:
        return estimates
    return pd.concat([estimates, scalar_summary(posterior, "constant")])


def feature_table(fit: Fit, posterior: InferenceData | None) -> Table:
    summary = fit.summary(posterior, prob=PROBABILITY)
    names = marked_names(summary)
    labels = fit.data.labels
    members = [members_cell(items, labels) for items in summary["items"]]
    estimates = [feature for _, feature in summary.iterrows()]
    columns = {}
    if fit.solution.space.kept:
        columns["Origin"] = list(summary["origin"])
    if fit.kinds is not None:
        columns["Kind"] = list(fit.kinds)

    if fit.constant is not None:
        names.append("")
        members.append([f"({constant_name(fit)})"])
        estimates.append(_constant_estimates(fit, posterior))
        for column in columns.values():
            column.append("")

    columns |= estimate_columns(summary, estimates, places=3)
    return members_table(names, members, columns, _feature_footnotes(fit, summary))


def has_pooled_rho(fit: Fit) -> bool:
    """Whether ρ was chosen with everyone's trials together, though the weights are by person."""
    return shares_pooled_rho(fit.solution.observations)


def _describe_fixed_shape(fit: Fit, shape: str) -> str:
    value = getattr(fit, shape)
    grid = getattr(fit.settings, shape, None)
    if not isinstance(grid, tuple) or len(grid) <= 1 or not is_as_found(fit):
        return f"{value:g} (fixed)"
    if has_pooled_rho(fit):
        return f"{value:g} ({POOLED_RHO})"
    return f"{value:g} (best of {len(grid)} values)"


def _describe_free_shape(fit: Fit, shape: str, posterior: InferenceData | None) -> str:
    value = getattr(fit, shape)
    if not fit.solution.determines(shape):
        return "free, but unidentified"
    if posterior is None or shape not in posterior.posterior:
        return f"{value:.3f} (free)"
    spread = describe_draws(posterior, shape)
    return f"{value:.3f} (free; given these features, {spread})"


def shape_facts(fit: Fit, posterior: InferenceData | None) -> dict[str, str]:
    """ρ and λ, where the model has them."""
    facts = {}
    for shape in fit.solution.rule.shapes:
        if shape in fit.solution.rule.free:
            facts[SYMBOLS[shape]] = _describe_free_shape(fit, shape, posterior)
        else:
            facts[SYMBOLS[shape]] = _describe_fixed_shape(fit, shape)
    return facts


def _describe_sigma(fit: Fit) -> str:
    text = f"{fit.sigma:.3g}"
    if fit.data.scale.width != 1:
        text += f" ({fit.unit_sigma:.3g} on the scale from 0 to 1)"
    text += f", the noise for one {fit.by}" if fit.by else ", the noise in a pair's similarity"
    if has_own_sigma(fit):
        text += ", found with the features"
    return text


def misfit_facts(fit: Fit, places: int, qualifier: str = "") -> dict[str, str]:
    """How well the model fits. The `qualifier` says which features that is with."""
    if is_of_choices(fit):
        return choice_facts(fit, qualifier)
    vaf = f"{fit.vaf:z.{places}%}"
    if fit.by:
        vaf += f", about each {fit.by}'s own mean"
    if fit.sigma is None:
        return {"Deviance explained": vaf + qualifier}
    return {"σ": _describe_sigma(fit), "VAF": vaf + qualifier}


def _search_facts(fit: Fit) -> dict[str, str]:
    settings = fit.settings
    if settings is None:
        return {}
    facts = {}
    if settings.criterion == "bic":
        facts["BIC"] = number(fit.bic)
    if settings.structure_cost:
        facts["Structure cost"] = number(fit.structure_cost)
    if won_its_search(fit) and not fit.interrupted:
        facts["Search"] = (
            f"{fit.n_starts_at_best} of {fit.n_starts} starts reached this score "
            f"(effort {settings.effort:g}, seed {settings.random_seed})"
        )
    return facts


def fit_facts(fit: Fit, posterior: InferenceData | None) -> Facts:
    facts = shape_facts(fit, posterior)
    facts |= misfit_facts(fit, places=1)
    if posterior is not None and "sigma" in posterior.posterior:
        facts["σ"] += f"; inferred: {describe_draws(posterior, 'sigma', '.3g')}"
    facts |= origin_facts(fit)
    if fit.sigma is not None:
        facts["Residual SD"] = "–" if np.isnan(fit.residual_sd) else f"{fit.residual_sd:.3g}"
    facts["GCC"] = number(fit.gcc)
    facts |= _search_facts(fit)
    return Facts(facts)


def fit_title(fit: Fit) -> str:
    title = f"{counted(fit.n_features, 'feature')} of {counted(fit.data.n_items, 'item')}"
    if fit.by:
        title += f", weighed by {fit.by}"
    if fit.model != "contrast":
        title += f", {fit.model} model"
    if is_of_choices(fit):
        title += f", from {counted(fit.solution.observations.n_observed, 'choice')}"
    elif fit.likelihood != "gaussian":
        title += f", {fit.likelihood} likelihood"
    if fit.interrupted:
        return f"{title} (INTERRUPTED: the best found so far)"
    if reached_max_features(fit):
        return f"{title} (UNFINISHED: the search stopped at max_features)"
    return title


def limit_blocks(fit: Fit) -> list[Block]:
    """Why a search found no feature, or may have missed some."""
    settings = fit.settings
    if settings is None or settings.n_features is not None or fit.interrupted:
        return []
    is_small_matrix = fit.data.n_items < FEW_ITEMS and fit.data.counts.max() == 1
    advice = ""
    if has_own_sigma(fit) and is_small_matrix:
        advice = (
            f"One matrix of {fit.data.n_items} items cannot tell weak features from noise. If you "
            "know the noise, give sigma (--sigma)."
        )
    if fit.n_features or reached_max_features(fit):
        return [advice] if advice else []
    feature = "candidate" if settings.candidates else "group of items"
    if is_of_choices(fit):
        return [f"No {feature} predicts the choices clearly better than guessing does."]
    return [f"No {feature} stands out from the noise. {advice}".strip()]


def fit_blocks(fit: Fit, posterior: InferenceData | None = None) -> list[Block]:
    return [
        Heading(fit_title(fit)),
        feature_table(fit, posterior),
        *limit_blocks(fit),
        fit_facts(fit, posterior),
        *people_blocks(fit, posterior),
    ]


def evidence_blocks(evidence: Evidence) -> list[Block]:
    error = f"± {evidence.error:.3f}" if evidence.error >= 0.001 else "error under 0.001"
    facts = {evidence.method.capitalize(): f"{number(evidence.log_evidence)} ({error})"}
    has_laplace = evidence.terms["minus_laplace"].notna().any()
    if has_laplace:
        facts["Laplace"] = f"{number(evidence.laplace)} (off by {number(evidence.laplace_gap)})"
    facts |= group_facts(evidence)
    log_bayes_factor = evidence.asymmetry_log_bayes_factor
    if log_bayes_factor is not None:
        facts["Asymmetry"] = (
            f"{number(log_bayes_factor)} (ln Bayes factor against λ = 0.5; positive favours it)"
        )
    blocks: list[Block] = [Heading("Log evidence (higher is better)"), Facts(facts)]
    if has_laplace:
        blocks.append(_terms_table(evidence))
    return blocks


def _terms_table(evidence: Evidence) -> Table:
    terms = evidence.terms.rename(TERM_NAMES)
    terms.loc["total"] = terms.sum(skipna=False)
    header = ["Term (lower is better)", "GCC", "−Laplace", "Difference"]
    rows = [[str(term), *map(number, values)] for term, values in terms.iterrows()]
    footnotes = []
    if evidence.priors.sigma_scale is not None:
        footnotes.append("The GCC uses the fit's σ, and the evidence infers its own.")
    elif evidence.terms.loc["fit"].iloc[:2].diff().abs().iloc[1] > 1e-6:
        footnotes.append("Only the evidence allows for people, and for what the features miss.")
    return Table(header, rows, footnotes=footnotes)
