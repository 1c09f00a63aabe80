"""Weighted least squares among candidates, which are added, dropped and swapped whole."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from bayesclust.data.pairs import Pairs
from bayesclust.model.rules.base import Rule
from bayesclust.searching.compiled import moves, scoring
from bayesclust.searching.compiled.swaps import estimate_changes
from bayesclust.searching.goal import Goal
from bayesclust.searching.surfaces.pooled import PooledSurface, is_quadratic
from bayesclust.searching.surfaces.tuning import TUNING


class CandidateSurface(PooledSurface):
    kick_share = TUNING.pool_kicks

    @classmethod
    def suits(cls, goal: Goal, rule: Rule) -> bool:
        is_pooled = isinstance(goal.observations, Pairs)
        return is_quadratic(goal, rule) and is_pooled and bool(goal.space.candidates)

    def _prepare(self) -> None:
        pool = self.goal.sums.pool
        shares = self._objective.shares

        def products(key: bytes, kind: int) -> np.ndarray:
            return pool.products(np.frombuffer(key, np.uint8), shares[kind], shares)

        self._pool = pool
        self._squares = pool.squares(shares)
        self._moments = pool.moments(shares)
        self._products = cache(products)
        self._constant = pool.products(self._structure.members[0], np.zeros(2), shares)

    def _estimates(self, *, swapping: bool) -> np.ndarray:
        """(n_swapped or 1, n_kinds, n_candidates): the score's change, but for the count's cost."""
        scoring.exact_score(self._state)
        patterns, kinds = self._rows()
        keys = [bytes(pattern) for pattern in patterns]
        products = np.array([self._constant, *map(self._products, keys, kinds.tolist())])
        n_rows = self.size + 1
        has_weight = self._workspace.parameters[:n_rows] > 0
        active = np.ix_(has_weight, has_weight)
        inverse = np.zeros((n_rows, n_rows))
        inverse[active] = np.linalg.inv(self._structure.gram[:n_rows, :n_rows][active])

        n_swapped = self._n_others if swapping else 1
        changes = np.empty((n_swapped, self._n_kinds, len(self._pool.patterns)))
        needs_weight = not self.goal.is_size_fixed
        estimate_changes(
            self._state,
            products,
            self._squares,
            self._moments,
            inverse,
            swapping,
            needs_weight,
            changes.reshape(n_swapped, -1),
        )
        for row, key in enumerate(keys[self._n_kept :]):  # it may change kind, but not come twice
            of_present = changes[:, :, self._pool.positions[key]]
            of_present[: row if swapping else 1] = np.inf
            of_present[row + 1 :] = np.inf
        return changes

    def _shortlist(self, changes: np.ndarray, ceiling: float) -> Iterator[tuple[int, ...]]:
        for _ in range(TUNING.pool_shortlist):
            index = np.unravel_index(changes.argmin(), changes.shape)
            if not changes[index] < ceiling:
                return
            changes[index] = np.inf
            yield tuple(map(int, index))

    def _append(self, kind: int, position: int) -> bool:
        return moves.append(self._state, self._pool.patterns[position], kind)

    def _swap(self, score: float) -> float:
        """Make a swap that helps, if there is one, and return the score."""
        before = self.save()
        for row, kind, position in self._shortlist(self._estimates(swapping=True), -self.tolerance):
            self.drop(self._n_kept + row)
            if self._append(kind, position):
                swapped = scoring.exact_score(self._state)
                if swapped < score - self.tolerance:
                    return swapped
            self._bytes[:] = before
        return score

    def _improve(self, tabu_steps: int) -> float:
        score = scoring.exact_score(self._state)
        if score == np.inf:
            return score
        while self._n_others and not self.is_stopped:
            swapped = self._swap(score)
            if swapped == score:
                break
            score = swapped
        for row in range(1 + self._n_kept, self.size + 1):  # for `scores_without`
            moves.swap_with_last(self._state, row)
            scoring.hold_others(self._state)
            moves.swap_with_last(self._state, row)
        return scoring.exact_score(self._state)

    def _add_best(self, kinds: list[int]) -> bool:
        shortlist = self._shortlist(self._estimates(swapping=False)[:, kinds], np.inf)
        return any(self._append(kinds[kind], position) for _, kind, position in shortlist)

    def _add(self) -> bool:
        """One of the best, as the very best would mostly undo the kick."""
        shortlist = list(self._shortlist(self._estimates(swapping=False), np.inf))
        self.random.shuffle(shortlist)
        return any(self._append(kind, position) for _, kind, position in shortlist)

    def _kick(self) -> None:
        if self._n_kinds > 1 and self._n_kept and self.random.random() < TUNING.conversions:
            self._convert_kept(self.random.randrange(self._n_kept))
            return
        for _ in range(min(self._n_others, self.random.randint(0, 3))):
            moves.drop(self._state, self._any_row())
        n_added = self.goal.most_features - self.size
        if not self.goal.is_size_fixed:
            n_added = min(n_added + 1, self.random.randint(1, 3))
        for _ in range(n_added):
            self._add()

    def _anneal(self, matrix: np.ndarray, unit: float) -> None:
        """A candidate's members may not change."""
