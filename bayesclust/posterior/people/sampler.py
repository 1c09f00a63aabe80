"""Draws of the population, the groups and the participants."""

from typing import Any

import numpy as np
import xarray as xr

from bayesclust.analysis.fit import Fit
from bayesclust.errors import InputError, Notice, listed
from bayesclust.model.priors.settings import Priors
from bayesclust.posterior.people.density import Density
from bayesclust.posterior.people.pymc_model import coordinates
from bayesclust.posterior.people.study import Groups, Study
from bayesclust.posterior.people.tuning import TUNING
from bayesclust.posterior.pymc_model import build_model
from bayesclust.posterior.sampling.nuts import Arrays, run_nutpie, run_pymc
from bayesclust.posterior.stacks import add_group, from_groups
from bayesclust.progress import progress_bar

DIMS = {
    "weight": ["feature"],
    "weight_sd": ["feature"],
    "participant_weight": ["participant", "feature"],
    "participant_constant": ["participant"],
    "group_weight": ["group", "feature"],
    "group_weight_sd": ["group", "feature"],
    "group_constant": ["group"],
    "group_constant_sd": ["group"],
    "similarity": ["rating"],
}


def sample_people(
    fit: Fit, priors: Priors, seed: int, progressbar: bool, options: dict[str, Any]
) -> tuple[Any, str, list[Notice]]:
    """The ArviZ data, the library that drew them, and what to know about them."""
    study = Study.of(fit, priors)
    check_size(fit, options)
    density, start = Density(study), fit.solution.parameters
    fast = run_nutpie(lambda: density.for_sampler(start), density.size, seed, progressbar, options)
    if fast:
        posterior, statistics = _named(fit, density, fast[0], seed, progressbar), fast[1]
    else:
        posterior, statistics = run_pymc(
            build_model(fit, priors=priors), seed, progressbar, options
        )
    groups = {"posterior": posterior, "sample_stats": statistics}
    groups["observed_data"] = {"similarity": study.people.values}
    idata = from_groups(groups, coordinates(fit), DIMS)
    known = {"noise": ("participant", study.noise), "misfit_sd": study.misfit_sd}
    add_group(idata, "constant_data", xr.Dataset(known, {"participant": fit.data.participants}))
    return idata, "nutpie" if fast else "pymc", group_notices(fit, study.groups)


def check_size(fit: Fit, options: dict[str, Any]) -> None:
    n_draws = options["chains"] * options["draws"]
    if (cells := n_draws * len(fit.data.participants) * (fit.n_features + 1)) > TUNING.most_numbers:
        raise InputError(
            f"The participants' draws would hold {cells:,} numbers, and the limit is "
            f"{TUNING.most_numbers:,}. Take fewer draws."
        )


def named_levels(
    fit: Fit, groups: Groups, means: np.ndarray, spreads: np.ndarray, people: np.ndarray
) -> Arrays:
    """The draws of each level, under a name with a gap for "weight" or "constant"."""
    levels = {"{}": groups.shares @ means, "participant_{}": people}
    levels["{}_sd"] = np.sqrt(groups.shares @ spreads**2)
    if groups.size > 1:
        levels["group_{}_sd"] = spreads
    if names := set(fit.data.groups.values()):
        levels["group_{}"] = means if len(names) == groups.size else people
    return levels


def _named(fit: Fit, density: Density, values: np.ndarray, seed: int, progressbar: bool) -> Arrays:
    study, rng, (means, spreads, rho) = (
        density.study,
        np.random.default_rng(seed),
        density.split(values),
    )
    people = np.empty((*values.shape[:2], len(study.group), fit.n_features + 1))
    with progress_bar("Drawing participants", values[..., 0].size, progressbar) as advance:
        for draw in np.ndindex(values.shape[:2]):
            people[draw] = density.draw_people(density.split(values[draw]), rng)
            advance()
    levels = named_levels(fit, study.groups, means, spreads, people)
    draws = {name.format("weight"): own[..., :-1] for name, own in levels.items() if fit.n_features}
    draws |= {name.format("constant"): own[..., -1] for name, own in levels.items()}
    return draws | {"rho": rho[..., 0]} if fit.rho_free else draws


def group_notices(fit: Fit, groups: Groups) -> list[Notice]:
    names, notices = list(dict.fromkeys(fit.data.groups.values())), []
    if len(names) > groups.size:
        text = (
            f"Each group ({listed(names, 3)}) is one matrix, so nothing shows how people vary "
            "within it. Its intervals allow only for noise in the pairs, and so are about these "
            "matrices, and not about other people in such groups."
        )
        notices.append(Notice("lone-groups", text))
    if (is_few := np.bincount(groups.of_person) < TUNING.enough_people).any():
        where = f" in {listed(np.array(names)[is_few])}" if groups.size > 1 else ""
        text = (
            f"Under {TUNING.enough_people} participants{where} say little about how people vary, "
            "so the width of the intervals for their mean rests on the prior."
        )
        notices.append(Notice("few-people", text))
    return notices
