"""The hierarchical model in full, for users to sample, check and extend."""

from typing import Any

import numpy as np

from bayesclust.analysis.fit import Fit
from bayesclust.model.basis import Basis
from bayesclust.posterior.people.study import Groups, Study


def coordinates(fit: Fit) -> dict[str, list[str]]:
    groups = {"group": list(dict.fromkeys(fit.data.groups.values()))} if fit.data.groups else {}
    return {"feature": list(fit.names), "participant": fit.data.participants, **groups}


def _own_estimates(fit: Fit, study: Study) -> tuple[np.ndarray, np.ndarray]:
    """Each person's parameters from their own ratings, and each one's precision given the rest."""
    design = study.design if study.slope is None else study.design + fit.rho * study.slope
    whitening = np.linalg.inv(study.error_roots)
    design, prior = whitening @ design, np.diag(study.mean_scales**-2)
    pulls = design.mT @ whitening @ study.estimates[..., None]
    return np.linalg.solve(design.mT @ design + prior, pulls)[..., 0], (design**2).sum(axis=1)


def add_hierarchy(
    fit: Fit, groups: Groups, name: str, scales: tuple[Any, Any], pooled: Any, *dims: str
) -> Any:
    """Add a weight's or the constant's variables, and return the participants' own.

    The scales are those of the priors on the mean and on the SD between people.
    """
    from bayesclust.posterior.stacks import pm, pt

    by_person, by_group = ("participant", *dims), ("group", *dims)
    named = {name: scales[0], f"{name}_sd": scales[1]}
    if groups.size == 1:
        centre, spread = (pm.HalfNormal(*own, dims=dims or None) for own in named.items())
    else:
        means, sds = (pm.HalfNormal(f"group_{x}", named[x], dims=by_group) for x in named)
        pm.Deterministic(name, groups.shares @ means, dims=dims or None)
        pm.Deterministic(f"{name}_sd", (groups.shares @ sds**2) ** 0.5, dims=dims or None)
        centre, spread = means[groups.of_person], sds[groups.of_person]
    # A normal that starts at the data, as a chain can get lost on its way from the prior's mean.
    # An `initval` would stop PyMC from computing log likelihoods.
    own = pm.CustomDist(
        f"participant_{name}",
        centre,
        spread,
        dist=lambda mean, sd, size: pm.Normal.dist(mean, sd, size=size),
        support_point=lambda *_: pt.as_tensor(pooled.estimate),
        transform=pooled,
        dims=by_person,
    )
    if fit.data.groups and groups.size == 1:
        is_lone = len(set(fit.data.groups.values())) > 1
        pm.Deterministic(f"group_{name}", own if is_lone else centre[None], dims=by_group)
    return own


def build_hierarchy(fit: Fit, study: Study, pair_names: np.ndarray, observe: bool) -> Any:
    from bayesclust.posterior.stacks import pm
    from bayesclust.posterior.transforms import Pooled

    people, rule = study.people, fit.solution.rule
    estimates, precisions = _own_estimates(fit, study)

    def hierarchy(name: str, at: int | slice, *dims: str) -> Any:
        scales = study.mean_scales[at], study.spread_scales[at]
        pooled = Pooled(estimates[:, at], precisions[:, at])
        return add_hierarchy(fit, study.groups, name, scales, pooled, *dims)

    with pm.Model(coords=coordinates(fit) | {"pair": pair_names}) as model:
        weights = [hierarchy("weight", slice(-1), "feature")] if fit.n_features else []
        own = pm.math.concatenate([*weights, hierarchy("constant", -1)[:, None]], axis=1)
        rule = rule.at(rho=pm.Beta("rho", *study.priors.rho)) if fit.rho_free else rule
        basis = Basis.of(*(fit.solution.members[at] for at in fit.data.pairs.indices()))
        design = rule.predict(basis, np.eye(fit.n_features + 1))
        misfit = pm.Data("misfit_sd", study.misfit_sd) * pm.Normal("unscaled_misfit", dims="pair")
        mean = (design[people.pair] * own[people.source]).sum(axis=1) + misfit[people.pair]
        noise = pm.Data("noise", study.noise, dims="participant")
        model.add_coord("rating", length=people.n_observed)
        if observe:
            options = {"observed": people.values, "dims": "rating"}
            pm.Normal("similarity", mean, noise[people.source], **options)
        else:
            pm.Deterministic("mean", mean, dims="rating")
            pm.Data("observed", people.values, dims="rating")
            pm.Data("rater", people.source, dims="rating")
    return model
