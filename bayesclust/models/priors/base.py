"""The priors, and their log densities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaln, gammaln, log_expit, xlog1py, xlogy

from bayesclust.errors import InputError, check_positive
from bayesclust.models.fit import Fit
from bayesclust.models.rules.base import SYMBOLS
from bayesclust.models.rules.linear import LinearRule


@dataclass(frozen=True, kw_only=True)
class Priors:
    """Priors for `build_model`, `sample`, `evidence` and `compare`.

    Parameters
    ----------
    weight_scale : float, default 0.5
        Each weight is half-normal with this scale, on the unit scale. The ratio model uses
        neither this nor `constant_scale`: its weights are uniform on the simplex.
    constant_scale : float, default 1
        The same for the constant.
    rho : (float, float), default (1, 1)
        The Beta prior of ρ, for a fit whose ρ is free.
    sigma_scale : float, optional
        If given, σ is inferred, under a half-normal prior with this scale in the data's own units.
        Otherwise σ is the fit's.
    asymmetry : (float, float), default (1, 1)
        The Beta prior of λ, for an asymmetric fit whose λ is free.
    """

    weight_scale: float = 0.5
    constant_scale: float = 1.0
    rho: tuple[float, float] = (1.0, 1.0)
    sigma_scale: float | None = None
    asymmetry: tuple[float, float] = (1.0, 1.0)

    def __post_init__(self) -> None:
        for name in SYMBOLS:
            given = getattr(self, name)
            if len(pair := tuple(given) if np.iterable(given) else ()) != 2:
                raise InputError(f"The prior's {name} must be a Beta's two shapes, not {given!r}.")
            checked = tuple(check_positive(f"A shape of {name}", value) for value in pair)
            object.__setattr__(self, name, checked)
        for name in "weight_scale", "constant_scale", "sigma_scale":
            if name != "sigma_scale" or self.sigma_scale is not None:
                object.__setattr__(self, name, check_positive(name, getattr(self, name)))

    def _scales(self, n_features: int) -> np.ndarray:
        """The half-normal scales of the weights and the constant."""
        return np.append(np.full(n_features, self.weight_scale), self.constant_scale)

    def _log_density_of_weights(self, fit: Fit, parameters: np.ndarray) -> float:
        if isinstance(fit._rule, LinearRule):
            return log_half_normal(parameters, self._scales(fit.n_features))
        return float(gammaln(fit.n_features + 1))

    def _log_density(self, shape: str, value: Any) -> Any:
        alpha, beta = getattr(self, shape)
        return xlogy(alpha - 1, value) + xlog1py(beta - 1, -value) - betaln(alpha, beta)

    def _log_density_of_logit(self, shape: str, logit: Any) -> Any:
        alpha, beta = getattr(self, shape)
        return alpha * log_expit(logit) + beta * log_expit(-logit) - betaln(alpha, beta)

    def _describe(self, fit: Fit) -> str:
        """The priors that bear on this fit."""
        parts = ["weights ~ Dirichlet(1)"]
        if isinstance(fit._rule, LinearRule):
            parts = [
                f"weight ~ HalfNormal({self.weight_scale:g})",
                f"constant ~ HalfNormal({self.constant_scale:g})",
            ]
        for shape in fit._rule.free:
            parts.append("{} ~ Beta({:g}, {:g})".format(SYMBOLS[shape], *getattr(self, shape)))
        if self.sigma_scale:
            parts.append(f"σ ~ HalfNormal({self.sigma_scale:g})")
        return ", ".join(parts)


def as_priors(priors: Any) -> Priors:
    if priors is not None and not isinstance(priors, Priors):
        raise InputError(f"priors must be a bayesclust.Priors, not {priors!r}.")
    return priors or Priors()


def check_sampled_under(posterior: Any, priors: Priors) -> None:
    if (own := posterior.posterior.attrs.get("priors", repr(priors))) != repr(priors):
        raise InputError(f"The posterior was sampled under other priors. Pass priors={own}.")


def unit_sigma_scale(fit: Fit, priors: Priors) -> float | None:
    """The scale of σ's prior on the unit scale, or None if σ is fixed."""
    if priors.sigma_scale is None:
        return None
    if fit.sse < 1e-12 * fit.data.n_pairs:
        raise InputError("The features fit the data exactly, so σ cannot be inferred.")
    return priors.sigma_scale / fit.data.scale.width


def log_half_normal(value: Any, scale: Any) -> float:
    return float(np.sum(np.log(2 / np.pi) / 2 - np.log(scale) - (value / scale) ** 2 / 2))
