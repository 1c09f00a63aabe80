"""Tversky's ratio model in its symmetric form (Navarro & Lee 2001, Eq. 3).

    ŝ = ρC / (ρC + (1 − ρ) D/2)

C sums the weights of the shared features and D those of the distinctive ones. The constant is the
weight of a universal feature, so that no pair is 0/0. Scaling all weights changes nothing, so they
add up to 1. The model is constant at ρ = 0 and at ρ = 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from scipy.special import gammaincinv, gammaln

from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError
from bayesclust.model.basis import Basis
from bayesclust.model.least_squares import Regression, log_det_gram, non_negative_fit
from bayesclust.model.rules.base import Rule
from bayesclust.model.tuning import TUNING

ITEM_LIMIT = 200  # every fit works through every pair


@dataclass(frozen=True)
class Ratio(Rule):
    rho: Any = 0.5
    free: tuple[str, ...] = ("rho",)

    name = "ratio"
    limits = (0.001, 0.999)
    grid = Rule.grid[1:-1]
    weight_prior = "simplex"
    regression = staticmethod(Regression.pairwise)

    def view(self, data: Similarity) -> Similarity:
        if data.n_items > ITEM_LIMIT:
            raise InputError(
                f"The ratio model takes at most {ITEM_LIMIT} items, and the data have "
                f"{data.n_items:,}."
            )
        scale = data.scale
        if scale.origin == "observed" and (data.responses.raw_values() % 1 > 0).any():
            raise InputError(
                "The ratio model has no additive constant, so its fit depends on where the scale "
                f"ends. These values run from {scale.low:g} to {scale.high:g}, which need not be "
                "its ends. Read the data with scale=(LOW, HIGH) (--scale LOW HIGH)."
            )
        return data

    def _parts(self, basis: Basis, parameters: Any) -> tuple[Any, Any]:
        """The ratio's numerator, and the rest of its denominator. Both are linear."""
        shared = basis.shared @ parameters
        distinctive = basis.first @ parameters + basis.second @ parameters - 2 * shared
        return self.rho * shared, (1 - self.rho) * distinctive / 2

    def predict(self, basis: Basis, parameters: Any) -> Any:
        alike, unlike = self._parts(basis, parameters)
        return ((alike / (alike + unlike)).T * basis.ones).T

    def _linear_parts(self, basis: Basis) -> tuple[np.ndarray, np.ndarray]:
        return self._parts(basis, np.eye(basis.n_features + 1))

    def gradient(self, basis: Basis, parameters: np.ndarray) -> np.ndarray:
        return _gradient(*self._linear_parts(basis), basis.ones, parameters)

    def slope(self, basis: Basis, parameters: np.ndarray, shape: str) -> np.ndarray:
        predicted = self.predict(basis, parameters).T
        return (predicted * (1 - predicted / basis.ones)).T / (self.rho * (1 - self.rho))

    def tangent(self, n_features: int) -> np.ndarray:
        """What a feature gains, the universal one loses."""
        return np.vstack([np.eye(n_features), -np.ones(n_features)])

    def solve(self, regression: Regression) -> tuple[np.ndarray, float]:
        return self.improve(regression, np.ones(regression.basis.n_features + 1))

    def improve(
        self, regression: Regression, start: np.ndarray, ceiling: float = np.inf
    ) -> tuple[np.ndarray, float]:
        """Gauss-Newton steps, each a non-negative least squares problem on the simplex."""
        basis, target = regression.basis, regression.target
        parts, size = self._linear_parts(basis), basis.n_features + 1
        parameters, enough = start / start.sum(), 1e-11 if ceiling == np.inf else 1e-5
        residuals = target - self.predict(basis, parameters)
        sse = residuals @ residuals
        for _ in range(TUNING.most_steps):
            # The gradient is blind to scale: it maps the present weights to 0. So the new weights
            # are fitted to the residuals, and one more row makes them add up to 1.
            rows = np.vstack([_gradient(*parts, basis.ones, parameters), np.ones(size)])
            goal, hope = non_negative_fit(rows, np.append(residuals, 1))
            if hope - (sse - hope) / 4 > ceiling:  # even if the step gains more than it promises
                break
            for length in 0.5 ** np.arange(16):
                trial = parameters + length * (goal - parameters)
                trial[-1] = max(trial[-1], TUNING.least_constant)
                new = target - self.predict(basis, trial)
                if (gain := sse - new @ new) > 0:
                    parameters, residuals, sse = trial / trial.sum(), new, new @ new
                    break
            if gain <= enough * sse:
                break
        return parameters, float(sse)

    def rough_log_volume(self, basis: Basis) -> float:
        return self.log_volume(basis, log2_points=4)

    def log_volume(
        self, basis: Basis, shapes: Sequence[str] = (), log2_points: int | None = None
    ) -> float:
        """Over the simplex, by quasi-Monte Carlo. Larger data get fewer points."""
        # The points favour no feature, but a fixed order keeps the estimate free of the user's.
        overlaps = (basis.first + basis.second).T @ basis.shared
        basis = basis.keep(np.argsort((overlaps**2).sum(axis=0)[:-1] + np.diagonal(overlaps)[:-1]))
        if np.isnan(log_det_gram(self.ordinary_jacobian(basis, shapes))):
            return np.nan
        if log2_points is None:
            log2_points = int(np.clip(18 - np.log2(len(basis.ones)), 6, 11)) - 2 * len(shapes)
        points, log_weights = _simplex_points(basis.n_features + 1, log2_points)
        chunks = np.array_split(
            points, min(len(points), 1 + points.size * len(basis.ones) // 10**6)
        )

        def at_fixed_shapes(rule: Self) -> float:
            parts, log_dets = rule._linear_parts(basis), []
            for chunk in chunks:
                columns = _gradient(*parts, basis.ones, chunk) @ self.tangent(basis.n_features)
                slopes = [rule.slope(basis, chunk.T, shape).T[..., None] for shape in shapes]
                columns = np.concatenate([columns, *slopes], axis=2)
                log_dets.append(np.linalg.slogdet(columns.mT @ columns)[1])
            return np.logaddexp.reduce(np.concatenate(log_dets) / 2 + log_weights)

        return (
            self.integrate_shapes(shapes, at_fixed_shapes, 12) if shapes else at_fixed_shapes(self)
        )


def _gradient(
    alike_by_weight: np.ndarray, unlike_by_weight: np.ndarray, ones: Any, parameters: np.ndarray
) -> np.ndarray:
    """The quotient rule, for one vector of parameters or a stack of them."""
    alike, unlike = parameters @ alike_by_weight.T, parameters @ unlike_by_weight.T
    scale = ones / (alike + unlike) ** 2
    up, down = (scale * unlike)[..., None], (scale * alike)[..., None]
    return up * alike_by_weight - down * unlike_by_weight


@lru_cache(maxsize=128)
def _simplex_points(size: int, log2_points: int) -> tuple[np.ndarray, np.ndarray]:
    """Dirichlet points, and the log of the volume that each stands for."""
    from scipy.stats import qmc  # slow to import

    alpha = TUNING.concentration
    draws = gammaincinv(alpha, qmc.Sobol(size, rng=0).random_base2(log2_points) + 2.0**-32)
    points = draws / draws.sum(axis=1, keepdims=True)
    log_density = gammaln(size * alpha) - size * gammaln(alpha)
    log_density += (alpha - 1) * np.log(points).sum(axis=1)
    return points, -log_density - np.log(len(points))
