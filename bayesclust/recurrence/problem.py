"""Weighted least squares on a matrix, with a column for every subset of the items."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesclust.data.linkage import linked_sets
from bayesclust.lazy import cached_property
from bayesclust.model.rules.base import Rule
from bayesclust.recurrence.compiled import shared_weights


class Columns(NamedTuple):
    features: np.ndarray  # bool, (n_columns, n_items)
    kinds: np.ndarray  # (n_columns,): rows of `Problem.shares`

    @classmethod
    def empty(cls, n_items: int) -> Self:
        return cls(np.zeros((0, n_items), dtype=bool), np.zeros(0, dtype=int))

    def take(self, chosen: np.ndarray) -> "Columns":
        return Columns(self.features[chosen], self.kinds[chosen])

    def join(self, others: "Columns") -> "Columns":
        features = np.vstack([self.features, others.features])
        return Columns(features, np.append(self.kinds, others.kinds))

    def distinct(self) -> np.ndarray:
        """The position of each column that does not repeat an earlier one."""
        positions: dict[tuple[bytes, int], int] = {}
        for position, (feature, kind) in enumerate(zip(*self, strict=True)):
            positions.setdefault((bytes(feature), kind), position)
        return np.array(list(positions.values()), dtype=int)


@dataclass(frozen=True, eq=False)
class Problem:
    """The constant is free, so the values and the columns are taken about their means."""

    rule: Rule  # a linear one
    values: np.ndarray  # (n_items, n_items); 0 where a pair is missing
    weights: np.ndarray  # (n_items, n_items): v, or half of it where both halves hold the pair
    n_pairs: int

    @classmethod
    def of(cls, rule: Rule, values: np.ndarray, precisions: np.ndarray, ordered: bool) -> Self:
        n_copies = 1 if ordered else 2
        is_observed = precisions > 0
        weights = precisions / precisions[is_observed].mean() / n_copies
        return cls(rule, np.where(is_observed, values, 0), weights, is_observed.sum() // n_copies)

    @property
    def n_items(self) -> int:
        return len(self.values)

    @cached_property
    def sets(self) -> np.ndarray:
        return linked_sets(self.weights)

    @cached_property
    def shares(self) -> np.ndarray:
        """(n_kinds, 2): α and β."""
        rules = self.rule.pure_rules().values() or [self.rule]
        sums = [rule.coefficients(1)[0] for rule in rules]
        return -np.array([[one.first[0], one.second[0]] for one in sums])

    def mean(self, matrix: np.ndarray) -> float:
        return float((self.weights * matrix).sum() / self.weights.sum())

    def squares(self, matrix: np.ndarray) -> float:
        return float((self.weights * matrix**2).sum())

    @cached_property
    def deviations(self) -> np.ndarray:
        return self.values - self.mean(self.values)

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.squares(self.deviations) / max(self.n_pairs - 1, 1)))

    def effects(self, columns: Columns, weights: np.ndarray) -> np.ndarray:
        """(n_items, n_items): the columns' sum under these weights."""
        has = columns.features.astype(float)
        alpha, beta = self.shares[columns.kinds].T
        shared = (has.T * weights) @ has
        return shared - ((alpha * weights) @ has)[:, None] - (beta * weights) @ has

    def residuals(self, columns: Columns, weights: np.ndarray) -> np.ndarray:
        residuals = self.values - self.effects(columns, weights)
        return residuals - self.mean(residuals)

    def sums(self, columns: Columns, matrix: np.ndarray) -> np.ndarray:
        """(n_columns,): Σ v x m over the pairs, for the matrix m."""
        weighted = self.weights * matrix
        has = columns.features.astype(float)
        alpha, beta = self.shares[columns.kinds].T
        inside = ((has @ weighted) * has).sum(axis=1)
        return inside - alpha * (has @ weighted.sum(axis=1)) - beta * (has @ weighted.sum(axis=0))

    def variances(self, columns: Columns) -> np.ndarray:
        """(n_columns,): the diagonal of `products`."""
        has = columns.features.astype(float)
        alpha, beta = self.shares[columns.kinds].T
        inside = ((has @ self.weights) * has).sum(axis=1)
        first = has @ self.weights.sum(axis=1)
        second = has @ self.weights.sum(axis=0)
        total = inside - alpha * first - beta * second
        squares = (1 - alpha - beta) ** 2 * inside
        squares += alpha**2 * (first - inside) + beta**2 * (second - inside)
        return squares - total**2 / self.weights.sum()

    def products(self, columns: Columns, others: Columns) -> np.ndarray:
        """(n_columns, n_others): Σ v x y, with each column taken about its mean."""
        weights = self.weights
        has = columns.features.astype(float)
        other = others.features.astype(float)
        alpha, beta = self.shares[columns.kinds].T[:, :, None]
        other_alpha, other_beta = self.shares[others.kinds].T

        # With the part g_i g_j of each other column y.
        products = shared_weights(weights, columns.features, others.features)
        if self.shares.any():
            products -= alpha * (has @ (other * (other @ weights.T)).T)
            products -= beta * (has @ (other * (other @ weights)).T)
            # With its parts g_i and g_j, which need only the row and column sums of v x.
            row_sums = (has - beta) * (has @ weights.T) - alpha * has * weights.sum(axis=1)
            column_sums = (has - alpha) * (has @ weights) - beta * has * weights.sum(axis=0)
            products -= other_alpha * (row_sums @ other.T) + other_beta * (column_sums @ other.T)

        ones = np.ones(())
        return (
            products - np.outer(self.sums(columns, ones), self.sums(others, ones)) / weights.sum()
        )
