"""The rules in which each feature adds w_k e_ijk to a pair, where

    e_ijk = f_ik f_jk − α_k f_ik − β_k f_jk

The *shares* α and β are what the pair loses when only its first, or only its second, item has the
feature. A rule that states its shares gets the compiled search and the exact evidence.
"""

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np

from bayesclust.model.basis import Basis
from bayesclust.model.least_squares import Regression, log_det_gram, non_negative_fit
from bayesclust.model.rules.base import Rule


class LinearRule(Rule):
    is_linear = True
    regression = staticmethod(Regression.compressed)

    @abstractmethod
    def shares(self) -> tuple[Any, Any]:
        """α and β, for all the features or for each. Each must be linear in any one shape."""

    def _shares_by_parameter(self, n_features: int) -> tuple[Any, Any]:
        """With a row per draw, if the shapes have a value for each. The constant has no shares."""
        is_feature = np.append(np.ones(n_features), 0)
        alpha, beta = ((share + np.zeros(()))[..., None] * is_feature for share in self.shares())
        return alpha, beta

    def predict(self, basis: Basis, parameters: Any) -> Any:
        alpha, beta = self._shares_by_parameter(basis.n_features)
        lost = basis.first @ (alpha * parameters.T).T + basis.second @ (beta * parameters.T).T
        return basis.shared @ parameters - lost

    def design(self, basis: Basis) -> np.ndarray:
        """X. For a regression's basis, XᵀX is the complexity matrix G."""
        return self.predict(basis, np.eye(basis.n_features + 1))

    def solve(self, regression: Regression) -> tuple[np.ndarray, float]:
        parameters, error = non_negative_fit(self.design(regression.basis), regression.target)
        return parameters, error + regression.floor

    def gradient(self, basis: Basis, parameters: np.ndarray) -> np.ndarray:
        return self.design(basis)

    def slope(self, basis: Basis, parameters: np.ndarray, shape: str) -> np.ndarray:
        low, high = (self.at(**{shape: end}).predict(basis, parameters) for end in (0, 1))
        return high - low

    def sideless(self, n_features: int) -> np.ndarray:
        alpha, beta = self._shares_by_parameter(n_features)
        return ((alpha == 0.5) & (beta == 0.5))[:-1]

    def log_volume(self, basis: Basis, shapes: Sequence[str] = ()) -> float:
        """Over the unit cube. Without shapes, J is X and this is ½ ln det G.

        With them, √det(JᵀJ) is √det G times the volume that their slopes span outside X.
        """
        if not shapes:
            return log_det_gram(self.design(basis)) / 2
        weights = _cube_points(size := basis.n_features + 1)

        def at_fixed_shapes(rule: Self) -> float:
            design = rule.design(basis)
            span = np.linalg.qr(design)[0]
            slopes = np.array([rule.slope(basis, np.eye(size), shape) for shape in shapes])
            outside = (slopes - span @ (span.T @ slopes)) @ weights
            gram = np.einsum("arw,brw->abw", outside, outside)
            dets = gram[0, 0] if len(shapes) == 1 else gram[0, 0] * gram[1, 1] - gram[0, 1] ** 2
            return log_det_gram(design) / 2 + np.log(np.sqrt(abs(dets)).mean())

        return self.integrate_shapes(shapes, at_fixed_shapes, 24 // len(shapes))


@lru_cache(maxsize=8)
def _cube_points(dimension: int) -> np.ndarray:
    from scipy.stats import qmc  # slow to import

    return qmc.Sobol(dimension, rng=0).random_base2(10).T
