"""Independent starts that race over a grid of ρ, in parallel, and then trade features.

Every start searches briefly at every ρ. Then, round by round, the values that trail are dropped and
the rest share the budget. Until the race is over the starts never see each other's structures, so
the number that agree means something. The result does not depend on how many workers there are.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from bayesclust.monitor import Monitor
from bayesclust.searching.archive import Archive
from bayesclust.searching.budget import Budget
from bayesclust.searching.plan import Plan
from bayesclust.searching.race import Race
from bayesclust.searching.record import Candidate
from bayesclust.searching.surfaces import surface_type
from bayesclust.searching.tuning import TUNING
from bayesclust.searching.walker import Walker


def _run_round(budgets: dict[float, Budget | None], walker: Walker, place: float) -> Archive:
    """`place`, from 0 to 1, says where on the grid a new start begins."""
    found = walker.archive.by_rho
    home = list(budgets)[int(place * len(budgets))]
    known = [rho for rho in budgets if rho in found]
    if known:
        home = min(known, key=lambda rho: found[rho].score)
    elif found:  # all that this start tried has been dropped
        walker.visit(home, walker.archive.ranking()[0])
    elif walker.plan.goal.is_large and len(budgets) > 1:
        home = walker.scout(home)
    walker.walk(budgets, home)
    walker.monitor.advance()
    return walker.archive


def _trade(budget: Budget, donors: list[Candidate], walker: Walker, rho: float) -> Archive:
    walker.visit(rho, None, budget, donors)
    return walker.archive


class Starts:
    """A search in progress. `pooled` holds all that it has found, even after an interruption."""

    def __init__(self, plan: Plan) -> None:
        settings = plan.goal.settings
        self.plan = plan
        self._seeds = np.random.SeedSequence(settings.random_seed)
        # Effort goes half into more starts and half into longer ones.
        self._n_starts = max(2, round(plan.n_starts * np.sqrt(settings.effort)))
        self._budget = plan.budget.share(settings.effort * TUNING.n_starts / self._n_starts)
        self.race = Race(plan, self._n_starts)
        self.pooled = self.race.pooled

    @property
    def n_steps(self) -> int:
        """How often a whole run advances the monitor."""
        n_searches = 2 if self.plan.rule.pure_rules() else 1
        return n_searches * (self._n_starts * len(TUNING.round_shares) + 1)

    def _walker(self, archive: Archive, monitor: Monitor) -> Walker:
        return Walker(self.plan, archive, self._seeds.spawn(1)[0], monitor)

    def _each_rho(self, share: float, n_values: int) -> Budget:
        """A grid gets √(its length) times a lone ρ's budget, as neighbours help each other."""
        return self._budget.share(share * np.sqrt(len(self.plan.grid)) / n_values)

    def _in_parallel(
        self,
        task: Callable[[Walker, float], Archive],
        jobs: list[tuple[Archive, float]],
        n_jobs: int | None,
        monitor: Monitor,
    ) -> list[Archive]:
        if surface_type(self.plan.goal, self.plan.rule).shares_memory:
            n_jobs = 1
        calls = [
            delayed(monitor.run)(task, self._walker(archive, monitor), argument)
            for archive, argument in jobs
        ]
        return Parallel(n_jobs=n_jobs, prefer="threads")(calls)

    def run(self, n_jobs: int | None, monitor: Monitor) -> None:
        race = self.race
        places = (np.arange(self._n_starts) + 0.5) / self._n_starts
        for share, most in zip(TUNING.round_shares, [*TUNING.most_running, None], strict=True):
            unsettled = race.unsettled
            if not unsettled:
                break
            budget = self._each_rho(share, len(unsettled))
            budgets = {rho: budget if rho in unsettled else None for rho in race.route()}
            jobs = list(zip(race.archives, places, strict=True))
            race.archives = self._in_parallel(partial(_run_round, budgets), jobs, n_jobs, monitor)
            race.pool()
            if most is not None:
                race.cut(most)
        if not self.pooled.by_rho:
            return
        if race.unsettled:
            self._trade(n_jobs, monitor)
        if self.plan.rule.pure_rules():
            self._try_one_kind(n_jobs, monitor)
        monitor.run(self._finish, monitor)
        monitor.advance()

    def _trade(self, n_jobs: int | None, monitor: Monitor) -> None:
        """Let the best at the two leading values of ρ take features from every start."""
        best = self.pooled.by_rho
        leading = sorted(best.keys() & self.race.running, key=lambda rho: (best[rho].score, rho))
        donors = [
            archive.by_rho[rho]
            for archive in self.race.archives
            for rho in leading
            if rho in archive.by_rho
        ]
        jobs = [(Archive([best[rho]]), rho) for rho in (leading * 2)[:2]]
        task = partial(_trade, self._each_rho(TUNING.pooled_share * self._n_starts, 2), donors)
        for archive in self._in_parallel(task, jobs, n_jobs, monitor):
            self.pooled.absorb(archive)

    def _try_one_kind(self, n_jobs: int | None, monitor: Monitor) -> None:
        """Also make the whole search with the more promising kind alone, so as to be no worse."""
        rules = self.plan.rule.pure_rules()

        def promise(kind: str) -> float:
            climber = self._walker(Archive(), monitor).climber(rules[kind])
            climber.grow()
            climber.shake(self._budget.share(0.2))
            return min((found.score for found in climber.archive.ranking()), default=np.inf)

        kind = monitor.run(lambda: min(rules, key=promise))
        pure = Starts(replace(self.plan, rule=rules[kind], grid=(rules[kind].rho,)))
        pure.run(n_jobs, monitor)
        for best in pure.pooled.ranking()[:1]:
            found = best._replace(rule=self.plan.rule.at(kinds=(kind,) * best.n_features))
            self.pooled.absorb(monitor.run(self.explore, self.plan, found, monitor))

    def _finish(self, monitor: Monitor) -> None:
        """Pass the best of all along the grid, then vary the winner's size."""
        walker = self._walker(self.pooled, monitor)
        walker.walk(dict.fromkeys(self.plan.grid), self.pooled.ranking()[0].rule.rho)
        best = self.pooled.ranking()[0]
        climber = walker.climber(best.rule)
        climber.adopt(best)
        climber.visit_other_sizes()

    def explore(self, plan: Plan, found: Candidate, monitor: Monitor) -> Archive:
        """Search on from these features, at their own shapes, which may be off the grid."""
        climber = self._walker(Archive(), monitor)._replace(plan=plan).climber(found.rule)
        climber.adopt(found)
        climber.grow()
        climber.shake(self._each_rho(1, len(plan.grid)))
        return climber.archive
