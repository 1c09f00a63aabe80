"""Intervals from refits to resampled participants.

The refits' own quantiles are too close together: resampling n people understates a variance by
(n − 1)/n, and ignores how little n people tell about it. So the interval is Student's.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bayesclust.data.observations import Matrix
from bayesclust.data.similarity import Similarity


def effective_participants(data: Similarity) -> float:
    """Kish's number: that of the participants, or less if some judged many more pairs."""
    if isinstance(source := data._observations, Matrix):
        return 0.0
    pairs = source.pairs_per_participant().astype(float)
    return float(pairs.sum() ** 2 / (pairs @ pairs))


def summarise_resamples(
    data: Similarity,
    estimates: pd.Series,
    refits: Any,
    prob: float,
    limits: tuple[float, float] = (0, np.inf),
) -> pd.DataFrame:
    """Each estimate's standard error and interval. `refits` has a row for each resample."""
    n = max(effective_participants(data), 2)
    sd = pd.DataFrame(np.asarray(refits)).std().set_axis(estimates.index) * np.sqrt(n / (n - 1))
    reach = stdtrit(n - 1, (1 + prob) / 2) * sd
    lower, upper = (estimates - reach).clip(*limits), (estimates + reach).clip(*limits)
    return pd.DataFrame({"sd": sd, "lower": lower, "upper": upper})
