"""σ found with the features.

A structure is scored at its own σ, the residual SD s, with the term that the GCC drops put back:

    GCC(σ = s) + N ln s + structure cost

That is the least of the same sum over all σ. So the climbers work at a fixed σ, as ever, and what
they find is scored again. A ladder of quick searches picks the σ at which they start.

Residuals alone take the features not yet found for noise, and so stop too soon. Where participants
show their own noise, it counts as N more residuals, and σ never falls below it.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesclust.data.noise import UNIT_SIGMA_LIMITS, participants_noise
from bayesclust.data.similarity import Similarity
from bayesclust.data.sources import Sources
from bayesclust.model.feature_spaces import FeatureSpace
from bayesclust.model.solution import Solution
from bayesclust.monitor import Monitor
from bayesclust.searching.archive import Archive
from bayesclust.searching.plan import Plan
from bayesclust.searching.quick import search_quickly
from bayesclust.searching.record import Candidate, SearchSettings
from bayesclust.searching.tuning import TUNING
from bayesclust.searching.walker import Walker


@dataclass(frozen=True)
class AutoPlan(Plan):
    noise: float = 0.0  # the participants', if they show any
    floor: float = 0.0  # σ is never less

    @classmethod
    def first(
        cls,
        data: Similarity,
        sources: Sources | None,
        settings: SearchSettings,
        space: FeatureSpace,
    ) -> Self:
        """The plan at the ladder's top."""
        observed = sources or data.pairs
        noise, spread = participants_noise(data, sources) / data.scale.width, observed.sd
        floor = max(noise, TUNING.least_sigma * spread, UNIT_SIGMA_LIMITS[0])
        plan = cls.of(observed, settings, max(TUNING.first_sigma * spread, floor), space)
        return replace(plan, noise=noise, floor=floor)

    @property
    def needs_rescoring(self) -> bool:
        return True

    def sigma_of(self, solution: Solution) -> float:
        own = solution.residual_sd
        pooled = math.sqrt((own**2 + self.noise**2) / 2) if self.noise else own
        return float(np.fmax(pooled, self.floor))

    def score(self, solution: Solution) -> float:
        if np.isnan(solution.residual_sd) and not self.fixed_size:
            return np.inf  # as many parameters as pairs
        own = self.at(sigma := self.sigma_of(solution))
        per_pair = math.log(sigma)
        if self.noise:
            per_pair += math.log(sigma) + (self.noise / sigma) ** 2 / 2
        nats = self.observations.n_observed * per_pair * self.per_nat
        return Plan.score(own, solution.with_sigma(sigma)) + nats + self.rho_cost(solution.rule.rho)

    def near(self, found: Candidate) -> Self:
        return self.at(self.sigma_of(self.solution(found.rule, found.members)))

    def prepared(self, seeds: np.random.SeedSequence, monitor: Monitor, met: Archive) -> Self:
        """Search at ever smaller σ until that stops paying, and return the plan at the best."""
        plan, hint, best, best_score, misses = self, None, self, np.inf, 0
        while misses < TUNING.ladder_misses and not monitor.stopped:
            walker = Walker(plan, archive := Archive(), seeds.spawn(1)[0], monitor)
            hint = search_quickly(walker, TUNING.ladder_share, hint)
            misses += 1
            for found in hint, *archive.by_size.values():
                score = self.score(self.solution(found.rule, found.members))
                met.offer(found._replace(score=score), may_win=self.allows(found.members))
                if score < best_score - 1e-6 and self.allows(found.members):
                    best, best_score, misses = self.near(found), score, 0
            if plan.sigma <= self.floor or hint.members.shape[1] >= max(plan.most_features, 1):
                break
            plan = self.at(max(TUNING.ladder_step * min(plan.sigma, best.sigma), self.floor))
        return best
