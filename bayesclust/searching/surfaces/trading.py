"""Which features to keep when one structure takes from another."""

from random import Random

import numpy as np


def traded(patterns: np.ndarray, n_own: int, random: Random) -> np.ndarray:
    """Choose among rows of members: first `n_own` of one's own, and then a donor's.

    Features that explain the same items only work as a set. So pick a feature that just one of the
    two structures has, and change over the few such features that are most like it.
    """
    centred = patterns - patterns.mean(axis=1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    correlations = np.einsum("ai,bi->ab", centred, centred).round(9)
    is_kept = np.arange(len(patterns)) < n_own
    unshared = np.flatnonzero((correlations == 1).sum(axis=1) == 1)
    if len(unshared):
        likeness = abs(correlations[random.choice(unshared), unshared])
        n_changed = 1 + int(len(unshared) * random.random() ** 2)
        is_kept[unshared[np.argsort(-likeness, stable=True)[:n_changed]]] ^= True
    return np.flatnonzero(is_kept)
