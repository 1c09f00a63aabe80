"""`build_model`'s density for everyone's choices, in NumPy. Tests hold the two equal.

Softplus keeps the weights positive, as in `bayes.transforms`, and a free ρ is on the logit scale.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, log_expit, logit

from bayesclust.data.trials import Trials
from bayesclust.model.choices import ChoiceSolution
from bayesclust.model.families.choice import CHOICE, LOGITS, dot
from bayesclust.model.logit import offer_design, offer_slope
from bayesclust.model.priors.settings import Priors, log_beta_of_logit, log_half_normal
from bayesclust.posterior.whitening import from_softplus, mode_and_root

CHUNK = 500_000  # numbers, so that a batch of draws stays near the processor's cache


class ChoiceTerms:
    """The terms that any posterior of choices has."""

    def __init__(self, solution: ChoiceSolution, trials: Trials, priors: Priors) -> None:
        rule, self.trials, self.priors = solution.rule, trials, priors
        fixed = rule.at(rho=0.0) if rule.free else rule
        self.design = _by_source(trials, offer_design(fixed, solution.members, trials))
        self.slope = None
        if rule.free:
            self.slope = _by_source(trials, offer_slope(rule, solution.members, trials))
        self._transposed = [own.T for own in (self.design, self.slope) if own is not None]
        self.rho_start = logit(np.clip([rule.rho for _ in rule.free], 0.02, 0.98))

    def of_trials(self, weights: np.ndarray, odds: np.ndarray) -> tuple[float, Any, np.ndarray]:
        """The log likelihood with ρ's log prior, and its slopes in the weights and in ρ's logit.

        `odds` holds that logit if ρ is free, and else nothing.
        """
        similarities = self.design @ weights.ravel()
        if self.slope is not None:
            similarities += (rho := expit(odds)) * (effect := self.slope @ weights.ravel())
        found = CHOICE.odds(self.trials, similarities)
        slopes = (self._transposed[0] @ (pulls := found.pulls())).reshape(weights.shape)
        if self.slope is None:
            return -found.loss, slopes, odds
        slopes += rho * (self._transposed[1] @ pulls).reshape(weights.shape)
        alpha, beta = self.priors.rho
        in_odds = dot(pulls, effect) * rho * (1 - rho) + alpha - (alpha + beta) * rho
        return log_beta_of_logit(odds[0], alpha, beta) - found.loss, slopes, in_odds


def _by_source(trials: Trials, design: np.ndarray) -> csr_array:
    """Offers × every source's weights."""
    (offer, feature), size = design.nonzero(), design.shape[1]
    entries = design[offer, feature], (offer, trials.source[offer] * size + feature)
    return csr_array(entries, (len(design), len(trials.names) * size))


def half_normal(raw: np.ndarray, units: Any, scale: Any) -> tuple[np.ndarray, ...]:
    """Positive values, and for each the log density of `raw`, its slope, and the value's slope."""
    values, rising = units * np.logaddexp(0, raw), expit(raw)
    log_density = log_half_normal(values, scale) + np.log(units) + log_expit(raw)
    return values, log_density, 1 - rising - values / scale**2 * units * rising, units * rising


class PooledDensity:
    """It has the methods of `LogScalePosterior`."""

    def __init__(self, solution: ChoiceSolution, priors: Priors) -> None:
        self._terms = ChoiceTerms(solution, solution.trials, priors)
        self._scale, self._n = LOGITS * priors.weight_scale, solution.n_features
        self._units = np.minimum(solution.standard_errors(1)[: self._n], self._scale)
        start = np.append(from_softplus(solution.weights / self._units), self._terms.rho_start)
        self.size, self._centre, self._root = len(start), start, np.eye(len(start))
        if self.size:
            self._centre, self._root = mode_and_root(self._on_the_line, start)
        self._log_volume = np.linalg.slogdet(self._root)[1]

    def _on_the_line(self, x: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        own, odds = x[: self._n], x[self._n :]
        weights, log_prior, prior_slopes, rates = half_normal(own, self._units, self._scale)
        value, slopes, in_odds = self._terms.of_trials(weights[None], odds)
        gradient = np.append(slopes[0] * rates + prior_slopes, in_odds)
        return value + log_prior.sum(), gradient, np.append(weights, expit(odds))

    def for_sampler(self, raw: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log density, its gradient, and the weights and a free ρ."""
        value, gradient, parameters = self._on_the_line(self._centre + self._root @ raw)
        return value + self._log_volume, gradient @ self._root, parameters

    def shape_at(self, points: np.ndarray, shape: str) -> np.ndarray:
        return expit(points @ self._root[-1] + self._centre[-1])

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Joint with the data's, for a row per point."""
        terms, x = self._terms, self._centre + points @ self._root.T
        weights, log_prior, *_ = half_normal(x[:, : self._n], self._units, self._scale)
        total = log_prior.sum(axis=1) + self._log_volume
        total += log_beta_of_logit(x[:, self._n :], *self._terms.priors.rho).sum(axis=1)
        n_chunks = min(1 + len(x) * len(terms.trials.questions) // CHUNK, len(x))
        for rows in np.array_split(np.arange(len(x)), n_chunks):
            similarities = terms.design @ weights[rows].T
            if terms.slope is not None:
                similarities += terms.slope @ weights[rows].T * expit(x[rows, -1])
            total[rows] -= CHOICE.odds(terms.trials, similarities).loss
        return total
