"""What every start of one search is asked to do."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesclust.data.pair_sums import PairSums, SourceSums
from bayesclust.data.pairs import Pairs
from bayesclust.data.sources import Sources
from bayesclust.data.trials import Trials
from bayesclust.errors import InputError
from bayesclust.model import criteria
from bayesclust.model.feature_spaces import FeatureSpace
from bayesclust.model.individual import check_by, solution_of
from bayesclust.model.model import Model
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.base import Rule
from bayesclust.model.solution import Solution
from bayesclust.monitor import Monitor
from bayesclust.searching.archive import Archive
from bayesclust.searching.kept import determined
from bayesclust.searching.pool import Pool
from bayesclust.searching.record import Candidate, SearchSettings
from bayesclust.searching.tuning import TUNING


def _most_parameters(observed: Pairs | Sources | Trials) -> int:
    """For each source. With choices, the prior settles whatever one's own trials leave open."""
    return observed.n_observed if isinstance(observed, Trials) else round(observed.n_each)


@dataclass(frozen=True)
class Plan:
    pairs: Pairs
    sums: PairSums
    settings: SearchSettings
    model: Model  # its rule's ρ is set from the grid, and is never free
    sigma: float  # on the unit scale
    grid: tuple[Any, ...]
    space: FeatureSpace
    pool: Pool | None  # if there are candidates
    sources: Sources | None = None  # if each has its own weights
    source_sums: SourceSums | None = None
    camps: tuple[PairSums, ...] = ()  # where to look for features that only some sources use
    trials: Trials | None = None  # if the data are choices
    memory: dict = field(default_factory=dict)  # the generic climber's refits

    @classmethod
    def of(
        cls,
        observed: Pairs | Sources | Trials,
        settings: SearchSettings,
        sigma: float,
        space: FeatureSpace,
        grid: tuple[Any, ...] | None = None,
    ) -> Self:
        rule = rule_named(settings.model)
        if grid is None:
            grid = settings.rho if isinstance(settings.rho, tuple) else rule.grid
        rule = rule.given(rho=grid[0], asymmetry=settings.asymmetry)
        model = Model.of(rule, settings.likelihood)
        trials = observed if isinstance(observed, Trials) else None
        if rule.kind_names and not trials:
            model.check_conjugate("search")  # only the compiled climber can change a kind
        if (size := settings.n_features or 0) >= (n_pairs := _most_parameters(observed)):
            what = "trials" if trials else "pairs"
            raise InputError(
                f"n_features is {size}, but {n_pairs} {what} determine at most {n_pairs - 1}."
            )
        pairs = observed if isinstance(observed, Pairs) else observed.pooled
        space = determined(space, rule, grid, trials or pairs)
        pool = Pool(space.candidates, pairs) if space.candidates else None
        plan = cls(pairs, PairSums.of(pairs), settings, model, sigma, grid, space, pool)
        if isinstance(observed, Pairs):
            return plan
        if isinstance(observed, Trials):
            return replace(plan, trials=observed)
        check_by(model, observed.by)
        camps = tuple(map(PairSums.of, observed.camps(TUNING.n_disagreements)))
        return replace(plan, sources=observed, source_sums=SourceSums.of(observed), camps=camps)

    @property
    def observations(self) -> Any:
        """What is scored: the pairs' means, each source's, or choices."""
        return self.trials or self.sources or self.pairs

    @property
    def is_generic(self) -> bool:
        """Whether only the generic climber can take the model."""
        return not (self.trials or self.model.is_conjugate)

    def at(self, sigma: float) -> Self:
        return replace(self, sigma=sigma, memory={})

    @cached_property
    def _prices(self) -> criteria.Criterion:
        return criteria.CRITERIA[self.settings.criterion](self.observations.n_each, self.sigma)

    @cached_property
    def criterion(self) -> criteria.Criterion:
        criterion = self._prices
        if not self.settings.structure_cost:
            criterion = criterion._replace(per_structure_nat=0.0)
        if self.fixed_size:
            criterion = criterion._replace(per_parameter=0.0, per_log_det=0.0)
        return criterion

    @cached_property
    def pooled_criterion(self) -> criteria.Criterion:
        """The criterion, as prices on the pooled pairs: each source has its share of them."""
        if (sources := self.sources) is None:
            return self.criterion
        per_sse, per_parameter, per_log_det, per_structure_nat = self.criterion
        count, total = len(sources.names), self.pairs.mean_count / sources.mean_count
        per_parameter = count * per_parameter + per_log_det * np.log(total * sources.shares).sum()
        return criteria.Criterion(
            total * per_sse, float(per_parameter), count * per_log_det, per_structure_nat
        )

    @property
    def per_nat(self) -> float:
        return self._prices.per_structure_nat

    @property
    def stop_margin(self) -> float:
        return TUNING.stop_margin * self.per_nat

    @cached_property
    def most_features(self) -> int:
        if self.settings.n_features is not None:
            return self.settings.n_features
        if self.observations.total_squares < 2 * self.sigma**2 * self.n_sources:
            # Even a perfect fit gains under one nat. At such a σ the GCC's approximation fails:
            # its charge for a feature can be negative.
            return self.space.n_kept
        most = min(self.settings.max_features, _most_parameters(self.observations) - 1)
        return max(self.space.most_features(most), self.space.n_kept)

    def allows(self, members: np.ndarray) -> bool:
        """Whether so many features may be the answer."""
        return self.settings.n_features in (None, members.shape[1])

    def rank(self, members: np.ndarray, score: float) -> tuple[float, float]:
        """The wrong number of features is worse than any score."""
        excess = members.shape[1] - self.most_features
        excess = abs(excess) if self.fixed_size else max(excess, 0)
        return excess if score < np.inf else np.inf, score

    def rho_cost(self, rho: float | None) -> float:
        """With σ found too, common features stand unless another ρ is clearly better."""
        is_charged = self.settings.sigma == "auto" and rho != 1 and 1 in self.grid
        return is_charged * TUNING.rho_cost * self.per_nat

    def standing(self, found: Candidate) -> float:
        """A climber's score, with the charge for its ρ."""
        return found.score + self.rho_cost(found.rule.rho)

    @property
    def fixed_size(self) -> bool:
        return self.settings.n_features is not None

    @property
    def n_sources(self) -> int:
        return len(self.sources.names) if self.sources else 1

    @property
    def is_large(self) -> bool:
        return self.pairs.n_items > TUNING.large or len(self.space.candidates) > TUNING.large_pool

    @property
    def is_costly(self) -> bool:
        """Whether growth costs too much to repeat at every ρ of every start."""
        return self.is_large or self.n_sources > TUNING.many or not self.model.is_conjugate

    @property
    def n_starts(self) -> int:
        """At effort 1. Sources that disagree make more optima, so small studies keep them all."""
        is_small = self.sources and self.sources.n_observed < TUNING.few_ratings
        has_few = self.is_large or (self.is_costly and not is_small)
        return TUNING.n_costly_starts if has_few else TUNING.n_starts

    @property
    def needs_rescoring(self) -> bool:
        """Whether the climbers' scores only approximate the criterion."""
        free = self.settings.rho == "free" or bool(self.model.rule.free)
        is_uneven = self.sources is not None and not self.sources.is_proportional
        return free or is_uneven or self.separates_sets or self.is_generic

    @property
    def separates_sets(self) -> bool:
        """Whether features are to be cut along unlinked sets, which changes their number."""
        return not (self.fixed_size or self.pool) and bool(self.pairs.linked_sets.any())

    def solution(self, rule: Rule, members: np.ndarray) -> Solution:
        model = self.model._replace(rule=rule)
        sources = self.trials or self.sources
        return solution_of(self.pairs, sources, members, model, self.sigma, self.space)

    def score(self, solution: Solution) -> float:
        charge = self.criterion.per_structure_nat * solution.structure_cost
        return sum(solution.terms(self.criterion)) + charge

    def sigma_of(self, solution: Solution) -> float:
        """The σ at which `score` scores it."""
        return self.sigma

    def near(self, found: Candidate) -> Self:
        """The plan under which to search on from a structure."""
        return self

    def prepared(self, seeds: np.random.SeedSequence, monitor: Monitor, met: Archive) -> Self:
        """The plan for the starts. Any structures that it takes to settle on one go to `met`."""
        return self

    def with_free_shapes(self, rule: Rule, found: Candidate | None, seed: Any) -> Rule:
        """Set them to suit a structure or, without one, at random."""
        if found is None:
            value = np.random.default_rng(seed).uniform(0.2, 0.8)
            return rule.at(**dict.fromkeys(rule.free, value))
        start = rule.at(**{shape: getattr(found.rule, shape) for shape in rule.free})
        return self.solution(start, found.members).with_best_shapes(locally=True).rule
