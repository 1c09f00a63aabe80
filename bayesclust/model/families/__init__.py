"""How similarities become observations, one to a file. `LIKELIHOODS` lists them by name."""

from bayesclust.model.families.base import Likelihood
from bayesclust.model.families.choice import CHOICE, Choice
from bayesclust.model.families.gaussian import Gaussian

LIKELIHOODS: dict[str, Likelihood | Choice] = {Gaussian.name: Gaussian(), CHOICE.name: CHOICE}
