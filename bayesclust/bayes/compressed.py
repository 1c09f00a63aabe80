"""The model of `build_model` again, arranged for the sampler. Tests hold the two densities equal.

- The likelihood has 2m + 1 rows, however many pairs there are.
- Every number is `pm.Data`, and a fixed ρ or σ is a vector of no coordinates. So there is one
  graph for all fits, which PyTensor compiles once and caches on disk.
- The sampler's coordinates are centred on the best fit, and scaled by its standard errors.
- Softplus keeps weights positive. A logarithm would bend the Gaussian posterior into a wall on
  one side, where NUTS diverges.
- The constant is measured from its best value given the other parameters. It otherwise forms a
  narrow, curved ridge with ρ.
"""

from collections.abc import Mapping
from types import SimpleNamespace

import numpy as np
import pytensor.tensor as pt
from scipy.special import betaln, logit

from bayesclust.bayes.exact import log_normaliser, unit_sigma_scale
from bayesclust.bayes.laplace import best_sigma
from bayesclust.bayes.priors import Priors, log_half_normal
from bayesclust.bayes.stacks import pm
from bayesclust.models.fit import Fit


def compressed_inputs(fit: Fit, priors: Priors) -> dict[str, np.ndarray]:
    regression, scales = fit._regression, priors._scales(fit.n_features)
    sigma_scale, sigma = unit_sigma_scale(fit, priors), best_sigma(fit, priors)
    design = regression.design(fit.rho)
    precision = design.T @ design / sigma**2 + np.diag(scales**-2)
    weight_units = np.sqrt(np.diagonal(np.linalg.inv(precision)))[:-1]
    constant_unit = precision[-1, -1] ** -0.5
    log_constants = log_normaliser(fit.data, 1.0) + log_half_normal(0, scales)
    log_constants += np.log(weight_units).sum() + np.log(constant_unit)
    if fit.rho_free:
        log_constants -= betaln(*priors.rho)
    if sigma_scale is not None:
        log_constants += log_half_normal(0, sigma_scale)
    inputs = {
        "design": regression.design(0 if fit.rho_free else fit.rho)[:, :-1],
        "slope": regression.slope[:, :-1],
        "ones": design[:, -1],
        "target": regression.target,
        "floor": regression.floor,
        "n_pairs": fit.data.n_pairs,
        "log_constants": log_constants,
        "weight_units": weight_units,
        "weight_centres": fit._parameters[:-1] / weight_units,
        "weight_scale": priors.weight_scale,
        "constant_unit": constant_unit,
        "constant_per_residual": design[:, -1] * constant_unit / sigma**2,
        "constant_scale": priors.constant_scale,
        "rho_centre": [logit(np.clip(fit.rho, 0.02, 0.98))] if fit.rho_free else [],
        "rho_alpha": priors.rho[0],
        "rho_beta": priors.rho[1],
        "log_sigma_centre": np.log(sigma),
        "sigma_scale": [] if sigma_scale is None else [sigma_scale],
    }
    return {name: np.array(value, dtype=float, order="C") for name, value in inputs.items()}


def compressed_model(inputs: Mapping[str, np.ndarray]) -> pm.Model:
    """Build a model of one flat vector, `raw`, whose density is joint with the data's.

    Its deterministic `parameters` are the constant, the weights, then ρ and σ (on the unit scale)
    where those are inferred.
    """
    with pm.Model(model=None) as model:
        data = SimpleNamespace(**{name: pm.Data(name, value) for name, value in inputs.items()})
        rho_at = 1 + data.weight_units.shape[0]
        sigma_at = rho_at + data.rho_centre.shape[0]
        raw = pm.Flat("raw", shape=(sigma_at + data.sigma_scale.shape[0],))

        odds = data.rho_centre + raw[rho_at:sigma_at]
        rho = pt.sigmoid(odds)
        log_prior = -pt.sum(data.rho_alpha * pt.softplus(-odds) + data.rho_beta * pt.softplus(odds))

        position = data.weight_centres + raw[1:rho_at]
        weight = data.weight_units * pt.softplus(position)
        log_prior -= pt.sum(pt.softplus(-position) + (weight / data.weight_scale) ** 2 / 2)
        residual = data.target - ((data.design + rho.sum() * data.slope) * weight).sum(axis=1)

        position = pt.sum(data.constant_per_residual * residual) + raw[0]
        constant = data.constant_unit * pt.softplus(position)
        log_prior -= pt.softplus(-position) + (constant / data.constant_scale) ** 2 / 2
        sse = pt.sum((residual - constant * data.ones) ** 2) + data.floor

        log_inferred = data.log_sigma_centre + raw[sigma_at:]
        inferred = pt.exp(log_inferred)
        log_prior += pt.sum(log_inferred - (inferred / data.sigma_scale) ** 2 / 2)
        log_sigma = data.log_sigma_centre + raw[sigma_at:].sum()

        log_likelihood = -data.n_pairs * log_sigma - sse * pt.exp(-2 * log_sigma) / 2
        pm.Potential("joint", data.log_constants + log_prior + log_likelihood)
        pm.Deterministic("parameters", pt.concatenate([constant[None], weight, rho, inferred]))
    return model
