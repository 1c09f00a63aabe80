"""Tversky's contrast model over ordered pairs (Navarro & Lee 2001, Eq. 2).

Of the loss 1 − ρ, the asymmetry λ = α/(α + β) is the part that falls on features of the first item
alone. At λ = ½ this is the symmetric model, and at ρ = 1 λ has no effect.
"""

from dataclasses import dataclass
from typing import Any, Self

from bayesclust.data.similarity import Similarity
from bayesclust.model.rules.linear import LinearRule

SYMMETRY = 0.5


@dataclass(frozen=True)
class Asymmetric(LinearRule):
    rho: Any = 0.5
    asymmetry: Any = SYMMETRY
    free: tuple[str, ...] = ("rho", "asymmetry")

    name = "asymmetric"
    shapes = ("rho", "asymmetry")

    def shares(self) -> tuple[Any, Any]:
        return (1 - self.rho) * self.asymmetry, (1 - self.rho) * (1 - self.asymmetry)

    def view(self, data: Similarity) -> Similarity:
        return data.ordered()

    def canonical(self) -> Self:
        return self.at(asymmetry=SYMMETRY) if self.rho == 1 and "asymmetry" in self.free else self
