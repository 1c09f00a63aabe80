"""Ratings, or choices, drawn from known features and weights."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bayesclust.data.arrays import parse_array
from bayesclust.data.features import Features
from bayesclust.data.labels import as_labels
from bayesclust.data.parsed import COMPUTED_SIMILARITIES, Parsed
from bayesclust.data.responses.ratings import Ratings
from bayesclust.data.responses.triplets import (
    COLUMNS,
    ODD_ONE_OUT,
    Triplets,
    check_trial_count,
    offered_pairs,
    with_choices,
)
from bayesclust.data.scale import ScaleOption
from bayesclust.data.screening.screen import DOUBTS, Told
from bayesclust.data.similarity import Similarity, screened
from bayesclust.data.sources import MAX_RATINGS
from bayesclust.errors import InputError, check_choice, check_count
from bayesclust.model.families.choice import Choice, choose
from bayesclust.model.families.gaussian import Gaussian
from bayesclust.model.noise import no_sigma_error
from bayesclust.model.rules.base import Rule

SIGMA = 0.05
CONSTANT = 0.5


class Truth(NamedTuple):
    """Nothing here grows with the number of people, which is checked only when data are drawn."""

    features: Features
    rule: Rule
    means: np.ndarray  # (n_groups, n_features)
    spreads: np.ndarray  # (n_features,): the weights' SDs between people
    group_sizes: dict[str, int]  # without groups, the one name is empty
    has_participants: bool  # or else the one person stands for everyone's mean

    @property
    def n_people(self) -> int:
        return sum(self.group_sizes.values())

    @property
    def participants(self) -> tuple[str, ...]:
        return as_labels(range(1, self.n_people + 1)) if self.has_participants else ()

    @property
    def groups(self) -> tuple[str, ...]:
        """Each person's, if there are any."""
        return tuple(name for name, size in self.group_sizes.items() if name for _ in range(size))

    def draw_weights(self, rng: np.random.Generator) -> np.ndarray:
        """(n_people, n_features), from a Gamma distribution. A weight of zero is everyone's."""
        means = self.means.repeat(list(self.group_sizes.values()), axis=0)
        varies = (means > 0) & (self.spreads > 0)
        shape = np.divide(means, self.spreads, out=np.ones_like(means), where=varies) ** 2
        return np.where(varies, rng.gamma(shape, means / shape), means)


class Study(NamedTuple):
    """The options of `simulate` that say what is measured."""

    likelihood: str | None
    sigma: float
    constant: float
    ordered: bool
    trials: int | None
    task: str | None


def draw_data(truth: Truth, study: Study, rng: np.random.Generator) -> Similarity:
    names = Gaussian.name, Choice.name
    likelihood = study.likelihood and check_choice("likelihood", study.likelihood, names)
    if study.trials is None and study.task is None and likelihood != Choice.name:
        return _as_drawn(_draw_ratings(truth, study, rng), "identity")
    # By identity, since the default values too may have been asked for.
    if study.sigma is not SIGMA:
        raise no_sigma_error(Choice(), "sigma (--sigma)")
    if study.constant is not CONSTANT:
        raise no_sigma_error(Choice(), "constant")
    if study.ordered or likelihood == Gaussian.name:
        raise InputError('Trials are never ordered pairs, and their likelihood is "choice".')
    Choice().check_rule(truth.rule)
    return _as_drawn(_draw_triplets(truth, study, rng), None)


def _as_drawn(parsed: Parsed, scale: ScaleOption) -> Similarity:
    """Nobody typed these, so there is nothing to doubt."""
    return screened(parsed, Told(dissimilarity=False, scale=scale, accept=DOUBTS))


def _draw_ratings(truth: Truth, study: Study, rng: np.random.Generator) -> Parsed:
    members, labels, _ = truth.features
    is_ordered = study.ordered or "asymmetry" in truth.rule.shapes
    is_pair = ~np.eye(len(labels), dtype=bool)
    if not is_ordered:
        is_pair = np.triu(is_pair)

    def draw(weights: np.ndarray) -> np.ndarray:
        """A matrix if the pairs are ordered, and otherwise a condensed vector."""
        with np.errstate(invalid="ignore"):
            mean = truth.rule.matrix(members, np.append(weights, study.constant))
        if np.isnan(mean).sum() > len(labels):
            raise InputError("Some pairs would be 0/0. Give a constant above 0.")
        if not is_ordered:
            mean = mean[is_pair]
        return mean + study.sigma * rng.standard_normal(mean.shape)

    if not truth.has_participants:
        return parse_array(draw(truth.means[0]), labels)
    n_people = truth.n_people
    n_pairs = int(is_pair.sum())
    if n_people * n_pairs > MAX_RATINGS:
        raise InputError(
            f"That would be {n_people * n_pairs:,} ratings, and the limit is {MAX_RATINGS:,}."
        )
    drawn = map(draw, truth.draw_weights(rng))
    values = np.concatenate([ratings[is_pair] if is_ordered else ratings for ratings in drawn])
    first, second = np.tile(is_pair.nonzero(), n_people)
    rater = np.arange(n_people).repeat(n_pairs)
    ratings = Ratings(labels, truth.participants, rater, first, second, values, groups=truth.groups)
    return Parsed(ratings, "simulated ratings")


def _draw_triplets(truth: Truth, study: Study, rng: np.random.Generator) -> Parsed:
    members, labels, _ = truth.features
    n_people = truth.n_people
    n_trials = check_count("trials", study.trials, least=n_people)
    check_trial_count(n_trials)
    task = check_choice("task", study.task or ODD_ONE_OUT, COLUMNS)
    parameters = np.pad(truth.draw_weights(rng), [(0, 0), (0, 1)])
    matrices = (truth.rule.matrix(members, personal) for personal in parameters)
    rater = np.arange(n_trials) * n_people // n_trials
    items = answer_trials(matrices, np.bincount(rater), task, rng)
    triplets = Triplets(labels, truth.participants, rater, items, task, groups=truth.groups)
    return Parsed(triplets, f"simulated {task} trials", COMPUTED_SIMILARITIES)


def answer_trials(
    matrices: Iterable[np.ndarray], sizes: Iterable[int], task: str, rng: np.random.Generator
) -> np.ndarray:
    """So many trials of random items under each matrix in turn, as the `items` of `Triplets`."""
    answered = []
    for matrix, size in zip(matrices, sizes, strict=True):
        items = rng.integers(len(matrix) - np.arange(3), size=(size, 3))
        items[:, 1] += items[:, 1] >= items[:, 0]  # each skips those drawn before it
        for earlier in np.sort(items[:, :2], axis=1).T:
            items[:, 2] += items[:, 2] >= earlier
        answered.append(with_choices(items, choose(matrix[offered_pairs(items, task)], rng)))
    return np.concatenate(answered)
