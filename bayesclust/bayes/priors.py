"""The priors, and their log densities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaln, xlog1py, xlogy

from bayesclust.errors import InputError, check_positive


@dataclass(frozen=True, kw_only=True)
class Priors:
    """Priors for `build_model`, `sample`, `evidence` and `compare`.

    Parameters
    ----------
    weight_scale : float, default 0.5
        Each weight is half-normal with this scale, on the unit scale.
    constant_scale : float, default 1
        The same for the constant.
    rho : (float, float), default (1, 1)
        The Beta prior of ρ, for a fit whose ρ is free.
    sigma_scale : float, optional
        If given, σ is inferred, under a half-normal prior with this scale in the data's own units.
        Otherwise σ is the fit's.
    """

    weight_scale: float = 0.5
    constant_scale: float = 1.0
    rho: tuple[float, float] = (1.0, 1.0)
    sigma_scale: float | None = None

    def __post_init__(self) -> None:
        shapes = tuple(self.rho) if np.iterable(self.rho) else ()
        if len(shapes) != 2:
            raise InputError(f"The prior's rho must be a Beta's two shapes, not {self.rho!r}.")
        object.__setattr__(self, "rho", tuple(check_positive("A shape of rho", s) for s in shapes))
        for name in "weight_scale", "constant_scale", "sigma_scale":
            if name != "sigma_scale" or self.sigma_scale is not None:
                object.__setattr__(self, name, check_positive(name, getattr(self, name)))

    def _scales(self, n_features: int) -> np.ndarray:
        """The half-normal scales of the weights and the constant."""
        return np.append(np.full(n_features, self.weight_scale), self.constant_scale)

    def _log_density_of_rho(self, rho: Any) -> Any:
        alpha, beta = self.rho
        return xlogy(alpha - 1, rho) + xlog1py(beta - 1, -rho) - betaln(alpha, beta)

    def __str__(self) -> str:
        sigma = f", σ ~ HalfNormal({self.sigma_scale:g})" if self.sigma_scale else ""
        return (
            f"weight ~ HalfNormal({self.weight_scale:g}), "
            f"constant ~ HalfNormal({self.constant_scale:g}), "
            f"ρ ~ Beta({self.rho[0]:g}, {self.rho[1]:g}) if free{sigma}"
        )


def as_priors(priors: Any) -> Priors:
    if priors is not None and not isinstance(priors, Priors):
        raise InputError(f"priors must be a bayesclust.Priors, not {priors!r}.")
    return priors or Priors()


def check_sampled_under(posterior: Any, priors: Priors) -> None:
    if (own := posterior.posterior.attrs.get("priors", str(priors))) != str(priors):
        raise InputError(f"The posterior was sampled under other priors: {own}. Pass those.")


def log_half_normal(value: Any, scale: Any) -> float:
    return float(np.sum(np.log(2 / np.pi) / 2 - np.log(scale) - (value / scale) ** 2 / 2))
