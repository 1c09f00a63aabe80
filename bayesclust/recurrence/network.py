"""The judged pairs, as a network among the items.

Sums over it take time and memory in proportion to those pairs, however many others there could be.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesclust.kernels import dot_kernel
from bayesclust.lazy import cached_property


class Partners(NamedTuple):
    """Item i's pairs are listed from `starts[i]` up to `starts[i + 1]`."""

    starts: np.ndarray  # (n_items + 1,)
    items: np.ndarray  # (2 n_pairs,): the other item of each
    pairs: np.ndarray  # (2 n_pairs,)


@dataclass(frozen=True, eq=False)
class Network:
    """`points` has the shape (n_items, n_columns), and `amounts` has one number for each pair."""

    n_items: int
    first: np.ndarray  # uint16, (n_pairs,): unsigned, so that Numba indexes faster
    second: np.ndarray

    @classmethod
    def of(cls, n_items: int, first: np.ndarray, second: np.ndarray) -> "Network":
        return cls(n_items, first.astype(np.uint16), second.astype(np.uint16))

    @cached_property
    def positions(self) -> np.ndarray:
        """Each pair's, in a flattened matrix of the items."""
        return self.first.astype(int) * self.n_items + self.second

    @cached_property
    def partners(self) -> Partners:
        ends = np.append(self.first, self.second)
        order = np.argsort(ends, stable=True)
        starts = np.append(0, np.bincount(ends, minlength=self.n_items).cumsum())
        pairs = (order % len(self.first)).astype(np.uint32)
        return Partners(starts, np.append(self.second, self.first)[order], pairs)

    def totals(self, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each item's, over the pairs in which it is first, and those in which it is second."""
        as_first = np.bincount(self.first, amounts, self.n_items)
        return as_first, np.bincount(self.second, amounts, self.n_items)

    def products(self, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(n_pairs,): Σ_k w_k p_ik p_jk"""
        if not len(weights):
            return np.zeros(len(self.first))
        points = np.ascontiguousarray(points)
        return _products(points * weights.astype(points.dtype), points, self.first, self.second)

    def as_first(self, points: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Like `points`: each item's Σ amount × the partner's point, where the item is first."""
        return _add_up(
            np.ascontiguousarray(points), amounts.astype(points.dtype), self.first, self.second
        )

    def as_second(self, points: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        return _add_up(
            np.ascontiguousarray(points), amounts.astype(points.dtype), self.second, self.first
        )


@dot_kernel
def _products(
    weighted: np.ndarray, points: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    products = np.empty(len(first))
    for pair in range(len(first)):
        i = first[pair]
        j = second[pair]
        total = points.dtype.type(0)
        for k in range(points.shape[1]):
            total += weighted[i, k] * points[j, k]
        products[pair] = total
    return products


@dot_kernel
def _add_up(
    points: np.ndarray, amounts: np.ndarray, items: np.ndarray, partners: np.ndarray
) -> np.ndarray:
    sums = np.zeros(points.shape, points.dtype)
    for pair in range(len(items)):
        amount = amounts[pair]
        item = items[pair]
        partner = partners[pair]
        for k in range(points.shape[1]):
            sums[item, k] += amount * points[partner, k]
    return sums
