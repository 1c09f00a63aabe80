"""Results as plain data, for ``--json``."""

import json
import math
from dataclasses import asdict
from typing import Any

import pandas as pd

from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.groups import compare_groups, has_groups
from bayesclust.analysis.reliability import Reliability
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.analysis.verdict import Verdict
from bayesclust.display.blocks import PROBABILITY
from bayesclust.display.fits import scalar_summary

SHAPES = ("model", "by", "rho", "rho_free", "asymmetry", "asymmetry_free")
SCORES = ("sigma", "unit_sigma", "vaf", "residual_sd", "gcc", "bic", "constant")


def fit_record(fit: Fit, posterior: Any, evidence: Evidence | None) -> dict[str, Any]:
    features = fit.summary(posterior, prob=PROBABILITY).rename_axis("name").reset_index()
    record = {
        "items": fit.data.labels,
        **{name: getattr(fit, name) for name in SHAPES + SCORES},
        "interrupted": fit.interrupted,
        "features": features.to_dict("records"),
        "profile": rows(fit.profile),
    }
    if fit.of_choices:
        record["log_loss"] = fit.log_loss()
    if fit.settings:
        agreement = {"n_starts": fit.n_starts, "n_starts_at_best": fit.n_starts_at_best}
        record["search"] = asdict(fit.settings) | agreement
    if fit.solution.space.is_stated:
        record["explained"] = rows(fit.explained)
    if posterior is not None:
        scalars = [name for name, own in posterior.posterior.data_vars.items() if own.ndim == 2]
        record["posterior"] = {name: scalar_summary(posterior, name).to_dict() for name in scalars}
    if (weights := fit.individual_weights) is not None:
        record["individual_weights"] = weights.to_dict("index")
        record["groups"] = fit.data.groups
    if posterior is not None and has_groups(fit):
        record["group_differences"] = rows(compare_groups(fit, posterior, prob=PROBABILITY))
    if evidence is not None:
        names = "log_evidence", "error", "method", "laplace", "asymmetry_log_bayes_factor"
        record["evidence"] = {name: getattr(evidence, name) for name in names}
        record["evidence"]["terms"] = evidence.terms.to_dict("index")
    return record


def analysis_record(result: Analysis) -> dict[str, Any]:
    record = fit_record(result.fit, result.posterior, result.evidence)
    record["features"] = rows(result.summary(prob=PROBABILITY).rename_axis("name"))
    record["interrupted"] = result.interrupted
    if (stability := result.stability) is not None:
        record["stability"] = {
            "resampled": stability.resampled,
            "n_resamples": stability.n_resamples,
            "rho": None if stability.rho is None else stability.rho.tolist(),
            "memberships": stability.memberships().to_dict("list"),
        }
    return record


def reliability_record(check: Reliability, targets: tuple[float, ...]) -> dict[str, Any]:
    return {
        "split_half": check.split_half,
        "between_halves": check.between_halves,
        "needed": {f"{own:g}": check.needed(own) if check.split_half else None for own in targets},
        "participants": rows(check.participants),
    }


def comparison_record(
    held: Fit, same_features: pd.DataFrame, structures: pd.DataFrame
) -> dict[str, Any]:
    return {
        "items": held.data.labels,
        "sigma": held.sigma,
        "features": rows(held.summary()[["items"]].rename_axis("name")),
        "same_features": rows(same_features),
        "structures": rows(structures),
    }


def structures_record(posterior: StructurePosterior) -> dict[str, Any]:
    scalars = posterior.idata.posterior.data_vars
    return {
        "converged": posterior.converged,
        "items": posterior.data.labels,
        "rho": posterior.rho,
        "sigma": posterior.sigma,
        "features": rows(posterior.summary(prob=PROBABILITY)),
        "candidates": None if (own := posterior.candidates) is None else own.to_dict(),
        "posterior": {name: scalar_summary(posterior.idata, name).to_dict() for name in scalars},
        "diagnostics": posterior.diagnostics.to_dict("index"),
        "feature_gap": posterior.feature_gap,
        "swap_rates": posterior.swap_rates.tolist(),
    }


def verdict_record(verdict: Verdict) -> dict[str, Any]:
    record = {name: getattr(verdict, name) for name in ("decision", "standing", "text")}
    return record | {name: rows(getattr(verdict, name)) for name in ("bayes_factors", "by_sigma")}


def rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.reset_index().to_dict("records")


def to_json(record: Any) -> str:
    return json.dumps(_finite(record), indent=2, allow_nan=False)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so those become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
