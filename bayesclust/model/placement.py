"""Which of a fit's features a new item has, from how it was judged beside the known items.

Each of the rule's sums is linear in the new item's memberships, and each membership has the prior
(size + 1)/(n + 2). The weights are those that fit everyone together.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, logsumexp, softmax

from bayesclust.data.responses.triplets import Triplets
from bayesclust.data.scale import UnitScale
from bayesclust.data.trials import Trials
from bayesclust.model.basis import Basis
from bayesclust.model.solution import Solution

FREEDOM = 10.0  # how many residuals the fit's SD is worth, for a new item's
LEAST_NOISE = 0.001  # of the data's SD: below it, rounding would decide
MISFIT = 2.0  # in residual SDs
MOST_ENUMERATED = 14  # features; with more, the memberships are sampled
N_PARTICLES = 4000
FEWEST_PARTICLES = 500
MOST_NUMBERS = 1_000_000  # that are worked on at once
TEMPERING_STEP = 0.5  # the SD of one step's log weights

# Ratings of the shape (n_items,), or trials in which the last item is the new one.
Judgements = np.ndarray | Triplets


class NewItem(NamedTuple):
    """Its likelihood depends on its memberships f only through the *state* base + f · effects."""

    base: np.ndarray  # (n_states,)
    effects: np.ndarray  # (n_features, n_states)
    log_likelihood: Callable[[np.ndarray], np.ndarray]  # from (n_patterns, n_states)
    n_judgements: int
    least_credible: float = -np.inf  # a log likelihood below which no features explain it

    def score(self, patterns: np.ndarray) -> np.ndarray:
        """The log likelihood of each row of memberships."""
        n_chunks = min(1 + len(patterns) * len(self.base) // MOST_NUMBERS, len(patterns))
        chunks = np.array_split(patterns, n_chunks)
        return np.concatenate([self.log_likelihood(self.base + f @ self.effects) for f in chunks])


class Placement(NamedTuple):
    probabilities: np.ndarray  # (n_features,)
    log_density: float  # of the judgements, in the data's own units
    is_blank: bool
    is_misfit: bool


def is_sampled(solution: Solution) -> bool:
    return solution.n_features > MOST_ENUMERATED


def place(
    solution: Solution, scale: UnitScale, judgements: Judgements, rng: np.random.Generator
) -> Placement:
    """`solution` has one source."""
    if isinstance(judgements, Triplets):
        item = _chosen_among(solution, Trials.of(judgements))
    else:
        item = _rated(solution, scale, judgements)
    prior = (solution.members.sum(axis=0) + 1) / (len(solution.members) + 2)
    if is_sampled(solution):
        patterns, log_weights = _sampled(item, prior, rng)
        scores = item.score(patterns)
    else:
        patterns = (np.arange(2 ** len(prior))[:, None] >> np.arange(len(prior)) & 1).astype(float)
        scores = item.score(patterns)
        log_weights = scores + patterns @ np.log(prior) + (1 - patterns) @ np.log1p(-prior)
    return Placement(
        probabilities=(softmax(log_weights) @ patterns).clip(0, 1),
        log_density=float(logsumexp(log_weights)),
        is_blank=item.n_judgements == 0,
        is_misfit=bool(scores.max() < item.least_credible),
    )


def _sums(
    solution: Solution, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The base and the effects of the rule's sums, side by side, for these pairs.

    The new item comes after the known ones.
    """

    def designs(has_all: bool) -> np.ndarray:
        members = np.vstack([solution.members, np.full(solution.n_features, has_all)])
        return np.vstack(solution.rule.designs(Basis.of(members[first], members[second])))

    without = designs(False)
    effects = (designs(True) - without) * solution.parameters
    return without @ solution.parameters, effects.T[:-1]


def _rated(solution: Solution, scale: UnitScale, ratings: np.ndarray) -> NewItem:
    """The item's noise SD is unknown but near the fit's residual SD, which gives a multivariate t.

    So an item that no memberships explain gets vague probabilities, and not sure ones.
    """
    noise = solution.sigma if np.isnan(solution.residual_sd) else solution.residual_sd
    noise = max(noise, LEAST_NOISE * solution.observations.pairs.sd)
    known = np.flatnonzero(~np.isnan(ratings))
    values = scale.to_unit(ratings[known])
    base, effects = _sums(solution, np.full(len(known), len(ratings)), known)
    n_sums = len(solution.rule.coefficients(solution.n_features))

    floor = 0.0
    if solution.rule.is_linear:  # then a state needs no more numbers than there are features
        axes = np.linalg.qr(effects.T)[0]
        residuals = values - base
        values = residuals @ axes
        floor = max(residuals @ residuals - values @ values, 0)
        base = np.zeros(len(values))
        effects = effects @ axes

    power = (FREEDOM + len(known)) / 2
    constant = gammaln(power) - gammaln(FREEDOM / 2)
    constant -= len(known) * np.log(np.sqrt(np.pi * FREEDOM) * noise * scale.width)

    def of_squares(squares: np.ndarray | float) -> np.ndarray:
        return constant - power * np.log1p(squares / FREEDOM)

    def log_likelihood(states: np.ndarray) -> np.ndarray:
        errors = values - solution.rule.link(np.split(states, n_sums, axis=1))
        return of_squares((floor + np.einsum("pk,pk->p", errors, errors)) / noise**2)

    most_squares = MISFIT**2 * len(known) + 10  # a few values vary by chance
    return NewItem(base, effects, log_likelihood, len(known), float(of_squares(most_squares)))


def _chosen_among(solution: Solution, trials: Trials) -> NewItem:
    base, effects = _sums(solution, trials.cells.first, trials.cells.second)

    def log_likelihood(states: np.ndarray) -> np.ndarray:
        return -solution.family.deviance(trials, np.ascontiguousarray(states.T))[0] / 2

    return NewItem(base, effects, log_likelihood, trials.n_observed)


def _sampled(
    item: NewItem, prior: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Patterns and log weights, by sequential Monte Carlo: temper, resample, and sweep by Gibbs."""
    count = int(np.clip(MOST_NUMBERS // max(len(item.base), 1), FEWEST_PARTICLES, N_PARTICLES))
    prior_log_odds = np.log(prior / (1 - prior))
    patterns = (rng.random((count, len(prior))) < prior).astype(float)
    states = item.base + patterns @ item.effects
    scores = item.log_likelihood(states)
    remaining = 1.0
    log_total = 0.0
    while remaining:
        step = min(remaining, TEMPERING_STEP / (scores.std() + 1e-12))
        remaining -= step
        log_total += logsumexp(step * scores, b=1 / count)
        ends = softmax(step * scores).cumsum()
        parents = np.searchsorted(ends[:-1], (np.arange(count) + rng.random()) / count)
        patterns = patterns[parents]
        states = states[parents]
        scores = scores[parents]
        for feature in rng.permutation(len(prior)):
            signs = 1 - 2 * patterns[:, feature]
            flipped = states + np.outer(signs, item.effects[feature])
            flipped_scores = item.log_likelihood(flipped)
            log_odds = signs * prior_log_odds[feature] + (1 - remaining) * (flipped_scores - scores)
            flips = np.flatnonzero(rng.random(count) < expit(log_odds))
            patterns[flips, feature] += signs[flips]
            states[flips] = flipped[flips]
            scores[flips] = flipped_scores[flips]
    return patterns, np.full(count, log_total - np.log(count))
