"""The draws of all the chains of one model, and the numbers that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesclust.data.similarity import Similarity
from bayesclust.model.feature_spaces import FeatureSpace
from bayesclust.model.priors.settings import log_beta, log_half_normal
from bayesclust.structures.draws import KINDS, Draw, Run
from bayesclust.structures.mixing import NAMES, Mixing, diagnose
from bayesclust.structures.people import Spreads, for_the_population
from bayesclust.structures.settings import Settings
from bayesclust.structures.tally import Tally


def by_chain(runs: Sequence[Run], name: str) -> np.ndarray:
    """A scalar of each `Draw`, as (n_chains, n_draws)."""
    return np.array([[getattr(draw, name) for draw in run.draws] for run in runs])


@dataclass(frozen=True, eq=False)
class Sample:
    data: Similarity
    settings: Settings
    runs: Sequence[Run]  # equally long
    interrupted: bool = False

    @cached_property
    def space(self) -> FeatureSpace:
        return self.settings.space(self.data)

    @cached_property
    def draws(self) -> list[Draw]:
        """Chain after chain."""
        return [draw for run in self.runs for draw in run.draws]

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.draws, len(self.runs), self.data.pairs.linked_sets, self.space)

    @cached_property
    def scalars(self) -> dict[str, np.ndarray]:
        """Each inferred scalar, as (n_chains, n_draws). σ is in the data's own units."""
        scalars = {
            "n_features": by_chain(self.runs, "n_features"),
            "constant": by_chain(self.runs, "constant"),
        }
        if self.settings.is_rho_free:
            scalars["rho"] = by_chain(self.runs, "rho")
        if self.settings.is_sigma_inferred:
            scalars["sigma"] = by_chain(self.runs, "sigma") * self.data.scale.width
        return scalars

    @cached_property
    def spreads(self) -> Spreads:
        if self.settings.is_plain or len(self.data.participants) < 2:
            return Spreads()
        return Spreads.of(self.data, self.draws, self.settings.is_rho_free)

    @cached_property
    def population(self) -> dict[str, np.ndarray]:
        """The `scalars`, for the population that the participants come from."""
        scalars = dict(self.scalars)
        scalars["constant"] = for_the_population(scalars["constant"], self.spreads.constant)
        if "rho" in scalars:
            scalars["rho"] = for_the_population(scalars["rho"], self.spreads.rho, most=1)
        return scalars

    @cached_property
    def log_joint(self) -> np.ndarray:
        """The log density of each draw and the data together, as (n_chains, n_draws)."""
        pairs = self.data.pairs
        log_normaliser = (pairs.log_weight_sum - pairs.n_observed * np.log(2 * np.pi)) / 2
        log_priors = [[self._log_prior(draw) for draw in run.draws] for run in self.runs]
        return by_chain(self.runs, "log_likelihood") + log_normaliser + np.array(log_priors)

    def _log_prior(self, draw: Draw) -> float:
        priors = self.settings.priors
        n_counts = self.space.most_features(self.settings.max_features) - self.space.n_kept + 1
        total = -np.log(n_counts) - self.space.cost(draw.members)
        total += log_half_normal(draw.weights, priors.weight_scale).sum()
        total += log_half_normal(draw.constant, priors.constant_scale)
        if draw.rho is None:  # the mixed model, in which each feature tosses a coin for its kind
            total -= draw.n_features * np.log(len(KINDS))
        elif self.settings.is_rho_free:
            total += log_beta(np.clip(draw.rho, 1e-16, 1 - 1e-16), *priors.rho)
        if priors.sigma_scale is not None:
            total += log_half_normal(draw.sigma, priors.sigma_scale / self.data.scale.width)
        return total

    @cached_property
    def mixing(self) -> Mixing:
        scalars = self.scalars | {"lp": self.log_joint}
        return Mixing(
            diagnostics=diagnose({name: scalars[name] for name in NAMES if name in scalars}),
            feature_gap=float(np.ptp(self.tally.by_chain, axis=1).max(initial=0)),
            swap_rates=np.array([run.swap_rates for run in self.runs]),
        )

    def residual_sd(self) -> float:
        """In the data's own units. A draw's weights are not the best, which makes up for N − p."""
        sigmas = by_chain(self.runs, "sigma")
        per_pair = by_chain(self.runs, "log_likelihood") / self.data.n_pairs
        mean_squares = -2 * sigmas**2 * (per_pair + np.log(sigmas))
        return float(np.sqrt(max(mean_squares.mean(), 0))) * self.data.scale.width

    def predict(self) -> np.ndarray:
        """The mean similarities on the unit scale, as (n_items, n_items) with a NaN diagonal."""
        total = np.zeros((self.data.n_items, self.data.n_items))
        for draw in self.draws:
            total += draw.predict()
        return total / len(self.draws)
