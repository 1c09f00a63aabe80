"""`build_model`'s density for weights on the simplex, in NumPy. Tests hold the two equal.

The coordinates are the logs of the unscaled weights, then a free shape's logit and an inferred σ's
log. They are shifted and sheared so that the posterior is near a standard normal.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from bayesclust.bayes.evidence.laplace import best_sigma
from bayesclust.data.noise import log_normaliser
from bayesclust.models.fit import Fit
from bayesclust.models.priors.base import Priors, log_half_normal, unit_sigma_scale
from bayesclust.models.rules.base import Rule

REACH = 30.0  # no posterior has mass beyond this coordinate, and arithmetic fails not far beyond


class Point(NamedTuple):
    coordinates: np.ndarray
    unscaled: np.ndarray
    parameters: np.ndarray
    rule: Rule
    sigma: Any


class SimplexPosterior:
    def __init__(self, fit: Fit, priors: Priors) -> None:
        self.fit, self.priors, self._sigma_scale = fit, priors, unit_sigma_scale(fit, priors)
        self._n_weights, self._free = fit.n_features + 1, fit._rule.free
        start = [*np.log(self._n_weights * fit._parameters + 0.01)]
        start += [logit(getattr(fit, shape)) for shape in self._free]
        start += [np.log(best_sigma(fit, priors))] * (self._sigma_scale is not None)
        self.size = len(start)
        self._centre, self._shear = np.array(start), np.eye(self.size)
        for _ in range(2):  # the search for the mode goes better once the coordinates are sheared
            found = minimize(self._descent, np.zeros(self.size), jac=True, method="L-BFGS-B")
            self._centre += self._shear @ found.x
            self._shear = np.linalg.inv(np.linalg.cholesky(self._curvature())).T

    def unpack(self, raw: np.ndarray) -> Point:
        """For one point, or for a column per point."""
        x = ((self._shear @ raw).T + self._centre).T
        inside = np.clip(x, -REACH, REACH)
        unscaled = np.exp(inside[: self._n_weights])
        shapes = dict(zip(self._free, expit(inside[self._n_weights :]), strict=False))
        sigma = self.fit.unit_sigma if self._sigma_scale is None else np.exp(inside[-1])
        return Point(
            x, unscaled, unscaled / unscaled.sum(axis=0), self.fit._rule.at(**shapes), sigma
        )

    def _log_density(self, point: Point) -> tuple[Any, np.ndarray]:
        """The log density, joint with the data's, and the residuals over σ."""
        (x, unscaled, parameters, rule, sigma), regression = point, self.fit._regression
        residuals = (regression.target - rule.predict(regression.basis, parameters).T).T / sigma
        total = log_normaliser(self.fit.data, sigma) - (residuals**2).sum(axis=0) / 2
        total += (x[: self._n_weights] - unscaled).sum(axis=0)
        for shape, odds in zip(self._free, x[self._n_weights :], strict=False):
            total += self.priors._log_density_of_logit(shape, odds)
        if (scale := self._sigma_scale) is not None:
            total += log_half_normal(0, scale) + x[-1] - (sigma / scale) ** 2 / 2
        return total + np.log(self._shear.diagonal()).sum(), residuals

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """For a row per point."""
        n_chunks = min(1 + len(points) * self.fit.data.n_pairs // 10**5, len(points))
        chunks = np.array_split(points, n_chunks)
        return np.concatenate([self._log_density(self.unpack(chunk.T))[0] for chunk in chunks])

    def _derivatives(self, point: Point) -> tuple[np.ndarray, list[float], list[float]]:
        """The prediction's over σ, and the log prior's first and minus second. None is in σ."""
        (_, unscaled, parameters, rule, sigma), basis = point, self.fit._regression.basis
        # The prediction is blind to scale, so dividing by the sum adds no term.
        columns = [rule.gradient(basis, parameters) * parameters]
        slopes, bends = (1 - unscaled).tolist(), unscaled.tolist()
        for shape in self._free:
            value, (alpha, beta) = getattr(rule, shape), getattr(self.priors, shape)
            columns.append(rule.slope(basis, parameters, shape) * value * (1 - value))
            slopes.append(alpha - (alpha + beta) * value)
            bends.append((alpha + beta) * value * (1 - value))
        return np.column_stack(columns) / sigma, slopes, bends

    def _curvature(self) -> np.ndarray:
        """Gauss-Newton's, at the centre. No coordinate's own is taken to be under a quarter."""
        columns, _, bends = self._derivatives(self.unpack(np.zeros(self.size)))
        matrix = 2.0 * self.fit.data.n_pairs * np.eye(self.size)  # what is left of this is ln σ's
        matrix[: len(bends), : len(bends)] = columns.T @ columns + np.diag(np.maximum(bends, 0.25))
        return matrix

    def for_sampler(self, raw: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log density, its gradient, and the constant, weights, free shapes and inferred σ."""
        point = self.unpack(raw)
        value, residuals = self._log_density(point)
        columns, slopes, _ = self._derivatives(point)
        gradient, (*weights, constant) = residuals @ columns + slopes, point.parameters
        values = [constant, *weights, *(getattr(point.rule, shape) for shape in self._free)]
        if self._sigma_scale is not None:
            pull = residuals @ residuals - self.fit.data.n_pairs
            gradient = np.append(gradient, pull + 1 - (point.sigma / self._sigma_scale) ** 2)
            values.append(point.sigma)
        return value, gradient @ self._shear, np.array(values)

    def _descent(self, raw: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient, _ = self.for_sampler(raw)
        return -value, -gradient
