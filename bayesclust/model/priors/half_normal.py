"""Independent half-normal weights, for one source."""

from types import ModuleType
from typing import NamedTuple, Self

import numpy as np

from bayesclust.model.priors.base import Positives, from_softplus, half_normals
from bayesclust.model.priors.settings import Priors, log_half_normal, parameter_scales
from bayesclust.model.rules.base import Tensor
from bayesclust.model.solution import Solution


class HalfNormal(NamedTuple):
    n_features: int
    scales: np.ndarray  # (n_free,)
    estimates: np.ndarray  # (n_free,): the best fit
    precision: np.ndarray  # (n_free, n_free): there, if the priors were whole normals

    source_prefix: str = ""

    @classmethod
    def of(cls, solution: Solution, priors: Priors, sigma: float, moves: np.ndarray) -> Self:
        """`moves` are those of the `PeopleEffect`."""
        free = slice(solution.n_features + solution.family.has_constant)
        scales = parameter_scales(priors, solution.n_features, solution.family.unit)[free]
        information = solution.solver.curvature(solution.rule, solution.estimate, ()).information
        information = information[0, free, free] / sigma**2
        spread = moves[free] @ moves[free].T
        information = np.linalg.solve(np.eye(len(scales)) + information @ spread, information)
        precision = information + np.diag(scales**-2)
        return cls(solution.n_features, scales, solution.parameters[free], precision)

    @property
    def units(self) -> np.ndarray:
        """About the posterior's SDs."""
        return np.sqrt(np.linalg.inv(self.precision).diagonal())

    def log_density(self, parameters: np.ndarray) -> float:
        return float(log_half_normal(parameters[: len(self.scales)], self.scales).sum())

    def line_at_estimates(self) -> np.ndarray:
        return from_softplus(self.estimates / self.units)

    def from_line(self, line: np.ndarray, units: np.ndarray) -> Positives:
        return half_normals(line, units, self.scales)

    def add_variables(self, pm: ModuleType) -> Tensor:
        from bayesclust.model.priors.transforms import Softplus

        parts = [np.zeros(0)]
        if self.n_features:
            weights = slice(self.n_features)
            transform = Softplus(self.estimates[weights], self.units[weights])
            scale = self.scales[0]
            parts.append(
                pm.HalfNormal("weight", scale, dims="feature", default_transform=transform)
            )
        if len(self.scales) > self.n_features:
            transform = Softplus(self.estimates[-1], self.units[-1])
            parts.append(
                pm.HalfNormal("constant", self.scales[-1], default_transform=transform)[None]
            )
        return pm.math.concatenate(parts)[None]
