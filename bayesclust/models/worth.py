"""Which features pay for choosing their members, when the residual SD stands for σ.

Features that fit noise shrink the residual SD, and so flatter each other. So a feature that does
not pay is set aside, weakest first, and the rest are judged again without it.
"""

import numpy as np

from bayesclust.models import criteria
from bayesclust.models.least_squares import Regression, log_det_gram


def gains_and_costs(
    regression: Regression, members: np.ndarray, rho: float, n_pairs: int, sigma: float
) -> np.ndarray:
    """For each feature, how far it lowers the GCC, and how far it raises the structure cost.

    `sigma` is used only when the fit leaves no degrees of freedom for a residual SD.
    """
    design, kept = regression.design(rho), list(range(members.shape[1]))

    def measure(features: list[int]) -> tuple[float, int, float]:
        columns = design[:, [*features, -1]]
        return regression.solve_columns(columns)[1], len(features) + 1, log_det_gram(columns)

    def judge(feature: int) -> tuple[float, float]:
        sse, n_parameters, _ = present
        noise = np.sqrt(sse / (n_pairs - n_parameters)) if n_pairs > n_parameters else sigma
        gcc = criteria.gcc(n_pairs, max(noise, 1e-6))
        rest = [other for other in kept if other != feature]
        gain = sum(gcc.terms(*measure(rest))) - sum(gcc.terms(*present))
        cost = criteria.structure_cost(members[:, kept]) - criteria.structure_cost(members[:, rest])
        return gain, cost

    verdicts, present = np.zeros((len(kept), 2)), measure(kept)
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
                present = measure(kept)
    return verdicts
