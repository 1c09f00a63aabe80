"""Weighted least squares on everyone's mean ratings."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import nnls

from bayesclust.data.pairs import Pairs
from bayesclust.model.basis import Basis, Positions, pair_sums
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.derivatives import gradient, shape_slope
from bayesclust.model.rules.volume import log_volume
from bayesclust.model.solvers.base import MOST_STEPS, Curvature, Estimate

LEAST_CONSTANT = 1e-9  # keeps the ratio model's pairs from 0/0


def non_negative_fit(design: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float]:
    """The least-squares parameters among the non-negative ones, and their squared error."""
    parameters, distance = nnls(design, target, maxiter=50 * design.shape[1])
    return parameters, distance**2


class LeastSquares(NamedTuple):
    """The pairs' weighted SSE is ‖a rule's prediction for `basis` − `target`‖² + `floor`."""

    basis: Basis
    target: np.ndarray  # (n_rows,)
    floor: float

    @classmethod
    def of(cls, pairs: Pairs, rule: Rule, members: np.ndarray) -> Self:
        if rule.is_linear:
            return cls.compressed(pairs, members)
        cells = pairs.cells
        roots = np.sqrt(pairs.n_answers / pairs.mean_count)
        basis = Basis.of(members[cells.first], members[cells.second])
        return cls(basis.scaled(roots), roots * pairs.means, 0.0)

    @classmethod
    def compressed(cls, pairs: Pairs, members: np.ndarray) -> Self:
        """At most 3m + 1 rows, which serve any linear rule, however many pairs there are."""
        weights = None if pairs.is_balanced else pairs.weights()
        values = np.where(pairs.counts > 0, pairs.values, 0)
        weighted = values if weights is None else values * weights
        gram, moments = pair_sums(members, weights, weighted, pairs.ordered)
        squares = float(np.vdot(weighted, values)) / (1 if pairs.ordered else 2)
        # The basis is singular, which rules out a Cholesky factor.
        lengths = np.sqrt(np.where(np.diagonal(gram) > 0, np.diagonal(gram), 1))
        variances, axes = np.linalg.eigh(gram / np.outer(lengths, lengths))
        is_spanned = variances > 1e-13 * variances[-1]
        roots = np.sqrt(variances[is_spanned])
        axes = axes.T[is_spanned]
        target = axes @ (moments / lengths) / roots
        basis = Basis.split(roots[:, None] * axes * lengths, pairs.ordered)
        return cls(basis, target, max(squares - target @ target, 0.0))

    @property
    def negligible(self) -> float:
        return 1e-14 * (self.target @ self.target)

    def keep(self, features: Positions) -> Self:
        return self._replace(basis=self.basis.keep(features))

    def solve(self, rule: Rule, start: np.ndarray | None = None) -> Estimate:
        if rule.is_linear:
            parameters, sse = non_negative_fit(rule.designs(self.basis)[0], self.target)
        else:
            parameters, sse = self.solve_on_simplex(rule, start)
        return Estimate(parameters[None], sse + self.floor, sse + self.floor)

    def solve_on_simplex(
        self, rule: Rule, start: np.ndarray | None, ceiling: float = np.inf
    ) -> tuple[np.ndarray, float]:
        """Gauss-Newton steps, each of which is a non-negative least squares problem.

        With a `ceiling` on the SSE the fit is rough, and stops once it cannot get below that.
        """
        enough = 1e-11 if ceiling == np.inf else 1e-5
        designs = rule.designs(self.basis)
        size = self.basis.n_features + 1

        def residuals_at(parameters: np.ndarray) -> np.ndarray:
            sums = [design @ parameters for design in designs]
            return self.target - rule.link(sums, self.basis.ones)

        parameters = np.ones(size) if start is None else start[0] + 1e-6
        parameters = parameters / parameters.sum()
        residuals = residuals_at(parameters)
        sse = residuals @ residuals
        for _ in range(MOST_STEPS):
            # The gradient is blind to scale: it maps the present weights to 0. So the new weights
            # are fitted to the residuals, and one more row makes them add up to 1.
            slopes = rule.link_slopes([design @ parameters for design in designs], self.basis.ones)
            rows = np.einsum("sr,srk->rk", slopes, designs)
            goal, hope = non_negative_fit(np.vstack([rows, np.ones(size)]), np.append(residuals, 1))
            if hope - (sse - hope) / 4 > ceiling:  # even if the step gains more than it promises
                break
            for length in 0.5 ** np.arange(16):
                trial = parameters + length * (goal - parameters)
                trial[-1] = max(trial[-1], LEAST_CONSTANT)
                trial_residuals = residuals_at(trial)
                gain = sse - trial_residuals @ trial_residuals
                if gain > 0:
                    parameters = trial / trial.sum()
                    residuals = trial_residuals
                    sse = residuals @ residuals
                    break
            if gain <= enough * sse:
                break
        return parameters, float(sse)

    def curvature(self, rule: Rule, estimate: Estimate, shapes: Sequence[str]) -> Curvature:
        parameters = estimate.parameters[0]
        slopes = [shape_slope(rule, self.basis, parameters, shape) for shape in shapes]
        columns = np.column_stack([gradient(rule, self.basis, parameters), *slopes])
        residuals = self.target - rule.predict(self.basis, parameters)
        shape_slopes = residuals @ columns[:, len(parameters) :]
        return Curvature((columns.T @ columns)[None], np.zeros(len(parameters)), shape_slopes)

    def undetermined(self, rule: Rule, estimate: Estimate) -> np.ndarray:
        return np.zeros(estimate.parameters.shape, dtype=bool)  # or they are degenerate

    def log_det(
        self, rule: Rule, estimate: Estimate, shapes: Sequence[str], rough: bool = False
    ) -> float:
        return 2 * float(log_volume(rule, self.basis, shapes, rough))
