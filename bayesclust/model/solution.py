"""Features fitted to pairs, as plain arrays on the unit scale: what every engine works on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.linalg import block_diag

from bayesclust.data.pairs import Pairs
from bayesclust.model import criteria
from bayesclust.model.feature_spaces import ANY_SUBSETS, GIVEN, FeatureSpace
from bayesclust.model.least_squares import Regression
from bayesclust.model.model import Model
from bayesclust.model.rules.base import Rule


@dataclass(frozen=True, eq=False)
class Solution:
    pairs: Pairs
    members: np.ndarray  # bool, items × features
    model: Model
    sigma: float
    space: FeatureSpace = field(default=ANY_SUBSETS, kw_only=True)  # what was stated in advance

    @property
    def rule(self) -> Rule:
        return self.model.rule

    @property
    def by(self) -> str | None:
        """Who has weights of their own."""
        return None

    @property
    def observations(self) -> Any:
        """What is scored: the pairs' means, or each source's."""
        return self.pairs

    @property
    def n_features(self) -> int:
        return self.members.shape[1]

    @cached_property
    def regression(self) -> Regression:
        return self.model.likelihood.regression(self.rule, self.members, self.pairs)

    def _derived(self, regression: Regression, **changes: Any) -> Self:
        """A changed solution whose regression is known, and needs no new pass over the pairs."""
        solution = replace(self, **changes)
        vars(solution)["regression"] = regression
        return solution

    def on(self, observed: Any) -> Self:
        """The same features, fitted to a resample of everyone's data."""
        return replace(self, pairs=observed)

    def with_rule(self, rule: Rule) -> Self:
        return self._derived(self.regression, model=self.model._replace(rule=rule))

    def with_sigma(self, sigma: float) -> Self:
        return self._derived(self.regression, sigma=sigma)

    def with_best_shapes(self, *, locally: bool = False) -> Self:
        likelihood = self.model.likelihood
        return self.with_rule(
            likelihood.best_shapes(self.rule, self.regression, self.sigma, locally)
        )

    def with_shapes(self, **shapes: Any) -> Self:
        """Fix or free shapes unchecked: degenerate features have no GCC, but do have evidence."""
        return self.with_rule(self.rule.given(**shapes)).with_best_shapes()

    def keep(self, features: Any) -> Self:
        """These of the features, in this order, at the present shapes."""
        model = self.model._replace(rule=self.rule.keep(features))
        members = self.members[:, list(features)]
        return self._derived(self.regression.keep(features), model=model, members=members)

    def heaviest_first(self) -> Self:
        """After the kept ones. With a new regression, to round as it will when saved and loaded."""
        keys = np.where(self.origins == GIVEN, -np.inf, -self.weights)
        return replace(self.keep(np.argsort(keys, stable=True)))

    @cached_property
    def _best_fit(self) -> tuple[np.ndarray, float]:
        return self.model.likelihood.solve(self.rule, self.regression, self.sigma)

    @property
    def parameters(self) -> np.ndarray:
        """The weights, and then the constant."""
        return self._best_fit[0]

    @property
    def weights(self) -> np.ndarray:
        return self.parameters[:-1]

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.regression.target - self.rule.predict(self.regression.basis, self.parameters)

    @property
    def sse(self) -> float:
        return float(self.residuals @ self.residuals + self.regression.floor)

    @cached_property
    def identified(self) -> tuple[str, ...]:
        """The free shapes that the features identify."""
        return self.rule.identified(self.regression.basis)

    def determines(self, shape: str) -> bool:
        return shape in self.identified and bool(self.weights.any())

    @property
    def n_parameters(self) -> int:
        return self.rule.tangent(self.n_features).shape[1] + len(self.identified)

    @property
    def residual_sd(self) -> float:
        freedom = self.observations.n_observed - self.n_parameters
        return self.scale(freedom) if freedom > 0 else np.nan

    def scale(self, freedom: int) -> float:
        return self.model.likelihood.scale(self.regression, self.residuals, freedom)

    def misfit(self, sigma: float) -> float:
        """The log likelihood lost against a perfect fit, were the noise this."""
        return self.model.likelihood.loss(self.regression, self.residuals / sigma, sigma)

    def jacobian(self) -> np.ndarray:
        """J at the best fit, scaled so that JᵀJ/σ² is the Fisher information."""
        columns = self.rule.jacobian(self.regression.basis, self.parameters, self.identified)
        return columns * np.sqrt(self.model.likelihood.information)

    def standard_errors(self, sigma: float) -> np.ndarray:
        """Of the parameters, and then of the identified shapes."""
        moves = block_diag(self.rule.tangent(self.n_features), np.eye(len(self.identified)))
        return sigma * np.linalg.norm(moves @ np.linalg.pinv(self.jacobian()), axis=1)

    def fitted_values(self) -> np.ndarray:
        """What the model expects of the pairs' values, as a matrix."""
        return self.rule.matrix(self.members, self.parameters)

    @cached_property
    def log_det(self) -> float:
        """ln det G, or what stands for it in the GCC where the model is not linear."""
        volume = self.rule.log_volume(self.regression.basis, self.identified)
        return float(2 * volume + self.n_parameters * np.log(self.model.likelihood.information))

    def terms(self, criterion: criteria.Criterion | str) -> tuple[float, float, float]:
        """What the criterion charges for misfit, for the number of parameters, and for G."""
        if isinstance(criterion, str):
            criterion = criteria.CRITERIA[criterion](self.observations.n_each, self.sigma)
        log_det = self.log_det if criterion.per_log_det else 0.0
        return criterion.terms(float(self._best_fit[1]), self.n_parameters, log_det)

    @property
    def structure_cost(self) -> float:
        return self.space.cost(self.members) + self.n_features * self.rule.kind_cost

    @cached_property
    def origins(self) -> np.ndarray:
        return self.space.origins(self.members)
