"""Promising changes to the features of a nonlinear rule.

A fit is slow, so each change is first judged by how much of the residuals it would remove if the
rule were linear in its weights around the present fit. Each method yields members, best first.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from bayesclust.data.cells import in_rows
from bayesclust.model.basis import Basis
from bayesclust.model.members import as_rows
from bayesclust.model.rules.derivatives import jacobian
from bayesclust.model.solution import Solution
from bayesclust.searching.surfaces.tuning import TUNING


class Neighbours:
    """Of a solution with one source. Rows are its cells, scaled to have the same precision."""

    def __init__(self, solution: Solution) -> None:
        cells = solution.observations.cells
        self._solution = solution
        self._members = solution.members
        self._first = cells.first
        self._second = cells.second
        self._roots = np.sqrt(solution.expansion.curvatures)
        self._residuals = solution.expansion.slopes / self._roots
        columns = jacobian(solution.rule, solution.pair_basis, solution.parameters)
        self._span = np.linalg.qr(self._roots[:, None] * columns)[0]
        n_features = solution.n_features
        self._changeable = range(solution.space.n_fixed(n_features), n_features)

    def _effect(self, first: np.ndarray, second: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """How the predictions change if the pairs' first and second items have these members."""
        basis = Basis.of(first[self._first], second[self._second])
        change = self._solution.rule.predict(basis, parameters) - self._solution.similarities
        return self._roots * change

    def _outside(self, effects: np.ndarray) -> np.ndarray:
        """What the present weights cannot make up for."""
        return effects - effects @ self._span @ self._span.T

    def _complement(self, feature: int) -> np.ndarray:
        return self._members ^ (np.arange(self._members.shape[1]) == feature)

    def flipped(self) -> Iterator[np.ndarray]:
        """First each item's best helpful flip, all at once, then the best few flips alone."""
        members = self._members
        n_items = len(members)
        parameters = self._solution.parameters
        items = np.concatenate([self._first, self._second])
        residuals = np.tile(self._residuals, 2)
        span = np.tile(self._span, (2, 1))
        gains = np.full(members.shape, -np.inf)
        for feature in self._changeable:
            turned = self._complement(feature)
            as_first = self._effect(turned, members, parameters)
            effects = np.concatenate([as_first, self._effect(members, turned, parameters)])
            made_up = in_rows(effects, items, n_items) @ span
            gains[:, feature] = np.bincount(items, effects * (2 * residuals - effects), n_items)
            gains[:, feature] += (made_up**2).sum(axis=1)
        is_helpful = (gains > 0) & (gains == gains.max(axis=1, keepdims=True, initial=0))
        if is_helpful.sum() > 1:
            yield members ^ is_helpful
        for position in np.argsort(-gains, axis=None)[: TUNING.n_flips * bool(self._changeable)]:
            yield members ^ (np.arange(members.size) == position).reshape(members.shape)

    def _least_harmful(self, effects: dict[int, np.ndarray]) -> list[int]:
        losses = {
            feature: (self._outside(self._residuals - effect) ** 2).sum()
            for feature, effect in effects.items()
        }
        return sorted(losses, key=losses.__getitem__)[: TUNING.n_drops]

    def dropped(self) -> Iterator[np.ndarray]:
        solution = self._solution
        effects = {}
        for feature in range(solution.space.n_kept, solution.n_features):
            parameters = solution.parameters.copy()
            parameters[feature] = 0
            effects[feature] = self._effect(self._members, self._members, parameters)
        for feature in self._least_harmful(effects):
            yield np.delete(self._members, feature, axis=1)

    def complemented(self) -> Iterator[np.ndarray]:
        effects = {}
        for feature in self._changeable:
            turned = self._complement(feature)
            effects[feature] = self._effect(turned, turned, self._solution.parameters)
        yield from map(self._complement, self._least_harmful(effects))

    def added(self) -> Iterator[np.ndarray]:
        # A small weight's effect on a pair depends only on whether both items have it, or just one.
        step = 1e-7
        parameters = np.insert(self._solution.parameters, -1, step)
        lacking = np.pad(self._members, [(0, 0), (0, 1)])
        having = np.pad(self._members, [(0, 0), (0, 1)], constant_values=True)
        if_both = self._effect(having, having, parameters) / step
        if_one = self._effect(having, lacking, parameters) / step

        seeds = self._seeds()
        first = seeds[:, self._first]
        second = seeds[:, self._second]
        effects = self._outside((first & second) * if_both + (first ^ second) * if_one)
        lengths = np.linalg.norm(effects, axis=1)
        is_new = lengths > 1e-4
        gains = effects[is_new] @ self._residuals / lengths[is_new]
        for seed in seeds[is_new][np.argsort(-gains)[: TUNING.n_additions]]:
            yield np.column_stack([self._members, seed])

    def _seeds(self) -> np.ndarray:
        """(n_seeds, n_items): the candidates, or else some new features that look likely."""
        solution = self._solution
        n_items = len(self._members)
        if solution.space.candidates:
            return as_rows(solution.space.candidates, n_items).astype(bool)
        heaviest = list(self._members.T[np.argsort(-solution.weights)[: TUNING.most_crossed]])
        seeds = [~feature for feature in heaviest]
        for one, other in combinations(heaviest, 2):
            seeds += [one & other, one | other, one & ~other, other & ~one, ~(one | other)]
        # Each item, with those that are more like it than the features explain.
        residuals = np.diag(np.full(n_items, np.inf))
        residuals[self._first, self._second] += self._residuals
        ranks = (-(residuals + residuals.T)).argsort(axis=1).argsort(axis=1)
        for size in 2, 3, n_items // 3, n_items // 2:
            seeds += list(ranks < size)
        table = np.unique(seeds, axis=0)
        return table[(table.sum(axis=1) >= 2) & ~table.all(axis=1)]
