"""The posterior of a population and of its people's weights, under any family.

A person's weights are μ + τ u, with the μ and τ of their group and a standard normal u. Were their
likelihood Gaussian, with information H and a peak at ŵ, u's posterior would have the precision
M = I + τHτ = LLᵀ. So

    u = L⁻ᵀ (L⁻¹ τH (ŵ − μ) + z)

makes z nearly a standard normal, whatever μ and τ are, and leaves no funnel. The coordinates are
those of the population, then each free shape's logit, and then each person's z.
"""

from collections.abc import Callable

import numpy as np

from bayesclust.model.bayesian import Model
from bayesclust.model.predictions import Predictor
from bayesclust.model.priors.base import Arrays, from_softplus, half_normals
from bayesclust.model.priors.hierarchy import Hierarchy, times
from bayesclust.posterior.densities.base import Density, Evaluation, Shapes


class GeneralHierarchy(Density):
    def __init__(self, model: Model) -> None:
        prior = model.prior
        assert isinstance(prior, Hierarchy)
        solution = model.solution
        self._prior = prior
        self._family = solution.family
        self._observations = solution.observations
        self._shapes = Shapes.of(model)
        cells = solution.observations.cells
        self._predictor = Predictor(model.rule, solution.members, cells, prior.n_free)
        self._in_group = np.eye(prior.groups.size)[prior.groups.of_person].T
        self._identity = np.eye(prior.n_free)
        self._lower_half = np.tri(prior.n_free) - self._identity / 2

        centres = prior.quadratics.centres
        units = np.broadcast_to(prior.scales[1] / 10, prior.scales.shape)
        guess = np.array([[centres.mean(axis=0)], [centres.std(axis=0)]]).clip(units, prior.scales)
        self._scales = prior.unknowns(prior.scales)
        self._units = prior.unknowns(units)
        self._start = from_softplus(prior.unknowns(guess) / self._units)
        self.size = self.n_coupled + centres.size
        self._log_constant = self._family.log_normaliser(self._observations, 1.0)
        self._log_constant -= centres.size * np.log(2 * np.pi) / 2

    @property
    def n_coupled(self) -> int:
        return len(self._scales) + len(self._shapes.names)

    def _split(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The population's, the shapes' and the people's. There may be leading axes."""
        start = len(self._scales)
        end = self.n_coupled
        shape = *values.shape[:-1], *self._prior.quadratics.centres.shape
        return values[..., :start], values[..., start:end], values[..., end:].reshape(shape)

    def evaluate(self, point: np.ndarray) -> Evaluation:
        prior = self._prior
        _, information, pulls = prior.quadratics
        line, logits, z = self._split(point)
        top = half_normals(self._start + line, self._units, self._scales)
        shapes = self._shapes.from_line(self._shapes.start + logits)
        mean, spread = prior.population(top.values)[:, prior.groups.of_person]

        identity = self._identity
        scaled = information * spread[:, None]
        inverse_root = np.linalg.inv(np.linalg.cholesky(identity + spread[..., None] * scaled))
        pulls = pulls - times(information, mean)
        shift = times(inverse_root, spread * pulls)
        u = times(inverse_root.mT, shift + z)
        weights = mean + spread * u

        prediction = self._predictor.predict(weights, shapes.values)
        expansion = self._family.expand(self._observations, prediction.similarities)
        log_density = self._log_constant - expansion.deviance / 2
        log_density += top.log_densities.sum() + shapes.log_densities.sum()
        log_density += (np.log(inverse_root.diagonal(axis1=1, axis2=2)) - u**2 / 2).sum()

        # Backwards through the same steps. The Cholesky factor's is as in Murray (2016).
        in_weights, in_shapes = prediction.pull_back(expansion.slopes)
        in_weights = in_weights.reshape(weights.shape)
        in_z = times(inverse_root, in_weights * spread - u)
        in_pulls = times(inverse_root.mT, in_z)
        inner = (shift + z)[..., None] * in_z[:, None] + in_z[..., None] * shift[:, None] + identity
        in_precision = -inverse_root.mT @ (inner * self._lower_half) @ inverse_root
        in_mean = in_weights - times(scaled, in_pulls)
        in_spread = in_weights * u + in_pulls * pulls
        in_spread += np.einsum("rab,rab->ra", in_precision + in_precision.mT, scaled)
        in_top = prior.sum_by_unknown(self._in_group @ [in_mean, in_spread])

        gradient = [in_top * top.rates + top.slopes, in_shapes * shapes.rates + shapes.slopes]
        return Evaluation(
            log_density,
            np.concatenate([*gradient, in_z.ravel()]),
            np.concatenate([top.values, shapes.values, weights.ravel()]),
        )

    def name_draws(
        self, unknowns: np.ndarray, rng: np.random.Generator, advance: Callable[[], None]
    ) -> Arrays:
        top, shapes, people = self._split(unknowns)
        draws = self._prior.name_draws(self._prior.population(top), people)
        return draws | self._shapes.name_draws(shapes)
