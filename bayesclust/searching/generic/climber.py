"""The search at one ρ for a model that is not conjugate, with the same methods as `Climber`.

It starts from the contrast model's solution, and takes each change that helps once the weights are
refitted under the model itself.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from bayesclust.model.least_squares import Regression
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.contrast import Contrast
from bayesclust.searching.archive import Archive
from bayesclust.searching.compiled.climber import Climber
from bayesclust.searching.generic.neighbours import Neighbours
from bayesclust.searching.generic.tuning import TUNING
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import Candidate


class Point(NamedTuple):
    score: float
    log_det: float
    members: np.ndarray
    parameters: np.ndarray


def _inherited(members: np.ndarray, parent: Point | None) -> np.ndarray:
    """A first guess at the weights: each feature's nearest in the parent, or a small one."""
    if parent is None or not parent.members.size:
        return np.ones(members.shape[1] + 1)
    nearest = (members[:, :, None] ^ parent.members[:, None]).sum(axis=0).argmin(axis=1)
    weights = parent.parameters[[*nearest, -1]] + 1e-3
    if members.shape[1] > parent.members.shape[1]:
        weights[-2] = 0.02
    return weights


class GenericClimber:
    def __init__(
        self,
        plan: Plan,
        rule: Rule,
        seed: np.random.SeedSequence,
        archive: Archive,
        stop: np.ndarray,
    ) -> None:
        self.plan, self.rule, self.archive, self._stop = plan, rule, archive, stop
        self._seed, self._rng, self._work = seed, np.random.default_rng(seed), 0.0
        self._best = self._visit(np.zeros((plan.pairs.n_items, 0), dtype=bool))

    def _remembered(self, task: str, members: np.ndarray) -> tuple:
        return task, self.rule, members.tobytes()

    def _refit(self, members: np.ndarray, parent: Point | None) -> Point:
        """Fit the features, less any that gets no weight.

        The score is infinite if they are degenerate, or have no hope of beating their parent's.
        """
        plan, start, sizes = self.plan, _inherited(members, parent), members.sum(axis=0)
        admitted = np.flatnonzero((sizes >= 2) & (sizes < len(members)))
        distinct = {bytes(members[:, at]): at for at in admitted}
        order = [int(distinct[key]) for key in sorted(distinct)]
        members, start = members[:, order], start[[*order, -1]]
        self._work += TUNING.work_per_refit * plan.pairs.n_observed * len(start)
        if (key := self._remembered("fit", members)) in plan.memory:
            return plan.memory[key]

        ceiling = np.inf
        if parent and self._may_win(parent):
            hoped = parent.log_det - 2 * TUNING.volume_slack
            ceiling = (parent.score - self._charges(members, hoped)) / plan.criterion.per_sse
        regression, likelihood = Regression.pairwise(members, plan.pairs), plan.model.likelihood
        parameters, sse = likelihood.solve(self.rule, regression, plan.sigma, start, ceiling)
        if sse > ceiling:
            return Point(np.inf, np.nan, members, parameters)
        if not plan.fixed_size:
            kept = np.flatnonzero(parameters[:-1])
            members, regression = members[:, kept], regression.keep(kept)
            parameters = parameters[[*kept, -1]]
        log_det = 2 * self.rule.rough_log_volume(regression.basis)
        score = plan.criterion.per_sse * sse + self._charges(members, log_det)
        plan.memory[key] = Point(
            np.inf if np.isnan(log_det) else score, log_det, members, parameters
        )
        return plan.memory[key]

    def _charges(self, members: np.ndarray, log_det: float) -> float:
        criterion = self.plan.criterion
        total = sum(criterion.terms(0, members.shape[1], log_det))
        return total + criterion.per_structure_nat * self.plan.space.cost(members)

    def _may_win(self, point: Point) -> bool:
        size, most = point.members.shape[1], self.plan.most_features
        return point.score < np.inf and (size == most if self.plan.fixed_size else size <= most)

    def _visit(self, members: np.ndarray, parent: Point | None = None) -> Point:
        point = self._refit(members, parent)
        if point.score < np.inf and point.members.shape[1] <= self.plan.most_features:
            candidate = Candidate(point.score, self.rule, point.members)
            self.archive.offer(candidate, may_win=self._may_win(point))
        return point

    def _changes(self, point: Point, move: str) -> list[np.ndarray]:
        if (key := self._remembered(move, point.members)) not in self.plan.memory:
            around = Neighbours(self.plan.pairs, self.rule, point.members, point.parameters)
            self.plan.memory[key] = list(getattr(around, move)())
        return self.plan.memory[key]

    def _improvements(self, point: Point, moves: list[str]) -> Iterator[Point]:
        for members in chain.from_iterable(self._changes(point, move) for move in moves):
            if self._stop.item():
                return
            if self._rank(other := self._visit(members, point)) < self._rank(point, margin=1e-6):
                yield other

    def _rank(self, point: Point, margin: float = 0) -> tuple[float, float]:
        return self.plan.rank(point.members, point.score - margin)

    def _climb(self, members: np.ndarray) -> None:
        point = self._visit(members)
        begun, moves = point, ["dropped", "flipped", "complemented", "added"]
        while (key := self._remembered("summit", point.members)) not in self.plan.memory:
            if better := next(self._improvements(point, moves), None):
                point = better
            else:
                self.plan.memory[key] = point
        point = self._visit(self.plan.memory[key].members)
        self.plan.memory[self._remembered("summit", begun.members)] = point
        self._best = min(self._best, point, key=self._rank)

    def grow(self, most: int | None = None) -> None:
        """Climbing adds features as it goes, so only an empty structure has growing to do."""
        if self._best.members.size:
            return
        for rho in 0.5, self.rule.rho:
            found = Archive()
            climber = Climber(self.plan, Contrast(rho), self._seed, found, self._stop)
            climber.grow()
            climber.shake(*TUNING.seed_budget)
            self._climb((found.ranking() or [found.by_size[max(found.by_size)]])[0].members)

    def extend(self, count: int) -> None:
        """Climbing has already added the features that pay."""

    def adopt(self, found: Candidate) -> None:
        self._climb(found.members)

    def shake(self, kicks_per_feature: float, work: float, donors: object = ()) -> None:
        """Drop a feature, take its complement, or add one, and climb again. It does not trade."""
        begun, size = self._work, self._best.members.shape[1]
        for _ in range(round(TUNING.kicks_per_kick * kicks_per_feature * (size + 2))):
            if self._stop.item() or self._work - begun > work:
                break
            members, choice = self._best.members, self._rng.random()
            chosen = np.arange(members.shape[1]) == self._rng.integers(max(members.shape[1], 1))
            if choice < 0.4:
                self._climb(members[:, ~chosen])
            elif choice < 0.7:
                self._climb(members ^ chosen)
            elif larger := self._changes(self._best, "added"):
                point = self._visit(larger[self._rng.integers(len(larger))])
                while better := next(self._improvements(point, ["flipped"]), None):
                    point = better
                self._climb(point.members)

    def visit_other_sizes(self) -> None:
        for move, most_steps in ("added", 3), ("dropped", self._best.members.shape[1]):
            point = self._best
            for _ in range(most_steps):
                if not self._stop.item() and (changes := self._changes(point, move)):
                    point = min(map(self._visit, changes), key=lambda other: other.score)
