"""The two usual alternatives to features: an average-linkage tree, and non-metric MDS."""

import numpy as np
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.linalg import eigh
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform

from bayesclust.data.pairs import Pairs
from bayesclust.recurrence.tuning import TUNING


def _condensed(pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Each unordered pair's mean and count, as SciPy lists pairs. A missing one has the mean."""
    totals = pairs.counts * np.nan_to_num(pairs.values)
    totals = squareform(totals + totals.T, checks=False)
    counts = squareform(pairs.counts + pairs.counts.T, checks=False).astype(float)
    return np.where(counts > 0, totals / counts.clip(1), totals.sum() / counts.sum()), counts


def tree_predictions(pairs: Pairs) -> np.ndarray:
    """(n_items, n_items). Missing pairs are filled in from the tree, which is then built again."""
    similarities, counts = _condensed(pairs)
    top = similarities.max()
    for _ in range(1 if counts.all() else TUNING.n_fillings):
        predictions = top - cophenet(linkage((top - similarities).clip(0), "average"))
        similarities = np.where(counts > 0, similarities, predictions)
    return squareform(predictions)


def _classical_scaling(distances: np.ndarray, n_dimensions: int) -> np.ndarray:
    products = -squareform(distances**2) / 2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1)[:, None]
    n_items = len(products)
    values, vectors = eigh(products, subset_by_index=[max(n_items - n_dimensions, 0), n_items - 1])
    return (vectors * np.sqrt(values.clip(0)))[:, ::-1]


def coordinates(pairs: Pairs, n_dimensions: int) -> np.ndarray:
    """(n_items, n_dimensions), by SMACOF, in which distances need only follow the data's order."""
    similarities, counts = _condensed(pairs)
    points = _classical_scaling(similarities.max() - similarities, n_dimensions)
    is_rated = counts > 0
    _, rank = np.unique(-similarities[is_rated], return_inverse=True)  # ties stay tied
    weights = counts[is_rated]
    rank_weights = np.bincount(rank, weights)
    pull = weights / weights.max()
    for _ in range(TUNING.n_scaling_steps):
        distances = pdist(points).clip(1e-9)
        rated = distances[is_rated]
        means = np.bincount(rank, weights * rated) / rank_weights
        wanted = isotonic_regression(means, weights=rank_weights).x[rank]
        wanted /= np.sqrt(np.average(wanted**2, weights=weights))  # or the map would shrink away
        # A pair with few ratings, or none, mostly wants the distance that it has.
        ratios = np.ones(len(distances))
        ratios[is_rated] += pull * (wanted / rated - 1)
        matrix = squareform(ratios)
        before = points
        points = (matrix.sum(axis=1)[:, None] * points - matrix @ points) / pairs.n_items
        if np.abs(points - before).max() < TUNING.least_scaling_step:
            break
    return points


def space_predictions(pairs: Pairs, n_dimensions: int) -> np.ndarray:
    """(n_items, n_items): the falling function of distance that fits the similarities best."""
    similarities, counts = _condensed(pairs)
    distances = pdist(coordinates(pairs, n_dimensions))
    rated = np.flatnonzero(counts)
    rated = rated[np.argsort(distances[rated], stable=True)]
    fitted = isotonic_regression(similarities[rated], weights=counts[rated], increasing=False).x
    return squareform(np.interp(distances, distances[rated], fitted))
