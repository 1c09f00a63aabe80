"""How the participants who were tested differ, on average, from the population behind them.

Everyone has weights of their own, so the mean of these people is fitted by

    similarities = rule(parameters + moves · z) + offsets · z

where z is standard normal. The offsets are the effect of people's differing in ρ or λ as well.

The spread comes from each participant's slope of the log likelihood, as in a cluster-robust
standard error. With complete ratings it is S/K, where S is the covariance of K people's own
least-squares weights. Only its excess over the noise counts, as the likelihood already has that.

A few people leave S uncertain. So the spread is widened until a 95% interval is as wide as
Student's, and each direction gets a least variance, since a few people agree in some by chance.
That least variance was chosen on the four studies of the benchmark `calibration.real_people`.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize_scalar
from scipy.special import ndtri, stdtrit

from bayesclust.data.similarity import Similarity
from bayesclust.model.basis import Basis
from bayesclust.model.rules.derivatives import jacobian, tangent
from bayesclust.model.solution import Solution

MATCHED_QUANTILE = 0.975  # at which the spread is widened to that of Student's t
PRIOR_PEOPLE = 6  # no direction's variance is under this ÷ K of a typical one's
LEAST_NOISE = 0.001  # of the data's SD: below it, rounding would decide
NEGLIGIBLE = 1e-9  # of a variance, as a share of its usual size


def effective_participants(data: Similarity) -> float:
    """Kish's number: that of the participants, or less if some judged many more pairs."""
    pairs = data.responses.pairs_per_participant().astype(float)
    return float(pairs.sum() ** 2 / max(pairs @ pairs, 1))


def _columns(solution: Solution, basis: Basis) -> np.ndarray:
    """(n_rows, n_columns): the effect of each parameter, and then of each shape, fixed or free."""
    rule = solution.rule
    return jacobian(rule, basis, solution.parameters, rule.shapes, solution.family.has_constant)


class PeopleEffect(NamedTuple):
    """Each entry of z is a *direction*."""

    around: Solution  # the fit at which it was measured
    moves: np.ndarray  # (n_parameters, n_directions)
    mixtures: np.ndarray  # (n_columns, n_directions): the offsets, as sums of `_columns`
    noise: float  # the SD of a pair's mean that is left if people's own fits are taken off
    # The last directions are those of the fixed shapes, which no parameter can mimic.
    n_outside: int

    @classmethod
    def none(cls, solution: Solution) -> Self:
        return cls(solution, np.zeros((solution.n_features + 1, 0)), np.zeros((0, 0)), 0.0, 0)

    @classmethod
    def of(cls, data: Similarity, solution: Solution) -> Self:
        n_people = effective_participants(data)
        if n_people <= 1:
            return cls.none(solution)
        rule = solution.rule
        columns = _columns(solution, solution.pair_basis)
        information = solution.expansion.information(columns)[0]
        parameter_axes, free_axes, fixed_axes = _orthonormal_axes(solution, information)
        axes = np.hstack([parameter_axes, free_axes, fixed_axes])
        slopes, noise = _personal_slopes(data, solution, columns @ axes)

        freedom = max(n_people - 1, 1)
        widening = stdtrit(freedom, MATCHED_QUANTILE) / ndtri(MATCHED_QUANTILE)
        slopes = slopes * widening * np.sqrt(1 + 1 / freedom)
        # A fixed shape's spread is kept apart, or it would pull the weights from their best fit.
        inside, outside = np.split(slopes, [axes.shape[1] - fixed_axes.shape[1]], axis=1)
        outside_root = _excess_root(outside.T @ outside, noise)
        root = block_diag(_excess_root(_floored_spread(inside, n_people), noise), outside_root)

        # A nonlinear rule's weights could move past zero, so their moves count as offsets too.
        n_moved = parameter_axes.shape[1] if rule.is_linear else 0
        directions = tangent(rule, solution.n_features, solution.family.has_constant)
        moves = directions @ axes[: directions.shape[1], :n_moved] @ root[:n_moved]
        mixtures = axes[:, n_moved:] @ root[n_moved:]
        return cls(solution, moves, mixtures, noise, outside_root.shape[1])

    @property
    def size(self) -> int:
        return self.moves.shape[1]

    def offsets(self, basis: Basis) -> np.ndarray:
        """(n_rows, n_directions)"""
        if not self.size:
            return np.zeros((len(basis.ones), 0))
        return _columns(self.around, basis) @ self.mixtures


def outside_terms(solution: Solution, people: PeopleEffect, sigma: float) -> tuple[float, float]:
    """The misfit that people's differences in a fixed shape explain, and ln det of their spread."""
    if not people.n_outside:
        return 0.0, 0.0
    offsets = people.offsets(solution.pair_basis)[:, -people.n_outside :] / sigma
    slopes = solution.expansion.slopes @ offsets / sigma
    precision = np.eye(people.n_outside) + solution.expansion.information(offsets)[0]
    return slopes @ np.linalg.solve(precision, slopes) / 2, np.linalg.slogdet(precision)[1]


def unexplained_sd(solution: Solution, people: PeopleEffect) -> float:
    """σ, as all that the features and the people leave unexplained: noise, and shared misfit.

    Features that were searched for fit some of the noise, so σ is never below the people's own.
    """
    most = solution.residual_sd
    if np.isnan(most):  # as many parameters as pairs, or a family without a σ
        return solution.sigma
    least = max(people.noise, LEAST_NOISE * solution.observations.pairs.sd)
    if most <= least or not people.n_outside:
        return max(most, least)

    def cost(sigma: float) -> float:
        """−ln of the restricted likelihood, which without those terms is least at `most`."""
        gain, log_det = outside_terms(solution, people, sigma)
        freedom = solution.observations.n_observed - solution.n_parameters
        return freedom * np.log(sigma) + solution.deviance / (2 * sigma**2) - gain + log_det / 2

    best = minimize_scalar(cost, bounds=(least, most), options={"xatol": 1e-5 * least}).x
    return min(float(best), most, least, key=cost)


def _orthonormal_axes(solution: Solution, information: np.ndarray) -> Iterator[np.ndarray]:
    """Sums of the columns, each (n_columns, n_axes), along which the information is 1.

    The parameters' come first, and then what the free and the fixed shapes add to those.
    """
    rule = solution.rule
    size = len(information)
    n_parameters = size - len(rule.shapes)
    kinds = ["parameter"] * n_parameters
    kinds += ["free" if shape in rule.free else "fixed" for shape in rule.shapes]
    lengths = np.sqrt(information.diagonal().clip(1e-300))
    earlier = np.zeros((size, 0))
    for kind in "parameter", "free", "fixed":
        is_taken = (np.array(kinds) == kind) & (information.diagonal() > NEGLIGIBLE)
        own = (np.eye(size) / lengths)[:, is_taken]
        own -= earlier @ (earlier.T @ information @ own)
        variances, rotation = _principal_axes(own.T @ information @ own, NEGLIGIBLE)
        axes = own @ rotation / np.sqrt(variances)
        earlier = np.hstack([earlier, axes])
        yield axes


def _personal_slopes(
    data: Similarity, solution: Solution, effects: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each person's slopes along these orthonormal effects, and the SD that noise gives their sum.

    `effects` is (n_cells, n_axes), and the slopes are (n_participants, n_axes).
    """
    family = solution.family
    observations = solution.observations
    curvatures = solution.expansion.curvatures
    slopes = []
    squares = 0.0
    for cells, own in family.slopes_by_person(data, observations, solution.similarities):
        slopes.append(own @ effects[cells])
        if family.has_sigma:
            squares += own @ (own / curvatures[cells])

    noise = 1.0
    if family.has_sigma:
        freedom = max(observations.n_observed - effects.shape[1], 1)
        noise = float(np.sqrt(max(squares - np.square(slopes).sum(), 0) / freedom))
    # The slopes add up to zero only along parameters that are free and off their bounds.
    n_answers = data.responses.pairs_per_participant()
    return slopes - np.outer(n_answers / n_answers.sum(), np.sum(slopes, axis=0)), noise


def _floored_spread(slopes: np.ndarray, n_people: float) -> np.ndarray:
    """(n_axes, n_axes). A few people agree in some directions by chance, and others would not."""
    variances, rotation = np.linalg.eigh(slopes.T @ slopes)
    if len(variances) > 1:
        typical = variances[:-1].mean()  # the largest is often only where raters sit on the scale
        variances = variances.clip(typical * min(PRIOR_PEOPLE / n_people, 1))
    return rotation * variances @ rotation.T


def _excess_root(spread: np.ndarray, noise: float) -> np.ndarray:
    """(n_axes, n_directions): a root of what a covariance has beyond the noise."""
    excess = spread - noise**2 * np.eye(len(spread))
    variances, rotation = _principal_axes(excess, NEGLIGIBLE * max(noise**2, NEGLIGIBLE))
    return rotation * np.sqrt(variances)


def _principal_axes(matrix: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues above `least`, and their vectors, with signs that any machine would give."""
    values, vectors = np.linalg.eigh(matrix)
    is_kept = values > least
    signs = np.where(np.sum(vectors**3, axis=0) < 0, -1, 1)
    return values[is_kept], (vectors * signs)[:, is_kept]
