"""Any family's log likelihood, as the embedding and the sampler see it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesclust.data.cells import dot
from bayesclust.data.observations import Observations
from bayesclust.lazy import cached_property
from bayesclust.model.families.base import Family
from bayesclust.recurrence.network import Network
from bayesclust.recurrence.sampled.tuning import TUNING


class Quadratic(NamedTuple):
    """The log likelihood near some similarities, at the best constant and the best σ."""

    slopes: np.ndarray  # (n_pairs,)
    curvatures: np.ndarray  # (n_pairs,)
    constant: float

    def tempered(self) -> "Quadratic":
        """Flatter, where the slopes vary more than the curvatures say that they should."""
        excess = max(dot(self.slopes, self.slopes) / self.curvatures.sum(), 1)
        heat = excess**TUNING.allowance
        return Quadratic(self.slopes / heat, self.curvatures / heat, self.constant)


@dataclass(frozen=True, eq=False)
class Likelihood:
    observations: Observations  # with everyone as one source
    family: Family

    @cached_property
    def _judged(self) -> np.ndarray:
        """The cells that a resample has not lost."""
        return np.flatnonzero(self.observations.n_answers)

    @cached_property
    def network(self) -> Network:
        cells = self.observations.cells
        return Network.of(cells.n_items, cells.first[self._judged], cells.second[self._judged])

    @cached_property
    def spread(self) -> float:
        """How much similarities usually differ. In log odds, that is by about 1."""
        return self.observations.pairs.sd if self.family.has_sigma else 1.0

    def similarities(self, points: np.ndarray, weights: np.ndarray, share: float) -> np.ndarray:
        """(n_pairs,): without the constant."""
        network = self.network
        similarities = network.products(points, weights)
        if share:
            losses = share * (points @ weights)
            similarities -= losses[network.first] + losses[network.second]
        return similarities

    def partner_sums(self, points: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Like `points`: each item's Σ amount × the partner's point."""
        return self.network.as_first(points, amounts) + self.network.as_second(points, amounts)

    def column_sums(
        self, points: np.ndarray, amounts: np.ndarray, share: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Σ amount × x and Σ amount × x², for each feature's column x."""
        inside = (self.network.as_first(points, amounts) * points).sum(axis=0, dtype=float)
        if not share:
            return inside, inside
        across = np.add(*self.network.totals(amounts)) @ points - 2 * inside
        effects = inside * (1 - 2 * share) - across * share
        return effects, inside * (1 - 2 * share) ** 2 + across * share**2

    def around(self, similarities: np.ndarray) -> Quadratic:
        by_cell = np.zeros(self.observations.cells.size)
        by_cell[self._judged] = similarities
        expansion = self.family.expand(self.observations, by_cell)
        slopes = expansion.slopes[self._judged]
        curvatures = expansion.curvatures[self._judged]
        constant = 0.0
        if self.family.has_constant:
            constant = slopes.sum() / curvatures.sum()
            slopes = slopes - constant * curvatures
        if not self.family.has_sigma:
            return Quadratic(slopes, curvatures, constant)
        variance = dot(slopes, slopes / curvatures) / len(slopes)
        variance = max(variance, (TUNING.least_noise * self.spread) ** 2)
        return Quadratic(slopes / variance, curvatures / variance, constant)
