"""What a climber minimises, and among which structures."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from bayesclust.data.features import FEATURE_LIMIT
from bayesclust.data.observations import Observations
from bayesclust.lazy import cached_property
from bayesclust.model.criteria import CRITERIA, Criterion
from bayesclust.model.families.base import Family
from bayesclust.model.feature_spaces import FeatureSpace
from bayesclust.model.rules.base import Rule
from bayesclust.model.solution import Solution
from bayesclust.searching.compiled.sums import Sums
from bayesclust.searching.settings import SearchSettings
from bayesclust.searching.tuning import TUNING


@dataclass(frozen=True, eq=False)
class Goal:
    observations: Observations
    family: Family
    space: FeatureSpace
    sigma: float  # on the unit scale
    settings: SearchSettings  # for its criterion, and its limits on the number of features
    sums: Sums
    memory: dict = field(default_factory=dict, init=False)  # for surfaces that share one

    @classmethod
    def of(
        cls,
        observations: Observations,
        family: Family,
        space: FeatureSpace,
        sigma: float,
        settings: SearchSettings,
    ) -> Self:
        sums = Sums(observations, space.candidates)
        return cls(observations, family, space, sigma, settings, sums)

    def at(self, sigma: float) -> Self:
        return replace(self, sigma=sigma)

    # The score

    @cached_property
    def _full_criterion(self) -> Criterion:
        return CRITERIA[self.settings.criterion](self.observations.n_each, self.sigma)

    @cached_property
    def criterion(self) -> Criterion:
        """Without the charges that the settings waive."""
        criterion = self._full_criterion
        if not self.settings.structure_cost:
            criterion = criterion._replace(per_structure_nat=0.0)
        if self.is_size_fixed:
            criterion = criterion._replace(per_parameter=0.0, per_log_det=0.0)
        return criterion

    @property
    def per_nat(self) -> float:
        return self._full_criterion.per_structure_nat

    @property
    def stop_margin(self) -> float:
        return TUNING.stop_margin * self.per_nat

    def solution(self, rule: Rule, members: np.ndarray) -> Solution:
        return Solution(self.observations, self.family, rule, members, self.sigma, self.space)

    def score(self, solution: Solution) -> float:
        charge = self.criterion.per_structure_nat * solution.structure_cost
        return sum(solution.terms(self.criterion)) + charge

    # The structures that are allowed

    @property
    def is_size_fixed(self) -> bool:
        return self.settings.n_features is not None

    @property
    def most_parameters(self) -> int:
        """For each source. Outside least squares, a prior settles what its own rows leave open."""
        if self.family.is_least_squares:
            return round(self.observations.n_each)
        return self.observations.n_observed

    @cached_property
    def most_features(self) -> int:
        if self.settings.n_features is not None:
            return self.settings.n_features
        n_sources = len(self.observations.names)
        if self.family.null_deviance(self.observations) < 2 * self.sigma**2 * n_sources:
            # Even a perfect fit gains under one nat. At such a σ the GCC's approximation fails:
            # its charge for a feature can be negative.
            return self.space.n_kept
        limit = FEATURE_LIMIT if self.settings.max_features is None else self.settings.max_features
        most = self.space.most_features(min(limit, self.most_parameters - 1))
        return max(most, self.space.n_kept)

    def allows(self, n_features: int) -> bool:
        """Whether so many features may be the answer."""
        return self.settings.n_features in (None, n_features)

    def rank(self, n_features: int, score: float) -> tuple[float, float]:
        """A key for sorting, by which the wrong number of features is worse than any score."""
        if score == np.inf:
            return np.inf, score
        excess = n_features - self.most_features
        if self.is_size_fixed:
            return abs(excess), score
        return max(excess, 0), score

    @property
    def is_large(self) -> bool:
        n_candidates = len(self.space.candidates)
        return self.observations.n_items > TUNING.large or n_candidates > TUNING.large_pool

    @property
    def separates_sets(self) -> bool:
        """Whether features are to be cut along unlinked sets, which changes their number."""
        if self.is_size_fixed or self.space.candidates:
            return False
        return bool(self.observations.pairs.linked_sets.any())
