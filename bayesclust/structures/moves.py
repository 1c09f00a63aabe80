"""Compiled Metropolis-Hastings moves, and the swaps between temperatures.

Each proposal changes the trial row, and returns ln of its prior ratio times its proposal ratio.
−∞ refuses it outright.
"""

import math

import numpy as np

from bayesclust.kernels import ZERO, copy, kernel, uniform
from bayesclust.structures.state import N_SPARE, State
from bayesclust.structures.sweeps import sweep
from bayesclust.structures.tuning import TUNING
from bayesclust.structures.weights import (
    log_likelihood,
    log_normal_evidence,
    log_positive,
    measure,
    normal,
)

# The upper ends of each move's share of the unit interval.
BIRTH, DEATH, REPLACE, FLIP, COMPLEMENT, TWO_COMPLEMENTS, CROSS = np.cumsum(TUNING.move_shares)

# These are NumPy's scalars, since Numba compiles a kernel again for each literal passed to it.
TRIAL = ZERO - 1  # the row of the structure on trial
FIRST_SPARE = ZERO
SECOND_SPARE = ZERO + 1
KEEP_WEIGHTS = np.False_
DRAW_WEIGHTS = np.True_


@kernel
def _below(state: State, limit: int) -> int:
    """A uniform draw from 0 to limit − 1."""
    return int(uniform(state) * limit)


@kernel
def _coin(state: State) -> int:
    return int(uniform(state) * 2)


@kernel
def _bisect(values: np.ndarray, value: float) -> int:
    """The position of the last value that is at most this one; 0 if there is none."""
    low = 0
    high = len(values)
    while high - low > 1:
        middle = (low + high) // 2
        if values[middle] <= value:
            low = middle
        else:
            high = middle
    return low


@kernel
def _draw_feature(state: State) -> None:
    """Fill `pattern` from the library, or from the prior."""
    pattern = state.pattern
    n_items = len(pattern)
    if state.n_candidates or (len(state.keys) and uniform(state) >= TUNING.prior_share):
        copy(state.entries[_bisect(state.cumulative, uniform(state))], pattern)
    else:
        n_wanted = 2 + _below(state, n_items - 2)
        for i in range(n_items):
            pattern[i] = uniform(state) * (n_items - i) < n_wanted
            n_wanted -= pattern[i]


@kernel
def _log_favour(state: State, members: np.ndarray, n_besides: int) -> float:
    """ln of how much likelier `_draw_feature` makes a feature than the prior does.

    `n_besides` counts the structure's other features, since no candidate is held twice.
    """
    key = ZERO
    size = ZERO
    for i in range(len(members)):
        key ^= members[i] * state.item_keys[i]
        size += members[i]
    log_prior = state.size_priors[size]
    if log_prior == -np.inf:
        return np.inf
    if not len(state.keys):
        return 0.0
    entry = _bisect(state.keys, key)
    if state.keys[entry] != key:
        return math.log(TUNING.prior_share)
    chance = state.cumulative[entry + 1] - state.cumulative[entry]
    if state.n_candidates:
        return math.log(chance * (state.n_candidates + state.n_kept - n_besides))
    share = TUNING.prior_share
    return math.log(share * math.exp(log_prior) + (1 - share) * chance) - log_prior


@kernel
def _is_taken(state: State, replica: int, except_position: int) -> bool:
    """Whether `pattern` is a candidate that the trial holds, at any position but this one."""
    if not state.n_candidates:
        return False
    for position in range(state.n_features[TRIAL]):
        if position == except_position:
            continue
        members = state.members[replica, state.order[TRIAL, position]]
        is_same = True
        for i in range(len(members)):
            is_same &= members[i] == state.pattern[i]
        if is_same:
            return True
    return False


@kernel
def _rewrite(state: State, replica: int, position: int, spare: int) -> float:
    """Give the trial's feature at this position the members in `pattern`, and either kind."""
    order = state.order[TRIAL]
    n_features = state.n_features[TRIAL]
    old_slot = order[position]
    new_slot = order[n_features + spare]
    order[position] = new_slot
    order[n_features + spare] = old_slot
    measure(state, replica, new_slot, order, n_features)
    state.kinds[replica, new_slot] = _coin(state)
    sizes = state.sizes[replica]
    return state.size_priors[sizes[new_slot]] - state.size_priors[sizes[old_slot]]


@kernel
def _propose_features(state: State, replica: int, move: float) -> float:
    """`move` is a uniform draw below `CROSS`, which chooses what to do."""
    order = state.order[TRIAL]
    n_features = state.n_features[TRIAL]
    members = state.members[replica]
    pattern = state.pattern
    n_items = len(pattern)
    n_kept = state.n_kept

    # A new kind for a named feature, whose members are fixed
    if state.is_mixed and (n_kept or state.n_candidates) and uniform(state) < TUNING.kind_share:
        n_named = n_features if state.n_candidates else n_kept
        if n_named == 0:
            return -np.inf
        position = _below(state, n_named)
        copy(members[order[position]], pattern)
        return _rewrite(state, replica, position, FIRST_SPARE)

    # One more feature
    if move < BIRTH:
        if n_features == state.most_features:
            return -np.inf
        _draw_feature(state)
        if _is_taken(state, replica, n_features):
            return -np.inf
        new_slot = order[n_features]
        measure(state, replica, new_slot, order, n_features + 1)
        state.kinds[replica, new_slot] = _coin(state)
        position = n_kept + _below(state, n_features + 1 - n_kept)
        order[n_features] = order[position]
        order[position] = new_slot
        state.n_features[TRIAL] = n_features + 1
        return -_log_favour(state, pattern, n_features)

    # The other moves act on a feature that is not kept.
    if n_features == n_kept:
        return -np.inf
    position = n_kept + _below(state, n_features - n_kept)
    old_slot = order[position]
    old_members = members[old_slot]
    n_others = n_features - 1

    if move < DEATH:
        order[position] = order[n_others]
        order[n_others] = old_slot
        state.n_features[TRIAL] = n_others
        return _log_favour(state, old_members, n_others)

    if move < REPLACE or state.n_candidates:
        _draw_feature(state)
        if _is_taken(state, replica, position):
            return -np.inf
        _rewrite(state, replica, position, FIRST_SPARE)
        return _log_favour(state, old_members, n_others) - _log_favour(state, pattern, n_others)

    # The rest change its members, and each is its own inverse.
    copy(old_members, pattern)
    item = _below(state, n_items)
    partner = _below(state, n_features)
    if move < FLIP:
        if uniform(state) < 0.5 or not state.is_mixed:  # or else only the kind changes
            pattern[item] ^= 1
    elif move < TWO_COMPLEMENTS:
        for i in range(n_items):
            pattern[i] ^= 1
        # A side matters only through each item's own level, where two changes can cancel.
        if move >= COMPLEMENT and partner >= n_kept and partner != position:
            first_ratio = _rewrite(state, replica, position, FIRST_SPARE)
            for i in range(n_items):
                pattern[i] = members[order[partner], i] ^ 1
            return first_ratio + _rewrite(state, replica, partner, SECOND_SPARE)
    else:
        # Exclusive or joins disjoint features, and splits nested ones.
        complemented = _coin(state)
        for i in range(n_items):
            pattern[i] ^= members[order[partner], i] ^ complemented
    return _rewrite(state, replica, position, FIRST_SPARE)


@kernel
def _step(state: State) -> float:
    """A symmetric step of any size, since the posterior's width differs from rung to rung."""
    span = TUNING.largest_step / TUNING.smallest_step
    return normal(state) * TUNING.smallest_step * span ** uniform(state)


@kernel
def _log_scalar_prior(state: State, row: int) -> float:
    """The density of logit ρ and ln σ, up to a constant."""
    logit = state.logit_rho[row]
    total = -(state.rho_alpha + state.rho_beta) * math.log1p(math.exp(-abs(logit)))
    total += state.rho_alpha * min(logit, 0.0) - state.rho_beta * max(logit, 0.0)
    if state.sigma_scale > 0:
        log_sigma = state.log_sigma[row]
        total += log_sigma - (math.exp(log_sigma) / state.sigma_scale) ** 2 / 2
    return total


@kernel
def _propose_scalars(state: State, replica: int) -> float:
    if state.sigma_scale > 0 and uniform(state) < 0.5:
        state.log_sigma[TRIAL] += _step(state) / 3
    else:
        state.logit_rho[TRIAL] += _step(state)
    return _log_scalar_prior(state, TRIAL) - _log_scalar_prior(state, replica)


@kernel
def _copy_row(state: State, source: int, target: int, n_slots: int) -> None:
    for position in range(n_slots):
        state.order[target, position] = state.order[source, position]
    state.n_features[target] = state.n_features[source]
    state.logit_rho[target] = state.logit_rho[source]
    state.log_sigma[target] = state.log_sigma[source]


@kernel
def explore(state: State, replica: int, beta: float) -> None:
    """Offer a replica a few moves, each with new weights, under the likelihood to the power β."""
    has_scalars = math.isnan(state.fixed_rho) or state.sigma_scale > 0
    current = log_normal_evidence(state, replica, replica, beta)
    current += log_positive(state, replica, KEEP_WEIGHTS)
    for _ in range(TUNING.moves_per_visit):
        n_slots = state.n_features[replica] + N_SPARE
        _copy_row(state, replica, TRIAL, n_slots)
        move = uniform(state)
        log_ratio = 0.0
        if move < CROSS:
            log_ratio = _propose_features(state, replica, move)
        if log_ratio == -np.inf:
            continue
        if has_scalars and (move >= CROSS or uniform(state) < TUNING.with_scalars):
            log_ratio += _propose_scalars(state, replica)

        needed = current - log_ratio + math.log(1 - uniform(state))
        score = log_normal_evidence(state, replica, TRIAL, beta)
        if score > needed:  # ln Π Φ can only lower the score, so most moves need no weights
            score += log_positive(state, TRIAL, DRAW_WEIGHTS)
        if score > needed:
            current = score
            _copy_row(state, TRIAL, replica, n_slots)
            copy(state.parameters[TRIAL], state.parameters[replica])


@kernel
def _add_to_evidence(state: State) -> None:
    """Add the present replicas to the sums from which `path` finds the evidence."""
    betas = state.betas
    scores = state.log_likelihoods
    bridges = state.bridges
    if state.n_features[state.replica_at[-1]] == state.n_kept:
        state.n_empty[0] += 1
    for rung in range(len(betas) - 1):
        half_step = (betas[rung] - betas[rung + 1]) / 2
        bridges[0, rung] = np.logaddexp(bridges[0, rung], -half_step * scores[rung])
        bridges[1, rung] = np.logaddexp(bridges[1, rung], half_step * scores[rung + 1])


@kernel
def _offer_swaps(state: State, first_rung: int) -> None:
    """Offer every second rung, from this one on, a swap with its hotter neighbour."""
    betas = state.betas
    scores = state.log_likelihoods
    replica_at = state.replica_at
    for rung in range(first_rung, len(betas) - 1, 2):
        hotter = rung + 1
        log_ratio = (betas[rung] - betas[hotter]) * (scores[hotter] - scores[rung])
        chance = math.exp(min(log_ratio, 0.0))
        state.swap_totals[rung] += chance
        if uniform(state) < chance:
            replica_at[rung], replica_at[hotter] = replica_at[hotter], replica_at[rung]
            scores[rung], scores[hotter] = scores[hotter], scores[rung]


@kernel
def advance(state: State, n_scans: int) -> None:
    """Each scan moves every replica and offers swaps, twice: for even rungs, then for odd ones.

    Alternating keeps a replica travelling one way along the ladder (Syed et al. 2022).
    """
    betas = state.betas
    replica_at = state.replica_at
    scores = state.log_likelihoods
    for half_scan in range(2 * n_scans):
        for rung in range(len(betas)):
            replica = replica_at[rung]
            sweep(state, replica, betas[rung])
            explore(state, replica, betas[rung])
            scores[rung] = log_likelihood(state, replica)
        _add_to_evidence(state)
        _offer_swaps(state, half_scan % 2)
