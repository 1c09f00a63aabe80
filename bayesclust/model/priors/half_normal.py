"""Independent half-normal weights."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayesclust.model.priors.base import WeightPrior
from bayesclust.model.priors.settings import Priors, log_half_normal


def scales(priors: Priors, size: int) -> np.ndarray:
    return np.append(np.full(size - 1, priors.weight_scale), priors.constant_scale)


class HalfNormal(WeightPrior):
    name = "half-normal"
    is_half_normal = True

    def describe(self, priors: Priors) -> str:
        weight, constant = scales(priors, 2)
        return f"weight ~ HalfNormal({weight:g}), constant ~ HalfNormal({constant:g})"

    def log_density(self, parameters: np.ndarray, priors: Priors) -> float:
        return float(log_half_normal(parameters, scales(priors, len(parameters))).sum())

    def start(self, parameters: np.ndarray) -> np.ndarray:
        return np.log(parameters + 0.01)

    def from_logs(self, logs: np.ndarray, priors: Priors) -> tuple[np.ndarray, ...]:
        parameters, own = np.exp(logs), scales(priors, len(logs))
        squares = (parameters.T / own).T ** 2
        return parameters, logs + log_half_normal(parameters.T, own).T, 1 - squares, 2 * squares

    def variables(self, pm: Any, size: int, priors: Priors, positive: Callable[..., Any]) -> Any:
        weights = []
        if size > 1:
            options = {"dims": "feature", "default_transform": positive(slice(-1))}
            weights.append(pm.HalfNormal("weight", priors.weight_scale, **options))
        constant = pm.HalfNormal("constant", priors.constant_scale, default_transform=positive(-1))
        return pm.math.concatenate([*weights, constant[None]])
