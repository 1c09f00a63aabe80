"""Results as plain data, for ``--json``."""

import json
import math
from dataclasses import asdict
from typing import Any

import pandas as pd

from bayesclust.analysis.complexity import Complexity
from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.groups import compare_groups, has_groups
from bayesclust.analysis.reliability import Reliability
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.rho_answer import rho_sentence
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.analysis.verdict import Verdict
from bayesclust.data.features import Features
from bayesclust.display.blocks import PROBABILITY
from bayesclust.display.choices import is_of_choices
from bayesclust.display.comparisons import Compared
from bayesclust.display.fits import scalar_summary
from bayesclust.results import InferenceData

SHAPES = ("model", "by", "rho", "rho_free", "asymmetry", "asymmetry_free")
SCORES = ("sigma", "unit_sigma", "vaf", "residual_sd", "gcc", "bic", "constant")
EVIDENCE = (
    "log_evidence",
    "error",
    "method",
    "laplace",
    "asymmetry_log_bayes_factor",
    "groups_log_bayes_factor",
)


def fit_record(
    fit: Fit, posterior: InferenceData | None, evidence: Evidence | None
) -> dict[str, Any]:
    features = fit.summary(posterior, prob=PROBABILITY).rename_axis("name")
    record = {
        "items": fit.data.labels,
        **{name: getattr(fit, name) for name in SHAPES + SCORES},
        "interrupted": fit.interrupted,
        "features": rows(features),
        "profile": rows(fit.profile),
    }
    if is_of_choices(fit):
        record["log_loss"] = fit.log_loss()
    if fit.settings:
        agreement = {"n_starts": fit.n_starts, "n_starts_at_best": fit.n_starts_at_best}
        record["search"] = asdict(fit.settings) | agreement
    if fit.solution.space.is_stated:
        record["explained"] = rows(fit.explained)
    if posterior is not None:
        record["posterior"] = _scalar_summaries(posterior)
    weights = fit.individual_weights
    if weights is not None:
        record["individual_weights"] = weights.to_dict("index")
        record["groups"] = fit.data.groups
    if posterior is not None and has_groups(fit):
        record["group_differences"] = rows(compare_groups(fit, posterior, prob=PROBABILITY))
    if evidence is not None:
        record["evidence"] = {name: getattr(evidence, name) for name in EVIDENCE}
        record["evidence"]["terms"] = evidence.terms.to_dict("index")
    return record


def _scalar_summaries(posterior: InferenceData) -> dict[str, dict[str, float]]:
    """A summary of each variable that is one number in each draw."""
    return {
        name: scalar_summary(posterior, name).to_dict()
        for name, draws in posterior.posterior.data_vars.items()
        if draws.dims == ("chain", "draw")
    }


def analysis_record(result: Analysis) -> dict[str, Any]:
    record = fit_record(result.fit, result.posterior, result.evidence)
    record["features"] = rows(result.summary(prob=PROBABILITY).rename_axis("name"))
    record["interrupted"] = result.interrupted
    record["rho_interval"] = result.rho_interval
    record["rivals"] = None if result.rivals is None else rows(result.rivals)
    stability = result.stability
    if stability is not None:
        record["stability"] = {
            "resampled": stability.resampled,
            "method": stability.method,
            "n_resamples": stability.n_resamples,
            "rho": None if stability.rho is None else stability.rho.tolist(),
            "memberships": stability.memberships().to_dict("list"),
        }
    return record


def reliability_record(reliability: Reliability, targets: tuple[float, ...]) -> dict[str, Any]:
    needed = {
        f"{target:g}": reliability.needed(target) if reliability.split_half else None
        for target in targets
    }
    return {
        "split_half": reliability.split_half,
        "between_halves": reliability.between_halves,
        "needed": needed,
        "participants": rows(reliability.participants),
    }


def comparison_record(compared: Compared) -> dict[str, Any]:
    held = compared.held
    interval = compared.rho_interval
    return {
        "items": held.data.labels,
        "sigma": held.sigma,
        "features": rows(held.summary()[["items"]].rename_axis("name")),
        "same_features": rows(compared.by_rho),
        "structures": rows(compared.structures),
        "models": None if compared.models is None else rows(compared.models),
        "rho_interval": interval,
        "verdict": None if interval is None else rho_sentence(interval),
        "interrupted": compared.interrupted,
    }


def complexity_record(result: Complexity, features: Features) -> dict[str, Any]:
    return {
        "items": features.labels,
        "features": features.names,
        "det": result.det,
        "log_det": result.log_det,
        "hadamard_bound": result.hadamard_bound,
        "matrix": result.matrix.tolist(),
    }


def structures_record(posterior: StructurePosterior) -> dict[str, Any]:
    candidates = posterior.candidates
    return {
        "converged": posterior.converged,
        "items": posterior.data.labels,
        "rho": posterior.rho,
        "sigma": posterior.sigma,
        "features": rows(posterior.summary(prob=PROBABILITY)),
        "candidates": None if candidates is None else candidates.to_dict(),
        "posterior": _scalar_summaries(posterior.idata),
        "diagnostics": posterior.diagnostics.to_dict("index"),
        "feature_gap": posterior.feature_gap,
        "swap_rates": posterior.swap_rates.tolist(),
    }


def verdict_record(verdict: Verdict) -> dict[str, Any]:
    return {
        "rho_interval": verdict.rho_interval,
        "decision": verdict.decision,
        "standing": verdict.standing,
        "text": verdict.text,
        "bayes_factors": rows(verdict.bayes_factors),
        "by_sigma": rows(verdict.by_sigma),
    }


def rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.reset_index().to_dict("records")


def to_json(record: dict[str, Any]) -> str:
    return json.dumps(_finite(record), indent=2, allow_nan=False)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so those become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
