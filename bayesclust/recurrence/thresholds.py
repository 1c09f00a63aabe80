"""How strongly a feature must agree with the residuals before the lasso takes it.

A feature that costs c nats to choose must reach √(2c) standard errors, which is the level that the
best of so many reaches in noise. Its standard error has two parts. People differ in how alike they
find an item to all the others, and that error is shared by all the item's pairs, so it bears most
on large features. The rest of the error is each pair's own.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from bayesclust.model.blending import Structure
from bayesclust.model.criteria import kind_cost, membership_cost
from bayesclust.model.feature_spaces import FeatureSpace
from bayesclust.recurrence.lasso import Lasso, Penalty, solve
from bayesclust.recurrence.problem import Problem
from bayesclust.recurrence.tuning import TUNING, Effort


class Noise(NamedTuple):
    """The SD of the values along a direction of unit length."""

    of_items: float  # among the directions that move all of an item's pairs alike
    of_pairs: float  # among the others

    def times(self, factor: float) -> "Noise":
        return Noise(factor * self.of_items, factor * self.of_pairs)

    def at_least(self, sd: float) -> "Noise":
        return Noise(max(self.of_items, sd), max(self.of_pairs, sd))


class Levels(NamedTuple):
    noise: Noise
    lowest: float  # the SD under which the lasso would hold too many features

    def penalty(self, problem: Problem, space: FeatureSpace, share: float = 1) -> Penalty:
        return _penalty(problem, space, self.noise.times(share).at_least(self.lowest))


def resampling_noise(whole: Problem, resamples: Iterable[Problem]) -> Noise:
    """From how the resamples' values differ from the whole's. It is zero if only weights differ."""
    n_items = whole.n_items
    degrees = np.add(*whole.degrees).clip(1e-12)
    squares = []
    for resample in resamples:
        _, present, shared = np.intersect1d(
            whole.network.positions, resample.network.positions, True, return_indices=True
        )
        change = np.zeros(whole.n_pairs)
        change[present] = resample.values[shared] - whole.values[present]
        change[present] -= whole.mean(change)
        by_item = np.add(*whole.network.totals(whole.weights * change))
        of_items = (by_item**2 / degrees).sum() * (n_items - 1) / (n_items - 2)
        squares.append([of_items, max(whole.squares(change) - of_items, 0)])
    freedom = [n_items - 1, max(whole.n_pairs - n_items, 1)]
    return Noise(*np.sqrt(np.mean(squares, axis=0) / freedom).tolist())


def find_levels(
    problem: Problem, space: FeatureSpace, known: Noise | None, effort: Effort = TUNING.lasso
) -> Levels:
    """Lower the thresholds until the residuals show the noise.

    Where resamples have shown it, it is raised only if more than that is left without a pattern.
    """
    least = (known or Noise(0, 0)).at_least(max(TUNING.least_noise * problem.sd, 1e-12))
    lasso = Lasso.empty(problem)
    level = problem.sd * np.sqrt(problem.n_items)  # no feature could reach it
    lowest = 0.0
    while not lowest:
        target = TUNING.residual_share * max(least.of_pairs, lasso.residual_sd)
        if level <= 1.001 * target:
            break
        lower = max(TUNING.path_step * level, target)
        larger = solve(lasso, _penalty(problem, space, Noise(lower, lower)), effort)
        if larger.size > TUNING.most_features + space.n_kept:
            lowest = level
        else:
            lasso = larger
            level = lower
    if known is not None:
        return Levels(least.at_least(lasso.refitted(level).residual_sd), lowest)
    return Levels(least.at_least(lasso.residual_sd * _student_factor(problem)), lowest)


def _student_factor(problem: Problem) -> float:
    """How much further than z a t must reach to be as rare, at the cost of a pair of items.

    Few pairs say little about their noise, and resampling them does not show that doubt.
    """
    cost = membership_cost(problem.n_items, np.array(2))
    freedom = max(problem.n_pairs - 2, 1)
    return float(np.sqrt(freedom * np.expm1(2 * cost / freedom) / (2 * cost)))


def lassos(problem: Problem, levels: Levels, space: FeatureSpace) -> Iterator[Structure]:
    """The features that stand out from the noise, and then those of a finer lasso."""
    lasso = Lasso.empty(problem)
    for share in 1, TUNING.finer_share:
        penalty = levels.penalty(problem, space, share)
        lasso = solve(lasso, penalty)
        yield lasso.refitted(penalty.noise).structure()


def _penalty(problem: Problem, space: FeatureSpace, noise: Noise) -> Penalty:
    n_items = problem.n_items
    sizes = np.arange(2, n_items)
    if space.candidates:  # a short list would cost next to nothing, so the weight is charged too
        costs = np.log(len(space.candidates)) + np.log(problem.n_pairs) / 2
    else:
        costs = membership_cost(n_items, sizes)
    costs = costs + kind_cost(problem.rule)

    thresholds = np.full((len(problem.shares), n_items + 1), np.inf)
    for kind, shares in enumerate(problem.shares):
        on_items = _share_on_items(n_items, sizes, shares.mean())
        variances = on_items * noise.of_items**2 + (1 - on_items) * noise.of_pairs**2
        thresholds[kind, sizes] = np.sqrt(2 * costs * variances)
    return Penalty(space, thresholds, noise.of_pairs)


def _share_on_items(n_items: int, sizes: np.ndarray, share: float) -> np.ndarray:
    """How much of a column's variance an effect for each item would fit, with all pairs rated."""
    inside = sizes * (sizes - 1) / 2
    across = sizes * (n_items - sizes)
    total = (1 - 2 * share) * inside - share * across
    squares = (1 - 2 * share) ** 2 * inside + share**2 * across
    variance = squares - total**2 / (n_items * (n_items - 1) / 2)
    # A member's pairs add up to this much more than another item's.
    lead = (sizes - 1) * (1 - 2 * share) - share * (n_items - 2 * sizes)
    return lead**2 * across / (n_items * (n_items - 2)) / variance
