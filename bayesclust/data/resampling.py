"""The data as they might have come out: with other participants, or else with pairs reweighted."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bayesclust.data.groups import numbered
from bayesclust.data.pairs import Pairs
from bayesclust.data.similarity import Similarity
from bayesclust.data.sources import Sources
from bayesclust.data.trials import Trials

MEAN_COUNT = 50  # counts are whole numbers, and these are nearly exponential


def with_other_participants(
    data: Similarity, count: int, rng: np.random.Generator
) -> Iterator[Pairs]:
    n, source = len(data.participants), data.responses
    times = (np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(count))
    return (Pairs.of(source, data.scale, totals) for totals in source.totals_of_each(times))


def with_other_pairs(data: Similarity, count: int, rng: np.random.Generator) -> Iterator[Pairs]:
    """Rubin's Bayesian bootstrap. Drawing pairs outright would lose a third, and small features."""
    for _ in range(count):
        times = np.zeros_like(data.counts)
        times[data.pairs.indices()] = rng.geometric(1 / MEAN_COUNT, data.n_pairs)
        counts = data.counts * (times if data.is_ordered else times + times.T)
        yield replace(data.pairs, counts=counts)


def _drawn_people(
    data: Similarity, by: str | None, count: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Draw participants, within their groups if it is the groups that have weights."""
    groups = data.responses.groups if by == "group" else [""] * len(data.participants)
    codes = numbered(groups)[0]
    sizes, in_order = np.bincount(codes), np.argsort(codes, stable=True)
    for _ in range(count):
        yield in_order[(sizes.cumsum() - sizes)[codes] + rng.integers(sizes[codes])]


def with_other_sources(
    data: Similarity, sources: Sources, count: int, rng: np.random.Generator
) -> Iterator[Sources]:
    people = Sources.of_participants(data)
    for drawn in map(people.take, _drawn_people(data, sources.by, count, rng)):
        yield drawn.grouped(data.responses.groups) if sources.by == "group" else drawn


def with_other_trials(
    data: Similarity, trials: Trials, unit: str, count: int, rng: np.random.Generator
) -> Iterator[Trials]:
    if unit != "participants":
        n = trials.n_observed
        return (
            trials.repeated(np.bincount(rng.integers(n, size=n), None, n)) for _ in range(count)
        )
    triplets: Any = data.responses
    people, n = _drawn_people(data, trials.by, count, rng), len(data.participants)
    if trials.by == "participant":
        return (Trials.of(triplets.of_drawn(drawn), trials.by) for drawn in people)
    return (trials.repeated(np.bincount(drawn, None, n)[triplets.rater]) for drawn in people)


def resamples_of(
    data: Similarity, observed: Any, unit: str, count: int, rng: np.random.Generator
) -> Iterator[Pairs | Sources | Trials]:
    """What a search is to score, with "participants" resampled, or else pairs or trials."""
    if isinstance(observed, Trials):
        return with_other_trials(data, observed, unit, count, rng)
    if isinstance(observed, Pairs):
        return (with_other_pairs if unit == "pairs" else with_other_participants)(data, count, rng)
    if unit == "participants":
        return with_other_sources(data, observed, count, rng)
    times = (rng.geometric(1 / MEAN_COUNT, data.n_pairs)[observed.pair] for _ in range(count))
    return (replace(observed, counts=observed.counts * own) for own in times)
