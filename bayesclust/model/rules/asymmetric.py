"""Tversky's contrast model over ordered pairs (Navarro & Lee 2001, Eq. 2).

Of the loss 1 − ρ, the asymmetry λ = α/(α + β) is the part that falls on features of the first item
alone. At λ = ½ this is the symmetric model, and at ρ = 1 λ has no effect.
"""

from dataclasses import dataclass
from typing import Self

from bayesclust.model.rules.base import Tensor
from bayesclust.model.rules.linear import LinearRule

SYMMETRY = 0.5


@dataclass(frozen=True)
class Asymmetric(LinearRule):
    rho: Tensor = 0.5
    asymmetry: Tensor = SYMMETRY
    free: tuple[str, ...] = ("rho", "asymmetry")

    name = "asymmetric"
    shapes = ("rho", "asymmetry")

    def shares(self) -> tuple[Tensor, Tensor]:
        loss = 1 - self.rho
        return loss * self.asymmetry, loss * (1 - self.asymmetry)

    def canonical(self) -> Self:
        if self.rho == 1 and "asymmetry" in self.free:
            return self.at(asymmetry=SYMMETRY)
        return self
