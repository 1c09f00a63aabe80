"""The public sampler: check the options, run the chains, and gather their draws."""

import warnings
from typing import Any

import numpy as np

from bayesclust.analysis.search import search
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.data.features import check_feature_count
from bayesclust.data.noise import is_auto, resolve_sigma
from bayesclust.data.similarity import Similarity, as_similarity, refuse_triplets
from bayesclust.errors import (
    BayesclustWarning,
    InputError,
    Notice,
    check_count,
    check_effort,
    check_jobs,
    notify,
)
from bayesclust.model.feature_spaces import check_room, feature_space
from bayesclust.model.identification import check_sizes
from bayesclust.model.priors.settings import Priors, as_priors
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.base import is_free
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.reading.features import parse_features, parse_keep_and_candidates
from bayesclust.structures.chain import Run
from bayesclust.structures.mixing import mixing_shortfall
from bayesclust.structures.running import Chains, Settings
from bayesclust.structures.tuning import TUNING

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
    keep: Any = None,
    candidates: Any = None,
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
    keep, candidates : optional
        As for `search`. Every structure holds the kept features. With candidates, all choices of
        the same number are equally likely, and the result gives each one's probability.
    sigma : float, "auto", "sem" or "sd", default "auto"
        The SD of the noise, in the data's own units. See `search`, which finds it if "auto".
    rho : float or "free", default "free"
    max_features : int, default 25
    priors : Priors, optional
        With a `sigma_scale`, σ is inferred.
    draws : int, default 1000
        Kept draws in each chain, after a warm-up as long as 300 more. Chains that have not
        converged by then run on, for up to 80 times as many, and are thinned to this number.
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
    refuse_triplets(data, "sample_structures")
    if data.n_items > ITEM_LIMIT:
        raise InputError(
            f"sample_structures takes at most {ITEM_LIMIT} items, and the data have "
            f"{data.n_items:,}. Take a subset, or use search."
        )
    if (rule := rule_named(model)).name != "contrast" or data.is_ordered:
        raise InputError(
            "sample_structures supports only the contrast model, on unordered pairs. For the "
            "others, search and look at the runners-up."
        )
    fixed_rho = None if is_free(rho) else rule.check("rho", rho)
    draws, chains = (
        check_count("draws", draws, least=LEAST_DRAWS),
        check_count("chains", chains, least=2),
    )
    if draws * chains > DRAW_LIMIT:
        raise InputError(f"chains × draws is limited to {DRAW_LIMIT:,}. Raise effort instead.")
    most, seed = check_feature_count("max_features", max_features), resolve_seed(random_seed)
    effort, n_jobs = check_effort(effort), check_jobs(n_jobs)
    kept_lists, offered = parse_keep_and_candidates(keep, candidates, data.labels)
    given: Any = {"keep": kept_lists, "candidates": offered}
    kept = parse_features(given["keep"] or {}, data.labels)
    check_sizes(kept, np.zeros(len(kept.names), dtype=bool))
    settings = Settings(np.nan, most, priors, draws, chains, effort, seed, **given)
    check_room(feature_space(settings.keep, settings.candidates, data.labels), max_features=most)
    if is_auto(sigma) or (sigma is None and priors.sigma_scale is None):
        options = {"random_seed": seed, "n_jobs": n_jobs, "progressbar": progressbar, **given}
        sigma = _found_sigma(data, rho=fixed_rho, max_features=most, **options)
        notices: tuple[Notice, ...] = ()
    else:
        sigma, notices = resolve_sigma(data, sigma)
    settings = settings._replace(sigma=sigma)

    def gather(runs: list[Run], interrupted: bool = False) -> StructurePosterior:
        said = notices if priors.sigma_scale is None else ()
        return StructurePosterior(data, settings, fixed_rho, runs, said, interrupted)

    def shortfall(runs: list[Run]) -> float:
        own = gather(runs)
        return mixing_shortfall(own.diagnostics, own.feature_gap)

    running = Chains(data, settings, fixed_rho, progressbar)
    try:
        posterior = gather(
            running.run("Sampling structures", n_jobs, shortfall, TUNING.most_rounds)
        )
    except KeyboardInterrupt:
        runs = _equally_long([chain.unfinished() for chain in running.chains])
        raise Stopped(gather(runs, interrupted=True) if runs else None) from None
    notify(*posterior.notices)
    return posterior


def _found_sigma(data: Similarity, **options: Any) -> float:
    with warnings.catch_warnings(action="ignore", category=BayesclustWarning):
        fit = search(data, sigma="auto", **options)
    if fit.interrupted:
        raise Stopped(None)
    return fit.sigma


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
