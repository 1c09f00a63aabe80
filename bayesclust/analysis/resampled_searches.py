"""Search again on resampled data."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from bayesclust.analysis.blending import best_blend, left_out
from bayesclust.analysis.fit import Fit, check_fit
from bayesclust.analysis.labelled import won_its_search
from bayesclust.analysis.search import checked_settings
from bayesclust.analysis.stability import Resample, Stability, Structure
from bayesclust.analysis.tuning import TUNING
from bayesclust.data.resampling import resamples_of
from bayesclust.errors import InputError, check_count, check_jobs, notify
from bayesclust.interrupts import keeping_results, work_is_over
from bayesclust.model import criteria
from bayesclust.model.choices import shares_pooled_rho
from bayesclust.model.solution import Solution
from bayesclust.monitor import Monitor
from bayesclust.progress import progress_bar
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.searching.archive import Archive
from bayesclust.searching.compiled.compilation import load_kernels
from bayesclust.searching.plan import Plan
from bayesclust.searching.quick import search_quickly
from bayesclust.searching.record import Candidate, SearchSettings
from bayesclust.searching.rescoring import separated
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
    count, seed = check_resamples(resamples), resolve_seed(random_seed)
    n_jobs = check_jobs(n_jobs)
    sizes = Counter(fit.data.groups.values()).values() if fit.by == "group" else ()
    fewest = min(sizes, default=len(fit.data.participants))
    otherwise, monitor = "trials" if fit.of_choices else "pairs", Monitor()
    unit = "participants" if fewest >= TUNING.fewest_participants else otherwise
    chain = partial(_run_chain, fit, unit, resample_settings(fit), monitor)
    lengths = [*map(len, np.array_split(range(count), min(count, TUNING.n_chains)))]
    seeds = np.random.SeedSequence([seed, 2]).spawn(len(lengths))
    calls = [delayed(monitor.run)(chain, *own) for own in zip(lengths, seeds, strict=True)]
    load_kernels(progressbar, fit.solution.observations)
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
        finished, unseen = zip(*(own for one in chains for own in one), strict=True)
        blend = best_blend(fit, finished, unseen)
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
    rho, asymmetry = map(fit.solution.rule.describe, ("rho", "asymmetry"))
    most = max(fit.n_features, 50)
    usual = SearchSettings(fit.model, 0, None, None, "gcc", True, None, most, 1, 0, fit.likelihood)
    own = replace(fit.settings or usual, sigma=fit.sigma, rho=rho, asymmetry=asymmetry, by=fit.by)
    return checked_settings(own)


def _run_chain(
    fit: Fit,
    unit: str,
    settings: SearchSettings,
    monitor: Monitor,
    length: int,
    seeds: np.random.SeedSequence,
) -> list[tuple[Resample, np.ndarray | None]]:
    """Search resamples in turn, and offer each the last one's features.

    That makes short searches strong. Offering the fit's features would too, but a search tends to
    stay with them, and so they would get support that other seeds and other people do not bear out.
    """
    resamples, hint, observed = [], None, fit.solution.observations
    rng = np.random.default_rng(seeds.spawn(1)[0])
    grid = (fit.rho,) if shares_pooled_rho(observed) else None
    for drawn in resamples_of(fit.data, observed, unit, length, rng):
        # If some pairs are lost, the rest have more ratings each.
        is_mean = fit.by != "participant" and not fit.of_choices
        kept = drawn.n_observed / observed.n_observed if is_mean else 1
        sigma = fit.solution.sigma * np.sqrt(kept)
        plan = Plan.of(drawn, settings, sigma, fit.solution.space, grid)
        hint = hint if plan.space.kept == fit.solution.space.kept else None
        walker = Walker(plan, Archive(), seeds, monitor)
        found = [hint := search_quickly(walker, TUNING.search_share * settings.effort, hint)]
        plans = [plan]
        multiples = TUNING.finer_sigmas[: 1 if plan.is_large else None]  # for the time's sake
        # Without the structure cost, the features already reach into the noise.
        for multiple in multiples if settings.structure_cost else ():
            plans.append(plan.at(multiple * plan.sigma))
            finer = walker._replace(plan=plans[-1], archive=Archive())
            found.append(finer.extend(found[-1]))
        if monitor.stopped:
            break
        first, *later = (_fitted(own_plan, own) for own_plan, own in zip(plans, found, strict=True))
        solutions = _without_idle(plan, first), *later
        levels = tuple(Structure(own.rule, own.members, own.parameters) for own in solutions)
        resamples.append((levels, left_out(fit, drawn)))
        monitor.advance()
    return resamples


def _fitted(plan: Plan, found: Candidate) -> Solution:
    rule = found.rule.given(rho="free") if plan.settings.rho == "free" else found.rule
    return separated(plan, plan.solution(rule, found.members).with_best_shapes(locally=True))


def _without_idle(plan: Plan, whole: Solution) -> Solution:
    """Less the kept features that do not pay, which would otherwise come back every time."""
    if not plan.space.kept:
        return whole
    fixed = whole.with_rule(whole.rule.at(free=()))
    gcc, features = criteria.gcc(plan.observations.n_each, plan.sigma), np.arange(whole.n_features)
    kept = features[: plan.space.n_kept]
    without = np.array([sum(fixed.keep(np.delete(features, at)).terms(gcc)) for at in kept])
    return whole.keep(np.delete(features, kept[without <= sum(fixed.terms(gcc))]))
