"""Compiled kernels that weigh a structure, with its weights all but integrated out.

Given the features, ρ and σ, the p weights are a Gaussian truncated to positive values. They are
proposed one at a time, each from its truncated conditional. The posterior over that proposal is

    2^p · Z_normal · Π_k Φ(mean_k / sd_k)

so that is what a move compares. Unlike drawing all the weights and hoping that they are positive,
this also works where the data say little.

A `replica` owns the slots that hold features. A `row` says which of them a structure uses, with its
ρ and σ: it is the replica's own, or that of the structure on trial.

This restates the contrast rule and its exact evidence. The tests check both against enumeration.
"""

import math

import numpy as np

from bayesclust.kernels import dot_kernel, kernel, uniform
from bayesclust.structures.state import CONSTANT, State


@kernel
def measure(state: State, replica: int, slot: int, order: np.ndarray, n_features: int) -> None:
    """Put `pattern` in a slot, and sum it against the data, the constant and order[:n_features].

    P and S are the product and the sum of a pair's memberships: see `Replicas`.
    """
    members = state.members[replica]
    gram = state.gram[replica]
    neighbours = state.neighbours[replica]
    items = state.items
    n_items = len(items)

    size = 0
    for i in range(n_items):
        members[slot, i] = state.pattern[i]
        items[size] = i  # the next item overwrites this one, unless it is a member
        size += state.pattern[i]
    state.sizes[replica, slot] = size

    # Against the data
    product_moment = 0.0
    sum_moment = 0.0
    for member in range(size):
        sum_moment += state.row_sums[items[member]]
        for earlier in range(member):
            product_moment += state.weighted_values[items[member], items[earlier]]
    state.moments[replica, slot, 0] = product_moment
    state.moments[replica, slot, 1] = sum_moment

    # Against the constant
    is_weighted = len(state.weights) > 0
    degree = size * (n_items - 1.0)
    if is_weighted:
        degree = 0.0
        for j in range(n_items):
            neighbours[slot, j] = 0
        for member in range(size):
            degree += state.degrees[items[member]]
            for j in range(n_items):
                neighbours[slot, j] += state.weights[items[member], j]

    # Against each feature k: P·P_k, P·S_k, S·P_k and S·S_k
    for position in range(n_features):
        k = order[position]
        if is_weighted:
            product_product = product_sum = sum_product = sum_sum = 0.0
            for member in range(size):
                i = items[member]
                sum_sum += neighbours[k, i]
                if members[k, i]:
                    sum_sum += state.degrees[i]
                    product_sum += neighbours[slot, i]
                    sum_product += neighbours[k, i]
                    for earlier in range(member):
                        j = items[earlier]
                        product_product += members[k, j] * state.weights[i, j]
        else:  # every pair counts once, so the sizes and the overlap are enough
            other_size = state.sizes[replica, k]
            overlap = 0
            for member in range(size):
                overlap += members[k, items[member]]
            product_product = overlap * (overlap - 1) / 2
            product_sum = overlap * (size - 1.0)
            sum_product = overlap * (other_size - 1.0)
            sum_sum = overlap * (n_items - 2.0) + size * other_size
        gram[slot, k, 0] = gram[k, slot, 0] = product_product
        gram[slot, k, 1] = product_sum
        gram[k, slot, 1] = sum_product
        gram[slot, k, 2] = gram[k, slot, 2] = sum_sum
    gram[CONSTANT, slot, 0] = gram[slot, slot, 0]
    gram[CONSTANT, slot, 1] = degree


@kernel
def set_shares(state: State, replica: int, row: int) -> None:
    """Fill `shares` with a = (1 − ρ)/2 for each of the row's features, and 0 for the constant."""
    n_features = state.n_features[row]
    rho = state.fixed_rho
    if math.isnan(rho):
        rho = 1 / (1 + math.exp(-state.logit_rho[row]))
    for k in range(n_features):
        if state.is_mixed:
            state.shares[k] = state.kinds[replica, state.order[row, k]] / 2
        else:
            state.shares[k] = (1 - rho) / 2
    state.shares[n_features] = 0


@kernel
def _normal_equations(state: State, replica: int, row: int, precision: float) -> None:
    """Fill the lower triangle of `root` with G and then XᵀVy, times the precision."""
    n_features = state.n_features[row]
    root = state.root
    order = state.order[row]
    shares = state.shares
    gram = state.gram[replica]
    moments = state.moments[replica]
    set_shares(state, replica, row)
    for i in range(n_features + 1):
        # Unsigned, so that Numba does not test for a negative index.
        slot = np.uint64(order[i] if i < n_features else CONSTANT)
        share = shares[i]
        for j in range(i + 1):
            other = np.uint64(order[j] if j < n_features else CONSTANT)
            with_product = gram[slot, other, 0] - share * gram[other, slot, 1]
            with_sum = gram[slot, other, 1] - share * gram[slot, other, 2]
            root[i, j] = precision * (with_product - shares[j] * with_sum)
        root[n_features + 1, i] = precision * (moments[slot, 0] - share * moments[slot, 1])


@kernel
def log_likelihood(state: State, replica: int) -> float:
    """−SSE/(2σ²) − N ln σ."""
    n_parameters = state.n_features[replica] + 1
    root = state.root
    parameters = state.parameters[replica]
    precision = math.exp(-2 * state.log_sigma[replica])
    _normal_equations(state, replica, replica, precision)
    total = -precision * state.squares / 2 - state.n_pairs * state.log_sigma[replica]
    for i in range(n_parameters):
        pull = root[n_parameters, i] - root[i, i] * parameters[i] / 2
        for j in range(i):
            pull -= root[i, j] * parameters[j]
        total += parameters[i] * pull
    return total


@dot_kernel
def log_normal_evidence(state: State, replica: int, row: int, beta: float) -> float:
    """ln(2^p Z_normal) under the likelihood to the power β, for a replica or its trial row.

    Leaves L and L⁻¹b in `root`, where LLᵀ is the weights' precision and b its pull.
    """
    n_parameters = state.n_features[row] + 1
    root = state.root
    precision = beta * math.exp(-2 * state.log_sigma[row])
    _normal_equations(state, replica, row, precision)
    total = -precision * state.squares / 2 - beta * state.n_pairs * state.log_sigma[row]
    occam_factor = 1.0  # a product, to spare a logarithm for each parameter
    for j in range(n_parameters):
        scale = state.weight_scale if j < n_parameters - 1 else state.constant_scale
        pivot = root[j, j]
        for k in range(j):
            pivot -= root[j, k] * root[j, k]
        root[j, j] = math.sqrt(max(pivot, 0.0) + 1 / (scale * scale))
        inverse = 1 / root[j, j]
        for i in range(j + 1, n_parameters + 1):
            entry = root[i, j]
            for k in range(j):
                entry -= root[i, k] * root[j, k]
            root[i, j] = entry * inverse
        total += root[n_parameters, j] * root[n_parameters, j] / 2
        occam_factor *= 2 * inverse / scale
        if occam_factor < 1e-200:  # before it underflows
            total += math.log(occam_factor)
            occam_factor = 1.0
    return total + math.log(occam_factor)


@kernel
def normal(state: State) -> float:
    """A standard normal draw, by the Box-Muller transform."""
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
def log_positive(state: State, row: int, draw_weights: bool) -> float:
    """ln Π Φ along the row's weights, or along new ones. Call `log_normal_evidence` first."""
    n_parameters = state.n_features[row] + 1
    root = state.root
    parameters = state.parameters[row]
    total = 0.0
    for k in range(n_parameters - 1, -1, -1):
        bound = -root[n_parameters, k]  # where weight k is zero, in SDs from its conditional mean
        for j in range(k + 1, n_parameters):
            bound += root[j, k] * parameters[j]
        if bound > 30:  # erfc is about to underflow
            total += math.log((1 - bound**-2) / (bound * math.sqrt(2 * math.pi))) - bound**2 / 2
        elif bound > -7:  # below that, Φ is 1 to twelve places
            total += math.log(math.erfc(bound / math.sqrt(2)) / 2)
        if draw_weights:
            parameters[k] = _normal_excess(state, bound) / root[k, k]
    return total
