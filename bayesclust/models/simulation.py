"""Data from known features."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from bayesclust.data.labels import check_item_count
from bayesclust.data.similarity import Similarity
from bayesclust.errors import BayesclustWarning, InputError, is_number
from bayesclust.models.features import parse_features, per_feature
from bayesclust.models.model import Model
from bayesclust.models.rules import rule_named
from bayesclust.randomness import RandomSeed, resolve_seed


def simulate(
    features: Any,
    weights: Any,
    *,
    model: str = "contrast",
    rho: float | None = None,
    sigma: float = 0.05,
    constant: float = 0.5,
    kinds: Any = None,
    asymmetry: float | None = None,
    likelihood: str = "gaussian",
    ordered: bool = False,
    labels: Iterable[object] | None = None,
    random_seed: RandomSeed = None,
) -> Similarity:
    """Draw similarities from a model with known features.

    Parameters
    ----------
    features : array or DataFrame of shape (n, m), or lists of labels, optionally in a dict
    weights : array-like of shape (m,), or a dict or Series by feature name
    model, rho, kinds, asymmetry, likelihood
        As for `evaluate`, but nothing can be free. The contrast model's ρ is 1 by default.
    sigma : float, default 0.05
        The SD of the noise added to each pair. It may be 0.
    constant : float, default 0.5
        In the ratio model it is the universal feature's weight, and only proportions matter.
    ordered : bool, default False
        Draw each direction of a pair with its own noise, as the asymmetric model always does.
    labels : sequence of str, optional
        All the items. Needed with lists of labels when some item has no feature.
    random_seed : int or Generator, optional

    Returns
    -------
    Similarity
        With ``scale="identity"``: values that leave [0, 1] are neither clipped nor rescaled, so a
        fit recovers the weights as given (or, in the ratio model, their proportions).
    """
    members, items, names = parse_features(features, labels)
    check_item_count(len(items))
    weights = per_feature("weights", weights, names)
    rule = rule_named(model).given(rho=rho, asymmetry=asymmetry).with_kinds(kinds, names)
    if rule.free:
        raise InputError(f"To simulate the {rule.name} model, give {rule.free[0]} as a number.")
    amounts = [(f"The weight of {name!r}", w) for name, w in zip(names, weights, strict=True)]
    for what, amount in [*amounts, ("constant", constant), ("sigma", sigma)]:
        if not is_number(amount) or amount < 0:
            raise InputError(f"{what} must be a number of at least 0, not {amount!r}.")

    with np.errstate(invalid="ignore"):
        mean = rule.matrix(members, np.array([*weights, constant], dtype=float))
    if np.isnan(mean).sum() > len(items):
        raise InputError("Some pairs would be 0/0. Give a constant above 0.")
    rng = np.random.default_rng(resolve_seed(random_seed))
    if not (ordered or rule.asymmetry is not None):
        mean = mean[np.triu(np.ones(mean.shape, dtype=bool), k=1)]
    noise = Model.of(rule, likelihood).likelihood.noise(rng, mean.shape)
    with warnings.catch_warnings(action="ignore", category=BayesclustWarning):
        return Similarity(mean + sigma * noise, items, scale="identity")
