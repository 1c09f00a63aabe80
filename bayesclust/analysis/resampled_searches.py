"""The public `stability`: search again on resampled data."""

from dataclasses import replace

from bayesclust.analysis.each_rho import search_quietly
from bayesclust.analysis.fit import Fit, check_fit
from bayesclust.analysis.pilot import pilot_settings
from bayesclust.analysis.provenance import is_as_found
from bayesclust.analysis.stability import Stability
from bayesclust.analysis.tuning import TUNING
from bayesclust.errors import InputError, check_count, check_jobs, notify
from bayesclust.interrupts import keeping_results, work_is_over
from bayesclust.model.rules.options import shape_option
from bayesclust.model.solution import Solution, shares_pooled_rho
from bayesclust.model.sources import fewest_exchangeable
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.recurrence.resampling import Resampler
from bayesclust.recurrence.rho import Interval, RhoSearch
from bayesclust.recurrence.sampled.finder import SamplingFinder, suits_sampling
from bayesclust.recurrence.searching import SearchingFinder
from bayesclust.searching.settings import SearchSettings, checked_settings, rho_grid

RESAMPLES = 100


def stability(
    fit: Fit,
    *,
    resamples: int = RESAMPLES,
    random_seed: RandomSeed = 0,
    n_jobs: int | None = -1,
    progressbar: bool = True,
) -> Stability:
    """Search again on resampled data, to see which of the fit's features come back.

    Participants are drawn with replacement if there are at least five (in each group, for a fit by
    group), or else pairs get random weights. Of choices, it is then the trials that are drawn.
    Each resample gets a short search, with the fit's σ and settings, and a lasso over all subsets
    of the items. A near match in either counts. Features that were named in advance need an exact
    match: a candidate must be chosen again, and a kept feature must lower the GCC. Unless the
    fit's ρ was fixed, each resample is also searched at every ρ, which gives `rho_interval`.
    With over 150 items, a sampler of memberships takes the place of the short search.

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
    n_jobs = check_jobs(n_jobs)
    resampler = resampler_for(fit, resolve_seed(random_seed), n_jobs, progressbar)
    with keeping_results():
        outcomes = resampler.run(count, n_jobs, progressbar)
        work_is_over()
        resampled = resampler.gather(outcomes, count)
        result = Stability(fit, resampler.unit, resampler.finder.seed, *resampled)
        notify(*result.notices)
    return result


def check_resamples(resamples: int) -> int:
    if check_count("resamples", resamples) > TUNING.most_resamples:
        raise InputError(f"resamples is limited to {TUNING.most_resamples:,}.")
    return int(resamples)


def resampler_for(
    fit: Fit, seed: int, n_jobs: int | None, progressbar: bool, start: Solution | None = None
) -> Resampler:
    """The features are sought at the ρ of `start`, which is the fit's own solution by default."""
    settings = resample_settings(fit)
    rho_search = _rho_search(fit, settings, n_jobs, progressbar)
    draws_people = fewest_exchangeable(fit.data, fit.by) >= TUNING.fewest_participants
    start = start or fit.solution
    is_large = suits_sampling(fit.data.n_items, start.rule, settings)
    kind = SamplingFinder if is_large else SearchingFinder
    return Resampler(kind(fit.data, start, settings, draws_people, seed), rho_search)


def rho_interval_of(searched: Fit, n_jobs: int | None, progressbar: bool) -> Interval | None:
    """What `analyse` would give, from the same search over the whole grid."""
    assert searched.settings is not None
    settings = pilot_settings(searched.data.n_items, searched.settings)
    if settings != searched.settings:
        searched = search_quietly(searched.data, settings, n_jobs, progressbar=False)
    resampler = resampler_for(searched, settings.random_seed, n_jobs, progressbar)
    return resampler.run_for_rho(RESAMPLES, n_jobs, progressbar)


def _rho_search(
    fit: Fit, settings: SearchSettings, n_jobs: int | None, progressbar: bool
) -> RhoSearch | None:
    if len(rho_grid(settings)) == 1:
        return None
    if shares_pooled_rho(fit.solution.observations):
        fit = search_quietly(fit.data, replace(settings, by=None), n_jobs, progressbar)
    elif not is_as_found(fit):
        fit = search_quietly(fit.data, settings, n_jobs, progressbar)
    assert fit.record is not None
    return RhoSearch(fit.solution, fit.record.settings, fit.record.best_by_rho)


def resample_settings(fit: Fit) -> SearchSettings:
    """The settings with which a fit's resamples are searched."""
    if fit.settings and is_as_found(fit):
        return fit.settings
    rule = fit.solution.rule
    usual = SearchSettings(
        fit.model, max_features=max(fit.n_features, 50), likelihood=fit.likelihood
    )
    asymmetry = shape_option(rule, "asymmetry")
    asked = replace(fit.settings or usual, sigma=fit.sigma, asymmetry=asymmetry, by=fit.by)
    return checked_settings(asked, shape_option(rule, "rho"))
