"""Least squares over a rule's free shapes: a coarse grid, and then Gauss-Newton steps."""

from itertools import product
from typing import Any

import numpy as np

from bayesclust.model.least_squares import Regression
from bayesclust.model.rules.base import Rule
from bayesclust.model.tuning import TUNING


def best_shapes(rule: Rule, regression: Regression, locally: bool) -> Rule:
    """Move the free shapes to where the SSE is least. They stay if nothing fits better."""
    if not rule.free:
        return rule
    start, slight = rule, 1e-14 * (regression.target @ regression.target)
    if not locally:
        axis = np.linspace(*rule.limits, 41 if len(rule.free) == 1 else 11)
        grid = (_with_free(rule, values) for values in product(axis, repeat=len(rule.free)))
        start = min(grid, key=lambda trial: trial.solve(regression)[1])
    best, sse = _descend(start, regression, slight)
    return (rule if rule.solve(regression)[1] <= sse + 10 * slight else best).canonical()


def _with_free(rule: Rule, values: Any) -> Rule:
    return rule.at(**dict(zip(rule.free, map(float, values), strict=True)))


def _descend(rule: Rule, regression: Regression, slight: float) -> tuple[Rule, float]:
    """Take steps until none gains more than is slight."""
    basis, (low, high) = regression.basis, rule.limits
    parameters, sse = rule.solve(regression)
    for _ in range(TUNING.most_steps):
        values = np.array([getattr(rule, shape) for shape in rule.free])
        residuals = regression.target - rule.predict(basis, parameters)
        slopes = np.column_stack([rule.slope(basis, parameters, shape) for shape in rule.free])
        moving = np.where(residuals @ slopes > 0, values < high, values > low)
        columns = np.hstack([rule.gradient(basis, parameters) * (parameters > 0), slopes * moving])
        step = np.linalg.lstsq(columns, residuals, rcond=1e-9)[0][-len(values) :] * moving
        for length in 0.5 ** np.arange(8):
            trial = _with_free(rule, np.clip(values + length * step, low, high))
            if (solution := trial.solve(regression))[1] < sse - slight:
                rule, (parameters, sse) = trial, solution
                break
            if solution[1] <= sse + slight:
                return rule, sse
        else:
            break
    return rule, sse
