"""Find the features again in resamples of the data.

Each resample gets a short search under the fit's own model, and the lasso, both at the fit's ρ. The
search finds the few features that a criterion would keep, whoever uses them. The lasso finds the
many that stand out from the noise, and is far less arbitrary about them. Unless ρ was fixed, the
resample is also searched along the grid.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
from joblib import Parallel, delayed

from bayesclust.data.observations import Observations
from bayesclust.data.similarity import Similarity
from bayesclust.lazy import cached_property
from bayesclust.model import criteria
from bayesclust.model.blending import Resample, Structure, best_blend, left_out
from bayesclust.model.feature_spaces import GIVEN, Names
from bayesclust.model.matching import best_matches
from bayesclust.model.people import effective_participants
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.options import set_shapes
from bayesclust.model.solution import Solution
from bayesclust.monitor import Monitor
from bayesclust.progress import compiling, progress_bar
from bayesclust.recurrence.consensus import Found
from bayesclust.recurrence.problem import Problem
from bayesclust.recurrence.rho import Interval, RhoSearch
from bayesclust.recurrence.thresholds import Levels, Noise, find_levels, lassos, resampling_noise
from bayesclust.recurrence.tuning import TUNING
from bayesclust.searching.archive import Archive
from bayesclust.searching.compilation import load_kernels
from bayesclust.searching.judges import Judge
from bayesclust.searching.plan import Plan
from bayesclust.searching.quick import search_quickly
from bayesclust.searching.record import Candidate
from bayesclust.searching.rescoring import separated
from bayesclust.searching.settings import SearchSettings
from bayesclust.searching.surfaces.approximation import linear_rule, working_values
from bayesclust.searching.walker import Walker

N_COUNTED = 2  # of a resample's structures: the finer lasso is only for predicting

Finding = TypeVar("Finding")


class Outcome(NamedTuple):
    structures: Resample
    rho_probabilities: np.ndarray | None  # along the grid, unless ρ is fixed
    unseen: np.ndarray  # the rows that the resample left out


class Resampled(NamedTuple):
    interrupted: bool
    resamples: tuple[Resample, ...]
    rhos: tuple[float | None, ...]
    blend: tuple[float, ...]  # each structure's factor in a prediction
    n_counted: int  # the structures in which a match counts, from the first on
    rho_interval: Interval | None


@dataclass(frozen=True, eq=False)
class Resampler:
    data: Similarity
    solution: Solution  # a fit to all the data, around which the lasso's problems are made
    settings: SearchSettings
    rho_search: RhoSearch | None  # None if ρ is fixed, or the model has none
    draws_people: bool  # or else rows
    seed: int

    @property
    def unit(self) -> str:
        """What is resampled."""
        return "participants" if self.draws_people else f"{self.solution.observations.noun}s"

    def _draw(
        self, observations: Observations, count: int, rng: np.random.Generator
    ) -> Iterator[Observations]:
        if self.draws_people:
            return observations.with_other_people(self.data.responses, self.data.scale, count, rng)
        return observations.with_other_rows(count, rng)

    # The lasso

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
        family = self.solution.family
        fitted, linear = (matrix[cells.first, cells.second] for matrix in self._similarities)
        expansion = family.expand(everyone, fitted)
        values, precisions = working_values(everyone, family, expansion, linear)
        return Problem.of(self.linear_rule, values, precisions, cells.ordered)

    def _known_noise(self, whole: Problem) -> Noise | None:
        """What the resamples show. They cannot, unless most pairs have several answers."""
        observations = self._pooled.observations
        n_answers = observations.pairs.mean_count
        if n_answers < 2:
            return None
        rng = np.random.default_rng([self.seed, 3])
        resamples = self._draw(observations, TUNING.n_noise_resamples, rng)
        noise = resampling_noise(whole, map(self.problem, resamples))
        if noise.of_pairs < TUNING.least_noise * whole.sd:  # as when only the weights were drawn
            return None
        if self.draws_people:
            n_answers = min(n_answers, len(self.data.participants))
        return noise.times(np.sqrt(n_answers / (n_answers - 1)))  # resampling understates it

    @cached_property
    def levels(self) -> Levels:
        whole = self.problem(self._pooled.observations)
        levels = find_levels(whole, self.solution.space, self._known_noise(whole))
        if isinstance(self.settings.sigma, float) and self.solution.observations.by is None:
            return levels._replace(noise=levels.noise.at_least(self.solution.sigma))
        return levels

    def _settled(self, searched: Structure) -> Names:
        """The fit's features that a resample's search found too, if it found nearly all.

        Then one structure stands out, and the lasso does not charge for its features. It would
        shrink their weights, and near copies of them would take up the difference.
        """
        solution = self.solution
        found = Found.of((searched,), solution.space, solution.rule.rho)
        features = solution.members[:, solution.origins != GIVEN]
        is_shared = best_matches(features, found.sides)[0] == 1
        if (~is_shared).sum() > min(TUNING.most_unsettled, TUNING.unsettled_share * len(is_shared)):
            return {}
        return dict.fromkeys(map(bytes, features.T[is_shared]), "settled")

    def _lassos(self, resample: Observations, searched: Structure) -> Iterator[Structure]:
        space = self.solution.space
        space = space.keeping({**self._settled(searched), **space.kept})
        return lassos(self.problem(resample), self.levels, space)

    # The search

    def _plan(self, resample: Observations) -> Plan:
        solution = self.solution
        sigma = solution.sigma * solution.observations.noise_ratio(resample)
        return Plan.of(resample, self.settings, sigma, solution.space, (solution.rule.rho,))

    def _run_chain(
        self, monitor: Monitor, length: int, seeds: np.random.SeedSequence
    ) -> list[Outcome]:
        """Search resamples in turn, and offer each the last one's features.

        That makes short searches strong. Offering the fit's features would too, but a search tends
        to stay with them, and so they would get support that other people do not bear out.
        """
        resamples, rho_seeds = self._start_chain(length, seeds)
        outcomes = []
        hint = None
        for resample in resamples:
            plan = self._plan(resample)
            if plan.goal.space.kept != self.solution.space.kept:
                hint = None
            walker = Walker(plan, Archive(), seeds, monitor)
            hint = search_quickly(walker, TUNING.search_share * self.settings.effort, hint)
            probabilities = None
            if self.rho_search is not None and not monitor.stopped:
                probabilities = self.rho_search.probabilities(resample, rho_seeds, monitor)
            if monitor.stopped:
                break
            found = _without_idle(_fitted(plan, hint))
            searched = Structure(found.rule, found.members, found.parameters)
            structures = (searched, *self._lassos(resample, searched))
            outcomes.append(Outcome(structures, probabilities, left_out(resample)))
            monitor.advance()
        return outcomes

    def _run_rho_chain(
        self, monitor: Monitor, length: int, seeds: np.random.SeedSequence
    ) -> list[np.ndarray]:
        assert self.rho_search is not None
        resamples, rho_seeds = self._start_chain(length, seeds)
        probabilities = []
        for resample in resamples:
            if monitor.stopped:
                break
            probabilities.append(self.rho_search.probabilities(resample, rho_seeds, monitor))
            monitor.advance()
        return probabilities

    def _start_chain(
        self, length: int, seeds: np.random.SeedSequence
    ) -> tuple[Iterator[Observations], np.random.SeedSequence]:
        """ρ has seeds of its own, so that its interval is the same with or without the features."""
        draw_seeds, rho_seeds = seeds.spawn(2)
        rng = np.random.default_rng(draw_seeds)
        return self._draw(self.solution.observations, length, rng), rho_seeds

    def run(self, count: int, n_jobs: int | None, progressbar: bool) -> list[Outcome]:
        """After Ctrl-C it returns the resamples that were finished, if there are any."""
        load_kernels(progressbar, self._plan(self.solution.observations))
        with compiling("the lasso", progressbar):
            _ = self.levels
        return self._in_chains(self._run_chain, count, n_jobs, progressbar)

    def run_for_rho(self, count: int, n_jobs: int | None, progressbar: bool) -> Interval | None:
        """The interval that `run` and `gather` would give, without their work on the features."""
        if self.rho_search is None or not self.rho_search.is_fair:
            return None
        probabilities = self._in_chains(self._run_rho_chain, count, n_jobs, progressbar)
        if len(probabilities) < count:
            raise KeyboardInterrupt
        return self._rho_interval(probabilities)

    def _rho_interval(self, probabilities: Sequence[np.ndarray]) -> Interval | None:
        assert self.rho_search is not None
        n_people = effective_participants(self.data) if self.draws_people else None
        return self.rho_search.interval(np.array(probabilities), n_people)

    def _in_chains(
        self,
        run_chain: Callable[[Monitor, int, np.random.SeedSequence], list[Finding]],
        count: int,
        n_jobs: int | None,
        progressbar: bool,
    ) -> list[Finding]:
        monitor = Monitor()
        lengths = [len(part) for part in np.array_split(range(count), min(count, TUNING.n_chains))]
        seeds = np.random.SeedSequence([self.seed, 2]).spawn(len(lengths))
        calls = [
            delayed(monitor.run)(run_chain, monitor, length, own_seeds)
            for length, own_seeds in zip(lengths, seeds, strict=True)
        ]
        try:
            with progress_bar(f"Resampling {self.unit}", count, progressbar) as monitor.advance:
                chains = Parallel(n_jobs=n_jobs, prefer="threads")(calls)
        except KeyboardInterrupt:
            monitor.halt()
            chains = monitor.results()
            if not any(chains):
                raise
        return list(chain.from_iterable(chains))

    def gather(self, outcomes: list[Outcome], count: int) -> Resampled:
        structures, probabilities, unseen = zip(*outcomes, strict=True)
        blend = best_blend(self.solution.observations, structures, unseen)
        if blend is None:
            # The lasso leaves out what a linear rule cannot mimic.
            blend = TUNING.blend if self.solution.rule.is_linear else (1.0, 0.0, 0.0)
        rhos = (self.solution.rule.rho,) * len(outcomes)
        interval = None
        if self.rho_search is not None:
            rhos = tuple(self.rho_search.grid[best] for best in np.argmax(probabilities, axis=1))
            interval = self._rho_interval(probabilities)
        return Resampled(len(outcomes) < count, structures, rhos, blend, N_COUNTED, interval)


def _fitted(plan: Plan, found: Candidate) -> Solution:
    rule = found.rule
    if plan.goal.settings.rho == "free":
        rule = set_shapes(rule, rho="free")
    solution = plan.goal.solution(rule, found.members).with_best_shapes(locally=True)
    return separated(Judge(plan), solution)


def _without_idle(whole: Solution) -> Solution:
    """Less the kept features that do not pay, which would otherwise come back every time."""
    if not whole.space.kept:
        return whole
    fixed = whole.with_rule(whole.rule.at(free=()))
    gcc = criteria.gcc(whole.observations.n_each, whole.sigma)
    features = np.arange(whole.n_features)
    kept = features[: whole.space.n_kept]
    without = np.array([sum(fixed.keep(np.delete(features, one)).terms(gcc)) for one in kept])
    return whole.keep(np.delete(features, kept[without <= sum(fixed.terms(gcc))]))
