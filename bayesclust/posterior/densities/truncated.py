"""The posterior of a conjugate model, whose weights are a truncated Gaussian.

- The likelihood has at most 3m + 1 rows, however many pairs there are.
- The people's effect is integrated out, and is drawn afterwards, given the rest.
- The coordinates are centred on the best fit, and whitened by its covariance.
- Softplus keeps weights positive, as in `model.priors.transforms`.
- The constant is measured from its best value given the other parameters. It otherwise forms a
  narrow, curved ridge with ρ.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import betaln, expit

from bayesclust.model.bayesian import Model
from bayesclust.model.predictions import corners
from bayesclust.model.priors.base import Arrays
from bayesclust.model.priors.half_normal import HalfNormal
from bayesclust.model.priors.settings import log_half_normal
from bayesclust.model.solvers.least_squares import LeastSquares
from bayesclust.posterior.densities.base import Density, Evaluation, Shapes, name_pooled_draws
from bayesclust.posterior.densities.compiled import Coordinates, Rows, log_posterior


class TruncatedGaussian(Density):
    def __init__(self, model: Model) -> None:
        regression = model.solution.solver
        assert isinstance(regression, LeastSquares)
        self._model = model
        self._regression = regression
        self._offsets = model.people.offsets(regression.basis)
        self._has_scalars = bool(model.scalars) or None
        self.size = len(model.names) + 1 + len(model.scalars)

        design = model.rule.designs(regression.basis)[0]
        effects = (design @ model.people.moves + self._offsets) / model.best_sigma
        # The rows' covariance at the best fit, over σ², has these eigenvalues and axes.
        variances, axes = np.linalg.eigh(np.eye(len(design)) + effects @ effects.T)
        whitening = axes.T / np.sqrt(variances)[:, None]
        rows = self._all_rows()
        constant_slopes = whitening.T @ whitening @ regression.basis.ones / model.best_sigma**2
        log_constant = 0.0
        if not model.scalars and model.people.size:  # that covariance never changes
            rows = rows._replace(
                corners=whitening @ rows.corners,
                target=whitening @ rows.target,
                moves=np.zeros((design.shape[1], 0)),
                offsets=np.zeros((len(design), 0)),
            )
            constant_slopes = whitening @ regression.basis.ones / model.best_sigma**2
            log_constant = -np.log(variances).sum() / 2
        # As plain tuples, which Numba takes several times as fast.
        self._rows = tuple(_contiguous(rows))
        self._coordinates = tuple(_contiguous(self._centred(constant_slopes, log_constant)))

    def _all_rows(self) -> Rows:
        model = self._model
        regression = self._regression
        return Rows(
            corners=np.array([rule.designs(regression.basis)[0] for rule in corners(model.rule)]),
            target=regression.target,
            moves=model.people.moves,
            offsets=self._offsets,
            floor=float(regression.floor),
            n_pairs=float(model.solution.observations.n_observed),
        )

    def _centred(self, constant_slopes: np.ndarray, log_constant: float) -> Coordinates:
        """`constant_slopes` are those of the log likelihood, for each row's residual."""
        model = self._model
        solution = model.solution
        prior = model.prior
        assert isinstance(prior, HalfNormal)
        shapes = Shapes.of(model)
        units = np.append(prior.units[:-1], prior.precision[-1, -1] ** -0.5)
        centres = solution.weights / units[:-1]
        correlations = np.linalg.inv(prior.precision)[:-1, :-1] / np.outer(units[:-1], units[:-1])
        # Near zero a weight hardly moves with its coordinate, and so is not tied to the others.
        rates = expit(centres)
        correlations = correlations * np.outer(rates, rates) + np.diag(1 - rates**2)
        root = np.linalg.cholesky(correlations)

        log_constant += np.log(root.diagonal()).sum()
        log_constant += solution.family.log_normaliser(solution.observations, 1.0)
        log_constant += prior.log_density(np.zeros(len(units))) + np.log(units).sum()
        log_constant -= betaln(shapes.alphas, shapes.betas).sum()
        if model.sigma_scale is not None:
            log_constant += log_half_normal(0, model.sigma_scale)
        return Coordinates(
            units=units,
            scales=prior.scales,
            weight_centres=centres,
            weight_root=root,
            constant_per_residual=constant_slopes * units[-1],
            shape_centres=shapes.start,
            alphas=shapes.alphas,
            betas=shapes.betas,
            log_sigma_centre=float(np.log(model.best_sigma)),
            sigma_scale=float(model.sigma_scale or 0),
            log_constant=float(log_constant),
        )

    def evaluate(self, point: np.ndarray) -> Evaluation:
        return Evaluation(*log_posterior(point, self._rows, self._coordinates, self._has_scalars))

    def name_draws(
        self, unknowns: np.ndarray, rng: np.random.Generator, advance: Callable[[], None]
    ) -> Arrays:
        model = self._model
        flat = unknowns.reshape(-1, self.size)
        people = np.zeros((len(flat), 0))
        if model.people.size:
            batches = flat[:, None] if model.scalars else [flat]
            people = np.vstack([self._draw_people(batch, rng) for batch in batches])
        return name_pooled_draws(model, unknowns, people.reshape(*unknowns.shape[:2], -1))

    def _draw_people(self, unknowns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """From (n_draws, size), which share their scalars, to (n_draws, n_directions)."""
        model = self._model
        n_parameters = len(model.names) + 1
        scalars = dict(zip(model.scalars, unknowns[0, n_parameters:], strict=True))
        sigma = scalars.pop("sigma", model.solution.sigma)
        design = model.rule.at(**scalars).designs(self._regression.basis)[0]
        effects = (design @ model.people.moves + self._offsets) / sigma
        residuals = (self._regression.target - unknowns[:, :n_parameters] @ design.T) / sigma
        covariance = np.linalg.inv(np.eye(model.people.size) + effects.T @ effects)
        normals = rng.standard_normal((len(unknowns), model.people.size))
        return residuals @ effects @ covariance + normals @ np.linalg.cholesky(covariance).T


def _contiguous(fields: Rows | Coordinates) -> list:
    """One layout for every array, so that the kernel is compiled only once."""
    return [
        np.array(field, dtype=float, order="C") if np.ndim(field) else field for field in fields
    ]
