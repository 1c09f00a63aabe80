"""Search again on resampled data."""

from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from bayesclust.analysis.support import Resample, Stability, Structure
from bayesclust.analysis.tuning import TUNING
from bayesclust.data.pairs import Pairs
from bayesclust.data.resampling import with_other_pairs, with_other_participants
from bayesclust.errors import InputError, check_count, check_jobs, notify
from bayesclust.models.fit import Fit, check_fit
from bayesclust.models.labelled import won_its_search
from bayesclust.models.record import Candidate, SearchSettings
from bayesclust.monitor import Monitor
from bayesclust.progress import progress_bar
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.selection.archive import Archive
from bayesclust.selection.linear.compilation import load_kernels
from bayesclust.selection.plan import Plan
from bayesclust.selection.quick import search_quickly
from bayesclust.selection.searching import checked_settings
from bayesclust.selection.walker import Budget, Walker


def stability(
    fit: Fit,
    *,
    resamples: int = 100,
    random_seed: RandomSeed = 0,
    n_jobs: int | None = -1,
    progressbar: bool = True,
) -> Stability:
    """Search again on resampled data, to see which of the fit's features come back.

    Participants are drawn with replacement if there are at least five, and pairs otherwise. Each
    search is a short one, at the fit's σ and with the settings of its search. Features that did
    not come from a search are sought at their own ρ, with the structure cost. With that cost, each
    search also goes on at 0.7 and 0.5 of σ, and a feature may come back at any of the three.

    Parameters
    ----------
    fit : Fit
    resamples : int, default 100
        A support near 0.8 then has a standard error of 0.04.
    random_seed, n_jobs, progressbar
        As for `search`.

    Returns
    -------
    Stability
        After Ctrl-C it holds the resamples that were finished, and is marked `interrupted`.
    """
    check_fit(fit)
    count, seed = check_resamples(resamples), resolve_seed(random_seed)
    result = run_stability(fit, count, seed, check_jobs(n_jobs), progressbar)
    notify(*result.notices)
    return result


def check_resamples(resamples: int) -> int:
    if check_count("resamples", resamples) > TUNING.most_resamples:
        raise InputError(f"resamples is limited to {TUNING.most_resamples:,}.")
    return int(resamples)


def run_stability(
    fit: Fit, count: int, seed: int, n_jobs: int | None, progressbar: bool
) -> Stability:
    data, settings, monitor = fit.data, _settings(fit), Monitor()
    by_people = len(data.participants) >= TUNING.fewest_participants
    unit, draw = (
        ("participants", with_other_participants) if by_people else ("pairs", with_other_pairs)
    )
    data_seed, *seeds = np.random.SeedSequence([seed, 2]).spawn(count + 1)
    rule = fit.solution.rule
    hint = Candidate(np.inf, rule.given(rho=rule.rho), fit.solution.members)
    # Each rating keeps its precision, however many pairs are drawn.
    rating_sigma = fit.unit_sigma * np.sqrt(data.pairs.mean_count)
    calls = (
        delayed(monitor.run)(_search, pairs, settings, rating_sigma, hint, own, monitor)
        for pairs, own in zip(
            draw(data, count, np.random.default_rng(data_seed)), seeds, strict=True
        )
    )
    load_kernels(progressbar)
    try:
        with progress_bar(f"Searching resampled {unit}", count, progressbar) as monitor.advance:
            results = Parallel(n_jobs=n_jobs, prefer="threads")(calls)
    except KeyboardInterrupt:
        monitor.halt()
        if not any(results := monitor.results()):
            raise
    return Stability(fit, unit, seed, monitor.stopped, tuple(filter(None, results)))


def _settings(fit: Fit) -> SearchSettings:
    if fit.settings and won_its_search(fit):
        return fit.settings
    rho, asymmetry = map(fit.solution.rule.describe, ("rho", "asymmetry"))
    most = max(fit.n_features, 50)
    usual = SearchSettings(fit.model, 0, None, None, "gcc", True, None, most, 1, 0, fit.likelihood)
    own = replace(fit.settings or usual, sigma=fit.sigma, rho=rho, asymmetry=asymmetry)
    return checked_settings(own)


def _search(
    pairs: Pairs,
    settings: SearchSettings,
    rating_sigma: float,
    hint: Candidate,
    seeds: np.random.SeedSequence,
    monitor: Monitor,
) -> Resample | None:
    plan = Plan.of(pairs, settings, rating_sigma / np.sqrt(pairs.mean_count))
    walker = Walker(plan, Archive(), seeds, monitor)
    found = [search_quickly(walker, TUNING.search_share * settings.effort, hint)]
    budget = Budget.usual(plan).share(TUNING.finer_share * settings.effort)
    # Without the structure cost, the features already reach into the noise.
    for multiple in TUNING.finer_sigmas if settings.structure_cost else ():
        walker = walker._replace(plan=plan.at(multiple * plan.sigma), archive=Archive())
        found.append(walker.go_on(found[-1], budget))
    if monitor.stopped:
        return None
    monitor.advance()
    return tuple(_fitted(plan, own) for own in found)


def _fitted(plan: Plan, found: Candidate) -> Structure:
    rule = found.rule.given(rho="free") if plan.settings.rho == "free" else found.rule
    solution = plan.solution(rule, found.members).with_best_shapes(locally=True)
    return Structure(solution.rule, solution.members, solution.parameters)
