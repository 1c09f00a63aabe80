"""Find the features again in resamples of the data, in several independent chains.

A `Finder` does the work on each resample. Unless ρ was fixed, `RhoSearch` judges that too.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from bayesclust.model.blending import Resample, best_blend, left_out
from bayesclust.model.people import effective_participants
from bayesclust.monitor import Monitor
from bayesclust.progress import progress_bar
from bayesclust.recurrence.finder import Finder
from bayesclust.recurrence.rho import Interval, Judgement, RhoSearch
from bayesclust.recurrence.tuning import TUNING

N_COUNTED = 2  # of a resample's structures: the last is only for predicting


class Outcome(NamedTuple):
    structures: Resample
    of_rho: Judgement | None
    unseen: np.ndarray  # the rows that the resample left out


class Resampled(NamedTuple):
    interrupted: bool
    resamples: tuple[Resample, ...]
    rhos: tuple[float | None, ...]
    blend: tuple[float, ...]  # each structure's factor in a prediction
    n_counted: int  # the structures in which a match counts, from the first on
    rho_interval: Interval | None
    method: str


@dataclass(frozen=True, eq=False)
class Resampler:
    finder: Finder
    rho_search: RhoSearch | None  # None if ρ is fixed, or the model has none

    @property
    def unit(self) -> str:
        """What is resampled."""
        finder = self.finder
        return "participants" if finder.draws_people else f"{finder.solution.observations.noun}s"

    def _run_chain(
        self, monitor: Monitor, length: int, seeds: np.random.SeedSequence, finds_features: bool
    ) -> list[Outcome]:
        # ρ has seeds of its own, so that its interval is the same with or without the features.
        draw_seeds, rho_seeds = seeds.spawn(2)
        rng = np.random.default_rng(draw_seeds)
        find = self.finder.chain(seeds, monitor)
        resamples = self.finder.draw(self.finder.solution.observations, length, rng)
        outcomes = []
        for number, resample in enumerate(resamples):
            structures = find(resample) if finds_features else ()
            of_rho = None
            if self.rho_search is not None and not monitor.stopped:
                of_rho = self.rho_search.judge(resample, number, rho_seeds, monitor)
            if monitor.stopped:
                break
            outcomes.append(Outcome(structures, of_rho, left_out(resample)))
            monitor.advance()
        return outcomes

    def run(self, count: int, n_jobs: int | None, progressbar: bool) -> list[Outcome]:
        """After Ctrl-C it returns the resamples that were finished, if there are any."""
        self.finder.load_kernels(progressbar)
        return self._in_chains(count, n_jobs, progressbar, finds_features=True)

    def run_for_rho(self, count: int, n_jobs: int | None, progressbar: bool) -> Interval | None:
        """The interval that `run` and `gather` would give, without their work on the features."""
        if self.rho_search is None or not self.rho_search.is_fair:
            return None
        outcomes = self._in_chains(count, n_jobs, progressbar, finds_features=False)
        if len(outcomes) < count:
            raise KeyboardInterrupt
        return self._rho_interval(outcomes)

    def _rho_interval(self, outcomes: list[Outcome]) -> Interval | None:
        assert self.rho_search is not None
        n_people = effective_participants(self.finder.data) if self.finder.draws_people else None
        return self.rho_search.interval(_judgements(outcomes), n_people)

    def _in_chains(
        self, count: int, n_jobs: int | None, progressbar: bool, *, finds_features: bool
    ) -> list[Outcome]:
        solution = self.finder.solution
        is_quick = solution.family.is_least_squares and solution.observations.by is None
        if is_quick and solution.observations.n_items <= TUNING.few_items:
            n_jobs = 1  # each kernel returns at once, so threads would only queue for the GIL
        monitor = Monitor()
        lengths = [len(part) for part in np.array_split(range(count), min(count, TUNING.n_chains))]
        seeds = np.random.SeedSequence([self.finder.seed, 2]).spawn(len(lengths))
        calls = [
            delayed(monitor.run)(self._run_chain, monitor, length, own_seeds, finds_features)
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
        structures, _, unseen = zip(*outcomes, strict=True)
        solution = self.finder.solution
        blend = best_blend(solution.observations, structures, unseen)
        if blend is None:
            # The lasso leaves out what a linear rule cannot mimic.
            blend = self.finder.blend if solution.rule.is_linear else (1.0, 0.0, 0.0)
        rhos = (solution.rule.rho,) * len(outcomes)
        interval = None
        if self.rho_search is not None:
            grid = self.rho_search.grid
            rhos = tuple(grid[own.likeliest] for own in _judgements(outcomes))
            interval = self._rho_interval(outcomes)
        is_cut_short = len(outcomes) < count
        method = self.finder.method
        return Resampled(is_cut_short, structures, rhos, blend, N_COUNTED, interval, method)


def _judgements(outcomes: Iterable[Outcome]) -> list[Judgement]:
    return [outcome.of_rho for outcome in outcomes if outcome.of_rho is not None]
