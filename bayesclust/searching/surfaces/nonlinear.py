"""A nonlinear rule, for which no one linear rule can stand in over all the pairs.

The compiled proposals therefore only start a climb, which goes on by the rule's own `Neighbours`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.contrast import Contrast
from bayesclust.model.solution import Solution
from bayesclust.model.solvers.least_squares import LeastSquares
from bayesclust.searching.budget import Budget
from bayesclust.searching.goal import Goal
from bayesclust.searching.record import Candidate
from bayesclust.searching.surfaces import approximation
from bayesclust.searching.surfaces.neighbours import Neighbours
from bayesclust.searching.surfaces.refit import Point, RefitSurface
from bayesclust.searching.surfaces.tuning import TUNING

Move = Callable[[Neighbours], Iterator[np.ndarray]]
AT_ONE_SIZE = Neighbours.flipped, Neighbours.complemented
EVERY_MOVE = Neighbours.dropped, *AT_ONE_SIZE, Neighbours.added


class NonlinearSurface(RefitSurface):
    shares_memory = True  # threads would only queue for the GIL anyway
    kick_share = TUNING.nonlinear_kicks
    work_per_fit = TUNING.work_per_nonlinear_fit

    @classmethod
    def suits(cls, goal: Goal, rule: Rule) -> bool:
        return not rule.is_linear

    @classmethod
    def is_exact(cls, goal: Goal, rule: Rule) -> bool:
        return False  # its volumes are rough

    def __init__(
        self, goal: Goal, rule: Rule, seed: np.random.SeedSequence, stop: np.ndarray
    ) -> None:
        super().__init__(goal, rule, seed, stop)
        # Where climbs by every move have led.
        self._summits: dict[frozenset, Point] = goal.memory.setdefault(rule, {})

    def _near(self, point: Point, members: np.ndarray) -> Solution:
        """Each feature starts from the weight of its nearest in the point. A new one is light."""
        sizes = members.sum(axis=0)
        solution = self._solution(None, members[:, (sizes >= 2) & (sizes < len(members))])
        if not point.size:
            return solution
        differences = solution.members[:, :, None] ^ point.solution.members[:, None]
        nearest = differences.sum(axis=0).argmin(axis=1)
        start = point.solution.estimate.parameters[:, [*nearest, -1]] + 1e-3
        if solution.n_features > point.size:
            start[:, -2] = 0.02
        return replace(solution, start=start)

    def _fit(self, kinds: tuple[str, ...] | None, members: np.ndarray, near: Point) -> Point:
        return self._scored(self._near(near, members))

    def _better(self, point: Point, moves: Sequence[Move]) -> Point | None:
        """The first neighbour that beats the point."""
        neighbours = Neighbours(point.solution)
        may_win = self.goal.allows(point.size) and point.size <= self.goal.most_features
        for move in moves:
            for members in move(neighbours):
                solution = self._near(point, members)
                ceiling = self._ceiling(solution, point) if may_win else np.inf
                solver = solution.solver
                assert isinstance(solver, LeastSquares)
                parameters, sse = solver.solve_on_simplex(solution.rule, solution.start, ceiling)
                if sse > ceiling:
                    self._count_fit(solution)
                    continue
                other = self._scored(replace(solution, start=parameters[None]))
                if self._beats(other, point):
                    return other
        return None

    def _ceiling(self, solution: Solution, point: Point) -> float:
        """The SSE above which it would lose to the point, even with a somewhat smaller volume."""
        criterion = self.goal.criterion
        rise = criterion.per_parameter * (solution.n_features - point.size)
        rise += criterion.per_structure_nat * (
            solution.structure_cost - point.solution.structure_cost
        )
        slack = TUNING.volume_slack * self.goal.per_nat
        return point.solution.deviance + (slack - rise) / criterion.per_sse

    def _climbed(self, point: Point, moves: Sequence[Move]) -> Point:
        while not self.is_stopped:
            better = self._better(point, moves)
            if better is None:
                break
            point = better
        return point

    def _summit(self, point: Point) -> Point:
        passed = []
        while point.candidate.identity not in self._summits and not self.is_stopped:
            passed.append(point.candidate.identity)
            better = self._better(point, EVERY_MOVE)
            if better is None:
                break
            point = better
        point = self._summits.get(point.candidate.identity, point)
        self._summits.update(dict.fromkeys(passed, point))
        return point

    def _additions(self, point: Point) -> list[Point]:
        return [self._fit(None, members, point) for members in Neighbours(point.solution).added()]

    def load(self, found: Candidate) -> bool:
        known = self._summits.get(found.identity)
        self._point = known or self._summit(self._fit(None, found.members, self._point))
        return self._point.score < np.inf

    def growth(self, most: int, *, for_the_record: bool) -> Iterator[None]:
        if self._point.score == np.inf or self.size >= most:
            return
        if self.size == self._n_kept:
            self._point = self._first_summit(self._point, most)
            yield
        for _ in range(TUNING.n_additions if for_the_record else 0):
            larger = [new for new in self._additions(self._point) if self.size < new.size <= most]
            if not larger or self.is_stopped:
                return
            self._point = min(larger, key=lambda point: point.score)
            yield

    def _first_summit(self, point: Point, most: int) -> Point:
        """The best climb from the features of a linear model, at two values of its ρ."""
        summits: list[Point] = []
        for rule in approximation.linear_rule(point.solution), Contrast(self.rule.rho):
            proposer = self._climber(approximation.around(self.goal, point.solution), rule)
            proposer.grow(most)
            proposer.shake(TUNING.seed_budget)
            summits += map(self._summit, self._proposals(proposer, point, most=1))
        return min(summits or [self._summit(point)], key=self._rank)

    def grow_roughly(self, most: int) -> None:
        self._point = self._summit(self._point)

    def improve(self, *, thoroughly: bool) -> float:
        is_summit = self._summits.get(self._point.candidate.identity) is self._point
        if self._point.score < np.inf and not is_summit:
            self._point = self._climbed(self._point, AT_ONE_SIZE)
        return self._point.score

    def weakest(self) -> tuple[int, float]:
        """A climb has tried the drops that could help."""
        return self._point.weakest[0], np.inf

    def kick(self, budget: Budget, donors: Sequence[Candidate]) -> None:
        """Drop a feature, take its complement, add one, or take a proposal. Then climb again."""
        point = self._point
        choice = self.random.random()
        if choice < TUNING.proposed_kicks or point.size == self._n_kept:
            super().kick(budget, donors)
            point = self._point
        elif choice < 0.75:
            feature = self.random.randrange(self._n_kept, point.size)
            if choice < 0.5 or self.goal.space.candidates:
                point = self._without(point, [feature])
            else:
                turned = point.solution.members ^ (np.arange(point.size) == feature)
                point = self._fit(None, turned, point)
        else:
            larger = self.random.choice(self._additions(point) or [point])
            point = self._climbed(larger, [Neighbours.flipped])
        self._point = self._summit(point)
