"""Independent starts over a grid of ρ, run in parallel and then pooled.

Each start has its own seed and walks the whole grid, there and back, handing its best structure
from each ρ to the next. Starts never see each other's structures, so the number that agree means
something, and the result does not depend on how many workers there are.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from bayesclust.models.record import Candidate
from bayesclust.models.rules.base import Rule
from bayesclust.monitor import Monitor
from bayesclust.selection.archive import Archive
from bayesclust.selection.generic.climber import GenericClimber
from bayesclust.selection.linear.climber import Climber
from bayesclust.selection.plan import Plan
from bayesclust.selection.tuning import TUNING


class Budget(NamedTuple):
    kicks_per_feature: float
    work: float

    def share(self, fraction: float) -> "Budget":
        return Budget(fraction * self.kicks_per_feature, fraction * self.work)


def new_climber(plan: Plan, rule: Rule, seed: Any, archive: Archive, monitor: Monitor) -> Any:
    climber = Climber if plan.model.is_conjugate else GenericClimber
    return climber(plan, rule, seed, archive, monitor.stop)


def run_lap(
    plan: Plan,
    route: Sequence[tuple[float, Budget | None]],
    archive: Archive,
    seed: np.random.SeedSequence,
    monitor: Monitor,
) -> Archive:
    """Visit each ρ: resume or grow a structure, try the previous ρ's best, and shake the better."""
    previous = None
    for (rho, budget), own_seed in zip(route, seed.spawn(len(route)), strict=True):
        if monitor.stopped:
            break
        own = archive.by_rho.get(rho)
        rule = plan.model.rule.at(rho=rho)
        if rule.free:
            rule = plan.with_free_shapes(rule, own or previous, own_seed)
        climber = new_climber(plan, rule, own_seed, archive, monitor)
        if own is not None:
            climber.adopt(own)
        elif previous is None or not plan.is_costly:
            climber.grow()
        if previous is not None:
            climber.adopt(previous)
        if budget is not None:
            climber.shake(*budget)
        if rule.free and (best := archive.by_rho.get(rho)):
            rule = plan.with_free_shapes(rule, best, own_seed)
            new_climber(plan, rule, own_seed, archive, monitor).adopt(best)
        previous = archive.by_rho.get(rho)
        monitor.advance()
    return archive


class Starts:
    """A search in progress. `pooled` holds all that it has found, even after an interruption."""

    def __init__(self, plan: Plan, effort: float, seed: int) -> None:
        self.plan, self.grid = plan, plan.grid
        self._effort, self._seed = effort, seed
        self._seeds = np.random.SeedSequence(seed)
        # Effort goes half into more starts and half into longer ones.
        usual = TUNING.n_costly_starts if plan.is_costly else TUNING.n_starts
        n_starts = max(2, round(usual * np.sqrt(effort)))
        self.archives = [Archive() for _ in range(n_starts)]
        self.pooled = Archive()
        work = TUNING.work_per_item * min(plan.pairs.n_items, TUNING.large)
        whole = Budget(TUNING.kicks_per_feature, work)
        # On a grid, each ρ gets help from its neighbours.
        self._budget = whole.share(effort * TUNING.n_starts / n_starts / np.sqrt(len(self.grid)))

    @property
    def n_steps(self) -> int:
        """How often a whole run advances the monitor."""
        n_searches = 2 if self.plan.model.rule.pure_rules() else 1
        return n_searches * len(self.grid) * (len(self.archives) * len(TUNING.lap_shares) + 2)

    def count_at_best(self, rho: float) -> int:
        """How many starts have reached the best score at this ρ."""
        scores = [archive.by_rho[rho].score for archive in self.archives if rho in archive.by_rho]
        best = self.pooled.by_rho[rho].score
        return sum(score <= best + 1e-6 + 1e-9 * abs(best) for score in scores)

    def _is_settled(self, rho: float) -> bool:
        """Whether going on would cost much, when half the starts already agree."""
        if not self.plan.is_large or rho not in self.pooled.by_rho:
            return False
        return 2 * self.count_at_best(rho) > max(2, len(self.archives) - 1)

    def run(self, n_jobs: int | None, monitor: Monitor) -> None:
        if not self.plan.model.is_conjugate:
            n_jobs = 1  # its starts share their refits, and threads would only queue for the GIL
        shares = TUNING.large_lap_shares if self.plan.is_large else TUNING.lap_shares
        for lap, share in enumerate(shares):
            budget = self._budget.share(share)
            route = [(rho, None if self._is_settled(rho) else budget) for rho in self.grid]
            seeds = self._seeds.spawn(len(self.archives))
            lap_of = partial(delayed(monitor.run), run_lap, self.plan)
            self.archives = Parallel(n_jobs=n_jobs, prefer="threads")(
                lap_of(route[:: (-1) ** (start + lap)], archive, seeds[start], monitor)
                for start, archive in enumerate(self.archives)
            )
            self.pool()
        if self.pooled.by_rho and self.plan.model.rule.pure_rules():
            self._try_one_kind(n_jobs, monitor)
        if self.pooled.by_rho:
            monitor.run(self._finish, monitor)

    def _try_one_kind(self, n_jobs: int | None, monitor: Monitor) -> None:
        """Also make the whole search with the more promising kind alone, so as to be no worse."""
        rules = self.plan.model.rule.pure_rules()

        def promise(kind: str) -> float:
            probe = Archive()
            climber = new_climber(self.plan, rules[kind], self._next_seed(), probe, monitor)
            climber.grow()
            climber.shake(*self._budget.share(0.2))
            return min((found.score for found in probe.ranking()), default=np.inf)

        rule = rules[kind := monitor.run(lambda: min(rules, key=promise))]
        pure = Starts(
            replace(self.plan, model=self.plan.model._replace(rule=rule), grid=(rule.rho,)),
            self._effort,
            self._seed,
        )
        pure.run(n_jobs, monitor)
        for _, _, members in pure.pooled.ranking()[:1]:
            found = Candidate(
                np.inf, self.plan.model.rule.at(kinds=(kind,) * members.shape[1]), members
            )
            self.pooled.absorb(monitor.run(self.explore, found, monitor))

    def pool(self) -> None:
        for archive in self.archives:
            self.pooled.absorb(archive)

    def _finish(self, monitor: Monitor) -> None:
        """Pass the best of all starts along the grid, then vary the winner's size."""
        for grid in self.grid, self.grid[::-1]:
            run_lap(
                self.plan, [(rho, None) for rho in grid], self.pooled, self._next_seed(), monitor
            )
        best = self.pooled.ranking()[0]
        climber = new_climber(self.plan, best.rule, self._next_seed(), self.pooled, monitor)
        climber.adopt(best)
        climber.visit_other_sizes()

    def explore(self, found: Candidate, monitor: Monitor) -> Archive:
        """Search on from these features, at their own shapes, which may be off the grid."""
        archive = Archive()
        climber = new_climber(self.plan, found.rule, self._next_seed(), archive, monitor)
        climber.adopt(found)
        climber.shake(*self._budget)
        return archive

    def _next_seed(self) -> np.random.SeedSequence:
        return self._seeds.spawn(1)[0]
