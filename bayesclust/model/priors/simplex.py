"""Weights that are uniform on the simplex: independent exponentials, divided by their sum."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import gammaln

from bayesclust.model.priors.base import WeightPrior
from bayesclust.model.priors.settings import Priors


class Simplex(WeightPrior):
    name = "simplex"

    def describe(self, priors: Priors) -> str:
        return "weights ~ Dirichlet(1)"

    def log_density(self, parameters: np.ndarray, priors: Priors) -> float:
        return float(gammaln(len(parameters)))

    def start(self, parameters: np.ndarray) -> np.ndarray:
        return np.log(len(parameters) * parameters + 0.01)

    def from_logs(self, logs: np.ndarray, priors: Priors) -> tuple[np.ndarray, ...]:
        unscaled = np.exp(logs)
        return unscaled / unscaled.sum(axis=0), logs - unscaled, 1 - unscaled, unscaled

    def variables(self, pm: Any, size: int, priors: Priors, positive: Callable[..., Any]) -> Any:
        weights = [pm.Exponential("unscaled_weight", 1, dims="feature")] if size > 1 else []
        unscaled = pm.math.concatenate([*weights, pm.Exponential("unscaled_constant", 1)[None]])
        parameters = unscaled / unscaled.sum()
        if size > 1:
            pm.Deterministic("weight", parameters[:-1], dims="feature")
        pm.Deterministic("constant", parameters[-1])
        return parameters
