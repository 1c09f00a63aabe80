"""The log probability of everyone's ratings, given the population that they come from.

The ratings are jointly Gaussian, with two sets of effects: each pair's shared misfit, and each
person's deviations from their group's parameters. Given one set, the other's precision is block
diagonal. So the only dense matrix has a row for each effect in the smaller set.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import csr_array

from bayesclust.data.sources import Sources
from bayesclust.errors import TooLargeError
from bayesclust.model.families.raters import Raters
from bayesclust.model.rater_noise import pair_precisions

MOST_EFFECTS = 10_000  # in the smaller set, whose matrix then takes 800 MB


def log_likelihood_of_ratings(
    people: Sources, family: Raters, design: np.ndarray, means: np.ndarray, spreads: np.ndarray
) -> float:
    """`design` is (n_pairs, n_parameters), and the last two are (n_participants, n_parameters)."""
    cells = people.cells
    n_pairs, n_parameters = design.shape
    if min(n_pairs, means.size) > MOST_EFFECTS:
        raise TooLargeError(
            f"The evidence by participant or group takes {MOST_EFFECTS:,} pairs, or else "
            f"{MOST_EFFECTS:,} personal weights. Here there are {n_pairs:,} and {means.size:,}."
        )
    noise = family.noise[cells.source]
    columns = design[cells.pair]
    residuals = (people.means - cells.combine(columns, means)) / noise
    log_det = 2 * np.log(noise).sum() + cells.size * np.log(2 * np.pi)

    # Each set's effects on the standardised ratings, scaled so that its own precision is I.
    pair_precision = 1 + family.misfit_sd**2 * pair_precisions(people, family.noise)
    entries = family.misfit_sd / noise / np.sqrt(pair_precision)[cells.pair]
    of_pairs = csr_array((entries, cells.pair, np.arange(cells.size + 1)), (cells.size, n_pairs))
    log_det += np.log(pair_precision).sum()

    columns = columns * spreads[cells.source] / noise[:, None]
    for rated in people.slices:
        root = cholesky(np.eye(n_parameters) + columns[rated].T @ columns[rated], lower=True)
        columns[rated] = solve_triangular(root, columns[rated].T, lower=True).T
        log_det += 2 * np.log(root.diagonal()).sum()
    positions = cells.source[:, None] * n_parameters + np.arange(n_parameters)
    starts = n_parameters * np.arange(cells.size + 1)
    of_people = csr_array((columns.ravel(), positions.ravel(), starts), (cells.size, means.size))

    smaller, larger = sorted([of_pairs, of_people], key=lambda effects: effects.shape[1])
    coupling = smaller.T @ larger
    root = cholesky(np.eye(smaller.shape[1]) - (coupling @ coupling.T).toarray(), lower=True)
    log_det += 2 * np.log(root.diagonal()).sum()
    first = residuals @ larger
    second = solve_triangular(root, residuals @ smaller - coupling @ first, lower=True)
    return float(first @ first + second @ second - residuals @ residuals - log_det) / 2
