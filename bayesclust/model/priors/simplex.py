"""Weights that are uniform on the simplex: independent exponentials, divided by their sum."""

from types import ModuleType
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from bayesclust.model.priors.base import Positives
from bayesclust.model.rules.base import Tensor

REACH = 30.0  # no posterior has mass beyond this logarithm, and arithmetic fails not far beyond


class Simplex(NamedTuple):
    """It has the methods of `HalfNormal`."""

    estimates: np.ndarray  # (n_parameters,): the best fit

    source_prefix: str = ""

    @property
    def units(self) -> np.ndarray:
        return np.ones(len(self.estimates))

    def log_density(self, parameters: np.ndarray) -> float:
        return float(gammaln(len(parameters)))

    def line_at_estimates(self) -> np.ndarray:
        return np.log(len(self.estimates) * self.estimates + 0.01)

    def from_line(self, line: np.ndarray, units: np.ndarray) -> Positives:
        """The line is the exponentials' logarithms.

        The rates leave out the division by the sum, to which the rule is blind.
        """
        unscaled = np.exp(line.clip(-REACH, REACH))
        values = unscaled / unscaled.sum(axis=-1, keepdims=True)
        return Positives(values, values, np.minimum(line, REACH) - unscaled, 1 - unscaled)

    def add_variables(self, pm: ModuleType) -> Tensor:
        has_features = len(self.estimates) > 1
        parts = []
        if has_features:
            parts.append(pm.Exponential("unscaled_weight", 1, dims="feature"))
        parts.append(pm.Exponential("unscaled_constant", 1)[None])
        unscaled = pm.math.concatenate(parts)
        parameters = unscaled / unscaled.sum()
        if has_features:
            pm.Deterministic("weight", parameters[:-1], dims="feature")
        pm.Deterministic("constant", parameters[-1])
        return parameters[None]
