"""Where observations lie: which source judged which pair of items."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array


class Cells(NamedTuple):
    """A cell is one source and one pair that it judged. The model gives each a similarity.

    Cells are sorted by source, and then by pair.
    """

    n_items: int
    n_sources: int
    ordered: bool  # whether the two directions of a pair are two pairs
    first: np.ndarray  # (n_pairs,): the first item of each distinct pair
    second: np.ndarray  # (n_pairs,)
    pair: np.ndarray  # (n_cells,)
    source: np.ndarray  # (n_cells,)

    @property
    def size(self) -> int:
        return len(self.pair)

    def sum_by_pair(self, amounts: np.ndarray) -> np.ndarray:
        """From (n_cells,) to (n_pairs,)."""
        return np.bincount(self.pair, amounts, len(self.first))

    def order(self, ranks: np.ndarray) -> np.ndarray:
        """The cells, sorted by source and then by these ranks of their items."""
        ends = ranks[np.array([self.first, self.second])]
        if not self.ordered:
            ends = np.sort(ends, axis=0)
        return np.lexsort([*ends[:, self.pair], self.source])

    def as_matrix(self, amounts: np.ndarray) -> np.ndarray:
        """From (n_cells,) to (n_items, n_items), added up over the sources."""
        return self.spread(self.sum_by_pair(amounts))

    def spread(self, amounts: np.ndarray) -> np.ndarray:
        """From (n_pairs,) to (n_items, n_items)."""
        matrix = np.zeros((self.n_items, self.n_items))
        matrix[self.first, self.second] = amounts
        if self.ordered:
            return matrix
        return matrix + matrix.T

    def weigh_by_source(self, amounts: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Each source's Xᵀa, of shape (n_sources, n_columns), for X of (n_cells, n_columns)."""
        if self.n_sources == 1:
            return dot(amounts, columns)[None]
        return in_rows(amounts, self.source, self.n_sources) @ columns

    def combine(self, columns: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """Each cell's row of `columns` times its source's row of `parameters`: (n_cells,)."""
        if self.n_sources == 1:
            return np.einsum("ck,k->c", columns, parameters[0])
        return np.einsum("ck,ck->c", columns, parameters.take(self.source, axis=0))


def in_rows(amounts: np.ndarray, rows: np.ndarray, n_rows: int) -> csc_array:
    """A sparse (n_rows, n_cells) matrix that has each cell's amount in that cell's row."""
    return csc_array((amounts, rows, np.arange(len(rows) + 1)), (n_rows, len(rows)))


def dot(vector: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Without BLAS, whose threads would take longer to wake, and would crowd out the search's."""
    return np.einsum("i,i...", vector, other)
