"""What a chain gives."""

from typing import NamedTuple

import numpy as np

from bayesclust.model.rules.contrast import Contrast
from bayesclust.model.rules.mixed import Mixed

KINDS = ("common", "distinctive")  # in the order of the kernels' codes


class Draw(NamedTuple):
    members: np.ndarray  # bool, (n_items, n_features)
    parameters: np.ndarray  # (n_features + 1,): the weights, then the constant
    rho: float | None  # None in the mixed model
    sigma: float  # on the unit scale
    log_likelihood: float  # less its constant terms
    kinds: tuple[str, ...] | None = None  # only in the mixed model

    @property
    def n_features(self) -> int:
        return self.members.shape[1]

    @property
    def weights(self) -> np.ndarray:
        return self.parameters[:-1]

    @property
    def constant(self) -> float:
        return self.parameters[-1]

    @property
    def is_sideless(self) -> np.ndarray:
        """Which features have the same effect as their complements, as (n_features,)."""
        if self.kinds is None:
            return np.full(self.n_features, self.rho == 0)
        return np.array([kind == "distinctive" for kind in self.kinds], dtype=bool)

    @property
    def rule(self) -> Contrast | Mixed:
        if self.kinds is None:
            return Contrast(self.rho)
        return Mixed(kinds=self.kinds)

    def predict(self) -> np.ndarray:
        """The similarities on the unit scale, as (n_items, n_items) with a NaN diagonal."""
        return self.rule.matrix(self.members, self.parameters)


class Run(NamedTuple):
    """The output of one chain."""

    draws: list[Draw]
    swap_rates: np.ndarray  # (n_rungs − 1,)
    log_evidences: np.ndarray  # (n_blocks, n_sigma_multiples); empty after Ctrl-C
