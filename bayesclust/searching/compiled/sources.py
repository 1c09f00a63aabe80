"""Compiled scores of a structure when each participant or group has its own weights.

The pooled kernels still hold the structure, and propose the changes. Here each source has its own
normal equations, so that the misfit is exact. The charges come from the pooled G, as though each
source had its share of it, which is exact if they all judged the same pairs.

Two states share their arrays: `pooled`, and `charges`, which puts no price on the pooled misfit.
"""

from typing import NamedTuple, Self

import numpy as np

from bayesclust.kernels import ZERO, dot_kernel, kernel
from bayesclust.searching.compiled.moves import swap_with_last
from bayesclust.searching.compiled.scoring import (
    clamp,
    flip,
    hold_others,
    pivot,
    regress,
    score_flips,
    sums_after_flip,
)
from bayesclust.searching.compiled.state import State
from bayesclust.searching.compiled.sums import SourceSums
from bayesclust.searching.compiled.tuning import TUNING


class Systems(NamedTuple):
    """Each source's normal equations, in the order of the structure's rows."""

    sums: np.ndarray  # sources × (rows + 1)²: G, bordered by the moments
    swept: np.ndarray  # the same, swept on the parameters that are free
    free: np.ndarray  # sources × rows
    flipped: np.ndarray  # sources × (rows + 1): one row of `sums`, as a flip would leave it
    effects: np.ndarray  # items × rows: one item's pairs in the design

    @classmethod
    def of(cls, n_sources: int, rows: int, n_items: int) -> Self:
        sums, swept = np.zeros((2, n_sources, rows + 1, rows + 1))
        free = np.ones((n_sources, rows))
        flipped = np.zeros((n_sources, rows + 1))
        return cls(sums, swept, free, flipped, np.zeros((n_items, rows)))


@kernel
def _pairs_of(state: State, item: int, effects: np.ndarray) -> None:
    members = state.members
    for k in range(effects.shape[1]):
        share = state.shares[state.kinds[k], 0] * (k > 0)
        has = members[k, item]
        for j in range(len(effects)):
            effects[j, k] = (has - share) * members[k, j] - share * has


@dot_kernel
def _add_up(state: State, judged: SourceSums, systems: Systems) -> None:
    starts, source, partner, weights, weighted_values, shares, _ = judged
    sums = systems.sums
    effects = systems.effects
    rows = state.n_rows[0]
    for item in range(len(effects)):
        _pairs_of(state, item, effects)
        for cell in range(starts[item, 1], starts[item, 2]):  # each pair once
            s = source[cell]
            j = partner[cell]
            for k in range(rows):
                sums[s, rows, k] += weighted_values[cell] * effects[j, k]
            for k in range(0 if len(shares) else rows):
                amount = weights[cell] * effects[j, k]
                if amount:
                    for other in range(k + 1):
                        sums[s, k, other] += amount * effects[j, other]
    for s in range(len(sums)):
        for k in range(rows + 1):
            for other in range(min(k + 1, rows)):
                if len(shares) and k < rows:
                    sums[s, k, other] = shares[s] * state.gram[k, other]
                sums[s, other, k] = sums[s, k, other]
    state.work[0] += len(source) * rows * (0.5 if len(shares) else 2 + rows / 6)


@kernel
def _solve(state: State, systems: Systems) -> float:
    """Non-negative least squares for each source. Return the SSE, less the squares of the data."""
    sums = systems.sums
    swept = systems.swept
    free = systems.free
    rows = free.shape[1]
    total = 0.0
    for s in range(len(sums)):
        tableau = swept[s]
        for k in range(rows + 1):
            for j in range(rows + 1):
                tableau[k, j] = sums[s, k, j]
        for k in range(rows):
            if free[s, k] and tableau[k, k] > TUNING.rank_tolerance * sums[s, k, k]:
                pivot(tableau, rows + 1, k)
            else:
                free[s, k] = 0
        clamp(tableau, sums[s], free[s], rows)
        total += tableau[rows, rows]
    state.work[0] += len(sums) * rows * rows * (rows + 20) / 2
    return total


@kernel
def _hold_others(state: State, systems: Systems, row: int) -> float:
    """Take a feature out of each source's fit. Return a lower bound like that of `_solve`."""
    swept = systems.swept
    free = systems.free
    rows = systems.free.shape[1]
    total = 0.0
    for s in range(len(swept)):
        if free[s, row]:
            pivot(swept[s], rows + 1, row)
        clamping = 0.0
        for k in range(rows):
            if k != row and free[s, k] and swept[s, k, rows] < 0:
                clamping = max(clamping, swept[s, k, rows] ** 2 / swept[s, k, k])
        total += swept[s, rows, rows] + clamping
    return total


@kernel
def _put_back(systems: Systems, row: int) -> None:
    for s in range(len(systems.swept)):
        if systems.free[s, row]:
            pivot(systems.swept[s], systems.free.shape[1] + 1, row)


@dot_kernel
def _after_flip(state: State, judged: SourceSums, systems: Systems, row: int, item: int) -> None:
    """Fill `flipped`. The structure has this row last, and the systems have it in its place."""
    starts, source, partner, weights, weighted_values, shares, _ = judged
    flipped = systems.flipped
    effects = systems.effects
    rows = state.n_rows[0]
    last = rows - 1
    members = state.members[rows - 1]
    sign = 1 - 2.0 * members[item]
    share = state.shares[state.kinds[last], 0]
    square = sums_after_flip(state, item)[0]
    cross = state.cross
    cross[last] = cross[row]
    cross[row] = square
    for s in range(len(flipped)):
        for k in range(rows + 1):
            is_pooled = len(shares) and k < rows
            flipped[s, k] = shares[s] * cross[k] if is_pooled else systems.sums[s, row, k]
    for cell in range(starts[item, 0], starts[item, 2]):
        flipped[source[cell], rows] += (
            weighted_values[cell] * sign * (members[partner[cell]] - share)
        )
    if not len(shares):
        _pairs_of(state, item, effects)
        for j in range(len(effects)):
            change = sign * (members[j] - share)
            before = effects[j, last]
            effects[j, last] = effects[j, row]
            effects[j, row] = 2 * before + change
            for k in range(rows):
                effects[j, k] *= change
        for cell in range(starts[item, 0], starts[item, 2]):
            s = source[cell]
            j = partner[cell]
            if members[j] != share:
                for k in range(rows):
                    flipped[s, k] += weights[cell] * effects[j, k]
    state.work[0] += (starts[item, 2] - starts[item, 0]) * (2 if len(shares) else 6 + rows / 2)


@dot_kernel
def _flipped_misfit(state: State, systems: Systems, row: int) -> float:
    """As `score_flips` does it, but with each source's other weights at zero left there."""
    swept = systems.swept
    free = systems.free
    flipped = systems.flipped
    leverage = state.leverage
    rows = free.shape[1]
    total = 0.0
    cross = state.cross
    for s in range(len(swept)):
        novelty = flipped[s, row]
        moment = flipped[s, rows]
        for k in range(rows):
            cross[k] = flipped[s, k] * free[s, k] * (k != row)
        for k in range(rows):
            product = 0.0
            for j in range(rows):
                product += swept[s, k, j] * cross[j]
            leverage[k] = product
            novelty -= product * cross[k]
            moment -= swept[s, k, rows] * cross[k]
        if moment <= 0 or novelty <= TUNING.rank_tolerance * flipped[s, row]:
            novelty = np.inf
        weight = moment / novelty
        clamping = 0.0
        for k in range(rows):
            other = swept[s, k, rows] - leverage[k] * weight
            if other < 0 and k != row and free[s, k]:
                clamping = max(clamping, other**2 / (swept[s, k, k] + leverage[k] ** 2 / novelty))
        total += swept[s, rows, rows] - weight * moment + clamping
    state.work[0] += len(swept) * rows * (rows + 10)
    return total


@kernel
def _flip(state: State, judged: SourceSums, systems: Systems, row: int, item: int) -> float:
    """Flip an item of the held feature, and refit. Return what `_solve` does."""
    _after_flip(state, judged, systems, row, item)
    flip(state, item)
    sums = systems.sums
    flipped = systems.flipped
    for s in range(len(sums)):
        for k in range(flipped.shape[1]):
            sums[s, row, k] = sums[s, k, row] = flipped[s, k]
    return _solve(state, systems)


@kernel
def _best_flip(
    pooled: State, charges: State, judged: SourceSums, systems: Systems, row: int
) -> tuple:
    """The best of the flips that cost the pooled fit least, and an estimate of its score."""
    order = pooled.item_lists[0]
    scores = pooled.item_scores
    for item in range(len(order)):
        order[item] = item
    hold_others(pooled)
    score_flips(pooled, order, ZERO, len(order), -np.inf)
    ranking = scores.copy()
    hold_others(charges)
    without = _hold_others(pooled, systems, row) + judged.squares
    charges.scores_without[pooled.n_rows[0] - 1] += pooled.per_sse * without
    chosen = ZERO
    lowest = np.inf
    for _ in range(min(len(order), TUNING.source_shortlist)):
        item = ZERO
        for other in range(len(order)):
            if ranking[other] < ranking[item]:
                item = other
        if ranking[item] == np.inf:
            break
        ranking[item] = np.inf
        score_flips(charges, order, item, item + 1, -np.inf)
        _after_flip(pooled, judged, systems, row, item)
        score = scores[item] + pooled.per_sse * (
            _flipped_misfit(pooled, systems, row) + judged.squares
        )
        if score < lowest:
            chosen = item
            lowest = score
    _put_back(systems, row)
    return chosen, lowest


@kernel
def polish(pooled: State, charges: State, judged: SourceSums, systems: Systems) -> float:
    """Take the best flip of each feature in turn, until none helps. Return the exact score.

    `parameters` is left saying which parameters are above zero for any source.
    """
    rows = pooled.n_rows[0]
    squares = judged.squares
    score = regress(charges, rows)
    if score == np.inf:
        return score
    _add_up(pooled, judged, systems)
    score += pooled.per_sse * (_solve(pooled, systems) + squares)
    row = first = 1 + pooled.n_kept
    unchanged = 0
    while unchanged < rows - first and not pooled.stop[0]:
        swap_with_last(pooled, row)
        item, new = _best_flip(pooled, charges, judged, systems, row)
        target = score - pooled.tolerance
        if new < target:
            new = pooled.per_sse * (_flip(pooled, judged, systems, row, item) + squares)
            new += regress(charges, rows)
            if new >= target:
                _flip(pooled, judged, systems, row, item)
        swap_with_last(pooled, row)
        if new < target:
            score = new
            unchanged = 0
        else:
            row = row + 1 if row + 1 < rows else first
            unchanged = unchanged + 1
    for k in range(rows):
        pooled.parameters[k] = 0
        for s in range(len(systems.free)):
            if systems.free[s, k] and systems.swept[s, k, rows] > 1e-9:
                pooled.parameters[k] = 1
    return score
