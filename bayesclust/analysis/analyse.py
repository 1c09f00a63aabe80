"""The whole analysis in one call."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bayesclust.analysis.evidence import evidence
from bayesclust.analysis.resampled_searches import check_resamples, stability
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.sampling import sample
from bayesclust.analysis.search import search
from bayesclust.data.similarity import as_similarity
from bayesclust.errors import BayesclustWarning, notify
from bayesclust.interrupts import keeping_results, work_is_over
from bayesclust.randomness import RandomSeed, resolve_seed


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
    resamples: int = 100,
    random_seed: RandomSeed = 0,
    n_jobs: int | None = -1,
    progressbar: bool = True,
) -> Analysis:
    """Find the features behind similarity data, weigh them, and say which would recur.

    This runs `search`, then `evidence`, `sample` and `stability`.

    Parameters
    ----------
    data : Similarity, or a square array or DataFrame
    sigma : float, "auto", "sem" or "sd", default "auto"
        Choices (triplets) have none.
    model, by, keep, candidates, rho, max_features, effort, random_seed, n_jobs, progressbar
        As for `search`. A fit by participant or group has no evidence.
    resamples : int, default 100
        As for `stability`.

    Returns
    -------
    Analysis
        After Ctrl-C it holds what was finished, and is marked `interrupted`.
    """
    data, resamples = as_similarity(data), check_resamples(resamples)
    common: Any = {"random_seed": resolve_seed(random_seed), "progressbar": progressbar}
    options: Any = {"model": model, "rho": rho, "max_features": max_features, "effort": effort}
    options |= {"keep": keep, "candidates": candidates}
    with keeping_results():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BayesclustWarning)  # the result chooses among them
            fit = search(data, by=by, sigma=sigma, n_jobs=n_jobs, **options, **common)
            result = Analysis(fit)
            with suppress(KeyboardInterrupt):
                if not fit.interrupted:
                    result = replace(result, evidence=None if fit.by else evidence(fit))
                    result = replace(result, posterior=sample(fit, **common))
                    stable = stability(fit, resamples=resamples, n_jobs=n_jobs, **common)
                    result = replace(result, stability=stable)
            work_is_over()
        notify(*result.notices)
    return result
