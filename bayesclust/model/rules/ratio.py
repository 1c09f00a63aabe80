"""Tversky's ratio model in its symmetric form (Navarro & Lee 2001, Eq. 3).

    ŝ = ρC / (ρC + (1 − ρ) D/2)

C sums the weights of the shared features and D those of the distinctive ones. The constant is the
weight of a universal feature, so that no pair is 0/0. Scaling all weights changes nothing, so they
add up to 1. The model is constant at ρ = 0 and at ρ = 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesclust.model.rules.base import Coefficients, Rule, Settings, Tensor
from bayesclust.model.rules.contrast import Contrast


@dataclass(frozen=True)
class Ratio(Settings, Rule):
    rho: Tensor = 0.5
    free: tuple[str, ...] = ("rho",)

    name = "ratio"
    limits = (0.001, 0.999)
    grid = Rule.grid[1:-1]
    is_linear = False

    def coefficients(self, n_features: int) -> list[Coefficients]:
        loss = 1 - self.rho
        alike = Coefficients(self.rho, 0.0, 0.0)
        unlike = Coefficients(-loss, loss / 2, loss / 2)
        return [alike, unlike]

    def link(self, sums: Sequence[Tensor], ones: Tensor = 1) -> Tensor:
        alike, unlike = sums
        return alike / (alike + unlike) * ones

    def link_slopes(self, sums: Sequence[np.ndarray], ones: Tensor = 1) -> list[Tensor]:
        alike, unlike = sums
        scale = ones / (alike + unlike) ** 2
        return [scale * unlike, -scale * alike]

    def sideless(self, n_features: int) -> np.ndarray:
        return np.zeros(n_features, dtype=bool)

    def linear_stand_in(self, similarity: float) -> Rule:
        """A light feature adds ρ(1 − s) if shared, and takes away (1 − ρ)s/2 if distinctive."""
        gain = self.rho * (1 - similarity)
        loss = (1 - self.rho) * similarity
        return Contrast(gain / (gain + loss))
