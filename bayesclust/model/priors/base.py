"""What a prior on the weights and the constant must supply."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayesclust.model.priors.settings import Priors


@dataclass(frozen=True)
class WeightPrior(ABC):
    name: ClassVar[str]
    is_half_normal: ClassVar[bool] = False  # with the scales that `Priors` gives

    @abstractmethod
    def describe(self, priors: Priors) -> str:
        """As a formula."""

    @abstractmethod
    def log_density(self, parameters: np.ndarray, priors: Priors) -> float:
        """Along the rule's `tangent`."""

    @abstractmethod
    def start(self, parameters: np.ndarray) -> np.ndarray:
        """Logs, as `from_logs` takes them, that lie near these parameters."""

    @abstractmethod
    def from_logs(self, logs: np.ndarray, priors: Priors) -> tuple[np.ndarray, ...]:
        """The parameters, and each log's log density, its slope and minus its curvature.

        There may be a column per draw.
        """

    @abstractmethod
    def variables(self, pm: Any, size: int, priors: Priors, positive: Callable[..., Any]) -> Any:
        """Add `weight` and `constant` to a PyMC model, and return them as one vector.

        `positive(at)` is a transform that suits the posterior of these parameters.
        """
