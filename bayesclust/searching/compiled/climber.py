"""The search at one ρ: grow a structure as the paper does, then keep shaking it.

Shaking is iterated local search. Kick the structure, anneal and polish it, and go on from the
result if it is not much worse, for a "much" that shrinks as the budget runs out. Budgets count
kicks and arithmetic, never seconds, so a seed gives the same result on a slow or a busy machine.
"""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesclust.model.members import as_rows, canonical
from bayesclust.searching.archive import Archive
from bayesclust.searching.compiled import annealing, moves, scoring
from bayesclust.searching.compiled.state import Objective, Structure, Workspace, bind
from bayesclust.searching.compiled.trading import traded
from bayesclust.searching.compiled.tuning import TUNING, Annealing
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import Candidate


class Climber:
    """Holds one structure, which the kernels change in place, and the best that it has been."""

    def __init__(
        self,
        plan: Plan,
        rule: Any,
        seed: np.random.SeedSequence,
        archive: Archive,
        stop: np.ndarray,
    ) -> None:
        self.plan, self.rule, self.archive = plan, rule, archive
        kernel_seed, own_seed = seed.spawn(2)
        # A tenth of the cost of NumPy's single draws, and this loop holds the GIL.
        self._random = random.Random(int(own_seed.generate_state(1)[0]))
        objective = Objective.of(plan.sums, rule, plan.pooled_criterion, plan.space)
        # One row to spare, so that a full structure can take a feature before it gives one up.
        self._structure, self._bytes = Structure.constant_only(plan.sums, plan.most_features + 1)
        self._space = Workspace.of(self._structure, kernel_seed, stop)
        self._state = bind(plan.sums, objective, self._structure, self._space)
        self._tolerance, self._n_kinds = objective.tolerance, len(objective.shares)
        self._acceptance = TUNING.acceptance_with_kinds if self._n_kinds > 1 else TUNING.acceptance
        self._has_sideless = objective.size_costs[1] < np.inf
        self._kept, self._n_kept = as_rows(plan.space.kept, plan.pairs.n_items), objective.n_kept
        moves.load(self._state, self._kept, np.zeros(self._n_kept, dtype=np.uint8))
        self._best_score, self._best = np.inf, self._bytes.copy()
        self._prepare(objective)
        self._choose_kept_kinds()
        self._polish()

    def _prepare(self, objective: Objective) -> None:
        """Set up whatever else `_improve` needs."""

    def _improve(self, tabu_steps: int) -> float:
        """Flip members while that helps. Set `parameters` and `scores_without`, and score it."""
        return moves.polish(self._state, tabu_steps)

    @property
    def _size(self) -> int:
        return self._structure.n_rows.item() - 1

    @property
    def _n_others(self) -> int:
        return max(self._size - self._n_kept, 0)

    @property
    def _holds_kept(self) -> bool:
        """False if loading left one out, for being degenerate at this ρ or with these kinds."""
        first = self._structure.members[1 : 1 + min(self._size, self._n_kept)]
        return not self._n_kept or np.array_equal(first, self._kept)

    @property
    def work(self) -> float:
        return self._space.work.item()

    @property
    def _stopped(self) -> bool:
        return bool(self._space.stop.item())

    @property
    def _pair_score(self) -> float:
        """Twice the misfit per pair of the structure last scored: 1 for a GCC with the right σ."""
        sse = self._space.tableau.item(self._size + 1, self._size + 1)
        return 2 * self.plan.pooled_criterion.per_sse * max(sse, 0) / self.plan.pairs.n_observed

    @property
    def _annealing(self) -> Annealing:
        is_few = self._size * self.plan.pairs.n_items < TUNING.few_memberships
        return TUNING.annealing_if_few if is_few else TUNING.annealing

    def _any_row(self, *, or_kept: bool = False) -> int:
        skipped = 0 if or_kept else self._n_kept
        return 1 + skipped + int((self._size - skipped) * self._random.random())

    def _weakest_row(self) -> tuple[int, float]:
        """The feature that the structure last polished would miss least, and its score without."""
        without = self._space.scores_without[1 + self._n_kept : self._size + 1]
        at = int(without.argmin())
        return 1 + self._n_kept + at, without.item(at)

    def _any_kind(self) -> int:
        return self._random.randrange(self._n_kinds) if self._n_kinds > 1 else 0

    def _add(self) -> bool:
        return moves.add_feature(self._state, self._any_kind(), TUNING.seeds_per_feature)

    def _add_best(self, kinds: list[int]) -> bool:
        if len(kinds) == 1:
            return moves.add_feature(self._state, kinds[0], TUNING.seeds_per_feature)
        before, results = self._bytes.copy(), []
        for kind in kinds:
            if moves.add_feature(self._state, kind, TUNING.seeds_per_feature):
                results.append((scoring.exact_score(self._state), kind, self._bytes.copy()))
                self._bytes[:] = before
        if results:
            self._bytes[:] = min(results)[-1]
        return bool(results)

    def _polish(self, tabu_steps: int = TUNING.tabu_steps) -> tuple[float, bool]:
        """Improve and record the structure. Return its score, and whether it may be the answer."""
        if not self._holds_kept:
            return np.inf, False
        score, size, plan = self._improve(tabu_steps), self._size, self.plan
        if size > plan.most_features or score == np.inf:
            return score, False
        # A feature without weight is no feature, though a tiny det G can make the GCC favour it.
        if not plan.fixed_size and not self._space.parameters[1 + self._n_kept : size + 1].all():
            return score, False
        may_win = not plan.fixed_size or size == plan.most_features
        if self.archive.might_keep(score, self.rule.rho, size):
            self.archive.offer(self._candidate(score), may_win=may_win)
        if may_win and score < self._best_score - self._tolerance:
            self._best_score, self._best = score, self._bytes.copy()
        return score, may_win

    def _candidate(self, score: float) -> Candidate:
        rule, rows = self.rule, slice(1, self._size + 1)
        members = self._structure.members[rows].T.astype(bool)
        if rule.kind_names:
            rule = rule.at(kinds=tuple(rule.kind_names[at] for at in self._structure.kinds[rows]))
        if self._has_sideless:
            may_turn = np.arange(self._size) >= self.plan.space.n_fixed(self._size)
            members = canonical(members, rule.sideless(self._size) & may_turn)
        return Candidate(score, rule, members)

    def _settle(self, tabu_steps: int) -> float:
        """Polish, and drop features while that helps. Return infinity if the result may not win."""
        score, may_win = self._polish(tabu_steps)
        fewest = self.plan.most_features if self.plan.fixed_size else self._n_kept
        while score < np.inf and self._size > fewest:
            row, score_without = self._weakest_row()
            if may_win and score_without >= score:
                break
            moves.drop(self._state, row)
            score, may_win = self._polish(tabu_steps)
        return score if may_win else np.inf

    def grow(self, most: int | None = None) -> None:
        """Add features until the score is a margin above the best seen, or there are `most`."""
        if not self._holds_kept:
            return
        kinds, plan = list(range(self._n_kinds)), self.plan
        most = plan.most_features if most is None else min(most, plan.most_features)
        # One kind tends to win the first rounds, and to keep the other out from then on.
        if self._n_kinds > 1 and not self._n_others and self._random.random() < 2 / 3:
            kinds = [self._any_kind()]
        while self._size < most and not self._stopped and self._add_best(kinds):
            score, _ = self._polish(TUNING.tabu_steps * (not plan.is_large))
            if not plan.fixed_size and score > self._best_score + plan.stop_margin:
                break

    def extend(self, count: int) -> None:
        """Add up to so many features, and polish only once: a rough growth, at far less cost."""
        kinds, most = list(range(self._n_kinds)), min(self._size + count, self.plan.most_features)
        while self._size < most and not self._stopped and self._add_best(kinds):
            pass
        self._settle(0)

    def _rows_of(self, found: Candidate) -> tuple[np.ndarray, np.ndarray]:
        kinds = [self.rule.kind_names.index(kind) for kind in found.rule.kinds or ()]
        patterns = found.members.T.astype(np.uint8, order="C")
        return patterns, np.array(kinds or [0] * len(patterns), dtype=np.uint8)

    def _own_rows(self) -> tuple[np.ndarray, np.ndarray]:
        rows = slice(1, self._size + 1)
        return self._structure.members[rows].copy(), self._structure.kinds[rows].copy()

    def _try_complements(self) -> None:
        moves.try_complements(self._state)  # the better side of a feature depends on ρ

    def adopt(self, found: Candidate) -> None:
        """Try a structure from elsewhere, less any feature that is degenerate at this ρ."""
        moves.load(self._state, *self._rows_of(found))
        if not self._holds_kept:
            self._bytes[:] = self._best
        elif found.rule.rho != self.rule.rho:
            self._try_complements()
        self._settle(TUNING.tabu_steps * (not self.plan.is_large))
        if self.plan.fixed_size:
            self.grow()

    def visit_other_sizes(self) -> None:
        """Grow and shrink the best structure, for the record of the best at each size."""
        self._bytes[:] = self._best
        self.grow()
        self._bytes[:] = self._best
        self._polish()
        while self._size > max(self._n_kept, 1) and not self._stopped:
            moves.drop(self._state, self._weakest_row()[0])
            self._polish()

    def shake(
        self, kicks_per_feature: float, work: float, donors: Sequence[Candidate] = ()
    ) -> None:
        """Search on from the best structure, until either budget is spent."""
        score, current = self._best_score, self._best
        begun, annealed, kicks = self.work, 0.0, 0
        matrix = None
        leads_to: dict[int, float] = {}
        while score < np.inf and not self._stopped:
            self._bytes[:] = current
            done = self.work - begun
            if (spent := max(kicks / (kicks_per_feature * (self._size + 2)), done / work)) >= 1:
                break
            kicks += 1
            scoring.exact_score(self._state)
            unit, record = self._pair_score, self._best_score
            if matrix is None:
                matrix = self._balanced_matrix()
            if donors and self._random.random() < TUNING.trades:
                self._trade(self._random.choice(donors))
            else:
                self._kick()
                if annealed <= self._annealing.share * done and self._size > 1 and self._n_others:
                    annealed += self._anneal(matrix, unit)
            hot, cold = self._acceptance.temperatures
            threshold = score + unit * (hot + spent * (cold - hot)) * self._random.expovariate(1)
            new = self._land(score, threshold, unit, leads_to)
            if self._best_score < record:
                self.grow()
                score, current = self._best_score, self._best
            elif new < threshold:
                score, current = new, self._bytes.copy()
            if new < threshold and not self.plan.pairs.is_balanced:
                matrix = None  # it stood for the data only near the structure just left

    def _land(self, score: float, threshold: float, unit: float, leads_to: dict) -> float:
        """Settle a kicked structure, unless a quick polish shows that it would not be accepted."""
        rough = self._improve(0) if self._holds_kept else np.inf
        if rough == np.inf or abs(rough - score) < self._tolerance:
            return np.inf
        hopeless = threshold + unit * self._acceptance.tabu_margin
        if self._n_others and min(rough, self._weakest_row()[1]) > hopeless:
            return np.inf
        # Kicks keep landing on the same structures, and where those lead is already known.
        landing = round(rough / self._tolerance)
        known = leads_to.get(landing, -np.inf)
        if known >= threshold or abs(known - score) < self._tolerance:
            return np.inf
        leads_to[landing] = self._settle(TUNING.tabu_steps)
        return leads_to[landing]

    def _kick(self) -> None:
        """Add a feature, or cross one with another, or drop up to three and regrow."""
        choice = self._random.random()
        if self._n_kinds > 1 and self._size and self._random.random() < TUNING.conversions:
            self._convert()
        elif choice < 0.25 or not self._n_others:
            self._add()
        elif choice < 0.6:
            row = self._any_row()
            moves.combine(self._state, row, self._any_row(or_kept=True))
            moves.drop(self._state, row)
            if not moves.append(self._state, self._space.patterns[moves.SEED], self._any_kind()):
                self._add()
        else:
            n_dropped = min(self._n_others, self._random.randint(1, 3))
            for _ in range(n_dropped):
                moves.drop(self._state, self._any_row())
            if choice < 0.85:  # let the rest close the gap, or the same features would come back
                moves.polish(self._state, TUNING.tabu_steps)
            if not self.plan.fixed_size and self._random.random() < 0.25:
                n_dropped -= 1
            for _ in range(n_dropped):
                self._add()

    def _convert(self) -> None:
        """Give a feature, or its complement, another kind."""
        if (row := self._any_row(or_kept=True)) <= self._n_kept:
            self._convert_kept(row - 1)
            return
        pattern = self._structure.members[row] ^ self._random.getrandbits(1)
        kind = (
            self._structure.kinds.item(row) + self._random.randrange(1, self._n_kinds)
        ) % self._n_kinds
        moves.drop(self._state, row)
        if not moves.append(self._state, pattern, kind):
            self._add()

    def _convert_kept(self, at: int) -> None:
        patterns, kinds = self._own_rows()
        kinds[at] = (kinds[at] + self._random.randrange(1, self._n_kinds)) % self._n_kinds
        moves.load(self._state, patterns, kinds)

    def _choose_kept_kinds(self) -> None:
        """A first guess, which the kicks go on to mend."""
        for at in range(self._n_kept if self._n_kinds > 1 and self._holds_kept else 0):
            before, score = self._bytes.copy(), scoring.exact_score(self._state)
            self._convert_kept(at)
            if not (self._holds_kept and scoring.exact_score(self._state) < score):
                self._bytes[:] = before

    def _trade(self, donor: Candidate) -> None:
        """Take the donor's features in place of one's own, around one where the two differ."""
        patterns, kinds = map(
            np.concatenate, zip(self._own_rows(), self._rows_of(donor), strict=True)
        )
        taken = traded(patterns, self._size, self._random)[: self.plan.most_features + 1]
        moves.load(self._state, patterns[taken], kinds[taken])

    def _balanced_matrix(self) -> np.ndarray:
        matrix, pairs = self.plan.sums.weighted_values.view(), self.plan.pairs
        if pairs.ordered or not pairs.is_balanced:
            matrix = annealing.balanced_matrix(self._state)
        matrix.flags.writeable = False  # one type for Numba
        return matrix

    def _anneal(self, matrix: np.ndarray, unit: float) -> float:
        """Melt the weak features and let them form again. Return the work that took."""
        before, n_memberships = self.work, self._size * len(matrix)
        schedule = annealing.Schedule(
            int(min(TUNING.sweeps_per_membership * n_memberships, TUNING.most_sweeps)) + 1,
            max(unit, self._tolerance) * self._random.uniform(*self._annealing.first_temperatures),
            max(unit, self._tolerance) * TUNING.last_temperature,
            self._random.random() ** 2,
        )
        patterns = annealing.anneal(self._state, matrix, schedule)
        moves.load(self._state, patterns, self._own_rows()[1])
        return self.work - before
