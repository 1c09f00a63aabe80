"""How similarities become observations, one to a file. `LIKELIHOODS` lists them by name."""

from bayesclust.models.likelihoods.base import Likelihood
from bayesclust.models.likelihoods.gaussian import Gaussian

LIKELIHOODS: dict[str, Likelihood] = {own.name: own for own in (Gaussian(),)}
