"""Features fitted to choices, for everyone or for each source. Its weights are in log odds.

In the criteria σ is 1, the deviance −2 ln L stands for the SSE, and G is the Fisher information of
one average trial, at the fit. The information of all N would charge for ln N twice.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesclust.data.trials import Trials
from bayesclust.model import logit
from bayesclust.model.families.choice import LOGITS
from bayesclust.model.least_squares import Regression, pivots
from bayesclust.model.solution import Solution
from bayesclust.model.tuning import TUNING


def shares_pooled_rho(observed: Any) -> bool:
    """Whether the sources have too few trials each to say what ρ is.

    The noise in each one's weights then biases the ρ that fits best, however many sources there
    are (Neyman and Scott's problem). One set of weights for everyone has no such bias.
    """
    if not isinstance(observed, Trials) or observed.by is None:
        return False
    return bool(np.median(observed.sizes) < TUNING.trials_for_rho)


@dataclass(frozen=True, eq=False)
class ChoiceSolution(Solution):
    """Its `parameters` are the means of the sources' weights, and a constant of zero."""

    trials: Trials
    start: Any = field(default=0.0, kw_only=True)  # for Newton's method

    @property
    def observations(self) -> Trials:
        return self.trials

    @property
    def by(self) -> str | None:
        return self.trials.by

    @cached_property
    def regression(self) -> Regression:
        return logit.under_guessing(self.members, self.trials)

    def keep(self, features: Any) -> Self:
        kept = super().keep(features)
        return kept._derived(kept.regression, start=self.fitted.weights[:, list(features)])

    def heaviest_first(self) -> Self:
        return replace(super().heaviest_first(), start=0.0)

    def on(self, observed: Any) -> Self:
        return self._derived(self.regression, trials=observed, start=self.fitted.weights)

    @cached_property
    def design(self) -> np.ndarray:
        return logit.offer_design(self.rule, self.members, self.trials)

    @cached_property
    def fitted(self) -> logit.Logit:
        return logit.solve(self.trials, self.design, self.start)

    @cached_property
    def own_parameters(self) -> np.ndarray:
        """A row for each source, with NaN for a feature that bears on none of its trials."""
        is_known = self.fitted.information.diagonal(axis1=1, axis2=2) > 1e-9
        return np.pad(np.where(is_known, self.fitted.weights, np.nan), [(0, 0), (0, 1)])

    @cached_property
    def _best_fit(self) -> tuple[np.ndarray, float]:
        is_known = ~np.isnan(own := self.own_parameters)
        return np.nansum(own, axis=0) / is_known.sum(axis=0).clip(1), 2 * self.fitted.odds.loss

    @property
    def sse(self) -> float:
        return float(self._best_fit[1])

    @property
    def residual_sd(self) -> float:
        return np.nan

    def misfit(self, sigma: float) -> float:
        return self.sse / (2 * sigma**2)

    def fitted_values(self) -> np.ndarray:
        with np.errstate(invalid="ignore"):  # a missing pair is 0/0
            return self.trials.as_matrix(self.fitted.odds.expected_wins()) / self.pairs.counts

    @property
    def n_parameters(self) -> int:
        return len(self.trials.names) * self.n_features + len(self.identified)

    @cached_property
    def slope(self) -> np.ndarray:
        """The design's, in ρ."""
        return logit.offer_slope(self.rule, self.members, self.trials)

    def _with_rho(self) -> tuple[np.ndarray, np.ndarray]:
        """ρ's effect on each offer, and each source's information about its weights and ρ."""
        effect = logit.similarities(self.trials, self.slope, self.fitted.weights)
        return effect, self.fitted.odds.information(np.column_stack([self.design, effect]))

    def with_best_shapes(self, *, locally: bool = False) -> Self:
        """Newton's steps in ρ, with the weights fitted again after each."""
        if not self.identified:
            return self
        if shares_pooled_rho(self.trials):
            pooled = replace(self, trials=self.trials.together(), start=0.0)
            return self.with_rule(pooled.with_best_shapes(locally=locally).rule)
        best = self
        if not locally:
            grid = np.linspace(0, 1, round(1 / TUNING.rho_step) + 1)
            best = min([self, *map(self._at, grid)], key=lambda own: round(own.fitted.cost, 6))
        for _ in range(TUNING.most_steps):
            effect, joint = best._with_rho()
            is_free = np.pad(best.fitted.weights > 0, [(0, 0), (0, 1)], constant_values=True)
            curvature = _left_for_rho(
                joint * is_free[:, None] * is_free[..., None], logit.PRECISION
            )
            step = best.fitted.odds.pulls() @ effect / max(curvature, 1e-9)
            step = np.clip(step, -best.rule.rho, 1 - best.rule.rho)
            while abs(step) > 1e-6:
                if (other := best._at(best.rule.rho + step)).fitted.cost < best.fitted.cost:
                    best = other
                    break
                step /= 2
            else:
                break
        return self.with_rule(best.rule)

    def _at(self, rho: float) -> Self:
        model = self.model._replace(rule=self.rule.at(rho=float(rho)))
        return self._derived(self.regression, model=model, start=self.fitted.weights)

    @cached_property
    def log_det(self) -> float:
        """At the fit. Features whose weights cannot be told apart have none."""
        if not pivots(self.rule.jacobian(self.regression.basis, self.parameters, ())).all():
            return np.nan
        total = logit.log_det(LOGITS**2 * self.fitted.information, self.trials.n_each)
        if self.identified:
            own = _left_for_rho(self._with_rho()[1], 2 * np.pi / LOGITS**2)
            total += logit.log_det(np.array([[own]]), self.trials.n_each)
        return total

    def standard_errors(self, sigma: float) -> np.ndarray:
        joint = self._with_rho()[1][0] if self.identified else self.fitted.information[0]
        variances = np.linalg.inv(joint + logit.PRECISION * np.eye(len(joint))).diagonal()
        return np.insert(np.sqrt(variances), self.n_features, 0)

    def are_unbounded(self) -> np.ndarray:
        """Sources × features: the weights that would go on rising without their prior."""
        weights, _, information = self.fitted
        is_used = weights > 0
        inverses = np.linalg.pinv(
            information * is_used[:, None] * is_used[..., None], hermitian=True
        )
        return (inverses @ weights[..., None])[..., 0] * logit.PRECISION > TUNING.unbounded_step


def _left_for_rho(joint: np.ndarray, ridge: float) -> float:
    """The information about a shared ρ, less what the sources' weights could make up for."""
    own, between = joint[:, :-1, :-1], joint[:, :-1, -1:]
    made_up = between.mT @ np.linalg.solve(own + ridge * np.eye(own.shape[1]), between)
    return float(joint[:, -1, -1].sum() - made_up.sum())
