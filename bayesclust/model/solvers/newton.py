"""Each source's non-negative weights under any family and a linear rule, by Newton's method.

They are the mode under the default half-normal prior. That is close to the likeliest weights where
the data determine those, and is finite where a feature decides its answers without exception.

In the GCC, G is the Fisher information of one average row, at the fit. The information of all N
rows would charge for ln N twice. The information has 2π added on its diagonal, so that a feature
which decides its trials still counts as one distribution, and is not rewarded without bound.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesclust.data.cells import dot
from bayesclust.data.observations import Observations
from bayesclust.lazy import cached_property
from bayesclust.model.basis import Basis, Positions
from bayesclust.model.families.base import Expansion, Family
from bayesclust.model.priors.settings import Priors, parameter_scales
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.derivatives import design_slopes
from bayesclust.model.solvers.base import MOST_STEPS, Curvature, Estimate, shape_information

DEFAULT_PRIORS = Priors()
LEAST_GAIN = 1e-11  # nats: ln det G is taken at the fit, and moves with the square root of this
LONGEST_STEP = 0.4  # in the family's units, beyond which the loss is far from quadratic


@dataclass(frozen=True, eq=False)
class Newton:
    observations: Observations
    family: Family
    pair_basis: Basis  # a row for each distinct pair

    @classmethod
    def of(cls, observations: Observations, family: Family, members: np.ndarray) -> Self:
        cells = observations.cells
        return cls(observations, family, Basis.of(members[cells.first], members[cells.second]))

    @cached_property
    def basis(self) -> Basis:
        """Its XᵀX is the information at similarities of zero."""
        cells = self.observations.cells
        columns = self.pair_basis.joined(cells.ordered)[cells.pair]
        expansion = self.family.expand(self.observations, np.zeros(cells.size))
        variances, axes = np.linalg.eigh(expansion.information(columns).sum(axis=0))
        roots = np.sqrt(np.where(variances > 1e-12 * self.observations.n_observed, variances, 0))
        return Basis.split(roots[:, None] * axes.T, cells.ordered)

    @property
    def negligible(self) -> float:
        return 1e-12 * self.observations.n_observed

    @cached_property
    def _penalty(self) -> np.ndarray:
        """(n_parameters,): the precision of each one's prior."""
        return parameter_scales(DEFAULT_PRIORS, self.pair_basis.n_features, self.family.unit) ** -2

    @property
    def _n_free(self) -> int:
        return self.pair_basis.n_features + self.family.has_constant

    def keep(self, features: Positions) -> Self:
        return replace(self, pair_basis=self.pair_basis.keep(features))

    def _by_cell(self, design: np.ndarray) -> np.ndarray:
        if self.observations.cells.n_sources == 1:
            return design
        return design.take(self.observations.cells.pair, axis=0)

    def _expand(self, design: np.ndarray, parameters: np.ndarray) -> tuple[Expansion, float]:
        """The expansion at these parameters, and their cost."""
        similarities = self.observations.cells.combine(design, parameters)
        expansion = self.family.expand(self.observations, similarities)
        return expansion, expansion.deviance + float((self._penalty * parameters**2).sum())

    def solve(self, rule: Rule, start: np.ndarray | None = None) -> Estimate:
        cells = self.observations.cells
        design = self._by_cell(rule.designs(self.pair_basis)[0])
        free = slice(self._n_free)
        parameters = np.zeros((cells.n_sources, design.shape[1]))
        if start is not None:
            parameters[:, free] = start[:, free]
        expansion, cost = self._expand(design, parameters)
        for _ in range(MOST_STEPS):
            information = expansion.information(design)
            curvatures = (information + np.diag(self._penalty))[:, free, free]
            slopes = cells.weigh_by_source(expansion.slopes, design) - self._penalty * parameters
            step = np.zeros_like(parameters)
            step[:, free] = _non_negative_step(curvatures, slopes[:, free], parameters[:, free])
            if np.vdot(slopes, step) < LEAST_GAIN:
                break
            lengths = abs(step).max(axis=1, keepdims=True)
            step /= np.maximum(lengths / (LONGEST_STEP * self.family.unit), 1)
            allowed = cost + 2 * self.negligible
            expansion, cost = self._expand(design, parameters + step)
            while cost > allowed:
                step /= 2
                expansion, cost = self._expand(design, parameters + step)
            parameters = parameters + step
        similarities = cells.combine(design, parameters)
        return Estimate(parameters, expansion.deviance, cost, information, similarities, expansion)

    def curvature(self, rule: Rule, estimate: Estimate, shapes: Sequence[str]) -> Curvature:
        if not shapes and estimate.information is not None:
            return Curvature(estimate.information, self._penalty, np.zeros(0))
        design = self._by_cell(rule.designs(self.pair_basis)[0])
        effects = np.empty((len(design), len(shapes)))
        for column, shape in enumerate(shapes):
            slope = self._by_cell(design_slopes(rule, self.pair_basis, shape)[0])
            effects[:, column] = self.observations.cells.combine(slope, estimate.parameters)
        expansion, _ = self._expand(design, estimate.parameters)
        information = expansion.information(np.hstack([design, effects]))
        return Curvature(information, self._penalty, dot(expansion.slopes, effects))

    def undetermined(self, rule: Rule, estimate: Estimate) -> np.ndarray:
        information = self.curvature(rule, estimate, ()).information
        is_open = information.diagonal(axis1=1, axis2=2) <= 1e-9
        is_open[:, self._n_free :] = False
        return is_open

    def log_det(
        self, rule: Rule, estimate: Estimate, shapes: Sequence[str], rough: bool = False
    ) -> float:
        """√det(I / 2π) counts the distributions that the data could tell apart.

        Where answers are all but certain it nears zero, though there is always one. So I, with the
        weights in the family's units, gains 2π on its diagonal.
        """
        joint = self.curvature(rule, estimate, shapes).information
        information = joint[:, : self._n_free, : self._n_free]
        if _is_singular(information.sum(axis=0)):
            return np.nan
        unit = self.family.unit
        blocks = [unit**2 * information]
        if shapes:
            blocks.append(
                shape_information(joint, np.full(len(self._penalty), 2 * np.pi / unit**2))
            )
        total = 0.0
        for block in blocks:
            floored = block + 2 * np.pi * np.eye(block.shape[-1])
            total += np.linalg.slogdet(floored / self.observations.n_each)[1].sum()
        return float(total)


def _is_singular(information: np.ndarray) -> bool:
    lengths = np.sqrt(information.diagonal().clip(1))
    return bool((np.linalg.eigvalsh(information / np.outer(lengths, lengths)) < 1e-9).any())


def _non_negative_step(
    curvatures: np.ndarray, slopes: np.ndarray, parameters: np.ndarray
) -> np.ndarray:
    """To the top of each source's quadratic among non-negative parameters, by block pivoting."""
    is_free = (parameters > 0) | (slopes > 0)
    identity = np.eye(parameters.shape[1])
    for attempt in range(MOST_STEPS):
        system = np.where(is_free[..., None], curvatures, identity)
        step = np.linalg.solve(system, np.where(is_free, slopes, -parameters)[..., None])
        slopes_after = slopes - (curvatures @ step)[..., 0]
        step = np.where(is_free, step[..., 0], -parameters)
        is_wrong = np.where(is_free, step < -parameters, slopes_after > 1e-9)
        if not is_wrong.any():
            break
        if attempt >= 3:  # changing all at once can cycle, and changing the first cannot (Murty)
            is_wrong &= is_wrong.cumsum(axis=1) == 1
        is_free ^= is_wrong
    return np.maximum(step, -parameters)
