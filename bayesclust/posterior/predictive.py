"""What each of a posterior's draws predicts."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayesclust.data.observations import Observations
from bayesclust.model.basis import Basis
from bayesclust.model.bayesian import Model
from bayesclust.model.predictions import cell_similarities
from bayesclust.model.rules.base import Rule
from bayesclust.posterior.tuning import TUNING

Draws = Mapping[str, ArrayLike]  # each variable's, with the chains and the draws as the first axes


class Draw(NamedTuple):
    rule: Rule
    parameters: np.ndarray  # (n_sources, n_parameters)
    sigma: float  # on the unit scale
    people: np.ndarray  # (n_directions,): the z of the `PeopleEffect`


def _layout(draws: Draws) -> tuple[int, ...]:
    return np.shape(next(iter(draws.values())))[:2]


def each_draw(model: Model, draws: Draws, chosen: np.ndarray | None = None) -> Iterator[Draw]:
    """The draws are numbered across the chains. Those may be PyMC's own, from `build_model`."""
    solution = model.solution
    n_draws = int(np.prod(_layout(draws)))
    parameters = np.zeros((n_draws, len(solution.observations.names), solution.n_features + 1))
    for name, columns in ("weight", slice(-1)), ("constant", -1):
        values = draws.get(model.prior.source_prefix + name)
        if values is not None:
            parameters[..., columns] = np.reshape(
                np.asarray(values), parameters[..., columns].shape
            )
    shapes = {shape: np.ravel(draws[shape]) for shape in model.rule.shapes if shape in draws}
    sigmas = np.full(n_draws, solution.sigma)
    if "sigma" in draws:
        sigmas = np.ravel(draws["sigma"]) / model.data.scale.width
    people = np.zeros((n_draws, model.people.size))
    if model.people.size and "people" in draws:
        people = np.reshape(np.asarray(draws["people"]), people.shape)
    for draw in range(n_draws) if chosen is None else chosen:
        rule = model.rule.at(**{shape: values[draw] for shape, values in shapes.items()})
        yield Draw(rule, parameters[draw], sigmas[draw], people[draw])


def _similarities(
    model: Model, observations: Observations, draws: Iterator[Draw]
) -> Iterator[tuple[np.ndarray, float]]:
    cells = observations.cells
    members = model.solution.members
    basis = Basis.of(members[cells.first], members[cells.second])
    offsets = model.people.offsets(basis)[cells.pair]
    for rule, parameters, sigma, people in draws:
        moved = parameters + model.people.moves @ people
        yield cell_similarities(rule, basis, cells, moved) + offsets @ people, sigma


def pointwise_log_likelihood(model: Model, draws: Draws, rng: np.random.Generator) -> np.ndarray:
    """(n_chains, n_draws, n_observed)"""
    observations = model.solution.observations
    layout = _layout(draws)
    values = np.empty((int(np.prod(layout)), observations.n_observed))
    predictions = _similarities(model, observations, each_draw(model, draws))
    for draw, (similarities, sigma) in enumerate(predictions):
        values[draw] = model.solution.family.pointwise(observations, similarities, sigma)
    # A trial that no feature bears on is the same in every draw, and ArviZ's PSIS fails on a tail
    # without spread. Noise far below any digit that is reported gives it one.
    is_constant = np.ptp(values, axis=0) < TUNING.jitter
    values[:, is_constant] += TUNING.jitter * rng.uniform(-1, 1, (len(values), 1))
    return values.reshape(*layout, -1)


def replicate(
    model: Model, draws: Draws, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The means of some pairs, or all, and (n_replicates, n_pairs) means from the posterior."""
    observations = model.solution.observations.thinned(TUNING.most_checked_pairs, rng)
    cells = observations.cells
    checked = rng.permutation(len(cells.first))[: TUNING.most_checked_pairs]
    counts = cells.sum_by_pair(observations.n_answers)

    def pair_means(means: np.ndarray) -> np.ndarray:
        return (cells.sum_by_pair(observations.n_answers * means) / counts)[checked]

    chosen = rng.integers(np.prod(_layout(draws)), size=TUNING.n_replicates)
    replicates = [
        pair_means(model.solution.family.draw(observations, similarities, sigma, rng))
        for similarities, sigma in _similarities(
            model, observations, each_draw(model, draws, chosen)
        )
    ]
    return pair_means(observations.means), np.array(replicates)
