"""Weighted least squares problems that stand for any model near one fit.

Around a fit, each pair's log likelihood is nearly quadratic in its similarity. That makes a matrix
of weighted *working values*, as in iteratively reweighted least squares, and the compiled kernels
search it in a time that does not depend on the number of rows behind it.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from bayesclust.data.observations import Observations
from bayesclust.data.pairs import Pairs
from bayesclust.model.families.base import Expansion, Family
from bayesclust.model.families.gaussian import Gaussian
from bayesclust.model.rules.base import Rule
from bayesclust.model.solution import Solution
from bayesclust.searching.goal import Goal
from bayesclust.searching.surfaces.tuning import TUNING


def linear_rule(solution: Solution) -> Rule:
    """The rule under which the working values are searched."""
    if solution.rule.is_linear:
        return solution.rule
    return solution.rule.linear_stand_in(float(solution.similarities.mean()))


def around(goal: Goal, solution: Solution) -> Goal:
    """The same goal, on everyone's working values."""
    similarities = solution.similarities
    if not solution.rule.is_linear:  # leave out what the same features could not mimic
        design = linear_rule(solution).designs(solution.pair_basis)[0]
        similarities = design @ np.linalg.lstsq(design, similarities)[0]
    return _least_squares(goal, solution, similarities, np.ones(len(similarities)))


def of_camp(goal: Goal, solution: Solution, source: int) -> Goal:
    """One new feature, for the residuals of this source and of those like it."""
    cells = solution.observations.cells
    residuals = csr_array((solution.expansion.slopes, (cells.source, cells.pair)))
    residuals.resize(cells.n_sources, len(cells.first))
    likeness = residuals @ residuals[[source]].toarray()[0]
    likeness = residuals @ (likeness.clip(0) @ residuals)
    attention = (likeness / max(likeness.max(), 1e-12)).clip(0.01)
    one = replace(goal, settings=replace(goal.settings, n_features=1), space=goal.space.keeping({}))
    return _least_squares(one, solution, np.zeros(cells.size), attention[cells.source])


def working_values(
    observations: Observations,
    family: Family,
    expansion: Expansion,
    similarities: np.ndarray,
    attention: np.ndarray | float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """(n_pairs,) each: everyone's values and their precisions. `attention` weighs each cell."""
    cells = observations.cells
    floor = family.least_curvature * observations.n_answers
    curvatures = attention * (expansion.curvatures + floor)
    precisions = cells.sum_by_pair(curvatures)
    totals = cells.sum_by_pair(curvatures * similarities + attention * expansion.slopes)
    with np.errstate(invalid="ignore"):  # a pair that a resample lacks is 0/0
        return totals / precisions, precisions


def _least_squares(
    goal: Goal, solution: Solution, similarities: np.ndarray, attention: np.ndarray
) -> Goal:
    observations = solution.observations
    family = solution.family
    values, precisions = working_values(
        observations, family, solution.expansion, similarities, attention
    )
    precisions = observations.cells.spread(precisions)
    values = np.where(precisions > 0, observations.cells.spread(values), np.nan) / family.unit
    # The constant may not be negative, and must be free to take up whatever the features leave.
    values += 2 * (np.nanmax(values) - np.nanmin(values)) - np.nanmin(values)

    mean_precision = precisions[precisions > 0].mean()
    counts = np.rint(TUNING.resolution * precisions / mean_precision).clip(precisions > 0)
    pairs = Pairs(values, counts.astype(int), observations.cells.ordered)
    sigma = goal.sigma / family.unit / np.sqrt(mean_precision)
    return Goal.of(pairs, Gaussian(), goal.space, sigma, goal.settings)
