"""The user's priors, and the densities of those on ρ, λ and σ."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, log_expit, xlog1py, xlogy

from bayesclust.errors import InputError, check_positive
from bayesclust.model.rules.base import SYMBOLS, Tensor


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
            pair = tuple(given) if np.iterable(given) else ()
            if len(pair) != 2:
                raise InputError(f"The prior's {name} must be a Beta's two shapes, not {given!r}.")
            checked = tuple(check_positive(f"A shape of {name}", value) for value in pair)
            object.__setattr__(self, name, checked)
        for name in "weight_scale", "constant_scale", "sigma_scale":
            if name != "sigma_scale" or self.sigma_scale is not None:
                object.__setattr__(self, name, check_positive(name, getattr(self, name)))


def as_priors(priors: object) -> Priors:
    if priors is not None and not isinstance(priors, Priors):
        raise InputError(f"priors must be a bayesclust.Priors, not {priors!r}.")
    return priors or Priors()


def parameter_scales(priors: Priors, n_features: int, unit: float = 1.0) -> np.ndarray:
    """(n_parameters,): the scales of the half-normal priors on the weights and the constant."""
    return unit * np.append(np.full(n_features, priors.weight_scale), priors.constant_scale)


def log_beta(value: Tensor, alpha: Tensor, beta: Tensor) -> Tensor:
    return xlogy(alpha - 1, value) + xlog1py(beta - 1, -value) - betaln(alpha, beta)


def log_beta_of_logit(logit: Tensor, alpha: Tensor, beta: Tensor) -> Tensor:
    return alpha * log_expit(logit) + beta * log_expit(-logit) - betaln(alpha, beta)


def log_half_normal(value: Tensor, scale: Tensor) -> Tensor:
    return np.log(2 / np.pi) / 2 - np.log(scale) - (value / scale) ** 2 / 2
