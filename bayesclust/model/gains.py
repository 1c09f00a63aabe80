"""Which features pay for choosing their members, when the residual SD stands for σ.

Features that fit noise shrink the residual SD, and so flatter each other. So a feature that does
not pay is set aside, weakest first, and the rest are judged again without it.
"""

from functools import cache

import numpy as np

from bayesclust.data.linkage import are_joins
from bayesclust.model import criteria
from bayesclust.model.feature_spaces import FOUND
from bayesclust.model.solution import Solution
from bayesclust.model.subsets import SubsetScores


def gains_and_costs(solution: Solution, recurs: np.ndarray) -> np.ndarray:
    """(n_features, 2): how far each lowers the GCC, and how far it raises the structure cost.

    A feature that `recurs` in resamples has shown that it is not noise, and has no cost to pay.
    """
    present = list(range(solution.n_features))
    keep = cache(solution.with_rule(solution.rule.at(free=())).keep)
    scores = SubsetScores.of(solution) if solution.is_costly else None

    def rise_in_gcc(others: list[int]) -> float:
        if scores is not None:
            return scores.fit(others)[1] - scores.fit(present)[1]
        within = keep(tuple(present))
        noise = solution.sigma if np.isnan(within.residual_sd) else within.residual_sd
        gcc = criteria.gcc(solution.observations.n_each, max(noise, 1e-6))
        return sum(keep(tuple(others)).terms(gcc)) - sum(within.terms(gcc))

    def judge(feature: int) -> tuple[float, float]:
        others = [other for other in present if other != feature]
        gain = rise_in_gcc(others)
        if recurs[feature]:
            return max(gain, 0), 0
        within, without = (
            solution.space.cost(solution.members[:, own]) for own in (present, others)
        )
        return gain, within - without + criteria.kind_cost(solution.rule)

    verdicts = np.zeros((len(present), 2))
    while present:
        verdicts[present] = [judge(feature) for feature in present]
        profit = verdicts[:, 0] - verdicts[:, 1]
        suspects = sorted((feature for feature in present if profit[feature] < 0), key=profit.item)
        if not suspects:
            break
        for feature in suspects:
            gain, cost = judge(feature)
            verdicts[feature] = gain, cost
            if gain < cost:
                present.remove(feature)
    return verdicts


def joining_features(solution: Solution) -> np.ndarray:
    """(n_features,): which unstated ones join groups of items with no rated pair between them."""
    pairs = solution.observations.pairs
    if not pairs.n_missing:
        return np.zeros(solution.n_features, dtype=bool)
    joins = are_joins(solution.members, pairs.counts, pairs.linked_sets)
    return joins & (solution.origins == FOUND)


def variance_shares(solution: Solution) -> np.ndarray:
    """(n_features,): each one's part of the explained share, by Pratt's measure.

    A feature's part follows its weight times its covariance with the fitted similarities, and the
    parts add up to the whole.
    """
    observations = solution.observations
    cells = observations.cells
    counts = cells.sum_by_pair(observations.n_answers)
    fitted = solution.rule.predict(solution.pair_basis, solution.parameters)
    mean = np.average(fitted, weights=counts)
    design = solution.rule.linear_stand_in(float(mean)).designs(solution.pair_basis)[0]
    parts = solution.weights * ((counts * (fitted - mean)) @ design)[:-1]
    if not parts.any():
        return parts
    return solution.explained_share * parts / parts.sum()
