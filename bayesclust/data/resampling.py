"""The data as they might have come out: with other participants, or else with pairs reweighted."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesclust.data.groups import numbered
from bayesclust.data.pairs import Pairs
from bayesclust.data.similarity import Similarity
from bayesclust.data.sources import Sources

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


def with_other_sources(
    data: Similarity, sources: Sources, count: int, rng: np.random.Generator
) -> Iterator[Sources]:
    """Draw participants, within their groups if it is the groups that have weights."""
    people, n = Sources.of_participants(data), len(data.participants)
    groups = data.observations.groups if sources.by == "group" else ("",) * n
    codes = numbered(groups)[0]
    sizes, in_order = np.bincount(codes), np.argsort(codes, stable=True)
    for _ in range(count):
        drawn = people.take(in_order[(sizes.cumsum() - sizes)[codes] + rng.integers(sizes[codes])])
        yield drawn.grouped(groups) if sources.by == "group" else drawn


def resamples_of(
    data: Similarity, observed: Pairs | Sources, unit: str, count: int, rng: np.random.Generator
) -> Iterator[Pairs | Sources]:
    """What a search is to score, with "participants" or "pairs" resampled."""
    if isinstance(observed, Pairs):
        return (with_other_pairs if unit == "pairs" else with_other_participants)(data, count, rng)
    if unit == "participants":
        return with_other_sources(data, observed, count, rng)
    times = (rng.geometric(1 / MEAN_COUNT, data.n_pairs)[observed.pair] for _ in range(count))
    return (replace(observed, counts=observed.counts * own) for own in times)
