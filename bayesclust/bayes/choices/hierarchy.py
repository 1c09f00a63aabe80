"""`build_model`'s density for each person's choices, in NumPy. Tests hold the two equal.

A person's weight is Normal(μ, τ), with the μ and τ of their group. Unlike ratings, choices do not
let the people be integrated out. So each weight is standardised by what its posterior would be if
the person's likelihood were Gaussian, as in `transforms.Pooled`, which leaves no funnel.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from bayesclust.bayes.choices.density import ChoiceTerms, half_normal
from bayesclust.bayes.people.study import Groups
from bayesclust.bayes.people.tuning import TUNING
from bayesclust.bayes.whitening import from_softplus
from bayesclust.data.trials import Trials
from bayesclust.models import logit
from bayesclust.models.fit import Fit
from bayesclust.models.likelihoods.choice import LOGITS
from bayesclust.models.priors.settings import Priors


class People(NamedTuple):
    """Each one's trials, and roughly what those say of each weight, given the others."""

    trials: Trials
    groups: Groups
    estimates: np.ndarray
    precisions: np.ndarray

    @classmethod
    def of(cls, fit: Fit) -> Self:
        triplets: Any = fit.data.observations
        trials = Trials.of(triplets, "participant")
        own = logit.solve(
            trials, logit.offer_design(fit.solution.rule, fit.solution.members, trials)
        )
        return cls(trials, Groups.of(fit), own.weights, own.information.diagonal(axis1=1, axis2=2))


def population_scales(priors: Priors) -> tuple[float, float]:
    """Of the priors of μ and τ."""
    return (scale := LOGITS * priors.weight_scale), TUNING.spread_share * scale


class HierarchyDensity:
    """Its coordinates are μ and τ by group and feature, a free ρ's logit, and then the people's."""

    def __init__(self, fit: Fit, people: People, priors: Priors) -> None:
        solution: Any = fit.solution
        self._people, self._terms = people, ChoiceTerms(solution, people.trials, priors)
        self._in_group = np.eye(people.groups.size)[people.groups.of_person].T
        self._scales = np.reshape(population_scales(priors), (2, 1, 1))
        shape = 2, people.groups.size, fit.n_features
        self._unit = self._scales[1] / 10
        guess = np.broadcast_to([[solution.weights], [solution.weights / 3]], shape)
        self._centre = from_softplus(np.minimum(guess, self._scales) / self._unit + 1)
        self._cuts = np.cumsum([np.prod(shape), len(self._terms.rho_start)])
        self.size = int(self._cuts[-1] + people.estimates.size)

    def split(self, parameters: np.ndarray) -> tuple[np.ndarray, ...]:
        """μ and τ together, ρ, and the people. There may be leading axes, for the draws."""
        population, rho, own = np.split(parameters, self._cuts, axis=-1)
        by_group, by_person = self._centre.shape, self._people.estimates.shape
        leading = rho.shape[:-1]
        return population.reshape(*leading, *by_group), rho, own.reshape(*leading, *by_person)

    def for_sampler(self, raw: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log density up to a constant, its gradient, and the parameters."""
        (_, groups, estimates, precisions), (x, odds, z) = self._people, self.split(raw)
        population, log_prior, in_x, rates = half_normal(self._centre + x, self._unit, self._scales)
        mean, spread = population[:, groups.of_person]
        shrinkage = 1 / (1 + precisions * spread**2)
        trust, root = precisions * spread * shrinkage, np.sqrt(shrinkage)
        standard = trust * (estimates - mean) + root * z  # the weight, in SDs from the mean
        weights, odds = mean + spread * standard, self._terms.rho_start + odds
        value, slopes, in_odds = self._terms.of_trials(weights, odds)
        value += log_prior.sum() + (np.log(root) - standard**2 / 2).sum()

        in_standard = slopes * spread - standard
        rate = precisions * shrinkage * (2 * shrinkage - 1) * (estimates - mean) - trust * root * z
        own = [slopes - in_standard * trust, slopes * standard + in_standard * rate - trust]
        in_x += self._in_group @ own * rates
        gradient = np.concatenate([in_x.ravel(), in_odds, (in_standard * root).ravel()])
        return value, gradient, np.concatenate([population.ravel(), expit(odds), weights.ravel()])
