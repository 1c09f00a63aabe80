"""One start's way along the grid of ρ. It hands its best structure from each value to the next."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesclust.model.rules.base import Rule
from bayesclust.monitor import Monitor
from bayesclust.searching.archive import Archive
from bayesclust.searching.choices.climber import ChoiceClimber
from bayesclust.searching.compiled.climber import Climber
from bayesclust.searching.compiled.pool_climber import PoolClimber
from bayesclust.searching.compiled.source_climber import SourceClimber
from bayesclust.searching.generic.climber import GenericClimber
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import Candidate
from bayesclust.searching.tuning import TUNING


class Budget(NamedTuple):
    kicks_per_feature: float
    work: float

    @classmethod
    def usual(cls, plan: Plan) -> "Budget":
        """One start's, at a lone ρ and an effort of 1."""
        return cls(TUNING.kicks_per_feature, TUNING.work_if_large if plan.is_large else TUNING.work)

    def share(self, fraction: float) -> "Budget":
        return Budget(fraction * self.kicks_per_feature, fraction * self.work)


class Walker(NamedTuple):
    plan: Plan
    archive: Archive
    seeds: np.random.SeedSequence
    monitor: Monitor

    def climber(self, rule: Rule) -> Any:
        plan = self.plan
        compiled = SourceClimber if plan.sources else PoolClimber if plan.pool else Climber
        kind = ChoiceClimber if plan.trials else GenericClimber if plan.is_generic else compiled
        return kind(plan, rule, self.seeds.spawn(1)[0], self.archive, self.monitor.stop)

    def _climber_at(self, rho: float, found: Candidate | None) -> Any:
        rule = self.plan.model.rule.at(rho=rho)
        if rule.free:
            rule = self.plan.with_free_shapes(rule, found, self.seeds.spawn(1)[0])
        return self.climber(rule)

    def _score(self, rho: float) -> float:
        return self.archive.by_rho[rho].score if rho in self.archive.by_rho else np.inf

    def _is_hopeless(self, rho: float) -> bool:
        """Whether ρ is so far behind on large data that features would only patch its misfit."""
        if not self.plan.is_large or not self.archive.by_rho:
            return False
        lead = self._score(rho) - min(map(self._score, self.archive.by_rho))
        return lead > TUNING.hopeless * self.plan.pairs.n_items * self.plan.per_nat

    def visit(
        self,
        rho: float,
        offered: Candidate | None,
        budget: Budget | None = None,
        donors: Sequence[Candidate] = (),
    ) -> None:
        """Resume or grow a structure, try the one offered, and shake the better."""
        own = self.archive.by_rho.get(rho)
        climber = self._climber_at(rho, own or offered)
        if own is None and (offered is None or not self.plan.is_costly):
            climber.grow()
        if own is not None:
            climber.adopt(own)
        if offered is not None and offered is not own:
            climber.adopt(offered)
            if not self._is_hopeless(rho):
                climber.grow()
        if budget is not None and not self._is_hopeless(rho):
            climber.shake(*budget, donors)
        if self.plan.model.rule.free and (best := self.archive.by_rho.get(rho)):
            self._climber_at(rho, best).adopt(best)

    def extend(self, found: Candidate) -> Candidate:
        """Add some features to a structure from a coarser σ, and return the best so made."""
        climber = self._climber_at(found.rule.rho, found)
        climber.adopt(found)
        climber.extend(TUNING.first_stage + found.members.shape[1] // 5)
        return self.archive.by_rho.get(found.rule.rho, found)

    def walk(self, budgets: Mapping[float, Budget | None], home: float) -> Archive:
        """Visit these values of ρ, from `home` outwards. Spend nothing beyond a hopeless one."""
        route = list(budgets)
        at = route.index(home)
        for previous, rho in [
            (None, home),
            *zip(route[at:], route[at + 1 :], strict=False),
            *zip(route[at::-1], route[:at][::-1], strict=False),
        ]:
            is_futile = previous is not None and budgets[rho] and self._is_hopeless(previous)
            if not (self.monitor.stopped or is_futile):
                offered = None if previous is None else self.archive.by_rho.get(previous)
                self.visit(rho, offered, budgets[rho])
        return self.archive

    def slide(self, rho: float) -> float:
        """Take the best structure at ρ along the grid while that helps. Return where it stops."""
        grid = self.plan.grid
        for step in 1, -1:
            while 0 <= (at := grid.index(rho) + step) < len(grid):
                found = self.archive.by_rho[rho]
                self._climber_at(grid[at], found).adopt(found)
                if self._score(grid[at]) >= self._score(rho):
                    break
                rho = grid[at]
        return rho

    def scout(self, rho: float) -> float:
        """Grow a structure in stages, and after each move to the ρ that suits it. Return that ρ.

        At the wrong ρ, growth on large data goes on to the limit, and takes most of the time.
        """
        found, most = None, self.plan.space.n_kept + TUNING.first_stage
        while not self.monitor.stopped:
            climber = self._climber_at(rho, found)
            if found is not None:
                climber.adopt(found)
            climber.grow(most)
            if (found := self.archive.by_rho.get(rho)) is None:
                break
            is_grown = found.members.shape[1] < most
            found = self.archive.by_rho[rho := self.slide(rho)]
            if is_grown or most >= self.plan.most_features:
                break
            most += max(TUNING.first_stage, most // 2)
        return rho
