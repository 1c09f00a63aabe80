"""The posterior and the evidence by routes that share nothing with the package."""

import numpy as np
from scipy import stats

import reference


def problem(fit, rho):
    members = fit.features.to_numpy()
    x, y = reference.weighted_problem(fit.data.values, members, rho, fit.data.counts)
    return x, y, np.array([0.5] * fit.n_features + [1.0])


def truncated_gaussian(fit, rho=None, size=400_000):
    """Draws of the weights and constant under default priors, by rejection, and the share kept."""
    x, y, scales = problem(fit, fit.rho if rho is None else rho)
    covariance = np.linalg.inv(x.T @ x / fit.unit_sigma**2 + np.diag(scales**-2))
    mean = covariance @ x.T @ y / fit.unit_sigma**2
    draws = np.random.default_rng(0).multivariate_normal(mean, covariance, size)
    kept = (draws > 0).all(axis=1)
    return draws[kept], kept.mean()


def log_evidence(fit, rho=None, size=400_000):
    """ln(2^p Z_normal P), from the N × N marginal covariance, and its standard error."""
    x, y, scales = problem(fit, fit.rho if rho is None else rho)
    covariance = (x * scales**2) @ x.T + fit.unit_sigma**2 * np.eye(len(y))
    counts = fit.data.counts[np.triu(fit.data.counts) > 0]
    log_normal = stats.multivariate_normal.logpdf(y, cov=covariance)
    log_normal += np.log(counts / counts.mean()).sum() / 2
    _, share = truncated_gaussian(fit, rho, size)
    return log_normal + len(scales) * np.log(2) + np.log(share), np.sqrt((1 / share - 1) / size)
