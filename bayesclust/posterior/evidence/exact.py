"""The exact log evidence of a conjugate model.

At fixed shapes and σ, the posterior is a Gaussian truncated to positive weights:

    Z = 2^p · Z_normal · P(w > 0)

Z_normal is the evidence under whole normal priors, and P is taken under that model's posterior.
The people's effect is Gaussian too, and so leaves this form as it is.
A free ρ or λ and an inferred σ are then integrated out by nested quadratures.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy.special import expit, logsumexp

from bayesclust.model.bayesian import Model
from bayesclust.model.priors.settings import (
    log_beta,
    log_beta_of_logit,
    log_half_normal,
    parameter_scales,
)
from bayesclust.model.solvers.least_squares import LeastSquares, non_negative_fit
from bayesclust.posterior.evidence.orthant import log_orthant
from bayesclust.posterior.evidence.quadrature import Integral, find_peaks, integrate
from bayesclust.posterior.evidence.tuning import TUNING

Known = dict[str, float]  # the values at which some of the unknowns are held
LogValue = TypeVar("LogValue", float, np.ndarray)


class Marginal:
    """The likelihood with the weights integrated out, and any unknown that is not held."""

    def __init__(self, model: Model) -> None:
        assert isinstance(model.solution.solver, LeastSquares)
        self.model = model
        self.regression = model.solution.solver
        self.priors = model.priors
        self.scales = parameter_scales(model.priors, model.solution.n_features)
        self.offsets = model.people.offsets(self.regression.basis)
        self.log2_points = TUNING.log2_points[len(model.scalars)]
        self.errors = dict.fromkeys(model.scalars, 0.0)  # the largest of each one's quadratures

    def _gaussian(self, known: Known) -> tuple[float, np.ndarray, np.ndarray]:
        """ln(2^p Z_normal), and R and t such that the posterior is ∝ exp(−½‖Rθ − t‖²)."""
        solution = self.model.solution
        regression = self.regression
        size = len(self.scales)
        sigma = known.get("sigma", solution.sigma)
        rule = solution.rule.at(**{shape: known[shape] for shape in solution.rule.free})
        design = rule.designs(regression.basis)[0]
        effects = design @ self.model.people.moves + self.offsets
        # The people's effect comes first, so the rest of the triangle has it integrated out.
        first = effects.shape[1]
        end = first + size
        scales = np.append(np.ones(first), self.scales)
        likelihood = np.column_stack([effects, design, regression.target]) / sigma
        prior = np.eye(end, end + 1) / scales[:, None]
        upper = np.asarray(np.linalg.qr(np.vstack([likelihood, prior]), mode="r"))
        misfit = upper[end, end] ** 2 + regression.floor / sigma**2
        occam = size * np.log(2) - np.log(np.abs(np.diagonal(upper)[:end] * scales)).sum()
        log_normaliser = solution.family.log_normaliser(solution.observations, sigma)
        rows = upper[first:end]
        return log_normaliser - misfit / 2 + occam, rows[:, first:end], rows[:, end]

    def _next(self, known: Known) -> str | None:
        return next((name for name in self.errors if name not in known), None)

    def _along(
        self, function: Callable[[Known], LogValue], known: Known, name: str
    ) -> Callable[[float], LogValue]:
        """`function` plus the log prior, as a function of ln σ or of a shape's logit."""

        def at_coordinate(x: float) -> LogValue:
            if name == "sigma":
                value = np.exp(x)
                log_prior = log_half_normal(value, self.model.sigma_scale) + x
            else:
                value = expit(x)
                log_prior = log_beta_of_logit(x, *getattr(self.priors, name))
            return function(known | {name: value}) + log_prior

        return at_coordinate

    def _guide(self, known: Known, name: str) -> tuple[Callable[[float], float], float, float]:
        low, high = TUNING.log_sigma_range if name == "sigma" else TUNING.logit_range
        return self._along(self._rough, known, name), low, high

    def _rough(self, known: Known) -> float:
        """Stands peaks in for integrals, and the distance to the orthant for its probability."""
        name = self._next(known)
        if name is not None:
            return max(find_peaks(*self._guide(known, name)).values())
        log_normal, root, target = self._gaussian(known)
        return log_normal - non_negative_fit(root, target)[1] / 2

    def integral(self, known: Known, name: str) -> Integral:
        result = integrate(self._along(self.replicates, known, name), *self._guide(known, name))
        self.errors[name] = max(self.errors[name], result.error)
        return result

    def replicates(self, known: Known) -> np.ndarray:
        """Independent estimates of the log marginal likelihood."""
        name = self._next(known)
        if name is not None:
            return self.integral(known, name).log_values
        log_normal, root, target = self._gaussian(known)
        inverse = np.linalg.inv(root)
        return log_normal + log_orthant(inverse @ target, inverse @ inverse.T, self.log2_points)

    def rho_peaks(self, sigma: float) -> list[float]:
        """Roughly where ρ's posterior peaks. Features that fit badly can give one at each end."""
        return [float(expit(x)) for x in find_peaks(*self._guide({"sigma": sigma}, "rho"))]

    def density(self, shape: str) -> tuple[np.ndarray, np.ndarray]:
        """Values of a free shape across its posterior, and the density at each."""
        whole = self.integral({}, shape)
        mean, sd = moments(expit(whole.nodes), whole.masses)
        grid = np.linspace(max(mean - 8 * sd, 1e-4), min(mean + 8 * sd, 1 - 1e-4), 121)
        log_joint = np.array([logsumexp(self.replicates({shape: value})) for value in grid])
        log_joint += log_beta(grid, *getattr(self.priors, shape))
        return grid, np.exp(log_joint - logsumexp(whole.log_values))


def moments(values: np.ndarray, masses: np.ndarray) -> tuple[float, float]:
    mean = float(masses @ values)
    return mean, float(np.sqrt(masses @ (values - mean) ** 2))
