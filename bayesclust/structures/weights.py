"""Compiled kernels that weigh a structure, with its weights all but integrated out.

Given the features, ρ and σ, the weights are a Gaussian truncated to positive values. They are
proposed one at a time, each from its truncated conditional. The posterior over that proposal is

    2^p · Z_normal · Π_k Φ(mean_k / sd_k)

so that is what a move compares. Unlike drawing all the weights and hoping that they are positive,
this also works where the data say little.

This restates `models.rules.contrast` and `bayes.evidence.exact`; the tests check both.
"""

import math

import numpy as np

from bayesclust.kernels import dot_kernel, kernel, uniform
from bayesclust.structures.state import CONSTANT, State


@kernel
def measure(state: State, replica: int, slot: int, order: np.ndarray, n_features: int) -> None:
    """Put `pattern` in a slot, and sum it against the data, the constant and order[:n_features]."""
    members, gram, items = state.members[replica], state.gram[replica], state.items
    neighbours, n_items, size = state.neighbours[replica], len(items), 0
    for i in range(n_items):
        members[slot, i] = state.pattern[i]
        items[size] = i
        size += state.pattern[i]
    state.sizes[replica, slot] = size
    within = touching = 0.0
    for at in range(size):
        touching += state.row_sums[items[at]]
        for other in range(at):
            within += state.weighted_values[items[at], items[other]]
    state.moments[replica, slot, 0], state.moments[replica, slot, 1] = within, touching

    is_weighted, degree = len(state.weights) > 0, size * (n_items - 1.0)
    if is_weighted:
        degree = 0.0
        for j in range(n_items):
            neighbours[slot, j] = 0
        for at in range(size):
            degree += state.degrees[items[at]]
            for j in range(n_items):
                neighbours[slot, j] += state.weights[items[at], j]
    for position in range(n_features):
        k = order[position]
        if is_weighted:
            products = own = others = sums = 0.0
            for at in range(size):
                i = items[at]
                sums += neighbours[k, i]
                if members[k, i]:
                    sums += state.degrees[i]
                    own, others = own + neighbours[slot, i], others + neighbours[k, i]
                    for other in range(at):
                        products += members[k, items[other]] * state.weights[i, items[other]]
        else:
            overlap, other_size = 0, state.sizes[replica, k]
            for at in range(size):
                overlap += members[k, items[at]]
            products = overlap * (overlap - 1) / 2
            own, others = overlap * (size - 1.0), overlap * (other_size - 1.0)
            sums = overlap * (n_items - 2.0) + size * other_size
        gram[slot, k, 0] = gram[k, slot, 0] = products
        gram[slot, k, 1], gram[k, slot, 1] = own, others
        gram[slot, k, 2] = gram[k, slot, 2] = sums
    gram[CONSTANT, slot, 0], gram[CONSTANT, slot, 1] = gram[slot, slot, 0], degree


@kernel
def set_shares(state: State, replica: int, row: int) -> None:
    m, rho = state.n_features[row], state.fixed_rho
    if math.isnan(rho):
        rho = 1 / (1 + math.exp(-state.logit_rho[row]))
    for k in range(m):
        own = state.kinds[replica, state.order[row, k]] if state.is_mixed else 1 - rho
        state.shares[k] = own / 2
    state.shares[m] = 0


@kernel
def _normal_equations(state: State, replica: int, row: int, precision: float) -> None:
    """Fill the lower triangle of `root` with G and then XᵀVy, times the precision."""
    m, root, order, shares = state.n_features[row], state.root, state.order[row], state.shares
    gram, moments = state.gram[replica], state.moments[replica]
    set_shares(state, replica, row)
    for i in range(m + 1):
        slot, a = np.uint64(order[i] if i < m else CONSTANT), shares[i]
        for j in range(i + 1):
            other = np.uint64(order[j] if j < m else CONSTANT)
            part = shares[j] * (gram[slot, other, 1] - a * gram[slot, other, 2])
            root[i, j] = precision * (gram[slot, other, 0] - a * gram[other, slot, 1] - part)
        root[m + 1, i] = precision * (moments[slot, 0] - a * moments[slot, 1])


@kernel
def log_likelihood(state: State, replica: int) -> float:
    """−SSE/(2σ²) − N ln σ."""
    p, root, parameters = state.n_features[replica] + 1, state.root, state.parameters[replica]
    precision = math.exp(-2 * state.log_sigma[replica])
    _normal_equations(state, replica, replica, precision)
    total = -precision * state.squares / 2 - state.n_pairs * state.log_sigma[replica]
    for i in range(p):
        pull = root[p, i] - root[i, i] * parameters[i] / 2
        for j in range(i):
            pull -= root[i, j] * parameters[j]
        total += parameters[i] * pull
    return total


@dot_kernel
def log_normal_evidence(state: State, replica: int, row: int, beta: float) -> float:
    """ln(2^p Z_normal) under the likelihood to the power β, for a replica or its trial row.

    Leaves L and L⁻¹b in `root`, where LLᵀ is the weights' precision and b its pull.
    """
    p, root = state.n_features[row] + 1, state.root
    precision = beta * math.exp(-2 * state.log_sigma[row])
    _normal_equations(state, replica, row, precision)
    total = -precision * state.squares / 2 - beta * state.n_pairs * state.log_sigma[row]
    occam = 1.0
    for j in range(p):
        scale = state.weight_scale if j < p - 1 else state.constant_scale
        pivot = root[j, j]
        for k in range(j):
            pivot -= root[j, k] * root[j, k]
        root[j, j] = math.sqrt(max(pivot, 0.0) + 1 / (scale * scale))
        inverse = 1 / root[j, j]
        for i in range(j + 1, p + 1):
            entry = root[i, j]
            for k in range(j):
                entry -= root[i, k] * root[j, k]
            root[i, j] = entry * inverse
        total += root[p, j] * root[p, j] / 2
        occam *= 2 * inverse / scale
        if occam < 1e-200:
            total, occam = total + math.log(occam), 1.0
    return total + math.log(occam)


@kernel
def normal(state: State) -> float:
    radius = math.sqrt(-2 * math.log(1 - uniform(state)))
    return radius * math.cos(2 * math.pi * uniform(state))


@kernel
def _normal_excess(state: State, bound: float) -> float:
    """How far above the bound a standard normal falls, given that it does (Robert 1995)."""
    while bound < 0:
        excess = normal(state) - bound
        if excess > 0:
            return excess
    rate = (bound + math.sqrt(bound * bound + 4)) / 2
    while True:
        excess = -math.log(1 - uniform(state)) / rate
        if uniform(state) < math.exp(-((bound + excess - rate) ** 2) / 2):
            return excess


@kernel
def log_positive(state: State, row: int, draw: bool) -> float:
    """ln Π Φ along the row's weights, or along new ones. Call `log_normal_evidence` first."""
    p, root, parameters = state.n_features[row] + 1, state.root, state.parameters[row]
    total = 0.0
    for k in range(p - 1, -1, -1):
        bound = -root[p, k]
        for j in range(k + 1, p):
            bound += root[j, k] * parameters[j]
        if bound > 30:  # erfc is about to underflow
            total += math.log((1 - bound**-2) / (bound * math.sqrt(2 * math.pi))) - bound**2 / 2
        elif bound > -7:
            total += math.log(math.erfc(bound / math.sqrt(2)) / 2)
        if draw:
            parameters[k] = _normal_excess(state, bound) / root[k, k]
    return total
