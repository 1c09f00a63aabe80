"""Sets of items with no rated pair between them.

A feature that spans two such sets predicts the same as its two parts with one weight. It saves a
parameter, so the criteria favour it, though no data say that the parts belong together.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bayesclust.errors import Notice, listed


def linked_sets(counts: np.ndarray) -> np.ndarray:
    """Number each item's set from 0. A chain of rated pairs links any two items of a set."""
    rated = (counts > 0) | (counts.T > 0)
    if 2 * rated.sum(axis=0).min() >= len(rated) - 1:  # any two items then have a link
        return np.zeros(len(rated), dtype=int)
    return connected_components(rated, directed=False)[1]


def sets_linked_by(n_items: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """As `linked_sets`, from a list of the rated pairs."""
    if np.bincount(first).max() == n_items - 1:  # one item is paired with all the others
        return np.zeros(n_items, dtype=int)
    links = coo_array((np.ones(len(first), dtype=bool), (first, second)), (n_items, n_items))
    return connected_components(links, directed=False)[1]


def spans_sets(members: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Which features hold items of more than one set."""
    return np.array([len(np.unique(sets[inside])) > 1 for inside in members.T], dtype=bool)


def are_joins(members: np.ndarray, counts: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Which features span sets, or have two groups of members with no rated pair between them."""
    groups = (np.bincount(linked_sets(counts[np.ix_(inside, inside)])) for inside in members.T)
    return spans_sets(members, sets) | np.array([(sizes > 1).sum() > 1 for sizes in groups], bool)


def parts_by_set(
    members: np.ndarray, sets: np.ndarray, is_whole: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cut features along the sets. Return the parts of 2 or more items, and their features."""
    if not sets.any():
        return members, np.arange(members.shape[1])
    in_set = sets[:, None] == np.arange(sets.max() + 1)
    is_part = members.T.astype(int) @ in_set >= 2
    is_part[is_whole] = np.arange(in_set.shape[1]) == 0
    feature, number = np.nonzero(is_part)
    return members[:, feature] & (in_set[:, number] | is_whole[feature]), feature


def unlinked_notices(labels: Sequence[str], sets: np.ndarray) -> Iterator[Notice]:
    n_sets = sets.max() + 1
    if n_sets > 1:
        first_sets = [np.array(labels)[sets == number] for number in range(min(n_sets, 3))]
        named = [f"({listed(items, 6)})" for items in first_sets]
        yield Notice(
            "unlinked-sets",
            f"The items fall into {n_sets} sets with no rated pair between them: "
            f"{'; '.join(named)}{'; ...' if n_sets > len(named) else ''}. The data cannot show a "
            "feature that two sets share, and predictions for pairs across sets mean nothing.",
        )
