"""The regression of the pairs on a set of features, compressed to 2m + 1 rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar, nnls

from bayesclust.models import contrast

# A column is dependent when this little of its squared length lies outside the others' span.
RANK_TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class Regression:
    """For any ρ and parameters θ, the pairs' weighted SSE is ‖design(ρ) θ − target‖² + floor.

    So `design(ρ)ᵀ design(ρ)` is the complexity matrix G, and nothing downstream touches the pairs.
    """

    basis: np.ndarray
    target: np.ndarray
    floor: float

    @classmethod
    def from_sums(cls, gram: np.ndarray, moments: np.ndarray, squares: float) -> Self:
        """Compress basisᵀ V basis, basisᵀ V y and yᵀ V y."""
        # The basis is often singular (partitions are), which rules out a Cholesky factor.
        lengths = np.sqrt(np.where(np.diagonal(gram) > 0, np.diagonal(gram), 1))
        variances, axes = np.linalg.eigh(gram / np.outer(lengths, lengths))
        roots = np.sqrt(np.where(variances > 1e-13 * variances[-1], variances, 0))
        projected = axes.T @ (moments / lengths)
        target = np.divide(projected, roots, out=np.zeros_like(roots), where=roots > 0)
        return cls(roots[:, None] * axes.T * lengths, target, max(squares - target @ target, 0.0))

    @classmethod
    def from_matrix(
        cls, members: np.ndarray, values: np.ndarray, pair_weights: np.ndarray | None
    ) -> Self:
        """Regress n × n values, NaN where missing. No weights means every pair counts once."""
        filled = np.nan_to_num(values)
        weighted = filled if pair_weights is None else filled * pair_weights
        return cls.from_sums(
            contrast.basis_gram(members, pair_weights),
            contrast.basis_dot(members, weighted),
            float(np.vdot(weighted, filled)) / 2,
        )

    @property
    def n_features(self) -> int:
        return len(self.target) // 2

    def design(self, rho: float) -> np.ndarray:
        return self.basis @ contrast.mixing(self.n_features, rho)

    @cached_property
    def slope(self) -> np.ndarray:
        """The design's derivative in ρ."""
        return self.design(1) - self.design(0)

    def solve(self, rho: float) -> tuple[np.ndarray, float]:
        """The non-negative least squares parameters, and their SSE."""
        return self.solve_columns(self.design(rho))

    def solve_columns(self, design: np.ndarray) -> tuple[np.ndarray, float]:
        parameters, distance = nnls(design, self.target, maxiter=50 * design.shape[1])
        return parameters, distance**2 + self.floor

    def best_rho(self, preferred: float = 0.5) -> float:
        """The ρ of least SSE; `preferred` where that fits as well as any."""
        grid = np.linspace(0, 1, 41)
        errors = [self.solve(rho)[1] for rho in grid]
        best = int(np.argmin(errors))
        refined = minimize_scalar(
            lambda rho: self.solve(rho)[1],
            bounds=(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]),
            method="bounded",
            options={"xatol": 1e-9},
        )
        as_good = refined.fun + 1e-14 * (self.target @ self.target)
        simpler = (rho for rho in (preferred, grid[best]) if self.solve(rho)[1] <= as_good)
        return float(next(simpler, refined.x))

    @property
    def identifies_rho(self) -> bool:
        """False where the design spans the whole basis, so that any ρ can mimic any other."""
        return int(self.basis.any(axis=1).sum()) > self.n_features + 1


def _pivots(design: np.ndarray) -> np.ndarray:
    """The squared length of each column outside the span of those before it; 0 if negligible."""
    pivots = np.zeros(design.shape[1])
    diagonal = np.diagonal(np.linalg.qr(design, mode="r"))
    pivots[: len(diagonal)] = diagonal**2
    return np.where(pivots > RANK_TOLERANCE * np.maximum((design**2).sum(axis=0), 1), pivots, 0)


def log_det_gram(design: np.ndarray) -> float:
    """ln det(designᵀ design); NaN if it is singular, where no criterion is defined."""
    pivots = _pivots(design)
    return float(np.log(pivots).sum()) if pivots.all() else np.nan


def first_dependency(design: np.ndarray) -> tuple[int, list[int]] | None:
    """The first column that earlier ones make redundant, and which ones those are."""
    redundant = np.flatnonzero(_pivots(design) == 0)
    if not len(redundant):
        return None
    column = int(redundant[0])
    shares = np.linalg.lstsq(design[:, :column], design[:, column])[0]
    return column, np.flatnonzero(np.abs(shares) > 1e-6).tolist()
