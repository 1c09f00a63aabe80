"""The PyMC model over the trials, for users to sample, check and extend."""

from typing import Any

import numpy as np

from bayesclust.analysis.fit import Fit
from bayesclust.data.responses.triplets import offered_pairs
from bayesclust.model.families.choice import CHOICE
from bayesclust.model.logit import pair_design
from bayesclust.model.priors.settings import Priors
from bayesclust.posterior.choices.hierarchy import People, population_scales
from bayesclust.posterior.people.pymc_model import add_hierarchy, coordinates
from bayesclust.posterior.problem import check_priors


def build_choices(fit: Fit, priors: Priors, observe: bool) -> Any:
    from bayesclust.posterior.stacks import pm, pt
    from bayesclust.posterior.transforms import Pooled, Softplus

    check_priors(fit, priors)
    own, scales = fit.solution, population_scales(priors)
    triplets: Any = fit.data.responses
    ends = np.ravel_multi_index(offered_pairs(triplets.items, triplets.task), fit.data.counts.shape)
    cells, pair = np.unique(ends, return_inverse=True)

    with pm.Model(coords=coordinates(fit) if fit.by else {"feature": fit.names}) as model:
        model.add_coord("trial", length=len(pair))
        model.add_coord("offer", length=pair.shape[1])
        if not fit.n_features:
            weights = pt.zeros((len(fit.data.participants), 0) if fit.by else 0)
        elif fit.by:
            _, groups, estimates, information, _ = People.of(fit)
            pooled = Pooled(estimates, information.diagonal(0, 1, 2).clip(0))
            weights = add_hierarchy(fit, groups, "weight", scales, pooled, "feature")
        else:
            transform = Softplus(own.weights, own.standard_errors(1)[: fit.n_features])
            weights = pm.HalfNormal(
                "weight", scales[0], dims="feature", default_transform=transform
            )
        rule = own.rule.at(rho=pm.Beta("rho", *priors.rho)) if fit.rho_free else own.rule
        design = pt.as_tensor(pair_design(rule, own.members, *np.divmod(cells, fit.data.n_items)))
        if fit.by:
            mean = (design[pair] * weights[triplets.rater][:, None]).sum(axis=2)
        else:
            mean = (design * weights).sum(axis=1)[pair]
        if observe:
            CHOICE.variable(pm, "choice", mean, observed=np.zeros(len(pair), int), dims="trial")
        else:
            pm.Deterministic("mean", mean, dims=("trial", "offer"))
    return model
