"""Tversky's contrast model over ordered pairs (Navarro & Lee 2001, Eq. 2).

Of the loss 1 − ρ, the asymmetry λ = α/(α + β) is the part that falls on features of the first item
alone. At λ = ½ this is the symmetric model, and at ρ = 1 λ has no effect.
"""

from dataclasses import dataclass
from typing import Any, Self

from bayesclust.data.similarity import Similarity
from bayesclust.models.rules.linear import LinearRule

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

    def explain(self) -> str:
        alpha, beta = self.shares()
        return (
            f"With ρ = {self.rho:.2g} and λ = {self.asymmetry:.2g}, a feature that two items share "
            f"raises their similarity by {self.rho:.2g} times its weight. A feature that only the "
            f"first item (the row) has lowers it by {alpha:.2g} times its weight, and one that "
            f"only the second has by {beta:.2g} times its weight."
        )
