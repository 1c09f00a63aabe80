"""Describe the interface and results of whichever bayesclust is imported, as plain data.

Run on a release, this writes the record that later releases are held to:

    python tests/released/describe.py > tests/released/VERSION.json
"""

import dataclasses
import inspect
import json
import warnings
from pathlib import Path

import numpy as np
import typer

import bayesclust as bc
from bayesclust.cli import app

SAVED = Path(__file__).parent / "saved"
QUIET = {"progressbar": False}
SEARCHES = {
    "readme": ("kinship", {"sigma": 0.09}),
    "free": ("kinship", {"sigma": 0.12, "rho": "free", "structure_cost": True, "effort": 0.3}),
    "bic": ("consonants", {"sigma": 0.03, "rho": 1, "criterion": "bic", "random_seed": 7}),
    "sized": ("consonants", {"sigma": 0.03, "rho": [0, 1], "n_features": 5, "effort": 0.3}),
    "mixed": ("kinship", {"sigma": 0.12, "model": "mixed", "effort": 0.3}),
    "ratio": ("kinship", {"sigma": 0.2, "model": "ratio", "rho": 0.5, "effort": 0.1}),
}


def parameters(function):
    """Each parameter's name, kind and default."""
    own = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in own]


def members(name, thing):
    public = (member for member in dir(thing) if not member.startswith("_"))
    return {
        f"{name}.{member}": parameters(value) if callable(value := getattr(thing, member)) else None
        for member in public
    }


def python_interface():
    found = {}
    for prefix, module in ("", bc), ("plots.", bc.plots), ("datasets.", bc.datasets):
        for name in module.__all__:
            thing = getattr(module, name)
            is_called = inspect.isfunction(thing) or thing in (bc.Priors, bc.Similarity)
            found[prefix + name] = parameters(thing) if is_called else None
    fit = bc.load(SAVED / "v1-sortings.json")
    structures = bc.sample_structures(fit.data, draws=8, chains=2, effort=0.1, **QUIET)
    for result in (
        *(fit, fit.data, fit.data.scale, fit.settings, structures),
        *(bc.Priors(), bc.evidence(fit), bc.complexity(fit.features)),
    ):
        found |= members(type(result).__name__, result)
    return found


def command_line():
    return {
        f"{name} {flag}": [repr(option.default), option.nargs, option.multiple]
        for name, command in typer.main.get_command(app).commands.items()
        for option in command.params
        for flag in [*option.opts, *option.secondary_opts]
    }


def scores(fit):
    names = "rho", "asymmetry", "kinds", "sigma", "constant", "vaf", "gcc", "bic", "n_parameters"
    return {name: getattr(fit, name) for name in names} | {
        "members": " ".join("".join(map(str, 1 * own)) for own in fit.features.to_numpy().T),
        "weights": fit.weights.to_dict(),
    }


def whole(fit):
    summary = fit.summary()
    return scores(fit) | {
        "gains": summary["gain"].tolist(),
        "doubtful": summary["doubtful"].tolist(),
        "settings": fit.settings and dataclasses.asdict(fit.settings),
        "starts": [fit.n_starts, int(fit.n_starts_at_best)],
        "runners_up": [other.vaf for other in fit.runners_up],
        "best_by_rho": [other.vaf for other in fit.best_by_rho.values()],
        "best_by_size": [other.vaf for other in fit.best_by_size.values()],
        "notices": [own for own in (*fit.data.notices, *fit.notices) if "not settled" not in own],
        "data": [str(fit.data), float(np.nansum(fit.data.values**2)), int(fit.data.counts.sum())],
    }


def searched(name):
    example, options = SEARCHES[name]
    options = {"structure_cost": False, "max_features": 50} | options
    fit = bc.search(getattr(bc.datasets, example)(), **options, **QUIET)
    evidence = bc.evidence(fit)
    return whole(fit) | {"evidence": [evidence.log_evidence, evidence.laplace]}


def saved(name):
    return whole(bc.load(SAVED / name))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    files = sorted(path.name for path in SAVED.glob("v*.json"))
    draws = {"draws": 4, "tune": 1, "chains": 1, "resamples": 0, **QUIET}
    record = {
        "python": python_interface(),
        "command line": command_line(),
        "searched": {name: searched(name) for name in SEARCHES},
        "saved": {name: saved(name) for name in files},
        "fingerprints": {
            name: bc.sample(bc.load(SAVED / name), **draws).posterior.attrs["fingerprint"]
            for name in files
        },
    }
    sections = (
        f' "{title}": {{\n'
        + ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in part.items())
        + "\n }"
        for title, part in record.items()
    )
    print("{\n" + ",\n".join(sections) + "\n}")
