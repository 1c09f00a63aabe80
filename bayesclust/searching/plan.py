"""The values of ρ at which a search pursues its goal, and how much it can afford at each."""

from dataclasses import dataclass, replace
from typing import Self

from bayesclust.data.observations import Observations
from bayesclust.errors import InputError
from bayesclust.model.families import family_named
from bayesclust.model.feature_spaces import FeatureSpace
from bayesclust.model.rules.base import Rule, Tensor
from bayesclust.searching.budget import Budget
from bayesclust.searching.goal import Goal
from bayesclust.searching.kept import determined
from bayesclust.searching.settings import SearchSettings, climbers_rule, rho_grid
from bayesclust.searching.surfaces import surface_type
from bayesclust.searching.tuning import TUNING


@dataclass(frozen=True)
class Plan:
    goal: Goal
    rule: Rule  # its ρ is set from the grid
    grid: tuple[Tensor, ...]

    @classmethod
    def of(
        cls,
        observations: Observations,
        settings: SearchSettings,
        sigma: float,
        space: FeatureSpace,
        grid: tuple[Tensor, ...] | None = None,
    ) -> Self:
        grid = grid or rho_grid(settings)
        rule = climbers_rule(settings).at(rho=grid[0])
        family = family_named(settings.likelihood)
        space = determined(space, rule, grid, observations, family)
        goal = Goal.of(observations, family, space, sigma, settings)
        most = goal.most_parameters
        if (settings.n_features or 0) >= most:
            raise InputError(
                f"n_features is {settings.n_features}, but {most} {observations.noun}s determine "
                f"at most {most - 1}."
            )
        return cls(goal, rule, grid)

    def at(self, sigma: float) -> Self:
        return replace(self, goal=self.goal.at(sigma))

    @property
    def _has_slow_moves(self) -> bool:
        return self.goal.is_large or not surface_type(self.goal, self.rule).is_compiled

    @property
    def is_costly(self) -> bool:
        """Whether growth costs too much to repeat at every ρ of every start."""
        return self._has_slow_moves or len(self.goal.observations.names) > TUNING.many

    @property
    def n_starts(self) -> int:
        """At effort 1. Sources that disagree make more optima, so small studies keep them all."""
        has_many_rows = self.goal.observations.n_observed >= TUNING.few_ratings
        if self._has_slow_moves or (self.is_costly and has_many_rows):
            return TUNING.n_costly_starts
        return TUNING.n_starts

    @property
    def budget(self) -> Budget:
        """One start's, at a lone ρ and an effort of 1."""
        work = TUNING.work_if_large if self.goal.is_large else TUNING.work
        return Budget(TUNING.kicks_per_feature, work)

    @property
    def climbers_are_exact(self) -> bool:
        """Whether their scores are the criterion itself."""
        goal = self.goal
        if goal.settings.rho == "free" or self.rule.free or goal.separates_sets:
            return False
        return surface_type(goal, self.rule).is_exact(goal, self.rule)
