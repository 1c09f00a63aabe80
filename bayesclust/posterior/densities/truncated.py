"""The posterior of a conjugate model, whose weights are a truncated Gaussian.

- The likelihood has at most 3m + 1 rows, however many pairs there are.
- Every number is `pm.Data`, and a fixed ρ, λ or σ adds no coordinate to its vector. So there is
  one graph for all fits, which PyTensor compiles once and caches on disk.
- The coordinates are centred on the best fit, and scaled by its standard errors.
- Softplus keeps weights positive, as in `model.priors.transforms`.
- The constant is measured from its best value given the other parameters. It otherwise forms a
  narrow, curved ridge with ρ.

Importing this module loads PyMC.
"""

from collections.abc import Callable, Mapping
from types import SimpleNamespace

import numpy as np
from scipy.special import betaln

from bayesclust.model.bayesian import Model
from bayesclust.model.priors.base import Arrays
from bayesclust.model.priors.half_normal import HalfNormal
from bayesclust.model.priors.settings import log_half_normal
from bayesclust.model.solvers.least_squares import LeastSquares
from bayesclust.posterior.densities.base import Density, Evaluation, Shapes, name_pooled_draws
from bayesclust.stacks import pm, pt, pytensor

_compiled: list[Callable] = []


def compressed_inputs(model: Model) -> Arrays:
    solution = model.solution
    regression = solution.solver
    prior = model.prior
    assert isinstance(regression, LeastSquares)
    assert isinstance(prior, HalfNormal)
    shapes = Shapes.of(model)
    sigma = model.best_sigma
    weight_units = prior.units[:-1]
    constant_unit = prior.precision[-1, -1] ** -0.5

    log_constants = solution.family.log_normaliser(solution.observations, 1.0)
    log_constants += prior.log_density(np.zeros(len(prior.scales)))
    log_constants += np.log(weight_units).sum() + np.log(constant_unit)
    log_constants -= betaln(shapes.alphas, shapes.betas).sum()
    if model.sigma_scale is not None:
        log_constants += log_half_normal(0, model.sigma_scale)

    def corner(*ends: int) -> np.ndarray:
        """The design is linear in each free shape, so it follows from its values at 0 and 1."""
        rule = model.rule.at(**dict(zip(shapes.names, ends, strict=False)))
        return rule.designs(regression.basis)[0][:, :-1]

    inputs = {
        "design": corner(0, 0),
        "first_slope": corner(1, 0) - corner(0, 0),
        "second_slope": corner(0, 1) - corner(0, 0),
        "cross_slope": corner(1, 1) - corner(1, 0) - corner(0, 1) + corner(0, 0),
        "ones": regression.basis.ones,
        "target": regression.target,
        "floor": regression.floor,
        "n_pairs": solution.observations.n_observed,
        "log_constants": log_constants,
        "weight_units": weight_units,
        "weight_centres": solution.weights / weight_units,
        "weight_scale": model.priors.weight_scale,
        "constant_unit": constant_unit,
        "constant_per_residual": regression.basis.ones * constant_unit / sigma**2,
        "constant_scale": model.priors.constant_scale,
        "shape_centres": shapes.start,
        "alphas": shapes.alphas,
        "betas": shapes.betas,
        "log_sigma_centre": np.log(sigma),
        "sigma_scale": [] if model.sigma_scale is None else [model.sigma_scale],
    }
    return {name: np.array(value, dtype=float, order="C") for name, value in inputs.items()}


def compressed_model(inputs: Mapping[str, np.ndarray]) -> pm.Model:
    """Build a model of one flat vector, `point`, with the deterministic `unknowns`."""
    with pm.Model(model=None) as model:
        data = SimpleNamespace(**{name: pm.Data(name, value) for name, value in inputs.items()})
        n_weights = data.weight_units.shape[0]
        first_shape = n_weights + 1
        first_sigma = first_shape + data.shape_centres.shape[0]
        point = pm.Flat("point", shape=(first_sigma + data.sigma_scale.shape[0],))

        logits = data.shape_centres + point[first_shape:first_sigma]
        shapes = pt.sigmoid(logits)
        log_prior = -pt.sum(data.alphas * pt.softplus(-logits) + data.betas * pt.softplus(logits))
        first = shapes[:1].sum()
        second = shapes[1:].sum()
        design = data.design + first * (data.first_slope + second * data.cross_slope)
        design += second * data.second_slope

        position = data.weight_centres + point[:n_weights]
        weight = data.weight_units * pt.softplus(position)
        log_prior -= pt.sum(pt.softplus(-position) + (weight / data.weight_scale) ** 2 / 2)
        residual = data.target - (design * weight).sum(axis=1)

        position = pt.sum(data.constant_per_residual * residual) + point[n_weights]
        constant = data.constant_unit * pt.softplus(position)
        log_prior -= pt.softplus(-position) + (constant / data.constant_scale) ** 2 / 2
        sse = pt.sum((residual - constant * data.ones) ** 2) + data.floor

        log_inferred = data.log_sigma_centre + point[first_sigma:]
        inferred = pt.exp(log_inferred)
        log_prior += pt.sum(log_inferred - (inferred / data.sigma_scale) ** 2 / 2)
        log_sigma = data.log_sigma_centre + point[first_sigma:].sum()

        log_likelihood = -data.n_pairs * log_sigma - sse * pt.exp(-2 * log_sigma) / 2
        pm.Potential("joint", data.log_constants + log_prior + log_likelihood)
        pm.Deterministic("unknowns", pt.concatenate([weight, constant[None], shapes, inferred]))
    return model


def _compile(inputs: Mapping[str, np.ndarray]) -> Callable:
    """A function of the point and then of the inputs' values, for the fields of an `Evaluation`."""
    # Without C++, which the user may lack and which would only compile throwaway constants.
    with pytensor.config.change_flags(cxx="", floatX="float64"):
        model = compressed_model(inputs)
        arguments = {model[name]: model[name].type(name) for name in inputs}
        unknowns = model.replace_rvs_by_values([model["unknowns"]])
        function = pm.compile(
            [*model.value_vars, *arguments.values()],
            [model.logp(), model.dlogp(), *unknowns],
            givens=arguments,
            # Shape inference orders the graph differently from process to process, and each
            # order would miss the cache and be compiled again.
            mode=pytensor.compile.get_mode("NUMBA").excluding("ShapeOpt"),
        )
    return getattr(function.vm, "jit_fn", function)  # internal, but spares most of a call's cost


class TruncatedGaussian(Density):
    def __init__(self, model: Model) -> None:
        inputs = compressed_inputs(model)
        if not _compiled:
            _compiled.append(_compile(inputs))
        self._model = model
        self._inputs = tuple(inputs.values())
        self.size = len(model.names) + 1 + len(model.scalars)

    def evaluate(self, point: np.ndarray) -> Evaluation:
        return Evaluation(*_compiled[0](point, *self._inputs))

    def name_draws(
        self, unknowns: np.ndarray, rng: np.random.Generator, advance: Callable[[], None]
    ) -> Arrays:
        return name_pooled_draws(self._model, unknowns)
