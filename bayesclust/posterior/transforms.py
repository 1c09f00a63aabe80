"""Scales on which NUTS can follow a posterior. They leave the model as it is."""

from typing import Any

from bayesclust.posterior.stacks import pm, pt


class Softplus(pm.distributions.transforms.Transform):
    """For a positive parameter: zero is near `centre`, and a step of one is about `unit`.

    On a log scale, a Gaussian posterior near zero becomes a wall on one side, where NUTS diverges.
    Softplus is linear where the posterior is, and logarithmic only near zero.
    """

    name = "softplus"

    def __init__(self, centre: Any, unit: Any) -> None:
        self.offset, self.unit = pm.pytensorf.floatX(centre / unit), pm.pytensorf.floatX(unit)

    def backward(self, value: Any, *inputs: Any) -> Any:
        return self.unit * pt.softplus(self.offset + value)

    def forward(self, value: Any, *inputs: Any) -> Any:
        return value / self.unit + pt.log1mexp(-value / self.unit) - self.offset

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return pt.log(self.unit) - pt.softplus(-self.offset - value)


class Pooled(pm.distributions.transforms.Transform):
    """For a normal effect that the data put near `estimate`, with the given `precision`.

    A centred effect makes a funnel where people hardly differ, and a non-centred one where they
    differ much. Standardising by the effect's posterior, given its mean and SD, avoids both.
    """

    name = "pooled"

    def __init__(self, estimate: Any, precision: Any) -> None:
        self.estimate, self.precision = map(pm.pytensorf.floatX, (estimate, precision))

    def _posterior(self, inputs: tuple[Any, ...]) -> tuple[Any, Any]:
        mean, sd = (own for own in inputs if getattr(own, "dtype", "").startswith("float"))
        shrinkage = 1 / (1 + self.precision * sd**2)
        return self.estimate + shrinkage * (mean - self.estimate), sd * pt.sqrt(shrinkage)

    def backward(self, value: Any, *inputs: Any) -> Any:
        mean, sd = self._posterior(inputs)
        return mean + sd * value

    def forward(self, value: Any, *inputs: Any) -> Any:
        mean, sd = self._posterior(inputs)
        return (value - mean) / sd

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return pt.log(self._posterior(inputs)[1])
