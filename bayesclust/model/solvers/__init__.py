"""Ways to find the best weights for given features. The family and the sources decide which."""

import numpy as np

from bayesclust.data.observations import Observations
from bayesclust.data.pairs import Pairs
from bayesclust.data.sources import Sources
from bayesclust.model.families.base import Family
from bayesclust.model.rules.base import Rule
from bayesclust.model.solvers.base import Solver
from bayesclust.model.solvers.least_squares import LeastSquares
from bayesclust.model.solvers.newton import Newton
from bayesclust.model.solvers.source_least_squares import SourceLeastSquares


def solver_for(
    observations: Observations, family: Family, rule: Rule, members: np.ndarray
) -> Solver:
    """It serves the rule at any shapes."""
    if family.is_least_squares and isinstance(observations, Pairs):
        return LeastSquares.of(observations, rule, members)
    if family.is_least_squares and isinstance(observations, Sources):
        return SourceLeastSquares.of(observations, members)
    return Newton.of(observations, family, members)
