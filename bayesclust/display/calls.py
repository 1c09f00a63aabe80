"""The Python that repeats a result."""

from dataclasses import asdict
from typing import Any

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.provenance import won_its_search
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.model.priors.settings import Priors
from bayesclust.results import InferenceData

MOST_LISTED = 30  # candidates
ANALYSE_OPTIONS = (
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


def analyse_call(result: Analysis) -> str:
    options = {name: getattr(result.fit.settings, name) for name in ANALYSE_OPTIONS}
    if result.stability is not None:
        options["resamples"] = result.stability.n_resamples
    return "result = " + _call("analyse", _data_argument(result.fit), options)


def structures_call(posterior: StructurePosterior) -> str:
    options = posterior.settings._asdict()
    options["rho"] = posterior.rho
    return "posterior = " + _call("sample_structures", "data", options)


def fit_call(fit: Fit, posterior: InferenceData | None, priors: Priors) -> str:
    data = _data_argument(fit)
    if fit.settings and won_its_search(fit):
        lines = ["fit = " + _call("search", data, asdict(fit.settings))]
        if fit.names != fit.solution.space.names(fit.solution.members):
            lines.append(f"fit = fit.rename({list(fit.names)!r})")
    else:
        lines = ["fit = " + _call("evaluate", data, _evaluate_options(fit))]
    if posterior is not None and "options" in posterior.posterior.attrs:
        sampler_options = posterior.posterior.attrs["options"]
        lines.append(f"posterior = bc.sample(fit, priors=bc.{priors!r}, {sampler_options})")
    return "\n".join(lines)


def _evaluate_options(fit: Fit) -> dict[str, Any]:
    options = {
        "features": fit.summary()["items"].to_dict(),
        "likelihood": fit.likelihood,
        "model": fit.model,
    }
    rule = fit.solution.rule
    for shape in rule.shapes:
        options[shape] = "free" if shape in rule.free else getattr(fit, shape)
    return options | {"kinds": fit.kinds, "sigma": fit.sigma, "by": fit.by}


def _data_argument(fit: Fit) -> str:
    return "data.ordered()" if fit.data.is_ordered else "data"


def _call(function: str, data: str, options: dict[str, Any]) -> str:
    lines = [f"bc.{function}(", f"    {data},"]
    for name, value in options.items():
        if value is not None:
            lines.append(f"    {name}={_source(name, value)},")
    lines.append(")")
    return "\n".join(lines)


def _source(name: str, value: Any) -> str:
    """An argument's value as the user would type it."""
    if name == "candidates" and len(value) > MOST_LISTED:
        return f"your_{len(value)}_candidates"
    if isinstance(value, Priors):
        return f"bc.{value!r}"
    return repr(value)
