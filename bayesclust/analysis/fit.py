"""A set of features fitted to data: what users hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike

import pandas as pd
from numpy.typing import ArrayLike

from bayesclust.analysis.fit_notices import fit_notices
from bayesclust.analysis.placing import place_items
from bayesclust.analysis.summary import explained, gains_table, profile_table, summarise
from bayesclust.data.features import Features, renamed
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, Notice, notify
from bayesclust.model.answers import Answers, task_of
from bayesclust.model.bayesian import Model
from bayesclust.model.fingerprints import fingerprint
from bayesclust.model.identification import check_features
from bayesclust.model.noise import on_unit_scale, sigma_for
from bayesclust.model.priors.settings import Priors, as_priors
from bayesclust.model.rules.options import set_shapes
from bayesclust.model.solution import Solution
from bayesclust.model.sources import check_by
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.reading.new_trials import TrialsLike, parse_trials
from bayesclust.results import InferenceData, SavableResult
from bayesclust.searching.record import Candidate, SearchRecord
from bayesclust.searching.settings import SearchSettings


@dataclass(frozen=True, eq=False, repr=False)
class Fit(SavableResult):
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
    is_plain : bool
        True if you stated σ. The posterior and the evidence then take the pairs to be independent,
        with that noise. Otherwise they allow for the people and for what the features miss.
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

    data: Similarity
    solution: Solution  # the engine's own view, as arrays on the unit scale
    names: tuple[str, ...]
    sigma: float | None
    record: SearchRecord | None = None
    sigma_notices: tuple[Notice, ...] = ()
    is_plain: bool = False

    # The model

    @property
    def model(self) -> str:
        return self.solution.rule.name

    @property
    def likelihood(self) -> str:
        return self.solution.family.name

    @property
    def by(self) -> str | None:
        return self.solution.observations.by

    @property
    def rho(self) -> float | None:
        return self.solution.rule.rho

    @property
    def asymmetry(self) -> float | None:
        return self.solution.rule.asymmetry

    @property
    def rho_free(self) -> bool:
        return "rho" in self.solution.rule.free

    @property
    def asymmetry_free(self) -> bool:
        return "asymmetry" in self.solution.rule.free

    @property
    def unit_sigma(self) -> float | None:
        return None if self.sigma is None else self.solution.sigma

    @cached_property
    def fingerprint(self) -> str:
        """Stands for the data, the model and the features, which a posterior must share."""
        return fingerprint(self.data, self.solution)

    # The features and their weights

    @property
    def n_features(self) -> int:
        return self.solution.n_features

    @property
    def features(self) -> pd.DataFrame:
        items = pd.Index(self.data.labels, name="item")
        return pd.DataFrame(self.solution.members.copy(), items, self.weights.index)

    @property
    def kinds(self) -> list[str] | None:
        kinds = self.solution.rule.kinds
        return None if kinds is None else list(kinds)

    @property
    def weights(self) -> pd.Series:
        index = pd.Index(self.names, name="feature", dtype=str)
        return pd.Series(self.solution.weights.copy(), index, name="weight")

    @property
    def constant(self) -> float | None:
        return float(self.solution.parameters[-1]) if self.solution.family.has_constant else None

    @property
    def individual_weights(self) -> pd.DataFrame | None:
        return self.solution.weights_by_source(self.weights.index)

    @property
    def individual_constants(self) -> pd.Series | None:
        return self.solution.constants_by_source()

    # The scores

    @property
    def n_parameters(self) -> int:
        return self.solution.n_parameters

    @property
    def sse(self) -> float:
        return self.solution.deviance

    @property
    def vaf(self) -> float:
        return self.solution.explained_share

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
    def structure_cost(self) -> float:
        return self.solution.structure_cost

    @cached_property
    def gains(self) -> pd.DataFrame:
        """The columns `gain`, `cost` and `doubtful` of `summary`."""
        return gains_table(self)

    # The search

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

    def _alternative(self, found: Candidate) -> "Fit":
        solution = replace(self.solution, rule=found.rule, members=found.members, start=None)
        solution = solution.with_best_shapes().heaviest_first()
        names = solution.space.names(solution.members)
        return Fit(self.data, solution, names, self.sigma, self.record, is_plain=self.is_plain)

    @cached_property
    def runners_up(self) -> list["Fit"]:
        """The search's next best distinct structures, best first."""
        candidates = self.record.runners_up if self.record else ()
        return [*map(self._alternative, candidates)]

    @cached_property
    def best_by_rho(self) -> dict[float | None, "Fit"]:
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
        return profile_table(self)

    # What can be done with it

    def predict(self) -> pd.DataFrame:
        """Return each pair's fitted similarity: on the unit scale or, for choices, in log odds."""
        matrix = self.solution.rule.matrix(self.solution.members, self.solution.parameters)
        return pd.DataFrame(matrix, index=self.data.labels, columns=self.data.labels)

    def predict_proba(self, trials: TrialsLike) -> pd.DataFrame:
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
        return self._answers(trials).probabilities

    def log_loss(self, trials: Similarity | None = None) -> float:
        """Return the mean of −ln P(answer) over triplets from `read`, or over the fit's own."""
        return self._answers(self.data if trials is None else trials).log_loss

    def _answers(self, trials: object) -> Answers:
        return answers_to(self, trials, self.predict(), [self.individual_weights])

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        return (*self.sigma_notices, *fit_notices(self))

    def summary(
        self, posterior: InferenceData | None = None, *, prob: float = 0.95
    ) -> pd.DataFrame:
        """Tabulate the features, one to a row.

        Parameters
        ----------
        posterior : ArviZ data, optional
            The result of ``sample(fit)``. Adds each weight's `mean`, `sd`, `lower` and `upper`.
            A fit by participant or group also gets `weight_sd`, the SD between participants. A
            posterior with `resamples` adds `bootstrap_sd`, `bootstrap_lower` and `bootstrap_upper`.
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
        self,
        similarities: ArrayLike | Similarity | PathLike[str],
        *,
        random_seed: RandomSeed = 0,
        progressbar: bool = True,
    ) -> pd.DataFrame:
        """Give the probability that each new item has each feature, if these features are right.

        A fit by participant or group places them by the weights that fit everyone together.

        Parameters
        ----------
        similarities : DataFrame or array of new items × known items, or the path of such a table
            In the units and the direction of the fit's own data. NaN marks a gap. Fit columns
            may be in any order, and some may be absent. A Series is one item. Of a `Similarity`,
            the items that the fit lacks are placed. With ordered pairs, the new item comes first.
            For a fit to choices, give triplets that show each new item with two known ones.
        random_seed, progressbar
            These matter only with over 14 features, where memberships are sampled.

        Returns
        -------
        DataFrame
            New items × features.
        """
        placement = place_items(self, similarities, resolve_seed(random_seed), progressbar)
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
        fit = self
        if sigma is not None or by not in (None, self.by):
            family = self.solution.family
            observations = family.observe(
                self.data, check_by(by or self.by, self.data, self.solution.rule)
            )
            value, notices = sigma_for(family, self.data, sigma, observations)
            solution = replace(
                self.solution,
                observations=observations,
                sigma=on_unit_scale(self.data, value),
                start=None,
            )
            solution = solution.with_best_shapes(locally=True)
            is_plain = sigma is not None
            fit = replace(
                fit, solution=solution, sigma=value, sigma_notices=notices, is_plain=is_plain
            )
        if rho is not None or asymmetry is not None:
            fit = checked(fit, rho=rho, asymmetry=asymmetry)
        notify(*(notice for notice in fit.notices if notice not in self.notices))
        return fit

    def rename(self, names: Mapping[str, str] | Sequence[str]) -> "Fit":
        """Name the features, by a list in their order or by a dict from their present names.

        The names reach the tables, the plots, the saved file and the coordinates of `sample`.
        """
        return replace(self, names=renamed(self.names, names))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Fit):
            return NotImplemented
        return (
            (self.names, self.sigma, self.by) == (other.names, other.sigma, other.by)
            and self.is_plain == other.is_plain
            and self.solution.rule == other.solution.rule
            and self.data == other.data
            and self.fingerprint == other.fingerprint
        )


def with_shapes(fit: Fit, **shapes: float | str | None) -> Fit:
    return replace(fit, solution=fit.solution.with_shapes(**shapes))


def checked(fit: Fit, **shapes: float | str | None) -> Fit:
    """`with_shapes`, but refuse features whose weights cannot be told apart."""
    solution = fit.solution.with_rule(set_shapes(fit.solution.rule, **shapes))
    features = Features(solution.members, tuple(fit.data.labels), fit.names)
    check_features(solution.rule, features, solution.solver.basis, solution.family.has_constant)
    return replace(fit, solution=solution.with_best_shapes())


def check_fit(fit: object) -> None:
    if not isinstance(fit, Fit):
        raise InputError(f"Expected a Fit, from search or evaluate, not a {type(fit).__name__}.")


def model_of(fit: Fit, priors: Priors | None = None) -> Model:
    """The fit's features under priors."""
    check_fit(fit)
    return Model.of(fit.data, fit.solution, fit.names, as_priors(priors), fit.is_plain)


def answers_to(
    fit: Fit, trials: object, everyone: pd.DataFrame, tables: Sequence[pd.DataFrame | None]
) -> Answers:
    """Under everyone's similarities, or the weights in any tables by participant or group."""
    new = parse_trials(trials, fit.data.labels, task_of(fit.data))
    present = [table for table in tables if table is not None]
    return Answers.of(new, fit.solution, fit.data.groups, everyone.to_numpy(), present)
