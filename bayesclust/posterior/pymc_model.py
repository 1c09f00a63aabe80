"""The PyMC model over the pairs, for users to sample, check and extend."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayesclust.analysis.fit import Fit, check_fit
from bayesclust.data.similarity import Similarity
from bayesclust.model.basis import Basis
from bayesclust.model.priors.half_normal import scales
from bayesclust.model.priors.settings import Priors, as_priors
from bayesclust.model.solution import Solution
from bayesclust.posterior.choices.pymc_model import build_choices
from bayesclust.posterior.people.pymc_model import build_hierarchy
from bayesclust.posterior.people.study import Study

if TYPE_CHECKING:
    from pymc import Model


def pair_names(data: Similarity) -> np.ndarray:
    labels, (first, second) = np.array(data.labels, dtype=object), data.pairs.indices()
    return (labels + (" → " if data.is_ordered else " ~ "))[first] + labels[second]


def precision(solution: Solution, priors: Priors, sigma: float) -> np.ndarray:
    """Of the parameters at the best fit, were their priors whole normals."""
    design = solution.rule.gradient(solution.regression.basis, solution.parameters)
    return design.T @ design / sigma**2 + np.diag(scales(priors, design.shape[1]) ** -2)


def build_model(fit: Fit, *, priors: Priors | None = None, observe: bool = True) -> "Model":
    """Return the fit's features as a plain PyMC model.

    Its variables are `weight` (dim "feature"), `constant`, `rho` and `asymmetry` if they are free,
    `sigma` if the priors have a `sigma_scale`, and the observed `similarity` (dim "pair", on the
    unit scale). Missing pairs are left out, and a pair with more ratings has less noise. In the
    ratio model the weights and the constant are independent exponentials, `unscaled_weight` and
    `unscaled_constant`, divided by their sum, which is to say Dirichlet(1).

    With ``observe=False`` there is no `similarity`. ``model["mean"]`` is then each pair's predicted
    similarity, and ``model["observed"]`` and ``model["pair_weight"]`` its data, for any likelihood.

    A fit by participant or group gives the hierarchical model, with the variables that `sample`
    names. `similarity`, `mean` and `observed` then have the dim "rating", and `rater` says whose.

    Choices have no constant, and their weights are in log odds, with a prior scale of 10 ×
    `weight_scale`. The observed `choice` (dim "trial") is 0 for the pair that was chosen, as in
    ``data.trials``. With ``observe=False``, `mean` has the dims "trial" and "offer", in that order.
    """
    check_fit(fit)
    priors, own, data = as_priors(priors), fit.solution, fit.data
    if fit.of_choices:
        return build_choices(fit, priors, observe)
    if fit.by:
        return build_hierarchy(fit, Study.of(fit, priors), pair_names(data), observe)
    from bayesclust.posterior.stacks import pm
    from bayesclust.posterior.transforms import Softplus

    (rule, weight_prior, likelihood), pairs = own.model, data.pairs.indices()
    errors = np.sqrt(np.diagonal(np.linalg.inv(precision(own, priors, own.sigma))))
    observed, weights = data.values[pairs], data.pairs.weights()[pairs]

    def positive(at: Any) -> Softplus:
        return Softplus(own.parameters[at], errors[at])

    with pm.Model(coords={"feature": fit.names, "pair": pair_names(data)}) as model:
        parameters = weight_prior.variables(pm, len(errors), priors, positive)
        shapes = {shape: pm.Beta(shape, *getattr(priors, shape)) for shape in rule.free}
        mean = rule.at(**shapes).predict(Basis.of(*(own.members[at] for at in pairs)), parameters)
        sigma = own.sigma
        if priors.sigma_scale is not None:
            sigma = pm.HalfNormal("sigma", priors.sigma_scale) / data.scale.width
        if observe:
            noise = sigma / np.sqrt(weights)
            likelihood.variable(pm, "similarity", mean, noise, observed=observed, dims="pair")
        else:
            pm.Deterministic("mean", mean, dims="pair")
            pm.Data("observed", observed, dims="pair")
            pm.Data("pair_weight", weights, dims="pair")
    return model
