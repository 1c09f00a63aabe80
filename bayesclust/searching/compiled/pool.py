"""The candidates' sums over the pairs, from which their rows of G follow at any ρ.

A feature's column is P − α A − β B, where P is f_i f_j, A is f_i and B is f_j. So the product of
two columns is a 3 × 3 table of sums, weighted by each one's (1, −α, −β).
"""

import numpy as np

from bayesclust.data.pairs import Pairs
from bayesclust.model.feature_spaces import Names
from bayesclust.model.members import as_rows
from bayesclust.searching.compiled.tuning import TUNING


class Pool:
    def __init__(self, candidates: Names, pairs: Pairs) -> None:
        self.patterns = as_rows(candidates, pairs.n_items)
        self.positions = {key: position for position, key in enumerate(candidates)}
        has = self.patterns.T.astype(float)  # (n_items, n_candidates)
        weights = pairs.weights() / (1 if pairs.ordered else 2)
        self._has = has
        self._weights = weights
        self._as_first = has * (weights @ has)
        self._as_second = has * (weights.T @ has)
        self._degrees = weights.sum(axis=1), weights.sum(axis=0)
        self._totals = np.array([self._as_first.sum(axis=0), *(self._degrees @ has)])
        values = weights * np.nan_to_num(pairs.values)
        margins = [values.sum(axis=1), values.sum(axis=0)] @ has
        self._moments = np.array([(has * (values @ has)).sum(axis=0), *margins])
        self._tables: dict[bytes, np.ndarray] = {}

    def _table(self, pattern: np.ndarray) -> np.ndarray:
        """This feature's P, A and B × the candidates' × the candidates."""
        key = bytes(pattern)
        known = self._tables.get(key)
        if known is not None:
            return known
        inside = pattern.astype(bool)
        weights = self._weights
        has = self._has[inside]
        within = weights[np.ix_(inside, inside)]
        shared = (has * (within @ has)).sum(axis=0)
        first, second = (degrees[inside] @ has for degrees in self._degrees)
        table = np.array(
            [
                [shared, within.sum(axis=1) @ has, within.sum(axis=0) @ has],
                [self._as_first[inside].sum(axis=0), first, inside @ weights @ self._has],
                [self._as_second[inside].sum(axis=0), weights @ inside @ self._has, second],
            ]
        )
        if len(self._tables) * table.size > TUNING.pool_memory:
            self._tables.clear()
        self._tables[key] = table
        return table

    def products(
        self, pattern: np.ndarray, feature_shares: np.ndarray, shares: np.ndarray
    ) -> np.ndarray:
        """A feature's column times each candidate's, for each row of α and β in turn."""
        table = self._table(pattern)
        alpha, beta = feature_shares
        return (_factors(shares) @ (table[0] - alpha * table[1] - beta * table[2])).ravel()

    def squares(self, shares: np.ndarray) -> np.ndarray:
        alpha, beta = shares.T
        both = (1 - alpha - beta) ** 2 - alpha**2 - beta**2
        return (np.column_stack([both, alpha**2, beta**2]) @ self._totals).ravel()

    def moments(self, shares: np.ndarray) -> np.ndarray:
        return (_factors(shares) @ self._moments).ravel()


def _factors(shares: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(shares)), -shares])
