"""The climber that chooses among candidates: it adds, drops and swaps them, and flips no member.

One Schur complement estimates every addition and every swap at once. It ignores that other weights
may not fall below zero, so the kernels score the most promising ones exactly.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from bayesclust.kernels import dot_kernel
from bayesclust.searching.compiled import moves, scoring
from bayesclust.searching.compiled.climber import Climber
from bayesclust.searching.compiled.state import Objective, State
from bayesclust.searching.compiled.tuning import TUNING
from bayesclust.searching.record import Candidate


@dot_kernel
def _estimate(
    state: State,
    products: np.ndarray,
    squares: np.ndarray,
    moments: np.ndarray,
    inverse: np.ndarray,
    swapping: bool,
    needs_weight: bool,
    changes: np.ndarray,
) -> None:
    """Fill `changes`. `inverse` is G⁻¹ among the rows that have weight, and zero elsewhere."""
    rows, size = products.shape
    weights, per_sse, per_log_det = state.parameters, state.per_sse, state.per_log_det
    leverage, novelty, pull = np.zeros((rows, size)), squares.copy(), moments.copy()
    for k in range(rows):
        for j in range(rows):
            for c in range(size):
                leverage[k, c] += inverse[k, j] * products[j, c]
        for c in range(size):
            novelty[c] -= leverage[k, c] * products[k, c]
            pull[c] -= weights[k] * products[k, c]
    for at in range(len(changes)):
        k = (1 + state.n_kept + at) * swapping
        precision = 1 / inverse[k, k] if swapping and weights[k] > 0 else 0.0
        loss = per_sse * weights[k] ** 2 * precision - per_log_det * math.log(precision or 1.0)
        for c in range(size):
            length = novelty[c] + leverage[k, c] ** 2 * precision
            moment = max(pull[c] + leverage[k, c] * weights[k] * precision, 0.0)
            change, changes[at, c] = loss - per_sse * moment**2 / length, np.inf
            is_new = length > TUNING.rank_tolerance * max(squares[c], 1.0)
            # Most swaps would not help whatever their logarithm, which is at least 1 − 1/x.
            may_help = not swapping or change + per_log_det * (1 - 1 / length) < 0
            if is_new and may_help and (moment > 0 or not needs_weight):
                changes[at, c] = change + per_log_det * math.log(length)
    state.work[0] += TUNING.work_per_estimate * rows * size


class PoolClimber(Climber):
    def _prepare(self, objective: Objective) -> None:
        pool: Any = self.plan.pool
        self._pool, shares = pool, objective.shares
        self._squares, self._moments = pool.squares(shares), pool.moments(shares)
        self._products = cache(
            lambda key, kind: pool.products(np.frombuffer(key, np.uint8), shares[kind], shares)
        )
        self._constant = pool.products(self._structure.members[0], np.zeros(2), shares)

    def _estimates(self, swapping: bool) -> np.ndarray:
        """The score's change, but for its charge by count: swapped rows × kinds × candidates."""
        scoring.exact_score(self._state)
        (patterns, kinds), rows = self._own_rows(), self._size + 1
        keys, weights = [*map(bytes, patterns)], self._space.parameters[:rows]
        products = np.array([self._constant, *map(self._products, keys, kinds.tolist())])
        inverse, active = np.zeros((rows, rows)), np.ix_(*[weights > 0] * 2)
        inverse[active] = np.linalg.inv(self._structure.gram[:rows, :rows][active])
        changes = np.empty(
            (self._n_others if swapping else 1, self._n_kinds, len(self._pool.patterns))
        )
        sums, needs_weight = (products, self._squares, self._moments), not self.plan.fixed_size
        _estimate(
            self._state, *sums, inverse, swapping, needs_weight, changes.reshape(len(changes), -1)
        )
        for row, key in enumerate(keys[self._n_kept :]):  # it may change kind, but not come twice
            own = changes[:, :, self._pool.positions[key]]
            own[: row if swapping else 1] = own[row + 1 :] = np.inf
        return changes

    def _shortlist(self, changes: np.ndarray, ceiling: float) -> Iterator[tuple[Any, ...]]:
        for _ in range(TUNING.pool_shortlist):
            at = np.unravel_index(changes.argmin(), changes.shape)
            if not changes[at] < ceiling:
                return
            changes[at] = np.inf
            yield at

    def _append(self, kind: int, position: int) -> bool:
        return moves.append(self._state, self._pool.patterns[position], kind)

    def _swap(self, score: float) -> float | None:
        before = self._bytes.copy()
        for row, kind, position in self._shortlist(self._estimates(True), -self._tolerance):
            moves.drop(self._state, 1 + self._n_kept + row)
            new = scoring.exact_score(self._state) if self._append(kind, position) else np.inf
            if new < score - self._tolerance:
                return new
            self._bytes[:] = before
        return None

    def _improve(self, tabu_steps: int) -> float:
        score: float | None = scoring.exact_score(self._state)
        if score == np.inf:
            return np.inf
        while score is not None and self._n_others and not self._stopped:
            score = self._swap(score)
        for row in range(1 + self._n_kept, self._size + 1):  # for `scores_without`
            moves.swap_with_last(self._state, row)
            scoring.hold_others(self._state)
            moves.swap_with_last(self._state, row)
        return scoring.exact_score(self._state)

    def _add_best(self, kinds: list[int]) -> bool:
        shortlist = self._shortlist(self._estimates(False)[:, kinds], np.inf)
        return any(self._append(kinds[kind], position) for _, kind, position in shortlist)

    def _add(self) -> bool:
        """One of the best, as the very best would mostly undo the kick."""
        shortlist = [*self._shortlist(self._estimates(False), np.inf)]
        self._random.shuffle(shortlist)
        return any(self._append(kind, position) for _, kind, position in shortlist)

    def _kick(self) -> None:
        if self._n_kinds > 1 and self._n_kept and self._random.random() < TUNING.conversions:
            self._convert_kept(self._random.randrange(self._n_kept))
            return
        for _ in range(min(self._n_others, self._random.randint(0, 3))):
            moves.drop(self._state, self._any_row())
        room = self.plan.most_features + 1 - self._size
        for _ in range(room - 1 if self.plan.fixed_size else min(room, self._random.randint(1, 3))):
            self._add()

    def _anneal(self, matrix: np.ndarray, unit: float) -> float:
        return 0.0

    def _try_complements(self) -> None:
        """A candidate's complement is not on offer."""

    def shake(
        self, kicks_per_feature: float, work: float, donors: Sequence[Candidate] = ()
    ) -> None:
        super().shake(TUNING.pool_kicks * kicks_per_feature, work, donors)
