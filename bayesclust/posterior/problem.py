"""A solution under priors: what the evidence integrates, and the sampler draws from."""

from typing import Any, NamedTuple, Self

from bayesclust.analysis.fit import Fit, check_pooled
from bayesclust.data.noise import no_noise
from bayesclust.errors import InputError
from bayesclust.model.families.choice import LOGITS
from bayesclust.model.priors.settings import Priors, as_priors
from bayesclust.model.solution import Solution

WIDEST_FOR_CHOICES = 5.0


def check_priors(fit: Fit, priors: Priors) -> None:
    for name in ("sigma_scale", "constant_scale") if fit.of_choices else ():
        if getattr(priors, name) != getattr(Priors(), name):
            raise no_noise(name)
    if fit.of_choices and priors.weight_scale > WIDEST_FOR_CHOICES:
        raise InputError(
            f"For choices, weight_scale is in units of {LOGITS:g} in log odds, and is limited to "
            f"{WIDEST_FOR_CHOICES:g}. The default of 0.5 gives HalfNormal({LOGITS / 2:g})."
        )


class Problem(NamedTuple):
    solution: Solution
    priors: Priors
    sigma_scale: float | None  # of σ's prior, on the unit scale; None if σ is fixed

    @classmethod
    def of(cls, fit: Fit, priors: Any) -> Self:
        check_pooled(fit, "The evidence, like all that rests on it,")
        check_priors(fit, priors := as_priors(priors))
        if priors.sigma_scale is None:
            return cls(fit.solution, priors, None)
        if fit.sse < 1e-12 * fit.data.n_pairs:
            raise InputError("The features fit the data exactly, so σ cannot be inferred.")
        return cls(fit.solution, priors, priors.sigma_scale / fit.data.scale.width)

    @property
    def scalars(self) -> list[str]:
        """The unknowns besides the weights and the constant."""
        free = list(self.solution.rule.free)
        return free if self.sigma_scale is None else [*free, "sigma"]

    @property
    def best_sigma(self) -> float:
        own = self.solution
        return own.sigma if self.sigma_scale is None else own.scale(own.pairs.n_observed)

    def with_shapes(self, **shapes: Any) -> Self:
        return self._replace(solution=self.solution.with_shapes(**shapes))

    def log_normaliser(self, sigma: Any) -> Any:
        return self.solution.model.likelihood.log_normaliser(self.solution.pairs, sigma)
