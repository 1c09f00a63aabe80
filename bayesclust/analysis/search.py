"""The public search: check the options, run the starts, and report the best structure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.labelled import reached_max_features
from bayesclust.data.features import check_feature_count
from bayesclust.data.noise import is_auto, on_unit_scale, resolve_sigma
from bayesclust.data.similarity import Similarity, as_similarity, triplets_of
from bayesclust.data.sources import sources_of
from bayesclust.errors import InputError, Notice, check_choice, check_effort, check_jobs, notify
from bayesclust.model import criteria
from bayesclust.model.choices import shares_pooled_rho
from bayesclust.model.feature_spaces import feature_space
from bayesclust.model.model import Model, likelihood_for
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.base import is_free
from bayesclust.monitor import Monitor
from bayesclust.progress import progress_bar
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.reading.features import parse_keep_and_candidates
from bayesclust.searching.archive import Archive
from bayesclust.searching.auto_sigma import AutoPlan
from bayesclust.searching.compiled.compilation import load_kernels
from bayesclust.searching.kept import check_theory
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import Candidate, SearchRecord, SearchSettings
from bayesclust.searching.rescoring import rank_exactly
from bayesclust.searching.starts import Starts
from bayesclust.searching.tuning import TUNING


def search(
    data: Any,
    *,
    model: str = "contrast",
    by: str | None = None,
    keep: Any = None,
    candidates: Any = None,
    sigma: float | str | None = None,
    rho: float | Sequence[float] | str | None = None,
    asymmetry: float | str | None = None,
    likelihood: str | None = None,
    criterion: str = "gcc",
    structure_cost: bool = True,
    n_features: int | None = None,
    max_features: int | None = None,
    effort: float = 1,
    random_seed: RandomSeed = 0,
    n_jobs: int | None = -1,
    progressbar: bool = True,
) -> Fit:
    """Find the features that explain the similarities best, for their complexity.

    Parameters
    ----------
    data : Similarity, or a square array or DataFrame
    model : "contrast", "mixed", "asymmetric" or "ratio", default "contrast"
    by : "participant" or "group", optional
        Give each its own weights and constant on one set of features (INDCLUS). The criterion pays
        for them all, and σ is then the noise in one participant's or group's value for a pair.
    keep : features as for `evaluate`, optional
        These stay as they are, and the search adds to them. They pay no structure cost, and count
        towards `n_features` and `max_features`. One that the data do not support is marked.
    candidates : features as for `evaluate`, optional
        Add only some of these, which keep their names. The structure cost is then always paid, and
        is that of choosing among so many.
    sigma : float, "auto", "sem" or "sd", default "auto"
        The SD of the noise, in the data's own units. A smaller σ keeps more features. "auto" finds
        σ with the features. It always pays the structure cost, and keeps ρ = 1 unless another value
        is clearly better. With per-participant data, "sem" is the standard error of a pair's mean
        and "sd" the mean SD across participants.
    rho : float, sequence of float, or "free", default 0, 0.1, ..., 1
        1 counts only common features (additive clustering), and 0 only distinctive ones. Over a
        sequence the best fixed ρ wins. "free" makes ρ a parameter, which the criterion charges for.
        The ratio model's default runs from 0.1 to 0.9, and the mixed model has no ρ.
    asymmetry : float or "free", default "free"
        The asymmetric model's λ: 0.5 is symmetry. Above it, the first item's features count more.
    likelihood : "gaussian" or "choice", optional
        The data decide. "choice" is for triplets, which take no `sigma`, always pay the structure
        cost, and need the contrast or the mixed model.
    criterion : "gcc" or "bic", default "gcc"
    structure_cost : bool, default True
        Also charge for choosing each feature's members. False gives the criterion of Navarro and
        Lee (2001), which finds features even in noise. It needs a σ, so the default is then "sem"
        or, for one matrix, 0.1 of the scale.
    n_features : int, optional
        Fix the number of features, and minimise the squared error plus any structure cost.
    max_features : int, optional
        A fit that reaches it is marked as unfinished. Left out, the search makes room for as many
        features as it needs, up to 200. Without the structure cost the default is 50.
    effort : float, default 1
        Scales the time taken. Raise it when a notice says that the search has not settled.
    random_seed : int, Generator or None, default 0
    n_jobs : int, default -1
        joblib's number of workers. It does not change the result.
    progressbar : bool, default True

    Returns
    -------
    Fit
        With any kept features first, and then the heaviest. After Ctrl-C it is the best so far,
        marked `interrupted`.
    """
    data, rule = as_similarity(data), rule_named(model)
    Model.of(rule, likelihood := likelihood_for(data, likelihood))
    sources = sources_of(data := rule.view(data), by)
    notices: tuple[Notice, ...] = ()
    if is_auto(sigma) or (sigma is None and structure_cost):
        sigma = None if triplets_of(data) else "auto"
    else:
        sigma, notices = resolve_sigma(data, sigma, sources)
    scoring = criterion, structure_cost, n_features, max_features
    seed = resolve_seed(random_seed)
    asked = SearchSettings(model, sigma, rho, asymmetry, *scoring, effort, seed, likelihood)
    kept_lists, offered = parse_keep_and_candidates(keep, candidates, data.labels)
    given: Any = {"keep": kept_lists, "candidates": offered}
    settings = checked_settings(replace(asked, by=sources.by if sources else None, **given))
    check_theory(data, settings)
    fit = run_search(data, settings, check_jobs(n_jobs), progressbar, notices, sources)
    notify(*fit.notices)
    return fit


def checked_settings(asked: SearchSettings) -> SearchSettings:
    """Refuse bad settings, and spell out the defaults."""
    rho: Any = asked.rho
    rule = rule_named(asked.model).given(
        asymmetry=asked.asymmetry, rho=rho if is_free(rho) else None
    )
    if rho is not None or "rho" in rule.shapes:
        rho = "free" if is_free(rho) else rule.check_all("rho", rule.grid if rho is None else rho)
    # Without a given σ, nothing else keeps features out of the noise.
    always_pays = asked.sigma in ("auto", None) or asked.candidates is not None
    pays = bool(asked.structure_cost) or always_pays
    size, most = asked.n_features, asked.max_features
    if most is None and not pays:  # noise never runs out of features, so there is no end to reach
        most = TUNING.feature_caps[0]
    return replace(
        asked,
        model=rule.name,
        likelihood=Model.of(rule, asked.likelihood).likelihood.name,
        rho=rho,
        asymmetry=rule.describe("asymmetry"),
        criterion=check_choice("criterion", asked.criterion, criteria.CRITERIA),
        structure_cost=pays,
        n_features=None if size is None else check_feature_count("n_features", size),
        max_features=None if most is None else check_feature_count("max_features", most),
        effort=check_effort(asked.effort),
    )


def run_search(
    data: Similarity,
    settings: SearchSettings,
    n_jobs: int | None,
    progressbar: bool,
    notices: Any = (),
    sources: Any = None,
) -> Fit:
    """Without a `max_features`, search again with more room for as long as the features fill it."""
    caps = [settings.max_features]
    if settings.max_features is None:
        caps = [cap for cap in TUNING.feature_caps if cap >= len(settings.keep or ())]
    for cap in caps:
        capped = replace(settings, max_features=cap)
        fit = _search_once(data, capped, n_jobs, progressbar, notices, sources)
        if fit.interrupted or not reached_max_features(fit):
            break
    return fit


def _search_once(
    data: Similarity,
    settings: SearchSettings,
    n_jobs: int | None,
    progressbar: bool,
    notices: Any,
    sources: Any,
) -> Fit:
    space = feature_space(settings.keep, settings.candidates, data.labels)
    if settings.sigma == "auto":
        plan: Plan = AutoPlan.first(data, sources, settings, space)
    elif shares_pooled_rho(sources) and settings.rho is not None and not _is_one(settings.rho):
        everyone = replace(settings, by=None)
        pooled = run_search(data, everyone, n_jobs, progressbar, sources=sources_of(data, None))
        if pooled.interrupted:
            raise KeyboardInterrupt
        plan = Plan.of(sources, settings, 1.0, space, grid=(pooled.rho,))
    else:
        plan = Plan.of(sources or data.pairs, settings, on_unit_scale(data, settings.sigma), space)
    starts = Starts(plan, settings.effort, seed := settings.random_seed)
    load_kernels(progressbar, plan.observations)
    found = met = Archive()
    monitor = Monitor()
    try:
        with progress_bar("Searching", starts.n_steps, progressbar) as monitor.advance:
            plan = monitor.run(plan.prepared, np.random.SeedSequence([seed, 1]), monitor, met)
            starts = Starts(plan, settings.effort, seed)
            found = starts.pooled
            starts.run(n_jobs, monitor)
            if plan.needs_rescoring and found.by_rho:
                found = rank_exactly(starts, monitor, met)
    except KeyboardInterrupt:
        monitor.halt()
        starts.race.pool()
        if not (found := met if met.by_size else found).by_size:
            raise
    if not found.by_rho and not monitor.stopped:
        raise InputError(
            f"n_features is {settings.n_features}, but no more than {max(found.by_size)} "
            "independent features were found for these data."
        )
    # Only an interruption leaves no structure of the size asked for.
    ranking = found.ranking() or [found.by_size[max(found.by_size)]]
    best = plan.solution(ranking[0].rule, ranking[0].members).with_best_shapes()
    sigma = plan.sigma_of(best) * data.scale.width if settings.sigma == "auto" else settings.sigma
    record = _record(starts, found, ranking, sigma, monitor.stopped)
    best = best.with_sigma(on_unit_scale(data, sigma)).heaviest_first()
    return Fit(data, best, space.names(best.members), sigma, record, notices)


def _is_one(rho: Any) -> bool:
    return rho != "free" and len(rho) == 1


def _record(
    starts: Starts, found: Archive, ranking: list[Candidate], sigma: Any, interrupted: bool
) -> SearchRecord:
    settings, (winner, *runners_up) = starts.plan.settings, ranking
    is_comparable = found is starts.pooled or starts.plan.separates_sets
    if is_comparable and winner.rule.rho in starts.pooled.by_rho:
        n_at_best = starts.race.count_at_best(winner.rule.rho)
    else:
        n_at_best = sum(winner.identity in archive for archive in starts.race.archives)
    on_grid = starts.pooled if settings.rho == "free" else found
    by_rho = on_grid.by_rho or {winner.rule.rho: winner}
    return SearchRecord(
        settings=settings,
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
