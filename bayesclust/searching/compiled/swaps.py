"""One Schur complement estimates every addition of a candidate, and every swap, at once.

It ignores that other weights may not fall below zero, so the best are then scored exactly.
"""

import math

import numpy as np

from bayesclust.kernels import dot_kernel
from bayesclust.searching.compiled.state import State
from bayesclust.searching.compiled.tuning import TUNING


@dot_kernel
def estimate_changes(
    state: State,
    products: np.ndarray,
    squares: np.ndarray,
    moments: np.ndarray,
    inverse: np.ndarray,
    swapping: bool,
    needs_weight: bool,
    changes: np.ndarray,
) -> None:
    """Fill `changes`. `inverse` is G⁻¹ among the rows that have weight, and zero elsewhere."""
    n_rows, n_candidates = products.shape
    weights = state.parameters
    per_sse = state.per_sse
    per_log_det = state.per_log_det
    leverage = np.zeros((n_rows, n_candidates))
    novelty = squares.copy()  # of each candidate's column, outside the rows' span
    pull = moments.copy()  # of the residuals on it
    for k in range(n_rows):
        for j in range(n_rows):
            for c in range(n_candidates):
                leverage[k, c] += inverse[k, j] * products[j, c]
        for c in range(n_candidates):
            novelty[c] -= leverage[k, c] * products[k, c]
            pull[c] -= weights[k] * products[k, c]
    for swapped in range(len(changes)):
        k = (1 + state.n_kept + swapped) * swapping
        precision = 1 / inverse[k, k] if swapping and weights[k] > 0 else 0.0
        loss = per_sse * weights[k] ** 2 * precision - per_log_det * math.log(precision or 1.0)
        for c in range(n_candidates):
            length = novelty[c] + leverage[k, c] ** 2 * precision
            moment = max(pull[c] + leverage[k, c] * weights[k] * precision, 0.0)
            change = loss - per_sse * moment**2 / length
            changes[swapped, c] = np.inf
            is_new = length > TUNING.rank_tolerance * max(squares[c], 1.0)
            # Most swaps would not help whatever their logarithm, which is at least 1 − 1/x.
            may_help = not swapping or change + per_log_det * (1 - 1 / length) < 0
            if is_new and may_help and (moment > 0 or not needs_weight):
                changes[swapped, c] = change + per_log_det * math.log(length)
    state.work[0] += TUNING.work_per_estimate * n_rows * n_candidates
