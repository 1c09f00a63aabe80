"""The Python that repeats a result."""

from dataclasses import asdict
from typing import Any

from bayesclust.analysis.result import Analysis
from bayesclust.bayes.structures.posterior import StructurePosterior
from bayesclust.models.features import default_names
from bayesclust.models.fit import Fit
from bayesclust.models.labelled import won_its_search
from bayesclust.models.priors.settings import Priors


def analyse_call(result: Analysis) -> str:
    names = "model", "by", "sigma", "rho", "max_features", "effort", "random_seed"
    options = {name: getattr(result.fit.settings, name) for name in names}
    if result.stability is not None:
        options["resamples"] = result.stability.n_resamples
    return f"result = {_call('analyse', result.fit, **options)}"


def structures_call(posterior: StructurePosterior) -> str:
    options = posterior.settings._asdict() | {"rho": posterior.rho}
    lines = (f"    {name}={value!r},\n" for name, value in options.items() if value is not None)
    return f"posterior = bc.sample_structures(\n    data,\n{''.join(lines)})".replace("=P", "=bc.P")


def _call(function: str, fit: Fit, **options: Any) -> str:
    data = "data.ordered()" if fit.data.is_ordered else "data"
    lines = (f"    {name}={value!r},\n" for name, value in options.items() if value is not None)
    return f"bc.{function}(\n    {data},\n{''.join(lines)})"


def fit_call(fit: Fit, posterior: Any, priors: Priors) -> str:
    if fit.settings and won_its_search(fit):
        lines = ["fit = " + _call("search", fit, **asdict(fit.settings))]
        if fit.names != default_names(fit.n_features):
            lines.append(f"fit = fit.rename({list(fit.names)!r})")
    else:
        features = fit.summary()["items"].to_dict()
        shapes = {shape: fit.solution.rule.describe(shape) for shape in fit.solution.rule.shapes}
        options = {
            "model": fit.model,
            **shapes,
            "kinds": fit.kinds,
            "sigma": fit.sigma,
            "by": fit.by,
        }
        lines = [
            "fit = "
            + _call("evaluate", fit, features=features, likelihood=fit.likelihood, **options)
        ]
    if posterior is not None and "options" in (attrs := posterior.posterior.attrs):
        lines.append(f"posterior = bc.sample(fit, priors=bc.{priors!r}, {attrs['options']})")
    return "\n".join(lines)
