"""Run chains in rounds, until they are good enough or plainly will not be."""

from collections.abc import Callable

import numpy as np
from joblib import Parallel, delayed

from bayesclust.data.similarity import Similarity
from bayesclust.monitor import Monitor
from bayesclust.progress import compiling, progress_bar
from bayesclust.structures.chain import Chain, Schedule
from bayesclust.structures.draws import Run
from bayesclust.structures.mixing import could_converge
from bayesclust.structures.settings import MIXED, Execution, Settings
from bayesclust.structures.target import Target, symmetric_sums
from bayesclust.structures.tuning import TUNING


def _first_ladder(data: Similarity, target: Target) -> np.ndarray:
    """The likelihood's power at each rung, from 1 down.

    At the hottest rung, a perfect fit would just pay for the members of a feature of two.
    """
    pairs = data.pairs
    sigma = target.sigma_scale or target.fixed_sigma
    mean = np.nansum(pairs.values * pairs.counts) / pairs.counts.sum()
    beyond_constant = mean - np.clip(mean, 0, 2 * target.constant_scale)  # features make up for it
    most_gain = (pairs.total_squares + data.n_pairs * beyond_constant**2) / (2 * sigma**2)
    if target.sigma_scale:  # a better fit then gains by a smaller σ too
        most_gain = max(most_gain, 2.0 * data.n_pairs)

    cost_of_two = 2 * np.log(data.n_items)
    e_folds = np.log(max(most_gain / cost_of_two, 1.0))
    n_steps = np.ceil(TUNING.rungs_per_e_fold * e_folds * np.sqrt(max(data.n_items / 30, 1)))
    n_rungs = min(1 + int(n_steps), TUNING.most_rungs)
    return np.exp(-np.linspace(0, e_folds, n_rungs))


def _chain_seeds(settings: Settings) -> list[np.random.SeedSequence]:
    """Each model has its own streams, so that the errors of two evidences are independent."""
    model = MIXED if settings.is_mixed else str(settings.rho)
    return np.random.SeedSequence([settings.random_seed, *model.encode()]).spawn(settings.chains)


class Chains:
    """The chains of one model. Their draws do not depend on where they run."""

    def __init__(self, data: Similarity, settings: Settings, execution: Execution) -> None:
        pairs = symmetric_sums(data)
        space = settings.space(data)
        target = Target.of(data, settings)
        schedule = Schedule(
            betas=_first_ladder(data, target),
            n_draws=settings.draws,
            scans_per_draw=int(np.ceil(TUNING.scans_per_draw * settings.effort)),
        )
        with compiling("the structure sampler", execution.progressbar):
            Chain(pairs, target, space, schedule, np.random.SeedSequence(0)).compile()
        seeds = _chain_seeds(settings)
        self._chains = [Chain(pairs, target, space, schedule, seed) for seed in seeds]
        self._draws_per_round = settings.chains * settings.draws
        self._execution = execution

    def run(
        self, title: str, shortfall: Callable[[list[Run]], float], most_rounds: int
    ) -> list[Run]:
        """`shortfall` says how many times as long the chains should be. They stop at 1."""
        most_rounds = min(most_rounds, TUNING.most_held // self._draws_per_round)
        if not could_converge(self._draws_per_round):
            most_rounds = 1
        restarts = list(TUNING.restarts)

        self._sample(title, n_rounds=1, n_warm_up=sum(TUNING.warm_up_rounds))
        n_done = 1
        while True:
            runs = [chain.result() for chain in self._chains]
            n_wanted = n_done * shortfall(runs)
            if n_wanted <= n_done or n_done >= most_rounds:
                return runs
            if restarts and n_wanted > TUNING.far_off * n_done:
                # The ladder may have been tuned before the chains found the best structures.
                for chain in self._chains:
                    chain.start_again()
                n_done = 0
                n_more = restarts.pop(0)
            elif n_wanted > TUNING.hopeless * TUNING.most_rounds:
                return runs
            else:
                # Go half way, as the estimate is rough, and never more than double.
                n_more = min(int(np.ceil((n_wanted - n_done) / 2)), n_done)
            n_more = min(n_more, most_rounds - n_done)
            self._sample(f"{title}, further", n_more)
            n_done += n_more

    def unfinished(self) -> list[Run]:
        """After Ctrl-C: every draw made on a thread, or those of the rounds that came back."""
        return [chain.unfinished() for chain in self._chains]

    def _sample(self, title: str, n_rounds: int, n_warm_up: int = 0) -> None:
        n_steps = len(self._chains) * n_warm_up + n_rounds * self._draws_per_round
        with progress_bar(title, n_steps, self._execution.progressbar) as advance:
            monitor = Monitor(advance)
            run = delayed(monitor.run)
            tasks = [run(chain.sample, n_rounds, monitor) for chain in self._chains]
            try:
                self._chains = Parallel(self._execution.n_jobs, prefer="threads")(tasks)
            except KeyboardInterrupt:
                monitor.halt()
                raise
