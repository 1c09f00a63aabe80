"""`build_model`'s density for any model, in NumPy. Tests hold the two equal.

The coordinates are the weight prior's logs, then each free shape's logit and an inferred σ's log.
They are shifted and sheared so that the posterior is near a standard normal.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from bayesclust.model.priors.settings import log_beta_of_logit, log_half_normal
from bayesclust.model.rules.base import Rule
from bayesclust.posterior.problem import Problem

REACH = 30.0  # no posterior has mass beyond this coordinate, and arithmetic fails not far beyond


class Point(NamedTuple):
    """One point, or a column per point."""

    parameters: np.ndarray
    rule: Rule
    sigma: Any
    z: np.ndarray  # the residuals over σ
    log_density: Any  # joint with the data's
    slopes: list  # of the log prior, in each coordinate but σ's
    bends: list  # minus its second derivatives


class LogScalePosterior:
    def __init__(self, problem: Problem) -> None:
        self.problem, (self.solution, self.priors, self._sigma_scale) = problem, problem
        rule, weight_prior, self._likelihood = self.solution.model
        start = [*weight_prior.start(self.solution.parameters)]
        start += [logit(np.clip(getattr(rule, shape), 0.001, 0.999)) for shape in rule.free]
        if self._sigma_scale is not None:
            start.append(np.log(problem.best_sigma))
        self.size = len(start)
        self._centre, self._shear = np.array(start), np.eye(self.size)
        for _ in range(2):  # the search for the mode goes better once the coordinates are sheared
            found = minimize(self._descent, np.zeros(self.size), jac=True, method="L-BFGS-B")
            self._centre += self._shear @ found.x
            self._shear = np.linalg.inv(np.linalg.cholesky(self._curvature())).T

    def unpack(self, raw: np.ndarray) -> Point:
        x, (rule, weight_prior, _) = ((self._shear @ raw).T + self._centre).T, self.solution.model
        inside, size = np.clip(x, -REACH, REACH), self.solution.n_features + 1
        parameters, total, *derivatives = weight_prior.from_logs(inside[:size], self.priors)
        total = total.sum(axis=0) - abs(x - inside).sum(axis=0)
        (slopes, bends), sigma = map(list, derivatives), self.solution.sigma
        for shape, odds in zip(rule.free, inside[size:], strict=False):
            (alpha, beta), value = getattr(self.priors, shape), expit(odds)
            rule, total = rule.at(**{shape: value}), total + log_beta_of_logit(odds, alpha, beta)
            slopes.append(alpha - (alpha + beta) * value)
            bends.append((alpha + beta) * value * (1 - value))
        if self._sigma_scale is not None:
            total += log_half_normal(sigma := np.exp(inside[-1]), self._sigma_scale) + inside[-1]
        regression = self.solution.regression
        z = (regression.target - rule.predict(regression.basis, parameters).T).T / sigma
        total += self.problem.log_normaliser(sigma) - self._likelihood.loss(regression, z, sigma)
        total += np.log(self._shear.diagonal()).sum()
        return Point(parameters, rule, sigma, z, total, slopes, bends)

    def shape_at(self, points: np.ndarray, shape: str) -> np.ndarray:
        """A free shape's values, for a row per point."""
        at = self.solution.n_features + 1 + self.solution.rule.free.index(shape)
        return expit(points @ self._shear[at] + self._centre[at])

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """For a row per point."""
        n_chunks = min(1 + len(points) * self.solution.pairs.n_observed // 10**5, len(points))
        chunks = np.array_split(points, n_chunks)
        return np.concatenate([self.unpack(chunk.T).log_density for chunk in chunks])

    def _jacobian(self, point: Point) -> np.ndarray:
        """The prediction's derivatives, over σ. Weights that are divided by their sum add no term,
        since their rule is blind to scale."""
        (parameters, rule, *_), basis = point, self.solution.regression.basis
        columns = [rule.gradient(basis, parameters) * parameters]
        for shape in rule.free:
            value = getattr(rule, shape)
            columns.append(rule.slope(basis, parameters, shape) * value * (1 - value))
        return np.column_stack(columns) / point.sigma

    def _curvature(self) -> np.ndarray:
        """Gauss-Newton's, at the centre. No coordinate's own is taken to be under a quarter."""
        columns = self._jacobian(centre := self.unpack(np.zeros(self.size)))
        own = slice(columns.shape[1])
        matrix = 2.0 * self.solution.pairs.n_observed * np.eye(self.size)  # what remains is ln σ's
        matrix[own, own] = columns.T @ columns + np.diag(np.maximum(centre.bends, 0.25))
        return matrix

    def for_sampler(self, raw: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log density, its gradient, and the parameters, free shapes and inferred σ."""
        parameters, rule, sigma, z, log_density, slopes, _ = point = self.unpack(raw)
        pull = z * self._likelihood.influence(z)
        gradient = pull @ self._jacobian(point) + slopes
        values = [*parameters, *(getattr(rule, shape) for shape in rule.free)]
        if self._sigma_scale is not None:
            misfit = pull @ z + self.solution.regression.floor / sigma**2
            prior = 1 - (sigma / self._sigma_scale) ** 2
            gradient = np.append(gradient, misfit - self.solution.pairs.n_observed + prior)
            values.append(sigma)
        return log_density, gradient @ self._shear, np.array(values)

    def _descent(self, raw: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient, _ = self.for_sampler(raw)
        return -value, -gradient
