"""Tversky's contrast model in its symmetric form (Navarro & Lee 2001, Eq. 4).

A shared feature adds ρ times its weight, and a distinctive one takes away (1 − ρ)/2 times it.
"""

from dataclasses import dataclass
from typing import Any

from bayesclust.models.rules.linear import LinearRule


@dataclass(frozen=True)
class Contrast(LinearRule):
    rho: Any = 1.0

    name = "contrast"

    def shares(self) -> tuple[Any, Any]:
        share = (1 - self.rho) / 2
        return share, share

    def explain(self) -> str:
        if self.rho == 1:
            return (
                "With ρ = 1, a feature that two items share raises their similarity by its weight, "
                "and a feature that only one has makes no difference."
            )
        text = (
            f"With ρ = {self.rho:.2g}, a feature that two items share raises their similarity by "
            f"{self.rho:.2g} times its weight, and a feature that only one has lowers it by "
            f"{self.shares()[0]:.2g} times its weight."
        )
        if self.rho == 0:
            text += " So a feature only splits the items in two, and either side stands for it."
        return text
