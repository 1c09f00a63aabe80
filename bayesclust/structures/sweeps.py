"""Compiled sweeps over all the memberships, with the weights held.

A flip then changes one item's pairs and nothing else, and costs a few products where a move in
`moves` costs a Cholesky factor. So a structure rearranges its members a hundred times sooner.

With the centred memberships x_ik = f_ik − a_k, the prediction is a level plus Σ_k w_k x_ik x_jk.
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
    """For each item, offer a flip in each feature, and then in each with one other.

    A step t in w_k x_ik gains t (pull_k − t curvature_k / 2) in −SSE/2. It is one function, with
    local names, since each array that is passed on or read from the state counts a reference.
    """
    n_features = state.n_features[replica]
    n_kept = state.n_kept
    if state.n_candidates or n_features == n_kept:
        return
    n_open = n_features - n_kept
    n_turns = 2 * n_open if n_open > 1 else n_open

    order = state.order[replica]
    members = state.members[replica]
    sizes = state.sizes[replica]
    weights = state.parameters[replica]
    shares = state.shares
    size_priors = state.size_priors
    weighted_values = state.weighted_values
    pair_weights = state.weights
    bits = state.random_bits[0]
    precision = beta * math.exp(-2 * state.log_sigma[replica])

    n_items = members.shape[1]
    width = (n_items + LANES - 1) // LANES * LANES
    centred = np.zeros((n_features, width))
    row = np.zeros(width)  # for one item's pairs: predictions, residuals, or changes in them
    row_weights = np.zeros(width)
    pulls = np.empty(n_features)
    curvatures = np.empty(n_features)
    is_changed = np.zeros(n_features, np.bool_)

    set_shares(state, replica, replica)
    level = weights[n_features]
    for k in range(n_features):
        level -= shares[k] ** 2 * weights[k]
        for j in range(n_items):
            centred[k, j] = members[order[k], j] - shares[k]

    for i in range(n_items):
        # The weighted residuals of this item's pairs, and how each feature bears on them
        for j in range(width):
            row[j] = level
        for k in range(n_features):
            load = weights[k] * centred[k, i]
            for j in range(width):
                row[j] += load * centred[k, j]
        for j in range(n_items):
            if len(pair_weights):
                row_weights[j] = pair_weights[i, j]
            else:
                row_weights[j] = j != i
            row[j] = weighted_values[i, j] - row_weights[j] * row[j]
        for k in range(n_features):
            pull = 0.0
            curvature = 0.0
            for j in range(width):
                pull += row[j] * centred[k, j]
                curvature += row_weights[j] * centred[k, j] * centred[k, j]
            pulls[k] = pull
            curvatures[k] = curvature

        bits, chance = next_uniform(bits)
        offset = 1 + int(chance * (n_open - 1))  # from each feature to its partner
        for turn in range(n_turns):
            # Propose a flip in feature k
            k = n_kept + (turn if turn < n_open else turn - n_open)
            sign = -1 if centred[k, i] > 0 else 1
            step = sign * weights[k]
            size = sizes[order[k]]
            gain = step * (pulls[k] - step * curvatures[k] / 2)
            log_ratio = size_priors[size + sign] - size_priors[size]

            # In the second pass, flip its partner too
            partner = k
            partner_sign = 0
            partner_step = 0.0
            if turn >= n_open:
                partner = k + offset
                if partner >= n_features:
                    partner -= n_open
                partner_sign = -1 if centred[partner, i] > 0 else 1
                size = sizes[order[partner]]
                coupling = 0.0
                for j in range(width):
                    coupling += row_weights[j] * centred[k, j] * centred[partner, j]
                partner_step = partner_sign * weights[partner]
                gain += partner_step * (pulls[partner] - partner_step * curvatures[partner] / 2)
                gain -= step * partner_step * coupling
                log_ratio += size_priors[size + partner_sign] - size_priors[size]

            bits, chance = next_uniform(bits)
            if not _accepts(log_ratio + precision * gain, chance):
                continue

            # Make the flips, and bring the pulls up to date
            for j in range(width):
                change = step * centred[k, j] + partner_step * centred[partner, j]
                row[j] = row_weights[j] * change
            for feature in range(n_features):
                pull = 0.0
                for j in range(width):
                    pull += row[j] * centred[feature, j]
                pulls[feature] -= pull
            for feature, flip in ((k, sign), (partner, partner_sign)):
                if flip:
                    is_member = flip > 0
                    members[order[feature], i] = is_member
                    centred[feature, i] = is_member - shares[feature]
                    sizes[order[feature]] += flip
                    is_changed[feature] = True

    state.random_bits[0] = bits
    for k in range(n_features):
        if is_changed[k]:
            for j in range(n_items):
                state.pattern[j] = members[order[k], j]
            measure(state, replica, order[k], order, n_features)
