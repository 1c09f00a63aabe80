"""The weights' spread over resampled participants.

The likelihood takes pairs to be independent, but one person's pairs are not. Resampling whole
participants keeps that dependence, and shows when the posterior is too sure of itself.
"""

from collections.abc import Iterator

import numpy as np

from bayesclust.data.observations import Matrix
from bayesclust.errors import listed
from bayesclust.models.fit import Fit
from bayesclust.progress import progress_bar

NOTABLE_RATIO = 1.5


def resample_weights(fit: Fit, n_resamples: int, seed: int, progressbar: bool) -> np.ndarray | None:
    """Refit the same features to each resample. Return resamples × features, if that applies."""
    source, n_participants = fit.data._observations, len(fit.data.participants)
    if isinstance(source, Matrix) or n_participants < 2 or not fit.n_features or not n_resamples:
        return None
    rng, weights = np.random.default_rng(seed), np.empty((n_resamples, fit.n_features))
    with progress_bar("Resampling participants", n_resamples, progressbar) as advance:
        for row in weights:
            times = np.bincount(
                rng.integers(n_participants, size=n_participants), minlength=n_participants
            )
            count, total = source.totals(times)
            means = fit.data.scale.to_unit(total / np.maximum(count, 1))
            regression = fit._rule.regression(fit._members, means, count, source.ordered)
            row[:] = fit._rule.tuned(regression, locally=True).solve(regression)[0][:-1]
            advance()
    return weights


def bootstrap_notices(fit: Fit, resampled: np.ndarray, draws: np.ndarray) -> Iterator[str]:
    def width(values: np.ndarray) -> np.ndarray:
        return np.ptp(
            np.quantile(values.reshape(-1, fit.n_features), [0.025, 0.975], axis=0), axis=0
        )

    ratios = width(resampled) / width(draws)
    if (wider := ratios > NOTABLE_RATIO).any():
        yield (
            f"Resampling participants gives intervals up to {ratios.max():.1f} times as wide as "
            f"the posterior's, for {listed(np.array(fit._names)[wider])}. The posterior takes one "
            "person's pairs to be independent. For new participants, use the wider interval."
        )
