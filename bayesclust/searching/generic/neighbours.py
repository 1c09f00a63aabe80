"""Promising changes to a structure.

A refit is slow, so each change is first judged by how much of the residuals it would remove if the
model were linear around the present fit.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from bayesclust.data.pairs import Pairs
from bayesclust.model.basis import Basis
from bayesclust.model.least_squares import Regression
from bayesclust.model.rules.base import Rule
from bayesclust.searching.generic.tuning import TUNING


class Neighbours:
    def __init__(
        self, pairs: Pairs, rule: Rule, members: np.ndarray, parameters: np.ndarray
    ) -> None:
        self.rule, self.members, self.parameters = rule, members, parameters
        self._first, self._second = pairs.indices()
        regression = Regression.pairwise(members, pairs)
        self._basis = regression.basis
        self._predicted = rule.predict(self._basis, parameters)
        self._residuals = regression.target - self._predicted
        self._span = np.linalg.qr(rule.jacobian(self._basis, parameters, ()))[0]

    def _effect(self, left: np.ndarray, right: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """How predictions change if the pairs' first and second items have these features."""
        basis = Basis.of(left[self._first], right[self._second], self._basis.ones)
        return self.rule.predict(basis, parameters) - self._predicted

    def _outside(self, effects: np.ndarray) -> np.ndarray:
        """What the present weights cannot make up for."""
        return effects - effects @ self._span @ self._span.T

    def flipped(self) -> Iterator[np.ndarray]:
        """First each item's best helpful flip, all at once, then the best few flips alone."""
        members, (n_items, n_features) = self.members, self.members.shape
        items, gains = np.concatenate([self._first, self._second]), np.zeros(members.shape)
        residuals, span = np.tile(self._residuals, 2), np.tile(self._span, (2, 1))
        for feature, toggle in enumerate(np.eye(n_features, dtype=bool)):
            sides = (members ^ toggle, members), (members, members ^ toggle)
            effect = np.concatenate([self._effect(one, two, self.parameters) for one, two in sides])
            made_up = np.zeros((n_items, span.shape[1]))
            np.add.at(made_up, items, effect[:, None] * span)
            gains[:, feature] = np.bincount(items, effect * (2 * residuals - effect), n_items)
            gains[:, feature] += (made_up**2).sum(axis=1)
        helpful = (gains > 0) & (gains == gains.max(axis=1, keepdims=True, initial=0))
        if helpful.sum() > 1:
            yield members ^ helpful
        for cell in np.argsort(-gains, axis=None)[: TUNING.n_flips]:
            yield members ^ (np.arange(members.size) == cell).reshape(members.shape)

    def _by_loss(self, changes: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        effects = [self._effect(members, members, parameters) for members, parameters in changes]
        left = self._outside(self._residuals - np.reshape(effects, (-1, len(self._residuals))))
        return np.argsort((left**2).sum(axis=1))

    def dropped(self) -> Iterator[np.ndarray]:
        masks = ~np.eye(self.members.shape[1], len(self.parameters), dtype=bool)
        changes = [(self.members, self.parameters * mask) for mask in masks]
        for feature in self._by_loss(changes)[: TUNING.n_drops]:
            yield np.delete(self.members, feature, axis=1)

    def complemented(self) -> Iterator[np.ndarray]:
        toggles = np.eye(self.members.shape[1], dtype=bool)
        changes = [(self.members ^ toggle, self.parameters) for toggle in toggles]
        for feature in self._by_loss(changes)[: TUNING.n_drops]:
            yield changes[feature][0]

    def added(self) -> Iterator[np.ndarray]:
        seeds = self._seeds()
        # A small weight's effect on a pair depends only on whether both items have it, or just one.
        step, lacks = 1e-7, np.column_stack([self.members, np.zeros(len(self.members))])
        has, parameters = lacks + np.eye(lacks.shape[1])[-1], np.insert(self.parameters, -1, step)
        both, one = (self._effect(has, other, parameters) / step for other in (has, lacks))
        left, right = seeds[:, self._first], seeds[:, self._second]
        effects = self._outside((left & right) * both + (left ^ right) * one)
        lengths = np.linalg.norm(effects, axis=1)
        gains = effects @ self._residuals / np.where(lengths > 1e-4, lengths, np.inf)
        for seed in np.argsort(-gains)[: TUNING.n_additions]:
            yield np.column_stack([self.members, seeds[seed]])

    def _seeds(self) -> np.ndarray:
        """Combinations of present features, and each item with those most like it."""
        n_items = len(self.members)
        heaviest = list(self.members.T[np.argsort(-self.parameters[:-1])[: TUNING.most_crossed]])
        seeds = [~feature for feature in heaviest]
        for one, other in combinations(heaviest, 2):
            seeds += [one & other, one | other, one & ~other, other & ~one, ~(one | other)]
        residuals = np.diag(np.full(n_items, np.inf))
        residuals[self._first, self._second] += self._residuals
        ranks = (-(residuals + residuals.T)).argsort(axis=1).argsort(axis=1)
        for size in 2, 3, n_items // 3, n_items // 2:
            seeds += list(ranks < size)
        table = np.unique(seeds, axis=0)
        return table[(table.sum(axis=1) >= 2) & ~table.all(axis=1)]
