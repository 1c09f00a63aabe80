"""How the groups' weights differ."""

from itertools import combinations

import numpy as np
import pandas as pd

from bayesclust.analysis.draws import check_posterior
from bayesclust.analysis.fit import Fit, model_of
from bayesclust.analysis.summary import summarise_draws
from bayesclust.errors import InputError
from bayesclust.results import InferenceData


def has_groups(fit: Fit) -> bool:
    """Whether its posterior has weights for two groups or more."""
    return model_of(fit).has_groups


def compare_groups(fit: Fit, posterior: InferenceData, *, prob: float = 0.95) -> pd.DataFrame:
    """Give each feature's difference in weight between each two groups.

    Parameters
    ----------
    fit : Fit
        By participant or group, of data with groups.
    posterior : ArviZ data
        The result of ``sample(fit)``.
    prob : float, default 0.95
        The probability inside the equal-tailed interval. It is not adjusted for the number of rows.

    Returns
    -------
    DataFrame
        Indexed by `feature`, `first` and `second`. `mean`, `sd`, `lower` and `upper` are of the
        first group's mean weight less the second's, and `probability` is that this is above zero.
    """
    if not has_groups(fit):
        raise InputError(
            'compare_groups needs a fit with by="group" or by="participant", of data with at least '
            "2 groups. See Similarity.with_groups and Fit.refit."
        )
    check_posterior(fit, posterior)
    groups = list(dict.fromkeys(fit.data.groups.values()))
    index = pd.MultiIndex.from_tuples(
        [(name, *pair) for name in fit.names for pair in combinations(groups, 2)],
        names=["feature", "first", "second"],
    )
    gaps = pd.DataFrame(columns=index, dtype=float)
    if fit.n_features:
        draws = np.vstack(posterior.posterior["group_weight"].to_numpy()).mT
        first, second = np.triu_indices(len(groups), 1)
        gaps = pd.DataFrame((draws[..., first] - draws[..., second]).reshape(len(draws), -1))
    table = summarise_draws(gaps, prob).assign(probability=(gaps > 0).mean())
    return table.set_axis(index)
