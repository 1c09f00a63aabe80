"""The data as they might have come out: with other participants, or else with pairs reweighted."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesclust.data.pairs import Pairs
from bayesclust.data.similarity import Similarity

MEAN_COUNT = 50  # counts are whole numbers, and these are nearly exponential


def with_other_participants(
    data: Similarity, count: int, rng: np.random.Generator
) -> Iterator[Pairs]:
    n, source = len(data.participants), data.observations
    times = (np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(count))
    return (Pairs.of(source, data.scale, totals) for totals in source.totals_of_each(times))


def with_other_pairs(data: Similarity, count: int, rng: np.random.Generator) -> Iterator[Pairs]:
    """Rubin's Bayesian bootstrap. Drawing pairs outright would lose a third, and small features."""
    for _ in range(count):
        times = np.zeros_like(data.counts)
        times[data.pairs.indices()] = rng.geometric(1 / MEAN_COUNT, data.n_pairs)
        counts = data.counts * (times if data.is_ordered else times + times.T)
        yield replace(data.pairs, counts=counts)
