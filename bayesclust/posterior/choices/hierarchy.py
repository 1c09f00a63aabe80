"""`build_model`'s density for each person's choices, in NumPy. Tests hold the two equal.

A person's weights are μ + τ u, with the μ and τ of their group and a standard normal u. Unlike
ratings, choices do not let the people be integrated out. But were a person's likelihood Gaussian,
with information H and a peak at ŵ, u's posterior would have the precision M = I + τHτ = LLᵀ. So

    u = L⁻ᵀ (L⁻¹ τH (ŵ − μ) + z)

makes z nearly a standard normal, whatever μ and τ are, and leaves no funnel.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from bayesclust.analysis.fit import Fit
from bayesclust.data.trials import Trials
from bayesclust.model import logit
from bayesclust.model.families.choice import CHOICE, LOGITS
from bayesclust.model.priors.settings import Priors
from bayesclust.posterior.choices.density import ChoiceTerms, half_normal
from bayesclust.posterior.people.study import Groups
from bayesclust.posterior.people.tuning import TUNING
from bayesclust.posterior.whitening import from_softplus


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("rab,rb->ra", matrices, vectors)


class People(NamedTuple):
    """Each one's trials, and a Gaussian that is like their likelihood where their weights lie."""

    trials: Trials
    groups: Groups
    weights: np.ndarray  # partly pooled
    information: np.ndarray  # H
    pulls: np.ndarray  # Hŵ, which stays finite where ŵ does not

    @classmethod
    def of(cls, fit: Fit) -> Self:
        """By some rounds of EM. They need not converge, as only the sampler's speed is at stake."""
        triplets: Any = fit.data.responses
        trials = Trials.of(triplets, "participant")
        design = logit.offer_design(fit.solution.rule, fit.solution.members, trials)
        weights, doubts = logit.solve(trials, design).weights, np.ones(fit.n_features)
        for _ in range(TUNING.pooling_rounds):
            odds = CHOICE.odds(trials, logit.similarities(trials, design, weights))
            information = odds.information(design)
            pulls = _times(information, weights) + logit.by_source(trials, design, odds.pulls())
            variances = weights.var(axis=0) + doubts
            covariances = np.linalg.inv(information + np.diag(1 / variances))
            target = _times(covariances, pulls + weights.mean(axis=0) / variances)
            weights = weights + (target - weights).clip(-1, 1)
            doubts = covariances.mean(axis=0).diagonal()
        return cls(trials, Groups.of(fit), weights, information, pulls)


def population_scales(priors: Priors) -> tuple[float, float]:
    """Of the priors of μ and τ."""
    return (scale := LOGITS * priors.weight_scale), TUNING.spread_share * scale


class HierarchyDensity:
    """Its coordinates are μ and τ by group and feature, a free ρ's logit, and then each z."""

    def __init__(self, fit: Fit, people: People, priors: Priors) -> None:
        solution: Any = fit.solution
        self._people, self._terms = people, ChoiceTerms(solution, people.trials, priors)
        self._in_group = np.eye(people.groups.size)[people.groups.of_person].T
        self._scales = np.reshape(population_scales(priors), (2, 1, 1))
        self._unit = self._scales[1] / 10
        guess = np.array([[people.weights.mean(axis=0)], [people.weights.std(axis=0)]])
        guess = guess.clip(self._unit, self._scales).repeat(people.groups.size, axis=1)
        self._centre = from_softplus(guess / self._unit)
        self._cuts = guess.size, guess.size + len(self._terms.rho_start)
        self.size = self._cuts[1] + people.weights.size
        self._lower = np.tri(fit.n_features) - np.eye(fit.n_features) / 2

    def split(self, values: np.ndarray) -> tuple[np.ndarray, ...]:
        """μ and τ together, ρ, and the people. There may be leading axes, for the draws."""
        (first, second), leading = self._cuts, values.shape[:-1]
        population = values[..., :first].reshape(*leading, *self._centre.shape)
        own = values[..., second:].reshape(*leading, *self._people.weights.shape)
        return population, values[..., first:second], own

    def for_sampler(self, raw: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log density up to a constant, its gradient, and the parameters."""
        (_, groups, _, information, pulls), (x, odds, z) = self._people, self.split(raw)
        population, log_prior, in_x, rates = half_normal(self._centre + x, self._unit, self._scales)
        (mean, spread), identity = population[:, groups.of_person], np.eye(z.shape[1])
        scaled = information * spread[:, None]
        inverse = np.linalg.inv(np.linalg.cholesky(identity + spread[..., None] * scaled))
        pulls = pulls - _times(information, mean)
        shift = _times(inverse, spread * pulls)
        u = _times(inverse.mT, shift + z)
        weights, odds = mean + spread * u, self._terms.rho_start + odds
        value, slopes, in_odds = self._terms.of_trials(weights, odds)
        value += log_prior.sum() + (np.log(inverse.diagonal(0, 1, 2)) - u**2 / 2).sum()

        # Backwards through the same steps. The Cholesky factor's is as in Murray (2016).
        in_z = _times(inverse, slopes * spread - u)
        in_pulls = _times(inverse.mT, in_z)
        inner = (shift + z)[..., None] * in_z[:, None] + in_z[..., None] * shift[:, None] + identity
        in_precision = -inverse.mT @ (inner * self._lower) @ inverse
        in_spread = np.einsum("rab,rab->ra", in_precision + in_precision.mT, scaled)
        own = [slopes - _times(scaled, in_pulls), slopes * u + in_pulls * pulls + in_spread]
        in_x += self._in_group @ own * rates
        gradient = np.concatenate([in_x.ravel(), in_odds, in_z.ravel()])
        return value, gradient, np.concatenate([population.ravel(), expit(odds), weights.ravel()])
