"""Which values of ρ the data allow, whatever the features are and whoever is tested.

In each resample, the scores of the best structure at each ρ give a posterior over the grid, and the
interval comes from the mean of those posteriors. Such a *bagged* posterior stays honest where the
model is only roughly true (Huggins and Miller, 2023).

A sample can differ from its population in a way that suits one ρ, as misplaced cards do. So a
structure gets no credit for fitting a resample's weights. Searching again shows what other features
would say, but it fits that luck too, so the structures as they were first found count as much.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, softmax, stdtrit

from bayesclust.data.observations import Observations
from bayesclust.lazy import cached_property
from bayesclust.model.solution import Solution
from bayesclust.monitor import Monitor
from bayesclust.recurrence.tuning import TUNING
from bayesclust.searching.archive import Archive
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import Candidate
from bayesclust.searching.settings import SearchSettings, rho_grid
from bayesclust.searching.walker import Walker

Interval = tuple[float, float]
TAIL = 0.05  # on each side
LEAST_AT_AN_END = 0.015  # about a sixth of its prior, and more than one resample in a hundred


@dataclass(frozen=True, eq=False)
class RhoSearch:
    """What a search of all the data found along its grid, from which the resamples go on."""

    winner: Solution  # it gives σ, and the features that are allowed
    settings: SearchSettings
    best_by_rho: Sequence[Candidate]

    @property
    def grid(self) -> tuple[float, ...]:
        return rho_grid(self.settings)

    @property
    def is_fair(self) -> bool:
        """Whether the grid spans ρ's range, and there was room for the features that it needs."""
        whole = self.winner.rule.grid
        if min(self.grid) > min(whole) or max(self.grid) < max(whole):
            return False
        settings = self.settings
        return settings.n_features is None and self.winner.n_features != settings.max_features

    def probabilities(
        self, resample: Observations, seeds: np.random.SeedSequence, monitor: Monitor
    ) -> np.ndarray:
        """(len(grid),): the posterior of ρ in this resample."""
        winner = self.winner
        if winner.observations.by is None:
            resample = resample.together()
        sigma = winner.sigma * winner.observations.noise_ratio(resample)
        plan = Plan.of(resample, self.settings, sigma, winner.space)
        lucks = {}
        as_found = {}
        for found in self.best_by_rho:
            refitted = plan.goal.solution(found.rule, found.members)
            # Once for this resample's luck, and once for that of the sample itself.
            lucks[found.rule.rho] = 2 * self._gain_by_refitting(refitted) * plan.goal.per_nat
            as_found[found.rule.rho] = plan.goal.score(refitted) + lucks[found.rule.rho]

        by_rho = self._search_again(Walker(plan, Archive(), seeds, monitor), as_found)
        searched = {rho: by_rho[rho].score + lucks[rho] for rho in by_rho if rho in lucks}
        return (self._posterior(as_found, plan) + self._posterior(searched, plan)) / 2

    def _search_again(self, walker: Walker, scores: dict[float, float]) -> dict[float, Candidate]:
        """From every structure or, where that is costly, from those that suit the resample best."""
        plan = walker.plan
        starts = self.best_by_rho
        if plan.is_costly:
            scored = [found for found in starts if np.isfinite(scores[found.rule.rho])]
            starts = sorted(scored, key=lambda found: scores[found.rule.rho])
            starts = starts[: TUNING.n_costly_rhos]
        for found in starts:
            climber = walker.climber(found.rule)
            if plan.goal.space.kept == self.winner.space.kept:  # or one has lost its pairs
                climber.adopt(found)
            climber.grow()
        by_rho = walker.archive.by_rho
        if by_rho and plan.is_costly:
            walker.slide(min(by_rho, key=lambda rho: by_rho[rho].score))
        return by_rho

    def _posterior(self, scores: dict[float, float], plan: Plan) -> np.ndarray:
        """Along the grid. It is flat if the resample gave no score at all."""
        along = np.array([scores.get(self._nearest_searched(rho), np.inf) for rho in self.grid])
        is_scored = np.isfinite(along)
        if not is_scored.any():
            return np.full(len(along), 1 / len(along))
        return softmax(np.where(is_scored, -along / plan.goal.per_nat, -np.inf))

    def _nearest_searched(self, rho: float) -> float:
        """Kept features may be degenerate at a value, which says nothing against it."""
        return min(self._parameters, key=lambda searched: abs(searched - rho))

    @cached_property
    def _parameters(self) -> dict[float, np.ndarray]:
        """Those of the best structure at each ρ, in all the data."""
        return {
            found.rule.rho: replace(
                self.winner, rule=found.rule, members=found.members, start=None
            ).parameters
            for found in self.best_by_rho
        }

    def _gain_by_refitting(self, refitted: Solution) -> float:
        """In nats: how much better a resample suits its own weights than those of all the data."""
        if refitted.observations.by is not None:
            return 0.0  # each source has its own already
        rule = refitted.rule
        information = refitted.solver.curvature(rule, refitted.estimate, ()).information[0]
        shift = refitted.parameters - self._parameters[rule.rho]
        return float(shift @ information @ shift) / (2 * refitted.sigma**2)

    def interval(self, probabilities: np.ndarray, n_people: float | None) -> Interval | None:
        """From (n_resamples, len(grid)). None if the search was not free to judge every ρ."""
        if not self.is_fair:
            return None
        tail = TAIL
        if n_people is not None:
            # Resamples of a few people lie too close together (Hesterberg, 2015).
            freedom = max(n_people - 1, 1)
            tail = ndtr(stdtrit(freedom, TAIL) * np.sqrt(1 + 1 / freedom))
        return grid_interval(self.grid, probabilities.mean(axis=0), tail)


def cell_edges(grid: Sequence[float]) -> np.ndarray:
    """Each value of a rising grid stands for every ρ that is nearer to it than to another."""
    middles = (np.array(grid[1:]) + grid[:-1]) / 2
    return np.concatenate([[0], middles, [1]]).round(10)


def grid_interval(grid: Sequence[float], probabilities: np.ndarray, tail: float = TAIL) -> Interval:
    """The fewest whole cells that leave at most `tail` on each side.

    An end of the range is all tail, so that alone would rule it out on next to no evidence.
    """
    edges = cell_edges(sorted(grid))
    rising = probabilities[np.argsort(grid)] / probabilities.sum()
    first, last = np.searchsorted(rising.cumsum(), [tail, 1 - tail])
    lower = 0.0 if rising[0] >= LEAST_AT_AN_END else float(edges[first])
    upper = 1.0 if rising[-1] >= LEAST_AT_AN_END else float(edges[last + 1])
    return lower, upper
