"""From the participants who were tested to the population behind them.

The chains fit the mean of these participants. A `PeopleEffect` only mimics a structure's own
parameters. So where the priors are flat across it, each structure keeps its probability, and the
population's weights and ρ lie about these people's with the spread that is measured here.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from bayesclust.data.similarity import Similarity
from bayesclust.model.families.gaussian import Gaussian
from bayesclust.model.members import canonical
from bayesclust.model.people import PeopleEffect
from bayesclust.model.priors.settings import Priors, log_beta
from bayesclust.model.solution import Solution
from bayesclust.structures.draws import Draw
from bayesclust.structures.tuning import TUNING


class Spreads(NamedTuple):
    """The SD of the tested people's mean about the population's. All are 0 without people."""

    rho: float = 0.0
    constant: float = 0.0
    usual_weight: float = 0.0
    by_feature: dict[bytes, float] | None = None  # by its smaller side

    @classmethod
    def of(cls, data: Similarity, draws: Sequence[Draw], is_rho_free: bool) -> Self:
        """The medians over some of the draws, as each one takes a pass over every answer."""
        rhos = []
        constants = []
        weights: list[tuple[bytes, float]] = []
        for draw in draws[:: max(len(draws) // TUNING.n_people_draws, 1)]:
            rule = draw.rule.at(free=("rho",) if is_rho_free else ())
            solution = Solution(data.pairs, Gaussian(), rule, draw.members)
            people = PeopleEffect.of(data, solution)
            shifts = people.moves
            if is_rho_free:
                shifts = people.mixtures + np.pad(people.moves, [(0, 1), (0, 0)])
                rhos.append(np.linalg.norm(shifts[-1]))
            sds = np.linalg.norm(shifts, axis=1)
            constants.append(sds[draw.n_features])
            weights += zip(map(bytes, canonical(draw.members).T), sds, strict=False)
        table = pd.DataFrame(weights, columns=["feature", "sd"])
        return cls(
            rho=float(np.median(rhos or 0)),
            constant=float(np.median(constants)),
            usual_weight=float(table["sd"].median()) if weights else 0.0,
            by_feature=table.groupby("feature")["sd"].median().to_dict(),
        )

    def of_weights(self, features: np.ndarray) -> np.ndarray:
        """From (n_items, n_features) to (n_features,)."""
        measured = self.by_feature or {}
        keys = map(bytes, canonical(features).T)
        return np.array([measured.get(key, self.usual_weight) for key in keys])


def for_the_population(
    values: np.ndarray, sd: np.ndarray | float, most: float = np.inf
) -> np.ndarray:
    """Move each draw by a normal step that keeps it from 0 to `most`. The steps never vary."""
    if not np.any(sd):
        return values
    sd = np.maximum(sd, 1e-12)
    low = ndtr(-values / sd)
    high = ndtr((most - values) / sd)
    places = np.random.default_rng(0).uniform(low, high)
    return (values + sd * ndtri(places)).clip(0, most)


def likelihood_ratios(draws: np.ndarray, rho: float, sd: float, priors: Priors) -> np.ndarray:
    """For each draw of these people's ρ: its density if the population's is `rho`, over its prior.

    Their mean is the Bayes factor for that value against a free ρ.
    """
    inside = ndtr((1 - rho) / sd) - ndtr(-rho / sd)
    log_density = -(((draws - rho) / sd) ** 2) / 2 - np.log(np.sqrt(2 * np.pi) * sd * inside)
    return np.exp(log_density - log_beta(draws.clip(1e-9, 1 - 1e-9), *priors.rho))
