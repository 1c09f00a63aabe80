"""A scale on which NUTS can follow a positive parameter's posterior.

On a log scale, a Gaussian posterior near zero becomes a wall on one side, where NUTS diverges.
Softplus is linear where the posterior is, and logarithmic only near zero.
"""

from typing import Any

from bayesclust.bayes.stacks import pm, pt


class Softplus(pm.distributions.transforms.Transform):
    """Zero is near `centre`, and a step of one is about `unit`."""

    name = "softplus"

    def __init__(self, centre: Any, unit: Any) -> None:
        self.offset, self.unit = pm.pytensorf.floatX(centre / unit), pm.pytensorf.floatX(unit)

    def backward(self, value: Any, *inputs: Any) -> Any:
        return self.unit * pt.softplus(self.offset + value)

    def forward(self, value: Any, *inputs: Any) -> Any:
        return value / self.unit + pt.log1mexp(-value / self.unit) - self.offset

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return pt.log(self.unit) - pt.softplus(-self.offset - value)
