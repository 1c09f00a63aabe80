"""Coordinates in which a posterior is near a standard normal."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize

from bayesclust.posterior.densities.base import Evaluation

STEP = 1e-3  # of the differences that give the curvature
LEAST_CURVATURE = 1e-4


class Whitening(NamedTuple):
    """A point stands for centre + root · point."""

    centre: np.ndarray
    root: np.ndarray  # of the covariance
    log_volume: float

    @classmethod
    def at_mode(cls, density: Callable[[np.ndarray], Evaluation], start: np.ndarray) -> Self:
        if not len(start):
            return cls(start, np.zeros((0, 0)), 0.0)

        def falling(line: np.ndarray) -> tuple[float, np.ndarray]:
            log_density, gradient, _ = density(line)
            return -log_density, -gradient

        mode = minimize(falling, start, jac=True, method="L-BFGS-B").x
        steps = STEP * np.eye(len(start))
        rises = np.array([falling(mode + step)[1] - falling(mode - step)[1] for step in steps])
        curvatures, axes = np.linalg.eigh((rises + rises.T) / (4 * STEP))
        sds = np.maximum(curvatures, LEAST_CURVATURE) ** -0.5
        return cls(mode, axes * sds @ axes.T, float(np.log(sds).sum()))

    def refined(self, density: Callable[[np.ndarray], Evaluation]) -> "Whitening":
        """The search for the mode goes better in coordinates that are already nearly white."""
        inner = self.at_mode(lambda point: self.apply(density, point), np.zeros(len(self.centre)))
        centre = self.centre + self.root @ inner.centre
        return Whitening(centre, self.root @ inner.root, self.log_volume + inner.log_volume)

    def apply(self, density: Callable[[np.ndarray], Evaluation], point: np.ndarray) -> Evaluation:
        log_density, gradient, unknowns = density(self.centre + self.root @ point)
        return Evaluation(log_density + self.log_volume, gradient @ self.root, unknowns)
