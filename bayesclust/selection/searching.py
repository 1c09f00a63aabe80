"""The public search: check the options, run the starts, and report the best structure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bayesclust.data.noise import resolve_sigma
from bayesclust.data.pairs import Pairs
from bayesclust.data.similarity import Similarity, as_similarity
from bayesclust.errors import InputError, check_choice, check_effort, check_jobs, notify
from bayesclust.models import contrast, criteria
from bayesclust.models.features import check_feature_count, identity
from bayesclust.models.fit import Fit
from bayesclust.models.record import SearchRecord, SearchSettings
from bayesclust.monitor import Monitor
from bayesclust.progress import progress_bar
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.selection.archive import Archive
from bayesclust.selection.climber import Plan
from bayesclust.selection.compilation import load_kernels
from bayesclust.selection.free_rho import rank_with_free_rho
from bayesclust.selection.starts import Starts

PAPER_GRID = tuple(step / 10 for step in range(11))
STOP_MARGIN = 6.0  # growth ends this far above the best GCC seen


def search(
    data: Any,
    *,
    sigma: float | str | None = None,
    rho: float | Sequence[float] | str = PAPER_GRID,
    criterion: str = "gcc",
    structure_cost: bool = False,
    n_features: int | None = None,
    max_features: int = 50,
    effort: float = 1,
    random_seed: RandomSeed = 0,
    n_jobs: int | None = -1,
    progressbar: bool = True,
) -> Fit:
    """Find the features that explain the similarities best, for their complexity.

    Parameters
    ----------
    data : Similarity, or a square array or DataFrame
    sigma : float, "sem" or "sd", optional
        The SD of the noise, in the data's own units. A smaller σ keeps more features. With
        per-participant data, "sem" (the default) is the standard error of a pair's mean and "sd"
        the mean SD across participants. Otherwise the default is 0.1 of the scale, with a notice.
    rho : float, sequence of float, or "free", default 0, 0.1, ..., 1
        1 counts only common features (additive clustering), and 0 only distinctive ones. Over a
        sequence the best fixed ρ wins. "free" makes ρ a parameter, which the criterion charges for.
    criterion : "gcc" or "bic", default "gcc"
    structure_cost : bool, default False
        Also charge for choosing each feature's members. Without it, the search finds features in
        noise once there are a few dozen items.
    n_features : int, optional
        Fix the number of features and minimise the squared error instead of the criterion.
    max_features : int, default 50
        At most 200.
    effort : float, default 1
        Scales the time taken. Raise it when `n_starts_at_best` is 1 or 2.
    random_seed : int, Generator or None, default 0
    n_jobs : int, default -1
        joblib's number of workers. It does not change the result.
    progressbar : bool, default True

    Returns
    -------
    Fit
        With the heaviest feature first. After Ctrl-C it is the best so far, marked `interrupted`.
    """
    data = as_similarity(data)
    sigma, notices = resolve_sigma(data, sigma)
    settings = make_settings(
        sigma, rho, criterion, structure_cost, n_features, max_features, effort, random_seed
    )
    fit = run_search(data, settings, check_jobs(n_jobs), progressbar)
    fit = replace(fit, _sigma_notices=notices)
    notify(*fit.notices)
    return fit


def make_settings(
    sigma: float,
    rho: Any,
    criterion: str,
    structure_cost: bool,
    n_features: int | None,
    max_features: int,
    effort: float,
    random_seed: RandomSeed,
) -> SearchSettings:
    return SearchSettings(
        sigma=sigma,
        rho="free" if contrast.is_free(rho) else contrast.check_rhos(rho),
        criterion=check_choice("criterion", criterion, criteria.CRITERIA),
        structure_cost=bool(structure_cost),
        n_features=None if n_features is None else check_feature_count("n_features", n_features),
        max_features=check_feature_count("max_features", max_features),
        effort=check_effort(effort),
        random_seed=resolve_seed(random_seed),
    )


def make_plan(data: Similarity, settings: SearchSettings) -> Plan:
    criterion = criteria.CRITERIA[settings.criterion](
        data.n_pairs, settings.sigma / data.scale.width
    )
    margin = STOP_MARGIN * criterion.per_structure_nat
    if not settings.structure_cost:
        criterion = criterion._replace(per_structure_nat=0.0)
    if settings.n_features is None:
        most = min(settings.max_features, data.n_pairs - 1)
    elif (most := settings.n_features) < data.n_pairs:
        criterion = criterion._replace(per_parameter=0.0, per_log_det=0.0)
    else:
        raise InputError(
            f"n_features is {most}, but {data.n_pairs} pairs determine at most {data.n_pairs - 1}."
        )
    fixed = settings.n_features is not None
    return Plan(Pairs.of(data), data.n_pairs, criterion, margin, most, fixed)


def run_search(
    data: Similarity, settings: SearchSettings, n_jobs: int | None, progressbar: bool
) -> Fit:
    grid = PAPER_GRID if settings.rho == "free" else settings.rho
    starts = Starts(make_plan(data, settings), grid, settings.effort, settings.random_seed)
    load_kernels(progressbar)
    found, monitor = starts.pooled, Monitor()
    try:
        with progress_bar("Searching", starts.n_steps, progressbar) as monitor.advance:
            starts.run(n_jobs, monitor)
            if settings.rho == "free" and found.by_rho:
                found = rank_with_free_rho(data, settings, starts, monitor)
    except KeyboardInterrupt:
        monitor.halt()
        starts.pool()
        if not found.by_size:
            raise
    if not found.by_rho and not monitor.stopped:
        raise InputError(
            f"n_features is {settings.n_features}, but no more than {max(found.by_size)} "
            "independent features were found for these data."
        )
    return _report(data, settings, starts, found, monitor.stopped)


def _report(
    data: Similarity, settings: SearchSettings, starts: Starts, found: Archive, interrupted: bool
) -> Fit:
    # Only an interruption leaves no structure of the size asked for.
    winner, *runners_up = found.ranking() or [found.by_size[max(found.by_size)]]
    if found is starts.pooled and found.by_rho:
        n_at_best = starts.count_at_best(winner.rho)
    else:
        key = identity(winner.members)
        n_at_best = sum(key in archive for archive in starts.archives)
    by_rho = starts.pooled.by_rho or {winner.rho: winner}
    record = SearchRecord(
        settings=settings,
        winner=winner,
        runners_up=tuple(runners_up),
        best_by_rho=tuple(by_rho[rho] for rho in sorted(by_rho)),
        best_by_size=tuple(found.by_size[size] for size in sorted(found.by_size)),
        n_starts=len(starts.archives),
        n_starts_at_best=max(n_at_best, 1),  # the pooled polish may have carried one start further
        interrupted=interrupted,
    )
    fit = Fit._from_candidate(data, winner, settings.sigma, rho_free=settings.rho == "free")
    return replace(fit, _record=record)
