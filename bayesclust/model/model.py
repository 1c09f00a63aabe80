"""A model is three independent choices, and the engines ask each for what they need."""

from typing import Any, NamedTuple, Self

from bayesclust.data.similarity import Similarity, triplets_of
from bayesclust.errors import InputError, check_choice
from bayesclust.model.families import LIKELIHOODS
from bayesclust.model.families.choice import CHOICE
from bayesclust.model.priors.base import WeightPrior
from bayesclust.model.priors.half_normal import HalfNormal
from bayesclust.model.priors.simplex import Simplex
from bayesclust.model.rules.base import Rule

WEIGHT_PRIORS = {prior.name: prior for prior in (HalfNormal(), Simplex())}


class Model(NamedTuple):
    rule: Rule  # features and weights → similarities
    weight_prior: WeightPrior  # where the weights come from
    likelihood: Any  # similarities → responses: a `Likelihood` for values, or `Choice`

    @classmethod
    def of(cls, rule: Rule, likelihood: Any) -> Self:
        chosen = LIKELIHOODS[check_choice("likelihood", likelihood, LIKELIHOODS)]
        chosen.check_rule(rule)
        return cls(rule, WEIGHT_PRIORS[rule.weight_prior], chosen)

    @property
    def is_conjugate(self) -> bool:
        """Whether the posterior is a truncated Gaussian, for which each engine has a fast path."""
        is_gaussian = self.rule.is_linear and self.likelihood.is_least_squares
        return is_gaussian and self.weight_prior.is_half_normal

    def check_conjugate(self, what: str) -> None:
        if not self.is_conjugate:
            name, likelihood = self.rule.name, self.likelihood.name
            raise InputError(f"There is no {what} for the {name} model ({likelihood} likelihood).")


def likelihood_for(data: Similarity, asked: Any = None) -> str:
    """The data's kind decides between choices and the rest."""
    are_choices = triplets_of(data) is not None
    if asked is None:
        return CHOICE.name if are_choices else "gaussian"
    if ((name := check_choice("likelihood", asked, LIKELIHOODS)) == CHOICE.name) != are_choices:
        held = "are choices (triplets)" if are_choices else "hold no choices (triplets)"
        raise InputError(f"The {name} likelihood does not suit these data, which {held}.")
    return name
