"""The selection criteria. Lower is better.

    GCC = D/(2σ²) + (p/2) ln(N/(2πσ²)) + ½ ln det G
    BIC = D/σ² + p ln N

for a deviance D, which for ratings is the SSE, N observed rows and p parameters, the constant among
them. For ratings G = XᵀVX. Where the prediction is not linear, a volume stands for ½ ln det G.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from bayesclust.model.rules.base import Rule


class Criterion(NamedTuple):
    """A criterion, as the price of each thing that it charges for."""

    per_sse: float
    per_parameter: float
    per_log_det: float
    per_structure_nat: float  # converts −ln prior(F) to this criterion's units

    def terms(self, sse: float, n_parameters: int, log_det: float) -> tuple[float, float, float]:
        volume = self.per_log_det * log_det if self.per_log_det else 0.0
        return self.per_sse * sse, self.per_parameter * n_parameters, volume


def gcc(n_rows: float, sigma: float) -> Criterion:
    per_parameter = float(np.log(n_rows / (2 * np.pi * sigma**2))) / 2
    return Criterion(1 / (2 * sigma**2), per_parameter, 0.5, 1.0)


def bic(n_rows: float, sigma: float) -> Criterion:
    return Criterion(1 / sigma**2, float(np.log(n_rows)), 0.0, 2.0)


CRITERIA = {"gcc": gcc, "bic": bic}


def membership_cost(n_items: int, sizes: np.ndarray) -> np.ndarray:
    """−ln prior of a feature that draws its size uniformly from 2 to n − 1, then its members."""
    choices = gammaln(n_items + 1) - gammaln(sizes + 1) - gammaln(n_items - sizes + 1)
    return np.log(n_items - 2) + choices


def kind_cost(rule: Rule) -> float:
    """−ln prior of a feature's kind."""
    return float(np.log(len(rule.kind_names) or 1))
