"""The exact log evidence.

At fixed ρ and σ, half-normal priors make the posterior a Gaussian truncated to positive weights:

    Z = 2^p · Z_normal · P(w > 0)

Z_normal is the evidence under whole normal priors, and P is taken under that model's posterior.
A free ρ and an inferred σ are then integrated out by quadrature.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.special import betaln, expit, log_expit, logsumexp

from bayesclust.bayes.orthant import N_REPLICATES, log_orthant
from bayesclust.bayes.priors import Priors, log_half_normal
from bayesclust.bayes.quadrature import find_peaks, integrate
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError
from bayesclust.models.fit import Fit

LOG_SIGMA_RANGE = (-16.0, 8.0)
LOGIT_RHO_RANGE = (-24.0, 24.0)


class Exact(NamedTuple):
    log_evidence: float
    error: float
    rho_mean: float
    rho_sd: float


def log_normaliser(data: Similarity, sigma: float) -> float:
    """The log likelihood of a perfect fit."""
    return (data._log_weight_sum - data.n_pairs * np.log(2 * np.pi * sigma**2)) / 2


def unit_sigma_scale(fit: Fit, priors: Priors) -> float | None:
    """The scale of σ's prior on the unit scale, or None if σ is fixed."""
    if priors.sigma_scale is None:
        return None
    if fit.sse < 1e-12 * fit.data.n_pairs:
        raise InputError("The features fit the data exactly, so σ cannot be inferred.")
    return priors.sigma_scale / fit.data.scale.width


class _Marginal:
    """The likelihood with the weights, and σ if it is inferred, integrated out."""

    def __init__(self, fit: Fit, priors: Priors, log2_points: int) -> None:
        self.fit, self.log2_points = fit, log2_points
        self.scales = priors._scales(fit.n_features)
        self.sigma_scale = unit_sigma_scale(fit, priors)
        self.sigma_error = 0.0

    def _gaussian(self, rho: float, sigma: float) -> tuple[float, np.ndarray, np.ndarray]:
        """ln(2^p Z_normal), and R and t such that the posterior is ∝ exp(−½‖Rθ − t‖²)."""
        regression, size = self.fit._regression, len(self.scales)
        likelihood = np.column_stack([regression.design(rho), regression.target]) / sigma
        prior = np.eye(size, size + 1) / self.scales[:, None]
        upper = np.asarray(np.linalg.qr(np.vstack([likelihood, prior]), mode="r"))
        root, target = upper[:size, :size], upper[:size, size]
        misfit = upper[size, size] ** 2 + regression.floor / sigma**2
        occam = np.log(2 / np.abs(np.diagonal(root) * self.scales)).sum()
        return log_normaliser(self.fit.data, sigma) - misfit / 2 + occam, root, target

    def _rough(self, rho: float, sigma: float) -> float:
        """Stands the distance to the orthant in for its probability."""
        log_normal, root, target = self._gaussian(rho, sigma)
        return log_normal - nnls(root, target, maxiter=50 * len(target))[1] ** 2 / 2

    def _replicates(self, rho: float, sigma: float) -> np.ndarray:
        log_normal, root, target = self._gaussian(rho, sigma)
        inverse = np.linalg.inv(root)
        return log_normal + log_orthant(inverse @ target, inverse @ inverse.T, self.log2_points)

    def _log_prior(self, log_sigma: float) -> float:
        return log_half_normal(np.exp(log_sigma), self.sigma_scale) + log_sigma

    def _rough_in_sigma(self, rho: float, log_sigma: float) -> float:
        return self._rough(rho, np.exp(log_sigma)) + self._log_prior(log_sigma)

    def rough(self, rho: float) -> float:
        if self.sigma_scale is None:
            return self._rough(rho, self.fit.unit_sigma)
        return max(find_peaks(lambda x: self._rough_in_sigma(rho, x), *LOG_SIGMA_RANGE).values())

    def replicates(self, rho: float) -> np.ndarray:
        if self.sigma_scale is None:
            return self._replicates(rho, self.fit.unit_sigma)
        integral = integrate(
            lambda x: self._replicates(rho, np.exp(x)) + self._log_prior(x),
            lambda x: self._rough_in_sigma(rho, x),
            *LOG_SIGMA_RANGE,
        )
        self.sigma_error = max(self.sigma_error, integral.error)
        return integral.log_values


def _log_prior_of_logit(priors: Priors, logit: float) -> float:
    alpha, beta = priors.rho
    return alpha * log_expit(logit) + beta * log_expit(-logit) - betaln(alpha, beta)


def exact_evidence(fit: Fit, priors: Priors) -> Exact:
    n_integrals = fit.rho_free + (priors.sigma_scale is not None)
    marginal = _Marginal(fit, priors, log2_points=(11, 8, 6)[n_integrals])
    if fit.rho_free:
        replicates, rho_error, logits, masses = integrate(
            lambda x: marginal.replicates(expit(x)) + _log_prior_of_logit(priors, x),
            lambda x: marginal.rough(expit(x)) + _log_prior_of_logit(priors, x),
            *LOGIT_RHO_RANGE,
        )
        mean = masses @ expit(logits)
        sd = np.sqrt(masses @ (expit(logits) - mean) ** 2)
    else:
        replicates, rho_error, mean, sd = marginal.replicates(fit.rho), 0.0, fit.rho, 0.0
    log_evidence = logsumexp(replicates) - np.log(len(replicates))
    sampling_error = np.exp(replicates - log_evidence).std(ddof=1) / np.sqrt(len(replicates))
    rounding_error = 1e-9 + 1e-14 * fit.data.n_pairs / fit.unit_sigma**2
    error = sampling_error + rho_error + marginal.sigma_error + rounding_error
    return Exact(float(log_evidence), float(error), float(mean), float(sd))


def rho_peaks(fit: Fit, priors: Priors, sigma: float) -> list[float]:
    """Roughly where ρ's posterior peaks. Features that fit badly can give it a peak at each end."""
    marginal = _Marginal(fit, priors, log2_points=0)
    peaks = find_peaks(
        lambda x: marginal._rough(expit(x), sigma) + _log_prior_of_logit(priors, x),
        *LOGIT_RHO_RANGE,
    )
    return [float(expit(x)) for x in peaks]


def rho_density(fit: Fit, priors: Priors) -> tuple[np.ndarray, np.ndarray]:
    """Values of ρ across its posterior, and the density at each."""
    exact, marginal = exact_evidence(fit, priors), _Marginal(fit, priors, log2_points=6)
    low, high = np.clip(exact.rho_mean + 8 * exact.rho_sd * np.array([-1, 1]), 1e-4, 1 - 1e-4)
    grid = np.linspace(low, high, 121)
    log_joint = [logsumexp(marginal.replicates(rho), b=1 / N_REPLICATES) for rho in grid]
    return grid, np.exp(log_joint + priors._log_density_of_rho(grid) - exact.log_evidence)
