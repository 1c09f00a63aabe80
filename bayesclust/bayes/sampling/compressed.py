"""`build_model`'s model for a linear rule, arranged for the sampler. Tests hold the two equal.

- The likelihood has at most 3m + 1 rows, however many pairs there are.
- Every number is `pm.Data`, and a fixed ρ, λ or σ adds no coordinate to its vector. So there is
  one graph for all fits, which PyTensor compiles once and caches on disk.
- The sampler's coordinates are centred on the best fit, and scaled by its standard errors.
- Softplus keeps weights positive. A logarithm would bend the Gaussian posterior into a wall on
  one side, where NUTS diverges.
- The constant is measured from its best value given the other parameters. It otherwise forms a
  narrow, curved ridge with ρ.
"""

from collections.abc import Callable, Mapping
from types import SimpleNamespace

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile import get_mode
from scipy.special import betaln, logit

from bayesclust.bayes.evidence.laplace import best_sigma
from bayesclust.bayes.stacks import pm
from bayesclust.data.noise import log_normaliser
from bayesclust.models.fit import Fit
from bayesclust.models.priors.base import Priors, log_half_normal, unit_sigma_scale
from bayesclust.models.rules.linear import LinearRule

_compiled: list[Callable] = []


def compressed_inputs(fit: Fit, rule: LinearRule, priors: Priors) -> dict[str, np.ndarray]:
    regression, scales = fit._regression, priors._scales(fit.n_features)
    sigma_scale, sigma = unit_sigma_scale(fit, priors), best_sigma(fit, priors)
    design = rule.design(regression.basis)
    precision = design.T @ design / sigma**2 + np.diag(scales**-2)
    weight_units = np.sqrt(np.diagonal(np.linalg.inv(precision)))[:-1]
    constant_unit = precision[-1, -1] ** -0.5
    log_constants = log_normaliser(fit.data, 1.0) + log_half_normal(0, scales)
    log_constants += np.log(weight_units).sum() + np.log(constant_unit)
    alphas, betas = np.reshape([getattr(priors, shape) for shape in rule.free], (-1, 2)).T
    log_constants -= betaln(alphas, betas).sum()
    if sigma_scale is not None:
        log_constants += log_half_normal(0, sigma_scale)

    def corner(*ends: int) -> np.ndarray:
        """The design is linear in each free shape, so it follows from its values at 0 and 1."""
        return rule.at(**dict(zip(rule.free, ends, strict=False))).design(regression.basis)[:, :-1]

    inputs = {
        "design": corner(0, 0),
        "first_slope": corner(1, 0) - corner(0, 0),
        "second_slope": corner(0, 1) - corner(0, 0),
        "cross_slope": corner(1, 1) - corner(1, 0) - corner(0, 1) + corner(0, 0),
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
        "shape_centres": logit(np.clip([getattr(rule, shape) for shape in rule.free], 0.02, 0.98)),
        "alphas": alphas,
        "betas": betas,
        "log_sigma_centre": np.log(sigma),
        "sigma_scale": [] if sigma_scale is None else [sigma_scale],
    }
    return {name: np.array(value, dtype=float, order="C") for name, value in inputs.items()}


def compressed_model(inputs: Mapping[str, np.ndarray]) -> pm.Model:
    """Build a model of one flat vector, `raw`, whose density is joint with the data's.

    Its deterministic `parameters` are the constant, the weights, then ρ, λ and σ (on the unit
    scale) where those are inferred.
    """
    with pm.Model(model=None) as model:
        data = SimpleNamespace(**{name: pm.Data(name, value) for name, value in inputs.items()})
        shapes_at = 1 + data.weight_units.shape[0]
        sigma_at = shapes_at + data.shape_centres.shape[0]
        raw = pm.Flat("raw", shape=(sigma_at + data.sigma_scale.shape[0],))

        odds = data.shape_centres + raw[shapes_at:sigma_at]
        shapes = pt.sigmoid(odds)
        log_prior = -pt.sum(data.alphas * pt.softplus(-odds) + data.betas * pt.softplus(odds))
        first, second = shapes[:1].sum(), shapes[1:].sum()
        design = data.design + first * (data.first_slope + second * data.cross_slope)
        design += second * data.second_slope

        position = data.weight_centres + raw[1:shapes_at]
        weight = data.weight_units * pt.softplus(position)
        log_prior -= pt.sum(pt.softplus(-position) + (weight / data.weight_scale) ** 2 / 2)
        residual = data.target - (design * weight).sum(axis=1)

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
        pm.Deterministic("parameters", pt.concatenate([constant[None], weight, shapes, inferred]))
    return model


def compiled_density(fit: Fit, rule: LinearRule, priors: Priors) -> Callable:
    """Return a function of `raw` that gives the log density, its gradient and `parameters`."""
    inputs = compressed_inputs(fit, rule, priors)
    if not _compiled:
        # Without C++, which the user may lack and which would only compile throwaway constants.
        with pytensor.config.change_flags(cxx="", floatX="float64"):
            model = compressed_model(inputs)
            arguments = {model[name]: model[name].type(name) for name in inputs}
            parameters = model.replace_rvs_by_values([model["parameters"]])
            function = pm.compile(
                [*model.value_vars, *arguments.values()],
                [model.logp(), model.dlogp(), *parameters],
                givens=arguments,
                # Shape inference orders the graph differently from process to process, and each
                # order would miss the cache and be compiled again.
                mode=get_mode("NUMBA").excluding("ShapeOpt"),
            )
        _compiled.append(function.vm.jit_fn)
    density, values = _compiled[0], tuple(inputs.values())
    return lambda raw: density(raw, *values)
