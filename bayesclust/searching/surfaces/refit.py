"""Any model: a compiled surface proposes on its quadratic approximation, and a fit judges."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from random import Random

import numpy as np

from bayesclust.lazy import cached_property
from bayesclust.model.identification import ordinary_jacobian, redundant_features
from bayesclust.model.members import as_members, canonical
from bayesclust.model.rules.base import Rule
from bayesclust.model.solution import Solution
from bayesclust.searching.archive import Archive
from bayesclust.searching.budget import Budget
from bayesclust.searching.climber import Climber
from bayesclust.searching.goal import Goal
from bayesclust.searching.record import Candidate
from bayesclust.searching.surface import Surface
from bayesclust.searching.surfaces import approximation, estimates
from bayesclust.searching.surfaces.candidates import CandidateSurface
from bayesclust.searching.surfaces.pooled import PooledSurface
from bayesclust.searching.surfaces.tuning import TUNING


@dataclass(frozen=True, eq=False)
class Point:
    goal: Goal
    solution: Solution
    score: float

    @cached_property
    def weakest(self) -> tuple[int, float]:
        """The feature that would be missed least, and about how far the score rises without it."""
        charges = self.score - self.goal.criterion.per_sse * self.solution.deviance
        return estimates.weakest(self.goal, self.solution, charges)

    @property
    def size(self) -> int:
        return self.solution.n_features

    @property
    def candidate(self) -> Candidate:
        return Candidate(self.score, self.solution.rule, self.solution.members)


class RefitSurface(Surface[Point]):
    is_compiled = False
    kick_share = TUNING.refit_kicks
    work_per_fit = TUNING.work_per_fit

    @classmethod
    def suits(cls, goal: Goal, rule: Rule) -> bool:
        return True

    def __init__(
        self, goal: Goal, rule: Rule, seed: np.random.SeedSequence, stop: np.ndarray
    ) -> None:
        self.goal = goal
        self.rule = rule
        self.stop = stop
        self.tolerance = 1e-4  # of an iterative fit
        self.random = Random(int(seed.generate_state(1)[0]))
        self._seed = seed
        self._work = 0.0
        self._seen: set[frozenset] = set()
        self._polished: set[frozenset] = set()  # no flip helps these
        self._n_kept = goal.space.n_kept
        kept = as_members(goal.space.kept, goal.observations.n_items)
        kinds = rule.kind_names[:1] * self._n_kept if rule.kind_names else None
        self._point = self._scored(self._solution(kinds, kept))

    # Exact fits

    def _solution(self, kinds: tuple[str, ...] | None, members: np.ndarray) -> Solution:
        rule = self.rule.at(kinds=kinds, free=())
        size = members.shape[1]
        may_turn = np.arange(size) >= self.goal.space.n_fixed(size)
        return self.goal.solution(rule, canonical(members, rule.sideless(size) & may_turn))

    def _fit(self, kinds: tuple[str, ...] | None, members: np.ndarray, near: Point) -> Point:
        solution = self._solution(kinds, members)
        return self._scored(
            replace(solution, start=estimates.nearest_weights(solution, near.solution))
        )

    def _count_fit(self, solution: Solution) -> None:
        self._work += self.work_per_fit * solution.observations.n_terms * solution.n_features

    def _scored(self, solution: Solution) -> Point:
        """Less any feature that gets no weight, or that adds nothing to the others."""
        self._count_fit(solution)
        is_kept = np.arange(solution.n_features) < self._n_kept
        is_used = is_kept | solution.estimate.parameters[:, :-1].any(axis=0)
        if not is_used.all() and not self.goal.is_size_fixed:
            return self._scored(solution.keep(np.flatnonzero(is_used)))
        charges = estimates.charges(self.goal, solution, solution.estimate)
        if not np.isnan(charges):
            return Point(
                self.goal, solution, self.goal.criterion.per_sse * solution.deviance + charges
            )
        columns = ordinary_jacobian(
            solution.rule, solution.solver.basis, (), solution.family.has_constant
        )
        is_redundant = redundant_features(columns, solution.n_features)
        if is_redundant.any() and not is_redundant[is_kept].any():
            return self._scored(solution.keep(np.flatnonzero(~is_redundant)))
        return Point(self.goal, solution, np.inf)

    def _without(self, point: Point, features: Sequence[int]) -> Point:
        return self._scored(point.solution.keep(np.delete(np.arange(point.size), features)))

    def _rank(self, point: Point) -> tuple[float, float]:
        return self.goal.rank(point.size, point.score)

    def _beats(self, point: Point, other: Point) -> bool:
        return self._rank(point) < self.goal.rank(other.size, other.score - self.tolerance)

    def _pruned(self, point: Point, fewest: int) -> Point:
        """Without the features that only the approximation thought worth their cost."""
        while point.size > fewest and point.score < np.inf and not self.goal.is_size_fixed:
            feature, rise = point.weakest
            if rise >= TUNING.drop_slack * self.goal.per_nat or self.is_stopped:
                break
            fewer = self._without(point, [feature])
            if not self._beats(fewer, point):
                break
            point = fewer
        return point

    # Proposals

    def _climber(self, goal: Goal, rule: Rule) -> Climber:
        surface = CandidateSurface if goal.space.candidates else PooledSurface
        return Climber(surface(goal, rule, self._seed.spawn(1)[0], self.stop), Archive())

    def _proposer(self, point: Point, found: Candidate | None = None) -> Climber:
        """A climber on the approximation around this fit, which starts from its features."""
        rule = approximation.linear_rule(point.solution)
        proposer = self._climber(approximation.around(self.goal, point.solution), rule)
        proposer.adopt(found or point.candidate)
        return proposer

    def _proposals(
        self, proposer: Climber, near: Point, fewest: int = 0, most: int = TUNING.n_proposals
    ) -> list[Point]:
        """The proposer's best new structures, fitted. All but the `fewest` must show promise."""
        self._work += proposer.surface.work
        self._seen.add(near.candidate.identity)
        leaders = proposer.archive.leaders()
        points: list[Point] = []
        for found in leaders:
            lag = (found.score - leaders[0].score) / self.goal.per_nat
            is_hopeless = lag > TUNING.proposal_margin and len(points) >= fewest
            if is_hopeless or len(points) == most:
                break
            if found.identity not in self._seen:
                self._seen.add(found.identity)
                points.append(self._fit(found.rule.kinds, found.members, near))
        return points

    # The surface

    @property
    def size(self) -> int:
        return self._point.size

    @property
    def work(self) -> float:
        return self._work

    @property
    def has_idle_feature(self) -> bool:
        return False

    def save(self) -> Point:
        return self._point

    def restore(self, saved: Point) -> None:
        self._point = saved

    def candidate(self, score: float) -> Candidate:
        solution = self._point.solution
        return Candidate(score, self.rule.at(kinds=solution.rule.kinds), solution.members)

    def load(self, found: Candidate) -> bool:
        point = self._fit(found.rule.kinds, found.members, self._point)
        if found.rule.rho != self.rule.rho and point.score < np.inf:
            turned = self._proposals(self._proposer(point, found), point, most=1)
            point = min([point, *turned], key=self._rank)
        self._point = self._pruned(point, self._n_kept)
        return point.score < np.inf

    def growth(self, most: int, *, for_the_record: bool) -> Iterator[None]:
        """A few features at a time, each time under a new approximation."""
        while self.size < most and self._point.score < np.inf and not self.is_stopped:
            point = self._point
            proposer = self._proposer(point)
            proposer.grow(min(most, point.size + TUNING.growth))
            must_grow = for_the_record or self.goal.is_size_fixed
            proposals = self._proposals(proposer, point, fewest=int(must_grow), most=1)
            steps = [new for new in proposals if new.size > point.size or self._beats(new, point)]
            if not steps:
                return
            best = min(steps, key=self._rank)
            if self._beats(best, point):
                self._point = self._pruned(best, self._n_kept)
            else:
                self._point = self._pruned(best, point.size + 1)
            yield

    def grow_roughly(self, most: int) -> None:
        point = self._point
        if point.score < np.inf:
            proposer = self._proposer(point)
            proposer.extend(most - point.size)
            best = min(self._proposals(proposer, point), key=self._rank, default=point)
            self._point = self._pruned(best, self._n_kept)

    def drop(self, feature: int) -> None:
        self._point = self._without(self._point, [feature])

    def weakest(self) -> tuple[int, float]:
        feature, rise = self._point.weakest
        return feature, self._point.score + rise

    def misfit_per_row(self) -> float:
        solution = self._point.solution
        return (
            2 * self.goal.criterion.per_sse * solution.deviance / solution.observations.n_observed
        )

    def improve(self, *, thoroughly: bool) -> float:
        point = self._point
        while point.score < np.inf and not self.is_stopped:
            identity = point.candidate.identity
            if identity in self._polished:
                break
            members = estimates.flipped(self.goal, point.solution)
            flipped = point
            if members is not None:
                solution = self._solution(point.solution.rule.kinds, members)
                flipped = self._scored(replace(solution, start=point.solution.estimate.parameters))
            if self._beats(flipped, point):
                point = flipped
            else:
                self._polished.add(identity)
        self._point = point
        return point.score

    def kick(self, budget: Budget, donors: Sequence[Candidate]) -> None:
        """A short search of the approximation, perhaps after some features are dropped."""
        point = self._point
        n_sources = len(self.goal.observations.names)
        if n_sources > 1 and self.random.random() < TUNING.camp_share:
            self._point = self._pruned(self._with_a_camp_feature(point), self._n_kept)
            return
        if point.size > self._n_kept and self.random.random() < TUNING.refit_drops:
            point = self._without(point, self.random.choices(range(self._n_kept, point.size), k=2))
        proposer = self._proposer(point)
        proposer.grow()
        most = TUNING.proposer_budget
        kicks = min(budget.kicks_per_feature, most.kicks_per_feature)
        proposer.shake(Budget(kicks, min(budget.work / 2, most.work)), donors)
        best = min(self._proposals(proposer, point), key=self._rank, default=point)
        self._point = self._pruned(best, self._n_kept)

    def _with_a_camp_feature(self, point: Point) -> Point:
        """One that few sources use is faint in everyone's working values."""
        source = self.random.randrange(len(self.goal.observations.names))
        proposer = self._climber(
            approximation.of_camp(self.goal, point.solution, source), point.solution.rule
        )
        proposer.grow()
        present = {bytes(column) for column in point.solution.members.T}
        unused = (new for new in proposer.archive.ranking() if bytes(new.members.T) not in present)
        for new in islice(unused, 1):
            kinds = new.rule.kinds and (*(point.solution.rule.kinds or ()), *new.rule.kinds)
            return self._fit(kinds, np.hstack([point.solution.members, new.members]), point)
        return point
