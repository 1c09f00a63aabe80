"""The public sampler: check the options, run the chains, and gather their draws."""

import numpy as np
import pandas as pd

from bayesclust.analysis.each_rho import search_quietly
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.data.features import check_feature_count
from bayesclust.data.similarity import Similarity, as_similarity
from bayesclust.errors import (
    InputError,
    Notice,
    check_count,
    check_effort,
    check_jobs,
    notify,
)
from bayesclust.model.families import check_least_squares
from bayesclust.model.feature_spaces import check_room
from bayesclust.model.identification import check_sizes
from bayesclust.model.noise import is_auto, resolve_sigma
from bayesclust.model.priors.settings import Priors, as_priors
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.options import check_shape, is_free
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.reading.features import parse_features, parse_keep_and_candidates
from bayesclust.searching.settings import SearchSettings
from bayesclust.structures.draws import Run
from bayesclust.structures.running import Chains
from bayesclust.structures.sample import Sample
from bayesclust.structures.settings import CONTRAST, MIXED, Execution, Settings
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
    data: Similarity | np.ndarray | pd.DataFrame,
    *,
    model: str = "contrast",
    keep: object = None,
    candidates: object = None,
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
    """Sample the features, their number, their weights, and ρ or their kinds, all together.

    The number of features is uniform from 0 to `max_features`. Each feature draws its size
    uniformly from 2 to n − 1, and then its members uniformly.

    Parameters
    ----------
    data : Similarity, or a square array or DataFrame
        At most 200 items.
    model : "contrast" or "mixed", default "contrast"
        In the mixed model each feature is common or distinctive, with even odds.
    keep, candidates : optional
        As for `search`. Every structure holds the kept features. With candidates, all choices of
        the same number are equally likely, and the result gives each one's probability.
    sigma : float, "auto", "sem" or "sd", default "auto"
        The SD of the noise, in the data's own units. See `search`, which finds it if "auto". Unless
        it is stated, the weights and ρ are those of the population behind any participants.
    rho : float or "free", default "free"
        The mixed model has none.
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
        joblib's number of workers, of which each chain uses one. They are threads, unless
        `joblib.parallel_config` names a back end such as Dask. Neither changes the result.
    progressbar : bool, default True
        The result's `bayes_factor` and `verdict` follow this and `n_jobs`, unless told otherwise.

    Returns
    -------
    StructurePosterior
        Look at `converged` first. After Ctrl-C, the draws so far, if any, are in the
        KeyboardInterrupt's `posterior`.
    """
    data = as_similarity(data)
    priors = as_priors(priors)
    check_least_squares(data, "sample_structures")
    rule = rule_named(model)
    _check_model(rule.name)
    keep, candidates = parse_keep_and_candidates(keep, candidates, data.labels)
    settings = Settings(
        model=rule.name,
        rho=None if is_free(rho) else check_shape(rule, "rho", rho),
        sigma=np.nan,  # it may take a search, so all else is checked first
        max_features=check_feature_count("max_features", max_features),
        priors=priors,
        draws=check_count("draws", draws, least=LEAST_DRAWS),
        chains=check_count("chains", chains, least=2),
        effort=check_effort(effort),
        random_seed=resolve_seed(random_seed),
        keep=keep,
        candidates=candidates,
        is_plain=sigma is not None and not is_auto(sigma),
    )
    execution = Execution(check_jobs(n_jobs), progressbar)
    _check_limits(data, settings)

    sigma, sigma_notices = _choose_sigma(data, sigma, settings, execution)
    settings = settings._replace(sigma=sigma)
    posterior = _run_chains(data, settings, execution, sigma_notices)
    notify(*posterior.notices)
    return posterior


def _check_model(model: str) -> None:
    if model not in (CONTRAST, MIXED):
        raise InputError(
            "sample_structures supports only the contrast model and the mixed model, in which each "
            f"feature adds a symmetric term that is linear in its weight. For the {model} model, "
            "search and look at the runners-up."
        )


def _check_limits(data: Similarity, settings: Settings) -> None:
    if data.n_items > ITEM_LIMIT:
        raise InputError(
            f"sample_structures takes at most {ITEM_LIMIT} items, and the data have "
            f"{data.n_items:,}. Take a subset, or use search."
        )
    if settings.draws * settings.chains > DRAW_LIMIT:
        raise InputError(f"chains × draws is limited to {DRAW_LIMIT:,}. Raise effort instead.")
    kept = parse_features(settings.keep or {}, data.labels)
    check_sizes(kept, sideless=np.zeros(len(kept.names), dtype=bool))
    check_room(settings.space(data), max_features=settings.max_features)


def _choose_sigma(
    data: Similarity, sigma: float | str | None, settings: Settings, execution: Execution
) -> tuple[float, tuple[Notice, ...]]:
    """σ in the data's own units, and any notices about where it came from."""
    if is_auto(sigma) or (sigma is None and not settings.is_sigma_inferred):
        return _searched_sigma(data, settings, execution), ()
    value, notices = resolve_sigma(data, sigma)
    if settings.is_sigma_inferred:  # the value is only where the chains start
        return value, ()
    return value, notices


def _searched_sigma(data: Similarity, settings: Settings, execution: Execution) -> float:
    asked = SearchSettings(
        model=settings.model,
        sigma="auto",
        rho=None if settings.rho is None else (settings.rho,),
        max_features=settings.max_features,
        random_seed=settings.random_seed,
        keep=settings.keep,
        candidates=settings.candidates,
    )
    try:
        fit = search_quietly(data, asked, *execution)
    except KeyboardInterrupt:
        raise Stopped(None) from None
    assert fit.sigma is not None
    return fit.sigma


def _run_chains(
    data: Similarity, settings: Settings, execution: Execution, sigma_notices: tuple[Notice, ...]
) -> StructurePosterior:
    def shortfall(runs: list[Run]) -> float:
        return Sample(data, settings, runs).mixing.shortfall

    chains = Chains(data, settings, execution)
    try:
        runs = chains.run("Sampling structures", shortfall, TUNING.most_rounds)
        return StructurePosterior(Sample(data, settings, runs), sigma_notices, execution=execution)
    except KeyboardInterrupt:
        runs = _equally_long(chains.unfinished())
        if not runs:
            raise Stopped(None) from None
        sample = Sample(data, settings, runs, interrupted=True)
        raise Stopped(StructurePosterior(sample, sigma_notices, execution=execution)) from None


def _equally_long(runs: list[Run]) -> list[Run]:
    """Cut the longer chains to one length, keeping most draws. A lone chain gives two halves."""
    runs = [run for run in runs if len(run.draws) >= 2 * LEAST_DRAWS]
    if not runs:
        return []
    runs.sort(key=lambda run: len(run.draws), reverse=True)
    draws_kept = [n_chains * len(run.draws) for n_chains, run in enumerate(runs, start=1)]
    n_chains = 1 + int(np.argmax(draws_kept))
    length = len(runs[n_chains - 1].draws)
    if n_chains > 1:
        return [run._replace(draws=run.draws[:length]) for run in runs[:n_chains]]
    longest = runs[0]
    half = length // 2
    return [
        longest._replace(draws=longest.draws[:half]),
        longest._replace(draws=longest.draws[half : 2 * half]),
    ]
