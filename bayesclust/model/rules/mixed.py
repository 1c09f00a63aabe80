"""Each feature is wholly common or wholly distinctive: it has its own ρ, of 1 or 0.

Navarro and Lee (2001) close by proposing this. It was later named the modified contrast model.
"""

from dataclasses import dataclass

import numpy as np

from bayesclust.model.rules.base import Coefficients, Rule
from bayesclust.model.rules.contrast import Contrast
from bayesclust.model.rules.linear import LinearRule

RHO_OF_KIND = {"common": 1.0, "distinctive": 0.0}


@dataclass(frozen=True)
class Mixed(LinearRule):
    kinds: tuple[str, ...] = ()

    name = "mixed"
    shapes = ()
    grid = (None,)
    kind_names = tuple(RHO_OF_KIND)

    def shares(self) -> tuple[np.ndarray, np.ndarray]:
        return Contrast(np.array([RHO_OF_KIND[kind] for kind in self.kinds])).shares()

    def coefficients(self, n_features: int) -> list[Coefficients]:
        shares = np.append(self.shares()[0], 0)
        return [Coefficients(1.0, -shares, -shares)]

    def pure_rules(self) -> dict[str, Rule]:
        return {kind: Contrast(rho) for kind, rho in RHO_OF_KIND.items()}
