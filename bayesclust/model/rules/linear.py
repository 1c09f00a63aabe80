"""The rules in which each feature adds w_k e_ijk to a pair, where

    e_ijk = f_ik f_jk − α_k f_ik − β_k f_jk

The *shares* α and β are what the pair loses when only its first, or only its second, item has the
feature.
"""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from bayesclust.model.rules.base import Coefficients, Rule, Settings, Tensor


class LinearRule(Settings, Rule):
    is_linear = True

    @abstractmethod
    def shares(self) -> tuple[Tensor, Tensor]:
        """α and β, for all the features or for each."""

    def coefficients(self, n_features: int) -> list[Coefficients]:
        alpha, beta = self.shares()
        is_feature = np.append(np.ones(n_features), 0)  # the constant has no shares
        return [Coefficients(1.0, -alpha * is_feature, -beta * is_feature)]

    def link(self, sums: Sequence[Tensor], ones: Tensor = 1) -> Tensor:
        return sums[0]

    def link_slopes(self, sums: Sequence[np.ndarray], ones: Tensor = 1) -> list[Tensor]:
        return [1.0]

    def sideless(self, n_features: int) -> np.ndarray:
        alpha, beta = self.shares()
        return np.full(n_features, (alpha == 0.5) & (beta == 0.5))
