"""Each source's non-negative weights for its choices, by Newton's method.

They are the mode under the default half-normal prior. That is close to the likeliest weights where
the trials determine those, and is finite where a feature decides its trials without exception.
"""

from typing import Any, NamedTuple

import numpy as np

from bayesclust.data.trials import Trials
from bayesclust.model.basis import Basis
from bayesclust.model.families.choice import CHOICE, LOGITS, Odds, dot
from bayesclust.model.least_squares import Regression
from bayesclust.model.priors.settings import Priors
from bayesclust.model.tuning import TUNING

PRECISION = (LOGITS * Priors().weight_scale) ** -2


class Logit(NamedTuple):
    weights: np.ndarray  # sources × features, in log odds
    odds: Odds
    information: np.ndarray  # sources × features × features

    @property
    def cost(self) -> float:
        """What the weights minimise."""
        return _cost(self.odds, self.weights)

    @property
    def is_degenerate(self) -> bool:
        """Whether all the trials together cannot tell the weights apart."""
        information = self.information.sum(axis=0)
        lengths = np.sqrt(information.diagonal().clip(1))
        return bool((np.linalg.eigvalsh(information / np.outer(lengths, lengths)) < 1e-9).any())


def offer_design(rule: Any, members: np.ndarray, trials: Trials) -> np.ndarray:
    """Offers × features."""
    return pair_design(rule, members, *trials.ends).take(trials.pair, axis=0)


def offer_slope(rule: Any, members: np.ndarray, trials: Trials) -> np.ndarray:
    """The design's, in ρ."""
    low, high = (offer_design(rule.at(rho=end), members, trials) for end in (0.0, 1.0))
    return high - low


def pair_design(rule: Any, members: np.ndarray, first: np.ndarray, second: np.ndarray) -> Any:
    """A linear rule's effects on these pairs, with a last axis for the features."""
    (alpha, beta), left, right = rule.shares(), members[first], members[second]
    return (left & right) - alpha * left - beta * right


def under_guessing(members: np.ndarray, trials: Trials) -> Regression:
    """Only for what the trials can tell apart: its XᵀX is their information at zero weights."""
    rows = Basis.of(*(members[at] for at in trials.ends))
    columns = np.hstack([rows.shared, (rows.first + rows.second) / 2])[trials.pair]
    gram = CHOICE.odds(trials, np.zeros(len(columns))).information(columns).sum(axis=0)
    variances, axes = np.linalg.eigh(gram)
    roots = np.sqrt(np.where(variances > 1e-12 * trials.n_observed, variances, 0))
    # The constant has no effect. A row of its own keeps it from seeming redundant.
    matrix = np.vstack([roots[:, None] * axes.T, np.tile(np.eye(members.shape[1] + 1)[-1], 2)])
    return Regression(Basis.split(matrix, ordered=False), np.zeros(len(matrix)), 0.0)


def similarities(trials: Trials, design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if len(weights) == 1:
        return np.einsum("ok,k->o", design, weights[0])
    return np.einsum("ok,ok->o", design, weights.take(trials.source, axis=0))


def by_source(trials: Trials, design: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Each source's Xᵀ times an amount for each offer."""
    return trials.summing(amounts) @ design if trials.by else dot(amounts, design)[None]


def log_det(information: np.ndarray, n_trials: float) -> float:
    """Σ ln det G, from each source's information I in all its trials, on the unit scale.

    √det(I / 2π) counts the distributions that the trials could tell apart. Where choices are all
    but certain it nears zero, though there is always one. So I gains 2π on its diagonal.
    """
    floor = 2 * np.pi * np.eye(information.shape[-1])
    return float(np.linalg.slogdet((information + floor) / n_trials)[1].sum())


def _cost(odds: Odds, weights: np.ndarray) -> float:
    return float(odds.loss + PRECISION * np.vdot(weights, weights) / 2)


def solve(trials: Trials, design: np.ndarray, start: Any = 0.0) -> Logit:
    weights = start + np.zeros((len(trials.names), design.shape[1]))
    odds = CHOICE.odds(trials, similarities(trials, design, weights))
    for _ in range(TUNING.most_steps):
        information = odds.information(design)
        slopes = by_source(trials, design, odds.pulls()) - PRECISION * weights
        step = _newton_step(information + PRECISION * np.eye(design.shape[1]), slopes, weights)
        if np.vdot(slopes, step) < TUNING.least_gain:
            break
        step /= (abs(step).max(axis=1, keepdims=True) / TUNING.longest_step).clip(1)
        before = _cost(odds, weights) + 1e-12 * trials.n_observed  # for rounding
        while True:
            odds = CHOICE.odds(trials, similarities(trials, design, weights + step))
            if _cost(odds, weights + step) <= before:
                break
            step /= 2
        weights = weights + step
    return Logit(weights, odds, information)


def _newton_step(curvatures: np.ndarray, slopes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """To the top of each source's quadratic among non-negative weights, by block pivoting."""
    is_free, size = (weights > 0) | (slopes > 0), weights.shape[1]
    for attempt in range(TUNING.most_steps):
        system = np.where(is_free[..., None], curvatures, np.eye(size))
        step = np.linalg.solve(system, np.where(is_free, slopes, -weights)[..., None])
        rising = slopes - (curvatures @ step)[..., 0]
        step = np.where(is_free, step[..., 0], -weights)
        if not (is_wrong := np.where(is_free, step < -weights, rising > 1e-9)).any():
            break
        # Changing all at once can cycle, and changing the first alone cannot (Murty).
        is_free ^= is_wrong & ((is_wrong.cumsum(axis=1) == 1) | (attempt < 3))
    return np.maximum(step, -weights)
