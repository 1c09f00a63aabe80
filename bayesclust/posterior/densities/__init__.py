"""`build_model`'s posterior, in forms that are quick to evaluate. Tests hold each equal to it.

`GeneralDensity` and `GeneralHierarchy` serve any family. The other two are for Gaussian ones, where
most of the work can be done in closed form.
"""

from bayesclust.model.bayesian import Model
from bayesclust.model.families.raters import Raters
from bayesclust.model.priors.hierarchy import Hierarchy
from bayesclust.posterior.densities.base import Density
from bayesclust.posterior.densities.collapsed import CollapsedHierarchy
from bayesclust.posterior.densities.general import GeneralDensity
from bayesclust.posterior.densities.hierarchy import GeneralHierarchy
from bayesclust.posterior.densities.truncated import TruncatedGaussian


def density_for(model: Model) -> Density:
    if model.is_conjugate:
        return TruncatedGaussian(model)
    if not isinstance(model.prior, Hierarchy):
        return GeneralDensity(model)
    if isinstance(model.solution.family, Raters):
        return CollapsedHierarchy(model)
    return GeneralHierarchy(model)
