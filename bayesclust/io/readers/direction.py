"""Whether larger values mean more alike. Only a format's convention decides; all else is a clue."""

import re
from dataclasses import replace

import numpy as np

from bayesclust.data.arrays import Parsed
from bayesclust.errors import Notice
from bayesclust.io.readers.columns import words_of

DISTANCE = re.compile(r"dis+im\w*|dist|distances?|distmat\w*|rdms?|rdmutv|diss")
TRIPLES = 4000


def by_convention(parsed: Parsed, what: str, stated: bool | None) -> Parsed:
    if stated is not None:
        return parsed
    notice = Notice(
        "d-by-convention",
        f"{what} was read as dissimilarities, by convention. If it is not, pass "
        "dissimilarity=False (--similarity).",
    )
    return replace(parsed, dissimilarity=True, notices=(*parsed.notices, notice))


def names_distances(name: str) -> bool:
    return any(map(DISTANCE.fullmatch, words_of(name)))


def with_name_as_clue(parsed: Parsed, name: str) -> Parsed:
    """From the name of a file, a sheet or a variable."""
    if parsed.distance_clue or parsed.is_similarity or not names_distances(name):
        return parsed
    return replace(parsed, distance_clue=f"the name {name!r}")


def with_shape_as_clue(parsed: Parsed) -> Parsed:
    if parsed.distance_clue or parsed.is_similarity or parsed.dissimilarity:
        return parsed
    if lean_to_distances(*parsed.observations.totals()) < 1:
        return parsed
    return replace(parsed, distance_clue="a few pairs far below the rest")


def lean_to_distances(counts: np.ndarray, sums: np.ndarray) -> float:
    """Above 1 where the values plainly have the shape of distances.

    Of three items, two are often alike and the third unlike both, but one is seldom like two that
    are unlike each other. So among three similarities the odd one is the largest, and among three
    distances the smallest.
    """
    first, second = np.random.default_rng(0).integers(len(counts), size=(3, TRIPLES))[
        [[0, 0, 1], [1, 2, 2]],
    ]
    known = (counts[first, second] > 0).all(axis=0)
    pairs = first[:, known], second[:, known]
    low, middle, high = np.sort(sums[pairs] / counts[pairs], axis=0)
    if not (spread := (high - low).sum()):
        return 0.0
    # The triples share pairs, so it is the number of pairs that limits what chance can do.
    n_pairs = min(np.count_nonzero(counts) / 2, known.sum())
    return float((2 * middle - low - high).sum() / spread / max(0.1, 2 / n_pairs**0.5))
