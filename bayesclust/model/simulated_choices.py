"""Trials with random items, answered from known similarities."""

from collections.abc import Iterable

import numpy as np

from bayesclust.data.responses.triplets import offered_pairs, with_choices
from bayesclust.model.families.choice import CHOICE


def answer_trials(
    matrices: Iterable[np.ndarray], sizes: Iterable[int], task: str, rng: np.random.Generator
) -> np.ndarray:
    """So many trials under each matrix in turn, as the `items` of `Triplets`."""
    answered = []
    for matrix, size in zip(matrices, sizes, strict=True):
        items = rng.integers(len(matrix) - np.arange(3), size=(size, 3))
        items[:, 1] += items[:, 1] >= items[:, 0]  # each skips those drawn before it
        for earlier in np.sort(items[:, :2], axis=1).T:
            items[:, 2] += items[:, 2] >= earlier
        answered.append(with_choices(items, CHOICE.draw(rng, matrix[offered_pairs(items, task)])))
    return np.concatenate(answered)
