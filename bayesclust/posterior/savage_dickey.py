"""The Bayes factor for a free ρ against a fixed one, from draws of the free model. Or for λ.

The fixed model is nested in the free one, so the factor is ρ's prior density over its posterior
density at the fixed value. Given the weights, and with the constant integrated out, ρ's density is
a known curve, so the posterior's is an average of curves. Unlike a kernel estimate, this has no
bias at 0 and 1.
"""

import numpy as np
from scipy.special import betainc, log_ndtr, logsumexp

from bayesclust.model.priors.settings import Priors
from bayesclust.posterior.tuning import TUNING


def inner_products(
    observed: np.ndarray, low: np.ndarray, high: np.ndarray, ones: np.ndarray, precision: float
) -> np.ndarray:
    """All that ρ's curve needs of a draw, from what its weights alone predict at ρ = 0 and 1."""
    columns = np.array([observed - low, high - low, ones])
    return (columns * precision) @ columns.T


class SavageDickey:
    """Built from draws of ρ, of shape (chains, draws), and each draw's `inner_products`."""

    def __init__(
        self, rho: np.ndarray, products: np.ndarray, priors: Priors, shape: str = "rho"
    ) -> None:
        self._layout = rho.shape
        self._products = np.moveaxis(products, 0, -1)[..., None]
        self._constant_precision = self._products[2, 2] + priors.constant_scale**-2
        precision = self._products[1, 1] - self._products[1, 2] ** 2 / self._constant_precision
        # Each curve is at least this narrow, and the draw of ρ came from it.
        centre = rho.reshape(-1, 1)
        reach = 10 / np.sqrt(np.maximum(precision, 1e-12))
        low = np.maximum(centre - reach, 0)
        high = np.minimum(centre + reach, 1)
        edges = low + (high - low) * np.linspace(0, 1, TUNING.n_cells + 1)
        masses = np.diff(betainc(*getattr(priors, shape), np.minimum(edges, 1)))
        middles = (edges[:, 1:] + edges[:, :-1]) / 2
        self._log_average = logsumexp(self._log_likelihood(middles), b=masses, axis=1)

    def _log_likelihood(self, rho: np.ndarray | float) -> np.ndarray:
        products = self._products
        pull = (products[0, 2] - rho * products[1, 2]) / np.sqrt(self._constant_precision)
        return rho * (products[0, 1] - rho * products[1, 1] / 2) + pull**2 / 2 + log_ndtr(pull)

    def log_bayes_factor(self, rho: float) -> tuple[float, float]:
        """The estimate and its standard error; NaN where too few draws bear on this ρ."""
        from bayesclust.stacks import az

        log_ratios = self._log_likelihood(rho)[:, 0] - self._log_average
        ratios = np.exp(log_ratios - log_ratios.max()).reshape(self._layout)
        if ratios.sum() ** 2 / (ratios**2).sum() < TUNING.min_useful_draws:
            return np.nan, np.nan
        error = az.mcse(ratios, method="mean").item() if np.ptp(ratios) > 0 else 0
        return -log_ratios.max() - np.log(ratios.mean()), error / ratios.mean()
