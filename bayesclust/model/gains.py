"""Which features pay for choosing their members, when the residual SD stands for σ.

Features that fit noise shrink the residual SD, and so flatter each other. So a feature that does
not pay is set aside, weakest first, and the rest are judged again without it.
"""

from functools import cache

import numpy as np

from bayesclust.model import criteria
from bayesclust.model.solution import Solution


def gains_and_costs(solution: Solution) -> np.ndarray:
    """For each feature, how far it lowers the GCC, and how far it raises the structure cost."""
    kept = list(range(solution.n_features))
    keep = cache(solution.with_rule(solution.rule.at(free=())).keep)

    def judge(feature: int) -> tuple[float, float]:
        present, rest = keep(tuple(kept)), keep(tuple(at for at in kept if at != feature))
        noise = solution.sigma if np.isnan(present.residual_sd) else present.residual_sd
        gcc = criteria.gcc(solution.observations.n_each, noise := max(noise, 1e-6))
        without, within = (own.misfit(noise) + sum(own.terms(gcc)[1:]) for own in (rest, present))
        return without - within, present.structure_cost - rest.structure_cost

    verdicts = np.zeros((len(kept), 2))
    while kept:
        verdicts[kept] = [judge(feature) for feature in kept]
        profit = verdicts[:, 0] - verdicts[:, 1]
        suspects = sorted((feature for feature in kept if profit[feature] < 0), key=profit.item)
        if not suspects:
            break
        for feature in suspects:
            gain, cost = verdicts[feature] = judge(feature)
            if gain < cost:
                kept.remove(feature)
    return verdicts
