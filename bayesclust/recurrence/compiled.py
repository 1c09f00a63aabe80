"""The lasso's inner loops.

A feature's column is x_ij = f_i f_j − α f_i − β f_j, for its *shares* α and β. Sums over the pairs
run over both halves of a matrix of shape (n_items, n_items). `features` is an array of bool with
the shape (n_features, n_items).
"""

import numpy as np

from bayesclust.kernels import dot_kernel, kernel

MOST_SWEEPS = 1000
# A feature's sums: the weight of its own pairs, of those whose first item is a member and of those
# whose second is; its column times the weighted residuals; and its size.
INSIDE, AS_FIRST, AS_SECOND, SCORE, SIZE = range(5)


@dot_kernel
def shared_weights(weights: np.ndarray, features: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(n_features, n_others): the total weight of the pairs that lie inside both."""
    totals = np.empty((len(features), len(others)))
    own = np.empty(len(weights), dtype=np.int64)
    both = np.empty(len(weights), dtype=np.int64)
    for k in range(len(features)):
        size = 0
        for item in range(len(weights)):
            own[size] = item
            size += features[k, item]
        for other in range(len(others)):
            n_both = 0
            for position in range(size):
                both[n_both] = own[position]
                n_both += others[other, own[position]]
            total = 0.0
            for first in range(n_both):
                for second in range(n_both):
                    total += weights[both[first], both[second]]
            totals[k, other] = total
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
def _flip(item: int, sign: float, links: np.ndarray, effects: np.ndarray, sums: np.ndarray) -> None:
    """Add an item to a feature's sums, or with a sign of −1 take it out."""
    for row in range(len(sums)):
        sums[row] += sign * effects[row, item]
    for other in range(effects.shape[1]):
        effects[INSIDE, other] += sign * links[0, item, other]
        effects[SCORE, other] += sign * links[1, item, other]


@kernel
def climb(
    links: np.ndarray,
    margins: np.ndarray,
    alpha: float,
    beta: float,
    thresholds: np.ndarray,
    features: np.ndarray,
) -> np.ndarray:
    """Move items in and out of each feature, in place, while that raises its excess.

    The *excess* is the product of the residuals and the feature's standardised column, less the
    threshold for its size. Returns each feature's.

    `links`, of (2, n_items, n_items), holds the weights and the weighted residuals, each added to
    its transpose. `margins`, of (5, n_items), holds the sums of each item on its own.
    """
    n_items = features.shape[1]
    total_weight = margins[AS_FIRST].sum()
    inside_squared = (1 - alpha - beta) ** 2 - alpha**2 - beta**2
    excesses = np.empty(len(features))
    for k in range(len(features)):
        feature = features[k]
        effects = margins.copy()  # on the sums, of adding each item
        sums = np.zeros(len(margins))
        for item in range(n_items):
            if feature[item]:
                _flip(item, 1.0, links, effects, sums)

        excess = -np.inf
        while True:
            best_move = -1
            for move in range(-1, n_items):  # the first leaves the feature as it is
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
            if best_move < 0:
                break
            _flip(best_move, 1.0 - 2.0 * feature[best_move], links, effects, sums)
            feature[best_move] = not feature[best_move]
        excesses[k] = excess
    return excesses
