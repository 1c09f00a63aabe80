"""What every start of one search is asked to do."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from bayesclust.data.pair_sums import PairSums
from bayesclust.data.pairs import Pairs
from bayesclust.errors import InputError
from bayesclust.models import criteria
from bayesclust.models.model import Model
from bayesclust.models.record import Candidate, SearchSettings
from bayesclust.models.rules import Rule, rule_named
from bayesclust.models.solution import Solution
from bayesclust.selection.tuning import TUNING


@dataclass(frozen=True)
class Plan:
    pairs: Pairs
    sums: PairSums
    settings: SearchSettings
    model: Model  # its rule's ρ is set from the grid, and is never free
    sigma: float  # on the unit scale
    grid: tuple[Any, ...]
    criterion: criteria.Criterion
    stop_margin: float
    most_features: int
    memory: dict = field(default_factory=dict)  # the generic climber's refits

    @classmethod
    def of(cls, pairs: Pairs, settings: SearchSettings, sigma: float) -> Self:
        n_pairs = pairs.n_observed
        criterion = criteria.CRITERIA[settings.criterion](n_pairs, sigma)
        margin = TUNING.stop_margin * criterion.per_structure_nat
        if not settings.structure_cost:
            criterion = criterion._replace(per_structure_nat=0.0)
        if settings.n_features is None:
            most = min(settings.max_features, n_pairs - 1)
            if pairs.total_squares < 2 * sigma**2:
                # Even a perfect fit gains under one nat. At such a σ the GCC's approximation
                # fails: its charge for a feature can be negative.
                most = 0
        elif (most := settings.n_features) < n_pairs:
            criterion = criterion._replace(per_parameter=0.0, per_log_det=0.0)
        else:
            raise InputError(
                f"n_features is {most}, but {n_pairs} pairs determine at most {n_pairs - 1}."
            )
        rule = rule_named(settings.model)
        grid = settings.rho if isinstance(settings.rho, tuple) else rule.grid
        rule = rule.given(rho=grid[0], asymmetry=settings.asymmetry)
        model = Model.of(rule, settings.likelihood)
        if rule.kind_names:
            model.check_conjugate("search")  # only the compiled climber can change a kind
        return cls(pairs, PairSums.of(pairs), settings, model, sigma, grid, criterion, margin, most)

    @property
    def fixed_size(self) -> bool:
        return self.settings.n_features is not None

    @property
    def is_large(self) -> bool:
        return self.pairs.n_items > TUNING.large

    @property
    def is_costly(self) -> bool:
        """Whether growth costs too much to repeat at every ρ of every start."""
        return self.is_large or not self.model.is_conjugate

    @property
    def needs_rescoring(self) -> bool:
        """Whether the climbers' scores only approximate the criterion."""
        free = self.settings.rho == "free" or bool(self.model.rule.free)
        return free or self.separates_sets or not self.model.is_conjugate

    @property
    def separates_sets(self) -> bool:
        """Whether features are to be cut along unlinked sets, which changes their number."""
        return not self.fixed_size and bool(self.pairs.linked_sets.any())

    def solution(self, rule: Rule, members: np.ndarray) -> Solution:
        return Solution(self.pairs, members, self.model._replace(rule=rule), self.sigma)

    def score(self, solution: Solution) -> float:
        charge = self.criterion.per_structure_nat * solution.structure_cost
        return sum(solution.terms(self.criterion)) + charge

    def with_free_shapes(self, rule: Rule, found: Candidate | None, seed: Any) -> Rule:
        """Set them to suit a structure or, without one, at random."""
        if found is None:
            value = np.random.default_rng(seed).uniform(0.2, 0.8)
            return rule.at(**dict.fromkeys(rule.free, value))
        start = rule.at(**{shape: getattr(found.rule, shape) for shape in rule.free})
        return self.solution(start, found.members).with_best_shapes(locally=True).rule
