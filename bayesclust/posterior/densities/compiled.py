"""The kernel of `TruncatedGaussian`: its log density and gradient, on compressed rows."""

from typing import NamedTuple

import numpy as np

from bayesclust.kernels import dot_kernel, kernel

REACH = 30.0  # no posterior has mass beyond this ln σ, and arithmetic fails not far beyond


class Rows(NamedTuple):
    """The target is normal about design · (parameters + moves · z) + offsets · z."""

    corners: np.ndarray  # (n_corners, n_rows, n_parameters): the designs of `predictions.corners`
    target: np.ndarray  # (n_rows,)
    moves: np.ndarray  # (n_parameters, n_directions)
    offsets: np.ndarray  # (n_rows, n_directions)
    floor: float  # the squared error that lies outside the rows
    n_pairs: float


class Coordinates(NamedTuple):
    """A point has the weights, the constant, the free shapes, and then any inferred σ."""

    units: np.ndarray  # (n_parameters,)
    scales: np.ndarray  # (n_parameters,): of the half-normal priors
    weight_centres: np.ndarray  # (n_features,), in those units
    weight_root: np.ndarray  # (n_features, n_features): of their correlations, lower triangular
    constant_per_residual: np.ndarray  # (n_rows,): gives the best constant, in its unit
    shape_centres: np.ndarray  # (n_shapes,), as logits
    alphas: np.ndarray  # (n_shapes,): of the Beta priors
    betas: np.ndarray  # (n_shapes,)
    log_sigma_centre: float
    sigma_scale: float  # 0 if σ is fixed
    log_constant: float


@kernel
def _softplus(x: float) -> float:
    return max(x, 0.0) + np.log1p(np.exp(-abs(x)))


@dot_kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _corner_share(corner: int, shapes: np.ndarray, differentiated: int) -> float:
    """How much a corner counts at these shapes, or the derivative of that in one of them."""
    share = 1.0
    for s in range(len(shapes)):
        is_high = (corner >> (len(shapes) - 1 - s)) & 1
        if s == differentiated:
            share *= 1.0 if is_high else -1.0
        else:
            share *= shapes[s] if is_high else 1 - shapes[s]
    return share


@kernel
def _design_at(corners: np.ndarray, shapes: np.ndarray, differentiated: int) -> np.ndarray:
    design = np.zeros_like(corners[0])
    for corner in range(len(corners)):
        share = _corner_share(corner, shapes, differentiated)
        for i in range(design.shape[0]):
            for k in range(design.shape[1]):
                design[i, k] += share * corners[corner, i, k]
    return design


@kernel
def _inverse(matrix: np.ndarray) -> float:
    """Invert a positive definite matrix in place, by Gauss-Jordan steps. Return its ln det."""
    log_det = 0.0
    for k in range(len(matrix)):
        pivot = matrix[k, k]
        log_det += np.log(pivot)
        matrix[k, k] = 1.0
        for j in range(len(matrix)):
            matrix[k, j] /= pivot
        for i in range(len(matrix)):
            if i != k:
                factor = matrix[i, k]
                matrix[i, k] = 0.0
                for j in range(len(matrix)):
                    matrix[i, j] -= factor * matrix[k, j]
    return log_det


@kernel
def _integrate_people(
    rows: Rows, design: np.ndarray, sigma: float, residuals: np.ndarray, parameters: np.ndarray
) -> tuple[float, float, np.ndarray]:
    """Move the residuals and the parameters, in place, by the likeliest z.

    Returns what z adds to the log likelihood, and the slopes of its determinant's part in ln σ and
    in the design.
    """
    effects = (design @ rows.moves + rows.offsets) / sigma
    covariance = effects.T @ effects
    for d in range(len(covariance)):
        covariance[d, d] += 1
    log_det = _inverse(covariance)
    gains = effects @ covariance
    z = np.zeros(len(covariance))
    sigma_slope = 0.0
    for d in range(len(z)):
        sigma_slope += 1 - covariance[d, d]
        for i in range(len(residuals)):
            z[d] += gains[i, d] * residuals[i] / sigma
    for i in range(len(residuals)):
        residuals[i] -= sigma * _dot(effects[i], z)
    for k in range(len(parameters)):
        parameters[k] += _dot(rows.moves[k], z)
    return -(_dot(z, z) + log_det) / 2, sigma_slope, (gains @ rows.moves.T) / -sigma


@kernel
def log_posterior(
    point: np.ndarray, row_fields: tuple, coordinate_fields: tuple, has_scalars: bool | None
) -> tuple[float, np.ndarray, np.ndarray]:
    """The fields of an `Evaluation`.

    `has_scalars` is None if the shapes and σ are fixed. Numba then compiles far less.
    """
    rows = Rows(*row_fields)
    at = Coordinates(*coordinate_fields)
    n_weights = len(at.weight_centres)
    first_shape = n_weights + 1
    n_shapes = len(at.shape_centres)
    unknowns = np.zeros(len(point))
    gradient = np.zeros(len(point))
    total = at.log_constant

    # From the point to the unknowns, with their priors
    shapes = unknowns[first_shape : first_shape + n_shapes]
    for s in range(n_shapes):
        logit = at.shape_centres[s] + point[first_shape + s]
        shapes[s] = np.exp(-_softplus(-logit))
        total -= at.alphas[s] * _softplus(-logit) + at.betas[s] * _softplus(logit)
    log_sigma = at.log_sigma_centre
    if at.sigma_scale:
        log_sigma = min(max(log_sigma + point[-1], -REACH), REACH)
        unknowns[-1] = np.exp(log_sigma)
        total += log_sigma - (unknowns[-1] / at.sigma_scale) ** 2 / 2
    sigma = np.exp(log_sigma)

    design = rows.corners[0]
    if has_scalars is not None:
        design = _design_at(rows.corners, shapes, -1)
    positions = np.empty(first_shape)
    for k in range(n_weights):
        positions[k] = at.weight_centres[k] + _dot(at.weight_root[k], point)
        unknowns[k] = at.units[k] * _softplus(positions[k])
    residuals = np.empty(len(design))
    for i in range(len(design)):
        residuals[i] = rows.target[i] - _dot(design[i], unknowns)  # as yet without the constant
    positions[-1] = _dot(at.constant_per_residual, residuals) + point[n_weights]
    unknowns[n_weights] = at.units[-1] * _softplus(positions[-1])
    for i in range(len(design)):
        residuals[i] -= design[i, -1] * unknowns[n_weights]
    for k in range(first_shape):
        total -= _softplus(-positions[k]) + (unknowns[k] / at.scales[k]) ** 2 / 2

    # The likelihood
    if has_scalars is not None:
        moved = unknowns[:first_shape].copy()
        sigma_slope = 0.0
        design_slopes = np.zeros((len(design), first_shape if n_shapes else 0))
        if rows.moves.shape[1]:
            term, sigma_slope, design_slopes = _integrate_people(
                rows, design, sigma, residuals, moved
            )
            total += term
    misfit = (_dot(residuals, residuals) + rows.floor) / sigma**2
    total -= rows.n_pairs * log_sigma + misfit / 2

    # The chain rule, back from the residuals
    for i in range(len(design)):
        for k in range(first_shape):
            gradient[k] += design[i, k] * residuals[i] / sigma**2
    for k in range(n_weights, -1, -1):  # the constant first, since it follows the weights
        rising = np.exp(-_softplus(-positions[k]))
        slope = gradient[k] - unknowns[k] / at.scales[k] ** 2
        gradient[k] = slope * at.units[k] * rising + 1 - rising
        if k == n_weights:
            for i in range(len(design)):
                for j in range(n_weights):
                    gradient[j] -= gradient[k] * at.constant_per_residual[i] * design[i, j]
    for k in range(n_weights):
        gradient[k] *= at.weight_root[k, k]
        for j in range(k + 1, n_weights):
            gradient[k] += gradient[j] * at.weight_root[j, k]
    if has_scalars is None:
        return total, gradient, unknowns
    for s in range(n_shapes):
        change = _design_at(rows.corners, shapes, s)
        slope = 0.0
        for i in range(len(design)):
            slope += _dot(change[i], moved) * residuals[i] / sigma**2
            slope += _dot(change[i], design_slopes[i])
            slope -= _dot(change[i], unknowns) * at.constant_per_residual[i] * gradient[n_weights]
        prior_slope = at.alphas[s] - (at.alphas[s] + at.betas[s]) * shapes[s]
        gradient[first_shape + s] = slope * shapes[s] * (1 - shapes[s]) + prior_slope
    if at.sigma_scale:
        gradient[-1] = misfit - rows.n_pairs + sigma_slope + 1 - (sigma / at.sigma_scale) ** 2
    return total, gradient, unknowns
