"""Draws of the weights that fit choices."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_softmax

from bayesclust.analysis.fit import Fit
from bayesclust.data.responses.triplets import offered_pairs
from bayesclust.errors import Notice
from bayesclust.model.priors.settings import Priors
from bayesclust.posterior.choices.density import PooledDensity
from bayesclust.posterior.choices.hierarchy import HierarchyDensity, People
from bayesclust.posterior.choices.pymc_model import build_choices
from bayesclust.posterior.people.pymc_model import coordinates
from bayesclust.posterior.people.sampler import DIMS, check_size, group_notices, named_levels
from bayesclust.posterior.problem import check_priors
from bayesclust.posterior.sampling.nuts import Arrays, run_nutpie, run_pymc
from bayesclust.posterior.sampling.predictive import each_draw
from bayesclust.posterior.stacks import from_groups


def sample_choices(
    fit: Fit,
    priors: Priors,
    seed: int,
    progressbar: bool,
    options: dict[str, Any],
    log_likelihood: bool,
) -> tuple[Any, str, list[Notice]]:
    """The ArviZ data, the library that drew them, and what to know about them."""
    check_priors(fit, priors)
    solution: Any = fit.solution
    density: Any
    if fit.by:
        check_size(fit, options)
        density = HierarchyDensity(fit, people := People.of(fit), priors)
        named, notices = (
            partial(_of_people, fit, people, density),
            group_notices(fit, people.groups),
        )
    else:
        density, named, notices = PooledDensity(solution, priors), partial(_of_everyone, fit), []

    library, shape = "nutpie", (options["chains"], options["draws"])
    if not density.size:  # the model is guessing, and has no parameter
        posterior, statistics = (
            {"weight": np.zeros((*shape, 0))},
            {"diverging": np.zeros(shape, bool)},
        )
    elif fast := run_nutpie(lambda: density.for_sampler, density.size, seed, progressbar, options):
        posterior, statistics = named(fast[0]), fast[1]
    else:
        library, model = "pymc", build_choices(fit, priors, observe=True)
        posterior, statistics = run_pymc(model, seed, progressbar, options)

    groups = {"posterior": posterior, "sample_stats": statistics}
    groups["observed_data"] = {"choice": np.zeros(solution.trials.n_observed, dtype=int)}
    if log_likelihood:
        groups["log_likelihood"] = {"choice": _pointwise(fit, posterior, shape)}
    coords = coordinates(fit) if fit.by else {"feature": list(fit.names)}
    return from_groups(groups, coords, DIMS | {"choice": ["trial"]}), library, notices


def _of_everyone(fit: Fit, values: np.ndarray) -> Arrays:
    draws = {"weight": values[..., : fit.n_features]}
    return draws | {"rho": values[..., -1]} if fit.rho_free else draws


def _of_people(fit: Fit, people: People, density: HierarchyDensity, values: np.ndarray) -> Arrays:
    population, rho, own = density.split(values)
    levels = named_levels(fit, people.groups, population[:, :, 0], population[:, :, 1], own)
    draws = {name.format("weight"): level for name, level in levels.items()}
    return draws | {"rho": rho[..., 0]} if fit.rho_free else draws


def _pointwise(fit: Fit, draws: Arrays, shape: tuple[int, int]) -> np.ndarray:
    """Of shape (chains, draws, trials)."""
    triplets: Any = fit.data.responses
    pairs = tuple(own.T.copy() for own in offered_pairs(triplets.items, triplets.task))
    result = np.empty((np.prod(shape), len(triplets.items)))
    for at, (rule, parameters, _) in enumerate(each_draw(fit, draws)):
        result[at] = log_softmax(rule.matrix(fit.solution.members, parameters)[pairs], axis=0)[0]
    return result.reshape(*shape, -1)
