"""Tversky's contrast model in its symmetric form (Navarro & Lee 2001, Eq. 4).

A shared feature adds ρ times its weight, and a distinctive one takes away (1 − ρ)/2 times it.
"""

from dataclasses import dataclass

from bayesclust.model.rules.base import Tensor
from bayesclust.model.rules.linear import LinearRule


@dataclass(frozen=True)
class Contrast(LinearRule):
    rho: Tensor = 1.0

    name = "contrast"

    def shares(self) -> tuple[Tensor, Tensor]:
        share = (1 - self.rho) / 2
        return share, share
