"""The criterion by which a search's structures are ranked in the end, and the σ that it implies.

With ``sigma="auto"`` a structure is scored at its own σ, the residual SD s, with the term that the
GCC drops put back:

    GCC(σ = s) + N ln s + structure cost

That is the least of the same sum over all σ. So the climbers work at a fixed σ, as ever, and what
they find is scored again. A ladder of quick searches picks the σ at which they start.

Residuals alone take the features not yet found for noise, and so stop too soon. Where participants
show their own noise, it counts as N more residuals, and σ never falls below it.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesclust.data.observations import Observations
from bayesclust.data.similarity import Similarity
from bayesclust.model.feature_spaces import FeatureSpace
from bayesclust.model.noise import UNIT_SIGMA_LIMITS, as_means, participants_noise
from bayesclust.model.solution import Solution
from bayesclust.monitor import Monitor
from bayesclust.searching.archive import Archive
from bayesclust.searching.plan import Plan
from bayesclust.searching.quick import search_quickly
from bayesclust.searching.record import Candidate
from bayesclust.searching.settings import SearchSettings
from bayesclust.searching.tuning import TUNING
from bayesclust.searching.walker import Walker


@dataclass(frozen=True)
class Judge:
    """At the plan's σ."""

    plan: Plan

    @property
    def agrees_with_climbers(self) -> bool:
        return self.plan.climbers_are_exact

    def sigma_of(self, solution: Solution) -> float:
        """The σ at which `score` scores it."""
        return self.plan.goal.sigma

    def score(self, solution: Solution) -> float:
        return self.plan.goal.score(solution)

    def plan_near(self, found: Candidate) -> Plan:
        """The plan under which to search on from a structure."""
        return self.plan.at(self.sigma_of(self.plan.goal.solution(found.rule, found.members)))

    def first_plan(self, seeds: np.random.SeedSequence, monitor: Monitor, met: Archive) -> Plan:
        """The plan for the starts. Any structures that it takes to settle on one go to `met`."""
        return self.plan


@dataclass(frozen=True)
class AutoSigmaJudge(Judge):
    """At each structure's own σ. The plan is at the top of the ladder."""

    noise: float  # the participants', if they show any
    floor: float  # σ is never less

    @classmethod
    def of(
        cls,
        data: Similarity,
        observations: Observations,
        settings: SearchSettings,
        space: FeatureSpace,
    ) -> Self:
        means = as_means(observations)
        noise = participants_noise(data, means) / data.scale.width
        floor = max(noise, TUNING.least_sigma * means.sd, UNIT_SIGMA_LIMITS[0])
        top = max(TUNING.first_sigma * means.sd, floor)
        return cls(Plan.of(observations, settings, top, space), noise, floor)

    @property
    def agrees_with_climbers(self) -> bool:
        return False

    def sigma_of(self, solution: Solution) -> float:
        sigma = solution.residual_sd
        if self.noise:
            sigma = math.sqrt((sigma**2 + self.noise**2) / 2)
        return float(np.fmax(sigma, self.floor))

    def score(self, solution: Solution) -> float:
        goal = self.plan.goal
        if np.isnan(solution.residual_sd) and not goal.is_size_fixed:
            return np.inf  # as many parameters as pairs
        sigma = self.sigma_of(solution)
        per_pair = math.log(sigma)
        if self.noise:
            per_pair += math.log(sigma) + (self.noise / sigma) ** 2 / 2
        for_sigma = goal.observations.n_observed * per_pair * goal.per_nat
        return goal.at(sigma).score(solution) + for_sigma

    def first_plan(self, seeds: np.random.SeedSequence, monitor: Monitor, met: Archive) -> Plan:
        """Search at ever smaller σ until that stops paying, and return the plan at the best."""
        plan = self.plan
        best_plan = plan
        best_score = np.inf
        hint = None
        n_misses = 0
        while n_misses < TUNING.ladder_misses and not monitor.stopped:
            goal = plan.goal
            walker = Walker(plan, Archive(), seeds.spawn(1)[0], monitor)
            hint = search_quickly(walker, TUNING.ladder_share, hint)
            n_misses += 1
            for found in hint, *walker.archive.by_size.values():
                score = self.score(goal.solution(found.rule, found.members))
                may_win = goal.allows(found.n_features)
                met.offer(found._replace(score=score), may_win=may_win)
                if may_win and score < best_score - 1e-6:
                    best_plan = self.plan_near(found)
                    best_score = score
                    n_misses = 0
            if goal.sigma <= self.floor or hint.n_features >= max(goal.most_features, 1):
                break
            finer = TUNING.ladder_step * min(goal.sigma, best_plan.goal.sigma)
            plan = plan.at(max(finer, self.floor))
        return best_plan
