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
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, softmax, stdtrit

from bayesclust.data.observations import Observations
from bayesclust.lazy import cached_property
from bayesclust.model.solution import Solution
from bayesclust.monitor import Monitor
from bayesclust.recurrence.sampled.tuning import TUNING as SAMPLED
from bayesclust.recurrence.tuning import TUNING
from bayesclust.searching.archive import Archive
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import Candidate
from bayesclust.searching.settings import SearchSettings, rho_grid
from bayesclust.searching.tuning import TUNING as SEARCH
from bayesclust.searching.walker import Walker

Interval = tuple[float, float]
TAIL = 0.05  # on each side
LEAST_AT_AN_END = 0.015  # about a sixth of its prior, and more than one resample in a hundred


class Judgement(NamedTuple):
    """The posterior of ρ in one resample. Each array has an entry for each value of the grid."""

    as_found: np.ndarray
    searched_again: np.ndarray | None

    @property
    def likeliest(self) -> int:
        if self.searched_again is None:
            return int(self.as_found.argmax())
        return int((self.as_found + self.searched_again).argmax())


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

    @cached_property
    def _within_reach(self) -> Sequence[Candidate]:
        """With many items, some values of ρ trail by more than any resample could make up."""
        if not SAMPLED.are_many(self.winner.observations.n_items):
            return self.best_by_rho
        reach = SEARCH.hopeless * self.winner.observations.n_items
        best = min(found.score for found in self.best_by_rho)
        return [found for found in self.best_by_rho if found.score < best + reach]

    def judge(
        self, resample: Observations, number: int, seeds: np.random.SeedSequence, monitor: Monitor
    ) -> Judgement | None:
        """`number` is its place in its chain. None if the chain can afford to judge no more."""
        n_judged, n_searched = _affordable(resample.n_items)
        if number >= n_judged:
            return None
        winner = self.winner
        if winner.observations.by is None:
            resample = resample.together()
        sigma = winner.sigma * winner.observations.noise_ratio(resample)
        plan = Plan.of(resample, self.settings, sigma, winner.space)
        lucks = {}
        as_found = {}
        fitted: dict[bytes, Solution] = {}  # neighbouring values often have the same features
        for found in self._within_reach:
            fresh = plan.goal.solution(found.rule, found.members)
            refitted = fitted.setdefault(found.members.tobytes(), fresh).with_rule(found.rule)
            # Once for this resample's luck, and once for that of the sample itself.
            lucks[found.rule.rho] = 2 * self._gain_by_refitting(refitted) * plan.goal.per_nat
            as_found[found.rule.rho] = plan.goal.score(refitted) + lucks[found.rule.rho]

        if number >= n_searched:
            return Judgement(self._posterior(as_found, plan), None)
        by_rho = self._search_again(Walker(plan, Archive(), seeds, monitor), as_found)
        searched = {rho: by_rho[rho].score + lucks[rho] for rho in by_rho if rho in lucks}
        return Judgement(self._posterior(as_found, plan), self._posterior(searched, plan))

    def _search_again(self, walker: Walker, scores: dict[float, float]) -> dict[float, Candidate]:
        """From every structure or, where that is costly, from those that suit the resample best."""
        plan = walker.plan
        starts = self._within_reach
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

    def interval(self, judgements: Sequence[Judgement], n_people: float | None) -> Interval | None:
        """None if the search was not free to judge every ρ."""
        if not self.is_fair:
            return None
        tail = TAIL
        if n_people is not None:
            # Resamples of a few people lie too close together (Hesterberg, 2015).
            freedom = max(n_people - 1, 1)
            tail = ndtr(stdtrit(freedom, TAIL) * np.sqrt(1 + 1 / freedom))
        as_found = np.mean([own.as_found for own in judgements], axis=0)
        searched = [own.searched_again for own in judgements if own.searched_again is not None]
        return grid_interval(self.grid, as_found + np.mean(searched, axis=0), tail)


def _affordable(n_items: int) -> tuple[float, float]:
    """How many of a chain's resamples judge ρ, and how many of those are searched again."""
    if SAMPLED.are_many(n_items):
        return SAMPLED.n_judged_for_rho, SAMPLED.n_searched_for_rho
    if n_items <= TUNING.few_items:  # each posterior is broad, so a few show their mean
        return np.inf, TUNING.n_searched_for_rho
    return np.inf, np.inf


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
