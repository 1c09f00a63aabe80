"""When two features are the same but for an item or two.

A *near match* has an overlap of at least `NEAR_MATCH`. Features are arrays of bool with the shape
(n_items, n_features).
"""

import numpy as np

NEAR_MATCH = 0.75  # a Jaccard index


def _jaccard(members: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The share of the items in either feature that are in both, as (n_features, n_others)."""
    in_both = members.T.astype(float) @ others
    in_either = members.sum(axis=0)[:, None] + others.sum(axis=0) - in_both
    return in_both / np.maximum(in_either, 1)


def overlaps(members: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The Jaccard index on each feature's smaller side, as (n_features, n_others).

    Any two large sets overlap, so a feature with over half the items is compared by the items
    that it leaves out.
    """
    is_large = 2 * members.sum(axis=0) > len(members)
    return np.where(is_large[:, None], _jaccard(~members, ~others), _jaccard(members, others))


def best_matches(members: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's best overlap, as (n_features,), and that match, as (n_items, n_features)."""
    if not others.size:
        return np.zeros(members.shape[1]), np.zeros_like(members)
    overlap = overlaps(members, others)
    return overlap.max(axis=1), others[:, overlap.argmax(axis=1)]
