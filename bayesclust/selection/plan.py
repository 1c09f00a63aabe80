"""What every start of one search is asked to do."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from bayesclust.data.pair_sums import PairSums
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError
from bayesclust.models import criteria
from bayesclust.models.record import Candidate, SearchSettings
from bayesclust.models.rules import rule_named
from bayesclust.models.rules.base import Rule
from bayesclust.models.rules.linear import LinearRule

LARGE = 60  # items
STOP_MARGIN = 6.0  # growth ends this far above the best GCC seen


@dataclass(frozen=True)
class Plan:
    data: Similarity
    settings: SearchSettings
    pairs: PairSums
    rule: Rule  # its ρ is set from the grid, and is never free
    grid: tuple[Any, ...]
    criterion: criteria.Criterion
    stop_margin: float
    most_features: int
    memory: dict = field(default_factory=dict)  # a nonlinear model's refits

    @classmethod
    def of(cls, data: Similarity, settings: SearchSettings) -> Self:
        unit_sigma = settings.sigma / data.scale.width
        criterion = criteria.CRITERIA[settings.criterion](data.n_pairs, unit_sigma)
        margin = STOP_MARGIN * criterion.per_structure_nat
        if not settings.structure_cost:
            criterion = criterion._replace(per_structure_nat=0.0)
        if settings.n_features is None:
            most = min(settings.max_features, data.n_pairs - 1)
            if data._total_squares < 2 * unit_sigma**2:
                # Even a perfect fit gains under one nat. At such a σ the GCC's approximation
                # fails: its charge for a feature can be negative.
                most = 0
        elif (most := settings.n_features) < data.n_pairs:
            criterion = criterion._replace(per_parameter=0.0, per_log_det=0.0)
        else:
            raise InputError(
                f"n_features is {most}, but {data.n_pairs} pairs determine at most "
                f"{data.n_pairs - 1}."
            )
        rule = rule_named(settings.model)
        grid = settings.rho if isinstance(settings.rho, tuple) else rule.grid
        rule = rule.given(rho=grid[0], asymmetry=settings.asymmetry)
        return cls(data, settings, PairSums.of(data), rule, grid, criterion, margin, most)

    @property
    def fixed_size(self) -> bool:
        return self.settings.n_features is not None

    @property
    def is_large(self) -> bool:
        return self.pairs.n_items > LARGE

    @property
    def is_costly(self) -> bool:
        """Whether growth costs too much to repeat at every ρ of every start."""
        return self.is_large or not isinstance(self.rule, LinearRule)

    @property
    def needs_rescoring(self) -> bool:
        """Whether the climbers' scores only approximate the criterion."""
        free = self.settings.rho == "free" or bool(self.rule.free)
        return free or self.separates_sets or not isinstance(self.rule, LinearRule)

    @property
    def separates_sets(self) -> bool:
        """Whether features are to be cut along unlinked sets, which changes their number."""
        return not self.fixed_size and bool(self.data._linked_sets.any())

    def tune(self, rule: Rule, found: Candidate | None, seed: np.random.SeedSequence) -> Rule:
        """Set the free shapes to suit a structure or, without one, at random."""
        if found is None:
            return rule.at(
                **dict.fromkeys(rule.free, np.random.default_rng(seed).uniform(0.2, 0.8))
            )
        start = rule.at(**{shape: getattr(found.rule, shape) for shape in rule.free})
        return start.tuned(start.regress(found.members, self.data), locally=True)
