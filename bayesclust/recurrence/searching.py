"""The finder for most studies: a short search of each resample, under the fit's own model.

The search finds the few features that a criterion would keep, whoever uses them. The lasso is far
less arbitrary, and a finer lasso follows it.
"""

from collections.abc import Sequence

import numpy as np

from bayesclust.data.observations import Observations
from bayesclust.model import criteria
from bayesclust.model.blending import Resample, Structure
from bayesclust.model.rules.options import set_shapes
from bayesclust.model.solution import Solution
from bayesclust.monitor import Monitor
from bayesclust.progress import compiling
from bayesclust.recurrence.consensus import Consensus, consensus
from bayesclust.recurrence.finder import Chain, Finder
from bayesclust.recurrence.thresholds import lassos
from bayesclust.recurrence.tuning import TUNING
from bayesclust.searching.archive import Archive
from bayesclust.searching.compilation import load_kernels
from bayesclust.searching.judges import Judge
from bayesclust.searching.plan import Plan
from bayesclust.searching.quick import search_quickly
from bayesclust.searching.record import Candidate
from bayesclust.searching.rescoring import separated
from bayesclust.searching.walker import Walker


class SearchingFinder(Finder):
    method = "search"
    blend = TUNING.blend
    lasso_effort = TUNING.lasso

    def load_kernels(self, progressbar: bool) -> None:
        load_kernels(progressbar, self._plan(self.solution.observations))
        with compiling("the lasso", progressbar):
            _ = self.levels

    def recurring(self, resamples: Sequence[Resample]) -> Consensus:
        return consensus([*map(self.found, resamples)], self.solution.space)

    def _plan(self, resample: Observations) -> Plan:
        solution = self.solution
        sigma = solution.sigma * solution.observations.noise_ratio(resample)
        return Plan.of(resample, self.settings, sigma, solution.space, (solution.rule.rho,))

    def chain(self, seeds: np.random.SeedSequence, monitor: Monitor) -> Chain:
        share = TUNING.search_share * self.settings.effort
        hint = None

        def find(resample: Observations) -> Resample:
            nonlocal hint
            plan = self._plan(resample)
            if plan.goal.space.kept != self.solution.space.kept:
                hint = None
            walker = Walker(plan, Archive(), seeds, monitor)
            hint = search_quickly(walker, share, hint)
            if monitor.stopped:
                return ()
            found = _without_idle(_fitted(plan, hint))
            searched = Structure(found.rule, found.members, found.parameters)
            space = self.lasso_space(searched)
            return searched, *lassos(self.problem(resample), self.levels, space)

        return find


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
