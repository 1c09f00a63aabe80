"""The finder for studies of many items: the sampler of memberships, and a brief lasso.

The lasso starts from the last resample's features, and also climbs from the sampler's.
"""

from collections.abc import Sequence

import numpy as np

from bayesclust.data.observations import Observations
from bayesclust.lazy import cached_property
from bayesclust.model.blending import Resample
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.contrast import Contrast
from bayesclust.monitor import Monitor
from bayesclust.progress import compiling
from bayesclust.recurrence.consensus import Consensus, majority_consensus
from bayesclust.recurrence.finder import Chain, Finder
from bayesclust.recurrence.lasso import Lasso, solve
from bayesclust.recurrence.problem import Columns
from bayesclust.recurrence.sampled.likelihood import Likelihood
from bayesclust.recurrence.sampled.sampler import Sampler, compile_sampler
from bayesclust.recurrence.sampled.tuning import TUNING
from bayesclust.recurrence.thresholds import Levels, Noise
from bayesclust.recurrence.tuning import TUNING as RECURRENCE
from bayesclust.searching.settings import SearchSettings


def suits_sampling(n_items: int, rule: Rule, settings: SearchSettings) -> bool:
    """Whether searches would cost too much, and the sampler has a model like the one asked for."""
    is_plain = settings.by is None and settings.candidates is None and settings.n_features is None
    return TUNING.are_many(n_items) and isinstance(rule, Contrast) and is_plain


class SamplingFinder(Finder):
    method = "sampler"
    blend = (0.0, 0.0, 1.0)
    lasso_effort = RECURRENCE.brief_lasso

    def load_kernels(self, progressbar: bool) -> None:
        with compiling("the sampler and the lasso", progressbar):
            compile_sampler()
            _ = self.levels

    @cached_property
    def levels(self) -> Levels:
        """A family without a σ says itself how noisy its answers are."""
        if self.solution.family.has_sigma:
            return super().levels
        whole = self.problem(self.solution.observations)
        noise = self.known_noise(whole) or Noise(0, 0)
        return Levels(noise.at_least(whole.precision**-0.5), 0.0)

    def recurring(self, resamples: Sequence[Resample]) -> Consensus:
        kinds = [[self.found((own,)) for own in kind] for kind in zip(*resamples, strict=True)]
        return majority_consensus(kinds, self.solution.space)

    def chain(self, seeds: np.random.SeedSequence, monitor: Monitor) -> Chain:
        rng = np.random.default_rng(seeds.spawn(1)[0])
        affordable = TUNING.swept_pairs / self.solution.observations.cells.size
        n_sweeps = max(round(np.clip(affordable, *TUNING.n_sweeps) * self.settings.effort), 2)
        sampler = None
        last = Columns.empty(self.data.n_items)

        def find(resample: Observations) -> Resample:
            nonlocal sampler, last
            likelihood = Likelihood(resample, self.solution.family)
            sampler = sampler or Sampler.started(self.solution, likelihood, rng, monitor)
            paying, blended = sampler.structures(likelihood, n_sweeps)
            if monitor.stopped:
                return ()
            problem = self.problem(resample)
            penalty = self.levels.penalty(problem, self.lasso_space(paying))
            seeds = Columns(paying.members.T, np.zeros(paying.members.shape[1], dtype=int))
            start = Lasso.empty(problem).with_columns(last)
            lasso = solve(start, penalty, self.lasso_effort, seeds)
            last = lasso.columns
            return paying, lasso.refitted(penalty.noise).structure(), blended

        return find
