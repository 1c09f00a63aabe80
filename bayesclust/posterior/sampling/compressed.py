"""`build_model`'s model where it is conjugate, arranged for the sampler. Tests hold the two equal.

- The likelihood has at most 3m + 1 rows, however many pairs there are.
- Every number is `pm.Data`, and a fixed ρ, λ or σ adds no coordinate to its vector. So there is
  one graph for all fits, which PyTensor compiles once and caches on disk.
- The sampler's coordinates are centred on the best fit, and scaled by its standard errors.
- Softplus keeps weights positive, as in `bayes.transforms`.
- The constant is measured from its best value given the other parameters. It otherwise forms a
  narrow, curved ridge with ρ.
"""

from collections.abc import Callable, Mapping
from types import SimpleNamespace

import numpy as np
from scipy.special import betaln, logit

from bayesclust.model.priors.settings import log_half_normal
from bayesclust.posterior.problem import Problem
from bayesclust.posterior.pymc_model import precision
from bayesclust.posterior.stacks import pm, pt, pytensor

_compiled: list[Callable] = []


def compressed_inputs(problem: Problem) -> dict[str, np.ndarray]:
    (own, priors, sigma_scale), sigma = problem, problem.best_sigma
    rule, regression, joint = own.rule, own.regression, precision(own, priors, sigma)
    ones = regression.basis.ones
    weight_units = np.sqrt(np.diagonal(np.linalg.inv(joint)))[:-1]
    constant_unit = joint[-1, -1] ** -0.5
    alphas, betas = np.reshape([getattr(priors, shape) for shape in rule.free], (-1, 2)).T
    log_constants = problem.log_normaliser(1.0) - betaln(alphas, betas).sum()
    log_constants += own.model.weight_prior.log_density(np.zeros(len(joint)), priors)
    log_constants += np.log(weight_units).sum() + np.log(constant_unit)
    if sigma_scale is not None:
        log_constants += log_half_normal(0, sigma_scale)

    def corner(*ends: int) -> np.ndarray:
        """The design is linear in each free shape, so it follows from its values at 0 and 1."""
        there = rule.at(**dict(zip(rule.free, ends, strict=False)))
        return there.gradient(regression.basis, own.parameters)[:, :-1]

    inputs = {
        "design": corner(0, 0),
        "first_slope": corner(1, 0) - corner(0, 0),
        "second_slope": corner(0, 1) - corner(0, 0),
        "cross_slope": corner(1, 1) - corner(1, 0) - corner(0, 1) + corner(0, 0),
        "ones": ones,
        "target": regression.target,
        "floor": regression.floor,
        "n_pairs": own.pairs.n_observed,
        "log_constants": log_constants,
        "weight_units": weight_units,
        "weight_centres": own.weights / weight_units,
        "weight_scale": priors.weight_scale,
        "constant_unit": constant_unit,
        "constant_per_residual": ones * constant_unit / sigma**2,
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

    Its deterministic `parameters` are the weights, the constant, then ρ, λ and σ (on the unit
    scale) where those are inferred.
    """
    with pm.Model(model=None) as model:
        data = SimpleNamespace(**{name: pm.Data(name, value) for name, value in inputs.items()})
        # The constant's coordinate leads. Moving it would change the draws that a seed gives.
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
        pm.Deterministic("parameters", pt.concatenate([weight, constant[None], shapes, inferred]))
    return model


def compiled_density(problem: Problem) -> Callable:
    """Return a function of `raw` that gives the log density, its gradient and `parameters`."""
    inputs = compressed_inputs(problem)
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
                mode=pytensor.compile.get_mode("NUMBA").excluding("ShapeOpt"),
            )
        _compiled.append(function.vm.jit_fn)  # internal, but spares most of a call's cost
    density, values = _compiled[0], tuple(inputs.values())
    return lambda raw: density(raw, *values)
