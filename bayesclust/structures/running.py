"""Run chains in rounds, until they are good enough or plainly will not be."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from bayesclust.data.features import NamedLists
from bayesclust.data.pair_sums import PairSums
from bayesclust.data.similarity import Similarity
from bayesclust.model import criteria
from bayesclust.model.feature_spaces import FeatureSpace, feature_space
from bayesclust.model.priors.settings import Priors
from bayesclust.monitor import Monitor
from bayesclust.posterior.sampling.tuning import TUNING as CHECKS
from bayesclust.progress import compiling, progress_bar
from bayesclust.structures.chain import Chain, Run, Schedule
from bayesclust.structures.state import Target
from bayesclust.structures.tuning import TUNING

MIXED = "mixed"


class Settings(NamedTuple):
    """All that fixes the draws, but for the data and ρ."""

    sigma: float  # in the data's own units; where it starts, if it is inferred
    max_features: int
    priors: Priors
    draws: int
    chains: int
    effort: float
    random_seed: int
    keep: NamedLists | None = None
    candidates: NamedLists | None = None


def make_target(data: Similarity, settings: Settings, space: FeatureSpace, rho: Any) -> Target:
    """`rho` is a number, None if it is free, or `MIXED`."""
    priors = settings.priors
    size_priors = -criteria.membership_cost(data.n_items, np.arange(data.n_items + 1))
    size_priors[[0, 1, -1]] = -np.inf
    return Target(
        data.n_pairs,
        space.most_features(settings.max_features),
        space.n_kept,
        len(space.candidates),
        size_priors,
        priors.weight_scale,
        priors.constant_scale,
        *priors.rho,
        np.nan if rho is None else 1.0 if rho == MIXED else rho,
        rho == MIXED,
        settings.sigma / data.scale.width,
        (priors.sigma_scale or 0) / data.scale.width,
    )


def _first_ladder(data: Similarity, target: Target) -> np.ndarray:
    """At the hottest rung, a perfect fit would just pay for the members of a feature of two."""
    pairs, sigma = data.pairs, target.sigma_scale or target.fixed_sigma
    mean = np.nansum(pairs.values * pairs.counts) / pairs.counts.sum()
    beyond = mean - np.clip(mean, 0, 2 * target.constant_scale)  # what features must make up for
    most_gain = (pairs.total_squares + data.n_pairs * beyond**2) / (2 * sigma**2)
    most_gain = max(most_gain, 2.0 * data.n_pairs * bool(target.sigma_scale))
    e_folds = max(0.0, np.log(most_gain / (2 * np.log(data.n_items))))
    n_rungs = 1 + int(
        np.ceil(TUNING.rungs_per_e_fold * e_folds * np.sqrt(max(data.n_items / 30, 1)))
    )
    return np.exp(-np.linspace(0, e_folds, min(n_rungs, TUNING.most_rungs)))


class Chains:
    """The chains of one model. After Ctrl-C, `chains` still hold their draws."""

    def __init__(self, data: Similarity, settings: Settings, rho: Any, progressbar: bool) -> None:
        pairs, space = (
            PairSums.of(data.pairs),
            feature_space(settings.keep, settings.candidates, data.labels),
        )
        target = make_target(data, settings, space, rho)
        n_scans = int(np.ceil(TUNING.scans_per_draw * settings.effort))
        schedule = Schedule(_first_ladder(data, target), settings.draws, n_scans)
        with compiling("the structure sampler", progressbar):
            brief = schedule._replace(scans_per_draw=1)
            Chain(pairs, target, space, brief, np.random.SeedSequence(0)).step(Monitor())
        seeds = np.random.SeedSequence([settings.random_seed, *str(rho).encode()])
        self.chains = [
            Chain(pairs, target, space, schedule, own) for own in seeds.spawn(settings.chains)
        ]
        self._n_draws, self._progressbar = settings.chains * settings.draws, progressbar

    def run(
        self, task: str, n_jobs: int | None, shortfall: Callable[[list[Run]], float], most: int
    ) -> list[Run]:
        """`shortfall` says how many times as long the chains should be. They stop at 1."""
        monitor, parallel = Monitor(), Parallel(n_jobs, require="sharedmem")
        most = max(1, min(most, TUNING.most_held // self._n_draws))
        if self._n_draws < 2 * CHECKS.min_ess:  # so few would seldom pass, however far apart
            most = 1
        restarts, done, more = list(TUNING.restarts), 0, 1
        n_steps = len(self.chains) * sum(TUNING.warm_up_rounds)
        try:
            while more:
                n_steps += more * self._n_draws
                title = task + ", further" * (done + more > 1)
                with progress_bar(title, n_steps, self._progressbar) as monitor.advance:
                    parallel(delayed(monitor.run)(own.sample, more, monitor) for own in self.chains)
                runs, done, n_steps = [own.result() for own in self.chains], done + more, 0
                wanted = done * shortfall(runs)
                if wanted <= done or done == most:
                    break
                if restarts and wanted > TUNING.far_off * done:
                    # The ladder may have been tuned before the chains found the best structures.
                    for own in self.chains:
                        own.start_again()
                    done, more = 0, min(restarts.pop(0), most)
                elif wanted > TUNING.hopeless * TUNING.most_rounds:
                    break
                else:  # half way, as the estimate is rough, and never more than double
                    more = min(int(np.ceil((min(wanted, 3 * done) - done) / 2)), most - done)
        except KeyboardInterrupt:
            monitor.halt()
            raise
        return runs
