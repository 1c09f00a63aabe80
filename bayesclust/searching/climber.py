"""The search at one ρ: grow a structure as the paper does, then keep shaking it.

Shaking is iterated local search. Kick the structure, polish it, and go on from the result if it is
not much worse, for a "much" that shrinks as the budget runs out. The climber decides which moves to
make and what to keep. Its `Surface` makes them, and scores the result.
"""

from collections.abc import Sequence

import numpy as np

from bayesclust.searching.archive import Archive
from bayesclust.searching.budget import Budget
from bayesclust.searching.record import Candidate
from bayesclust.searching.surface import Surface
from bayesclust.searching.tuning import TUNING


class Climber:
    """Moves over a surface, remembers the best structure met, and offers all to an archive."""

    def __init__(self, surface: Surface, archive: Archive) -> None:
        self.surface = surface
        self.archive = archive
        self.goal = surface.goal
        has_kinds = bool(surface.rule.kind_names)
        self._acceptance = TUNING.acceptance_with_kinds if has_kinds else TUNING.acceptance
        self._best_score = np.inf
        self._best = surface.save()
        self._polish(thoroughly=True)

    def _polish(self, *, thoroughly: bool) -> tuple[float, bool]:
        """Improve and record the structure. Return its score, and whether it may be the answer."""
        surface = self.surface
        score = surface.improve(thoroughly=thoroughly)
        if surface.size > self.goal.most_features or score == np.inf:
            return score, False
        # A feature without weight is no feature, though a tiny det G can make the GCC favour it.
        if not self.goal.is_size_fixed and surface.has_idle_feature:
            return score, False
        may_win = self.goal.allows(surface.size)
        if self.archive.might_keep(score, surface.rule.rho, surface.size):
            self.archive.offer(surface.candidate(score), may_win=may_win)
        if may_win and score < self._best_score - surface.tolerance:
            self._best_score = score
            self._best = surface.save()
        return score, may_win

    def _settle(self, *, thoroughly: bool) -> float:
        """Polish, and drop features while that helps. Return infinity if the result may not win."""
        goal = self.goal
        fewest = goal.most_features if goal.is_size_fixed else goal.space.n_kept
        score, may_win = self._polish(thoroughly=thoroughly)
        while score < np.inf and self.surface.size > fewest:
            feature, score_without = self.surface.weakest()
            if may_win and score_without >= score:
                break
            self.surface.drop(feature)
            score, may_win = self._polish(thoroughly=thoroughly)
        return score if may_win else np.inf

    def grow(self, most: int | None = None, *, for_the_record: bool = False) -> None:
        """Add features until the score is a margin above the best seen, or there are `most`."""
        goal = self.goal
        most = goal.most_features if most is None else min(most, goal.most_features)
        for _ in self.surface.growth(most, for_the_record=for_the_record):
            score, _ = self._polish(thoroughly=not goal.is_large)
            if not goal.is_size_fixed and score > self._best_score + goal.stop_margin:
                break

    def extend(self, count: int) -> None:
        """Add up to so many features, and polish only once: a rough growth, at far less cost."""
        self.surface.grow_roughly(min(self.surface.size + count, self.goal.most_features))
        self._settle(thoroughly=False)

    def adopt(self, found: Candidate) -> None:
        """Try a structure from elsewhere, less any feature that is degenerate at this ρ."""
        if not self.surface.load(found):
            self.surface.restore(self._best)
        self._settle(thoroughly=not self.goal.is_large)
        if self.goal.is_size_fixed:
            self.grow()

    def visit_other_sizes(self) -> None:
        """Grow and shrink the best structure, for the record of the best at each size."""
        surface = self.surface
        surface.restore(self._best)
        self.grow(for_the_record=True)
        surface.restore(self._best)
        self._polish(thoroughly=True)
        while surface.size > max(self.goal.space.n_kept, 1) and not surface.is_stopped:
            surface.drop(surface.weakest()[0])
            self._polish(thoroughly=True)

    def shake(self, budget: Budget, donors: Sequence[Candidate] = ()) -> None:
        """Search on from the best structure, until either part of the budget is spent."""
        surface = self.surface
        score = self._best_score
        current = self._best
        work_before = surface.work
        n_kicks = 0
        leads_to: dict[int, float] = {}
        while score < np.inf and not surface.is_stopped:
            surface.restore(current)
            most_kicks = surface.kick_share * budget.kicks_per_feature * (surface.size + 2)
            spent = max(n_kicks / most_kicks, (surface.work - work_before) / budget.work)
            if spent >= 1:
                break
            n_kicks += 1
            record = self._best_score
            unit = surface.misfit_per_row()
            surface.kick(budget, donors)

            hot, cold = self._acceptance.temperatures
            temperature = unit * (hot + spent * (cold - hot))
            threshold = score + temperature * surface.random.expovariate(1)
            landed = self._land(score, threshold, unit, leads_to)
            if self._best_score < record:
                self.grow()
                score = self._best_score
                current = self._best
            elif landed < threshold:
                score = landed
                current = surface.save()

    def _land(
        self, score: float, threshold: float, unit: float, leads_to: dict[int, float]
    ) -> float:
        """Settle a kicked structure, unless a quick polish shows that it would not be accepted."""
        surface = self.surface
        rough = surface.improve(thoroughly=False)
        if rough == np.inf or abs(rough - score) < surface.tolerance:
            return np.inf
        hopeless = threshold + unit * self._acceptance.hopeless_margin
        if surface.size > self.goal.space.n_kept and min(rough, surface.weakest()[1]) > hopeless:
            return np.inf
        # Kicks keep landing on the same structures, and where those lead is already known.
        landing = round(rough / surface.tolerance)
        known = leads_to.get(landing, -np.inf)
        if known >= threshold or abs(known - score) < surface.tolerance:
            return np.inf
        leads_to[landing] = self._settle(thoroughly=True)
        return leads_to[landing]
