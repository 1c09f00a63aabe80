"""The values that saved files give when whichever bayesclust is imported opens them.

Run on a release, this writes the record that later releases are held to:

    python tests/released/record.py FILE... > tests/released/VERSION.json
"""

import dataclasses
import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import bayesclust as bc

FIT_ATTRIBUTES = (
    "model", "likelihood", "by", "rho", "rho_free", "asymmetry", "kinds", "sigma", "constant",
    "vaf", "gcc", "bic", "structure_cost", "n_parameters", "interrupted",
    "weights", "individual_weights", "individual_constants",
)  # fmt: skip


def plain(value):
    """As JSON would hold it."""
    if isinstance(value, pd.DataFrame):
        return {str(name): plain(column.tolist()) for name, column in value.items()}
    if isinstance(value, dict | pd.Series):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, float):
        return round(value, 8)
    return value


def members(fit):
    """A word of 0 and 1 for each feature."""
    columns = fit.features.to_numpy().astype(int).T
    return " ".join("".join(map(str, column)) for column in columns)


def data_values(data):
    return {
        "labels": data.labels,
        "participants": data.participants,
        "groups": data.groups,
        "sum_of_squares": np.nansum(data.values**2),
        "count": data.counts.sum(),
    }


def fit_values(fit):
    values = {name: getattr(fit, name) for name in FIT_ATTRIBUTES}
    values["members"] = members(fit)
    values["summary"] = fit.summary()
    values["predict"] = fit.predict()
    values["data"] = data_values(fit.data)
    values["settings"] = None
    if fit.settings is not None:
        values["settings"] = dataclasses.asdict(fit.settings)
    values["starts"] = [fit.n_starts, fit.n_starts_at_best]
    alternatives = {
        "runners_up": fit.runners_up,
        "best_by_rho": fit.best_by_rho.values(),
        "best_by_size": fit.best_by_size.values(),
    }
    for name, others in alternatives.items():
        values[name] = {
            "members": [members(other) for other in others],
            "vaf": [other.vaf for other in others],
            "gcc": [other.gcc for other in others],
        }
    if fit.likelihood == "choice":
        values["log_loss"] = fit.log_loss()
    return values


def draw_moments(idata):
    """The mean and SD of each variable's draws."""
    variables = idata.posterior.data_vars
    return {name: [float(draws.mean()), float(draws.std())] for name, draws in variables.items()}


def analysis_values(result):
    values = {
        "fit": fit_values(result.fit),
        "summary": result.summary(),
        "predict": result.predict(),
        "interrupted": result.interrupted,
        "has_evidence": result.evidence is not None,
        "draws": draw_moments(result.posterior),
        "resampled": [result.stability.resampled, result.stability.n_resamples],
        "resampled_rho": result.stability.rho,
    }
    if result.fit.likelihood == "choice":
        values["log_loss"] = result.log_loss()
    return values


def structures_values(posterior):
    return {
        "summary": posterior.summary(),
        "predict": posterior.predict(),
        "sigma": posterior.sigma,
        "swap_rates": posterior.swap_rates,
        "draws": draw_moments(posterior.idata),
        "data": data_values(posterior.data),
    }


def values_of(result):
    """Only what the manual describes, and no wording."""
    if isinstance(result, bc.Fit):
        return plain(fit_values(result))
    if hasattr(result, "stability"):
        return plain(analysis_values(result))
    return plain(structures_values(result))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    lines = []
    for path in map(Path, sys.argv[1:]):
        result = bc.load(path)
        entry = {"values": values_of(result)}
        if isinstance(result, bc.Fit):
            entry["fingerprint"] = result.fingerprint  # which each of its posteriors carries
        lines.append(f"{json.dumps(path.name)}: {json.dumps(entry)}")
    print("{\n" + ",\n".join(lines) + "\n}")
