"""The posterior of one set of weights, under any rule and family.

Before whitening, the coordinates are the weight prior's, the people's effect's, and then each free
shape's logit and an inferred σ's logarithm. The people's effect is measured from where it would
make up for the parameters' distance from their best fit. It otherwise forms a ridge with them.
"""

from collections.abc import Callable

import numpy as np

from bayesclust.data.observations import Observations
from bayesclust.model.basis import Basis
from bayesclust.model.bayesian import Model
from bayesclust.model.predictions import Predictor
from bayesclust.model.priors.base import Arrays, Positives
from bayesclust.model.priors.hierarchy import Hierarchy
from bayesclust.model.priors.settings import log_half_normal
from bayesclust.posterior.densities.base import (
    REACH,
    Density,
    Evaluation,
    Shapes,
    name_pooled_draws,
)
from bayesclust.posterior.densities.whitening import Whitening

CHUNK = 500_000  # numbers, so that a batch of draws stays near the processor's cache


class GeneralDensity(Density):
    def __init__(self, model: Model) -> None:
        assert not isinstance(model.prior, Hierarchy)
        solution = model.solution
        self._model = model
        self._family = solution.family
        self._observations = _merged(model) if solution.is_costly else solution.observations
        self._prior = model.prior
        self._units = model.prior.units
        self._shapes = Shapes.of(model)
        self._n_free = len(self._units)
        cells = self._observations.cells
        self._predictor = Predictor(model.rule, solution.members, cells, self._n_free)

        self._moves = model.people.moves[: self._n_free]
        basis = Basis.of(solution.members[cells.first], solution.members[cells.second])
        self._offsets = model.people.offsets(basis)
        self._estimates = solution.parameters[: self._n_free]
        self._compensation = _compensation(model, self._moves)

        start = [model.prior.line_at_estimates(), np.zeros(model.people.size), self._shapes.start]
        if model.sigma_scale is not None:
            start.append(np.log([model.best_sigma]))
        whitening = Whitening.at_mode(self._on_the_line, np.concatenate(start))
        self._whitening = whitening.refined(self._on_the_line)
        self.size = len(whitening.centre)

    def _unknowns(self, line: np.ndarray) -> list[Positives]:
        """The parameters, the people's effect, the free shapes and any inferred σ.

        `line` is (..., size).
        """
        first_shape = self._n_free + self._model.people.size
        end = first_shape + len(self._shapes.names)
        parameters = self._prior.from_line(line[..., : self._n_free], self._units)
        people = line[..., self._n_free : first_shape]
        people = people + (self._estimates - parameters.values) @ self._compensation.T
        parts = [
            parameters,
            Positives(people, np.ones_like(people), -(people**2 + np.log(2 * np.pi)) / 2, -people),
            self._shapes.from_line(line[..., first_shape:end]),
        ]
        scale = self._model.sigma_scale
        if scale is not None:
            log_sigma = line[..., end:]
            sigma = np.exp(log_sigma.clip(-REACH, REACH))
            log_density = log_half_normal(sigma, scale) + log_sigma
            parts.append(Positives(sigma, sigma, log_density, 1 - (sigma / scale) ** 2))
        return parts

    def _sigma(self, parts: list[Positives]) -> np.ndarray | float:
        if self._model.sigma_scale is None:
            return self._model.solution.sigma
        return parts[-1].values[..., 0]

    def _on_the_line(self, line: np.ndarray) -> Evaluation:
        parts = self._unknowns(line)
        sigma = self._sigma(parts)
        parameters, people, shapes = (part.values for part in parts[:3])
        prediction = self._predictor.predict(parameters + self._moves @ people, shapes)
        similarities = prediction.similarities + self._offsets @ people
        expansion = self._family.expand(self._observations, similarities)
        misfit = expansion.deviance / sigma**2
        log_likelihood = self._family.log_normaliser(self._observations, sigma) - misfit / 2
        in_similarities = expansion.slopes / sigma**2
        in_parameters, in_shapes = prediction.pull_back(in_similarities)
        in_people = in_parameters @ self._moves + in_similarities @ self._offsets
        in_parameters = in_parameters - (in_people - people) @ self._compensation
        slopes = [in_parameters, in_people, in_shapes]
        if self._model.sigma_scale is not None:
            slopes.append(np.array([(misfit - self._observations.n_observed) / sigma]))
        values, rates, log_priors, prior_slopes = np.concatenate(parts, axis=1)
        gradient = np.concatenate(slopes) * rates + prior_slopes
        return Evaluation(log_likelihood + log_priors.sum(), gradient, values)

    def evaluate(self, point: np.ndarray) -> Evaluation:
        return self._whitening.apply(self._on_the_line, point)

    def unknowns_at(self, points: np.ndarray) -> np.ndarray:
        """From (n_points, size) to the same shape."""
        lines = self._whitening.centre + points @ self._whitening.root.T
        return np.hstack([part.values for part in self._unknowns(lines)])

    def log_densities(self, points: np.ndarray) -> np.ndarray:
        """From (n_points, size), without the gradients."""
        n_chunks = min(1 + len(points) * self._observations.n_terms // CHUNK, len(points))
        lines = self._whitening.centre + points @ self._whitening.root.T
        chunks = [self._log_densities(chunk) for chunk in np.array_split(lines, n_chunks)]
        return np.concatenate(chunks) + self._whitening.log_volume

    def _log_densities(self, lines: np.ndarray) -> np.ndarray:
        parts = self._unknowns(lines)
        sigma = self._sigma(parts)
        parameters, people, shapes = (part.values for part in parts[:3])
        similarities = self._predictor.predict_each(parameters + people @ self._moves.T, shapes)
        if people.size:
            similarities += self._offsets @ people.T
        misfit = self._family.deviance(self._observations, similarities)[0] / sigma**2
        log_prior = sum(part.log_densities.sum(axis=1) for part in parts)
        return log_prior + self._family.log_normaliser(self._observations, sigma) - misfit / 2

    def name_draws(
        self, unknowns: np.ndarray, rng: np.random.Generator, advance: Callable[[], None]
    ) -> Arrays:
        people = np.s_[self._n_free : self._n_free + self._model.people.size]
        others = np.delete(unknowns, people, axis=-1)
        return name_pooled_draws(self._model, others, unknowns[..., people])


def _merged(model: Model) -> Observations:
    """A few features divide very many pairs into few kinds."""
    solution = model.solution
    shared, first, second = solution.pair_basis
    marks = shared
    if model.rule.rho != 1 or model.rule.free or model.people.size:
        marks = np.hstack([shared, first ^ second])
    packed = np.ascontiguousarray(np.packbits(marks, axis=1))
    kinds = packed.view(f"V{packed.shape[1]}").ravel()
    return solution.family.merged(solution.observations, kinds)


def _compensation(model: Model, moves: np.ndarray) -> np.ndarray:
    """(n_directions, n_free): how the likeliest people's effect rises as the parameters fall."""
    solution = model.solution
    free = slice(len(moves))
    information = solution.solver.curvature(solution.rule, solution.estimate, ()).information
    pull = moves.T @ information[0, free, free] / model.best_sigma**2
    return np.linalg.solve(np.eye(len(pull)) + pull @ moves, pull)
