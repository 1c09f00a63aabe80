"""The pairs of each participant, or of each group: the *sources* that get weights of their own."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from bayesclust.data.groups import check_participants, numbered
from bayesclust.data.pairs import Pairs
from bayesclust.data.similarity import Similarity, triplets_of
from bayesclust.data.trials import Trials
from bayesclust.errors import InputError, check_choice

KINDS = ("participant", "group")
POWER_STEPS = 10  # towards the principal components, which need only be rough
MAX_RATINGS = 10_000_000
MAX_PARTICIPANTS = 2_000  # of a fit by participant or group, whose posterior has draws for each


@dataclass(frozen=True, eq=False)
class Sources:
    """An entry for each source and pair that it judged, sorted by source and then by pair."""

    by: str
    names: tuple[str, ...]
    n_items: int
    source: np.ndarray
    cell: np.ndarray  # the pair's place in the flattened matrix
    values: np.ndarray  # the source's mean, on the unit scale
    counts: np.ndarray

    @classmethod
    def of_participants(cls, data: Similarity) -> Self:
        if (n_ratings := count_ratings(data)) > MAX_RATINGS:
            raise InputError(
                f"The data hold {n_ratings:,} judgements of pairs, and work on individuals is "
                f"limited to {MAX_RATINGS:,}. Take a subset."
            )
        cells, values = zip(*data.responses.by_participant(), strict=True)
        source = np.repeat(np.arange(len(cells)), [*map(len, cells)])
        entries = np.concatenate(cells), data.scale.to_unit(np.concatenate(values))
        names = tuple(data.participants)
        return cls("participant", names, data.n_items, source, *entries, np.ones_like(source))

    def grouped(self, groups: Any) -> Self:
        """Merge the sources that are in the same group."""
        codes, names = numbered(groups)
        keys, at = np.unique(codes[self.source] * self.n_items**2 + self.cell, return_inverse=True)
        counts = np.bincount(at, self.counts)
        values = np.bincount(at, self.counts * self.values) / counts
        source, cell = np.divmod(keys, self.n_items**2)
        return type(self)("group", names, self.n_items, source, cell, values, counts.astype(int))

    def take(self, chosen: np.ndarray) -> Self:
        """These sources, of which some may be repeated."""
        at = np.r_[*(self.slices[own] for own in chosen)]
        return replace(
            self,
            names=tuple(self.names[own] for own in chosen),
            source=np.repeat(np.arange(len(chosen)), self.sizes[chosen]),
            **{name: getattr(self, name)[at] for name in ("cell", "values", "counts")},
        )

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.source, minlength=len(self.names))

    @cached_property
    def slices(self) -> list[slice]:
        ends = self.sizes.cumsum()
        return [*map(slice, ends - self.sizes, ends)]

    @cached_property
    def pair(self) -> np.ndarray:
        """Each entry's place among `pooled.indices()`."""
        return np.unique(self.cell, return_inverse=True)[1]

    @cached_property
    def pooled(self) -> Pairs:
        """Everyone together. Only for unordered pairs."""
        n = self.n_items
        count, total = (
            np.bincount(self.cell, amounts, n * n).reshape(n, n)
            for amounts in (self.counts, self.counts * self.values)
        )
        with np.errstate(invalid="ignore"):  # a missing pair is 0/0
            return Pairs(
                (total + total.T) / (count + count.T), (count + count.T).astype(int), False
            )

    @cached_property
    def designs(self) -> tuple[np.ndarray, np.ndarray]:
        """Sources with the same pairs and counts share G: one of each such set, and each one's."""
        keys = [self.cell[own].tobytes() + self.counts[own].tobytes() for own in self.slices]
        design = numbered(keys)[0]  # type: ignore[arg-type]
        return np.unique(design, return_index=True)[1], design

    @cached_property
    def shares(self) -> np.ndarray:
        """Each source's share of all the ratings."""
        return np.bincount(self.source, self.counts) / self.counts.sum()

    @cached_property
    def is_proportional(self) -> bool:
        """Whether each source has the same share of every pair, and so of the pooled G."""
        expected = self.shares[self.source] * self.pooled.counts.ravel()[self.cell]
        return bool(np.allclose(self.counts, expected, rtol=1e-12))

    def as_matrix(self, amounts: np.ndarray) -> csr_array:
        """Sources × pairs, from an amount for each entry."""
        return csr_array((amounts, self.pair, np.append(0, self.sizes.cumsum())))

    def centred(self, amounts: np.ndarray) -> np.ndarray:
        """An amount for each entry, less its source's mean."""
        totals = np.bincount(self.source, self.counts * amounts)
        return amounts - (totals / np.bincount(self.source, self.counts))[self.source]

    def camps(self, n_directions: int) -> list[Pairs]:
        """The pairs as the sources see them on each side of their main lines of disagreement."""
        deviations = self.as_matrix(self.centred(self.values - self.pooled.values.flat[self.cell]))
        size = len(self.names), min(n_directions, len(self.names) - 1)
        sides = np.random.default_rng(0).standard_normal(size)
        for _ in range(POWER_STEPS):
            sides = np.linalg.qr(deviations @ (deviations.T @ sides))[0]
        camps = []
        for weights in np.hstack([sides, -sides]).clip(1e-9).T:
            shift = np.zeros(self.pooled.counts.shape)
            shift[self.pooled.indices()] = weights @ deviations / weights.sum()
            camps.append(replace(self.pooled, values=self.pooled.values + shift + shift.T))
        return camps

    # What `Pairs` has too

    @property
    def n_observed(self) -> int:
        return len(self.cell)

    @cached_property
    def n_each(self) -> float:
        """The geometric mean, since the criteria charge each source for ln N."""
        return float(np.exp(np.log(self.sizes).mean()))

    @cached_property
    def mean_count(self) -> float:
        return float(self.counts.mean())

    def weights(self) -> np.ndarray:
        return self.counts / self.mean_count

    @cached_property
    def total_squares(self) -> float:
        """About each source's own mean."""
        return float(self.weights() @ self.centred(self.values) ** 2)

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.total_squares / (self.n_observed - len(self.names))))


def count_ratings(data: Similarity) -> int:
    return int(data.responses.pairs_per_participant().sum())


def sources_of(data: Similarity, by: Any) -> Any:
    """What is scored in place of the pairs' means, if anything: `Sources`, or choices' `Trials`."""
    triplets = triplets_of(data)
    if by is None:
        return triplets and Trials.of(triplets)
    what = f'by="{(by := check_choice("by", by, KINDS))}"'
    check_participants(data.participants, what, least=2)
    if data.is_ordered:
        raise InputError(f"{what} does not work with ordered pairs, or the asymmetric model.")
    if by == "group" and len(set(data.responses.groups)) < 2:
        raise InputError(
            f'{what} needs at least 2 groups. Name their column with columns={{"group": ...}} '
            "(--column group=NAME), or give them by with_groups (--groups FILE)."
        )
    if len(data.participants) > MAX_PARTICIPANTS:
        raise InputError(
            f"{what} is limited to {MAX_PARTICIPANTS:,} participants, and these data have "
            f"{len(data.participants):,}. Take a subset."
        )
    if triplets:
        return Trials.of(triplets, by)
    people = Sources.of_participants(data)
    sources = people.grouped(data.responses.groups) if by == "group" else people
    if sources.total_squares < 1e-20 * sources.n_observed:
        raise InputError(f"Each {by} gave every pair one value, so there is nothing to explain.")
    return sources
