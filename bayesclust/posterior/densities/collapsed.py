"""The posterior of a population of raters, with the people and the shared misfit integrated out.

Take orthonormal axes for all that the features can predict. On them, person r's coordinates are

    Normal(A μ_g + η, V_r + A S_g² Aᵀ)

A is the design, μ_g and S_g their group's means and SDs, V_r their errors, and η ~ Normal(0, τ² I)
the shared misfit. So NUTS sees a few dozen parameters and no funnel, and the people are drawn
exactly afterwards.

In arrays the people come last, so that loops over them vectorise.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bayesclust.data.sources import Sources
from bayesclust.kernels import dot_kernel
from bayesclust.model.bayesian import Model
from bayesclust.model.families.raters import Raters
from bayesclust.model.predictions import corner_weights, corners
from bayesclust.model.priors.base import Arrays, from_softplus, half_normals
from bayesclust.model.priors.hierarchy import Hierarchy
from bayesclust.model.rater_noise import PersonalFits, shared_misfit
from bayesclust.posterior.densities.base import Density, Evaluation, Shapes
from bayesclust.posterior.densities.rating_likelihood import log_likelihood_of_ratings
from bayesclust.posterior.densities.whitening import Whitening

UNKNOWN_SD = 100.0  # on the unit scale, of what a person's pairs leave undetermined


@dot_kernel
def _invert_each(stack: np.ndarray) -> float:
    """Invert positive definite matrices in place. Return the sum of their ln det."""
    size, count = stack.shape[1:]
    factor = np.empty(count)
    total = 0.0
    for k in range(size):
        for r in range(count):
            total += np.log(stack[k, k, r])
            factor[r] = 1 / stack[k, k, r]
            stack[k, k, r] = 1
        for j in range(size):
            for r in range(count):
                stack[k, j, r] *= factor[r]
        for i in range(size):
            if i == k:
                continue
            for r in range(count):
                factor[r] = stack[i, k, r]
                stack[i, k, r] = 0
            for j in range(size):
                target = stack[i, j]
                source = stack[k, j]
                for r in range(count):
                    target[r] -= factor[r] * source[r]
    return total


class Given(NamedTuple):
    """The people's coordinates, for one population."""

    design: np.ndarray  # (n_axes, n_parameters)
    precisions: np.ndarray  # (n_axes, n_axes, n_participants), at a known misfit
    residuals: np.ndarray  # (n_axes, n_participants)
    misfit_covariance: np.ndarray  # (n_axes, n_axes): η's posterior
    log_det: float

    def pulls(self, residuals: np.ndarray) -> np.ndarray:
        """The inverse of everyone's joint covariance, times these residuals."""
        pulls = np.einsum("abr,br->ar", self.precisions, residuals)
        return pulls - self.misfit_covariance @ pulls.sum(axis=1) @ self.precisions


class CollapsedHierarchy(Density):
    def __init__(self, model: Model) -> None:
        solution = model.solution
        prior = model.prior
        family = solution.family
        people = solution.observations
        assert isinstance(prior, Hierarchy)
        assert isinstance(family, Raters)
        assert isinstance(people, Sources)
        self._prior = prior
        self._family = family
        self._people = people
        self._group = prior.groups.of_person
        self._in_group = np.eye(prior.groups.size)[self._group]
        self._shapes = Shapes.of(model)

        basis = solution.pair_basis
        self._pair_designs = np.array([rule.designs(basis)[0] for rule in corners(model.rule)])
        fits = PersonalFits(people, np.hstack(list(self._pair_designs)))
        self._designs = fits.axes.T @ self._pair_designs  # (n_corners, n_axes, n_parameters)
        self._coordinates = fits.fit(shared_misfit(fits, family.noise, family.misfit_sd))[0].T
        vague = UNKNOWN_SD * np.sqrt(fits.axes.shape[1]) * fits.directions * ~fits.is_known[:, None]
        self._error_roots = family.noise[:, None, None] * fits.error_roots + vague
        errors = self._error_roots @ self._error_roots.mT
        self._errors = np.ascontiguousarray(errors.transpose(1, 2, 0))

        self._scales = prior.unknowns(prior.scales)
        self.size = len(self._scales) + len(self._shapes.names)
        guess = prior.scales / 4
        guess[0] = model.fitted.parameters
        self._units, self._whitening = self._whitened(prior.unknowns(guess))

    def _whitened(self, guess: np.ndarray) -> tuple[np.ndarray, Whitening]:
        """Softplus bends within a unit of zero, so the units are set to the posterior's SDs."""

        def at_mode(guess: np.ndarray, units: np.ndarray) -> Whitening:
            start = np.append(from_softplus(guess / units), self._shapes.start)
            return Whitening.at_mode(partial(self._on_the_line, units), start)

        units = self._scales / 10
        whitening = at_mode(guess, units)
        for _ in range(2):
            guess = self._on_the_line(units, whitening.centre).unknowns[: len(units)]
            sds = expit(whitening.centre) * np.linalg.norm(whitening.root, axis=1)
            units = units * sds[: len(units)]
            whitening = at_mode(guess, units)
        return units, whitening

    def _split(self, unknowns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The population, and the free shapes. There may be leading axes."""
        n_top = len(self._scales)
        return self._prior.population(unknowns[..., :n_top]), unknowns[..., n_top:]

    def _given(self, population: np.ndarray, shapes: np.ndarray) -> Given:
        means, spreads = population
        design = np.einsum("c,cak->ak", corner_weights(shapes)[0], self._designs)
        between = ((design * spreads[:, None] ** 2) @ design.T).T
        precisions = self._errors + between.take(self._group, axis=2)
        log_det = _invert_each(precisions)
        misfit_variance = self._family.misfit_sd**2
        shrinkage = (np.eye(len(design)) + misfit_variance * precisions.sum(axis=2))[..., None]
        log_det += _invert_each(shrinkage)
        residuals = self._coordinates - (design @ means.T)[:, self._group]
        return Given(design, precisions, residuals, misfit_variance * shrinkage[..., 0], log_det)

    def log_likelihood(
        self, population: np.ndarray, shapes: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Up to a constant, with its slopes in the population and in the shapes."""
        given = self._given(population, shapes)
        design = given.design
        means, spreads = population
        pulls = given.pulls(given.residuals)
        value = -(np.vdot(pulls, given.residuals) + given.log_det) / 2
        shifted = given.misfit_covariance @ (design.T @ given.precisions).reshape(len(design), -1)
        shifted = shifted.reshape(*design.shape, -1)

        def slopes_along(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """By group, as its mean gains these columns, and its covariance these times Aᵀ."""
            along = columns.T @ pulls
            weighted = columns.T @ given.precisions
            second = np.einsum("akr,akr->kr", weighted, shifted - design[..., None])
            second += along * (design.T @ pulls)
            return (along @ self._in_group).T, (second @ self._in_group).T

        in_shapes = []
        for corner_slopes in corner_weights(shapes)[1]:
            in_means, in_variances = slopes_along(
                np.einsum("c,cak->ak", corner_slopes, self._designs)
            )
            in_shapes.append(np.vdot(in_means, means) + np.vdot(in_variances, spreads**2))
        in_means, in_variances = slopes_along(design)
        return value, np.array([in_means, spreads * in_variances]), np.array(in_shapes)

    def _on_the_line(self, units: np.ndarray, line: np.ndarray) -> Evaluation:
        top = half_normals(line[: len(units)], units, self._scales)
        shapes = self._shapes.from_line(line[len(units) :])
        population = self._prior.population(top.values)
        value, in_population, in_shapes = self.log_likelihood(population, shapes.values)
        values, rates, log_priors, prior_slopes = np.concatenate([top, shapes], axis=1)
        slopes = np.concatenate([self._prior.sum_by_unknown(in_population), in_shapes])
        return Evaluation(value + log_priors.sum(), slopes * rates + prior_slopes, values)

    def evaluate(self, point: np.ndarray) -> Evaluation:
        return self._whitening.apply(partial(self._on_the_line, self._units), point)

    def log_remainder(self, unknowns: np.ndarray) -> float:
        """What lies outside the axes. It is a constant if everyone judged the same pairs."""
        population, shapes = self._split(unknowns)
        design = np.einsum("c,cpk->pk", corner_weights(shapes)[0], self._pair_designs)
        means, spreads = population[:, self._group]
        whole = log_likelihood_of_ratings(self._people, self._family, design, means, spreads)
        return whole - self.log_likelihood(population, shapes)[0]

    def draw_people(
        self, population: np.ndarray, shapes: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """(n_participants, n_parameters): a draw from the prior, moved to agree with the data.

        This is Matheron's rule.
        """
        given = self._given(population, shapes)
        means, spreads = population[:, self._group]
        deviations = spreads * rng.standard_normal(spreads.shape)
        noise = rng.standard_normal(given.residuals.T.shape)
        errors = np.einsum("rab,rb->ar", self._error_roots, noise)
        misfit = self._family.misfit_sd * rng.standard_normal((len(given.design), 1))
        pulls = given.pulls(given.residuals - given.design @ deviations.T - errors - misfit)
        return means + deviations + pulls.T @ given.design * spreads**2

    def name_draws(
        self, unknowns: np.ndarray, rng: np.random.Generator, advance: Callable[[], None]
    ) -> Arrays:
        population, shapes = self._split(unknowns)
        people = np.empty((*unknowns.shape[:2], len(self._group), self._prior.n_free))
        for draw in np.ndindex(unknowns.shape[:2]):
            people[draw] = self.draw_people(population[draw], shapes[draw], rng)
            advance()
        return self._prior.name_draws(population, people) | self._shapes.name_draws(shapes)
