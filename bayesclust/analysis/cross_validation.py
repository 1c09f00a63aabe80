"""Choose σ, ρ, the criterion or the model by the error on held-out pairs or trials."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.analysis.held_out_pairs import HeldOutPairs
from bayesclust.analysis.held_out_trials import HeldOutTrials
from bayesclust.analysis.search import checked_settings, run_search
from bayesclust.data.noise import resolve_sigma
from bayesclust.data.similarity import as_similarity, triplets_of
from bayesclust.data.sources import sources_of
from bayesclust.errors import InputError, Notice, as_list, check_count, check_jobs, notify
from bayesclust.model.model import Model, likelihood_for
from bayesclust.model.rules import rule_named
from bayesclust.progress import progress_bar
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.reading.features import parse_keep_and_candidates
from bayesclust.searching.compiled.compilation import load_kernels
from bayesclust.searching.kept import check_theory
from bayesclust.searching.record import SearchSettings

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
        the default grid. The asymmetric model is not supported.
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
    data, seed, n_jobs = as_similarity(data), resolve_seed(random_seed), check_jobs(n_jobs)
    likelihood, folds = likelihood_for(data), check_count("folds", folds, least=2)
    for name in as_list(model):
        Model.of(rule_named(name), likelihood)
    if data.is_ordered or any(rule_named(name).asymmetry is not None for name in as_list(model)):
        raise InputError("cross_validate does not support the asymmetric model, or ordered pairs.")
    if sigma is None and not triplets_of(data):
        sigma = [
            float(f"{share * data.pairs.sd * data.scale.width:.2g}") for share in DEFAULT_SIGMAS
        ]
    sigmas = [resolve_sigma(data, value)[0] for value in _candidates("sigma", sigma)]
    options = {"model": model, "rho": rho, "criterion": criterion, "structure_cost": structure_cost}
    combinations = list(product(sigmas, *map(_candidates, options, options.values())))
    if len(combinations) * folds > SEARCH_LIMIT:
        raise InputError(f"Candidates × folds is limited to {SEARCH_LIMIT:,} searches.")
    with_rho = {m for _, m, *_ in combinations if "rho" in rule_named(m).shapes}
    kept, offered = parse_keep_and_candidates(keep, candidates, data.labels)
    given: Any = {"keep": kept, "candidates": offered}
    tried = {}
    for s, m, r, c, cost in combinations:
        own = None if with_rho and m not in with_rho else r
        asked = SearchSettings(
            m, s, own, None, c, cost, None, max_features, effort, seed, likelihood
        )
        tried[checked_settings(replace(asked, **given))] = own
    for settings in tried:
        rule_named(settings.model).view(data)  # refuses data that the model cannot take
        check_theory(data, settings)

    kind = HeldOutTrials if triplets_of(data) else HeldOutPairs
    held_out = kind(data, folds, np.random.default_rng(seed))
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
    if triplets_of(data):
        return table.drop(columns="sigma")
    notify(*_notices(table))
    return table


def _notices(table: pd.DataFrame) -> Iterator[Notice]:
    best, sigmas = table.iloc[0], table["sigma"]
    if len(others := table[sigmas != best["sigma"]]):
        clear_lead = others["excess"].iloc[0] > others["excess_se"].iloc[0]
        if clear_lead and (sigma := best["sigma"]) in (sigmas.min(), sigmas.max()):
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
    if not (values := as_list(value)):
        raise InputError(f"{name} is an empty sequence: give at least one candidate.")
    return values


def _held_out_errors(
    held_out: HeldOutPairs | HeldOutTrials,
    candidates: Sequence[SearchSettings],
    n_jobs: int | None,
    progressbar: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's error at each pair or trial held out, and its mean number of features."""
    folds = np.unique((fold_of := held_out.fold_of)[fold_of >= 0])
    errors, sizes = np.zeros((len(candidates), len(fold_of))), np.zeros(len(candidates))
    load_kernels(progressbar)
    with progress_bar("Cross-validating", len(folds) * len(candidates), progressbar) as advance:
        for fold in folds:
            training = held_out.training(held := fold_of == fold)
            for at, settings in enumerate(candidates):
                fit = run_search(training, settings, n_jobs, False, (), sources_of(training, None))
                if fit.interrupted:
                    raise KeyboardInterrupt
                errors[at, held] = held_out.errors(fit, held)
                sizes[at] += fit.n_features / len(folds)
                advance()
    return errors[:, fold_of >= 0], sizes
