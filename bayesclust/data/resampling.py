"""The data as they might have come out: participants, or else pairs, drawn with replacement."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesclust.data.pairs import Pairs
from bayesclust.data.similarity import Similarity


def with_other_participants(
    data: Similarity, count: int, rng: np.random.Generator
) -> Iterator[Pairs]:
    n, source = len(data.participants), data.observations
    times = (np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(count))
    return (Pairs.of(source, data.scale, totals) for totals in source.totals_of_each(times))


def with_other_pairs(data: Similarity, count: int, rng: np.random.Generator) -> Iterator[Pairs]:
    n, at = data.n_pairs, data.pairs.indices()
    for _ in range(count):
        times = np.zeros_like(data.counts)
        times[at] = np.bincount(rng.integers(n, size=n), minlength=n)
        counts = data.counts * (times if data.is_ordered else times + times.T)
        yield replace(data.pairs, values=np.where(counts, data.values, np.nan), counts=counts)
