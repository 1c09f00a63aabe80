"""Each rater's noise, and the misfit that all raters share, from the residuals of their own fits.

Take orthonormal axes for all that the features can predict. Outside them, the shared misfit is
estimated and taken off, which is exact if everyone judged the same pairs.
"""

import numpy as np
from scipy.linalg import orth

from bayesclust.data.sources import Sources
from bayesclust.errors import InputError

N_ROUNDS = 20  # of estimating the noise and the shared misfit in turn
PRIOR_PAIRS = 10.0  # each person's noise is drawn to the average as by so many pairs
LEAST_NOISE = 0.001  # of the data's SD: below it, rounding would decide


class PersonalFits:
    """Each person's unconstrained least-squares fit on the axes that span a design."""

    def __init__(self, people: Sources, design: np.ndarray) -> None:
        self.people = people
        self.axes = orth(design, rcond=1e-9)  # (n_pairs, n_axes)
        self._pairs = [people.cells.pair[cells] for cells in people.slices]
        grams = np.array([self.axes[pairs].T @ self.axes[pairs] for pairs in self._pairs])
        # Each person's pairs determine the coordinates along some directions, and not others.
        self.precisions, self.directions = np.linalg.eigh(grams)
        self.is_known = self.precisions > 1e-9
        known_precisions = np.where(self.is_known, self.precisions, np.inf)
        self.error_roots = self.directions / np.sqrt(known_precisions)[:, None]  # at a noise of 1
        self.freedom = people.sizes - self.is_known.sum(axis=1)

    def fit(self, misfit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coordinates of the ratings less this misfit, and the ratings' residuals from them.

        Their shapes are (n_participants, n_axes) and (n_cells,).
        """
        people = self.people
        coordinates = np.empty(self.precisions.shape)
        residuals = people.means.copy()
        for person, (cells, pairs) in enumerate(zip(people.slices, self._pairs, strict=True)):
            columns = self.axes[pairs]
            moments = (people.means[cells] - misfit[pairs]) @ columns
            coordinates[person] = self.error_roots[person] @ (moments @ self.error_roots[person])
            residuals[cells] -= columns @ coordinates[person]
        return coordinates, residuals


def pair_precisions(people: Sources, noise: np.ndarray) -> np.ndarray:
    """(n_pairs,): of the mean rating, when each rater counts by the inverse of their variance."""
    return people.cells.sum_by_pair(noise[people.source] ** -2)


def _mean_residuals(people: Sources, residuals: np.ndarray, noise: np.ndarray) -> np.ndarray:
    totals = people.cells.sum_by_pair(residuals / noise[people.source] ** 2)
    return totals / pair_precisions(people, noise)


def estimate_noise(fits: PersonalFits) -> tuple[np.ndarray, float, np.ndarray]:
    """The SD of each person's noise, that of the shared misfit, and that misfit, by EM."""
    people = fits.people
    if fits.freedom.sum() < PRIOR_PAIRS:
        raise InputError(
            "The participants judged too few pairs each to tell their weights from noise. Use "
            "fewer features, or fit everyone's mean."
        )
    pair = people.cells.pair
    inflation = people.n_observed / fits.freedom.sum()  # as fitting shrinks the residuals
    misfit = np.zeros(len(fits.axes))
    misfit_errors = np.zeros(len(fits.axes))
    misfit_variance = 0.0
    for _ in range(N_ROUNDS):
        residuals = fits.fit(misfit)[1]
        squares = (residuals - misfit[pair]) ** 2 + misfit_errors[pair] / inflation
        sums = np.bincount(people.source, squares)
        average = max(sums.sum() / fits.freedom.sum(), (LEAST_NOISE * people.sd) ** 2)
        noise = np.sqrt((sums + PRIOR_PAIRS * average) / (fits.freedom + PRIOR_PAIRS))

        errors = 1 / pair_precisions(people, noise)
        means = _mean_residuals(people, residuals, noise)
        excess = inflation * means**2 - errors
        misfit_variance = max(np.average(excess, weights=(misfit_variance + errors) ** -2), 0)
        shrinkage = misfit_variance / (misfit_variance + errors)
        misfit = shrinkage * means
        misfit_errors = shrinkage * errors
    return noise, float(np.sqrt(misfit_variance)), misfit


def shared_misfit(fits: PersonalFits, noise: np.ndarray, misfit_sd: float) -> np.ndarray:
    """(n_pairs,): its posterior mean outside the axes."""
    signal = misfit_sd**2 * pair_precisions(fits.people, noise)
    misfit = np.zeros(len(fits.axes))
    for _ in range(N_ROUNDS):
        means = _mean_residuals(fits.people, fits.fit(misfit)[1], noise)
        misfit = means * signal / (1 + signal)
    return misfit
