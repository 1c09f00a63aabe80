"""The free shapes that fit best: a coarse grid, then Newton steps with the weights fitted again."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from bayesclust.model.rules.base import Rule
from bayesclust.model.solvers.base import MOST_STEPS, Estimate, Solver, shape_information
from bayesclust.model.solvers.least_squares import LeastSquares

FINE_GRID = 41  # values of one shape, where a fit costs next to nothing
COARSE_GRID = 11


def best_shapes(solver: Solver, rule: Rule, estimate: Estimate, locally: bool) -> Rule:
    """`estimate` is the fit at the rule's shapes, which stay as they are if nothing fits better."""
    start = rule, estimate
    if not locally:
        is_cheap = isinstance(solver, LeastSquares) and len(rule.free) == 1
        axis = np.linspace(*rule.limits, FINE_GRID if is_cheap else COARSE_GRID)
        grid = [_at(rule, values) for values in product(axis, repeat=len(rule.free))]
        fits = [(trial, solver.solve(trial, estimate.parameters)) for trial in grid]
        start = min(fits, key=lambda fit: fit[1].cost)
    best, cost = _descend(solver, *start)
    if estimate.cost <= cost + 10 * solver.negligible:
        return rule.canonical()
    return best.canonical()


def _at(rule: Rule, values: Iterable[float]) -> Rule:
    return rule.at(**dict(zip(rule.free, map(float, values), strict=True)))


def _descend(solver: Solver, rule: Rule, estimate: Estimate) -> tuple[Rule, float]:
    """Take steps until none gains more than is negligible."""
    for _ in range(MOST_STEPS):
        values = np.array([getattr(rule, shape) for shape in rule.free])
        step = _newton_step(solver, rule, estimate, values)
        for length in 0.5 ** np.arange(12):
            trial = _at(rule, np.clip(values + length * step, *rule.limits))
            trial_estimate = solver.solve(trial, estimate.parameters)
            gain = estimate.cost - trial_estimate.cost
            if gain >= -solver.negligible:
                break
        if gain <= solver.negligible:
            break
        rule = trial
        estimate = trial_estimate
    return rule, estimate.cost


def _newton_step(solver: Solver, rule: Rule, estimate: Estimate, values: np.ndarray) -> np.ndarray:
    """Weights at zero stay there, and so do shapes that press against their limits."""
    information, penalty, slopes = solver.curvature(rule, estimate, rule.free)
    low, high = rule.limits
    is_moving = np.where(slopes > 0, values < high, values > low)
    is_free = np.hstack([estimate.parameters > 0, np.tile(is_moving, (len(information), 1))])
    information = information * is_free[:, None] * is_free[..., None]
    curvatures, axes = np.linalg.eigh(shape_information(information, penalty))
    curvatures[curvatures <= 1e-12 * information.max()] = np.inf  # the weights can mimic these
    step = axes @ ((slopes * is_moving) @ axes / curvatures)
    return step / max(abs(step).max(), 1)
