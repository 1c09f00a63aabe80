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

from bayesclust.data.linkage import spans_sets
from bayesclust.data.noise import resolve_sigma
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, notify
from bayesclust.models import criteria
from bayesclust.models.features import Features, default_names, renamed
from bayesclust.models.least_squares import Regression
from bayesclust.models.notices import fit_notices
from bayesclust.models.record import Candidate, SearchRecord, SearchSettings
from bayesclust.models.rules.base import Rule
from bayesclust.models.summary import summarise
from bayesclust.models.worth import gains_and_costs
from bayesclust.shown import Shown


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Shown):
    """Features, their least-squares weights and their scores. Made by `search` and `evaluate`.

    Weights, the constant, `sse` and `predict` are on the unit scale. `sigma` and `residual_sd`
    are in the data's own units. Two fits are equal when their data, features, model and σ are.

    Attributes
    ----------
    data : Similarity
    model : str
    features : DataFrame of bool, items × features
    weights : Series, by feature
    constant : float
    rho, asymmetry : float or None
        The fixed value or, when `rho_free` or `asymmetry_free` is true, the best-fitting one. None
        in a model that lacks it.
    kinds : list of str, or None
        In the mixed model, "common" or "distinctive" for each feature.
    sigma, unit_sigma : float
    vaf, sse, residual_sd, gcc, bic : float
    notices : tuple of str
    """

    data: Similarity
    _members: np.ndarray
    _names: tuple[str, ...]
    _rule: Rule
    sigma: float
    _record: SearchRecord | None = None
    _sigma_notices: tuple[str, ...] = ()

    @classmethod
    def _from_candidate(cls, data: Similarity, candidate: Candidate, sigma: float) -> "Fit":
        """Fit searched features, and put the heaviest first."""
        names = default_names(candidate.members.shape[1])
        fit = cls(data, candidate.members, names, candidate.rule, sigma)._tuned()
        order = np.argsort(-fit._parameters[:-1], stable=True)
        return replace(fit, _members=fit._members[:, order], _rule=fit._rule.keep(order))

    def _under(self, rule: Rule) -> "Fit":
        """The same model at other shapes, which needs no new pass over the pairs."""
        fit = replace(self, _rule=rule)
        vars(fit)["_regression"] = self._regression
        return fit

    def _given(self, **shapes: Any) -> "Fit":
        """Fix or free shapes unchecked: degenerate features have no GCC, but do have evidence."""
        return self._under(self._rule.given(**shapes))._tuned()

    def _tuned(self) -> "Fit":
        return self._under(self._rule.tuned(self._regression))

    def _checked(self) -> "Fit":
        features = Features(self._members, tuple(self.data.labels), self._names)
        self._rule.check_features(features, self._regression.basis)
        return self._tuned()

    # The model

    @property
    def model(self) -> str:
        return self._rule.name

    @property
    def rho(self) -> Any:
        return self._rule.rho

    @property
    def rho_free(self) -> bool:
        return "rho" in self._rule.free

    @property
    def asymmetry(self) -> Any:
        return self._rule.asymmetry

    @property
    def asymmetry_free(self) -> bool:
        return "asymmetry" in self._rule.free

    @property
    def kinds(self) -> list[str] | None:
        return None if self._rule.kinds is None else list(self._rule.kinds)

    # Least squares

    @cached_property
    def _regression(self) -> Regression:
        return self._rule.regress(self._members, self.data)

    @cached_property
    def _solution(self) -> tuple[np.ndarray, float]:
        return self._rule.solve(self._regression)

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
        matrix = self._rule.matrix(self._members, self._parameters)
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

    @cached_property
    def _counted(self) -> tuple[str, ...]:
        """The free shapes that the features identify."""
        return self._rule.identified(self._regression.basis)

    def _determines(self, shape: str) -> bool:
        return shape in self._counted and bool(self.weights.any())

    @property
    def n_parameters(self) -> int:
        """The weights that can vary, and any free ρ or λ that the features identify."""
        return self._rule.tangent(self.n_features).shape[1] + len(self._counted)

    @property
    def residual_sd(self) -> float:
        """√(SSE / (N − p)), in the data's own units, so that it compares with `sigma`."""
        freedom = self.data.n_pairs - self.n_parameters
        return float(np.sqrt(self.sse / freedom)) * self.data.scale.width if freedom > 0 else np.nan

    @cached_property
    def _log_det(self) -> float:
        """ln det G, or what stands for it in the GCC where the model is not linear."""
        return 2 * float(self._rule.log_volume(self._regression.basis, self._counted))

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
        return self._rule.structure_cost(self._members)

    @cached_property
    def _worth(self) -> pd.DataFrame:
        """What each feature gains and costs, with the residual SD in place of σ."""
        gain, cost = gains_and_costs(
            self._rule, self._regression, self._members, self.data.n_pairs, self.unit_sigma
        ).T
        joins = spans_sets(self._members, self.data._linked_sets) & (self._record is not None)
        worth = {"gain": gain, "cost": cost, "doubtful": (gain < cost) | joins}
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
            `items`, `size`, `kind` in the mixed model, and `weight`; `gain`, by how much the
            feature lowers the GCC when σ is the residual SD;
            `cost`, the price of choosing its members; and `doubtful`, true where
            the gain does not cover the cost, so that a search could have found as much in noise.
            Once a feature is found doubtful, the stronger ones are judged without it. A searched
            feature that joins sets of items with no rated pair between them is doubtful too.
        """
        return summarise(self, posterior, prob)

    @cached_property
    def _fingerprint(self) -> str:
        """Stands for the data, the model and the features, which a posterior must share."""
        values = np.nan_to_num(self.data.values).round(9) + 0.0  # no negative zeros
        model = f"{self.model}{self.kinds}".encode()
        return hashlib.sha256(values.tobytes() + self._members.tobytes() + model).hexdigest()[:16]

    def refit(
        self,
        *,
        rho: float | str | None = None,
        sigma: float | str | None = None,
        asymmetry: float | str | None = None,
    ) -> "Fit":
        """Fit the same features, in the same order, under another σ, ρ or λ (or "free")."""
        fit = self
        if sigma is not None:
            fit = replace(fit, sigma=resolve_sigma(self.data, sigma)[0], _sigma_notices=())
        if rho is not None or asymmetry is not None:
            fit = fit._under(self._rule.given(rho=rho, asymmetry=asymmetry))._checked()
        notify(*(notice for notice in fit.notices if notice not in self.notices))
        return fit

    def rename(self, names: Mapping[str, str] | Sequence[str]) -> "Fit":
        """Name the features, by a list in their order or by a dict from their present names.

        The names reach the tables, the plots, the saved file and the coordinates of `sample`.
        """
        return replace(self, _names=renamed(self._names, names))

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
        winner, rule = self._record.winner, self._rule
        return (
            all(rule.describe(shape) == winner.rule.describe(shape) for shape in rule.shapes)
            and self.sigma == self._record.settings.sigma
            and rule.identity(self._members) == winner.identity
        )

    def _alternative(self, candidate: Candidate) -> "Fit":
        return replace(self._from_candidate(self.data, candidate, self.sigma), _record=self._record)

    @cached_property
    def runners_up(self) -> list["Fit"]:
        """The search's next best distinct structures, best first."""
        candidates = self._record.runners_up if self._record else ()
        return [*map(self._alternative, candidates)]

    @cached_property
    def best_by_rho(self) -> dict[float, "Fit"]:
        """The search's best fit at each ρ."""
        if not self._record:
            return {self.rho: self}
        return {found.rule.rho: self._alternative(found) for found in self._record.best_by_rho}

    @cached_property
    def best_by_size(self) -> dict[int, "Fit"]:
        """The search's best fit at each number of features that it visited."""
        if not self._record:
            return {self.n_features: self}
        fits = map(self._alternative, self._record.best_by_size)
        return {fit.n_features: fit for fit in fits}

    @property
    def profile(self) -> pd.DataFrame:
        """The best fit at each ρ: `gcc`, `bic`, `vaf`, `n_features`, and any `structure_cost`."""
        columns = ["gcc", "bic", "vaf", "n_features"]
        if self.settings and self.settings.structure_cost:
            columns.append("structure_cost")
        rows = [[getattr(fit, name) for name in columns] for fit in self.best_by_rho.values()]
        return pd.DataFrame(rows, columns=columns, index=pd.Index(self.best_by_rho, name="rho"))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Fit):
            return NotImplemented
        return (
            (self._names, self._rule, self.sigma) == (other._names, other._rule, other.sigma)
            and np.array_equal(self._members, other._members)
            and self.data == other.data
        )


def check_fit(fit: Any) -> None:
    if not isinstance(fit, Fit):
        raise InputError(f"Expected a Fit, from search or evaluate, not a {type(fit).__name__}.")
