"""Weighted least squares on the judged pairs, with a column for every subset of the items."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesclust.data.cells import Cells, dot
from bayesclust.data.linkage import sets_linked_by
from bayesclust.lazy import cached_property
from bayesclust.model.rules.base import Rule
from bayesclust.recurrence.compiled import shared_weights
from bayesclust.recurrence.network import Network


class Columns(NamedTuple):
    features: np.ndarray  # bool, (n_columns, n_items)
    kinds: np.ndarray  # (n_columns,): rows of `Problem.shares`

    @classmethod
    def empty(cls, n_items: int) -> Self:
        return cls(np.zeros((0, n_items), dtype=bool), np.zeros(0, dtype=int))

    @property
    def points(self) -> np.ndarray:
        """(n_items, n_columns): the members, as numbers."""
        return self.features.T.astype(float, order="C")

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
    network: Network
    values: np.ndarray  # (n_pairs,)
    weights: np.ndarray  # (n_pairs,): v, whose mean is 1
    precision: float  # the mean of those that the weights were made from

    @classmethod
    def of(cls, rule: Rule, cells: Cells, values: np.ndarray, precisions: np.ndarray) -> Self:
        """The cells have one source. Those without any precision are left out."""
        is_judged = precisions > 0
        network = Network.of(cells.n_items, cells.first[is_judged], cells.second[is_judged])
        mean = float(precisions[is_judged].mean())
        return cls(rule, network, values[is_judged], precisions[is_judged] / mean, mean)

    @property
    def n_items(self) -> int:
        return self.network.n_items

    @property
    def n_pairs(self) -> int:
        return len(self.values)

    @cached_property
    def sets(self) -> np.ndarray:
        return sets_linked_by(self.n_items, self.network.first, self.network.second)

    @cached_property
    def degrees(self) -> tuple[np.ndarray, np.ndarray]:
        """The weight of each item's pairs, where it is first and where it is second."""
        return self.network.totals(self.weights)

    @cached_property
    def shares(self) -> np.ndarray:
        """(n_kinds, 2): α and β."""
        rules = self.rule.pure_rules().values() or [self.rule]
        sums = [rule.coefficients(1)[0] for rule in rules]
        return -np.array([[one.first[0], one.second[0]] for one in sums])

    def mean(self, values: np.ndarray) -> float:
        return float(dot(self.weights, values)) / self.n_pairs

    def squares(self, values: np.ndarray) -> float:
        return float(dot(self.weights, values**2))

    @cached_property
    def deviations(self) -> np.ndarray:
        return self.values - self.mean(self.values)

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.squares(self.deviations) / max(self.n_pairs - 1, 1)))

    def effects(self, columns: Columns, weights: np.ndarray) -> np.ndarray:
        """(n_pairs,): the columns' sum under these weights."""
        has = columns.points
        effects = self.network.products(has, weights)
        if self.shares.any():
            as_first, as_second = (has @ (weights[:, None] * self.shares[columns.kinds])).T
            effects -= as_first[self.network.first] + as_second[self.network.second]
        return effects

    def residuals(self, columns: Columns, weights: np.ndarray) -> np.ndarray:
        residuals = self.values - self.effects(columns, weights)
        return residuals - self.mean(residuals)

    def sums(self, columns: Columns, values: np.ndarray) -> np.ndarray:
        """(n_columns,): Σ v x y over the pairs, for these values y."""
        return self._sums(columns, self.weights * values)[0]

    def _sums(self, columns: Columns, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Σ amount × x, and Σ amount × x²."""
        has = columns.points
        inside = (self.network.as_first(has, amounts) * has).sum(axis=0)
        if not self.shares.any():
            return inside, inside
        alpha, beta = self.shares[columns.kinds].T
        first, second = np.array(self.network.totals(amounts)) @ has
        squares = (1 - alpha - beta) ** 2 * inside
        squares += alpha**2 * (first - inside) + beta**2 * (second - inside)
        return inside - alpha * first - beta * second, squares

    def variances(self, columns: Columns) -> np.ndarray:
        """(n_columns,): the diagonal of `products`."""
        totals, squares = self._sums(columns, self.weights)
        return squares - totals**2 / self.n_pairs

    def products(self, columns: Columns, others: Columns) -> np.ndarray:
        """(n_columns, n_others): Σ v x y, with each column taken about its mean."""
        network = self.network
        weights = self.weights
        # With the part g_i g_j of each other column y. A feature of all items gives its own total.
        other = np.column_stack([others.points, np.ones(self.n_items)])
        features = np.ascontiguousarray(columns.features)
        products = shared_weights(weights, *network.partners, features, other.astype(np.uint8))
        if self.shares.any():
            has = columns.points.T
            alpha, beta = self.shares[columns.kinds].T[:, :, None]
            products -= alpha * (has @ (other * network.as_first(other, weights)))
            products -= beta * (has @ (other * network.as_second(other, weights)))
            # With its parts g_i and g_j, which need only each item's sums of v x.
            first, second = self.degrees
            as_first = (has - beta) * network.as_first(has.T, weights).T - alpha * has * first
            as_second = (has - alpha) * network.as_second(has.T, weights).T - beta * has * second
            other_alpha, other_beta = np.vstack([self.shares[others.kinds], [0, 0]]).T
            products -= other_alpha * (as_first @ other) + other_beta * (as_second @ other)

        other_totals = self._sums(others, weights)[0]
        return products[:, :-1] - np.outer(products[:, -1], other_totals) / self.n_pairs
