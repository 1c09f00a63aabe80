"""The spread of the weights, ρ and λ over resampled participants.

The likelihood takes pairs to be independent, but one person's pairs are not. Resampling whole
participants keeps that dependence, and shows when the posterior is too sure of itself.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.summary import effective_participants, summarise_resamples
from bayesclust.data.resampling import resamples_of
from bayesclust.errors import Notice, listed
from bayesclust.model.feature_spaces import GIVEN
from bayesclust.model.rules.base import SYMBOLS
from bayesclust.posterior.sampling.tuning import TUNING
from bayesclust.posterior.stacks import add_group
from bayesclust.progress import progress_bar

Draws = dict[str, np.ndarray]


def add_bootstrap(idata: Any, fit: Fit, count: int, seed: int, progressbar: bool) -> list[Notice]:
    """Add the group `bootstrap`, if there are participants, and return what to know about it."""
    if not (resampled := resample(fit, count, seed, progressbar)):
        return []
    dims = "resample", "feature"
    variables = {name: (dims[: values.ndim], values) for name, values in resampled.items()}
    add_group(idata, "bootstrap", xr.Dataset(variables, {"feature": list(fit.names)}))
    posterior = {name: idata.posterior[name].to_numpy() for name in resampled}
    return list(bootstrap_notices(fit, resampled, posterior))


def resample(fit: Fit, n_resamples: int, seed: int, progressbar: bool) -> Draws:
    """The weights and free shapes refitted to each resample; nothing without participants."""
    data, own, n_people = fit.data, fit.solution, len(fit.data.participants)
    if n_people < 2 or not fit.n_features or not n_resamples:
        return {}
    rng, weights = np.random.default_rng(seed), np.empty((n_resamples, fit.n_features))
    shapes = {shape: np.empty(n_resamples) for shape in own.identified}
    with progress_bar("Resampling participants", n_resamples, progressbar) as advance:
        for at, drawn in enumerate(
            resamples_of(data, own.observations, "participants", n_resamples, rng)
        ):
            refit = own.on(drawn).with_best_shapes(locally=True)
            weights[at] = refit.weights
            for shape, values in shapes.items():
                values[at] = getattr(refit.rule, shape)
            advance()
    return {"weight": weights, **shapes}


def _too_few_participants(fit: Fit) -> str | None:
    n, worth = len(fit.data.participants), effective_participants(fit.data)
    is_binary = len(pd.unique(fit.data.responses.raw_values())) <= 2 and not fit.of_choices
    fewest = TUNING.fewest_sorters if is_binary else TUNING.fewest_participants
    if n < fewest:
        return f"There are only {n} participants" + ", with all-or-none judgements" * is_binary
    if round(worth) < fewest:
        return f"The {n} participants judged so unequally many pairs that they count as {worth:.1f}"
    return None


def bootstrap_notices(fit: Fit, resampled: Draws, posterior: Draws) -> Iterator[Notice]:
    shapes = fit.solution.identified

    def columns(draws: Draws) -> np.ndarray:
        scalars = [draws[shape].reshape(-1, 1) for shape in shapes]
        return np.hstack([*scalars, draws["weight"].reshape(-1, fit.n_features)])

    names = np.array([*(SYMBOLS[shape] for shape in shapes), *fit.names])
    estimates = pd.Series([*(getattr(fit, shape) for shape in shapes), *fit.weights])
    most = np.where(estimates.index < len(shapes), 1, np.inf)
    spread = summarise_resamples(fit.data, estimates, columns(resampled), 0.95, most)
    is_given = np.append([False] * len(shapes), fit.solution.origins == GIVEN).astype(bool)
    is_refuted = is_given & (estimates == 0)  # and has a notice of its own
    if (few := _too_few_participants(fit)) is not None:
        yield Notice(
            "few-participants",
            f"{few}: too few for the intervals over resampled participants to be trusted. They "
            "are widened for the small sample, but may still miss more often than stated.",
        )
    elif (flat := (spread["sd"] < 1e-9) & ~is_refuted).any():
        yield Notice(
            "flat-resamples",
            f"Every resample of the participants gives the same {listed(names[flat])}, so that "
            "interval has no width and cannot be trusted. Use the posterior's.",
        )
    widths = np.ptp(np.quantile(columns(posterior), [0.025, 0.975], axis=0), axis=0)
    ratios = (spread["upper"] - spread["lower"]).to_numpy() / widths
    if (wider := ratios > TUNING.notable_ratio).any():
        yield Notice(
            "wider-resampled",
            f"Resampling participants gives intervals up to {ratios.max():.1f} times as wide as "
            f"the posterior's, for {listed(names[wider])}. The posterior takes one "
            "person's answers to be independent. For new participants, use the wider interval.",
        )
