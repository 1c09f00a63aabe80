"""What a likelihood for values must supply, and what follows from that.

A pair of weight v is observed as the rule's prediction plus z σ/√v. A likelihood describes z.
The *deviance* is 2σ² times the log likelihood lost against a perfect fit: for a Gaussian, the SSE.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayesclust.data.pairs import Pairs
from bayesclust.model.least_squares import Regression
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.shapes import best_shapes
from bayesclust.model.tuning import TUNING


@dataclass(frozen=True)
class Likelihood(ABC):
    name: ClassVar[str]
    information: ClassVar[float] = 1.0  # Fisher's, about z's location
    is_least_squares: ClassVar[bool] = False  # whether sums of squares say all that the pairs do

    @abstractmethod
    def log_density(self, z: Any) -> Any:
        """Of one z, or of each."""

    @abstractmethod
    def influence(self, z: Any) -> Any:
        """Minus the slope of `log_density`, over z: the weight that a residual gets in a fit."""

    @abstractmethod
    def noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        """Draws of z."""

    @abstractmethod
    def variable(self, pm: Any, name: str, mean: Any, scale: Any, **options: Any) -> Any:
        """Add the observations to a PyMC model."""

    def check_rule(self, rule: Rule) -> None:  # noqa: B027 (any rule will do)
        """Refuse a rule that this likelihood cannot take."""

    def log_normaliser(self, pairs: Pairs, sigma: Any) -> Any:
        """The log likelihood of a perfect fit."""
        return pairs.log_weight_sum / 2 + pairs.n_observed * (self.log_density(0) - np.log(sigma))

    def loss(self, regression: Regression, z: np.ndarray, sigma: Any) -> Any:
        """The deviance over 2σ², from a regression's residuals over σ, with a column per draw."""
        rows = (self.log_density(0) - self.log_density(z)).sum(axis=0)
        return rows + regression.floor / (2 * sigma**2)

    def scale(self, regression: Regression, residuals: np.ndarray, count: int) -> float:
        """The likeliest σ for these residuals, if they have `count` degrees of freedom."""
        sigma, weights = np.inf, 1.0
        for _ in range(TUNING.most_steps):
            squares = residuals @ (weights * residuals) + regression.floor
            before, sigma = sigma, np.sqrt(squares / count)
            if sigma == 0 or abs(sigma - before) < 1e-6 * sigma:
                break
            weights = self.influence(residuals / sigma)
        return float(sigma)

    def regression(self, rule: Rule, members: np.ndarray, pairs: Pairs) -> Regression:
        build = rule.regression if self.is_least_squares else Regression.pairwise
        return build(members, pairs)

    def solve(
        self, rule: Rule, regression: Regression, sigma: float, *guess: Any
    ) -> tuple[np.ndarray, float]:
        """The likeliest parameters and their deviance. `guess` is as for `Rule.improve`."""
        if self.is_least_squares:
            return rule.improve(regression, *guess) if guess else rule.solve(regression)
        parameters = rule.solve(self._reweighted(rule.at(free=()), regression, sigma))[0]
        z = (regression.target - rule.predict(regression.basis, parameters)) / sigma
        return parameters, 2 * sigma**2 * self.loss(regression, z, sigma)

    def best_shapes(self, rule: Rule, regression: Regression, sigma: float, locally: bool) -> Rule:
        if rule.free and not self.is_least_squares:
            rule = best_shapes(rule, regression, locally)
            regression = self._reweighted(rule, regression, sigma)
        return best_shapes(rule, regression, locally)

    def _reweighted(self, rule: Rule, regression: Regression, sigma: float) -> Regression:
        """The least-squares problem whose solution is the likeliest, by iterative reweighting."""
        weighted, z = regression, np.inf
        for _ in range(TUNING.most_steps):
            rule, before = best_shapes(rule, weighted, locally=True), z
            predicted = rule.predict(regression.basis, rule.solve(weighted)[0])
            z = (regression.target - predicted) / sigma
            weighted = regression.scaled(np.sqrt(self.influence(z)))
            if np.allclose(z, before, atol=1e-4):
                break
        return weighted
