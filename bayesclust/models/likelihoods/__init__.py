"""How similarities become observations, one to a file. `LIKELIHOODS` lists them by name."""

from bayesclust.models.likelihoods.base import Likelihood
from bayesclust.models.likelihoods.choice import CHOICE, Choice
from bayesclust.models.likelihoods.gaussian import Gaussian

LIKELIHOODS: dict[str, Likelihood | Choice] = {Gaussian.name: Gaussian(), CHOICE.name: CHOICE}
