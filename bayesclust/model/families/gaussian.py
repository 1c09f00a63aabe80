"""Gaussian noise on each mean rating. A cell of weight v has the variance σ²/v."""

from collections.abc import Iterator
from types import ModuleType

import numpy as np

from bayesclust.data.pairs import Pairs
from bayesclust.data.responses.base import Responses
from bayesclust.data.responses.triplets import Triplets
from bayesclust.data.similarity import Similarity
from bayesclust.data.sources import Sources
from bayesclust.model.families.base import Family, Independent
from bayesclust.model.families.raters import Raters
from bayesclust.model.rater_noise import PersonalFits, estimate_noise
from bayesclust.model.rules.base import Rule, Tensor
from bayesclust.model.sources import Means, mean_ratings


def cell_weights(means: Means) -> np.ndarray:
    return means.n_answers / means.mean_count


class Gaussian(Family[Means]):
    name = "gaussian"
    subject = "ratings or sortings"
    has_sigma = True
    is_least_squares = True

    def suits(self, responses: Responses) -> bool:
        return not isinstance(responses, Triplets)

    def observe(self, data: Similarity, by: str | None) -> Pairs | Sources:
        return mean_ratings(data, by)

    def check_rule(self, rule: Rule) -> None:
        """Any rule will do."""

    def deviance(self, observations: Means, similarities: np.ndarray) -> np.ndarray:
        squares = (observations.means[:, None] - similarities) ** 2
        return observations.cells.weigh_by_source(cell_weights(observations), squares)

    def null_deviance(self, observations: Means) -> float:
        return observations.total_squares

    def log_normaliser(self, observations: Means, sigma: Tensor) -> Tensor:
        per_row = np.log(2 * np.pi * sigma**2)
        return (observations.log_weight_sum - observations.n_observed * per_row) / 2

    def expand(self, observations: Means, similarities: np.ndarray) -> Independent:
        weights = cell_weights(observations)
        residuals = observations.means - similarities
        slopes = weights * residuals
        return Independent(observations.cells, slopes @ residuals, similarities, slopes, weights)

    def pointwise(self, observations: Means, similarities: np.ndarray, sigma: float) -> np.ndarray:
        variances = sigma**2 / cell_weights(observations)
        squares = (observations.means - similarities) ** 2
        return -(squares / variances + np.log(2 * np.pi * variances)) / 2

    def draw(
        self, observations: Means, similarities: np.ndarray, sigma: float, rng: np.random.Generator
    ) -> np.ndarray:
        return rng.normal(similarities, sigma / np.sqrt(cell_weights(observations)))

    def add_variable(
        self,
        pm: ModuleType,
        observations: Means,
        similarities: Tensor,
        sigma: Tensor,
        observe: bool,
    ) -> None:
        weights = cell_weights(observations)
        if observe:
            noise = sigma / np.sqrt(weights)
            pm.Normal("similarity", similarities, noise, observed=observations.means, dims="pair")
        else:
            pm.Deterministic("mean", similarities, dims="pair")
            pm.Data("observed", observations.means, dims="pair")
            pm.Data("pair_weight", weights, dims="pair")

    def slopes_by_person(
        self, data: Similarity, everyone: Means, similarities: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """One person at a time, since all their pairs together may not fit in memory."""
        positions = everyone.cells.first * everyone.n_items + everyone.cells.second
        for judged, ratings in data.responses.by_participant():
            cells = np.searchsorted(positions, judged)
            yield cells, (data.scale.to_unit(ratings) - similarities[cells]) / everyone.mean_count

    def for_participants(self, people: Means, design: np.ndarray) -> Raters:
        assert isinstance(people, Sources)
        return Raters(*estimate_noise(PersonalFits(people, design)))
