"""The model in PyMC, for users to sample, check and extend."""

from typing import TYPE_CHECKING

from bayesclust.model.bayesian import Model
from bayesclust.model.predictions import corners
from bayesclust.model.rules.base import Tensor

if TYPE_CHECKING:
    import pymc


def pymc_model(model: Model, observe: bool) -> "pymc.Model":
    from bayesclust.pymc_stack import pm

    solution = model.solution
    with pm.Model(coords=model.coordinates | {"pair": model.pair_names()}) as built:
        parameters = model.prior.add_variables(pm)
        shapes = {shape: pm.Beta(shape, *getattr(model.priors, shape)) for shape in model.rule.free}
        sigma = solution.sigma
        if model.priors.sigma_scale is not None:
            sigma = pm.HalfNormal("sigma", model.priors.sigma_scale) / model.data.scale.width

        offsets = 0.0
        if model.people.size:
            people = pm.Normal("people", dims="direction")
            n_free = solution.n_features + solution.family.has_constant
            parameters = parameters + pm.math.dot(model.people.moves[:n_free], people)
            offsets = pm.math.dot(model.people.offsets(solution.pair_basis), people)

        similarities = model.rule.at(**shapes).link(_sums(model, parameters, shapes)) + offsets
        solution.family.add_variable(pm, solution.observations, similarities, sigma, observe)
    return built


def _sums(model: Model, parameters: Tensor, shapes: dict[str, Tensor]) -> list[Tensor]:
    """The rule's sums, each (n_cells,), from parameters of (n_sources, n_free).

    They are interpolated between the rule's corners, so that every design is a constant.
    """
    from bayesclust.pymc_stack import pt

    solution = model.solution
    cells = solution.observations.cells
    n_free = solution.n_features + solution.family.has_constant
    by_corner = []
    for corner in corners(model.rule):
        share = 1.0
        for name, shape in shapes.items():
            share = share * (shape if getattr(corner, name) else 1 - shape)
        designs = [design[cells.pair, :n_free] for design in corner.designs(solution.pair_basis)]
        if cells.n_sources == 1:
            sums = [pt.dot(design, parameters[0]) for design in designs]
        else:
            sums = [(parameters[cells.source] * design).sum(axis=1) for design in designs]
        by_corner.append([share * total for total in sums])
    return [sum(parts) for parts in zip(*by_corner, strict=True)]
