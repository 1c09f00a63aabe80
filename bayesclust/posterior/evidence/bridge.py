"""Bridge sampling (Meng & Wong 1996) between a posterior's draws and a normal that is like them.

It needs only that the two overlap, and so works with hundreds of unknowns, where importance
sampling would rest on a few draws. The normal is fitted to the first half of each chain, and the
estimate uses the second.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from bayesclust.posterior.evidence.tuning import TUNING
from bayesclust.posterior.nuts import Chains


class Normal:
    """The first `n_coupled` coordinates are correlated, and the rest are independent."""

    def __init__(self, points: np.ndarray, n_coupled: int) -> None:
        self._mean = points.mean(axis=0)
        self._sd = points.std(axis=0)
        self._coupled = slice(n_coupled)
        standard = ((points - self._mean) / self._sd)[:, self._coupled]
        identity = np.eye(n_coupled)
        excess = standard.T @ standard / len(points) - identity
        # Shrink the correlations by the share of their squares that chance accounts for.
        by_chance = n_coupled * (n_coupled - 1) / len(points)
        kept = 1 - by_chance / max((excess**2).sum(), by_chance, 1e-12)
        self._root = np.linalg.cholesky(identity + kept * excess)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        standard = rng.standard_normal(len(self._mean))
        standard[self._coupled] = self._root @ standard[self._coupled]
        return self._mean + self._sd * standard

    def log_densities(self, points: np.ndarray) -> np.ndarray:
        standard = (points - self._mean) / self._sd
        standard[:, self._coupled] = np.linalg.solve(self._root, standard[:, self._coupled].T).T
        log_volume = (
            np.log(np.sqrt(2 * np.pi) * self._sd).sum() + np.log(self._root.diagonal()).sum()
        )
        return -(standard**2).sum(axis=1) / 2 - log_volume


def bridge_sample(chains: Chains) -> tuple[float, float]:
    """The log of the density's integral, and its standard error."""
    from bayesclust.stacks import az

    density = chains.density
    log_densities = chains.statistics["lp"]
    if not density.size:
        return float(log_densities.flat[0]), 0.0
    half = chains.points.shape[1] // 2
    normal = Normal(np.vstack(list(chains.points[:, :half])), density.n_coupled)
    at_draws = log_densities[:, half:] - [
        normal.log_densities(chain[half:]) for chain in chains.points
    ]
    rng = np.random.default_rng(0)
    proposals = np.array([normal.draw(rng) for _ in range(TUNING.n_bridge_proposals)])
    at_proposals = np.array([density.evaluate(point).log_density for point in proposals])
    at_proposals = np.nan_to_num(at_proposals - normal.log_densities(proposals), nan=-np.inf)

    def crossings(log_integral: float) -> tuple[np.ndarray, np.ndarray]:
        """The probability that each draw, and each proposal, came from the other distribution."""
        odds = np.log(at_draws.size / at_proposals.size) - log_integral
        return expit(-at_draws - odds), expit(at_proposals + odds)

    def imbalance(log_integral: float) -> float:
        of_draws, of_proposals = crossings(log_integral)
        return of_draws.sum() - of_proposals.sum()

    low = min(at_draws.min(), at_proposals.max()) - 50
    high = max(at_draws.max(), at_proposals.max()) + 50
    log_integral = brentq(imbalance, low, high)
    of_draws, of_proposals = crossings(log_integral)
    variance = of_draws.var() / of_draws.mean() ** 2 / az.ess(of_draws, method="mean")
    variance += of_proposals.var() / of_proposals.mean() ** 2 / of_proposals.size
    return float(log_integral), float(np.sqrt(variance))
