"""What a prior on the weights and the constant supplies."""

from collections.abc import Mapping
from types import ModuleType
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit, log_expit

from bayesclust.model.priors.settings import log_half_normal
from bayesclust.model.rules.base import Tensor

Arrays = dict[str, np.ndarray]


class WeightPrior(Protocol):
    """It covers each source's *free* parameters: the weights, and any constant."""

    @property
    def source_prefix(self) -> str:
        """What precedes "weight" and "constant" in the names of the sources' own variables."""

    def add_variables(self, pm: ModuleType) -> Tensor:
        """Add them to a PyMC model, and return the parameters as (n_sources, n_free)."""


class Positives(NamedTuple):
    """Positive values, as a function of coordinates on the whole line. All have one shape."""

    values: np.ndarray
    rates: np.ndarray  # their derivatives in the coordinates
    log_densities: np.ndarray  # of the coordinates
    slopes: np.ndarray  # of those log densities


def half_normals(line: np.ndarray, units: np.ndarray, scales: np.ndarray) -> Positives:
    """By softplus, which is linear where a posterior lies, and bends within a unit of zero."""
    values = units * np.logaddexp(0, line)
    rising = expit(line)
    rates = units * rising
    log_densities = log_half_normal(values, scales) + np.log(units) + log_expit(line)
    return Positives(values, rates, log_densities, 1 - rising - values / scales**2 * rates)


def from_softplus(positive: np.ndarray) -> np.ndarray:
    """Where softplus is just above these values, which may be zero."""
    positive = positive + 1e-3
    return positive + np.log(-np.expm1(-positive))


def name_parameters(levels: Mapping[str, np.ndarray], n_features: int) -> Arrays:
    """Split arrays of (..., n_free). Each one's key has a gap for "weight" or "constant"."""
    named = {}
    for pattern, parameters in levels.items():
        has_constant = parameters.shape[-1] > n_features
        if n_features or not has_constant:  # a posterior needs some variable
            named[pattern.format("weight")] = parameters[..., :n_features]
        if has_constant:
            named[pattern.format("constant")] = parameters[..., -1]
    return named
