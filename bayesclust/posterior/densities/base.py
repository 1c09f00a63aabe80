"""What the sampler needs of a posterior, and the parts that all posteriors have."""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.special import expit, logit

from bayesclust.model.bayesian import Model
from bayesclust.model.priors.base import Arrays, Positives, name_parameters
from bayesclust.model.priors.settings import log_beta_of_logit

REACH = 30.0  # no posterior has mass beyond this logit, and arithmetic fails not far beyond


class Evaluation(NamedTuple):
    """The arrays have the shape (size,)."""

    log_density: float
    gradient: np.ndarray
    unknowns: np.ndarray  # the model's, at these coordinates


class Density(Protocol):
    """A log posterior and its gradient, on coordinates in which it is near a standard normal."""

    size: int

    @abstractmethod
    def evaluate(self, point: np.ndarray) -> Evaluation: ...

    @abstractmethod
    def name_draws(
        self, unknowns: np.ndarray, rng: np.random.Generator, advance: Callable[[], None]
    ) -> Arrays:
        """From (n_chains, n_draws, size) to the variables of `build_model`."""

    def log_remainder(self, unknowns: np.ndarray) -> float:
        """What to add for the exact joint density with the data, whose integral is the evidence."""
        return 0.0

    @property
    def n_coupled(self) -> int:
        """How many coordinates, from the first on, may be correlated with each other."""
        return self.size


class Shapes(NamedTuple):
    """The free shapes under their Beta priors. Their coordinates are logits."""

    names: tuple[str, ...]
    alphas: np.ndarray
    betas: np.ndarray
    start: np.ndarray

    @classmethod
    def of(cls, model: Model) -> Self:
        names = model.rule.free
        alphas, betas = np.reshape([getattr(model.priors, name) for name in names], (-1, 2)).T
        values = np.clip([getattr(model.rule, name) for name in names], 0.02, 0.98)
        return cls(names, alphas, betas, logit(values))

    def from_line(self, line: np.ndarray) -> Positives:
        if not self.names:  # the usual case, and a sampler asks at every step
            return Positives(line, line, line, line)
        values = expit(line.clip(-REACH, REACH))
        log_densities = log_beta_of_logit(line, self.alphas, self.betas)
        slopes = self.alphas - (self.alphas + self.betas) * values
        return Positives(values, values * (1 - values), log_densities, slopes)

    def name_draws(self, values: np.ndarray) -> Arrays:
        return {name: values[..., column] for column, name in enumerate(self.names)}


def name_pooled_draws(model: Model, unknowns: np.ndarray, people: np.ndarray) -> Arrays:
    """The unknowns are the weights, any constant, and then `Model.scalars`."""
    n_parameters = unknowns.shape[-1] - len(model.scalars)
    draws = name_parameters({"{}": unknowns[..., :n_parameters]}, len(model.names))
    for column, name in enumerate(model.scalars, start=n_parameters):
        draws[name] = unknowns[..., column]
    if "sigma" in draws:
        draws["sigma"] = draws["sigma"] * model.data.scale.width
    if model.people.size:
        draws["people"] = people
    return draws
