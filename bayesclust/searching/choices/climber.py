"""The search at one ρ for choices, with the same methods as `Climber`.

Every proposal is fitted to the choices. The best then loses features and flips members while their
own criterion falls.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from bayesclust.model import logit
from bayesclust.model.families.choice import LOGITS
from bayesclust.model.members import as_rows, canonical
from bayesclust.searching.archive import Archive
from bayesclust.searching.choices import moves
from bayesclust.searching.choices.moves import Point
from bayesclust.searching.choices.proposals import approximation, camp_approximation
from bayesclust.searching.choices.tuning import TUNING
from bayesclust.searching.compiled.climber import Climber
from bayesclust.searching.compiled.pool_climber import PoolClimber
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import Candidate


class ChoiceClimber:
    def __init__(
        self,
        plan: Plan,
        rule: Any,
        seed: np.random.SeedSequence,
        archive: Archive,
        stop: np.ndarray,
    ) -> None:
        self.plan, self.rule, self.archive, self._stop = plan, rule, archive, stop
        self._seed, self._rng, self._work = seed, np.random.default_rng(seed), 0.0
        self._trials, self._n_kept = plan.observations, plan.space.n_kept
        self._seen: set[frozenset] = set()
        kept = as_rows(plan.space.kept, plan.pairs.n_items).T.astype(bool)
        kinds = rule.kind_names[:1] * self._n_kept if rule.kind_names else None
        self._best = self._fit(rule.at(kinds=kinds), kept, 0.0)

    def _rank(self, point: Point, margin: float = 0) -> tuple[float, float]:
        return self.plan.rank(point.members, point.score - margin)

    def _beats(self, point: Point, other: Point) -> bool:
        return self._rank(point) < self._rank(other, margin=1e-4)

    def _fit(self, rule: Any, members: np.ndarray, start: Any) -> Point:
        """Fit and record the features, less any that gets no weight."""
        order, plan = np.arange(size := members.shape[1]), self.plan
        members = canonical(members, rule.sideless(size) & (order >= plan.space.n_fixed(size)))
        design = logit.offer_design(rule, members, self._trials)
        fitted = logit.solve(self._trials, design, start)
        self._work += TUNING.work_per_fit * (self._trials.questions.size + len(design)) * size
        used = np.flatnonzero(fitted.weights.any(axis=0) | (order < self._n_kept))
        if len(used) < size and not plan.fixed_size:
            return self._fit(rule.keep(used), members[:, used], fitted.weights[:, used])
        score = 2 * plan.criterion.per_sse * fitted.odds.loss
        score += moves.charges(plan, members, fitted.information)
        point = Point(np.inf if fitted.is_degenerate else float(score), rule, members, fitted)
        if point.score < np.inf and size <= plan.most_features:
            self.archive.offer(point.candidate, may_win=plan.allows(members))
        return point

    def _fit_near(self, near: Point, rule: Any, members: np.ndarray) -> Point:
        """Start from the weights that come closest to another fit's similarities."""
        rule, ends = self.rule.at(kinds=rule.kinds), self._trials.ends
        design = logit.pair_design(rule, members, *ends)
        before = logit.pair_design(near.rule, near.members, *ends)
        design -= design.mean(axis=0)
        mixing = np.linalg.lstsq(design.T @ design, design.T @ before, rcond=1e-9)[0]
        return self._fit(rule, members, (near.fitted.weights @ mixing.T).clip(0, LOGITS))

    def _without(self, point: Point, dropped: Any) -> Point:
        rest = np.delete(np.arange(point.size), dropped)
        return self._fit_near(point, point.rule.keep(rest), point.members[:, rest])

    def _changes(self, point: Point) -> Iterator[Point]:
        plan = self.plan
        if point.size > self._n_kept and not self._stop.item():
            at, rise = moves.weakest(plan, point)
            must_drop = point.score == np.inf or point.size > plan.most_features
            if must_drop or (rise < TUNING.slack * plan.per_nat and not plan.fixed_size):
                yield self._without(point, at)
            if (members := moves.flipped(plan, point)) is not None:
                yield self._fit(point.rule, members, point.fitted.weights)

    def _settle(self, point: Point) -> Point:
        for other in self._changes(point):
            if self._beats(other, point) or (point.score == np.inf and other.size < point.size):
                return self._settle(other)
        if self._beats(point, self._best):
            self._best = point
        return point

    def _climber(self, plan: Plan) -> Climber:
        kind = PoolClimber if plan.pool else Climber
        return kind(plan, self.rule, self._seed.spawn(1)[0], Archive(), self._stop)

    def _proposer(self, point: Point, found: Candidate | None = None) -> Climber:
        """A climber on the approximation around this fit, which starts from its features."""
        proposer = self._climber(approximation(self.plan, point.fitted.odds))
        proposer.adopt(found or point.candidate)
        return proposer

    def _try(self, proposer: Climber, near: Point) -> Point:
        """Fit the proposer's best new structures, and settle the best of them."""
        self._work += proposer.work
        self._seen.add(near.candidate.identity)
        by_size = proposer.archive.by_size  # where growth has not reached a fixed size yet
        ranking = proposer.archive.ranking() or [by_size[size] for size in sorted(by_size)[-1:]]
        new = (found for found in ranking if found.identity not in self._seen)
        points = []
        for found in islice(new, TUNING.n_proposals):
            self._seen.add(found.identity)
            points.append(self._fit_near(near, found.rule, found.members))
        return self._settle(min(points, key=self._rank)) if points else near

    def _with_a_camp_feature(self, point: Point) -> Point:
        """One that few sources use is faint in everyone's working values."""
        proposer = self._climber(camp_approximation(self.plan, point.fitted.odds, self._rng))
        proposer.grow()
        for _, rule, new in proposer.archive.ranking()[:1]:
            rule = rule.at(kinds=point.rule.kinds + rule.kinds) if rule.kinds else rule
            return self._settle(self._fit_near(point, rule, np.hstack([point.members, new])))
        return point

    def grow(self, most: int | None = None) -> None:
        """Add features a few at a time, each time under a new approximation."""
        most = min(most or self.plan.most_features, self.plan.most_features)
        while (point := self._best).score < np.inf and not self._stop.item():
            proposer = self._proposer(point)
            proposer.grow(min(most, point.size + TUNING.growth))
            self._try(proposer, point)
            if self._best is point or self._best.size >= most:
                break

    def extend(self, count: int) -> None:
        if (point := self._best).score < np.inf:
            proposer = self._proposer(point)
            proposer.extend(count)
            self._try(proposer, point)

    def adopt(self, found: Candidate) -> None:
        point = self._fit_near(self._best, found.rule, found.members)
        if found.rule.rho != self.rule.rho:  # the better side of a feature depends on ρ
            self._try(self._proposer(point, found), point)
        if not self._beats(self._best, point) or found.rule.rho == self.rule.rho:
            self._settle(point)
        if self.plan.fixed_size:
            self.grow()

    def _kicked(
        self, point: Point, budget: tuple[float, ...], donors: Sequence[Candidate]
    ) -> Point:
        if self._trials.by and self._rng.random() < TUNING.camps:
            return self._with_a_camp_feature(point)
        if (n_others := point.size - self._n_kept) and self._rng.random() < TUNING.drops:
            point = self._without(point, self._n_kept + self._rng.integers(n_others, size=2))
        proposer = self._proposer(point)
        proposer.grow()
        proposer.shake(budget[0], budget[1], donors)
        return self._try(proposer, point)

    def shake(
        self, kicks_per_feature: float, work: float, donors: Sequence[Candidate] = ()
    ) -> None:
        """Iterated local search, in which a kick is a short search of the approximation."""
        point, begun = self._best, self._work
        budget = tuple(np.minimum(TUNING.proposer_budget, (kicks_per_feature, work / 2)))
        for _ in range(int(np.ceil(TUNING.kicks_per_kick * kicks_per_feature * (point.size + 2)))):
            if self._stop.item() or self._work - begun > work or point.score == np.inf:
                break
            record, found = self._best, self._kicked(point, budget, donors)
            allowance = TUNING.temperature * self.plan.per_nat * self._rng.exponential()
            if self._best is not record:
                self.grow()
                point = self._best
            elif self._rank(found, allowance) < self._rank(point):
                point = found

    def visit_other_sizes(self) -> None:
        """Grow and shrink the best structure, for the record of the best at each size."""
        proposer = self._proposer(point := self._best)
        proposer.grow()
        for size, found in proposer.archive.by_size.items():
            if size > point.size and not self._stop.item():
                self._fit_near(point, found.rule, found.members)
        while point.size > max(self._n_kept, 1) and not self._stop.item():
            point = self._without(point, moves.weakest(self.plan, point)[0])
