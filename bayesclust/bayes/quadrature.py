"""Integrate a peaked function over the real line, on the log scale, however narrow its peak.

The substitution x = centre + width · sinh(u) puts nodes densely on the peak and thinly on the
tails, where the trapezoid rule converges exponentially. The step is halved until the result
stands still, and the last change is the stated error.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, softmax

TOLERANCE = 2e-4
NEGLIGIBLE = 20.0  # nats below the peak
FIRST_STEP, MOST_HALVINGS = 0.5, 8


class Integral(NamedTuple):
    log_values: np.ndarray  # one for each of the integrand's replicates
    error: float
    nodes: np.ndarray
    masses: np.ndarray  # each node's share of the integral


def find_peak(guide: Callable[[float], float], low: float, high: float) -> tuple[float, float]:
    """The place and the height of the guide's maximum."""
    grid = np.linspace(low, high, 25)
    best = int(np.argmax([guide(x) for x in grid]))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    peak = minimize_scalar(lambda x: -guide(x), bounds=bounds, options={"xatol": 1e-9})
    return float(peak.x), float(-peak.fun)


def integrate(
    log_integrand: Callable[[float], np.ndarray],
    guide: Callable[[float], float],
    low: float,
    high: float,
) -> Integral:
    """`guide` is a cheap, rough log integrand, whose peak is sought between `low` and `high`."""
    centre, height = find_peak(guide, low, high)
    width = 2.0
    while width > 1e-10 and min(guide(centre - width), guide(centre + width)) < height - 4:
        width /= 2

    def term(u: float) -> np.ndarray:
        return log_integrand(centre + width * np.sinh(u)) + np.log(width * np.cosh(u))

    step, terms = FIRST_STEP, {0.0: term(0.0)}
    for stride in step, -step:
        u = 0.0
        while terms[u].max() > max(map(np.max, terms.values())) - NEGLIGIBLE:
            u += stride
            terms[u] = term(u)

    log_values, error = logsumexp(list(terms.values()), axis=0, b=step), np.inf
    for _ in range(MOST_HALVINGS):
        step /= 2
        terms |= {u: term(u) for u in np.arange(min(terms) + step, max(terms), 2 * step)}
        previous, log_values = log_values, logsumexp(list(terms.values()), axis=0, b=step)
        if (error := abs(logsumexp(log_values) - logsumexp(previous))) < TOLERANCE:
            break
    masses = softmax(logsumexp(list(terms.values()), axis=1))
    return Integral(log_values, float(error), centre + width * np.sinh(list(terms)), masses)
