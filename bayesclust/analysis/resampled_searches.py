"""Search again on resampled data."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from joblib import Parallel, delayed

from bayesclust.analysis.fit import Fit, check_fit
from bayesclust.analysis.provenance import won_its_search
from bayesclust.analysis.stability import Stability
from bayesclust.analysis.tuning import TUNING
from bayesclust.data.observations import Observations
from bayesclust.errors import InputError, check_count, check_jobs, notify
from bayesclust.interrupts import keeping_results, work_is_over
from bayesclust.model import criteria
from bayesclust.model.blending import Resample, Structure, best_blend, left_out
from bayesclust.model.rules.options import set_shapes, shape_option
from bayesclust.model.solution import Solution, shares_pooled_rho
from bayesclust.model.sources import fewest_exchangeable
from bayesclust.monitor import Monitor
from bayesclust.progress import progress_bar
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.searching.archive import Archive
from bayesclust.searching.compilation import load_kernels
from bayesclust.searching.judges import Judge
from bayesclust.searching.plan import Plan
from bayesclust.searching.quick import search_quickly
from bayesclust.searching.record import Candidate
from bayesclust.searching.rescoring import separated
from bayesclust.searching.settings import SearchSettings, checked_settings
from bayesclust.searching.walker import Walker


def stability(
    fit: Fit,
    *,
    resamples: int = 100,
    random_seed: RandomSeed = 0,
    n_jobs: int | None = -1,
    progressbar: bool = True,
) -> Stability:
    """Search again on resampled data, to see which of the fit's features come back.

    Participants are drawn with replacement if there are at least five (in each group, for a fit by
    group), or else pairs get random weights. Of choices, it is then the trials that are drawn.
    Each search is a short one, at the fit's σ and with the settings of its search.
    Features that did not come from a search are sought at their own ρ, with the structure cost.
    With that cost, each search goes on at a finer σ, where a match counts too.
    Features that were named in advance need an exact match: a candidate must be chosen again, and a
    kept feature must lower the GCC.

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
    count = check_resamples(resamples)
    seed = resolve_seed(random_seed)
    n_jobs = check_jobs(n_jobs)
    observations = fit.solution.observations
    unit = "participants"
    if fewest_exchangeable(fit.data, fit.by) < TUNING.fewest_participants:
        unit = f"{observations.noun}s"
    settings = resample_settings(fit)
    monitor = Monitor()
    run = partial(_run_chain, fit, unit, settings, monitor)
    lengths = [len(part) for part in np.array_split(range(count), min(count, TUNING.n_chains))]
    seeds = np.random.SeedSequence([seed, 2]).spawn(len(lengths))
    calls = [delayed(monitor.run)(run, *job) for job in zip(lengths, seeds, strict=True)]
    load_kernels(progressbar, _plan(fit, settings, observations))
    with keeping_results():
        try:
            with progress_bar(f"Searching resampled {unit}", count, progressbar) as monitor.advance:
                chains = Parallel(n_jobs=n_jobs, prefer="threads")(calls)
                work_is_over()
        except KeyboardInterrupt:
            monitor.halt()
            chains = monitor.results()
            if not any(chains):
                raise
            work_is_over()
        finished, unseen = zip(*chain.from_iterable(chains), strict=True)
        blend = best_blend(observations, finished, unseen)
        result = Stability(fit, unit, seed, len(finished) < count, finished, blend)
        notify(*result.notices)
    return result


def check_resamples(resamples: int) -> int:
    if check_count("resamples", resamples) > TUNING.most_resamples:
        raise InputError(f"resamples is limited to {TUNING.most_resamples:,}.")
    return int(resamples)


def resample_settings(fit: Fit) -> SearchSettings:
    """The settings with which a fit's resamples are searched."""
    if fit.settings and won_its_search(fit):
        return fit.settings
    rule = fit.solution.rule
    usual = SearchSettings(
        fit.model, max_features=max(fit.n_features, 50), likelihood=fit.likelihood
    )
    asymmetry = shape_option(rule, "asymmetry")
    asked = replace(fit.settings or usual, sigma=fit.sigma, asymmetry=asymmetry, by=fit.by)
    return checked_settings(asked, shape_option(rule, "rho"))


def _plan(fit: Fit, settings: SearchSettings, resample: Observations) -> Plan:
    solution = fit.solution
    sigma = solution.sigma * solution.observations.noise_ratio(resample)
    grid = (fit.rho,) if shares_pooled_rho(solution.observations) else None
    return Plan.of(resample, settings, sigma, solution.space, grid)


def _run_chain(
    fit: Fit,
    unit: str,
    settings: SearchSettings,
    monitor: Monitor,
    length: int,
    seeds: np.random.SeedSequence,
) -> list[tuple[Resample, np.ndarray]]:
    """Search resamples in turn, and offer each the last one's features.

    That makes short searches strong. Offering the fit's features would too, but a search tends to
    stay with them, and so they would get support that other seeds and other people do not bear out.
    """
    observations = fit.solution.observations
    rng = np.random.default_rng(seeds.spawn(1)[0])
    if unit == "participants":
        resamples = observations.with_other_people(fit.data.responses, fit.data.scale, length, rng)
    else:
        resamples = observations.with_other_rows(length, rng)
    results = []
    hint = None
    for resample in resamples:
        plan = _plan(fit, settings, resample)
        if plan.goal.space.kept != fit.solution.space.kept:
            hint = None
        walker = Walker(plan, Archive(), seeds, monitor)
        hint = search_quickly(walker, TUNING.search_share * settings.effort, hint)
        levels = [(plan, hint), *_at_finer_sigmas(walker, hint)]
        if monitor.stopped:
            break
        solutions = [_fitted(*level) for level in levels]
        solutions[0] = _without_idle(solutions[0])
        structures = tuple(Structure(one.rule, one.members, one.parameters) for one in solutions)
        results.append((structures, left_out(resample)))
        monitor.advance()
    return results


def _at_finer_sigmas(walker: Walker, found: Candidate) -> list[tuple[Plan, Candidate]]:
    goal = walker.plan.goal
    if not goal.settings.structure_cost:  # then the features already reach into the noise
        return []
    levels = []
    for multiple in TUNING.finer_sigmas[: 1 if goal.is_large else None]:  # for the time's sake
        plan = walker.plan.at(multiple * goal.sigma)
        found = walker._replace(plan=plan, archive=Archive()).extend(found)
        levels.append((plan, found))
    return levels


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
