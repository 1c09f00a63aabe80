"""Data from known features."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.features import per_feature
from bayesclust.data.labels import as_labels, check_item_count
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, check_count, is_number, listed
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.options import set_kinds, set_shapes
from bayesclust.model.simulation import CONSTANT, SIGMA, Study, Truth, draw_data
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.reading.features import parse_features


def simulate(
    features: Any,
    weights: Any,
    *,
    model: str = "contrast",
    rho: float | None = None,
    sigma: float = SIGMA,
    constant: float = CONSTANT,
    kinds: Any = None,
    asymmetry: float | None = None,
    likelihood: str | None = None,
    trials: int | None = None,
    task: str | None = None,
    ordered: bool = False,
    participants: int | Mapping[Any, int] | None = None,
    weight_sd: Any = 0.0,
    labels: Iterable[object] | None = None,
    random_seed: RandomSeed = None,
) -> Similarity:
    """Draw similarities, or choices, from a model with known features.

    Parameters
    ----------
    features : array or DataFrame of shape (n, m), or lists of labels, optionally in a dict
    weights : array-like of shape (m,), or a dict or Series by feature name
        For groups that differ, a DataFrame with a row for each, like `Fit.individual_weights`.
    model, rho, kinds, asymmetry, likelihood
        As for `evaluate`, but nothing can be free. The contrast model's ρ is 1 by default.
    trials : int, optional
        Draw so many triplets in all, each of three random items. Any participants share them out.
        The weights are then in log odds, and there is no `sigma` or `constant`.
    task : "odd-one-out" or "anchor", default "odd-one-out"
        Pick the odd one of three, or the one of two that is more like a third.
    sigma : float, default 0.05
        The SD of the noise added to each pair, or to each participant's rating. It may be 0.
    constant : float, default 0.5
        In the ratio model it is the universal feature's weight, and only proportions matter.
    ordered : bool, default False
        Draw each direction of a pair with its own noise, as the asymmetric model always does.
    participants : int, or a dict of int by group, optional
        So many people rate every pair: so many in each group, if `weights` has groups.
    weight_sd : float, or one for each feature, default 0
        The SD of a weight between participants. Their weights are Gamma, and so never negative.
    labels : sequence of str, optional
        All the items. Needed with lists of labels when some item has no feature.
    random_seed : int or Generator, optional

    Returns
    -------
    Similarity
        With ``scale="identity"``: values that leave [0, 1] are neither clipped nor rescaled, so a
        fit recovers the weights as given (or, in the ratio model, their proportions).
    """
    parsed = parse_features(features, labels)
    names = parsed.names
    check_item_count(len(parsed.labels))
    rule = set_kinds(set_shapes(rule_named(model), rho=rho, asymmetry=asymmetry), kinds, names)
    if rule.free:
        raise InputError(f"To simulate the {rule.name} model, give {rule.free[0]} as a number.")
    sizes = _group_sizes(weights, participants)
    has_rows = isinstance(weights, pd.DataFrame)
    rows = [row for _, row in weights.iterrows()] if has_rows else [weights] * len(sizes)
    means = np.array([_amounts("weight", row, names) for row in rows])
    if is_number(weight_sd):
        weight_sd = [weight_sd] * len(names)
    spreads = _amounts("weight_sd", weight_sd, names)
    _check_amount("constant", constant)
    _check_amount("sigma", sigma)
    if participants is None and (has_rows or spreads.any()):
        raise InputError("Weights that differ between people need participants: say how many.")

    truth = Truth(parsed, rule, means, spreads, sizes, has_participants=participants is not None)
    study = Study(likelihood, sigma, constant, ordered, trials, task)
    return draw_data(truth, study, np.random.default_rng(resolve_seed(random_seed)))


def _check_amount(what: str, amount: Any) -> None:
    if not is_number(amount) or amount < 0:
        raise InputError(f"{what} must be a number of at least 0, not {amount!r}.")


def _amounts(what: str, values: object, names: tuple[str, ...]) -> np.ndarray:
    amounts = per_feature(f"{what}s", values, names)
    for name, amount in zip(names, amounts, strict=True):
        _check_amount(f"The {what} of {name!r}", amount)
    return np.array(amounts, dtype=float)


def _group_sizes(weights: object, participants: object) -> dict[str, int]:
    """By group, in the order of the weights' rows. Without groups, the one name is empty."""
    groups = as_labels(weights.index, "group") if isinstance(weights, pd.DataFrame) else None
    if not isinstance(participants, Mapping):
        size = check_count("participants", 1 if participants is None else participants)
        return dict.fromkeys(groups or [""], size)
    sizes = dict(zip(as_labels(participants, "group"), participants.values(), strict=True))
    if not sizes or set(groups or sizes) != set(sizes):
        raise InputError(f"participants must give the size of each group: {listed(groups or ())}")
    return {group: check_count("A group's size", sizes[group]) for group in groups or sizes}
