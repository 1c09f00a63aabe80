"""The Python that repeats a result."""

from dataclasses import asdict
from typing import Any

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.labelled import won_its_search
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.model.priors.settings import Priors

MOST_LISTED = 30  # candidates


def analyse_call(result: Analysis) -> str:
    names = (
        "model",
        "by",
        "keep",
        "candidates",
        "sigma",
        "rho",
        "max_features",
        "effort",
        "random_seed",
    )
    options = {name: getattr(result.fit.settings, name) for name in names}
    if result.stability is not None:
        options["resamples"] = result.stability.n_resamples
    return f"result = {_call('analyse', result.fit, **options)}"


def structures_call(posterior: StructurePosterior) -> str:
    options = posterior.settings._asdict() | {"rho": posterior.rho}
    call = f"posterior = bc.sample_structures(\n    data,\n{_arguments(options)})"
    return call.replace("priors=P", "priors=bc.P")


def _arguments(options: dict[str, Any]) -> str:
    texts = {name: repr(value) for name, value in options.items() if value is not None}
    if len(pool := options.get("candidates") or ()) > MOST_LISTED:
        texts["candidates"] = f"your_{len(pool)}_candidates"
    return "".join(f"    {name}={text},\n" for name, text in texts.items())


def _call(function: str, fit: Fit, **options: Any) -> str:
    data = "data.ordered()" if fit.data.is_ordered else "data"
    return f"bc.{function}(\n    {data},\n{_arguments(options)})"


def fit_call(fit: Fit, posterior: Any, priors: Priors) -> str:
    if fit.settings and won_its_search(fit):
        lines = ["fit = " + _call("search", fit, **asdict(fit.settings))]
        if fit.names != fit.solution.space.names(fit.solution.members):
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
