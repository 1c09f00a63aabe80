"""What small changes would do to the score of a fit under any model, short of fitting again."""

import numpy as np

from bayesclust.data.cells import in_rows
from bayesclust.model.solution import Solution
from bayesclust.model.solvers.base import Estimate
from bayesclust.searching.goal import Goal
from bayesclust.searching.surfaces.tuning import TUNING


def charges(goal: Goal, solution: Solution, estimate: Estimate) -> float:
    """All of the score but the misfit, with a rough volume. NaN if the features are degenerate."""
    criterion = goal.criterion
    log_det = solution.solver.log_det(solution.rule, estimate, (), rough=True)
    for_parameters = criterion.per_parameter * solution.n_parameters
    for_members = criterion.per_structure_nat * solution.structure_cost
    return for_parameters + criterion.per_log_det * log_det + for_members


def nearest_weights(solution: Solution, near: Solution) -> np.ndarray:
    """(n_sources, n_parameters): those that come closest to another fit's similarities."""
    before = near.rule.designs(near.pair_basis)[0][:, :-1]
    design = solution.rule.designs(solution.pair_basis)[0][:, :-1]
    design = design - design.mean(axis=0)
    mixing = np.linalg.lstsq(design.T @ design, design.T @ before, rcond=1e-9)[0]
    parameters = near.estimate.parameters
    weights = (parameters[:, :-1] @ mixing.T).clip(0, solution.family.unit)
    return np.column_stack([weights, parameters[:, -1]])


def weakest(goal: Goal, solution: Solution, present_charges: float) -> tuple[int, float]:
    """The feature that would be missed least, and about how far the score rises without it."""
    estimate = solution.estimate
    information, penalty, _ = solution.solver.curvature(solution.rule, estimate, ())
    covariances = np.linalg.pinv(information + np.diag(penalty), hermitian=True)
    variances = covariances.diagonal(axis1=1, axis2=2).clip(1e-300)
    losses = (estimate.parameters**2 / variances).sum(axis=0)[:-1]
    n_kept = goal.space.n_kept
    feature = n_kept + int(losses[n_kept:].argmin())

    rest = np.delete(np.arange(solution.n_features + 1), feature)
    unmoved = estimate._replace(
        parameters=estimate.parameters[:, rest], information=information[:, rest][..., rest]
    )
    saving = present_charges - charges(goal, solution.keep(rest[:-1]), unmoved)
    return feature, float(np.nan_to_num(goal.criterion.per_sse * losses[feature] - saving))


class Flips:
    """A linear rule's similarities, as members join and leave its features at the same weights."""

    def __init__(self, solution: Solution) -> None:
        cells = solution.observations.cells
        self.expansion = solution.expansion
        self.similarities = solution.similarities
        self.members = solution.members.copy()
        self.ends = np.array([cells.first[cells.pair], cells.second[cells.pair]])
        self.weights = solution.estimate.parameters[cells.source, :-1]  # (n_cells, n_features)
        _, first, second = solution.rule.coefficients(solution.n_features)[0]
        self.alone = np.array([first, second])[:, :-1]  # the effect if the partner lacks a feature

    def quadratics(self) -> tuple[np.ndarray, np.ndarray]:
        """The slope and the curvature of the log likelihood in each membership."""
        n_items, n_features = self.members.shape
        # Each cell comes twice, for its first item and then for its second.
        effects = self.weights * (self.members[self.ends[::-1]] + self.alone[:, None])
        effects = effects.reshape(-1, n_features)
        items = self.ends.ravel()
        slopes = in_rows(np.tile(self.expansion.slopes, 2), items, n_items) @ effects
        curvatures = in_rows(np.tile(self.expansion.curvatures, 2), items, n_items) @ effects**2
        return slopes, curvatures

    def similarities_after(self, item: int, feature: int) -> np.ndarray:
        sides, cells = np.nonzero(self.ends == item)
        effects = self.members[self.ends[1 - sides, cells], feature] + self.alone[sides, feature]
        sign = -1 if self.members[item, feature] else 1
        similarities = self.similarities.copy()
        similarities[cells] += sign * self.weights[cells, feature] * effects
        return similarities


def flipped(goal: Goal, solution: Solution) -> np.ndarray | None:
    """The members after the flips that help at the present weights. None if there is none.

    A quadratic in each cell ranks them all, and the likelihood itself judges the best.
    """
    n_items, n_features = solution.members.shape
    n_fixed = goal.space.n_fixed(n_features)
    if n_fixed == n_features:
        return None
    flips = Flips(solution)
    per_sse = goal.criterion.per_sse
    size_costs = goal.space.size_costs(n_items, np.arange(n_items + 1))
    size_costs = goal.criterion.per_structure_nat * size_costs
    signs = np.where(solution.members, -1, 1)
    sizes = solution.members.sum(axis=0)
    slopes, curvatures = flips.quadratics()
    hopes = per_sse * (2 * signs * slopes - TUNING.flip_hope * curvatures)
    hopes -= size_costs[sizes + signs] - size_costs[sizes]
    hopes[:, :n_fixed] = -np.inf

    smallest = np.where(solution.rule.sideless(n_features), 1, 2)
    deviance = solution.deviance
    n_misses = 0
    for position in np.argsort(-hopes, axis=None):
        item, feature = divmod(position, n_features)
        if hopes[item, feature] <= 0 or n_misses == TUNING.flip_misses:
            break
        new_size = sizes[feature] + signs[item, feature]
        if not smallest[feature] <= new_size < n_items:
            continue
        similarities = flips.similarities_after(item, feature)
        new_deviance = solution.family.expand(solution.observations, similarities).deviance
        cost = size_costs[new_size] - size_costs[sizes[feature]]
        if per_sse * (deviance - new_deviance) > cost + 1e-6:
            flips.members[item, feature] ^= True
            flips.similarities = similarities
            sizes[feature] = new_size
            deviance = new_deviance
            n_misses = 0
        else:
            n_misses += 1
    return None if np.array_equal(flips.members, solution.members) else flips.members
