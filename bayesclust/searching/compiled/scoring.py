"""Compiled scores of a structure, and of the structures one flip away, from the Gram matrix.

Feature k's column is e_ijk = f_ik f_jk − α f_ik − β f_jk. Adding item i to it adds f_jk − α to
each pair (i, j), and f_jk − β to each (j, i) if pairs are ordered. So G and XᵀVy change by
amounts that running sums give in O(m). With the other features held, refitting every weight is
one Schur complement, O(m²), whatever the number of pairs.

This restates `model.rules.linear` and `model.criteria`; the tests check both.
The loops are spelt out because NumPy's array functions are slow for Numba to compile.
"""

import math

import numpy as np
from numba import njit

from bayesclust.kernels import ZERO, dot_kernel, kernel
from bayesclust.searching.compiled.state import State
from bayesclust.searching.compiled.tuning import TUNING

NO_FLIP = -1


@kernel
def pivot(tableau: np.ndarray, size: int, k: int) -> None:
    """The sweep operator: bring variable k into the regression, or take it out again."""
    inverse = 1 / tableau[k, k]
    tableau[k, k] = 1
    for j in range(size):
        tableau[k, j] *= inverse
    for i in range(size):
        if i != k:
            factor = tableau[i, k]
            tableau[i, k] = 0
            for j in range(size):
                tableau[i, j] -= factor * tableau[k, j]


@kernel
def regress(state: State, rows: int) -> float:
    """Sweep the first `rows` rows. Return all their charges but for SSE; infinity if degenerate."""
    tableau = state.tableau
    gram = state.gram
    for i in range(rows):
        for j in range(rows):
            tableau[i, j] = gram[i, j]
        tableau[i, rows] = tableau[rows, i] = state.moments[i]
    tableau[rows, rows] = state.squares
    state.work[0] += rows * rows * (rows + 20) / 2
    score = state.per_parameter * rows + state.count_costs[rows - 1]
    for k in range(rows):
        if tableau[k, k] <= TUNING.rank_tolerance * max(gram[k, k], 1.0):
            return np.inf
        score += state.per_log_det * math.log(tableau[k, k])
        if k > 0:
            score += state.size_costs[state.sizes[k]]
        pivot(tableau, rows + 1, k)
    return score


@kernel
def clamp(tableau: np.ndarray, gram: np.ndarray, free: np.ndarray, rows: int) -> None:
    """Take a tableau that is swept on the `free` variables to the non-negative fit (Murty)."""
    k = ZERO
    while k < rows:
        # The last column holds a free variable's weight, and a clamped one's pull on the residual.
        if free[k]:
            is_wrong = tableau[k, rows] < 0
        else:
            is_wrong = min(tableau[k, rows], tableau[k, k] / 1000) > 1e-11 * gram[k, k] > 0
        if is_wrong:
            pivot(tableau, rows + 1, k)
            free[k] = 1 - free[k]
            k = 0
        else:
            k += 1


@kernel
def exact_score(state: State) -> float:
    """Score the structure under non-negative least squares."""
    rows = state.n_rows[0]
    tableau = state.tableau
    free = state.cross
    score = regress(state, rows)
    if score == np.inf:
        return score
    for k in range(rows):
        free[k] = 1
    clamp(tableau, state.gram, free, rows)
    for k in range(rows):
        state.parameters[k] = free[k] * tableau[k, rows]
    return score + state.per_sse * tableau[rows, rows]


@kernel
def hold_others(state: State) -> None:
    """Prepare to score flips of the last feature. `exact_score` undoes the preparation."""
    last = state.n_rows[0] - 1
    members = state.members
    n_items = members.shape[1]
    n_slots = len(state.degrees)
    tableau = state.tableau
    charges = regress(state, last)
    clamping = 0.0
    for k in range(last):
        if tableau[k, last] < 0:
            clamping = max(clamping, tableau[k, last] ** 2 / tableau[k, k])
    state.scores_without[last] = charges + state.per_sse * (tableau[last, last] + clamping)
    one_more = state.count_costs[last] - state.count_costs[last - 1]
    state.held_score[0] = charges + state.per_parameter + one_more
    for k in range(last):
        overlap = 0
        for i in range(n_items):
            overlap += members[k, i] & members[last, i]
        state.overlaps[k] = overlap
    if len(state.weights):
        for k in range(last):
            shared = state.shared[k]
            # Add up the common members' rows, or take the rest from a feature's own sum.
            whole = k if state.sizes[k] < state.sizes[last] else last
            is_common = 2 * state.overlaps[k] <= state.sizes[whole]
            sign = 1.0 if is_common else -1.0
            for j in range(n_slots):
                shared[j] = 0.0 if is_common else state.neighbours[whole, j]
            for i in range(n_items):
                if members[whole, i] and (members[k, i] & members[last, i]) == is_common:
                    weights = state.weights[i]
                    for j in range(n_slots):
                        shared[j] += sign * weights[j]
            state.work[0] += n_slots * (2 + state.overlaps[k] / 2)


@njit(inline="always")
def sums_after_flip(state: State, item: int) -> tuple[float, float, int]:
    """Put the last feature's row of G in `cross`. Return its diagonal entry, moment and size."""
    last = state.n_rows[0] - 1
    n_items = state.members.shape[1]
    cross = state.cross
    shares = state.shares
    kinds = state.kinds
    inside = state.members[last, item]
    sign = 0 if item == NO_FLIP else -1 if inside else 1
    square = state.gram[last, last]
    moment = state.moments[last]
    for k in range(last):
        cross[k] = state.gram[last, k]
    for side in range(1 + (len(state.degrees) > n_items)):
        slot = item + side * n_items
        a = shares[kinds[last], side]
        b = shares[kinds[last], 1 - side]
        near = state.neighbours[last, slot]
        degree = state.degrees[slot]
        change = near - a * degree
        cross[0] += sign * change
        for k in range(1, last):
            has = float(state.members[k, item])
            if len(state.weights):
                both = state.shared[k, slot] - a * state.neighbours[k, slot]
            else:
                both = state.overlaps[k] - inside * has - a * (state.sizes[k] - has)
            item_share = shares[kinds[k], side]
            partner_share = shares[kinds[k], 1 - side]
            cross[k] += sign * ((has - partner_share) * both - item_share * has * change)
        square += sign * (((1 - a - b) ** 2 - a * a - b * b) * near + a * a * degree)
        moment += sign * (state.attraction[last, slot] - a * state.row_sums[slot])
    return square, moment, state.sizes[last] + sign


@kernel
def flip(state: State, item: int) -> None:
    """Move an item into or out of the last feature."""
    last = state.n_rows[0] - 1
    members = state.members
    n_slots = len(state.degrees)
    cross = state.cross
    square, moment, size = sums_after_flip(state, item)
    sign = float(size - state.sizes[last])
    for k in range(last):
        state.gram[last, k] = state.gram[k, last] = cross[k]
        state.overlaps[k] += sign * members[k, item]
    state.gram[last, last] = square
    state.moments[last] = moment
    state.sizes[last] = size
    members[last, item] ^= 1
    attraction = state.attraction[last]
    neighbours = state.neighbours[last]
    values = state.weighted_values[item]
    for j in range(n_slots):
        attraction[j] += sign * values[j]
    state.work[0] += 100 + n_slots
    if len(state.weights):
        weights = state.weights[item]
        for j in range(n_slots):
            neighbours[j] += sign * weights[j]
        for k in range(1, last):
            if members[k, item]:
                shared = state.shared[k]
                for j in range(n_slots):
                    shared[j] += sign * weights[j]
                state.work[0] += n_slots / 2
    else:
        for j in range(n_slots):
            neighbours[j] += sign
        for slot in range(item, n_slots, members.shape[1]):
            neighbours[slot] -= sign


@kernel
def flip_work(n_features: int) -> int:
    """What scoring one flip costs, in the units of `Workspace.work` (very roughly nanoseconds)."""
    return 100 + n_features * (n_features + 25)


@dot_kernel
def score_flips(
    state: State,
    items: np.ndarray,
    start: int,
    end: int,
    target: float,
) -> int:
    """Score flips of items[start:end] into `item_scores`, until one is below `target`.

    Returns that one's position, or `end`. A score is exact when no more than one of the other
    weights is held at zero, and too low otherwise. A negative weight for the flipped feature is
    charged for, so that climbing leads away from it.
    """
    last = state.n_rows[0] - 1
    tableau = state.tableau
    cross = state.cross
    leverage = state.leverage
    position = start
    while position < end:
        item = items[position]
        square, moment, size = sums_after_flip(state, item)
        novelty = square  # becomes the column's squared length outside the others' span
        for k in range(last):
            total = 0.0
            for j in range(last):
                total += tableau[k, j] * cross[j]
            leverage[k] = total
            novelty -= total * cross[k]
            moment -= tableau[k, last] * cross[k]
        score = np.inf
        if novelty > TUNING.rank_tolerance * max(square, 1.0):
            weight = moment / novelty
            clamping = 0.0
            for k in range(last):
                other = tableau[k, last] - leverage[k] * weight
                if other < 0:
                    clamping = max(
                        clamping, other**2 / (tableau[k, k] + leverage[k] ** 2 / novelty)
                    )
            score = state.held_score[0] + state.size_costs[size]
            score += state.per_sse * (tableau[last, last] - weight * abs(moment) + clamping)
            score += state.per_log_det * math.log(novelty)
        state.item_scores[position] = score
        if score < target:
            break
        position += 1
    state.work[0] += min(position + 1 - start, end - start) * flip_work(last)
    return position
