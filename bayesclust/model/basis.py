"""The three indicators from which each of Tversky's models predicts a pair (i, j).

They say which features both items have, which i has, and which j has. Throughout the package the
*parameters* are the m weights followed by the constant, which is the weight of a universal feature.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np

Positions = Sequence[int] | np.ndarray


def with_universal(members: np.ndarray) -> np.ndarray:
    """Add a feature that every item has."""
    return np.column_stack([members, np.ones(len(members), dtype=members.dtype)])


class Basis(NamedTuple):
    """Three arrays of shape (n_rows, n_parameters). A row is a pair, or a combination of pairs."""

    shared: np.ndarray  # f_ik f_jk
    first: np.ndarray  # f_ik
    second: np.ndarray  # f_jk

    @classmethod
    def of(cls, first: np.ndarray, second: np.ndarray) -> Self:
        """From the features of each pair's two items: bool, (n_pairs, n_features)."""
        first = with_universal(first)
        second = with_universal(second)
        return cls(first & second, first, second)

    @classmethod
    def split(cls, columns: np.ndarray, ordered: bool) -> Self:
        """The inverse of `joined`."""
        parts = np.split(columns, 3 if ordered else 2, axis=-1)
        return cls(parts[0], parts[1], parts[-1])

    def joined(self, ordered: bool) -> np.ndarray:
        """Side by side. Unordered pairs have no first and second item, and so take their mean."""
        if ordered:
            return np.hstack(self, dtype=float)
        return np.hstack([self.shared, np.add(self.first, self.second, dtype=float) / 2])

    @property
    def n_features(self) -> int:
        return self.first.shape[-1] - 1

    @property
    def ones(self) -> np.ndarray:
        """(n_rows,): what a similarity of 1 is in each row."""
        return self.shared[..., -1]

    def keep(self, features: Positions) -> "Basis":
        return Basis(*(part[..., [*features, -1]] for part in self))

    def scaled(self, factors: np.ndarray) -> "Basis":
        """With each row multiplied by its factor."""
        return Basis(*(factors[:, None] * part for part in self))


def pair_sums(
    members: np.ndarray, weights: np.ndarray | None, weighted_values: np.ndarray, ordered: bool
) -> tuple[np.ndarray, np.ndarray]:
    """BᵀVB and BᵀVy, where B is the pairs' `Basis.joined`, without a row for each pair.

    `weights` and `weighted_values` are (n_items, n_items), with zero diagonals. No weights means
    that every pair counts once.
    """
    has = with_universal(members).astype(float)
    if weights is None:
        as_first = has.sum(axis=0) - has
        as_second = as_first
        overlap = has.T @ has
        shared = overlap * (overlap - 1)
    else:
        as_first = weights @ has
        as_second = weights.T @ has
        shared = np.empty((has.shape[1], has.shape[1]))
        for feature, inside in enumerate(members.T):
            within = weights[np.ix_(inside, inside)]
            shared[feature] = (has[inside] * (within @ has[inside])).sum(axis=0)
        shared[-1] = (has * as_first).sum(axis=0)
    with_first = (has * as_first).T @ has
    with_second = (has * as_second).T @ has
    across = has.T @ as_first
    gram = np.block(
        [
            [shared, with_first, with_second],
            [with_first.T, has.T @ (as_first[:, -1:] * has), across],
            [with_second.T, across.T, has.T @ (as_second[:, -1:] * has)],
        ]
    )
    products = has.T @ weighted_values @ has
    moments = np.concatenate([np.diagonal(products), products[:, -1], products[-1]])
    if ordered:
        return gram, moments
    fold = _fold(has.shape[1])
    return fold.T @ gram @ fold / 2, moments @ fold / 2


@cache
def _fold(size: int) -> np.ndarray:
    """From the three indicators to the two of an unordered pair."""
    return np.kron([[1, 0], [0, 0.5], [0, 0.5]], np.eye(size))
