"""The population's posterior, with the people and the shared misfit integrated out.

Person r's coordinates are Normal(A μ_g + η, V_r + A S_g² Aᵀ): A is the design, μ_g and S_g their
group's means and SDs, V_r their errors, and η ~ Normal(0, τ² I) the shared misfit. So
NUTS sees a few dozen parameters and no funnel, and the people are drawn exactly afterwards.

In arrays, the people come last, so that loops over them vectorise.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from bayesclust.kernels import dot_kernel
from bayesclust.posterior.people.study import Study
from bayesclust.posterior.whitening import from_softplus, mode_and_root


@dot_kernel
def _invert_each(stack: np.ndarray) -> float:
    """Invert positive definite matrices in place. Return the sum of their ln det."""
    size, count = stack.shape[1:]
    factor, total = np.empty(count), 0.0
    for k in range(size):
        for r in range(count):
            total += np.log(stack[k, k, r])
            factor[r], stack[k, k, r] = 1 / stack[k, k, r], 1
        for j in range(size):
            for r in range(count):
                stack[k, j, r] *= factor[r]
        for i in range(size):
            if i != k:
                for r in range(count):
                    factor[r], stack[i, k, r] = stack[i, k, r], 0
                for j in range(size):
                    target, source = stack[i, j], stack[k, j]
                    for r in range(count):
                        target[r] -= factor[r] * source[r]
    return total


class Population(NamedTuple):
    means: np.ndarray  # groups × parameters, as are the next
    spreads: np.ndarray
    rho: np.ndarray  # one value if it is free, and else none


class Density:
    def __init__(self, study: Study) -> None:
        self.study, roots = study, study.error_roots
        self._errors = np.ascontiguousarray((roots @ roots.mT).transpose(1, 2, 0))
        self._in_group = np.eye(study.n_groups)[study.group]
        self._scales = np.tile([study.mean_scales, study.spread_scales], study.n_groups).ravel()
        self.size = len(self._scales) + (study.slope is not None)

    def split(self, parameters: np.ndarray) -> Population:
        """There may be leading axes, for the draws."""
        n_groups, size = self.study.n_groups, self.study.design.shape[1]
        means, spreads, rho = np.split(parameters, [n_groups * size, len(self._scales)], axis=-1)
        shape = *rho.shape[:-1], n_groups, size
        return Population(means.reshape(shape), spreads.reshape(shape), rho)

    def _given(self, population: Population) -> tuple[Any, ...]:
        """A; each person's precision and residual; η's covariance; and the sum of the ln det."""
        study, (means, spreads, rho) = self.study, population
        design = study.design if study.slope is None else study.design + rho * study.slope
        between = ((design * spreads[:, None] ** 2) @ design.T).T
        precisions = self._errors + between.take(study.group, axis=2)
        log_det = _invert_each(precisions)
        shift = (np.eye(len(design)) + study.misfit_sd**2 * precisions.sum(axis=2))[..., None]
        log_det += _invert_each(shift)
        residuals = study.estimates.T - (design @ means.T)[:, study.group]
        return design, precisions, residuals, study.misfit_sd**2 * shift[..., 0], log_det

    def log_likelihood(self, population: Population) -> tuple[float, np.ndarray]:
        """Up to a constant, and with its gradient."""
        design, precisions, residuals, shift, log_det = self._given(population)
        means, spreads, _ = population
        pulls = np.einsum("abr,br->ar", precisions, residuals)
        pulls -= shift @ pulls.sum(axis=1) @ precisions
        value = -(np.vdot(pulls, residuals) + log_det) / 2
        shifted = shift @ (design.T @ precisions).reshape(len(design), -1)
        shifted = shifted.reshape(len(design), design.shape[1], -1)

        def slopes_along(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """By group, as its mean gains these columns, and its covariance these times Aᵀ."""
            along, weighted = columns.T @ pulls, columns.T @ precisions
            second = np.einsum("akr,akr->kr", weighted, shifted - design[..., None])
            second += along * (design.T @ pulls)
            return (along @ self._in_group).T, (second @ self._in_group).T

        in_means, in_variances = slopes_along(design)
        slopes = [in_means.ravel(), (spreads * in_variances).ravel()]
        if self.study.slope is not None:
            in_means, in_variances = slopes_along(self.study.slope)
            slopes.append(np.array([np.vdot(in_means, means) + np.vdot(in_variances, spreads**2)]))
        return value, np.concatenate(slopes)

    def draw_people(self, population: Population, rng: np.random.Generator) -> np.ndarray:
        """People × parameters: a draw from the prior, moved to agree with the data (Matheron)."""
        design, precisions, residuals, shift, _ = self._given(population)
        study, (means, spreads, _) = self.study, population
        spreads = spreads[study.group]
        own = spreads * rng.standard_normal(spreads.shape)
        errors = np.einsum("rab,rb->ar", study.error_roots, rng.standard_normal(residuals.T.shape))
        misfit = study.misfit_sd * rng.standard_normal((len(design), 1))
        pulls = np.einsum("abr,br->ar", precisions, residuals - design @ own.T - errors - misfit)
        pulls -= shift @ pulls.sum(axis=1) @ precisions
        return means[study.group] + own + pulls.T @ design * spreads**2

    def _on_the_line(self, raw: np.ndarray, units: np.ndarray) -> tuple[Any, ...]:
        """The log posterior, its gradient and the parameters, from softplus and logit scales."""
        n, rising = len(units), expit(raw)
        parameters = np.concatenate([units * np.logaddexp(0, raw[:n]), rising[n:]])
        value, slopes = self.log_likelihood(self.split(parameters))
        standard = parameters[:n] / self._scales
        value += log_expit(raw[:n]).sum() - standard @ standard / 2
        slopes[:n] = (slopes[:n] - standard / self._scales) * units * rising[:n] + 1 - rising[:n]
        if n < len(raw):
            (alpha, beta), rho = self.study.priors.rho, rising[n]
            value += alpha * log_expit(raw[n]) + beta * log_expit(-raw[n])
            slopes[n] = slopes[n] * rho * (1 - rho) + alpha * (1 - rho) - beta * rho
        return value, slopes, parameters

    def _laplace(self, start: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mode on the scales of `_on_the_line`, and a root of the covariance there."""
        raw = np.append(
            from_softplus(start[: len(units)] / units), np.zeros(self.size - len(units))
        )
        return mode_and_root(lambda raw: self._on_the_line(raw, units), raw)

    def for_sampler(self, start: np.ndarray) -> Callable:
        """A density on coordinates in which the posterior is near a standard normal.

        Softplus bends within a unit of zero, so the units are set to the posterior's SDs.
        """
        units = self._scales / 10
        guess = np.tile([start, self.study.spread_scales / 4], self.study.n_groups).ravel()
        mode, root = self._laplace(guess, units)
        for _ in range(2):
            guess = self._on_the_line(mode, units)[2]
            units = units * (expit(mode) * np.linalg.norm(root, axis=1))[: len(units)]
            mode, root = self._laplace(guess, units)

        def density(raw: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            value, slopes, parameters = self._on_the_line(mode + root @ raw, units)
            return value, slopes @ root, parameters

        return density
