"""The posterior of one set of weights, under any rule and family.

Before whitening, the coordinates are the weight prior's, then each free shape's logit and an
inferred σ's logarithm.
"""

from collections.abc import Callable

import numpy as np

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
        self._observations = solution.observations
        self._prior = model.prior
        self._units = model.prior.units
        self._shapes = Shapes.of(model)
        self._n_free = len(self._units)
        cells = solution.observations.cells
        self._predictor = Predictor(model.rule, solution.members, cells, self._n_free)

        start = [model.prior.line_at_estimates(), self._shapes.start]
        if model.sigma_scale is not None:
            start.append(np.log([model.best_sigma]))
        whitening = Whitening.at_mode(self._on_the_line, np.concatenate(start))
        self._whitening = whitening.refined(self._on_the_line)
        self.size = len(whitening.centre)

    def _unknowns(self, line: np.ndarray) -> list[Positives]:
        """The parameters, the free shapes and, if it is inferred, σ. `line` is (..., size)."""
        end = self._n_free + len(self._shapes.names)
        parts = [
            self._prior.from_line(line[..., : self._n_free], self._units),
            self._shapes.from_line(line[..., self._n_free : end]),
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
        prediction = self._predictor.predict(parts[0].values, parts[1].values)
        expansion = self._family.expand(self._observations, prediction.similarities)
        misfit = expansion.deviance / sigma**2
        log_likelihood = self._family.log_normaliser(self._observations, sigma) - misfit / 2
        slopes = list(prediction.pull_back(expansion.slopes / sigma**2))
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
        similarities = self._predictor.predict_each(parts[0].values, parts[1].values)
        misfit = self._family.deviance(self._observations, similarities)[0] / sigma**2
        log_prior = sum(part.log_densities.sum(axis=1) for part in parts)
        return log_prior + self._family.log_normaliser(self._observations, sigma) - misfit / 2

    def name_draws(
        self, unknowns: np.ndarray, rng: np.random.Generator, advance: Callable[[], None]
    ) -> Arrays:
        return name_pooled_draws(self._model, unknowns)
