"""A set of features fitted to data."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.noise import resolve_sigma
from bayesclust.data.similarity import Similarity, as_similarity
from bayesclust.errors import InputError, check_probability, notify
from bayesclust.models import contrast, criteria
from bayesclust.models.features import (
    Features,
    check_rank,
    check_sizes,
    default_names,
    identity,
    parse_features,
    renamed,
)
from bayesclust.models.least_squares import Regression, log_det_gram
from bayesclust.models.notices import fit_notices
from bayesclust.models.record import Candidate, SearchRecord, SearchSettings
from bayesclust.models.worth import gains_and_costs
from bayesclust.shown import Shown


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Shown):
    """Features, their least-squares weights and their scores. Made by `search` and `evaluate`.

    Weights, the constant, `sse` and `predict` are on the unit scale. `sigma` and `residual_sd`
    are in the data's own units. Two fits are equal when their data, features, ρ and σ are.

    Attributes
    ----------
    data : Similarity
    features : DataFrame of bool, items × features
    weights : Series, by feature
    constant : float
    rho : float
        The fixed value or, when `rho_free` is true, the best-fitting one.
    sigma, unit_sigma : float
    vaf, sse, residual_sd, gcc, bic : float
    notices : tuple of str
    """

    data: Similarity
    _members: np.ndarray
    _names: tuple[str, ...]
    rho: float
    sigma: float
    rho_free: bool = False
    _record: SearchRecord | None = None
    _sigma_notices: tuple[str, ...] = ()

    @classmethod
    def _from_candidate(
        cls, data: Similarity, candidate: Candidate, sigma: float, *, rho_free: bool
    ) -> "Fit":
        """Fit searched features, and put the heaviest first."""
        names = default_names(candidate.members.shape[1])
        fit = cls(data, candidate.members, names, candidate.rho, sigma)
        fit = fit._freed() if rho_free else fit
        return replace(
            fit, _members=fit._members[:, np.argsort(-fit._parameters[:-1], stable=True)]
        )

    def _freed(self) -> "Fit":
        return replace(self, rho=self._regression.best_rho(self.rho), rho_free=True)

    # Least squares

    @cached_property
    def _regression(self) -> Regression:
        weights = None if self.data._is_balanced else self.data._pair_weights()
        return Regression.from_matrix(self._members, self.data.values, weights)

    @cached_property
    def _solution(self) -> tuple[np.ndarray, float]:
        return self._regression.solve(self.rho)

    @property
    def _parameters(self) -> np.ndarray:
        return self._solution[0]

    @property
    def n_features(self) -> int:
        return len(self._names)

    @property
    def features(self) -> pd.DataFrame:
        items = pd.Index(self.data.labels, name="item")
        return pd.DataFrame(self._members.copy(), index=items, columns=self._feature_index)

    @property
    def _items(self) -> list[list[str]]:
        labels = np.array(self.data.labels, dtype=object)
        return [list(labels[inside]) for inside in self._members.T]

    @property
    def _feature_index(self) -> pd.Index:
        return pd.Index(self._names, name="feature", dtype=str)

    @property
    def weights(self) -> pd.Series:
        return pd.Series(self._parameters[:-1].copy(), index=self._feature_index, name="weight")

    @property
    def constant(self) -> float:
        return float(self._parameters[-1])

    @property
    def unit_sigma(self) -> float:
        return self.sigma / self.data.scale.width

    def predict(self) -> pd.DataFrame:
        """Return the fitted similarities on the unit scale, for missing pairs too."""
        matrix = contrast.predict(self._members, self._parameters, self.rho)
        return pd.DataFrame(matrix, index=self.data.labels, columns=self.data.labels)

    # Scores

    @property
    def sse(self) -> float:
        """The sum of squared errors, each pair weighted by its number of ratings."""
        return float(self._solution[1])

    @property
    def vaf(self) -> float:
        """The proportion of variance accounted for."""
        return 1 - self.sse / self.data._total_squares

    @property
    def _counts_rho(self) -> bool:
        return self.rho_free and self._regression.identifies_rho

    @property
    def _determines_rho(self) -> bool:
        return self._counts_rho and bool(self.weights.any())

    @property
    def n_parameters(self) -> int:
        """The weights, the constant, and ρ if it is free and the features identify it."""
        return self.n_features + 1 + self._counts_rho

    @property
    def residual_sd(self) -> float:
        """√(SSE / (N − p)), in the data's own units, so that it compares with `sigma`."""
        freedom = self.data.n_pairs - self.n_parameters
        return float(np.sqrt(self.sse / freedom)) * self.data.scale.width if freedom > 0 else np.nan

    @cached_property
    def _log_det(self) -> float:
        """ln det G, or what stands for it in the GCC when ρ is a parameter."""
        if self._counts_rho:
            return 2 * criteria.log_volume_with_free_rho(self._regression)
        return log_det_gram(self._regression.design(self.rho))

    def _terms(self, criterion: str) -> tuple[float, float, float]:
        """What the criterion charges for misfit, for the number of parameters, and for G."""
        prices = criteria.CRITERIA[criterion](self.data.n_pairs, self.unit_sigma)
        return prices.terms(self.sse, self.n_parameters, self._log_det)

    @property
    def gcc(self) -> float:
        """The Geometric Complexity Criterion, without any structure cost. Lower is better."""
        return sum(self._terms("gcc"))

    @property
    def bic(self) -> float:
        """The Bayesian Information Criterion, without any structure cost. Lower is better."""
        return sum(self._terms("bic"))

    @property
    def structure_cost(self) -> float:
        """−ln prior of the features, up to a constant: the price of choosing their members."""
        return criteria.structure_cost(self._members)

    @cached_property
    def _worth(self) -> pd.DataFrame:
        """What each feature gains and costs, with the residual SD in place of σ."""
        gain, cost = gains_and_costs(
            self._regression, self._members, self.rho, self.data.n_pairs, self.unit_sigma
        ).T
        worth = {"gain": gain, "cost": cost, "doubtful": gain < cost}
        return pd.DataFrame(worth, index=self._feature_index)

    @cached_property
    def notices(self) -> tuple[str, ...]:
        return self._sigma_notices + tuple(fit_notices(self))

    def summary(self, posterior: Any = None, *, prob: float = 0.95) -> pd.DataFrame:
        """Tabulate the features, one to a row.

        Parameters
        ----------
        posterior : ArviZ data, optional
            The result of ``sample(fit)``. Adds each weight's `mean`, `sd`, `lower` and `upper`
            and, for per-participant data, `bootstrap_sd`, `bootstrap_lower` and `bootstrap_upper`.
        prob : float, default 0.95
            The probability inside the equal-tailed interval.

        Returns
        -------
        DataFrame
            `items`, `size` and `weight`; `gain`, by how much the feature lowers the GCC when σ is
            the residual SD; `cost`, the price of choosing its members; and `doubtful`, true where
            the gain does not cover the cost, so that a search could have found as much in noise.
            Once a feature is found doubtful, the stronger ones are judged without it.
        """
        items = pd.Series(self._items, dtype=object)
        table = pd.DataFrame({"items": items, "size": self._members.sum(axis=0)})
        table = table.set_index(self._feature_index).join(self.weights)
        if posterior is not None:
            table = table.join(summarise_draws(self._weight_draws(posterior), prob))
        if (resampled := getattr(posterior, "bootstrap", None)) is not None:
            spread = summarise_draws(resampled["weight"].to_pandas(), prob).drop(columns="mean")
            table = table.join(spread.add_prefix("bootstrap_"))
        return table.join(self._worth)

    @cached_property
    def _fingerprint(self) -> str:
        """Stands for the data and the features' members, which a posterior must share."""
        values = np.nan_to_num(self.data.values).round(9) + 0.0  # no negative zeros
        return hashlib.sha256(values.tobytes() + self._members.tobytes()).hexdigest()[:16]

    def _weight_draws(self, posterior: Any) -> pd.DataFrame:
        group = getattr(posterior, "posterior", None)
        names = () if group is None or "weight" not in group else tuple(group["feature"].to_numpy())
        # Draws from PyMC itself have no fingerprint, and are known only by their names.
        if group is None or group.attrs.get("fingerprint", names) not in (
            self._fingerprint,
            self._names,
        ):
            raise InputError("posterior must be the result of sample for this fit's features.")
        draws = group["weight"].to_numpy().reshape(-1, len(names)) if len(names) else None
        return pd.DataFrame(draws, columns=self._feature_index, dtype=float)

    def refit(self, *, rho: float | str | None = None, sigma: float | str | None = None) -> "Fit":
        """Fit the same features, in the same order, under another ρ (or "free") or σ."""
        fit = self
        if sigma is not None:
            fit = replace(fit, sigma=resolve_sigma(self.data, sigma)[0], _sigma_notices=())
        if rho is not None:
            fit = fit._at_rho(rho)
        notify(*(notice for notice in fit.notices if notice not in self.notices))
        return fit

    def rename(self, names: Mapping[str, str] | Sequence[str]) -> "Fit":
        """Name the features, by a list in their order or by a dict from their present names.

        The names reach the tables, the plots, the saved file and the coordinates of `sample`.
        """
        return replace(self, _names=renamed(self._names, names))

    def _at_rho(self, rho: Any) -> "Fit":
        """Move to a fixed or a free ρ, if the features make a model there."""
        fixed = None if contrast.is_free(rho) else contrast.check_rho(rho)
        features = Features(self._members, tuple(self.data.labels), self._names)
        check_sizes(features, fixed)
        if fixed is not None:
            check_rank(features, self._regression.design(fixed), fixed)
            return replace(self, rho=fixed, rho_free=False)
        # Features are degenerate at a few values of ρ or at all, so try an unremarkable one.
        check_rank(features, self._regression.design(0.3679), None)
        return self._freed()

    def save(self, path: str | os.PathLike, *, overwrite: bool = False) -> None:
        """Write the data, the features and the search's record to one JSON file, for `load`."""
        from bayesclust.models.storage import save_fit

        save_fit(self, Path(path).expanduser(), overwrite)

    # What else the search found

    @property
    def settings(self) -> SearchSettings | None:
        """The arguments of the search that chose the features, seed included; None if none did."""
        return self._record.settings if self._record else None

    @property
    def n_starts(self) -> int:
        """How many independent starts the search made at each ρ."""
        return self._record.n_starts if self._record else 0

    @property
    def n_starts_at_best(self) -> int:
        """How many of the starts reached the best score. If few did, raise `effort`."""
        return self._record.n_starts_at_best if self._record else 0

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C cut the search short, so that this is only the best found by then."""
        return bool(self._record and self._record.interrupted)

    @property
    def _is_search_winner(self) -> bool:
        """False for a runner-up or a refit, of which the search's own report would be untrue."""
        if self._record is None:
            return False
        winner, settings = self._record.winner, self._record.settings
        same_rho = self.rho_free == self._searched_free and (
            self.rho_free or self.rho == winner.rho
        )
        return (
            same_rho
            and self.sigma == settings.sigma
            and identity(self._members) == identity(winner.members)
        )

    def _alternative(self, candidate: Candidate, rho_free: bool = False) -> "Fit":
        fit = self._from_candidate(self.data, candidate, self.sigma, rho_free=rho_free)
        return replace(fit, _record=self._record)

    @property
    def _searched_free(self) -> bool:
        return self.settings is not None and self.settings.rho == "free"

    @cached_property
    def runners_up(self) -> list["Fit"]:
        """The search's next best distinct structures, best first."""
        candidates = self._record.runners_up if self._record else ()
        return [self._alternative(candidate, self._searched_free) for candidate in candidates]

    @cached_property
    def best_by_rho(self) -> dict[float, "Fit"]:
        """The search's best fit at each ρ."""
        if not self._record:
            return {self.rho: self}
        return {found.rho: self._alternative(found) for found in self._record.best_by_rho}

    @cached_property
    def best_by_size(self) -> dict[int, "Fit"]:
        """The search's best fit at each number of features that it visited."""
        if not self._record:
            return {self.n_features: self}
        fits = (
            self._alternative(found, self._searched_free) for found in self._record.best_by_size
        )
        return {fit.n_features: fit for fit in fits}

    @property
    def profile(self) -> pd.DataFrame:
        """The `gcc`, `bic`, `vaf` and `n_features` of the best fit at each ρ."""
        columns = ["gcc", "bic", "vaf", "n_features"]
        rows = [[getattr(fit, name) for name in columns] for fit in self.best_by_rho.values()]
        return pd.DataFrame(rows, columns=columns, index=pd.Index(self.best_by_rho, name="rho"))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Fit):
            return NotImplemented
        return (
            (self._names, self.rho, self.rho_free, self.sigma)
            == (other._names, other.rho, other.rho_free, other.sigma)
            and np.array_equal(self._members, other._members)
            and self.data == other.data
        )


def summarise_draws(draws: pd.DataFrame, prob: float) -> pd.DataFrame:
    """Each column's mean, SD and equal-tailed interval."""
    prob = check_probability("prob", prob)
    lower, upper = draws.quantile((1 - prob) / 2), draws.quantile((1 + prob) / 2)
    return pd.DataFrame({"mean": draws.mean(), "sd": draws.std(), "lower": lower, "upper": upper})


def check_fit(fit: Any) -> None:
    if not isinstance(fit, Fit):
        raise InputError(f"Expected a Fit, from search or evaluate, not a {type(fit).__name__}.")


def evaluate(
    data: Any, features: Any, *, rho: float | str = 1, sigma: float | str | None = None
) -> Fit:
    """Fit and score features of your own.

    Parameters
    ----------
    data : Similarity, or a square array or DataFrame
    features : array or DataFrame of shape (n, m), or lists of labels, optionally named in a dict
        Their order is kept. Each holds 2 to n − 1 items, and none may be redundant.
    rho : float or "free", default 1
        1 counts only common features (additive clustering), and 0 only distinctive ones.
    sigma : float, "sem" or "sd", optional
        The SD of the noise, in the data's own units. See `search`.

    Examples
    --------
    >>> from bayesclust import datasets
    >>> grand = ["grandfather", "grandmother", "grandson", "granddaughter"]
    >>> fit = evaluate(datasets.kinship(), {"grand": grand}, rho=1, sigma=0.2)
    >>> fit.weights.round(2).to_dict()
    {'grand': 0.44}
    """
    data = as_similarity(data)
    members, _, names = parse_features(features, data.labels)
    value, notices = resolve_sigma(data, sigma)
    fit = Fit(data, members, names, 0.5, value, _sigma_notices=notices)._at_rho(rho)
    notify(*fit.notices)
    return fit
