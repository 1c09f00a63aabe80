"""A whole search, from its settings to the best solution and the record of the rest."""

from dataclasses import replace

import numpy as np

from bayesclust.data.observations import Observations
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError
from bayesclust.model.families import family_named
from bayesclust.model.feature_spaces import feature_space
from bayesclust.model.noise import on_unit_scale
from bayesclust.model.solution import Solution, shares_pooled_rho
from bayesclust.monitor import Monitor
from bayesclust.progress import progress_bar
from bayesclust.searching.archive import Archive
from bayesclust.searching.compilation import load_kernels
from bayesclust.searching.judges import AutoSigmaJudge, Judge
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import SearchRecord
from bayesclust.searching.rescoring import rank_exactly
from bayesclust.searching.settings import SearchSettings, rho_grid
from bayesclust.searching.starts import Starts
from bayesclust.searching.tuning import TUNING


def run_search(
    data: Similarity,
    observations: Observations,
    settings: SearchSettings,
    n_jobs: int | None,
    progressbar: bool,
) -> tuple[Solution, SearchRecord]:
    """Without a `max_features`, search again with more room for as long as the features fill it."""
    caps = [settings.max_features]
    if settings.max_features is None:
        caps = [cap for cap in TUNING.feature_caps if cap >= len(settings.keep or ())]
    for cap in caps:
        judge = _judge(data, observations, replace(settings, max_features=cap), n_jobs, progressbar)
        solution, record = _search_once(data, judge, n_jobs, progressbar)
        if record.interrupted or settings.n_features is not None or solution.n_features != cap:
            break
    return solution, record


def _judge(
    data: Similarity,
    observations: Observations,
    settings: SearchSettings,
    n_jobs: int | None,
    progressbar: bool,
) -> Judge:
    space = feature_space(settings.keep, settings.candidates, data.labels)
    if isinstance(settings.sigma, str):
        return AutoSigmaJudge.of(data, observations, settings, space)
    grid = rho_grid(settings)
    if len(grid) > 1 and shares_pooled_rho(observations):
        everyone = family_named(settings.likelihood).observe(data, None)
        pooled, record = run_search(data, everyone, replace(settings, by=None), n_jobs, progressbar)
        if record.interrupted:
            raise KeyboardInterrupt
        grid = (pooled.rule.rho,)
    return Judge(Plan.of(observations, settings, on_unit_scale(data, settings.sigma), space, grid))


def _search_once(
    data: Similarity, judge: Judge, n_jobs: int | None, progressbar: bool
) -> tuple[Solution, SearchRecord]:
    goal = judge.plan.goal
    settings = goal.settings
    load_kernels(progressbar, judge.plan)
    starts = Starts(judge.plan)
    met = Archive()  # on the way to the starts' plan
    found = met
    monitor = Monitor()
    try:
        with progress_bar("Searching", starts.n_steps, progressbar) as monitor.advance:
            seeds = np.random.SeedSequence([settings.random_seed, 1])
            starts = Starts(monitor.run(judge.first_plan, seeds, monitor, met))
            found = starts.pooled
            starts.run(n_jobs, monitor)
            if found.by_rho and not judge.agrees_with_climbers:
                found = rank_exactly(starts, judge, monitor, met)
    except KeyboardInterrupt:
        monitor.halt()
        starts.race.pool()
        if met.by_size:
            found = met
        if not found.by_size:
            raise
    if not found.by_rho and not monitor.stopped:
        raise InputError(
            f"n_features is {settings.n_features}, but no more than {max(found.by_size)} "
            "independent features were found for these data."
        )

    winner = found.leaders()[0]
    best = goal.solution(winner.rule, winner.members).with_best_shapes()
    sigma = settings.sigma
    if isinstance(sigma, str):
        sigma = judge.sigma_of(best) * data.scale.width
    record = _record(starts, found, sigma, monitor.stopped)
    return best.with_sigma(on_unit_scale(data, sigma)).heaviest_first(), record


def _record(starts: Starts, found: Archive, sigma: float | None, interrupted: bool) -> SearchRecord:
    goal = starts.plan.goal
    winner, *runners_up = found.leaders()
    is_comparable = found is starts.pooled or goal.separates_sets
    if is_comparable and winner.rule.rho in starts.pooled.by_rho:
        n_at_best = starts.race.count_at_best(winner.rule.rho)
    else:
        n_at_best = sum(winner.identity in archive for archive in starts.race.archives)
    on_grid = starts.pooled if goal.settings.rho == "free" else found
    by_rho = on_grid.by_rho or {winner.rule.rho: winner}
    return SearchRecord(
        settings=goal.settings,
        sigma=sigma,
        winner=winner,
        runners_up=tuple(runners_up),
        best_by_rho=tuple(by_rho[rho] for rho in sorted(by_rho)),
        best_by_size=tuple(found.by_size[size] for size in sorted(found.by_size)),
        n_starts=len(starts.race.archives),
        n_starts_at_best=max(int(n_at_best), 1),  # trading may have carried one start further
        interrupted=interrupted,
        dropped_early=tuple(rho for rho in starts.race.dropped if rho != winner.rule.rho),
    )
