"""The PyMC model over the pairs, for users to sample, check and extend."""

from typing import TYPE_CHECKING

import numpy as np

from bayesclust.bayes.priors import Priors, as_priors
from bayesclust.data.similarity import Similarity
from bayesclust.models import contrast
from bayesclust.models.fit import Fit, check_fit

if TYPE_CHECKING:
    from pymc import Model


def pair_names(data: Similarity) -> np.ndarray:
    labels, (first, second) = np.array(data.labels, dtype=object), data._pairs()
    return (labels + " ~ ")[first] + labels[second]


def build_model(fit: Fit, *, priors: Priors | None = None) -> "Model":
    """Return the fit's features as a plain PyMC model.

    Its variables are `weight` (dim "feature"), `constant`, `rho` if the fit's ρ is free, `sigma`
    if the priors have a `sigma_scale`, and the observed `similarity` (dim "pair", on the unit
    scale). Missing pairs are left out, and a pair with more ratings has less noise.
    """
    check_fit(fit)
    priors = as_priors(priors)
    from bayesclust.bayes.stacks import pm

    data, pairs = fit.data, fit.data._pairs()
    basis = contrast.basis(fit._members, *pairs)

    def design(rho: float) -> np.ndarray:
        return basis @ contrast.mixing(fit.n_features, rho)

    with pm.Model(coords={"feature": fit._names, "pair": pair_names(data)}) as model:
        weights = (
            [pm.HalfNormal("weight", priors.weight_scale, dims="feature")] if fit._names else []
        )
        constant = pm.HalfNormal("constant", priors.constant_scale)
        parameters = pm.math.concatenate([*weights, constant[None]])
        if fit.rho_free:
            rho = pm.Beta("rho", *priors.rho)
            mean = (1 - rho) * (design(0) @ parameters) + rho * (design(1) @ parameters)
        else:
            mean = design(fit.rho) @ parameters
        sigma = fit.unit_sigma
        if priors.sigma_scale is not None:
            sigma = pm.HalfNormal("sigma", priors.sigma_scale) / data.scale.width
        noise = sigma / np.sqrt(data._pair_weights()[pairs])
        pm.Normal("similarity", mean, noise, observed=data.values[pairs], dims="pair")
    return model
