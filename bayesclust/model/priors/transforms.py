"""Scales on which NUTS can follow a posterior. They leave the model as it is.

Importing this module loads PyMC.
"""

import numpy as np

from bayesclust.model.rules.base import Tensor
from bayesclust.pymc_stack import pm, pt


class Softplus(pm.distributions.transforms.Transform):
    """For a positive parameter: zero is near `centre`, and a step of one is about `unit`.

    On a log scale, a Gaussian posterior near zero becomes a wall on one side, where NUTS diverges.
    Softplus is linear where the posterior is, and logarithmic only near zero.
    """

    name = "softplus"

    def __init__(self, centre: np.ndarray, unit: np.ndarray) -> None:
        self.offset = pm.pytensorf.floatX(centre / unit)
        self.unit = pm.pytensorf.floatX(unit)

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return self.unit * pt.softplus(self.offset + value)

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return value / self.unit + pt.log1mexp(-value / self.unit) - self.offset

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.log(self.unit) - pt.softplus(-self.offset - value)


class PartlyPooled(pm.distributions.transforms.Transform):
    """For a normal effect that the data put near `estimate`, with the given `precision`.

    A centred effect makes a funnel where people hardly differ, and a non-centred one where they
    differ much. Standardising by the effect's posterior, given its mean and SD, avoids both.
    """

    name = "pooled"

    def __init__(self, estimate: np.ndarray, precision: np.ndarray) -> None:
        self.estimate = pm.pytensorf.floatX(estimate)
        self.precision = pm.pytensorf.floatX(precision)

    def _posterior(self, inputs: tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
        mean, sd = (given for given in inputs if getattr(given, "dtype", "").startswith("float"))
        shrinkage = 1 / (1 + self.precision * sd**2)
        return self.estimate + shrinkage * (mean - self.estimate), sd * pt.sqrt(shrinkage)

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        mean, sd = self._posterior(inputs)
        return mean + sd * value

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        mean, sd = self._posterior(inputs)
        return (value - mean) / sd

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.log(self._posterior(inputs)[1])
