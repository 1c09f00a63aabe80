"""Data from known features."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.labels import check_item_count
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, is_number, listed
from bayesclust.models import contrast
from bayesclust.models.features import parse_features
from bayesclust.randomness import RandomSeed, resolve_seed


def simulate(
    features: Any,
    weights: Any,
    *,
    rho: float = 1,
    sigma: float = 0.05,
    constant: float = 0.5,
    labels: Iterable[object] | None = None,
    random_seed: RandomSeed = None,
) -> Similarity:
    """Draw similarities from the contrast model.

    Parameters
    ----------
    features : array or DataFrame of shape (n, m), or lists of labels, optionally in a dict
    weights : array-like of shape (m,), or a dict or Series by feature name
    rho : float, default 1
    sigma : float, default 0.05
        The SD of the Gaussian noise added to each pair. It may be 0.
    constant : float, default 0.5
    labels : sequence of str, optional
        All the items. Needed with lists of labels when some item has no feature.
    random_seed : int or Generator, optional

    Returns
    -------
    Similarity
        With ``scale="identity"``: values that leave [0, 1] are neither clipped nor rescaled, so a
        fit recovers the weights as given.
    """
    members, items, names = parse_features(features, labels)
    check_item_count(len(items))
    if isinstance(weights, pd.Series) and set(map(str, weights.index)) == set(names):
        weights = weights.to_dict()
    if isinstance(weights, Mapping):
        by_name = {str(name): weight for name, weight in weights.items()}
        if set(by_name) != set(names):
            raise InputError(
                f"weights are for {listed(by_name)}, not the features {listed(names)}."
            )
        weights = [by_name[name] for name in names]
    weights = list(weights) if np.iterable(weights) else [weights]
    if len(weights) != len(names):
        raise InputError(f"There are {len(weights)} weights for {len(names)} features.")
    amounts = [(f"The weight of {name!r}", w) for name, w in zip(names, weights, strict=True)]
    for what, amount in [*amounts, ("constant", constant), ("sigma", sigma)]:
        if not is_number(amount) or amount < 0:
            raise InputError(f"{what} must be a number of at least 0, not {amount!r}.")

    mean = contrast.predict(members, np.array([*weights, constant]), contrast.check_rho(rho))
    rng = np.random.default_rng(resolve_seed(random_seed))
    pairs = mean[np.triu(np.ones(mean.shape, dtype=bool), k=1)]
    return Similarity(pairs + rng.normal(0, sigma, len(pairs)), items, scale="identity")
