"""Gaussian noise on each pair's mean."""

from typing import Any

import numpy as np

from bayesclust.model.families.base import Likelihood
from bayesclust.model.least_squares import Regression


class Gaussian(Likelihood):
    name = "gaussian"
    is_least_squares = True

    def log_density(self, z: Any) -> Any:
        return -(z**2 + np.log(2 * np.pi)) / 2

    def loss(self, regression: Regression, z: np.ndarray, sigma: Any) -> Any:
        return ((z * z).sum(axis=0) + regression.floor / sigma**2) / 2  # as for any, but quicker

    def influence(self, z: Any) -> Any:
        return 1.0

    def noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        return rng.standard_normal(shape)

    def variable(self, pm: Any, name: str, mean: Any, scale: Any, **options: Any) -> Any:
        return pm.Normal(name, mean, scale, **options)
