"""The GCC's volume: ln ∫ √det(JᵀJ) over the weights and any free shapes. NaN if J is singular."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product

import numpy as np
from scipy.special import gammaincinv, gammaln, logsumexp

from bayesclust.model.basis import Basis
from bayesclust.model.identification import log_det_gram, ordinary_jacobian
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.derivatives import design_slopes, jacobian

N_NODES = 24  # of a quadrature over one shape
CONCENTRATION = 0.5  # of the Dirichlet points: they crowd the faces, where the volume is densest
ROUGH_LOG2_POINTS = 4


def log_volume(rule: Rule, basis: Basis, shapes: Sequence[str] = (), rough: bool = False) -> float:
    """A `rough` estimate is only good enough to steer a search."""
    if rule.is_linear:
        return _over_cube(rule, basis, shapes)
    return _over_simplex(rule, basis, shapes, rough)


def integrate_shapes(
    rule: Rule, shapes: Sequence[str], log_integrand: Callable[[Rule], float], n_nodes: int
) -> float:
    """By Gauss-Legendre nodes."""
    nodes, masses = np.polynomial.legendre.leggauss(n_nodes)
    terms = []
    for chosen in map(list, product(range(n_nodes), repeat=len(shapes))):
        values = dict(zip(shapes, (nodes[chosen] + 1) / 2, strict=True))
        terms.append(log_integrand(rule.at(**values)) + np.log(masses[chosen] / 2).sum())
    if np.isnan(terms).all():
        return np.nan
    return logsumexp(np.nan_to_num(terms, nan=-np.inf))  # a singular J encloses no volume


def novel_slopes(rule: Rule, basis: Basis, shapes: Sequence[str]) -> np.ndarray:
    """(n_shapes, n_rows, n_parameters): the part of a linear design's slopes outside its span."""
    span = np.linalg.qr(rule.designs(basis)[0])[0]
    slopes = np.array([design_slopes(rule, basis, shape)[0] for shape in shapes])
    return slopes - span @ (span.T @ slopes)


def _over_cube(rule: Rule, basis: Basis, shapes: Sequence[str]) -> float:
    """Without shapes, J is X and this is ½ ln det G.

    With them, √det(JᵀJ) is √det G times the volume that their slopes span outside X.
    """
    if not shapes:
        return log_det_gram(rule.designs(basis)[0]) / 2
    points = _cube_points(basis.n_features + 1)

    def at_fixed_shapes(fixed: Rule) -> float:
        columns = novel_slopes(fixed, basis, shapes) @ points
        gram = np.einsum("arw,brw->abw", columns, columns)
        determinants = gram[0, 0]
        if len(shapes) == 2:
            determinants = gram[0, 0] * gram[1, 1] - gram[0, 1] ** 2
        return _over_cube(fixed, basis, ()) + np.log(np.sqrt(abs(determinants)).mean())

    return integrate_shapes(rule, shapes, at_fixed_shapes, N_NODES // len(shapes))


def _over_simplex(rule: Rule, basis: Basis, shapes: Sequence[str], rough: bool) -> float:
    """By quasi-Monte Carlo. Larger data get fewer points."""
    # The points favour no feature, but a fixed order keeps the estimate free of the user's.
    overlaps = (basis.first + basis.second).T @ basis.shared
    basis = basis.keep(np.argsort((overlaps**2).sum(axis=0)[:-1] + np.diagonal(overlaps)[:-1]))
    if np.isnan(log_det_gram(ordinary_jacobian(rule, basis, shapes))):
        return np.nan
    n_rows = len(basis.ones)
    log2_points = int(np.clip(18 - np.log2(n_rows), 6, 11)) - 2 * len(shapes)
    if rough:
        log2_points = ROUGH_LOG2_POINTS
    points, log_weights = _simplex_points(basis.n_features + 1, log2_points)
    chunks = np.array_split(points, min(len(points), 1 + points.size * n_rows // 10**6))

    def at_fixed_shapes(fixed: Rule) -> float:
        log_dets = []
        for chunk in chunks:
            columns = jacobian(fixed, basis, chunk, shapes)
            log_dets.append(np.linalg.slogdet(columns.mT @ columns)[1])
        return np.logaddexp.reduce(np.concatenate(log_dets) / 2 + log_weights)

    if not shapes:
        return at_fixed_shapes(rule)
    return integrate_shapes(rule, shapes, at_fixed_shapes, N_NODES // 2)


@lru_cache(maxsize=8)
def _cube_points(dimension: int) -> np.ndarray:
    from scipy.stats import qmc  # slow to import

    return qmc.Sobol(dimension, rng=0).random_base2(10).T


@lru_cache(maxsize=128)
def _simplex_points(size: int, log2_points: int) -> tuple[np.ndarray, np.ndarray]:
    """Dirichlet points, and the log of the volume that each stands for."""
    from scipy.stats import qmc  # slow to import

    uniforms = qmc.Sobol(size, rng=0).random_base2(log2_points) + 2.0**-32
    draws = gammaincinv(CONCENTRATION, uniforms)
    points = draws / draws.sum(axis=1, keepdims=True)
    log_density = gammaln(size * CONCENTRATION) - size * gammaln(CONCENTRATION)
    log_density += (CONCENTRATION - 1) * np.log(points).sum(axis=1)
    return points, -log_density - np.log(len(points))
