"""Anneal all the memberships at once, on a simpler problem than the search's x_ik.

With x_ik = f_ik − a_k, a symmetric rule predicts c + Σ_k w_k x_ik x_jk. If every pair counts once
and the weights are held during a sweep, a flip costs O(m) to score, from XᵀX and SX. That is cheap
enough for hundreds of sweeps in the time of one exact polish. The result is only a proposal: the
exact criterion polishes and judges it.
"""

from typing import NamedTuple

import numpy as np

from bayesclust.kernels import dot_kernel, uniform
from bayesclust.searching.compiled.state import State
from bayesclust.searching.compiled.tuning import TUNING

N_THRESHOLDS = 2048  # drawn once and reused, as a logarithm costs more than a flip's score


class Schedule(NamedTuple):
    n_sweeps: int
    first: float  # temperatures, in units of the score
    last: float
    sparsity: float  # from 0 to 1: how far heat is kept from pushing features to half the items


class _Factors(NamedTuple):
    """X, whose last column is the constant's, and its running sums."""

    x: np.ndarray  # items × parameters
    products: np.ndarray  # XᵀX
    pull: np.ndarray  # (SX)ᵀ
    shares: np.ndarray  # a, by feature
    weights: np.ndarray


@dot_kernel
def balanced_matrix(state: State) -> np.ndarray:
    """The prediction plus the weighted residuals, made symmetric. Call `exact_score` first.

    Fitting this with equal weights has the true gradient here, and the true curvature on average.
    """
    members = state.members
    n_items = state.members.shape[1]
    n_sides = len(state.degrees) // n_items
    matrix = np.zeros((n_items, n_items))
    predicted = np.empty(n_items)
    for item in range(n_items):
        row = matrix[item]
        for side in range(n_sides):
            slots = slice(side * n_items, (side + 1) * n_items)
            values = state.weighted_values[item, slots]
            for j in range(n_items):
                row[j] += values[j] / n_sides
            if len(state.weights):
                predicted[:] = state.parameters[0]
                for k in range(1, state.n_rows[0]):
                    weight = state.parameters[k]
                    has = members[k, item]
                    inside = members[k]
                    a = state.shares[state.kinds[k], side]
                    b = state.shares[state.kinds[k], 1 - side]
                    for j in range(n_items):
                        predicted[j] += weight * ((has - a) * inside[j] - b * has)
                counts = state.weights[item, slots]
                for j in range(n_items):
                    row[j] += (1 - counts[j]) * predicted[j] / n_sides
        row[item] = 0
    state.work[0] += n_items**2 * (2 + (len(state.weights) > 0) * state.n_rows[0] / 3)
    return matrix


@dot_kernel
def _refit(
    factors: _Factors, gram: np.ndarray, least_gain: float, n_rounds: int, n_kept: int
) -> None:
    """Gauss-Seidel steps on the weights. Only a kept one may vanish, as it needs no pull."""
    x, products, pull, shares, weights = factors
    n_items = len(x)
    m = len(shares)
    for k in range(m + 1):  # the moments go in the last row
        total = 0.0
        for i in range(n_items):
            total += pull[k, i] * x[i, k]
        gram[m + 1, k] = total / 2
        gram[m, k] = (products[m, k] ** 2 - products[k, k]) / 2
    for k in range(m):
        # Pairs leave out i = j, and there x² = slope · x + offset.
        slope = 1 - 2 * shares[k]
        offset = shares[k] * (1 - shares[k])
        centre = gram[m, k] / gram[m, m]
        gram[m + 1, k] -= centre * gram[m + 1, m]
        for j in range(m):
            a = shares[j]
            both = products[k, j]
            same = (1 - 2 * a) * (slope * both + offset * products[m, j])
            same += a * (1 - a) * products[k, k]
            gram[k, j] = (both * both - same) / 2 - centre * gram[m, j]
    for _ in range(n_rounds):
        for k in range(m):
            total = gram[m + 1, k]
            length = max(gram[k, k], 1e-3)
            for j in range(m):
                total -= gram[k, j] * weights[j]
            least = np.sqrt(least_gain / length) * (k >= n_kept)
            weights[k] = max(weights[k] + total / length, least)
    total = gram[m + 1, m]
    for k in range(m):
        total -= gram[m, k] * weights[k]
    weights[m] = total / gram[m, m]


@dot_kernel
def anneal(state: State, matrix: np.ndarray, schedule: Schedule) -> np.ndarray:
    """Return the members that the structure's own become by the Metropolis rule, while cooling."""
    m = state.n_rows[0] - 1
    n_items = len(matrix)
    members = state.members[1 : m + 1].copy()
    sizes = state.sizes[1 : m + 1].copy()
    x = np.ones((n_items, m + 1))
    products = np.zeros((m + 1, m + 1))
    pull = np.zeros((m + 1, n_items))
    shares = np.zeros(m)
    weights = np.zeros(m + 1)
    for k in range(m):
        shares[k] = (state.shares[state.kinds[k + 1], 0] + state.shares[state.kinds[k + 1], 1]) / 2
    for i in range(n_items):
        for k in range(m):
            x[i, k] = members[k, i] - shares[k]
        for k in range(m + 1):
            x_ik = x[i, k]
            for j in range(m + 1):
                products[k, j] += x_ik * x[i, j]
            for j in range(n_items):
                pull[k, j] += x_ik * matrix[i, j]
    factors = _Factors(x, products, pull, shares, weights)
    gram = np.zeros((m + 2, m + 1))
    per_sse = state.per_sse * len(state.degrees) / n_items
    costs = state.size_costs
    stop = state.stop
    n_kept = state.n_kept
    odds = np.zeros(n_items + 1)  # ln C(n, size)
    for size in range(1, n_items + 1):
        odds[size] = odds[size - 1] + np.log((n_items - size + 1) / size)
    thresholds = np.zeros(N_THRESHOLDS)
    for at in range(N_THRESHOLDS):
        thresholds[at] = -np.log(1 - uniform(state))
    wakes = np.zeros((n_items, m), np.int64)
    loads = np.zeros(m + 1)
    awake = np.zeros(m, np.int64)
    n_scored = n_flips = 0
    for sweep in range(schedule.n_sweeps):
        if stop[0]:
            break
        heat = schedule.first * (schedule.last / schedule.first) ** (sweep / schedule.n_sweeps)
        sparsity = schedule.sparsity * (heat - schedule.last)
        _refit(factors, gram, TUNING.least_gain * heat / per_sse, 1 if sweep else 30, n_kept)
        draw = int(N_THRESHOLDS * uniform(state))
        for i in range(n_items):
            n_awake = 0
            for k in range(n_kept, m):
                awake[n_awake] = k
                n_awake += wakes[i, k] <= sweep
            if not n_awake:
                continue
            n_scored += n_awake + 1
            diagonal = 0.0
            for j in range(m + 1):
                loads[j] = weights[j] * x[i, j]
                diagonal += loads[j] * x[i, j]
            for at in range(n_awake):
                k = awake[at]
                x_ik = x[i, k]
                weight = weights[k]
                sign = 1 - 2 * np.int64(members[k, i])
                residual = pull[k, i] + x_ik * diagonal
                for j in range(m + 1):
                    residual -= loads[j] * products[k, j]
                change = weight * (weight * (products[k, k] - x_ik * x_ik) - 2 * sign * residual)
                size = sizes[k]
                change = per_sse * change + costs[size + sign] - costs[size]
                change += sparsity * (odds[size + sign] - odds[size])
                draw += 1
                if change >= heat * thresholds[draw & (N_THRESHOLDS - 1)]:
                    nap = 2 * (change / heat - TUNING.firm)
                    wakes[i, k] = sweep + int(min(nap, TUNING.longest_nap))
                    continue
                n_flips += 1
                for j in range(m + 1):
                    products[k, j] += sign * x[i, j]
                products[k, k] += sign * x_ik + 1
                for j in range(m + 1):
                    products[j, k] = products[k, j]
                for j in range(n_items):
                    pull[k, j] += sign * matrix[i, j]
                x[i, k] = x_ik + sign
                sizes[k] = size + sign
                members[k, i] = sign > 0
                diagonal += weight * (2 * x_ik * sign + 1)
                loads[k] += sign * weight
    state.work[0] += n_items**2 * m / 3 + n_scored * (20 + m / 2) + n_flips * (3 * m + n_items / 2)
    state.work[0] += schedule.n_sweeps * m * (2 * n_items + 4 * m)
    return members
