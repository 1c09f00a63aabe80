"""One start's way along the grid of ρ. It hands its best structure from each value to the next."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayesclust.model.rules.base import Rule
from bayesclust.monitor import Monitor
from bayesclust.searching.archive import Archive
from bayesclust.searching.budget import Budget
from bayesclust.searching.climber import Climber
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import Candidate
from bayesclust.searching.surfaces import surface_type
from bayesclust.searching.tuning import TUNING


class Walker(NamedTuple):
    plan: Plan
    archive: Archive
    seeds: np.random.SeedSequence
    monitor: Monitor

    def climber(self, rule: Rule) -> Climber:
        goal = self.plan.goal
        surface = surface_type(goal, rule)(goal, rule, self.seeds.spawn(1)[0], self.monitor.stop)
        return Climber(surface, self.archive)

    def _climber_at(self, rho: float, found: Candidate | None) -> Climber:
        """Any free shapes are set to suit the structure or, without one, at random."""
        rule = self.plan.rule.at(rho=rho)
        if not rule.free:
            return self.climber(rule)
        rng = np.random.default_rng(self.seeds.spawn(1)[0])
        if found is None:
            return self.climber(rule.at(**dict.fromkeys(rule.free, rng.uniform(0.2, 0.8))))
        rule = rule.at(**{shape: getattr(found.rule, shape) for shape in rule.free})
        solution = self.plan.goal.solution(rule, found.members)
        return self.climber(solution.with_best_shapes(locally=True).rule)

    def _score(self, rho: float) -> float:
        found = self.archive.by_rho.get(rho)
        return np.inf if found is None else found.score

    def _is_hopeless(self, rho: float) -> bool:
        """Whether ρ is so far behind on large data that features would only patch its misfit."""
        goal = self.plan.goal
        if not goal.is_large or not self.archive.by_rho:
            return False
        lead = self._score(rho) - min(map(self._score, self.archive.by_rho))
        return lead > TUNING.hopeless * goal.observations.n_items * goal.per_nat

    def visit(
        self,
        rho: float,
        offered: Candidate | None,
        budget: Budget | None = None,
        donors: Sequence[Candidate] = (),
    ) -> None:
        """Resume or grow a structure, try the one offered, and shake the better."""
        resumed = self.archive.by_rho.get(rho)
        climber = self._climber_at(rho, resumed or offered)
        if resumed is not None:
            climber.adopt(resumed)
        elif offered is None or not self.plan.is_costly:
            climber.grow()
        if offered is not None and offered is not resumed:
            climber.adopt(offered)
            if not self._is_hopeless(rho):
                climber.grow()
        if budget is not None and not self._is_hopeless(rho):
            climber.shake(budget, donors)
        best = self.archive.by_rho.get(rho)
        if self.plan.rule.free and best is not None:
            self._climber_at(rho, best).adopt(best)

    def extend(self, found: Candidate) -> Candidate:
        """Add some features to a structure from a coarser σ, and return the best so made."""
        climber = self._climber_at(found.rule.rho, found)
        climber.adopt(found)
        climber.extend(TUNING.first_stage + found.n_features // 5)
        return self.archive.by_rho.get(found.rule.rho, found)

    def walk(self, budgets: Mapping[float, Budget | None], home: float) -> Archive:
        """Visit these values of ρ, from `home` outwards. Spend nothing beyond a hopeless one."""
        route = list(budgets)
        start = route.index(home)
        if not self.monitor.stopped:
            self.visit(home, None, budgets[home])
        for previous, rho in [*pairwise(route[start:]), *pairwise(route[start::-1])]:
            is_futile = budgets[rho] is not None and self._is_hopeless(previous)
            if not (self.monitor.stopped or is_futile):
                self.visit(rho, self.archive.by_rho.get(previous), budgets[rho])
        return self.archive

    def slide(self, rho: float) -> float:
        """Take the best structure at ρ along the grid while that helps. Return where it stops."""
        grid = self.plan.grid
        for step in 1, -1:
            while 0 <= grid.index(rho) + step < len(grid):
                neighbour = grid[grid.index(rho) + step]
                found = self.archive.by_rho[rho]
                self._climber_at(neighbour, found).adopt(found)
                if self._score(neighbour) >= self._score(rho):
                    break
                rho = neighbour
        return rho

    def scout(self, rho: float) -> float:
        """Grow a structure in stages, and after each move to the ρ that suits it. Return that ρ.

        At the wrong ρ, growth on large data goes on to the limit, and takes most of the time.
        """
        goal = self.plan.goal
        found = None
        most = goal.space.n_kept + TUNING.first_stage
        while not self.monitor.stopped:
            climber = self._climber_at(rho, found)
            if found is not None:
                climber.adopt(found)
            climber.grow(most)
            if rho not in self.archive.by_rho:
                break
            is_grown = self.archive.by_rho[rho].n_features < most
            rho = self.slide(rho)
            found = self.archive.by_rho[rho]
            if is_grown or most >= goal.most_features:
                break
            most += max(TUNING.first_stage, most // 2)
        return rho
