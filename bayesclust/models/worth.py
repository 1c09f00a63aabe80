"""Which features pay for choosing their members, when the residual SD stands for σ.

Features that fit noise shrink the residual SD, and so flatter each other. So a feature that does
not pay is set aside, weakest first, and the rest are judged again without it.
"""

from functools import cache

import numpy as np

from bayesclust.models import criteria
from bayesclust.models.least_squares import Regression
from bayesclust.models.rules.base import Rule


def gains_and_costs(
    rule: Rule, regression: Regression, members: np.ndarray, n_pairs: int, sigma: float
) -> np.ndarray:
    """For each feature, how far it lowers the GCC, and how far it raises the structure cost.

    `sigma` is used only when the fit leaves no degrees of freedom for a residual SD.
    """
    kept = list(range(members.shape[1]))

    @cache
    def measure(*features: int) -> tuple[float, int, float]:
        own, problem = rule.keep(features), regression.keep(features)
        n_parameters = own.tangent(len(features)).shape[1]
        return own.solve(problem)[1], n_parameters, 2 * own.log_volume(problem.basis)

    def judge(feature: int) -> tuple[float, float]:
        sse, n_parameters, _ = present = measure(*kept)
        noise = np.sqrt(sse / (n_pairs - n_parameters)) if n_pairs > n_parameters else sigma
        gcc = criteria.gcc(n_pairs, max(noise, 1e-6))
        rest = [other for other in kept if other != feature]
        gain = sum(gcc.terms(*measure(*rest))) - sum(gcc.terms(*present))
        return gain, rule.structure_cost(members[:, kept]) - rule.structure_cost(members[:, rest])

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
