"""The lasso's inner loops.

A feature's column is x_ij = f_i f_j − α f_i − β f_j, for its *shares* α and β. `features` is an
array of bool with the shape (n_features, n_items). `starts`, `partners` and `pairs` are a network's
`Partners`.
"""

import numpy as np

from bayesclust.kernels import dot_kernel, kernel

MOST_SWEEPS = 1000
# A feature's sums: the weight of its own pairs, of those whose first item is a member and of those
# whose second is; its column times the weighted residuals; and its size.
INSIDE, AS_FIRST, AS_SECOND, SCORE, SIZE = range(5)


@dot_kernel
def shared_weights(
    weights: np.ndarray,
    starts: np.ndarray,
    partners: np.ndarray,
    pairs: np.ndarray,
    features: np.ndarray,
    others: np.ndarray,
) -> np.ndarray:
    """(n_features, n_others): the total weight of the pairs that lie inside both.

    `others` is uint8, of (n_items, n_others).
    """
    n_items, n_others = others.shape
    totals = np.zeros((len(features), n_others))
    with_item = np.zeros(n_others)
    for k in range(len(features)):
        for item in range(n_items):
            if not features[k, item]:
                continue
            for at in range(starts[item], starts[item + 1]):
                partner = partners[at]
                if partner > item and features[k, partner]:
                    weight = weights[pairs[at]]
                    for other in range(n_others):
                        with_item[other] += weight * others[partner, other]
            for other in range(n_others):
                totals[k, other] += with_item[other] * others[item, other]
                with_item[other] = 0
    return totals


@dot_kernel
def descend(gram: np.ndarray, slopes: np.ndarray, weights: np.ndarray, tolerance: float) -> None:
    """Coordinate descent over non-negative weights, until no step gains more than `tolerance`.

    `slopes` is minus the objective's gradient. It and `weights` are updated in place.
    """
    for _ in range(MOST_SWEEPS):
        gain = 0.0
        for k in range(len(weights)):
            step = max(slopes[k] / gram[k, k], -weights[k])
            if step != 0:
                weights[k] += step
                gain = max(gain, step * step * gram[k, k] / 2)
                for other in range(len(weights)):
                    slopes[other] -= step * gram[k, other]
        if gain <= tolerance:
            return


@kernel
def _flip(
    item: int,
    sign: float,
    starts: np.ndarray,
    partners: np.ndarray,
    links: np.ndarray,
    effects: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add an item to a feature's sums, or with a sign of −1 take it out."""
    for row in range(len(sums)):
        sums[row] += sign * effects[row, item]
    for at in range(starts[item], starts[item + 1]):
        effects[INSIDE, partners[at]] += sign * links[0, at]
        effects[SCORE, partners[at]] += sign * links[1, at]


@kernel
def climb(
    starts: np.ndarray,
    partners: np.ndarray,
    links: np.ndarray,
    margins: np.ndarray,
    alpha: float,
    beta: float,
    thresholds: np.ndarray,
    features: np.ndarray,
    is_hasty: bool,
) -> np.ndarray:
    """Move items in and out of each feature, in place, while that raises its excess.

    The *excess* is the product of the residuals and the feature's standardised column, less the
    threshold for its size. Returns each feature's. Each step makes the best move or, if the climb
    `is_hasty`, the next one that helps.

    `links` has two rows, with the weight and the weighted residual of each entry in `partners`.
    `margins`, of (5, n_items), holds the sums of each item on its own.
    """
    n_items = features.shape[1]
    total_weight = 0.0
    for item in range(n_items):
        total_weight += margins[AS_FIRST, item]
    inside_squared = (1 - alpha - beta) ** 2 - alpha**2 - beta**2
    excesses = np.empty(len(features))
    for k in range(len(features)):
        feature = features[k]
        effects = margins.copy()  # on the sums, of adding each item
        sums = np.zeros(len(margins))
        for item in range(n_items):
            if feature[item]:
                _flip(item, 1.0, starts, partners, links, effects, sums)

        excess = -np.inf
        last_move = -1
        while True:
            best_move = -1
            for turn in range(n_items + 1):  # the first leaves the feature as it is
                move = turn - 1
                if is_hasty and turn:
                    move = (last_move + turn) % n_items
                item = max(move, 0)
                sign = 0.0 if move < 0 else 1.0 - 2.0 * feature[item]
                inside = sums[INSIDE] + sign * effects[INSIDE, item]
                first = sums[AS_FIRST] + sign * effects[AS_FIRST, item]
                second = sums[AS_SECOND] + sign * effects[AS_SECOND, item]
                total = inside - alpha * first - beta * second
                squares = inside_squared * inside + alpha**2 * first + beta**2 * second
                variance = squares - total**2 / total_weight
                if variance > 1e-9 * total_weight:
                    score = sums[SCORE] + sign * effects[SCORE, item]
                    trial = score / np.sqrt(variance) - thresholds[int(sums[SIZE] + sign)]
                    if trial > excess + 1e-9:
                        excess = trial
                        best_move = move
                        if is_hasty and turn:
                            break
            if best_move < 0:
                break
            _flip(best_move, 1.0 - 2.0 * feature[best_move], starts, partners, links, effects, sums)
            feature[best_move] = not feature[best_move]
            last_move = best_move
        excesses[k] = excess
    return excesses
