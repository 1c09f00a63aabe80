"""Compiled moves on a structure: climb, walk, add, drop and polish features."""

import numpy as np

from bayesclust.kernels import ZERO, copy, kernel, uniform
from bayesclust.searching.compiled.scoring import (
    NO_FLIP,
    exact_score,
    flip,
    hold_others,
    regress,
    score_flips,
)
from bayesclust.searching.compiled.state import State
from bayesclust.searching.compiled.tuning import TUNING

SEED, BEST_SEED, BEST_OF_WALK, ORIGINAL = range(4)  # rows of Workspace.patterns


@kernel
def swap_with_last(state: State, k: int) -> None:
    last = state.n_rows[0] - 1
    members = state.members
    attraction = state.attraction
    neighbours = state.neighbours
    gram = state.gram
    sizes = state.sizes
    moments = state.moments
    for i in range(members.shape[1]):
        members[k, i], members[last, i] = members[last, i], members[k, i]
    for i in range(attraction.shape[1]):
        attraction[k, i], attraction[last, i] = attraction[last, i], attraction[k, i]
        neighbours[k, i], neighbours[last, i] = neighbours[last, i], neighbours[k, i]
    for j in range(last + 1):
        gram[k, j], gram[last, j] = gram[last, j], gram[k, j]
    for j in range(last + 1):
        gram[j, k], gram[j, last] = gram[j, last], gram[j, k]
    sizes[k], sizes[last] = sizes[last], sizes[k]
    state.kinds[k], state.kinds[last] = state.kinds[last], state.kinds[k]
    moments[k], moments[last] = moments[last], moments[k]
    without = state.scores_without
    without[k], without[last] = without[last], without[k]


@kernel
def drop(state: State, k: int) -> None:
    swap_with_last(state, k)
    state.n_rows[0] -= 1


@kernel
def open_row(state: State, kind: int) -> None:
    """Append an empty feature, ready for flips."""
    last = state.n_rows[0]
    state.n_rows[0] += 1
    for i in range(state.members.shape[1]):
        state.members[last, i] = 0
    for i in range(len(state.degrees)):
        state.attraction[last, i] = state.neighbours[last, i] = 0
    for k in range(last + 1):
        state.gram[last, k] = state.gram[k, last] = 0
    state.kinds[last] = kind
    state.sizes[last] = 0
    state.moments[last] = 0
    hold_others(state)


@kernel
def assign(state: State, pattern: np.ndarray) -> int:
    """Give the last feature these members. Return how many flips that took."""
    last = state.n_rows[0] - 1
    flips = 0
    for item in range(len(pattern)):
        if state.members[last, item] != pattern[item]:
            flip(state, item)
            flips += 1
    return flips


@kernel
def improve_last(state: State, tabu_steps: int) -> float:
    """Improve the last feature's members, and return the score that `score_flips` gives them.

    First comes the paper's hill-climbing: take each flip that helps, in random order. Then a tabu
    walk takes the best flip that was not made lately, even uphill, and returns to the best seen.
    """
    members = state.members[state.n_rows[0] - 1]
    order = state.item_lists[0]
    allowed_from = state.item_lists[1]
    scores = state.item_scores
    n_items = len(order)
    order[0] = NO_FLIP
    score_flips(state, order, ZERO, ZERO + 1, -np.inf)
    best = scores[0]
    for i in range(n_items):
        j = int(uniform(state) * (i + 1))
        order[i] = order[j]
        order[j] = i

    position = ZERO
    untried = n_items
    while untried > 0 and not state.stop[0]:
        end = min(n_items, position + untried)
        target = best - state.tolerance
        found = score_flips(state, order, position, end, target)
        if found < end:
            flip(state, order[found])
            best, scores[found] = scores[found], best
            position = (found + 1) % n_items
            untried = n_items - 1
        else:
            position, untried = end % n_items, untried - (end - position)
    if tabu_steps == 0 or state.stop[0]:
        return best

    length = min(n_items, TUNING.shortlist)
    for i in range(length):
        cheapest = i
        for j in range(i + 1, n_items):
            if scores[j] < scores[cheapest]:
                cheapest = j
        order[i], order[cheapest] = order[cheapest], order[i]
        scores[i], scores[cheapest] = scores[cheapest], scores[i]
        allowed_from[i] = 0
    copy(members, state.patterns[BEST_OF_WALK])
    step = 0
    steps_left = tabu_steps
    while steps_left > 0:
        if step > 0:
            score_flips(state, order, ZERO, length, -np.inf)
        chosen = -1
        lowest = np.inf
        for i in range(length):
            if scores[i] < lowest and (
                allowed_from[i] <= step or scores[i] < best - state.tolerance
            ):
                chosen = i
                lowest = scores[i]
        if chosen < 0:
            break
        flip(state, order[chosen])
        allowed_from[chosen] = step + 3 + int(uniform(state) * length / 3)
        step = step + 1
        steps_left = steps_left - 1
        if lowest < best - state.tolerance:
            best = lowest
            steps_left = tabu_steps
            copy(members, state.patterns[BEST_OF_WALK])
    assign(state, state.patterns[BEST_OF_WALK])
    return best


@kernel
def combine(state: State, left: int, right: int) -> None:
    """Seed with a random truth table of two features: union, intersection, complement and so on."""
    members = state.members
    table = 1 + int(uniform(state) * 14)
    for i in range(members.shape[1]):
        state.patterns[SEED, i] = (table >> (2 * members[left, i] + members[right, i])) & 1


@kernel
def _draw_seed(state: State) -> None:
    """Propose members for a new last feature, from the other features or from the residuals."""
    last = state.n_rows[0] - 1
    members = state.members
    seed = state.patterns[SEED]
    n_items = members.shape[1]
    source = uniform(state)
    if source < 0.45 and last > 1:
        combine(state, 1 + int(uniform(state) * (last - 1)), 1 + int(uniform(state) * (last - 1)))
    elif source < 0.9:
        # One item, and the items that resemble it more than the other features explain.
        item = int(uniform(state) * n_items)
        residuals = state.item_scores
        for j in range(n_items):
            residuals[j] = state.tableau[0, last]
        for k in range(1, last):
            weight = state.tableau[k, last]
            has = members[k, item]
            a = state.shares[state.kinds[k], 0]
            b = state.shares[state.kinds[k], 1]
            for j in range(n_items):
                residuals[j] += weight * ((has - a) * members[k, j] - b * has)
        mean = 0.0
        largest = -np.inf
        for j in range(n_items):
            count = state.weights[item, j] if len(state.weights) else 1.0 * (j != item)
            residuals[j] = state.weighted_values[item, j] - count * residuals[j]
            mean = mean + residuals[j] / n_items
            largest = max(largest, residuals[j])
        threshold = mean + uniform(state) * (largest - mean)
        for j in range(n_items):
            seed[j] = residuals[j] >= threshold or j == item
    else:
        density = uniform(state)
        for i in range(n_items):
            seed[i] = uniform(state) < density


@kernel
def add_feature(state: State, kind: int, n_seeds: int) -> bool:
    """Append the best feature that climbs from `n_seeds` seeds reach, if any is admissible."""
    open_row(state, kind)
    best = np.inf
    for attempt in range(n_seeds + TUNING.spare_seeds):
        if attempt >= n_seeds and best < np.inf:
            break
        _draw_seed(state)
        assign(state, state.patterns[SEED])
        score = improve_last(state, ZERO)
        if score < best:
            best = score
            copy(state.members[state.n_rows[0] - 1], state.patterns[BEST_SEED])
    if best == np.inf:
        state.n_rows[0] -= 1
        return False
    assign(state, state.patterns[BEST_SEED])
    return True


@kernel
def polish(state: State, tabu_steps: int) -> float:
    """Improve each feature in turn until none changes. Return the exact score."""
    last = state.n_rows[0] - 1
    score = exact_score(state)
    n_others = last - state.n_kept
    turn = int(uniform(state) * n_others)
    unchanged = 0
    while unchanged < n_others and score < np.inf and not state.stop[0]:
        row = 1 + state.n_kept + turn % n_others
        turn = turn + 1
        unchanged = unchanged + 1
        swap_with_last(state, row)
        hold_others(state)
        copy(state.members[last], state.patterns[ORIGINAL])
        if improve_last(state, tabu_steps) < score - state.tolerance:
            # That was a lower bound, so check it.
            exact = exact_score(state)
            if exact < score - state.tolerance:
                score = exact
                unchanged = 1
                copy(state.members[last], state.patterns[ORIGINAL])
        assign(state, state.patterns[ORIGINAL])
        swap_with_last(state, row)
    return exact_score(state)


@kernel
def append(state: State, pattern: np.ndarray, kind: int) -> bool:
    """Add a feature with these members, unless that is degenerate."""
    open_row(state, kind)
    assign(state, pattern)
    if regress(state, state.n_rows[0]) < np.inf:
        return True
    state.n_rows[0] -= 1
    return False


@kernel
def load(state: State, patterns: np.ndarray, kinds: np.ndarray) -> None:
    """Replace the features by these, less any that is degenerate."""
    state.n_rows[0] = 1
    for k in range(len(patterns)):
        if not state.stop[0]:
            append(state, patterns[k], np.int64(kinds[k]))


@kernel
def try_complements(state: State) -> float:
    """Turn each feature inside out and climb from there, where that helps. Return the score."""
    last = state.n_rows[0] - 1
    members = state.members
    score = exact_score(state)
    for row in range(1 + state.n_kept, last + 1):
        swap_with_last(state, row)
        hold_others(state)
        copy(members[last], state.patterns[ORIGINAL])
        for item in range(members.shape[1]):
            flip(state, item)
        if improve_last(state, ZERO) < score - state.tolerance:
            exact = exact_score(state)
            if exact < score - state.tolerance:
                score = exact
                copy(members[last], state.patterns[ORIGINAL])
        assign(state, state.patterns[ORIGINAL])
        swap_with_last(state, row)
    return score
