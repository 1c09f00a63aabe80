"""The three weighted sums from which each of Tversky's models predicts a pair (i, j).

They run over the features that both items have, those that i has, and those that j has. Throughout
the package the parameters are the m weights followed by the constant, which is the weight of a
universal feature.
"""

from typing import Any, NamedTuple, Self

import numpy as np


def with_universal(members: np.ndarray) -> np.ndarray:
    return np.column_stack([members, np.ones(len(members))])


class _SharedByAllPairs:
    """Acts as the n × n × p array of f_ik f_jk, which would not fit in memory."""

    def __init__(self, has: np.ndarray) -> None:
        self._has = has

    def __matmul__(self, parameters: np.ndarray) -> np.ndarray:
        return (self._has * parameters) @ self._has.T


class Basis(NamedTuple):
    """Three matrices with a column per parameter, and what a similarity of 1 is in each row."""

    shared: Any  # f_ik f_jk
    first: Any  # f_ik
    second: Any  # f_jk
    ones: Any

    @classmethod
    def of(cls, left: np.ndarray, right: np.ndarray, ones: Any = 1.0) -> Self:
        """A row for each pair of rows of memberships, scaled by `ones`."""
        first, second = with_universal(left), with_universal(right)
        scale = np.reshape(ones, (-1, 1))
        return cls(scale * first * second, scale * first, scale * second, ones)

    @classmethod
    def square(cls, members: np.ndarray) -> Self:
        """Every ordered pair, so that predictions form an n × n matrix."""
        has = with_universal(members)
        return cls(_SharedByAllPairs(has), has[:, None], has[None], 1.0)

    @classmethod
    def split(cls, columns: np.ndarray, ordered: bool) -> Self:
        """Name the columns of a matrix that is laid out as `pair_sums` lays out its own."""
        parts = np.split(columns, 3 if ordered else 2, axis=-1)
        return cls(parts[0], parts[1], parts[-1], parts[0][..., -1])

    @property
    def n_features(self) -> int:
        return self.first.shape[-1] - 1

    def keep(self, features: Any) -> Self:
        at = ..., [*features, -1]
        return type(self)(self.shared[at], self.first[at], self.second[at], self.ones)


def pair_sums(
    members: np.ndarray, weights: np.ndarray | None, weighted_values: np.ndarray, ordered: bool
) -> tuple[np.ndarray, np.ndarray]:
    """BᵀVB and BᵀVy for B = [shared, first, second], without a row per pair.

    The matrices are n × n with zero diagonals, and no weights means that every pair counts once.
    Unordered pairs have no first and second item, so B = [shared, the mean of the two].
    """
    has = with_universal(members)
    if weights is None:
        as_first = as_second = has.sum(axis=0) - has
        overlap = has.T @ has
        shared = overlap * (overlap - 1)
    else:
        as_first, as_second = weights @ has, weights.T @ has
        shared = np.empty((has.shape[1], has.shape[1]))
        for feature, inside in enumerate(members.T):
            within = weights[np.ix_(inside, inside)]
            shared[feature] = (has[inside] * (within @ has[inside])).sum(axis=0)
        shared[-1] = (has * as_first).sum(axis=0)
    with_first, with_second = (has * as_first).T @ has, (has * as_second).T @ has
    across = has.T @ as_first
    gram = np.block(
        [
            [shared, with_first, with_second],
            [with_first.T, has.T @ (as_first[:, -1:] * has), across],
            [with_second.T, across.T, has.T @ (as_second[:, -1:] * has)],
        ]
    )
    pull = has.T @ weighted_values @ has
    moments = np.concatenate([np.diagonal(pull), pull[:, -1], pull[-1]])
    if ordered:
        return gram, moments
    fold = np.kron([[1, 0], [0, 0.5], [0, 0.5]], np.eye(has.shape[1]))
    return fold.T @ gram @ fold / 2, moments @ fold / 2
