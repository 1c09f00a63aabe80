"""The whole analysis in one call."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bayesclust.analysis.evidence import compute_evidence
from bayesclust.analysis.fit import Fit, model_of
from bayesclust.analysis.resampled_searches import check_resamples, stability
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.sampling import RESAMPLES, sample_chains
from bayesclust.analysis.search import search
from bayesclust.data.similarity import as_similarity
from bayesclust.errors import BayesclustWarning, TooLargeError, notify
from bayesclust.interrupts import keeping_results, work_is_over
from bayesclust.posterior.evidence.integration import needs_draws
from bayesclust.posterior.nuts import SamplerOptions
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

    This runs `search`, then `sample`, `evidence` and `stability`.

    Parameters
    ----------
    data : Similarity, or a square array or DataFrame
    sigma : float, "auto", "sem" or "sd", default "auto"
        Choices (triplets) have none.
    model, by, keep, candidates, rho, max_features, effort, random_seed, n_jobs, progressbar
        As for `search`.
    resamples : int, default 100
        As for `stability`.

    Returns
    -------
    Analysis
        After Ctrl-C it holds what was finished, and is marked `interrupted`.
    """
    data = as_similarity(data)
    resamples = check_resamples(resamples)
    seed = resolve_seed(random_seed)
    with keeping_results():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BayesclustWarning)  # the result chooses among them
            fit = search(
                data,
                model=model,
                by=by,
                keep=keep,
                candidates=candidates,
                sigma=sigma,
                rho=rho,
                max_features=max_features,
                effort=effort,
                random_seed=seed,
                n_jobs=n_jobs,
                progressbar=progressbar,
            )
            result = Analysis(fit)
            with suppress(KeyboardInterrupt):
                if not fit.interrupted:
                    for finished in weighing(fit, seed, progressbar):
                        result = finished
                    recurring = stability(
                        fit,
                        resamples=resamples,
                        random_seed=seed,
                        n_jobs=n_jobs,
                        progressbar=progressbar,
                    )
                    result = replace(result, stability=recurring)
            work_is_over()
        notify(*result.notices)
    return result


def weighing(fit: Fit, seed: int, progressbar: bool, with_draws: bool = True) -> Iterator[Analysis]:
    """The fit with its posterior, and then its evidence too, so that Ctrl-C loses only one step."""
    result = Analysis(fit)
    chains = None
    if with_draws:
        options = SamplerOptions()
        posterior, chains = sample_chains(fit, None, options, False, RESAMPLES, seed, progressbar)
        result = replace(result, posterior=posterior)
        yield result
    elif needs_draws(model_of(fit)):
        return
    with suppress(TooLargeError):  # the rest does not need it
        evidence = compute_evidence(fit, None, progressbar, chains)
        notify(*evidence.notices)
        yield replace(result, evidence=evidence)
