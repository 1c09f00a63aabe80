"""Integrate a peaked function over the real line, on the log scale, however narrow its peaks.

The substitution x = centre + width · sinh(u) puts nodes densely on a peak and thinly on the
tails, where the trapezoid rule converges exponentially. The step is halved until the result
stands still, and the last change is the stated error.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, logsumexp, softmax

from bayesclust.posterior.evidence.tuning import TUNING


class Integral(NamedTuple):
    log_values: np.ndarray  # one for each of the integrand's replicates
    error: float
    nodes: np.ndarray
    masses: np.ndarray  # each node's share of the integral


def find_peaks(guide: Callable[[float], float], low: float, high: float) -> dict[float, float]:
    """The height of each of the guide's maxima that could matter, by its place."""
    grid = np.linspace(low, high, int(high - low) + 1)
    heights = np.array([-np.inf, *map(guide, grid), -np.inf])
    peaks = {}
    is_peak = (heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])
    for at in np.flatnonzero(is_peak).tolist():
        bounds = grid[max(at - 1, 0)], grid[min(at + 1, len(grid) - 1)]
        peak = minimize_scalar(lambda x: -guide(x), bounds=bounds, options={"xatol": 1e-9})
        peaks[float(peak.x)] = float(-peak.fun)
    return {
        x: height for x, height in peaks.items() if height > max(peaks.values()) - TUNING.negligible
    }


def integrate(
    log_integrand: Callable[[float], np.ndarray],
    guide: Callable[[float], float],
    low: float,
    high: float,
) -> Integral:
    """`guide` is a cheap, rough log integrand, whose peaks are sought between `low` and `high`."""
    peaks = find_peaks(guide, low, high)
    centres = np.array(list(peaks))
    sharpness = TUNING.sharpness / np.diff(centres).min(initial=np.inf) ** 2

    def share(peak: int) -> Callable[[float], np.ndarray]:
        """Split the integrand smoothly into parts with one peak each."""
        return lambda x: log_integrand(x) + log_softmax(-sharpness * (x - centres) ** 2)[peak]

    parts = [_integrate_peak(share(at), guide, *peak) for at, peak in enumerate(peaks.items())]
    log_values, errors, nodes, masses = zip(*parts, strict=True)
    shares = softmax(logsumexp(log_values, axis=1))
    masses = np.concatenate([part * share for part, share in zip(masses, shares, strict=True)])
    return Integral(logsumexp(log_values, axis=0), shares @ errors, np.concatenate(nodes), masses)


def _integrate_peak(
    log_integrand: Callable[[float], np.ndarray],
    guide: Callable[[float], float],
    centre: float,
    height: float,
) -> Integral:
    width = 2.0
    while width > 1e-10 and min(guide(centre - width), guide(centre + width)) < height - 4:
        width /= 2

    def term(u: float) -> np.ndarray:
        return log_integrand(centre + width * np.sinh(u)) + np.log(width * np.cosh(u))

    step = TUNING.first_step
    terms = {0.0: term(0.0)}
    for stride in step, -step:
        u = 0.0
        while terms[u].max() > max(map(np.max, terms.values())) - TUNING.negligible:
            u += stride
            terms[u] = term(u)

    log_values = logsumexp(list(terms.values()), axis=0, b=step)
    error = np.inf
    for _ in range(TUNING.most_halvings):
        step /= 2
        terms |= {u: term(u) for u in np.arange(min(terms) + step, max(terms), 2 * step)}
        previous = log_values
        log_values = logsumexp(list(terms.values()), axis=0, b=step)
        error = abs(logsumexp(log_values) - logsumexp(previous))
        if error < TUNING.tolerance:
            break
    masses = softmax(logsumexp(list(terms.values()), axis=1))
    return Integral(log_values, float(error), centre + width * np.sinh(list(terms)), masses)
