"""The spread of the weights, ρ and λ over resampled participants.

The likelihood takes pairs to be independent, but one person's pairs are not. Resampling whole
participants keeps that dependence, and shows when the posterior is too sure of itself.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayesclust.data.observations import Matrix
from bayesclust.errors import listed
from bayesclust.models.fit import Fit
from bayesclust.models.resampled import effective_participants, summarise_resamples
from bayesclust.models.rules.base import SYMBOLS
from bayesclust.progress import progress_bar

NOTABLE_RATIO = 1.5
FEWEST_PARTICIPANTS = 5  # with fewer, Student's interval leans too hard on normality
FEWEST_SORTERS = 30  # all-or-none judgements are far from normal

Draws = dict[str, np.ndarray]


def resample(fit: Fit, n_resamples: int, seed: int, progressbar: bool) -> Draws:
    """The weights and free shapes refitted to each resample; nothing without participants."""
    source, n_participants = fit.data._observations, len(fit.data.participants)
    if isinstance(source, Matrix) or n_participants < 2 or not fit.n_features or not n_resamples:
        return {}
    rng, weights = np.random.default_rng(seed), np.empty((n_resamples, fit.n_features))
    shapes = {shape: np.empty(n_resamples) for shape in fit._counted}
    with progress_bar("Resampling participants", n_resamples, progressbar) as advance:
        for at in range(n_resamples):
            times = np.bincount(
                rng.integers(n_participants, size=n_participants), minlength=n_participants
            )
            count, total = source.totals(times)
            means = fit.data.scale.to_unit(total / np.maximum(count, 1))
            regression = fit._rule.regression(fit._members, means, count, source.ordered)
            rule = fit._rule.tuned(regression, locally=True)
            weights[at] = rule.solve(regression)[0][:-1]
            for shape, values in shapes.items():
                values[at] = getattr(rule, shape)
            advance()
    return {"weight": weights, **shapes}


def _too_few_participants(fit: Fit) -> str | None:
    n, worth = len(fit.data.participants), effective_participants(fit.data)
    is_binary = len(pd.unique(fit.data._observations.values)) <= 2
    fewest = FEWEST_SORTERS if is_binary else FEWEST_PARTICIPANTS
    if n < fewest:
        return f"There are only {n} participants" + ", with all-or-none judgements" * is_binary
    if round(worth) < fewest:
        return f"The {n} participants judged so unequally many pairs that they count as {worth:.1f}"
    return None


def bootstrap_notices(fit: Fit, resampled: Draws, posterior: Draws) -> Iterator[str]:
    def columns(draws: Draws) -> np.ndarray:
        shapes = [draws[shape].reshape(-1, 1) for shape in fit._counted]
        return np.hstack([*shapes, draws["weight"].reshape(-1, fit.n_features)])

    names = np.array([*(SYMBOLS[shape] for shape in fit._counted), *fit._names])
    estimates = pd.Series([*(getattr(fit, shape) for shape in fit._counted), *fit.weights])
    spread = summarise_resamples(fit.data, estimates, columns(resampled), 0.95)
    if (few := _too_few_participants(fit)) is not None:
        yield (
            f"{few}: too few for the intervals over resampled participants to be trusted. They "
            "are widened for the small sample, but may still miss more often than stated."
        )
    elif (flat := spread["sd"] < 1e-9).any():
        yield (
            f"Every resample of the participants gives the same {listed(names[flat])}, so that "
            "interval has no width and cannot be trusted. Use the posterior's."
        )
    widths = np.ptp(np.quantile(columns(posterior), [0.025, 0.975], axis=0), axis=0)
    upper = spread["upper"].where(estimates.index >= len(fit._counted), spread["upper"].clip(0, 1))
    ratios = (upper - spread["lower"]).to_numpy() / widths
    if (wider := ratios > NOTABLE_RATIO).any():
        yield (
            f"Resampling participants gives intervals up to {ratios.max():.1f} times as wide as "
            f"the posterior's, for {listed(names[wider])}. The posterior takes one "
            "person's pairs to be independent. For new participants, use the wider interval."
        )
