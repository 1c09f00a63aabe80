"""A `Solution` with its data's labels and units: the attributes of a `Fit`."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.linkage import are_joins
from bayesclust.data.similarity import Similarity, ratings_digest
from bayesclust.errors import Notice
from bayesclust.model.feature_spaces import FOUND
from bayesclust.model.gains import gains_and_costs
from bayesclust.model.solution import Solution
from bayesclust.searching.record import SearchRecord, SearchSettings


@dataclass(frozen=True, eq=False, repr=False)
class Labelled:
    data: Similarity
    solution: Solution
    names: tuple[str, ...]
    sigma: Any  # None for choices
    record: SearchRecord | None = None
    _sigma_notices: tuple[Notice, ...] = ()

    model = property(attrgetter("solution.rule.name"))
    likelihood = property(attrgetter("solution.model.likelihood.name"))
    by = property(attrgetter("solution.by"))
    rho = property(attrgetter("solution.rule.rho"))
    asymmetry = property(attrgetter("solution.rule.asymmetry"))
    n_features = property(attrgetter("solution.n_features"))
    n_parameters = property(attrgetter("solution.n_parameters"))
    sse = property(attrgetter("solution.sse"))
    structure_cost = property(attrgetter("solution.structure_cost"))

    @property
    def of_choices(self) -> bool:
        return self.sigma is None

    @property
    def unit_sigma(self) -> Any:
        return None if self.of_choices else self.solution.sigma

    @property
    def rho_free(self) -> bool:
        return "rho" in self.solution.rule.free

    @property
    def asymmetry_free(self) -> bool:
        return "asymmetry" in self.solution.rule.free

    @property
    def kinds(self) -> list[str] | None:
        return None if (kinds := self.solution.rule.kinds) is None else list(kinds)

    @property
    def weights(self) -> pd.Series:
        index = pd.Index(self.names, name="feature", dtype=str)
        return pd.Series(self.solution.weights.copy(), index, name="weight")

    @property
    def features(self) -> pd.DataFrame:
        items = pd.Index(self.data.labels, name="item")
        return pd.DataFrame(self.solution.members.copy(), items, self.weights.index)

    @property
    def constant(self) -> Any:
        return None if self.of_choices else float(self.solution.parameters[-1])

    @property
    def _own_parameters(self) -> pd.DataFrame:
        own: Any = self.solution
        return pd.DataFrame(
            own.own_parameters.copy(), pd.Index(own.observations.names, name=own.by)
        )

    @property
    def individual_weights(self) -> pd.DataFrame | None:
        if not self.by:
            return None
        return self._own_parameters.iloc[:, :-1].set_axis(self.weights.index, axis=1)

    @property
    def individual_constants(self) -> pd.Series | None:
        if not self.by or self.of_choices:
            return None
        return self._own_parameters.iloc[:, -1].rename("constant")

    @property
    def vaf(self) -> float:
        return 1 - self.sse / self.solution.observations.total_squares

    @property
    def residual_sd(self) -> float:
        return self.solution.residual_sd * self.data.scale.width

    @property
    def gcc(self) -> float:
        return sum(self.solution.terms("gcc"))

    @property
    def bic(self) -> float:
        return sum(self.solution.terms("bic"))

    @property
    def settings(self) -> SearchSettings | None:
        return self.record.settings if self.record else None

    @property
    def n_starts(self) -> int:
        return self.record.n_starts if self.record else 0

    @property
    def n_starts_at_best(self) -> int:
        return self.record.n_starts_at_best if self.record else 0

    @property
    def interrupted(self) -> bool:
        return bool(self.record and self.record.interrupted)

    @cached_property
    def fingerprint(self) -> str:
        """Stands for the data, the model and the features, which a posterior must share."""
        means = np.nan_to_num(self.data.values).round(9) + 0.0  # no negative zeros
        arrays = means.tobytes() + ratings_digest(self.data) + self.solution.members.tobytes()
        model = f"{self.model}{self.kinds}{self.likelihood}"
        if self.by:  # then it matters who is who, and in which group
            people = self.data.participants, self.data.groups
            own = self.solution.observations
            arrays += (own.wins if self.of_choices else own.values.round(9)).tobytes()
            arrays += repr(people).encode()
        return hashlib.sha256(arrays + model.encode()).hexdigest()[:16]

    @cached_property
    def _joins(self) -> np.ndarray:
        if not (pairs := self.data.pairs).n_missing:
            return np.zeros(self.n_features, dtype=bool)
        joins = are_joins(self.solution.members, pairs.counts, pairs.linked_sets)
        return joins & (self.solution.origins == FOUND)

    @cached_property
    def _worth(self) -> pd.DataFrame:
        gain, cost = gains_and_costs(self.solution).T
        joins = self._joins & bool(self.record)
        worth = {"gain": gain, "cost": cost, "doubtful": (gain < cost) | joins}
        return pd.DataFrame(worth, index=self.weights.index)


def won_its_search(fit: Labelled) -> bool:
    """False for a runner-up or a refit, of which the search's own report would be untrue."""
    if fit.record is None:
        return False
    winner, rule = fit.record.winner, fit.solution.rule
    return (
        all(rule.describe(shape) == winner.rule.describe(shape) for shape in rule.shapes)
        and (fit.sigma, fit.by) == (fit.record.sigma, fit.record.settings.by)
        and rule.identity(fit.solution.members) == winner.identity
    )


def was_selected(fit: Labelled) -> bool:
    """Whether the data had a say in which features these are."""
    return bool(fit.settings) and fit.n_features > fit.solution.space.n_kept


def has_own_sigma(fit: Labelled) -> bool:
    """Whether σ was found with these features."""
    return bool(fit.settings and fit.settings.sigma == "auto" and won_its_search(fit))


def reached_max_features(fit: Labelled) -> bool:
    """Whether it was the limit, and not the criterion, that ended the search."""
    settings = fit.settings
    if settings is None or settings.n_features is not None:
        return False
    return fit.n_features == settings.max_features
