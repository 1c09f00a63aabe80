"""The whole analysis in one call."""

import math
import signal
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from threadpoolctl import threadpool_limits

from bayesclust.analysis.evidence import compute_evidence
from bayesclust.analysis.fit import Fit, model_of
from bayesclust.analysis.pilot import pilot_fit
from bayesclust.analysis.provenance import reached_max_features
from bayesclust.analysis.resampled_searches import RESAMPLES, check_resamples, resampler_for
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.sampling import sample_chains
from bayesclust.analysis.search import Request
from bayesclust.analysis.stability import Stability
from bayesclust.data.similarity import as_similarity
from bayesclust.errors import BayesclustWarning, TooLargeError, check_jobs, notify
from bayesclust.interrupts import deferring, keeping_results, work_is_over
from bayesclust.model.noise import on_unit_scale
from bayesclust.posterior.evidence.integration import needs_draws
from bayesclust.posterior.nuts import SamplerOptions
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.recurrence.resampling import Resampled, Resampler
from bayesclust.recurrence.rivals import rivals_table
from bayesclust.recurrence.selection import select, starting_point
from bayesclust.searching.record import Candidate
from bayesclust.searching.settings import SearchSettings


def analyse(
    data: Any,
    *,
    model: str = "contrast",
    by: str | None = None,
    keep: Any = None,
    candidates: Any = None,
    sigma: float | str = "auto",
    rho: float | Sequence[float] | str | None = None,
    max_features: int | None = None,
    effort: float = 1,
    resamples: int = RESAMPLES,
    random_seed: RandomSeed = 0,
    n_jobs: int | None = -1,
    progressbar: bool = True,
) -> Analysis:
    """Find the features behind similarity data, weigh them, and say which would recur.

    A `search` finds ρ and σ. Resamples of the data then show which features recur and which values
    of ρ the data allow, as in `stability`. The GCC's greedy search chooses among those features,
    which go on to `sample` and `evidence`, and are set beside a tree and a space.

    Choices among over 150 items are analysed at ρ = 1 without the first search, unless `rho` asks
    for several values.

    Parameters
    ----------
    data : Similarity, or a square array or DataFrame
    sigma : float, "auto", "sem" or "sd", default "auto"
        Choices (triplets) have none.
    model, by, keep, candidates, rho, max_features, effort, random_seed, n_jobs, progressbar
        As for `search`.
    resamples : int, default 100
        As for `stability`.

    Returns
    -------
    Analysis
        After Ctrl-C it holds what was finished, and is marked `interrupted`.
    """
    resamples = check_resamples(resamples)
    seed = resolve_seed(random_seed)
    n_jobs = check_jobs(n_jobs)
    asked = SearchSettings(
        model=model,
        by=by,
        keep=keep,
        candidates=candidates,
        sigma=sigma,
        max_features=max_features,
        effort=effort,
        random_seed=seed,
    )
    data = as_similarity(data)
    # The work has threads of its own, and BLAS's would only spin between its small matrices.
    with keeping_results(), threadpool_limits(1, user_api="blas"):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BayesclustWarning)  # the result chooses among them
            request = Request.of(data, asked, rho, None)
            pilot = pilot_fit(request, rho is not None, n_jobs, progressbar)
            if pilot.record and max_features is None and not reached_max_features(pilot):
                # More features may recur than the search made room for.
                settings = replace(pilot.record.settings, max_features=None)
                pilot = replace(pilot, record=replace(pilot.record, settings=settings))
            result = Analysis(pilot, interrupted=True)
            with suppress(KeyboardInterrupt):
                for finished in _steps(pilot, resamples, seed, n_jobs, progressbar):
                    result = finished
            work_is_over()
        notify(*result.notices)
    return result


def _steps(
    pilot: Fit, resamples: int, seed: int, n_jobs: int | None, progressbar: bool
) -> Iterator[Analysis]:
    """The result after each step, so that Ctrl-C loses only one."""
    if pilot.interrupted:
        return
    assert pilot.record is not None
    start = starting_point(pilot.data, pilot.solution, pilot.record)
    resampler = resampler_for(pilot, seed, n_jobs, progressbar, start)
    outcomes = resampler.run(resamples, n_jobs, progressbar)
    presses = count()
    with deferring(signal.SIGINT, when=lambda: next(presses) == 0):  # or the resamples are lost
        resampled = resampler.gather(outcomes, resamples)
        fit = _recurring_fit(pilot, resampler, resampled)
        stability = Stability(fit, resampler.unit, seed, *resampled)
        result = Analysis(fit, stability=stability, interrupted=True)
        yield result
    if stability.interrupted:
        return
    for weighed in weighing(fit, seed, progressbar):
        result = replace(result, posterior=weighed.posterior, evidence=weighed.evidence)
        yield result
    sigma = math.nan if fit.by or fit.unit_sigma is None else fit.unit_sigma
    finder = resampler.finder
    rivals = rivals_table(fit.data, finder.linear_rule, finder.draws_people, sigma, seed, n_jobs)
    yield replace(result, rivals=rivals, interrupted=False)


def _recurring_fit(pilot: Fit, resampler: Resampler, resampled: Resampled) -> Fit:
    record = pilot.record
    assert record is not None
    settings = record.settings
    start = resampler.finder.solution
    space = start.space
    counted = [resample[: resampled.n_counted] for resample in resampled.resamples]
    recurring = resampler.finder.recurring(counted)
    noise = resampler.finder.levels.noise.of_pairs
    solution, n_sure = select(pilot.data, start, settings, recurring, noise)

    sigma = pilot.sigma
    if settings.sigma == "auto":
        sigma = solution.sigma * pilot.data.scale.width
        solution = solution.with_sigma(on_unit_scale(pilot.data, sigma))
    listed = Candidate(record.winner.score, solution.rule, solution.members)
    record = replace(record, sigma=sigma, listed=listed, n_sure=n_sure)
    names = space.names(solution.members)
    return replace(pilot, solution=solution, names=names, sigma=sigma, record=record)


def weighing(fit: Fit, seed: int, progressbar: bool, with_draws: bool = True) -> Iterator[Analysis]:
    """The fit with its posterior, and then its evidence too, so that Ctrl-C loses only one step."""
    result = Analysis(fit)
    chains = None
    if with_draws:
        options = SamplerOptions()
        posterior, chains = sample_chains(fit, None, options, False, 0, seed, progressbar)
        result = replace(result, posterior=posterior)
        yield result
    elif needs_draws(model_of(fit)):
        return
    with suppress(TooLargeError):  # the rest does not need it
        evidence = compute_evidence(fit, None, progressbar, chains)
        notify(*evidence.notices)
        yield replace(result, evidence=evidence)
