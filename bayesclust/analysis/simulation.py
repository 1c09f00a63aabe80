"""Data from known features."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.arrays import parse_array
from bayesclust.data.features import per_feature
from bayesclust.data.labels import as_labels, check_item_count
from bayesclust.data.noise import no_noise
from bayesclust.data.parsed import COMPUTED_SIMILARITIES, Parsed
from bayesclust.data.responses.ratings import Ratings
from bayesclust.data.responses.triplets import COLUMNS, ODD_ONE_OUT, Triplets, check_trial_count
from bayesclust.data.scale import ScaleOption
from bayesclust.data.screening.screen import DOUBTS, Told
from bayesclust.data.similarity import Similarity, screened
from bayesclust.data.sources import MAX_RATINGS
from bayesclust.errors import (
    InputError,
    check_choice,
    check_count,
    is_number,
    listed,
)
from bayesclust.model.families.choice import CHOICE
from bayesclust.model.model import Model
from bayesclust.model.rules import rule_named
from bayesclust.model.simulated_choices import answer_trials
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.reading.features import parse_features

SIGMA, CONSTANT = 0.05, 0.5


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
    members, items, names = parse_features(features, labels)
    check_item_count(len(items))
    rule = rule_named(model).given(rho=rho, asymmetry=asymmetry).with_kinds(kinds, names)
    if rule.free:
        raise InputError(f"To simulate the {rule.name} model, give {rule.free[0]} as a number.")
    sizes = _group_sizes(weights, participants)
    by_group = isinstance(weights, pd.DataFrame)
    rows = [row for _, row in weights.iterrows()] if by_group else [weights] * len(sizes)
    means = np.array([_amounts("weight", row, names) for row in rows])
    spread = [weight_sd] * len(names) if is_number(weight_sd) else weight_sd
    spread = _amounts("weight_sd", spread, names)
    _check_amount("constant", constant)
    _check_amount("sigma", sigma)
    if participants is None and (by_group or spread.any()):
        raise InputError("Weights that differ between people need participants: say how many.")

    rng = np.random.default_rng(resolve_seed(random_seed))
    groups = tuple(group for group, size in sizes.items() if group for _ in range(size))
    if (trials, task) != (None, None) or likelihood == CHOICE.name:
        if sigma is not SIGMA or constant is not CONSTANT:  # even the same numbers were asked for
            raise no_noise("constant" if sigma is SIGMA else "sigma (--sigma)")
        if ordered or Model.of(rule, likelihood or CHOICE.name).likelihood is not CHOICE:
            raise InputError('Trials are never ordered pairs, and their likelihood is "choice".')
        n_people = sum(sizes.values())
        check_trial_count(n_trials := check_count("trials", trials, least=n_people))
        task = check_choice("task", task or ODD_ONE_OUT, COLUMNS)
        people = _scattered(rng, means.repeat([*sizes.values()], axis=0), spread)
        matrices = (rule.matrix(members, np.append(own, 0)) for own in people)
        rater = np.arange(n_trials) * n_people // n_trials
        answers = answer_trials(matrices, np.bincount(rater), task, rng)
        who = () if participants is None else as_labels(range(1, n_people + 1))
        triplets = Triplets(items, who, rater, answers, task, groups=groups)
        return _as_drawn(Parsed(triplets, f"simulated {task} trials", COMPUTED_SIMILARITIES))

    is_pair = ~np.eye(len(items), dtype=bool)
    is_pair = is_pair if ordered or rule.asymmetry is not None else np.triu(is_pair)
    noise = Model.of(rule, likelihood or "gaussian").likelihood.noise

    def draw(own: np.ndarray) -> np.ndarray:
        """A matrix if the pairs are ordered, and otherwise a condensed vector."""
        with np.errstate(invalid="ignore"):
            mean = rule.matrix(members, np.append(own, constant))
        if np.isnan(mean).sum() > len(items):
            raise InputError("Some pairs would be 0/0. Give a constant above 0.")
        mean = mean if is_pair[1, 0] else mean[is_pair]
        return mean + sigma * noise(rng, mean.shape)

    if participants is None:
        return _as_drawn(parse_array(draw(means[0]), items), "identity")
    if (total := sum(sizes.values()) * int(is_pair.sum())) > MAX_RATINGS:
        raise InputError(f"That would be {total:,} ratings, and the limit is {MAX_RATINGS:,}.")
    people = _scattered(rng, means.repeat([*sizes.values()], axis=0), spread)
    values = np.concatenate([x[is_pair] if x.ndim > 1 else x for x in map(draw, people)])
    first, second = np.tile(is_pair.nonzero(), len(people))
    ratings = Ratings(
        items,
        as_labels(range(1, len(people) + 1)),
        np.arange(len(people)).repeat(is_pair.sum()),
        first,
        second,
        values,
        groups=groups,
    )
    return _as_drawn(Parsed(ratings, "simulated ratings"), "identity")


def _as_drawn(parsed: Parsed, scale: ScaleOption = None) -> Similarity:
    """Nobody typed these, so there is nothing to doubt."""
    return screened(parsed, Told(dissimilarity=False, scale=scale, accept=DOUBTS))


def _check_amount(what: str, amount: Any) -> None:
    if not is_number(amount) or amount < 0:
        raise InputError(f"{what} must be a number of at least 0, not {amount!r}.")


def _amounts(what: str, values: Any, names: tuple[str, ...]) -> np.ndarray:
    amounts = per_feature(f"{what}s", values, names)
    for name, amount in zip(names, amounts, strict=True):
        _check_amount(f"The {what} of {name!r}", amount)
    return np.array(amounts, dtype=float)


def _group_sizes(weights: Any, participants: Any) -> dict[str, int]:
    """By group, in the order of the weights' rows. Without groups, the one name is empty."""
    groups = as_labels(weights.index, "group") if isinstance(weights, pd.DataFrame) else None
    if not isinstance(participants, Mapping):
        size = check_count("participants", 1 if participants is None else participants)
        return dict.fromkeys(groups or [""], size)
    sizes = dict(zip(as_labels(participants, "group"), participants.values(), strict=True))
    if not sizes or set(groups or sizes) != set(sizes):
        raise InputError(f"participants must give the size of each group: {listed(groups or ())}")
    return {group: check_count("A group's size", sizes[group]) for group in groups or sizes}


def _scattered(rng: np.random.Generator, means: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Gamma draws with these means and SDs. A weight of zero is everyone's."""
    varies = (means > 0) & (sd > 0)
    shape = np.divide(means, sd, out=np.ones_like(means), where=varies) ** 2
    return np.where(varies, rng.gamma(shape, means / shape), means)
