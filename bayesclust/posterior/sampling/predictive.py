"""What each posterior draw predicts for each pair."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bayesclust.analysis.draws import check_posterior
from bayesclust.analysis.fit import Fit
from bayesclust.data.trials import Trials
from bayesclust.model.basis import Basis
from bayesclust.model.families.choice import CHOICE
from bayesclust.model.rules.base import Rule
from bayesclust.posterior.sampling.tuning import TUNING


def n_draws(draws: Mapping[str, Any]) -> int:
    return int(np.prod(next(iter(draws.values())).shape[:2]))


def each_draw(
    fit: Fit, draws: Mapping[str, Any], chosen: Any = slice(None)
) -> Iterator[tuple[Rule, np.ndarray, float]]:
    """The rule, the parameters and σ on the unit scale, for draws numbered across the chains."""
    constants = np.ravel(draws["constant"]) if "constant" in draws else np.zeros(n_draws(draws))
    weights = np.reshape(np.asarray(draws.get("weight", [])), (len(constants), fit.n_features))
    parameters = np.column_stack([weights, constants])
    shapes = {shape: np.ravel(draws[shape]) for shape in fit.solution.rule.shapes if shape in draws}
    sigma = np.full(len(constants), fit.solution.sigma)
    if "sigma" in draws:
        sigma = np.ravel(draws["sigma"]) / fit.data.scale.width
    for at in np.arange(len(constants))[chosen]:
        rule = fit.solution.rule.at(**{shape: values[at] for shape, values in shapes.items()})
        yield rule, parameters[at], sigma[at]


def _means_and_scales(
    fit: Fit, draws: Mapping[str, Any], pairs: Any, chosen: Any = slice(None)
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    basis = Basis.of(*(fit.solution.members[items] for items in pairs))
    roots = np.sqrt(fit.data.pairs.weights()[pairs])
    for rule, parameters, sigma in each_draw(fit, draws, chosen):
        yield rule.predict(basis, parameters), sigma / roots


def pointwise_log_likelihood(fit: Fit, draws: Mapping[str, np.ndarray]) -> np.ndarray:
    """Of shape (chains, draws, pairs)."""
    pairs, shape = fit.data.pairs.indices(), draws["constant"].shape
    likelihood = fit.solution.model.likelihood
    observed, result = fit.data.values[pairs], np.empty((np.prod(shape), fit.data.n_pairs))
    for at, (mean, scale) in enumerate(_means_and_scales(fit, draws, pairs)):
        result[at] = likelihood.log_density((observed - mean) / scale) - np.log(scale)
    return result.reshape(*shape, -1)


def _shares_of_wins(trials: Trials, matrix: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """If the same trials were answered again, under these similarities."""
    offers = trials.questions[trials.question]
    chosen = CHOICE.draw(rng, matrix[trials.ends][trials.pair][offers])
    return replace(trials, chosen=offers[np.arange(len(offers)), chosen]).pooled.values


def replicate(fit: Fit, posterior: Any, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The values of some pairs, or all, and replicates × pairs drawn from the posterior."""
    check_posterior(fit, posterior)
    some = rng.permutation(fit.data.n_pairs)[: TUNING.most_checked_pairs]
    pairs = tuple(at[some] for at in fit.data.pairs.indices())
    chosen = rng.integers(n_draws(posterior.posterior), size=TUNING.n_replicates)
    if fit.of_choices:
        draws = each_draw(fit, posterior.posterior, chosen)
        matrices = (rule.matrix(fit.solution.members, own) for rule, own, _ in draws)
        shares = [_shares_of_wins(fit.solution.observations, own, rng)[pairs] for own in matrices]
        return fit.data.values[pairs], np.array(shares)
    noise = fit.solution.model.likelihood.noise
    predictions = _means_and_scales(fit, posterior.posterior, pairs, chosen)
    copies = [mean + scale * noise(rng, mean.shape) for mean, scale in predictions]
    return fit.data.values[pairs], np.array(copies)
