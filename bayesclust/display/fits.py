"""What is shown of a fit and of its evidence."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.labelled import has_own_sigma, reached_max_features, won_its_search
from bayesclust.analysis.summary import summarise_draws, summarise_resamples
from bayesclust.display.blocks import (
    PROBABILITY,
    Block,
    Facts,
    Heading,
    Remark,
    Table,
    members_table,
    number,
    readable,
)
from bayesclust.display.choices import LOG_ODDS, choice_facts
from bayesclust.display.people import people_blocks
from bayesclust.display.rules import constant_name
from bayesclust.display.theories import origin_facts
from bayesclust.errors import counted
from bayesclust.model.choices import shares_pooled_rho
from bayesclust.model.feature_spaces import GIVEN
from bayesclust.model.rules.base import SYMBOLS

DOUBTFUL = "?"
FEW_ITEMS = 20
POOLED_RHO = "from everyone's trials together, as each gave too few"
RESAMPLED = f"Resampled: the weight's {PROBABILITY:.0%} interval over resampled participants"
ESTIMATES = {
    "Weight": ("weight",),
    "Mean": ("mean",),
    f"{PROBABILITY:.0%} interval": ("lower", "upper"),
    "Resampled": ("bootstrap_lower", "bootstrap_upper"),
    "SD": ("weight_sd",),
}
POPULATION = "Weight: the mean over the {}s"
SPREAD = ". The interval is for the population's mean, and SD is between participants"
TERM_NAMES = {
    "fit": "misfit",
    "parameters": "parameter count",
    "log_det": "½ ln det G",
    "prior": "−ln prior",
    "noise": "noise normaliser",
}


def scalar_summary(posterior: Any, name: str) -> pd.Series:
    draws = pd.DataFrame({name: posterior["posterior"][name].to_numpy().ravel()})
    return summarise_draws(draws, PROBABILITY).loc[name]


def describe_draws(posterior: Any, name: str, form: str = ".3f") -> str:
    mean, _, lower, upper = scalar_summary(posterior, name)
    return f"mean {mean:.3g}, {PROBABILITY:.0%} interval {lower:{form}} to {upper:{form}}"


def notice_blocks(notices: Iterable[str]) -> list[Block]:
    return [*map(Remark, notices)]


def weight_notes(fit: Fit, summary: pd.DataFrame) -> list[str]:
    population = POPULATION.format(fit.by) + SPREAD * ("weight_sd" in summary)
    return [LOG_ODDS] * fit.of_choices + [population] * bool(fit.by)


def feature_table(fit: Fit, posterior: Any) -> Table:
    summary = fit.summary(posterior, prob=PROBABILITY)
    constant = pd.Series({"weight": fit.constant})
    if posterior is not None and not fit.of_choices:
        constant = pd.concat([constant, scalar_summary(posterior, "constant")])
    rows = [row for _, row in summary.iterrows()] + [constant] * (not fit.of_choices)
    last = [""] * (not fit.of_choices)
    columns = {
        name: [" to ".join(f"{row[key]:.3f}" for key in keys if key in row) for row in rows]
        for name, keys in ESTIMATES.items()
        if keys[0] in summary
    }
    if fit.kinds is not None:
        columns = {"Kind": [*fit.kinds, *last]} | columns
    if fit.solution.space.kept:
        columns = {"Origin": [*summary["origin"], *last]} | columns
    footnotes = weight_notes(fit, summary)
    if "Resampled" in columns:
        footnotes.append(RESAMPLED)
    unpaid, is_given = summary["gain"] < summary["cost"], fit.solution.origins == GIVEN
    if (unpaid & is_given).any():
        footnotes.append(f"{DOUBTFUL} was given, but is not supported at this level of noise")
    if (unpaid & ~is_given).any():
        footnotes.append(f"{DOUBTFUL} may be noise: its gain does not pay for choosing its members")
    if (summary["doubtful"] & ~unpaid).any():
        footnotes.append(
            f"{DOUBTFUL} is no finding if it joins groups with no rated pair between them"
        )
    names = [f"{name}{DOUBTFUL * mark}" for name, mark in summary["doubtful"].items()]
    items = [readable(own, fit.data.labels) for own in summary["items"]]
    items += [[f"({constant_name(fit)})"]] * len(last)
    return members_table([*names, *last], items, columns, footnotes)


def describe_shape(fit: Fit, shape: str, posterior: Any) -> str:
    value = getattr(fit, shape)
    if shape not in fit.solution.rule.free:
        grid = getattr(fit.settings, shape, None)
        chosen = isinstance(grid, tuple) and len(grid) > 1 and won_its_search(fit)
        if chosen and shares_pooled_rho(fit.solution.observations):
            return f"{value:g} ({POOLED_RHO})"
        return f"{value:g} " + (f"(best of {len(grid or ())} values)" if chosen else "(fixed)")
    if not fit.solution.determines(shape):
        return "free, but unidentified"
    if posterior is None or shape not in posterior.posterior:
        return f"{value:.3f} (free)"
    spread = describe_draws(posterior, shape)
    if shape in getattr(posterior, "bootstrap", ()):
        _, lower, upper = summarise_resamples(
            fit.data, pd.Series([value]), posterior.bootstrap[shape], PROBABILITY, 1
        ).iloc[0]
        spread += f"; resampled {lower:.3f} to {upper:.3f}"
    return f"{value:.3f} (free; {spread})"


def describe_sigma(fit: Fit) -> str:
    on_unit_scale = f" ({fit.unit_sigma:.3g} on the unit scale)" * (fit.data.scale.width != 1)
    whose = f" for one {fit.by}" if fit.by else ""
    return f"{fit.sigma:.3g}{on_unit_scale}{whose}" + ", found with the features" * has_own_sigma(
        fit
    )


def misfit_facts(fit: Fit, places: int, features: str = "") -> dict[str, str]:
    if fit.of_choices:
        return choice_facts(fit, features)
    vaf = f"{fit.vaf:z.{places}%}" + f", about each {fit.by}'s own mean" * bool(fit.by)
    return {"σ": describe_sigma(fit), "VAF": vaf + features}


def fit_facts(fit: Fit, posterior: Any) -> Facts:
    facts = {
        **{
            SYMBOLS[shape]: describe_shape(fit, shape, posterior)
            for shape in fit.solution.rule.shapes
        },
        **misfit_facts(fit, 1),
        **origin_facts(fit),
    }
    if not fit.of_choices:
        facts["Residual SD"] = "–" if np.isnan(fit.residual_sd) else f"{fit.residual_sd:.3g}"
    facts["GCC"] = number(fit.gcc)
    if posterior is not None and "sigma" in posterior.posterior:
        facts["σ"] += f"; inferred: {describe_draws(posterior, 'sigma', '.3g')}"
    if settings := fit.settings:
        if settings.criterion == "bic":
            facts["BIC"] = number(fit.bic)
        if settings.structure_cost:
            facts["Structure cost"] = number(fit.structure_cost)
        if won_its_search(fit) and not fit.interrupted:
            facts["Search"] = (
                f"{fit.n_starts_at_best} of {fit.n_starts} starts reached this score "
                f"(effort {settings.effort:g}, seed {settings.random_seed})"
            )
    return Facts(facts)


def fit_title(fit: Fit) -> str:
    title = f"{counted(fit.n_features, 'feature')} of {counted(fit.data.n_items, 'item')}"
    if fit.by:
        title += f", weighed by {fit.by}"
    if fit.model != "contrast":
        title += f", {fit.model} model"
    if fit.of_choices:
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
    what = "candidate" if settings.candidates else "group of items"
    if fit.of_choices:
        return [f"No {what} predicts the choices clearly better than guessing does."]
    return [f"No {what} stands out from the noise. {advice}".strip()]


def fit_blocks(fit: Fit, posterior: Any = None) -> list[Block]:
    table, facts = feature_table(fit, posterior), fit_facts(fit, posterior)
    return [
        Heading(fit_title(fit)),
        table,
        *limit_blocks(fit),
        facts,
        *people_blocks(fit, posterior),
    ]


def evidence_blocks(evidence: Evidence) -> list[Block]:
    error = f"± {evidence.error:.3f}" if evidence.error >= 0.001 else "error under 0.001"
    values = {
        evidence.method.capitalize(): f"{number(evidence.log_evidence)} ({error})",
        "Laplace": f"{number(evidence.laplace)} (off by {number(evidence.laplace_gap)})",
    }
    if (factor := evidence.asymmetry_log_bayes_factor) is not None:
        values["Asymmetry"] = (
            f"{number(factor)} (ln Bayes factor against λ = 0.5; positive favours it)"
        )
    terms = evidence.terms.rename(TERM_NAMES)
    terms.loc["total"] = terms.sum(skipna=False)
    rows = [[str(name), *map(number, row)] for name, row in terms.iterrows()]
    inferred = ["The GCC uses the fit's σ, and the evidence infers its own."]
    return [
        Heading("Log evidence (higher is better)"),
        Facts(values),
        Table(
            ["Term (lower is better)", "GCC", "−Laplace", "Difference"],
            rows,
            footnotes=inferred * (evidence.priors.sigma_scale is not None),
        ),
    ]
