"""What finds the features of each resample. Small and large studies each have their kind."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bayesclust.data.observations import Observations
from bayesclust.data.similarity import Similarity
from bayesclust.lazy import cached_property
from bayesclust.model.blending import Resample, Structure
from bayesclust.model.feature_spaces import GIVEN, FeatureSpace
from bayesclust.model.matching import best_matches
from bayesclust.model.rules.base import Rule
from bayesclust.model.solution import Solution
from bayesclust.monitor import Monitor
from bayesclust.recurrence.consensus import Consensus, Found
from bayesclust.recurrence.problem import Problem
from bayesclust.recurrence.thresholds import Levels, Noise, find_levels, resampling_noise
from bayesclust.recurrence.tuning import TUNING, Effort
from bayesclust.searching.settings import SearchSettings
from bayesclust.searching.surfaces.approximation import linear_rule, working_values

# It is called with each resample of one chain in turn. What it gives after Ctrl-C is not used.
Chain = Callable[[Observations], Resample]


@dataclass(frozen=True, eq=False)
class Finder:
    """Each resample gets three structures, at the fit's ρ.

    The second is the lasso's, which finds the many features that stand out from the noise. The
    first is the finder's own. A match in either counts. The third is only for predicting.
    """

    data: Similarity
    solution: Solution  # a fit to all the data, around which the lasso's problems are made
    settings: SearchSettings
    draws_people: bool  # or else rows
    seed: int

    method: ClassVar[str]
    blend: ClassVar[tuple[float, ...]]  # what each structure adds to a prediction of ratings
    lasso_effort: ClassVar[Effort]

    @abstractmethod
    def load_kernels(self, progressbar: bool) -> None: ...

    @abstractmethod
    def chain(self, seeds: np.random.SeedSequence, monitor: Monitor) -> Chain:
        """Each resample may start from the last one's features, which makes brief work strong.

        Starting from the fit's features would too, but the work tends to stay with them, and so
        they would get support that other people do not bear out.
        """

    @abstractmethod
    def recurring(self, resamples: Sequence[Resample]) -> Consensus:
        """The features on which the resamples agree, from each one's structures that count."""

    def found(self, structures: Resample) -> Found:
        return Found.of(structures, self.solution.space, self.solution.rule.rho)

    def draw(
        self, observations: Observations, count: int, rng: np.random.Generator
    ) -> Iterator[Observations]:
        if self.draws_people:
            return observations.with_other_people(self.data.responses, self.data.scale, count, rng)
        return observations.with_other_rows(count, rng)

    @cached_property
    def _pooled(self) -> Solution:
        return self.solution.on(self.solution.observations.together())

    @cached_property
    def linear_rule(self) -> Rule:
        return linear_rule(self._pooled)

    @cached_property
    def _similarities(self) -> tuple[np.ndarray, np.ndarray]:
        """Everyone's, as matrices: under the model, and as near as a linear rule comes to those."""
        pooled = self._pooled
        fitted = pooled.rule.matrix(pooled.members, pooled.parameters)
        if pooled.rule.is_linear:
            return fitted, fitted
        rule = self.linear_rule
        design = rule.designs(pooled.pair_basis)[0]
        return fitted, rule.matrix(pooled.members, np.linalg.lstsq(design, pooled.similarities)[0])

    def problem(self, observations: Observations) -> Problem:
        everyone = observations.together()
        cells = everyone.cells
        pooled = self._pooled
        fitted, linear = (matrix[cells.first, cells.second] for matrix in self._similarities)
        expansion = pooled.family.expand(everyone, fitted)
        values, precisions = working_values(everyone, pooled.family, expansion, linear)
        return Problem.of(self.linear_rule, cells, values, precisions)

    def known_noise(self, whole: Problem) -> Noise | None:
        """What the resamples show. They cannot, unless most pairs have several answers."""
        observations = self._pooled.observations
        n_answers = observations.pairs.mean_count
        if n_answers < 2:
            return None
        rng = np.random.default_rng([self.seed, 3])
        resamples = self.draw(observations, TUNING.n_noise_resamples, rng)
        noise = resampling_noise(whole, map(self.problem, resamples))
        if noise.of_pairs < TUNING.least_noise * whole.sd:  # as when only the weights were drawn
            return None
        if self.draws_people:
            n_answers = min(n_answers, len(self.data.participants))
        return noise.times(np.sqrt(n_answers / (n_answers - 1)))  # resampling understates it

    @cached_property
    def levels(self) -> Levels:
        whole = self.problem(self._pooled.observations)
        levels = find_levels(whole, self.solution.space, self.known_noise(whole), self.lasso_effort)
        if isinstance(self.settings.sigma, float) and self.solution.observations.by is None:
            return levels._replace(noise=levels.noise.at_least(self.solution.sigma))
        return levels

    def lasso_space(self, own: Structure) -> FeatureSpace:
        """It keeps the fit's features that the finder found too, if that found nearly all.

        Then one structure stands out, and the lasso does not charge for its features. It would
        shrink their weights, and near copies of them would take up the difference.
        """
        solution = self.solution
        space = solution.space
        features = solution.members[:, solution.origins != GIVEN]
        is_shared = best_matches(features, self.found((own,)).sides)[0] == 1
        if (~is_shared).sum() > min(TUNING.most_unsettled, TUNING.unsettled_share * len(is_shared)):
            return space
        settled = dict.fromkeys(map(bytes, features.T[is_shared]), "settled")
        return space.keeping({**settled, **space.kept})
