"""Choose σ, ρ, the criterion or the model by the error on held-out pairs or trials."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.similarity import Similarity, as_similarity
from bayesclust.errors import InputError, Notice, as_list, check_count, check_jobs, notify
from bayesclust.model.families import family_for, family_named
from bayesclust.model.families.base import Family
from bayesclust.model.held_out import NEVER, Folds, make_folds
from bayesclust.model.noise import sigma_for
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.options import data_for
from bayesclust.progress import progress_bar
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.reading.features import parse_keep_and_candidates
from bayesclust.searching.compilation import load_kernels
from bayesclust.searching.kept import check_kept
from bayesclust.searching.running import run_search
from bayesclust.searching.settings import SearchSettings, checked_settings

DEFAULT_SIGMAS = (0.1, 0.2, 0.3, 0.5, 0.8)  # as multiples of the data's SD
SEARCH_LIMIT = 10_000


def cross_validate(
    data: Any,
    *,
    model: str | Sequence[str] = "contrast",
    keep: Any = None,
    candidates: Any = None,
    sigma: float | str | Sequence[float | str] | None = None,
    rho: float | str | Sequence[float | str] | None = None,
    criterion: str | Sequence[str] = "gcc",
    structure_cost: bool | Sequence[bool] = True,
    folds: int = 5,
    max_features: int | None = None,
    effort: float = 1,
    random_seed: RandomSeed = 0,
    n_jobs: int | None = -1,
    progressbar: bool = True,
) -> pd.DataFrame:
    """Hold out pairs, repeat the whole search without them, and see what predicts them best.

    This tunes the penalty. It does not estimate the noise.

    Parameters
    ----------
    data : Similarity, or a square array or DataFrame
    model, sigma, rho, criterion, structure_cost
        As for `search`, or a list of candidates. Every combination is tried on the same folds.
        Left out, σ runs from 0.1 to 0.8 of the data's SD, and each search picks its own ρ from
        the default grid. If one model is asymmetric, all are fitted to the ordered pairs, and both
        directions of a pair are held out together.
    folds : int, default 5
    keep, candidates, max_features, effort, random_seed, n_jobs, progressbar
        As for `search`. The seed also fixes the folds.

    Returns
    -------
    DataFrame
        A row per candidate, best first: its `model`, `sigma`, `rho` (None for the grid, or in a
        model without it), `criterion` and `structure_cost`; the mean `n_features`; the held-out
        `rmse`, in the data's own units, and `rmse_se`; its `excess` over the first row's, and
        `excess_se`; and the held-out `vaf`.
        Standard errors are over pairs, and take the folds' fits as given.

        Of choices (triplets) it is trials that are held out. There is no `sigma`, `log_loss` and
        `log_loss_se` stand for the RMSE, and `vaf` is the share of guessing's loss that is saved.
    """
    data = as_similarity(data)
    seed = resolve_seed(random_seed)
    n_jobs = check_jobs(n_jobs)
    folds = check_count("folds", folds, least=2)
    rules = [rule_named(name) for name in _candidates("model", model)]
    for rule in rules:
        family = family_for(data, rule)
        data = data_for(rule, data)
    options = {"rho": rho, "criterion": criterion, "structure_cost": structure_cost}
    lists = [_candidates(name, value) for name, value in options.items()]
    combinations = list(product(_sigmas(data, family, sigma), rules, *lists))
    if len(combinations) * folds > SEARCH_LIMIT:
        raise InputError(f"Candidates × folds is limited to {SEARCH_LIMIT:,} searches.")

    kept, offered = parse_keep_and_candidates(keep, candidates, data.labels)
    some_have_rho = any("rho" in rule.shapes for rule in rules)
    tried = {}  # the option `rho`, by the settings that it went into
    for one_sigma, rule, one_rho, one_criterion, pays in combinations:
        if some_have_rho and "rho" not in rule.shapes:
            one_rho = None
        asked = SearchSettings(
            model=rule.name,
            sigma=one_sigma,
            criterion=one_criterion,
            structure_cost=pays,
            max_features=max_features,
            effort=effort,
            random_seed=seed,
            likelihood=family.name,
            keep=kept,
            candidates=offered,
        )
        tried[checked_settings(asked, one_rho)] = one_rho
    for settings in tried:
        check_kept(data, settings)

    held_out = make_folds(data, folds, np.random.default_rng(seed))
    errors, sizes = _held_out_errors(held_out, list(tried), n_jobs, progressbar)
    table = pd.DataFrame(
        {
            "model": [settings.model for settings in tried],
            "sigma": [settings.sigma for settings in tried],
            "rho": pd.Series(list(tried.values()), dtype=object).infer_objects(),
            "criterion": [settings.criterion for settings in tried],
            "structure_cost": [settings.structure_cost for settings in tried],
            "n_features": sizes,
            **held_out.scores(errors),
        }
    ).sort_values([held_out.ranked_by, "n_features"], ignore_index=True)
    if not family.has_sigma:
        return table.drop(columns="sigma")
    notify(*_notices(table))
    return table


def _sigmas(data: Similarity, family: Family, sigma: object) -> list[float | None]:
    if sigma is None and family.has_sigma:
        spread = data.pairs.sd * data.scale.width
        sigma = [float(f"{share * spread:.2g}") for share in DEFAULT_SIGMAS]
    observations = family.observe(data, None)
    return [sigma_for(family, data, one, observations)[0] for one in _candidates("sigma", sigma)]


def _notices(table: pd.DataFrame) -> Iterator[Notice]:
    best = table.iloc[0]
    sigma = best["sigma"]
    others = table[table["sigma"] != sigma]
    if len(others):
        has_clear_lead = others["excess"].iloc[0] > others["excess_se"].iloc[0]
        if has_clear_lead and sigma in (table["sigma"].min(), table["sigma"].max()):
            yield Notice(
                "sigma-at-edge",
                f"The best σ, {sigma:.3g}, is at the end of those tried. Try some beyond it.",
            )
    if best["vaf"] <= 0:
        remedy = (
            "more folds" if table["structure_cost"].any() else "the structure cost, or more folds"
        )
        yield Notice(
            "no-better-than-mean",
            "No candidate predicts held-out pairs better than the data's mean does, so the ranking "
            f"says little. Features that few pairs determine can predict wildly: try {remedy}.",
        )


def _candidates(name: str, value: Any) -> list[Any]:
    values = as_list(value)
    if not values:
        raise InputError(f"{name} is an empty sequence: give at least one candidate.")
    return values


def _held_out_errors(
    held_out: Folds,
    candidates: Sequence[SearchSettings],
    n_jobs: int | None,
    progressbar: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's error at each pair or trial held out, and its mean number of features."""
    is_ever_held = held_out.fold_of != NEVER
    folds = np.unique(held_out.fold_of[is_ever_held])
    errors = np.zeros((len(candidates), len(is_ever_held)))
    sizes = np.zeros(len(candidates))
    load_kernels(progressbar)
    with progress_bar("Cross-validating", len(folds) * len(candidates), progressbar) as advance:
        for fold in folds:
            is_held = held_out.fold_of == fold
            training = held_out.training(is_held)
            for row, settings in enumerate(candidates):
                observations = family_named(settings.likelihood).observe(training, None)
                solution, record = run_search(training, observations, settings, n_jobs, False)
                if record.interrupted:
                    raise KeyboardInterrupt
                similarities = solution.rule.matrix(solution.members, solution.parameters)
                errors[row, is_held] = held_out.errors(similarities, is_held)
                sizes[row] += solution.n_features / len(folds)
                advance()
    # Rows stay contiguous, so that their sums round alike however many candidates there are.
    return errors.compress(is_ever_held, axis=1), sizes
