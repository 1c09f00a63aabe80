"""Compiled Metropolis-Hastings moves, and the swaps between temperatures.

Each proposal returns ln of its prior ratio times its proposal ratio; −∞ refuses it outright.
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

# The upper ends of each kind of move's share of the unit interval.
BIRTH, DEATH, REPLACE, FLIP, COMPLEMENT, TWO_COMPLEMENTS, CROSS = np.cumsum(TUNING.move_shares)
TRIAL = ZERO - 1  # the row of the structure on trial
KEEP, DRAW = np.array([False, True])


@kernel
def _below(state: State, limit: int) -> int:
    return int(uniform(state) * limit)


@kernel
def _bisect(values: np.ndarray, value: float) -> int:
    """The position of the last value that is at most this one; 0 if there is none."""
    low, high = 0, len(values)
    while high - low > 1:
        middle = (low + high) // 2
        if values[middle] <= value:
            low = middle
        else:
            high = middle
    return low


@kernel
def _draw_feature(state: State) -> None:
    pattern, n_items = state.pattern, len(state.pattern)
    if state.n_candidates or (len(state.keys) and uniform(state) >= TUNING.prior_share):
        copy(state.entries[_bisect(state.cumulative, uniform(state))], pattern)
    else:
        wanted = 2 + _below(state, n_items - 2)
        for i in range(n_items):
            pattern[i] = uniform(state) * (n_items - i) < wanted
            wanted -= pattern[i]


@kernel
def _log_favour(state: State, members: np.ndarray, n_besides: int) -> float:
    """ln of how much likelier `_draw_feature` makes a feature than the prior, beside so many."""
    key = size = ZERO
    for i in range(len(members)):
        key ^= members[i] * state.item_keys[i]
        size += members[i]
    if state.size_priors[size] == -np.inf:
        return np.inf
    if not len(state.keys):
        return 0.0
    at = _bisect(state.keys, key)
    if state.keys[at] != key:
        return math.log(TUNING.prior_share)
    chance, log_prior = state.cumulative[at + 1] - state.cumulative[at], state.size_priors[size]
    if state.n_candidates:
        return math.log(chance * (state.n_candidates + state.n_kept - n_besides))
    share = TUNING.prior_share
    return math.log(share * math.exp(log_prior) + (1 - share) * chance) - log_prior


@kernel
def _is_taken(state: State, replica: int, but: int) -> bool:
    """Whether `pattern` is a candidate that the trial holds, at any position but this one."""
    for position in range(state.n_features[TRIAL] if state.n_candidates else 0):
        members, is_same = state.members[replica, state.order[TRIAL, position]], position != but
        for i in range(len(members) if is_same else 0):
            is_same &= members[i] == state.pattern[i]
        if is_same:
            return True
    return False


@kernel
def _rewrite(state: State, replica: int, position: int, spare: int) -> float:
    """Give the trial's feature at this position the members in `pattern`, and either kind."""
    order, m = state.order[TRIAL], state.n_features[TRIAL]
    old, new = order[position], order[m + spare]
    order[position], order[m + spare] = new, old
    measure(state, replica, new, order, m)
    state.kinds[replica, new] = _below(state, ZERO + 2)
    sizes = state.sizes[replica]
    return state.size_priors[sizes[new]] - state.size_priors[sizes[old]]


@kernel
def _propose_features(state: State, replica: int, kind: float) -> float:
    order, m, members = state.order[TRIAL], state.n_features[TRIAL], state.members[replica]
    pattern, n_items = state.pattern, len(state.pattern)
    first = state.n_kept
    if state.is_mixed and (first or state.n_candidates) and uniform(state) < TUNING.kind_share:
        if (n_fixed := m if state.n_candidates else first) == 0:
            return -np.inf
        position = _below(state, n_fixed)
        copy(members[order[position]], pattern)
        return _rewrite(state, replica, position, ZERO)
    if kind < BIRTH:
        if m == state.most_features:
            return -np.inf
        _draw_feature(state)
        if _is_taken(state, replica, m):
            return -np.inf
        measure(state, replica, order[m], order, m + 1)
        state.kinds[replica, order[m]] = _below(state, ZERO + 2)
        position = first + _below(state, m + 1 - first)
        order[position], order[m], state.n_features[TRIAL] = order[m], order[position], m + 1
        return -_log_favour(state, pattern, m)
    if m == first:
        return -np.inf
    position = first + _below(state, m - first)
    old = members[order[position]]
    if kind < DEATH:
        order[position], order[m - 1] = order[m - 1], order[position]
        state.n_features[TRIAL] = m - 1
        return _log_favour(state, old, m - 1)
    if kind < REPLACE or state.n_candidates:
        _draw_feature(state)
        if _is_taken(state, replica, position):
            return -np.inf
        _rewrite(state, replica, position, ZERO)
        return _log_favour(state, old, m - 1) - _log_favour(state, pattern, m - 1)

    copy(old, pattern)
    item, second = _below(state, n_items), _below(state, m)
    if kind < FLIP:
        pattern[item] ^= uniform(state) < 0.5 or not state.is_mixed  # or only the kind changes
    elif kind < TWO_COMPLEMENTS:
        # A side matters only through each item's own level, where two changes can cancel.
        for i in range(n_items):
            pattern[i] ^= 1
        if kind >= COMPLEMENT and first <= second != position:
            first_ratio = _rewrite(state, replica, position, ZERO)
            for i in range(n_items):
                pattern[i] = members[order[second], i] ^ 1
            return first_ratio + _rewrite(state, replica, second, ZERO + 1)
    else:
        # Exclusive or is its own inverse. It joins disjoint features, and splits nested ones.
        complemented = _below(state, ZERO + 2)
        for i in range(n_items):
            pattern[i] ^= members[order[second], i] ^ complemented
    return _rewrite(state, replica, position, ZERO)


@kernel
def _step(state: State) -> float:
    """A symmetric step of any size, since the posterior's width differs from rung to rung."""
    span = TUNING.largest_step / TUNING.smallest_step
    return normal(state) * TUNING.smallest_step * span ** uniform(state)


@kernel
def _log_scalar_prior(state: State, row: int) -> float:
    """The density of logit ρ and ln σ, up to a constant."""
    logit, log_sigma = state.logit_rho[row], state.log_sigma[row]
    total = -(state.rho_alpha + state.rho_beta) * math.log1p(math.exp(-abs(logit)))
    total += state.rho_alpha * min(logit, 0.0) - state.rho_beta * max(logit, 0.0)
    if state.sigma_scale > 0:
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
    has_scalars = math.isnan(state.fixed_rho) or state.sigma_scale > 0
    current = log_normal_evidence(state, replica, replica, beta)
    current += log_positive(state, replica, KEEP)
    for _ in range(TUNING.moves_per_visit):
        n_slots = state.n_features[replica] + N_SPARE
        _copy_row(state, replica, TRIAL, n_slots)
        kind = uniform(state)
        log_ratio = _propose_features(state, replica, kind) if kind < CROSS else 0.0
        if log_ratio == -np.inf:
            continue
        if has_scalars and (kind >= CROSS or uniform(state) < TUNING.with_scalars):
            log_ratio += _propose_scalars(state, replica)
        needed = current - log_ratio + math.log(1 - uniform(state))
        score = log_normal_evidence(state, replica, TRIAL, beta)
        if score > needed:  # ln Π Φ can only lower the score, so most moves need no weights
            score += log_positive(state, TRIAL, DRAW)
        if score > needed:
            current = score
            _copy_row(state, TRIAL, replica, n_slots)
            copy(state.parameters[TRIAL], state.parameters[replica])


@kernel
def advance(state: State, n_scans: int) -> None:
    """Each scan moves every replica and offers swaps, twice: for even rungs, then for odd ones.

    Alternating keeps a replica travelling one way along the ladder (Syed et al. 2022).
    """
    betas, at, scores = state.betas, state.replica_at, state.log_likelihoods
    for half in range(2 * n_scans):
        for rung in range(len(betas)):
            sweep(state, at[rung], betas[rung])
            explore(state, at[rung], betas[rung])
            scores[rung] = log_likelihood(state, at[rung])
        state.n_empty[0] += state.n_features[at[-1]] == state.n_kept
        for rung in range(len(betas) - 1):
            step, bridges = (betas[rung] - betas[rung + 1]) / 2, state.bridges
            bridges[0, rung] = np.logaddexp(bridges[0, rung], -step * scores[rung])
            bridges[1, rung] = np.logaddexp(bridges[1, rung], step * scores[rung + 1])
        for rung in range(half % 2, len(betas) - 1, 2):
            log_ratio = (betas[rung] - betas[rung + 1]) * (scores[rung + 1] - scores[rung])
            chance = math.exp(min(log_ratio, 0.0))
            state.swap_totals[rung] += chance
            if uniform(state) < chance:
                at[rung], at[rung + 1] = at[rung + 1], at[rung]
                scores[rung], scores[rung + 1] = scores[rung + 1], scores[rung]
