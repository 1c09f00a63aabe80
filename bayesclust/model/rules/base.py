"""What a similarity rule supplies, and the predictions that follow from it."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from bayesclust.model.basis import Basis, Positions, with_universal

Tensor: TypeAlias = Any  # a number, an array, or a variable of PyMC's
SYMBOLS = {"rho": "ρ", "asymmetry": "λ"}


class Coefficients(NamedTuple):
    """One sum over the features: Σ_k w_k (shared f_ik f_jk + first f_ik + second f_jk).

    Each is a number, or has the shape (n_parameters,).
    """

    shared: Tensor
    first: Tensor
    second: Tensor


class Rule(Protocol):
    """Features and weights → similarities.

    A similarity is a function, the *link*, of one or more weighted sums over the pair's features.
    Besides the weights a rule may have *shapes*, ρ and λ, which lie between 0 and 1. Each is fixed
    or `free`, and a free one holds its best-fitting value. Rules are immutable.
    """

    name: ClassVar[str]
    shapes: ClassVar[tuple[str, ...]] = ("rho",)
    limits: ClassVar[tuple[float, float]] = (0, 1)  # of each shape
    grid: ClassVar[tuple[Tensor, ...]] = tuple(step / 10 for step in range(11))  # the search's ρ
    kind_names: ClassVar[tuple[str, ...]] = ()  # what each feature chooses among, if anything
    # A linear rule is one sum. Any other must be blind to scale, so that its weights add up to 1.
    is_linear: ClassVar[bool]

    rho: Tensor
    asymmetry: Tensor
    kinds: tuple[str, ...] | None
    free: tuple[str, ...]

    @abstractmethod
    def coefficients(self, n_features: int) -> list[Coefficients]:
        """Those of each sum. They must be linear in any one shape."""

    @abstractmethod
    def link(self, sums: Sequence[Tensor], ones: Tensor = 1) -> Tensor:
        """The similarities, in rows that have been multiplied by `ones`."""

    @abstractmethod
    def link_slopes(self, sums: Sequence[np.ndarray], ones: Tensor = 1) -> list[Tensor]:
        """The link's derivative in each sum."""

    @abstractmethod
    def sideless(self, n_features: int) -> np.ndarray:
        """(n_features,): which features have the same effect as their complements."""

    @abstractmethod
    def at(self, **settings: Tensor) -> Self:
        """The same rule with another `rho`, `asymmetry`, `kinds` or `free`."""

    def keep(self, features: Positions) -> Self:
        """The rule for these of its features, in this order."""
        if not self.kinds:
            return self
        return self.at(kinds=tuple(self.kinds[feature] for feature in features))

    def canonical(self) -> Self:
        """With any free shape that has no effect here at its neutral value."""
        return self

    def pure_rules(self) -> dict[str, "Rule"]:
        """For each kind, the simpler rule that this one equals if every feature is of that kind."""
        return {}

    def linear_stand_in(self, similarity: float) -> "Rule":
        """The linear rule whose features act most like this one's on pairs of this similarity."""
        return self

    def designs(self, basis: Basis) -> list[Tensor]:
        """For each sum, the (n_rows, n_parameters) matrix that gives it from the parameters."""
        designs = []
        for shared, first, second in self.coefficients(basis.n_features):
            design = shared * basis.shared
            for factor, indicators in (first, basis.first), (second, basis.second):
                # At ρ = 1 these add nothing, and a large study's would fill the memory.
                if not isinstance(factor, np.ndarray) or factor.any():
                    design += factor * indicators
            designs.append(design)
        return designs

    def predict(self, basis: Basis, parameters: np.ndarray) -> np.ndarray:
        """From (n_parameters,) to (n_rows,)."""
        return self.link([design @ parameters for design in self.designs(basis)], basis.ones)

    def matrix(self, members: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """The (n_items, n_items) similarities, with a NaN diagonal."""
        has = with_universal(members).astype(float)
        sums = []
        for shared, first, second in self.coefficients(members.shape[1]):
            total = (has * (shared * parameters)) @ has.T
            total += (has @ (first * parameters))[:, None]
            total += has @ (second * parameters)
            sums.append(total)
        matrix = self.link(sums)
        np.fill_diagonal(matrix, np.nan)
        return matrix


@dataclass(frozen=True)
class Settings:
    """The fields that every rule has."""

    rho: Tensor = None
    asymmetry: Tensor = None
    kinds: tuple[str, ...] | None = None
    free: tuple[str, ...] = ()

    def at(self, **settings: Tensor) -> Self:
        return replace(self, **settings)
