"""What a similarity rule must supply, and what follows from that.

Besides the weights, a rule may have *shapes*: ρ and λ, which lie between 0 and 1, and are each
fixed or free.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import logsumexp

from bayesclust.data.features import Features
from bayesclust.data.pairs import Pairs
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, as_list, is_number
from bayesclust.model.basis import Basis
from bayesclust.model.identification import check_rank, check_sizes
from bayesclust.model.least_squares import Regression, pivots
from bayesclust.model.tuning import TUNING

SYMBOLS = {"rho": "ρ", "asymmetry": "λ"}


def is_free(value: Any) -> bool:
    return isinstance(value, str) and value.lower() == "free"


@dataclass(frozen=True)
class Rule(ABC):
    """A model and its settings. A free shape holds its best-fitting value."""

    rho: Any = None
    asymmetry: Any = None
    kinds: tuple[str, ...] | None = None
    free: tuple[str, ...] = ()

    name: ClassVar[str]
    shapes: ClassVar[tuple[str, ...]] = ("rho",)
    limits: ClassVar[tuple[float, float]] = (0, 1)  # of each shape
    grid: ClassVar[tuple[Any, ...]] = tuple(step / 10 for step in range(11))  # the search's ρ
    kind_names: ClassVar[tuple[str, ...]] = ()  # what each feature chooses among, if anything
    is_linear: ClassVar[bool] = False  # in the weights
    weight_prior: ClassVar[str] = "half-normal"  # the one that suits the weights' range

    # What each rule supplies

    @abstractmethod
    def predict(self, basis: Basis, parameters: Any) -> Any:
        """The similarities. The parameters may have a column per draw, or be PyTensor's."""

    @abstractmethod
    def regression(self, members: np.ndarray, pairs: Pairs) -> Regression:
        """The least-squares problem, in the form that this rule can work on."""

    @abstractmethod
    def solve(self, regression: Regression) -> tuple[np.ndarray, float]:
        """The least-squares parameters at the present shapes, and their SSE."""

    @abstractmethod
    def gradient(self, basis: Basis, parameters: np.ndarray) -> np.ndarray:
        """The prediction's derivatives in the parameters, a column for each."""

    @abstractmethod
    def slope(self, basis: Basis, parameters: np.ndarray, shape: str) -> np.ndarray:
        """The prediction's derivative in a shape."""

    @abstractmethod
    def log_volume(self, basis: Basis, shapes: Sequence[str] = ()) -> float:
        """ln ∫ √det(JᵀJ) over the weights and these shapes; NaN if J is singular."""

    def improve(
        self, regression: Regression, start: np.ndarray, ceiling: float = np.inf
    ) -> tuple[np.ndarray, float]:
        """`solve`, from a guess. It may give up on an SSE that will stay above `ceiling`."""
        return self.solve(regression)

    def rough_log_volume(self, basis: Basis) -> float:
        """`log_volume`, only as well as it takes to steer a search."""
        return self.log_volume(basis)

    def view(self, data: Similarity) -> Similarity:
        """The pairs that this rule is fitted to."""
        return data

    def pure_rules(self) -> dict[str, "Rule"]:
        """For each kind, the simpler rule that this one equals if every feature is of that kind."""
        return {}

    def canonical(self) -> Self:
        """With any free shape that has no effect here at its neutral value."""
        return self

    def tangent(self, n_features: int) -> np.ndarray:
        """The directions in which the parameters can move, a column for each."""
        return np.eye(n_features + 1)

    def sideless(self, n_features: int) -> np.ndarray:
        """Which features have the same effect as their complements."""
        return np.zeros(n_features, dtype=bool)

    # Settings

    def check(self, shape: str, value: Any) -> float:
        if shape not in self.shapes:
            raise InputError(f"The {self.name} model has no {shape}.")
        low, high = self.limits
        if not is_number(value) or not low <= value <= high:
            model = "" if self.limits == Rule.limits else f"In the {self.name} model, "
            raise InputError(
                f"{model}{shape} must be a number from {low:g} to {high:g}, not {value!r}."
            )
        return float(value)

    def check_all(self, shape: str, values: Any) -> tuple[float, ...]:
        """One value or several, as a sorted tuple."""
        if not (values := as_list(values)):
            raise InputError(f"{shape} is an empty sequence: give at least one value from 0 to 1.")
        return tuple(sorted({self.check(shape, value) for value in values}))

    def given(self, **shapes: Any) -> Self:
        """Apply a user's shapes: each a number, "free", or None for no change."""
        rule = self
        for shape, value in shapes.items():
            if value is not None:
                number = self.check(shape, getattr(self, shape) if is_free(value) else value)
                free = {*rule.free, shape} if is_free(value) else {*rule.free} - {shape}
                rule = rule.at(**{shape: number}, free=tuple(s for s in self.shapes if s in free))
        return rule

    def with_kinds(self, kinds: Any, names: Sequence[str]) -> Self:
        """Apply a user's kinds for the features of these names."""
        if kinds is not None:
            raise InputError(f'The {self.name} model has no kinds. They are for model="mixed".')
        return self

    def at(self, **settings: Any) -> Self:
        return replace(self, **settings)

    def keep(self, features: Any) -> Self:
        """The rule for these of its features, in this order."""
        return self.at(kinds=tuple(self.kinds[at] for at in features)) if self.kinds else self

    def describe(self, shape: str) -> Any:
        """A shape as a user gives it."""
        return "free" if shape in self.free else getattr(self, shape)

    # What follows

    def identity(self, members: np.ndarray) -> frozenset:
        """The same for any order of the same features."""
        columns = map(bytes, members.T)
        return frozenset(zip(columns, self.kinds, strict=True) if self.kinds else columns)

    @property
    def kind_cost(self) -> float:
        return float(np.log(len(self.kind_names) or 1))

    def matrix(self, members: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """The n × n predicted similarities, with a NaN diagonal."""
        matrix = self.predict(Basis.square(members), parameters)
        np.fill_diagonal(matrix, np.nan)
        return matrix

    def jacobian(self, basis: Basis, parameters: np.ndarray, shapes: Sequence[str]) -> np.ndarray:
        """J: the prediction's derivatives along `tangent`, and then in these shapes."""
        own = self.gradient(basis, parameters) @ self.tangent(basis.n_features)
        return np.column_stack([own, *(self.slope(basis, parameters, shape) for shape in shapes)])

    def ordinary_jacobian(self, basis: Basis, shapes: Sequence[str] = ()) -> np.ndarray:
        """J at shapes and parameters where it has as high a rank as it ever has."""
        parameters = 3 + np.sin(np.arange(basis.n_features + 1))
        return self._ordinary().jacobian(basis, parameters / parameters.sum(), shapes)

    def _ordinary(self) -> Self:
        return self.at(**{shape: getattr(TUNING, f"ordinary_{shape}") for shape in self.free})

    def identified(self, basis: Basis) -> tuple[str, ...]:
        """The free shapes whose effect no change of the other parameters can mimic."""
        if not self.free:
            return ()
        novel = pivots(self.ordinary_jacobian(basis, self.free))[-len(self.free) :]
        return tuple(shape for shape, length in zip(self.free, novel, strict=True) if length)

    def check_features(self, features: Features, basis: Basis) -> None:
        """Refuse features whose weights cannot be told apart."""
        sideless = self._ordinary().sideless(basis.n_features)
        check_sizes(features, sideless)
        rho = None if "rho" in self.free else self.rho
        check_rank(features, self.ordinary_jacobian(basis), rho, sideless)

    def integrate_shapes(
        self, shapes: Sequence[str], log_volume: Callable[[Self], float], n_nodes: int
    ) -> float:
        """Integrate a volume over these shapes, by Gauss-Legendre nodes."""
        nodes, masses = np.polynomial.legendre.leggauss(n_nodes)
        terms = [
            log_volume(self.at(**dict(zip(shapes, (nodes[at] + 1) / 2, strict=True))))
            + np.log(masses[at] / 2).sum()
            for at in map(list, product(range(n_nodes), repeat=len(shapes)))
        ]
        # A singular J (NaN) encloses no volume.
        return np.nan if np.isnan(terms).all() else logsumexp(np.nan_to_num(terms, nan=-np.inf))
