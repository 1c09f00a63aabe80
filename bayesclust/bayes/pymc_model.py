"""The PyMC model over the pairs, for users to sample, check and extend."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayesclust.data.similarity import Similarity
from bayesclust.models.basis import Basis
from bayesclust.models.fit import Fit, check_fit
from bayesclust.models.priors.base import Priors, as_priors
from bayesclust.models.rules.linear import LinearRule

if TYPE_CHECKING:
    from pymc import Model


def pair_names(data: Similarity) -> np.ndarray:
    labels, (first, second) = np.array(data.labels, dtype=object), data._pairs()
    return (labels + (" → " if data.is_ordered else " ~ "))[first] + labels[second]


def build_model(fit: Fit, *, priors: Priors | None = None) -> "Model":
    """Return the fit's features as a plain PyMC model.

    Its variables are `weight` (dim "feature"), `constant`, `rho` and `asymmetry` if they are free,
    `sigma` if the priors have a `sigma_scale`, and the observed `similarity` (dim "pair", on the
    unit scale). Missing pairs are left out, and a pair with more ratings has less noise. In the
    ratio model the weights and the constant are independent exponentials, `unscaled_weight` and
    `unscaled_constant`, divided by their sum, which is to say Dirichlet(1).
    """
    check_fit(fit)
    priors = as_priors(priors)
    from bayesclust.bayes.stacks import pm

    data, pairs = fit.data, fit.data._pairs()
    basis = Basis.of(*(fit._members[items] for items in pairs))
    with pm.Model(coords={"feature": fit._names, "pair": pair_names(data)}) as model:
        draw = _half_normal_weights if isinstance(fit._rule, LinearRule) else _simplex_weights
        parameters = draw(fit, priors)
        shapes = {shape: pm.Beta(shape, *getattr(priors, shape)) for shape in fit._rule.free}
        mean = fit._rule.at(**shapes).predict(basis, parameters)
        sigma = fit.unit_sigma
        if priors.sigma_scale is not None:
            sigma = pm.HalfNormal("sigma", priors.sigma_scale) / data.scale.width
        noise = sigma / np.sqrt(data._pair_weights()[pairs])
        pm.Normal("similarity", mean, noise, observed=data.values[pairs], dims="pair")
    return model


def _half_normal_weights(fit: Fit, priors: Priors) -> Any:
    from bayesclust.bayes.stacks import pm

    weights = [pm.HalfNormal("weight", priors.weight_scale, dims="feature")] if fit._names else []
    return pm.math.concatenate([*weights, pm.HalfNormal("constant", priors.constant_scale)[None]])


def _simplex_weights(fit: Fit, priors: Priors) -> Any:
    from bayesclust.bayes.stacks import pm

    weights = [pm.Exponential("unscaled_weight", 1, dims="feature")] if fit._names else []
    unscaled = pm.math.concatenate([*weights, pm.Exponential("unscaled_constant", 1)[None]])
    parameters = unscaled / unscaled.sum()
    if fit._names:
        pm.Deterministic("weight", parameters[:-1], dims="feature")
    pm.Deterministic("constant", parameters[-1])
    return parameters
