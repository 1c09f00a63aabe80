"""Draws of the weights that fit everyone's mean."""

from functools import partial
from typing import Any

from bayesclust.analysis.fit import Fit
from bayesclust.errors import Notice
from bayesclust.model.priors.settings import Priors
from bayesclust.posterior.problem import Problem
from bayesclust.posterior.pymc_model import build_model, pair_names
from bayesclust.posterior.sampling.diagnostics import missed_peak_notices
from bayesclust.posterior.sampling.nuts import run_nutpie, run_pymc, sampler_density
from bayesclust.posterior.sampling.peaks import across_peaks
from bayesclust.posterior.sampling.predictive import pointwise_log_likelihood
from bayesclust.posterior.stacks import from_groups


def sample_pooled(
    fit: Fit,
    priors: Priors,
    seed: int,
    progressbar: bool,
    options: dict[str, Any],
    log_likelihood: bool,
) -> tuple[Any, str, list[Notice]]:
    """The ArviZ data, the library that drew them, and what to know about them."""
    problem, n_features = Problem.of(fit, priors), fit.n_features
    size = n_features + 1 + len(problem.scalars)

    def run(start: Problem, own_seed: int) -> Any:
        return run_nutpie(partial(sampler_density, start), size, own_seed, progressbar, options)

    if fast := across_peaks(problem, run, seed):
        values, statistics = fast
        posterior = {"weight": values[..., :n_features]} if n_features else {}
        for at, name in enumerate(["constant", *problem.scalars], start=n_features):
            posterior[name] = values[..., at] * (fit.data.scale.width if name == "sigma" else 1)
    else:
        posterior, statistics = run_pymc(
            build_model(fit, priors=priors), seed, progressbar, options
        )

    groups = {
        "posterior": posterior,
        "sample_stats": statistics,
        "observed_data": {"similarity": fit.data.values[fit.data.pairs.indices()]},
    }
    if log_likelihood:
        groups["log_likelihood"] = {"similarity": pointwise_log_likelihood(fit, posterior)}
    coords = {"feature": list(fit.names)}
    idata = from_groups(groups, coords, {"weight": ["feature"], "similarity": ["pair"]})
    # Not among `coords`, which ArviZ copies for every variable: seconds, with many pairs.
    pairs = pair_names(fit.data)
    for group in groups.keys() & {"observed_data", "log_likelihood"}:
        idata[group].coords["pair"] = pairs
    notices: list[Notice] = []
    if fit.rho_free and fit.solution.model.is_conjugate:
        notices += missed_peak_notices(problem, posterior["rho"])
    return idata, "nutpie" if fast else "pymc", notices
