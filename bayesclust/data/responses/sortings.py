"""Free sortings. A pair is rated 1 by someone who put it in one pile, and else 0."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from bayesclust.data.responses.base import Responses, Totals

BATCH_CELLS = 10_000_000


@dataclass(frozen=True, eq=False)
class Sortings(Responses):
    piles: np.ndarray  # participants × items; −1 where an item was left unsorted
    held_out: np.ndarray | None = None  # a mask, since piles cannot leave out single pairs
    pile_names: np.ndarray | None = None  # like `piles`, as the sorters wrote them; "" for none

    kind = "sortings"

    def raw_values(self) -> np.ndarray:
        return np.array([0.0, 1.0])

    def locate(self, index: int) -> str:
        return "pairs sorted together" if index else "pairs sorted apart"

    def _is_kept(self) -> np.ndarray:
        distinct = ~np.eye(len(self.labels), dtype=bool)
        return distinct if self.held_out is None else distinct & ~self.held_out

    def totals(self, multiplicity: np.ndarray | None = None) -> Totals:
        times = np.ones(len(self.piles)) if multiplicity is None else multiplicity
        return next(self.totals_of_each([times]))

    def totals_of_each(self, multiplicities: Iterable[np.ndarray]) -> Iterator[Totals]:
        """In batches, so that one comparison of the piles serves many resamples."""
        remaining = iter(multiplicities)
        kept = self._is_kept()
        n_items = len(self.labels)
        present = self.piles >= 0
        batch_size = max(1, BATCH_CELLS // max(kept.size, len(present)))
        while True:
            # (n_resamples, n_participants). Whole numbers are exact up to 16 million.
            batch = np.array(list(islice(remaining, batch_size)), dtype=np.float32)
            if not len(batch):
                return
            totals = np.empty((n_items, len(batch), n_items), dtype=np.float32)
            for item in range(n_items):
                totals[item] = batch @ ((self.piles == self.piles[:, [item]]) & present)
            for times, total in zip(batch, totals.swapaxes(0, 1), strict=True):
                count = times.sum() if present.all() else (present.T * times) @ present
                yield (count * kept).astype(float), (total * kept).astype(float)

    def squared_deviations(self) -> np.ndarray:
        count, total = self.totals()
        return total - total**2 / np.maximum(count, 1)

    def offset_squares(self) -> float:
        """Lumpers and splitters. It is a slight underestimate where items were left unsorted."""
        count, total = self.totals()
        means = (total / np.maximum(count, 1)).ravel()
        people = (values - means[pairs] for pairs, values in self.by_participant() if len(pairs))
        return float(sum(deviations.sum() ** 2 / len(deviations) for deviations in people))

    def named_groups(self) -> Iterator[tuple[str, np.ndarray]]:
        if self.pile_names is not None:
            for piles, names in zip(self.piles, self.pile_names, strict=True):
                for pile, first in zip(*np.unique(piles, return_index=True), strict=True):
                    if pile >= 0 and names[first]:
                        yield names[first], piles == pile

    def by_participant(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        kept = np.triu(self._is_kept())
        for piles in self.piles:
            pairs = np.flatnonzero(kept & (piles >= 0) & (piles[:, None] >= 0))
            yield pairs, (piles[:, None] == piles).ravel()[pairs].astype(float)

    def pairs_per_participant(self) -> np.ndarray:
        present = (self.piles >= 0).astype(float)
        return (present @ self._is_kept() * present).sum(axis=1) / 2

    def _cells(self, index: np.ndarray | tuple[slice, list[int]]) -> Self:
        names = None if self.pile_names is None else self.pile_names[index]
        return replace(self, piles=self.piles[index], pile_names=names)

    def subset(self, keep: list[int]) -> Self:
        labels = tuple(self.labels[item] for item in keep)
        held_out = None if self.held_out is None else self.held_out[np.ix_(keep, keep)]
        return replace(self._cells(np.s_[:, keep]), labels=labels, held_out=held_out)

    def without_pairs(self, held_out: np.ndarray) -> Self:
        return replace(self, held_out=held_out | ~self._is_kept())

    def without_value(self, code: float) -> Self:
        return self  # the reader has left the items with this code unsorted

    def of_participants(self, kept: np.ndarray) -> Self:
        return super().of_participants(kept)._cells(kept)
