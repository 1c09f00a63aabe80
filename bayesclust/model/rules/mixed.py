"""Each feature is wholly common or wholly distinctive: it has its own ρ, of 1 or 0.

Navarro and Lee (2001) close by proposing this. It was later named the modified contrast model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayesclust.data.features import per_feature
from bayesclust.errors import InputError, check_choice
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.contrast import Contrast
from bayesclust.model.rules.linear import LinearRule

OWN_RHO = {"common": 1.0, "distinctive": 0.0}


@dataclass(frozen=True)
class Mixed(LinearRule):
    kinds: tuple[str, ...] = ()

    name = "mixed"
    shapes = ()
    grid = (None,)
    kind_names = tuple(OWN_RHO)

    def shares(self) -> tuple[Any, Any]:
        return Contrast(np.array([OWN_RHO[kind] for kind in self.kinds])).shares()

    def _shares_by_parameter(self, n_features: int) -> tuple[Any, Any]:
        return (np.append(self.shares()[0], 0),) * 2

    def pure_rules(self) -> dict[str, Rule]:
        return {kind: Contrast(rho) for kind, rho in OWN_RHO.items()}

    def with_kinds(self, kinds: Any, names: Sequence[str]) -> Self:
        if kinds is None:
            raise InputError('The mixed model needs kinds: each feature "common" or "distinctive".')
        kinds = per_feature("kinds", kinds, names)
        return self.at(kinds=tuple(check_choice("A kind", kind, OWN_RHO) for kind in kinds))
