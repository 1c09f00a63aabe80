"""The sampler's inner loop.

A feature's column is x_ij = f_i f_j − α (f_i + f_j), for its *share* α.
"""

import math

import numpy as np

from bayesclust.kernels import dot_kernel


@dot_kernel
def sweep(
    points: np.ndarray,
    weights: np.ndarray,
    share: float,
    n_kept: int,
    starts: np.ndarray,
    partners: np.ndarray,
    pairs: np.ndarray,
    slopes: np.ndarray,
    curvatures: np.ndarray,
    uniforms: np.ndarray,
) -> np.ndarray:
    """Draw each membership given all the others, and return the probability that each had.

    The log likelihood is quadratic in each pair's similarity, with these slopes and curvatures.
    `starts`, `partners` and `pairs` are a network's `Partners`. The memberships are in `points`,
    which is float32, of (n_items, n_features). It and `slopes` are updated in place.
    """
    n_items, n_features = points.shape
    probabilities = points.copy()
    sizes = np.zeros(n_features)
    for item in range(n_items):
        for k in range(n_features):
            sizes[k] += points[item, k]
    longest = 0
    for item in range(n_items):
        longest = max(longest, starts[item + 1] - starts[item])
    # One item's pairs are copied side by side, so that the loops over them vectorise.
    effects = np.empty((n_features, longest), dtype=np.float32)
    own_slopes = np.empty(longest, dtype=np.float32)
    own_curvatures = np.empty(longest, dtype=np.float32)

    for item in range(n_items):
        start = starts[item]
        count = starts[item + 1] - start
        for at in range(count):
            own_slopes[at] = slopes[pairs[start + at]]
            own_curvatures[at] = curvatures[pairs[start + at]]
            partner = partners[start + at]
            for k in range(n_features):
                effects[k, at] = points[partner, k] - np.float32(share)

        for k in range(n_kept, n_features):
            pull = np.float32(0)
            bend = np.float32(0)
            for at in range(count):
                pull += own_slopes[at] * effects[k, at]
                bend += own_curvatures[at] * effects[k, at] * effects[k, at]
            has = points[item, k]
            sign = 1 - 2 * has
            n_others = sizes[k] - has
            log_odds = weights[k] * pull - sign * weights[k] ** 2 * bend / 2
            log_odds += math.log((n_others + 1) / (n_items - n_others))  # every size is as likely
            probabilities[item, k] = 1 / (1 + math.exp(min(-log_odds, 50.0)))
            if (uniforms[item, k] < probabilities[item, k]) != (has == 1):
                points[item, k] = 1 - has
                sizes[k] += sign
                step = np.float32(sign * weights[k])
                for at in range(count):
                    own_slopes[at] -= own_curvatures[at] * step * effects[k, at]

        for at in range(count):
            slopes[pairs[start + at]] = own_slopes[at]
    return probabilities
