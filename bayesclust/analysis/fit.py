"""A set of features fitted to data: what users hold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.analysis.fit_notices import fit_notices
from bayesclust.analysis.labelled import Labelled
from bayesclust.analysis.summary import explained, summarise
from bayesclust.data.features import Features, renamed
from bayesclust.data.noise import on_unit_scale, resolve_sigma
from bayesclust.data.similarity import refuse_triplets
from bayesclust.data.sources import sources_of
from bayesclust.errors import InputError, Notice, notify
from bayesclust.model.answers import Answers
from bayesclust.model.individual import solution_of
from bayesclust.model.placement import place
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.results import SavableResult
from bayesclust.searching.record import Candidate


class Fit(Labelled, SavableResult):
    """Features, their least-squares weights and their scores. Made by `search` and `evaluate`.

    Weights, the constant, `sse` and `predict` are on the unit scale. `sigma` and `residual_sd`
    are in the data's own units. Two fits are equal when their data, features, model and σ are.

    For choices (triplets), weights and `predict` are in log odds. `sigma` and `constant` are None,
    `residual_sd` is NaN, `sse` is the deviance, and `vaf` the share of it that is explained.

    Attributes
    ----------
    data : Similarity
    model, likelihood : str
    features : DataFrame of bool, items × features
    weights : Series, by feature
    constant : float
    by : "participant", "group" or None
    individual_weights : DataFrame, and individual_constants : Series
        With `by`, a row for each participant or group, of which `weights` and `constant` are the
        means. Otherwise None.
    rho, asymmetry : float or None
        The fixed value or, when `rho_free` or `asymmetry_free` is true, the best-fitting one. None
        in a model that lacks it.
    kinds : list of str, or None
        In the mixed model, "common" or "distinctive" for each feature.
    sigma, unit_sigma : float
    vaf, sse, residual_sd : float
        The share of variance accounted for; the squared errors, each pair weighted by its number of
        ratings; and √(SSE / (N − p)).
    gcc, bic, structure_cost : float
        The criteria, where lower is better, and the price of choosing the members, which they omit.
    n_features, n_parameters : int
        The parameters are the weights that can vary, and any free ρ or λ that is identified.
    settings, n_starts, n_starts_at_best, interrupted
        The search's arguments (None if there was none), its starts at each ρ, how many reached the
        best score, and whether Ctrl-C cut it short.
    notices : tuple of str
        Each has a `code`.
    """

    def predict(self) -> pd.DataFrame:
        """Return each pair's fitted similarity: on the unit scale or, for choices, in log odds."""
        matrix = self.solution.rule.matrix(self.solution.members, self.solution.parameters)
        return pd.DataFrame(matrix, index=self.data.labels, columns=self.data.labels)

    def predict_proba(self, trials: Any) -> pd.DataFrame:
        """For a fit to choices, give the probability of each answer in these trials.

        Parameters
        ----------
        trials : triplets from `read`, or a DataFrame or list with three items in each row
            Rows are of the fit's own task, with any anchor first or in a column named so. In a fit
            by participant or group, a `participant` column picks whose weights are used. Without
            it, and for anyone new, they are the mean weights.

        Returns
        -------
        DataFrame
            A row for each trial, and a column for each item that may be picked, named as in
            `trials`: the probability that it is the odd one, or is the more like the anchor.
        """
        return Answers.of(self, trials, self.predict(), self.individual_weights).probabilities

    def log_loss(self, trials: Any = None) -> float:
        """Return the mean of −ln P(answer) over triplets from `read`, or over the fit's own."""
        trials = self.data if trials is None else trials
        return Answers.of(self, trials, self.predict(), self.individual_weights).log_loss

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        return (*self._sigma_notices, *fit_notices(self))

    def summary(self, posterior: Any = None, *, prob: float = 0.95) -> pd.DataFrame:
        """Tabulate the features, one to a row.

        Parameters
        ----------
        posterior : ArviZ data, optional
            The result of ``sample(fit)``. Adds each weight's `mean`, `sd`, `lower` and `upper`
            and, for per-participant data, `bootstrap_sd`, `bootstrap_lower` and `bootstrap_upper`.
            For a fit by participant or group these are of the population's mean, and `weight_sd`,
            the SD between participants, stands in place of the last three.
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
            feature that joins groups of items with no rated pair between them is doubtful too.
            After a search with `keep` or `candidates`, `origin` is "given", "chosen" or "found". A
            given feature has no members to pay for, and is doubtful if it does not lower the GCC.
        """
        return summarise(self, posterior, prob)

    @cached_property
    def explained(self) -> pd.DataFrame:
        """A row for each `origin` of features: `n_features`, `vaf_alone` and `vaf_added`.

        Those are the VAF of these features alone, and how much the fit's would fall without them.
        The weights are fitted again each time, and ρ too if the search chose it. Without a search,
        all the features are given.
        """
        return explained(self)

    def place(
        self, similarities: Any, *, random_seed: RandomSeed = 0, progressbar: bool = True
    ) -> pd.DataFrame:
        """Give the probability that each new item has each feature, if these features are right.

        Parameters
        ----------
        similarities : DataFrame or array of new items × known items, or the path of such a table
            In the units and the direction of the fit's own data. NaN marks a gap. Labelled columns
            may be in any order, and some may be absent. A Series is one item. Of a `Similarity`,
            the items that the fit lacks are placed. With ordered pairs, the new item comes first.
        random_seed, progressbar
            These matter only with over 14 features, where memberships are sampled.

        Returns
        -------
        DataFrame
            New items × features.
        """
        refuse_triplets(self.data, "place")
        check_pooled(self, "place")
        placement = place(self, similarities, resolve_seed(random_seed), progressbar)
        notify(*placement.notices)
        return placement.probabilities

    def refit(
        self,
        *,
        rho: float | str | None = None,
        sigma: float | str | None = None,
        asymmetry: float | str | None = None,
        by: str | None = None,
    ) -> "Fit":
        """Fit the same features, in the same order, under another σ, ρ or λ (or "free").

        `by` gives each "participant" or "group" its own weights. σ then means another thing, so
        unless it is given, it goes back to its default.
        """
        fit, own, data = self, self.solution, self.data
        if sigma is not None or by not in (None, self.by):
            sources = sources_of(data, self.by if by is None else by)
            value, notices = resolve_sigma(data, sigma, sources)
            unit_sigma = on_unit_scale(data, value)
            own = solution_of(data.pairs, sources, own.members, own.model, unit_sigma, own.space)
            own = own.with_best_shapes(locally=True)  # with a Gaussian, σ does not move them
            fit = replace(fit, solution=own, sigma=value, _sigma_notices=notices)
        if rho is not None or asymmetry is not None:
            fit = checked(fit, rho=rho, asymmetry=asymmetry)
        notify(*(notice for notice in fit.notices if notice not in self.notices))
        return fit

    def rename(self, names: Mapping[str, str] | Sequence[str]) -> "Fit":
        """Name the features, by a list in their order or by a dict from their present names.

        The names reach the tables, the plots, the saved file and the coordinates of `sample`.
        """
        return replace(self, names=renamed(self.names, names))

    def _alternative(self, found: Candidate) -> "Fit":
        model = self.solution.model._replace(rule=found.rule)
        solution = replace(self.solution, members=found.members, model=model).with_best_shapes()
        solution = solution.heaviest_first()
        names = solution.space.names(solution.members)
        return Fit(self.data, solution, names, self.sigma, self.record)

    @cached_property
    def runners_up(self) -> list["Fit"]:
        """The search's next best distinct structures, best first."""
        candidates = self.record.runners_up if self.record else ()
        return [*map(self._alternative, candidates)]

    @cached_property
    def best_by_rho(self) -> dict[float, "Fit"]:
        """The search's best fit at each ρ."""
        if not self.record:
            return {self.rho: self}
        return {found.rule.rho: self._alternative(found) for found in self.record.best_by_rho}

    @cached_property
    def best_by_size(self) -> dict[int, "Fit"]:
        """The search's best fit at each number of features that it visited."""
        if not self.record:
            return {self.n_features: self}
        fits = map(self._alternative, self.record.best_by_size)
        return {fit.n_features: fit for fit in fits}

    @property
    def profile(self) -> pd.DataFrame:
        """The best fit at each ρ: `gcc`, `bic`, `vaf`, `n_features`, and any `structure_cost`.

        `dropped_early` marks a ρ that fell behind and got less effort, so its row is only a bound.
        The mixed model has no ρ, and its one row is "mixed".
        """
        columns = ["gcc", "bic", "vaf", "n_features"]
        if self.settings and self.settings.structure_cost:
            columns.append("structure_cost")
        rows = [[getattr(fit, name) for name in columns] for fit in self.best_by_rho.values()]
        index = [self.model if rho is None else rho for rho in self.best_by_rho]
        table = pd.DataFrame(rows, columns=columns, index=pd.Index(index, name="rho"))
        dropped = self.record.dropped_early if self.record else ()
        return table.assign(dropped_early=table.index.isin(dropped))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Fit):
            return NotImplemented
        one, two = self.solution, other.solution
        return (
            (self.names, one.model, self.sigma) == (other.names, two.model, other.sigma)
            and np.array_equal(one.members, two.members)
            and self.data == other.data
            and self.by == other.by
            and (not self.by or self.fingerprint == other.fingerprint)
        )


def with_shapes(fit: Fit, **shapes: Any) -> Fit:
    return replace(fit, solution=fit.solution.with_shapes(**shapes))


def checked(fit: Fit, **shapes: Any) -> Fit:
    """`with_shapes`, but refuse features whose weights cannot be told apart."""
    solution = fit.solution.with_rule(fit.solution.rule.given(**shapes))
    features = Features(solution.members, tuple(fit.data.labels), fit.names)
    solution.rule.check_features(features, solution.regression.basis)
    return replace(fit, solution=solution.with_best_shapes())


def check_fit(fit: Any) -> None:
    if not isinstance(fit, Fit):
        raise InputError(f"Expected a Fit, from search or evaluate, not a {type(fit).__name__}.")


def check_pooled(fit: Any, what: str) -> None:
    """Refuse a fit by participant or group."""
    check_fit(fit)
    if fit.by:
        raise InputError(
            f"{what} is for fits to everyone's mean, and this one is by {fit.by}. For the same "
            "features on the mean, use evaluate(fit.data, fit.features, ...)."
        )
