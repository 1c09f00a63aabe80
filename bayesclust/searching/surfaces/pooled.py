"""Weighted least squares on the pairs' means, where compiled kernels make every move.

In the kernels a feature is a *row*, and row 0 is the constant.
"""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from bayesclust.data.pairs import Pairs
from bayesclust.model.criteria import Criterion
from bayesclust.model.members import as_rows, canonical
from bayesclust.model.rules.base import Rule
from bayesclust.searching.budget import Budget
from bayesclust.searching.compiled import annealing, moves, scoring
from bayesclust.searching.compiled.state import Objective, Structure, Workspace, bind
from bayesclust.searching.goal import Goal
from bayesclust.searching.record import Candidate
from bayesclust.searching.surface import Surface
from bayesclust.searching.surfaces.trading import traded
from bayesclust.searching.surfaces.tuning import TUNING, Annealing

Rows = tuple[np.ndarray, np.ndarray]  # uint8 members of (n_features, n_items), and their kinds


def is_quadratic(goal: Goal, rule: Rule) -> bool:
    return goal.family.is_least_squares and rule.is_linear


class PooledSurface(Surface[np.ndarray]):
    is_compiled = True

    @classmethod
    def suits(cls, goal: Goal, rule: Rule) -> bool:
        is_pooled = isinstance(goal.observations, Pairs)
        return is_quadratic(goal, rule) and is_pooled and not goal.space.candidates

    def __init__(
        self, goal: Goal, rule: Rule, seed: np.random.SeedSequence, stop: np.ndarray
    ) -> None:
        self.goal = goal
        self.rule = rule
        self.stop = stop
        kernel_seed, own_seed = seed.spawn(2)
        # A tenth of the cost of NumPy's single draws, and these loops hold the GIL.
        self.random = Random(int(own_seed.generate_state(1)[0]))

        sums = goal.sums.pairs
        self._pairs = goal.observations.pairs
        self._objective = Objective.of(sums, rule, self._criterion(), goal.space)
        # One row to spare, so that a full structure can take a feature before it gives one up.
        self._structure, self._bytes = Structure.constant_only(sums, goal.most_features + 1)
        self._workspace = Workspace.of(self._structure, kernel_seed, stop)
        self._state = bind(sums, self._objective, self._structure, self._workspace)
        self.tolerance = self._objective.tolerance
        self._n_kinds = len(self._objective.shares)
        self._n_kept = goal.space.n_kept
        self._kept = as_rows(goal.space.kept, sums.n_items)

        self._restored: np.ndarray | None = None
        self._matrix: np.ndarray | None = None  # for annealing
        self._matrix_owner: np.ndarray | None = None  # the saved structure that it was made at
        self._work_before_kicks: float | None = None
        self._annealing_work = 0.0

        moves.load(self._state, self._kept, np.zeros(self._n_kept, dtype=np.uint8))
        self._prepare()
        self._choose_kept_kinds()

    def _criterion(self) -> Criterion:
        """The goal's, as prices on the pooled pairs."""
        return self.goal.criterion

    def _prepare(self) -> None:
        """Set up whatever else a subclass needs."""

    # The structure

    @property
    def size(self) -> int:
        return self._structure.n_rows.item() - 1

    @property
    def work(self) -> float:
        return self._workspace.work.item()

    @property
    def _n_others(self) -> int:
        return max(self.size - self._n_kept, 0)

    @property
    def _other_rows(self) -> slice:
        return slice(1 + self._n_kept, self.size + 1)

    @property
    def _holds_kept(self) -> bool:
        """False if loading left one out, for being degenerate at this ρ or with these kinds."""
        if not self._n_kept:
            return True
        first = self._structure.members[1 : 1 + min(self.size, self._n_kept)]
        return np.array_equal(first, self._kept)

    def _rows(self) -> Rows:
        rows = slice(1, self.size + 1)
        return self._structure.members[rows].copy(), self._structure.kinds[rows].copy()

    def _rows_of(self, found: Candidate) -> Rows:
        kinds = [self.rule.kind_names.index(kind) for kind in found.rule.kinds or ()]
        patterns = found.members.T.astype(np.uint8, order="C")
        return patterns, np.array(kinds or [0] * len(patterns), dtype=np.uint8)

    def save(self) -> np.ndarray:
        return self._bytes.copy()

    def restore(self, saved: np.ndarray) -> None:
        self._bytes[:] = saved
        self._restored = saved

    def load(self, found: Candidate) -> bool:
        moves.load(self._state, *self._rows_of(found))
        if not self._holds_kept:
            return False
        if found.rule.rho != self.rule.rho and not self.goal.space.candidates:
            moves.try_complements(self._state)
        return True

    def candidate(self, score: float) -> Candidate:
        patterns, kinds = self._rows()
        members = patterns.T.astype(bool)
        rule = self.rule
        if rule.kind_names:
            rule = rule.at(kinds=tuple(rule.kind_names[kind] for kind in kinds))
        if self._objective.size_costs[1] < np.inf:  # only a sideless feature may hold one item
            may_turn = np.arange(self.size) >= self.goal.space.n_fixed(self.size)
            members = canonical(members, rule.sideless(self.size) & may_turn)
        return Candidate(score, rule, members)

    # Its score

    def improve(self, *, thoroughly: bool) -> float:
        if not self._holds_kept:
            return np.inf
        return self._improve(TUNING.tabu_steps if thoroughly else 0)

    def _improve(self, tabu_steps: int) -> float:
        """This also sets the workspace's `parameters` and `scores_without`."""
        return moves.polish(self._state, tabu_steps)

    @property
    def has_idle_feature(self) -> bool:
        return not self._workspace.parameters[self._other_rows].all()

    def weakest(self) -> tuple[int, float]:
        scores = self._workspace.scores_without[self._other_rows]
        position = int(scores.argmin())
        return self._n_kept + position, scores.item(position)

    def misfit_per_row(self) -> float:
        scoring.exact_score(self._state)
        return self._last_misfit_per_pair()

    def _last_misfit_per_pair(self) -> float:
        sse = self._workspace.tableau.item(self.size + 1, self.size + 1)
        return 2 * self._objective.per_sse * max(sse, 0) / self._pairs.n_observed

    # Growth

    def growth(self, most: int, *, for_the_record: bool) -> Iterator[None]:
        if not self._holds_kept:
            return
        kinds = list(range(self._n_kinds))
        # One kind tends to win the first rounds, and to keep the other out from then on.
        if self._n_kinds > 1 and not self._n_others and self.random.random() < TUNING.lone_kinds:
            kinds = [self._any_kind()]
        while self.size < most and not self.is_stopped and self._add_best(kinds):
            yield

    def grow_roughly(self, most: int) -> None:
        kinds = list(range(self._n_kinds))
        while self.size < most and not self.is_stopped:
            if not self._add_best(kinds):
                break

    def _add_best(self, kinds: list[int]) -> bool:
        if len(kinds) == 1:
            return moves.add_feature(self._state, kinds[0], TUNING.seeds_per_feature)
        before = self.save()
        results = []
        for kind in kinds:
            if moves.add_feature(self._state, kind, TUNING.seeds_per_feature):
                results.append((scoring.exact_score(self._state), kind, self.save()))
                self._bytes[:] = before
        if results:
            self._bytes[:] = min(results)[-1]
        return bool(results)

    def _add(self) -> bool:
        """Add a good feature, for a kick."""
        return moves.add_feature(self._state, self._any_kind(), TUNING.seeds_per_feature)

    def drop(self, feature: int) -> None:
        moves.drop(self._state, 1 + feature)

    # Kicks

    def _any_row(self, *, or_kept: bool = False) -> int:
        skipped = 0 if or_kept else self._n_kept
        return 1 + skipped + int((self.size - skipped) * self.random.random())

    def _any_kind(self) -> int:
        return self.random.randrange(self._n_kinds) if self._n_kinds > 1 else 0

    def _another_kind(self, kind: int) -> int:
        return (kind + self.random.randrange(1, self._n_kinds)) % self._n_kinds

    def kick(self, budget: Budget, donors: Sequence[Candidate]) -> None:
        """It follows `misfit_per_row`, which leaves the exact fit in the workspace."""
        if self._work_before_kicks is None:
            self._work_before_kicks = self.work
        kicking_work = self.work - self._work_before_kicks
        unit = self._last_misfit_per_pair()
        matrix = self._annealing_matrix()
        if donors and self.random.random() < TUNING.trades:
            self._trade(self.random.choice(donors))
            return
        self._kick()
        is_due = self._annealing_work <= self._annealing.share * kicking_work
        if is_due and self.size > 1 and self._n_others:
            work_before = self.work
            self._anneal(matrix, max(unit, self.tolerance))
            self._annealing_work += self.work - work_before

    def _kick(self) -> None:
        """Add a feature, or cross one with another, or drop up to three and regrow."""
        choice = self.random.random()
        if self._n_kinds > 1 and self.size and self.random.random() < TUNING.conversions:
            self._convert()
        elif choice < 0.25 or not self._n_others:
            self._add()
        elif choice < 0.6:
            row = self._any_row()
            moves.combine(self._state, row, self._any_row(or_kept=True))
            self._replace(row, self._workspace.patterns[moves.SEED], self._any_kind())
        else:
            n_dropped = min(self._n_others, self.random.randint(1, 3))
            for _ in range(n_dropped):
                moves.drop(self._state, self._any_row())
            if choice < 0.85:  # let the rest close the gap, or the same features would come back
                moves.polish(self._state, TUNING.tabu_steps)
            if not self.goal.is_size_fixed and self.random.random() < 0.25:
                n_dropped -= 1
            for _ in range(n_dropped):
                self._add()

    def _replace(self, row: int, pattern: np.ndarray, kind: int) -> None:
        moves.drop(self._state, row)
        if not moves.append(self._state, pattern, kind):
            self._add()

    def _convert(self) -> None:
        """Give a feature, or its complement, another kind."""
        row = self._any_row(or_kept=True)
        if row <= self._n_kept:
            self._convert_kept(row - 1)
            return
        pattern = self._structure.members[row] ^ self.random.getrandbits(1)
        self._replace(row, pattern, self._another_kind(self._structure.kinds.item(row)))

    def _convert_kept(self, feature: int) -> None:
        patterns, kinds = self._rows()
        kinds[feature] = self._another_kind(kinds.item(feature))
        moves.load(self._state, patterns, kinds)

    def _choose_kept_kinds(self) -> None:
        """A first guess, which the kicks go on to mend."""
        if self._n_kinds == 1 or not self._holds_kept:
            return
        for feature in range(self._n_kept):
            before = self.save()
            score = scoring.exact_score(self._state)
            self._convert_kept(feature)
            if not (self._holds_kept and scoring.exact_score(self._state) < score):
                self._bytes[:] = before

    def _trade(self, donor: Candidate) -> None:
        """Take the donor's features in place of one's own, around one where the two differ."""
        both = zip(self._rows(), self._rows_of(donor), strict=True)
        patterns, kinds = map(np.concatenate, both)
        taken = traded(patterns, self.size, self.random)[: self.goal.most_features + 1]
        moves.load(self._state, patterns[taken], kinds[taken])

    # Annealing

    @property
    def _annealing(self) -> Annealing:
        if self.size * self._pairs.n_items < TUNING.few_memberships:
            return TUNING.annealing_if_few
        return TUNING.annealing

    def _annealing_matrix(self) -> np.ndarray:
        """With uneven weights, it stands for the data only near where it was made."""
        pairs = self._pairs
        if self._matrix is None or (
            not pairs.is_balanced and self._matrix_owner is not self._restored
        ):
            if pairs.ordered or not pairs.is_balanced:
                self._matrix = annealing.balanced_matrix(self._state)
            else:
                self._matrix = self.goal.sums.pairs.weighted_values.view()
            self._matrix.flags.writeable = False  # one type for Numba
            self._matrix_owner = self._restored
        return self._matrix

    def _anneal(self, matrix: np.ndarray, unit: float) -> None:
        """Melt the weak features and let them form again."""
        n_sweeps = min(TUNING.sweeps_per_membership * (self.size * len(matrix)), TUNING.most_sweeps)
        schedule = annealing.Schedule(
            n_sweeps=int(n_sweeps) + 1,
            first=unit * self.random.uniform(*self._annealing.first_temperatures),
            last=unit * TUNING.last_temperature,
            sparsity=self.random.random() ** 2,
        )
        patterns = annealing.anneal(self._state, matrix, schedule)
        moves.load(self._state, patterns, self._rows()[1])
