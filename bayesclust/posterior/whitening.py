"""Coordinates in which a posterior is near a standard normal."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize


def from_softplus(positive: np.ndarray) -> np.ndarray:
    """Where softplus is just above these values, which may be zero."""
    positive = positive + 1e-3
    return positive + np.log(-np.expm1(-positive))


def mode_and_root(density: Callable, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mode, and a root of the covariance there. `density` gives the log, and its gradient."""

    def falling(raw: np.ndarray) -> tuple[float, np.ndarray]:
        value, slopes, *_ = density(raw)
        return -value, -slopes

    mode = minimize(falling, start, jac=True, method="L-BFGS-B").x
    steps = 1e-3 * np.eye(len(start))
    rises = np.array([falling(mode + step)[1] - falling(mode - step)[1] for step in steps])
    curvatures, axes = np.linalg.eigh((rises + rises.T) / 4e-3)
    return mode, axes / np.sqrt(np.maximum(curvatures, 1e-4)) @ axes.T
