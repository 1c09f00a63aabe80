"""The GCC of any subset of a solution's features, from the quadratic approximation at its fit.

With very many trials a fit takes seconds, and the likelihood is all but quadratic.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from bayesclust.model.solution import Solution


class SubsetScores(NamedTuple):
    precision: np.ndarray  # (n_free, n_free): the information, and the penalty on the weights
    pulls: np.ndarray  # (n_free,): the log likelihood's slopes at weights of zero
    n_features: int
    unit: float

    @classmethod
    def of(cls, solution: Solution) -> Self:
        """For a linear rule and one source, in a family without a σ."""
        free = slice(solution.n_features + solution.family.has_constant)
        information, penalty, _ = solution.solver.curvature(solution.rule, solution.estimate, ())
        slopes = solution.expansion.slopes @ solution.rule.designs(solution.pair_basis)[0]
        pulls = information[0] @ solution.parameters + slopes
        precision = information[0] + np.diag(penalty)
        return cls(precision[free, free], pulls[free], solution.n_features, solution.family.unit)

    def fit(self, features: Sequence[int]) -> tuple[np.ndarray, float]:
        """Their weights, which may be negative, and their GCC, up to a constant."""
        used = [*features, *range(self.n_features, len(self.pulls))]
        precision = self.precision[np.ix_(used, used)]
        parameters = np.linalg.solve(precision, self.pulls[used])
        volume = np.linalg.slogdet(np.eye(len(used)) + self.unit**2 * precision / (2 * np.pi))[1]
        return parameters[: len(features)], float(volume - parameters @ self.pulls[used]) / 2
