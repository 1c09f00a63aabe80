"""A first set of features, cut from a sparse, non-negative embedding.

In the embedding, a pair's similarity is the product of its items' coordinates, as in SPoSE (Hebart
et al. 2020). Graded memberships are far easier to fit than whole ones. Each dimension then becomes
two nested features: the items that have some of it, and those that have much.
"""

from collections.abc import Iterator

import numpy as np

from bayesclust.monitor import Monitor
from bayesclust.recurrence.sampled.likelihood import Likelihood
from bayesclust.recurrence.sampled.tuning import TUNING

MEMORY = 0.8, 0.95  # Adam's, of the slopes and of their squares: short, as the steps are few


def embed(likelihood: Likelihood, rng: np.random.Generator, monitor: Monitor) -> np.ndarray:
    """(n_items, n_dimensions), in roots of the likelihood's `spread`."""
    n_items = likelihood.observations.n_items
    n_dimensions = int(np.clip(n_items // TUNING.items_per_dimension, 1, TUNING.n_dimensions))
    points = TUNING.first_reach * rng.random((n_items, n_dimensions), dtype=np.float32)
    weights = np.full(n_dimensions, likelihood.spread)
    mean = np.zeros_like(points)
    square = np.zeros_like(points)
    for step in range(1, TUNING.n_steps + 1):
        if monitor.stopped:
            break
        quadratic = likelihood.around(likelihood.similarities(points, weights, 0.0))
        noise = np.sqrt(2 * quadratic.curvatures.sum() / n_items)
        slopes = likelihood.partner_sums(points, quadratic.slopes) / noise
        slopes -= TUNING.penalty * min(1, 2 * step / TUNING.n_steps)  # or no dimension could form
        mean += (1 - MEMORY[0]) * (slopes - mean)
        square += (1 - MEMORY[1]) * (slopes**2 - square)
        sizes = np.sqrt(square / (1 - MEMORY[1] ** step)) + 1e-6
        length = TUNING.first_step * min(1, 2 * (1 - step / (TUNING.n_steps + 1)))
        points += length * mean / (1 - MEMORY[0] ** step) / sizes
        points = points.clip(0)
    return points


def cut(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Members, of (n_items, n_features), and weights that give about the same products."""
    features = [feature for coordinates in points.T for feature in _nested(coordinates)]
    members = np.array([members for members, _ in features], dtype=bool).reshape(-1, len(points))
    return members.T, np.array([weight for _, weight in features])


def _nested(coordinates: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """By k-means along one dimension, with one of the three means held at zero."""
    clear = coordinates[coordinates > TUNING.faint]
    if len(clear) < 2:
        return
    means = np.quantile(clear, 0.95) * np.array([0, 0.4, 0.9])
    for _ in range(TUNING.n_cutting_rounds):
        level = np.searchsorted((means[1:] + means[:-1]) / 2, coordinates)
        for upper in {1, 2} & {*np.unique(level)}:
            means[upper] = coordinates[level == upper].mean()
    inner_level = means[1] if (level == 1).any() else means[2]
    outer_weight = inner_level * coordinates[level > 0].mean()
    yield level > 0, outer_weight
    if (level == 1).any():
        yield level > 1, max(means[2] ** 2 - outer_weight, 0)
