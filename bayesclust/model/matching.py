"""When two features are the same but for an item or two.

A *near match* has an overlap of at least `NEAR_MATCH`. Features are arrays of bool with the shape
(n_items, n_features).
"""

import numpy as np

NEAR_MATCH = 0.75  # a Jaccard index


def overlaps(members: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The Jaccard index on each feature's smaller side, as (n_features, n_others).

    Any two large sets overlap, so a feature with over half the items is compared by the items
    that it leaves out.
    """
    n_items = len(members)
    sizes = members.sum(axis=0)[:, None]
    in_both = (members.T.astype(np.float32) @ others.astype(np.float32)).astype(int)
    in_either = sizes + others.sum(axis=0) - in_both
    of_members = in_both / np.maximum(in_either, 1)
    of_the_rest = (n_items - in_either) / np.maximum(n_items - in_both, 1)
    return np.where(2 * sizes > n_items, of_the_rest, of_members)


def best_matches(members: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's best overlap, as (n_features,), and that match, as (n_items, n_features)."""
    if not others.size:
        return np.zeros(members.shape[1]), np.zeros_like(members)
    overlap = overlaps(members, others)
    return overlap.max(axis=1), others[:, overlap.argmax(axis=1)]
