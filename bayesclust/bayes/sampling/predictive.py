"""What each posterior draw predicts for each pair."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayesclust.models.basis import Basis
from bayesclust.models.fit import Fit
from bayesclust.models.rules.base import Rule
from bayesclust.models.summary import check_posterior

MOST_PAIRS, N_REPLICATES = 5000, 1000


def each_draw(
    fit: Fit, draws: Mapping[str, Any], chosen: Any = slice(None)
) -> Iterator[tuple[Rule, np.ndarray, float]]:
    """The rule, the parameters and σ on the unit scale, for draws numbered across the chains."""
    constants = np.ravel(draws["constant"])
    weights = np.reshape(np.asarray(draws.get("weight", [])), (len(constants), fit.n_features))
    parameters = np.column_stack([weights, constants])
    shapes = {shape: np.ravel(draws[shape]) for shape in fit._rule.shapes if shape in draws}
    sigma = np.ravel(draws.get("sigma", np.full(len(constants), fit.sigma))) / fit.data.scale.width
    for at in np.arange(len(constants))[chosen]:
        rule = fit._rule.at(**{shape: values[at] for shape, values in shapes.items()})
        yield rule, parameters[at], sigma[at]


def _means_and_sds(
    fit: Fit, draws: Mapping[str, Any], pairs: tuple[np.ndarray, np.ndarray], chosen: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    basis = Basis.of(*(fit._members[items] for items in pairs))
    roots = np.sqrt(fit.data._pair_weights()[pairs])
    for rule, parameters, sigma in each_draw(fit, draws, chosen):
        yield rule.predict(basis, parameters), sigma / roots


def pointwise_log_likelihood(fit: Fit, draws: Mapping[str, np.ndarray]) -> np.ndarray:
    """Of shape (chains, draws, pairs)."""
    pairs, shape = fit.data._pairs(), draws["constant"].shape
    observed, result = fit.data.values[pairs], np.empty((np.prod(shape), fit.data.n_pairs))
    for at, (mean, sd) in enumerate(_means_and_sds(fit, draws, pairs, np.arange(len(result)))):
        result[at] = -(((observed - mean) / sd) ** 2 + np.log(2 * np.pi * sd**2)) / 2
    return result.reshape(*shape, -1)


def replicate(fit: Fit, posterior: Any, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The values of up to `MOST_PAIRS` pairs, and replicates × pairs drawn from the posterior."""
    check_posterior(fit, posterior)
    first, second = np.array(fit.data._pairs())[:, rng.permutation(fit.data.n_pairs)[:MOST_PAIRS]]
    chosen = rng.integers(posterior.posterior["constant"].size, size=N_REPLICATES)
    copies = [
        rng.normal(*each)
        for each in _means_and_sds(fit, posterior.posterior, (first, second), chosen)
    ]
    return fit.data.values[first, second], np.array(copies)
