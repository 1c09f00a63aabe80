"""What a family supplies.

The *deviance* is 2σ² times the log likelihood that is lost against a perfect fit. For a Gaussian it
is the SSE. A family without a σ has a dispersion of 1, as in a generalised linear model.
"""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import pairwise
from types import ModuleType
from typing import ClassVar, NamedTuple, Protocol, TypeVar

import numpy as np

from bayesclust.data.cells import Cells
from bayesclust.data.observations import Observations
from bayesclust.data.responses.base import Responses
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError
from bayesclust.model.rules.base import Rule, Tensor

Observed = TypeVar("Observed", bound=Observations)


class Expansion(Protocol):
    """The quadratic approximation of the log likelihood around some similarities, at σ = 1."""

    @property
    def deviance(self) -> float: ...

    @property
    def expected(self) -> np.ndarray:
        """(n_cells,): what `Observations.means` would be, on average."""

    @property
    def slopes(self) -> np.ndarray:
        """(n_cells,): the derivative in each cell's similarity."""

    @property
    def curvatures(self) -> np.ndarray:
        """(n_cells,): minus the second derivative."""

    def information(self, columns: np.ndarray) -> np.ndarray:
        """Fisher's, (n_sources, k, k), about parameters whose effects are (n_cells, k)."""


class Independent(NamedTuple):
    """The `Expansion` for cells that are observed independently."""

    cells: Cells
    deviance: float
    expected: np.ndarray
    slopes: np.ndarray
    curvatures: np.ndarray

    def information(self, columns: np.ndarray) -> np.ndarray:
        bounds = np.searchsorted(self.cells.source, np.arange(self.cells.n_sources + 1))
        scaled = columns * np.sqrt(self.curvatures)[:, None]
        return np.array(
            [scaled[start:end].T @ scaled[start:end] for start, end in pairwise(bounds)]
        )


class Family(Protocol[Observed]):
    """Similarities → observations.

    `similarities` always has the shape (n_cells,), unless a method says otherwise. To add a family,
    subclass this, write its abstract methods and list it in `FAMILIES`. tests/model/binomial.py
    is an example.
    """

    name: ClassVar[str]
    subject: ClassVar[str]  # what its data are, for messages
    variable_name: ClassVar[str] = "similarity"  # of the observed variable, in PyMC and ArviZ
    unit: ClassVar[float] = 1.0  # the largest weight that the GCC allows for; priors scale with it
    has_constant: ClassVar[bool] = True
    has_sigma: ClassVar[bool] = False
    is_least_squares: ClassVar[bool] = False  # whether sums of squares say all that the data do
    least_curvature: ClassVar[float] = 0.0  # for each answer, in a search's approximation

    @abstractmethod
    def suits(self, responses: Responses) -> bool: ...

    @abstractmethod
    def observe(self, data: Similarity, by: str | None) -> Observed:
        """The data, with everyone, each "participant" or each "group" as a source."""

    @abstractmethod
    def deviance(self, observations: Observed, similarities: np.ndarray) -> np.ndarray:
        """From (n_cells, n_draws) to (n_sources, n_draws)."""

    @abstractmethod
    def null_deviance(self, observations: Observed) -> float:
        """The deviance that is there for features to explain."""

    @abstractmethod
    def expand(self, observations: Observed, similarities: np.ndarray) -> Expansion: ...

    @abstractmethod
    def pointwise(
        self, observations: Observed, similarities: np.ndarray, sigma: float
    ) -> np.ndarray:
        """(n_observed,): the log likelihood of each row."""

    @abstractmethod
    def draw(
        self,
        observations: Observed,
        similarities: np.ndarray,
        sigma: float,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """`Observations.means`, as they might come out if the study were repeated."""

    @abstractmethod
    def add_variable(
        self,
        pm: ModuleType,
        observations: Observed,
        similarities: Tensor,
        sigma: Tensor,
        observe: bool,
    ) -> None:
        """Add the observed variable to a PyMC model, or else what users need to write their own."""

    def observed_values(self, observations: Observed) -> np.ndarray:
        """(n_observed,): the values of that variable."""
        return observations.means

    def dimension(self, observations: Observed) -> str:
        """Its dimension."""
        return observations.noun

    def known_values(self) -> dict[str, tuple[list[str], np.ndarray]]:
        """The dimensions and values of what the family takes as known, for ArviZ."""
        return {}

    def log_normaliser(self, observations: Observed, sigma: Tensor) -> Tensor:
        """The log likelihood at a deviance of zero."""
        return 0.0

    def check_rule(self, rule: Rule) -> None:
        if not rule.is_linear:
            raise InputError(f"The {rule.name} model does not work with {self.subject}.")

    def merged(self, observations: Observed, kinds: np.ndarray) -> Observed:
        """Fewer cells with the same likelihood, if pairs of one kind have one similarity."""
        return observations

    def slopes_by_person(
        self, data: Similarity, everyone: Observed, similarities: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each participant's cells, and their part in `Expansion.slopes` for those."""
        people = self.observe(data, "participant")
        cells = people.cells
        slopes = self.expand(people, similarities[cells.pair]).slopes
        bounds = np.searchsorted(cells.source, np.arange(cells.n_sources + 1))
        for start, end in pairwise(bounds):
            yield cells.pair[start:end], slopes[start:end]

    def for_participants(self, people: Observed, design: np.ndarray) -> "Family":
        """The family of each one's own answers, for a design of (n_pairs, n_parameters)."""
        return self
