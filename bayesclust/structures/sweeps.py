"""Compiled sweeps over all the memberships, with the weights held.

A flip then changes one item's pairs and nothing else, and costs a few products where a move in
`moves` costs a Cholesky factor. So a structure rearranges its members a hundred times sooner.

With x_ik = f_ik − a_k, the prediction is a level plus Σ_k w_k x_ik x_jk.
"""

import math

import numpy as np
from numba import njit

from bayesclust.kernels import dot_kernel, next_uniform
from bayesclust.structures.state import State
from bayesclust.structures.weights import measure, set_shares

LANES = 16  # rows are padded to a multiple of this, or the loops over them end in slow remainders


@njit(inline="always")
def _accepts(log_ratio: float, chance: float) -> bool:
    """The polynomial is below exp(−log_ratio), and spares most exponentials."""
    return log_ratio >= 0 or (
        chance * (1 - log_ratio + log_ratio**2 / 2) < 1 and chance < math.exp(log_ratio)
    )


@dot_kernel
def sweep(state: State, replica: int, beta: float) -> None:
    """For each item, offer a flip in each feature, and then in each with one other."""
    m, order, members = state.n_features[replica], state.order[replica], state.members[replica]
    first = state.n_kept
    if state.n_candidates or m == first:
        return
    n_open = m - first
    n_items, weights, shares = members.shape[1], state.parameters[replica], state.shares
    precision, priors = beta * math.exp(-2 * state.log_sigma[replica]), state.size_priors
    width, level, sizes = -(-n_items // LANES) * LANES, weights[m], state.sizes[replica]
    x, row, v = np.zeros((m, width)), np.zeros(width), np.zeros(width)
    pulls, curvatures, is_changed = np.empty(m), np.empty(m), np.zeros(m, np.bool_)
    # Local names, as each use of a field of the state counts a reference, atomically.
    values, counts, bits = state.weighted_values, state.weights, state.random_bits[0]
    set_shares(state, replica, replica)
    for k in range(m):
        level -= shares[k] ** 2 * weights[k]
        for j in range(n_items):
            x[k, j] = members[order[k], j] - shares[k]
    for i in range(n_items):
        for j in range(width):
            row[j] = level
        for k in range(m):
            load = weights[k] * x[k, i]
            for j in range(width):
                row[j] += load * x[k, j]
        for j in range(n_items):
            v[j] = counts[i, j] if len(counts) else 1.0 * (j != i)
            row[j] = values[i, j] - v[j] * row[j]
        for k in range(m):
            pull = curvature = 0.0
            for j in range(width):
                pull += row[j] * x[k, j]
                curvature += v[j] * x[k, j] * x[k, j]
            pulls[k], curvatures[k] = pull, curvature

        bits, chance = next_uniform(bits)
        offset = 1 + int(chance * (n_open - 1))
        for turn in range(2 * n_open if n_open > 1 else n_open):
            k = other = first + (turn if turn < n_open else turn - n_open)
            sign, other_sign = -1 if x[k, i] > 0 else 1, 0
            step, size = sign * weights[k], sizes[order[k]]
            gain, other_step = step * (pulls[k] - step * curvatures[k] / 2), 0.0
            log_ratio = priors[size + sign] - priors[size]
            if turn >= n_open:
                other = k + offset - n_open * (k + offset >= m)
                other_sign, size, both = -1 if x[other, i] > 0 else 1, sizes[order[other]], 0.0
                for j in range(width):
                    both += v[j] * x[k, j] * x[other, j]
                other_step = other_sign * weights[other]
                gain += other_step * (pulls[other] - other_step * curvatures[other] / 2)
                gain -= step * other_step * both
                log_ratio += priors[size + other_sign] - priors[size]
            bits, chance = next_uniform(bits)
            if not _accepts(log_ratio + precision * gain, chance):
                continue
            for j in range(width):
                row[j] = v[j] * (step * x[k, j] + other_step * x[other, j])
            for each in range(m):
                pull = 0.0
                for j in range(width):
                    pull += row[j] * x[each, j]
                pulls[each] -= pull
            for each, own in ((k, sign), (other, other_sign)):
                if own:
                    x[each, i], is_changed[each] = (own > 0) - shares[each], True
                    sizes[order[each]] += own
                    members[order[each], i] = own > 0
    state.random_bits[0] = bits
    for k in range(m):
        if is_changed[k]:
            for j in range(n_items):
                state.pattern[j] = members[order[k], j]
            measure(state, replica, order[k], order, m)
