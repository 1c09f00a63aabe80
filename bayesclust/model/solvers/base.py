"""What a solver supplies."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from bayesclust.model.basis import Basis, Positions
from bayesclust.model.families.base import Expansion
from bayesclust.model.rules.base import Rule

MOST_STEPS = 200  # of an iterative fit, which needs far fewer unless it is stuck


class Estimate(NamedTuple):
    parameters: np.ndarray  # (n_sources, n_parameters), none of them negative
    deviance: float
    cost: float  # what they minimise: the deviance, and any penalty that keeps them finite
    # These are there if the solver has them already.
    information: np.ndarray | None = None
    similarities: np.ndarray | None = None
    expansion: Expansion | None = None


class Curvature(NamedTuple):
    """The quadratic approximation of −cost/2 at an estimate, in the parameters and some shapes."""

    information: np.ndarray  # (n_sources, n_parameters + n_shapes, n_parameters + n_shapes)
    penalty: np.ndarray  # (n_parameters,): what the penalty adds to the diagonal
    shape_slopes: np.ndarray  # (n_shapes,)


class Solver(Protocol):
    """The likelihood of some observations, as a function of the weights of fixed features."""

    @property
    def basis(self) -> Basis:
        """Rows that can tell apart just what all the observations together can."""

    @property
    def negligible(self) -> float:
        """A change in the cost that may be rounding."""

    def keep(self, features: Positions) -> Self: ...

    def solve(self, rule: Rule, start: np.ndarray | None = None) -> Estimate:
        """At the rule's present shapes. A `start` like `Estimate.parameters` may save time."""

    def curvature(self, rule: Rule, estimate: Estimate, shapes: Sequence[str]) -> Curvature: ...

    def undetermined(self, rule: Rule, estimate: Estimate) -> np.ndarray:
        """(n_sources, n_parameters): which of them a source's own observations leave open."""

    def log_det(
        self, rule: Rule, estimate: Estimate, shapes: Sequence[str], rough: bool = False
    ) -> float:
        """The GCC's ln det G, added over the sources. It is NaN if the features are degenerate."""


def shape_information(information: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """What the sources say about their shared shapes, less what their weights could make up for.

    `information` is as in `Curvature`, and `ridge` is added to the parameters' diagonal.
    """
    size = len(ridge)
    between = information[:, :size, size:]
    inverses = np.linalg.pinv(information[:, :size, :size] + np.diag(ridge), 1e-13, hermitian=True)
    return (information[:, size:, size:] - between.mT @ inverses @ between).sum(axis=0)
