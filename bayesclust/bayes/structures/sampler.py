"""The public sampler: check the options, run the chains, and gather their draws."""

from typing import Any

import numpy as np
from joblib import Parallel, delayed

from bayesclust.bayes.structures.chain import Chain, Run, Schedule, run_chain
from bayesclust.bayes.structures.posterior import StructurePosterior
from bayesclust.bayes.structures.state import Target
from bayesclust.bayes.structures.tuning import TUNING
from bayesclust.data.noise import resolve_sigma
from bayesclust.data.pair_sums import PairSums
from bayesclust.data.similarity import Similarity, as_similarity
from bayesclust.errors import InputError, check_count, check_effort, check_jobs, notify
from bayesclust.models import criteria
from bayesclust.models.features import check_feature_count
from bayesclust.models.priors.settings import Priors, as_priors
from bayesclust.models.rules import rule_named
from bayesclust.models.rules.base import is_free
from bayesclust.monitor import Monitor
from bayesclust.progress import compiling, progress_bar
from bayesclust.randomness import RandomSeed, resolve_seed

ITEM_LIMIT = 200
DRAW_LIMIT = 200_000  # over all chains
LEAST_DRAWS = 8  # in a chain, for R-hat


class Stopped(KeyboardInterrupt):
    """Ctrl-C, with the draws made by then. `posterior` is None if there were too few."""

    def __init__(self, posterior: StructurePosterior | None) -> None:
        super().__init__()
        self.posterior = posterior


def sample_structures(
    data: Any,
    *,
    model: str = "contrast",
    sigma: float | str | None = None,
    rho: float | str = "free",
    max_features: int = 25,
    priors: Priors | None = None,
    draws: int = 1000,
    chains: int = 4,
    effort: float = 1,
    random_seed: RandomSeed = None,
    n_jobs: int | None = -1,
    progressbar: bool = True,
) -> StructurePosterior:
    """Sample the contrast model's features, their number, their weights and ρ together.

    The number of features is uniform from 0 to `max_features`. Each feature draws its size
    uniformly from 2 to n − 1, and then its members uniformly.

    Parameters
    ----------
    data : Similarity, or a square array or DataFrame
        At most 200 items.
    model : "contrast"
        No other model is supported.
    sigma : float, "sem" or "sd", optional
        The SD of the noise, in the data's own units. See `search`.
    rho : float or "free", default "free"
    max_features : int, default 25
    priors : Priors, optional
        With a `sigma_scale`, σ is inferred.
    draws : int, default 1000
        Kept draws in each chain, after a warm-up as long as 300 more.
    chains : int, default 4
        At least 2, since only their agreement shows that they have mixed.
    effort : float, default 1
        Scales the moves between draws, and so the time. Raise it when the chains disagree.
    random_seed : int or Generator, optional
    n_jobs : int, default -1
        joblib's number of workers. It does not change the result.
    progressbar : bool, default True

    Returns
    -------
    StructurePosterior
        Look at `converged` first. After Ctrl-C, the draws so far, if any, are in the
        KeyboardInterrupt's `posterior`.
    """
    data, priors = as_similarity(data), as_priors(priors)
    if data.n_items > ITEM_LIMIT:
        raise InputError(
            f"sample_structures takes at most {ITEM_LIMIT} items, and the data have "
            f"{data.n_items:,}. Take a subset, or use search with structure_cost=True."
        )
    if (rule := rule_named(model)).name != "contrast" or data.is_ordered:
        raise InputError(
            "sample_structures supports only the contrast model, on unordered pairs. For the "
            "others, search with structure_cost=True and look at the runners-up."
        )
    fixed_rho = None if is_free(rho) else rule.check("rho", rho)
    draws, chains = (
        check_count("draws", draws, least=LEAST_DRAWS),
        check_count("chains", chains, least=2),
    )
    if draws * chains > DRAW_LIMIT:
        raise InputError(f"chains × draws is limited to {DRAW_LIMIT:,}. Raise effort instead.")
    sigma, notices = resolve_sigma(data, sigma)
    most, seed = check_feature_count("max_features", max_features), resolve_seed(random_seed)
    target = make_target(data, sigma, fixed_rho, most, priors)
    n_scans = int(np.ceil(TUNING.scans_per_draw * check_effort(effort)))
    schedule = Schedule(_first_ladder(data, target), draws, n_scans, data.n_items)
    pairs, monitor = PairSums.of(data.pairs), Monitor()
    parallel = Parallel(check_jobs(n_jobs), prefer="threads")

    with compiling("the structure sampler", progressbar):
        brief = schedule._replace(scans_per_draw=1)
        Chain(pairs, target, brief, np.random.SeedSequence(0)).step(monitor)
    n_steps = chains * (sum(TUNING.warm_up_rounds) + draws)

    def gather(runs: list[Run]) -> StructurePosterior:
        inferred = priors.sigma_scale is not None
        fixed_sigma, said = (None, ()) if inferred else (sigma, notices)
        return StructurePosterior(
            data, fixed_sigma, fixed_rho, most, priors, seed, runs, said, monitor.stopped
        )

    try:
        with progress_bar("Sampling structures", n_steps, progressbar) as monitor.advance:
            runs = parallel(
                delayed(monitor.run)(run_chain, pairs, target, schedule, own_seed, monitor)
                for own_seed in np.random.SeedSequence(seed).spawn(chains)
            )
    except KeyboardInterrupt:
        monitor.halt()
        runs = _equally_long(monitor.results())
        raise Stopped(gather(runs) if runs else None) from None
    posterior = gather(runs)
    notify(*posterior.notices)
    return posterior


def _equally_long(runs: list[Run]) -> list[Run]:
    """Cut the longer chains to one length, keeping most draws. A lone chain gives two halves."""
    runs = [run for run in runs if len(run.draws) >= 2 * LEAST_DRAWS]
    if not runs:
        return []
    runs.sort(key=lambda run: -len(run.draws))
    count = 1 + int(np.argmax([(at + 1) * len(run.draws) for at, run in enumerate(runs)]))
    length = len(runs[count - 1].draws)
    if count > 1:
        return [run._replace(draws=run.draws[:length]) for run in runs[:count]]
    half = length // 2
    return [runs[0]._replace(draws=runs[0].draws[at : at + half]) for at in (0, half)]


def make_target(
    data: Similarity, sigma: float, rho: float | None, most_features: int, priors: Priors
) -> Target:
    size_priors = -criteria.membership_cost(data.n_items, np.arange(data.n_items + 1))
    size_priors[[0, 1, -1]] = -np.inf
    return Target(
        data.n_pairs,
        most_features,
        size_priors,
        priors.weight_scale,
        priors.constant_scale,
        *priors.rho,
        np.nan if rho is None else rho,
        sigma / data.scale.width,
        (priors.sigma_scale or 0) / data.scale.width,
    )


def _first_ladder(data: Similarity, target: Target) -> np.ndarray:
    """At the hottest rung, a perfect fit would pay for the members of just two features."""
    if target.sigma_scale:
        most_gain = 2.0 * data.n_pairs
    else:
        most_gain = data.pairs.total_squares / (2 * target.fixed_sigma**2)
    e_folds = max(0.0, np.log(most_gain / (2 * data.n_items * np.log(2))))
    n_rungs = 1 + int(np.ceil(TUNING.rungs_per_e_fold * e_folds * np.sqrt(data.n_items / 15)))
    return np.exp(-np.linspace(0, e_folds, min(n_rungs, TUNING.most_rungs)))
