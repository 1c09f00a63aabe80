"""The non-negative lasso over all subsets of the items, by column generation.

It minimises ½ SSE + Σ_k t_k ‖x_k‖ w_k over w ≥ 0. So a feature gets a weight only if its
standardised column agrees with the residuals by more than its *threshold* t_k. The problem is
convex, and its solution moves little when the data move little. The best structure under a
criterion can change altogether.

There are too many subsets to list. Each round solves the problem for the columns in hand, and then
climbs to subsets that exceed their thresholds. No step is random.
"""

from typing import NamedTuple

import numpy as np

from bayesclust.data.linkage import parts_by_set
from bayesclust.model.blending import Structure
from bayesclust.model.feature_spaces import FeatureSpace, Names
from bayesclust.model.members import as_members, canonical
from bayesclust.recurrence.compiled import climb, descend
from bayesclust.recurrence.network import Network
from bayesclust.recurrence.problem import Columns, Problem
from bayesclust.recurrence.tuning import TUNING, Effort


class Penalty(NamedTuple):
    space: FeatureSpace  # whose kept features pay nothing
    thresholds: np.ndarray  # (n_kinds, n_items + 1): by size, and infinite if it is not allowed
    noise: float  # the SD to which the tolerances refer

    def of(self, columns: Columns) -> np.ndarray:
        thresholds = self.thresholds[columns.kinds, columns.features.sum(axis=1)]
        if not self.space.kept:
            return thresholds
        is_kept = [bytes(feature) in self.space.kept for feature in columns.features]
        return np.where(is_kept, 0, thresholds)


class Lasso(NamedTuple):
    """The columns that have a weight."""

    problem: Problem
    columns: Columns
    gram: np.ndarray  # (n_columns, n_columns)
    moments: np.ndarray  # (n_columns,): each column times the values
    weights: np.ndarray  # (n_columns,)

    @classmethod
    def empty(cls, problem: Problem) -> "Lasso":
        columns = Columns.empty(problem.n_items)
        return cls(problem, columns, np.zeros((0, 0)), np.zeros(0), np.zeros(0))

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def residuals(self) -> np.ndarray:
        return self.problem.residuals(self.columns, self.weights)

    @property
    def residual_sd(self) -> float:
        """A lasso's degrees of freedom are its weights, however many columns it could choose."""
        freedom = max(self.problem.n_pairs - self.size - 1, 1)
        return float(np.sqrt(self.problem.squares(self.residuals) / freedom))

    def _take(self, chosen: np.ndarray) -> "Lasso":
        gram = self.gram[np.ix_(chosen, chosen)]
        columns = self.columns.take(chosen)
        return Lasso(self.problem, columns, gram, self.moments[chosen], self.weights[chosen])

    def with_columns(self, offered: Columns) -> "Lasso":
        """With those that are new, at a weight of zero."""
        problem = self.problem
        positions = self.columns.join(offered).distinct()
        new = offered.take(positions[self.size :] - self.size)
        if not len(new.kinds):
            return self
        columns = self.columns.join(new)
        products = problem.products(new, columns)
        gram = np.vstack([np.hstack([self.gram, products[:, : self.size].T]), products])
        moments = np.append(self.moments, problem.sums(new, problem.deviations))
        weights = np.append(self.weights, np.zeros(len(products)))
        varies = gram.diagonal() > 1e-9 * problem.n_pairs
        return Lasso(problem, columns, gram, moments, weights)._take(np.flatnonzero(varies))

    def solved(self, penalty: Penalty) -> "Lasso":
        """The best weights for the columns in hand."""
        weights = self.weights.copy()
        prices = penalty.of(self.columns) * np.sqrt(self.gram.diagonal())
        slopes = self.moments - self.gram @ weights - prices
        descend(self.gram, slopes, weights, TUNING.tolerance * penalty.noise**2)
        return self._replace(weights=weights)._take(np.flatnonzero(weights))

    def refitted(self, noise: float) -> "Lasso":
        """The same columns, without the penalty's shrinkage. Some may have no weight then."""
        weights = self.weights.copy()
        descend(self.gram, self.moments - self.gram @ weights, weights, TUNING.tolerance * noise**2)
        return self._replace(weights=weights)

    def structure(self) -> Structure:
        problem = self.problem
        weights = self.weights
        constant = problem.mean(problem.values - problem.effects(self.columns, weights))
        rule = problem.rule
        if rule.kind_names:
            rule = rule.at(kinds=tuple(rule.kind_names[kind] for kind in self.columns.kinds))
        return Structure(rule, self.columns.features.T, np.append(weights, constant))


def solve(
    start: Lasso, penalty: Penalty, effort: Effort = TUNING.lasso, seeds: Columns | None = None
) -> Lasso:
    """The first round also climbs from any `seeds`."""
    kept = _of_each_kind(start.problem, penalty.space.kept)
    lasso = start.with_columns(kept).solved(penalty)
    for _ in range(effort.n_rounds):
        proposals = _proposals(lasso, penalty, effort, seeds)
        if not len(proposals.kinds):
            break
        lasso = lasso.with_columns(kept.join(proposals)).solved(penalty)
        seeds = None
    return lasso


def _of_each_kind(problem: Problem, names: Names) -> Columns:
    features = as_members(names, problem.n_items).T
    n_kinds = len(problem.shares)
    return Columns(np.tile(features, (n_kinds, 1)), np.repeat(np.arange(n_kinds), len(features)))


def _proposals(lasso: Lasso, penalty: Penalty, effort: Effort, seeds: Columns | None) -> Columns:
    """The new columns that most exceed their thresholds."""
    problem = lasso.problem
    residuals = lasso.residuals
    if penalty.space.candidates:
        columns = _of_each_kind(problem, penalty.space.candidates)
        excesses = _excesses(problem, columns, residuals, penalty)
    else:
        starts = lasso.columns if seeds is None else lasso.columns.join(seeds)
        columns, excesses = _summits(problem, starts, residuals, penalty, effort)
    order = np.argsort(-excesses, stable=True)
    columns = columns.take(order[excesses[order] > TUNING.least_excess * penalty.noise])
    new = lasso.columns.join(columns).distinct()[lasso.size :] - lasso.size
    return columns.take(new[: effort.n_proposals])


def _excesses(
    problem: Problem, columns: Columns, residuals: np.ndarray, penalty: Penalty
) -> np.ndarray:
    norms = np.sqrt(problem.variances(columns).clip(1e-9 * problem.n_pairs))
    return problem.sums(columns, residuals) / norms - penalty.of(columns)


def _summits(
    problem: Problem, starts: Columns, residuals: np.ndarray, penalty: Penalty, effort: Effort
) -> tuple[Columns, np.ndarray]:
    """Where climbs from these features and from the residuals end, and their excesses."""
    partners = problem.network.partners
    weighted = problem.weights * residuals
    links = np.array([problem.weights.take(partners.pairs), weighted.take(partners.pairs)])
    seeds = _seeds(problem.network, weighted, effort.n_proposals)
    ones = np.ones(problem.n_items)
    as_first, as_second = problem.network.totals(weighted)

    summits = Columns.empty(problem.n_items)
    excesses = np.zeros(0)
    for kind, (alpha, beta) in enumerate(problem.shares):
        margins = np.array([0 * ones, *problem.degrees, -alpha * as_first - beta * as_second, ones])
        features = np.vstack([starts.features[starts.kinds == kind], seeds])
        features = np.ascontiguousarray(features)
        thresholds = penalty.thresholds[kind]
        reached = climb(
            *partners[:2], links, margins, alpha, beta, thresholds, features, effort.is_hasty
        )
        if alpha == beta == 0.5:
            features = canonical(features.T).T
        summits = summits.join(Columns(features, np.full(len(features), kind)))
        excesses = np.append(excesses, reached)

    if problem.sets.any():  # no data say that the parts of a feature in two sets belong together
        is_whole = np.zeros(len(excesses), dtype=bool)
        parts, whole = parts_by_set(summits.features.T, problem.sets, is_whole)
        summits = Columns(np.ascontiguousarray(parts.T), summits.kinds[whole])
        excesses = _excesses(problem, summits, residuals, penalty)
    return summits, excesses


def _seeds(network: Network, weighted: np.ndarray, count: int) -> np.ndarray:
    """For each of the items fitted worst: it and its best partner, and it and all its good ones."""
    misfits = np.add(*network.totals(weighted.clip(0) ** 2))
    items = np.argsort(-misfits, stable=True)[:count]
    starts, partners, pairs = network.partners
    counts = np.diff(starts)[items]
    rows = np.repeat(np.arange(len(items)), counts)
    entries = np.arange(len(rows)) + (starts[items + 1] - counts.cumsum())[rows]
    places = rows * network.n_items + partners[entries]
    links = np.bincount(places, weighted[pairs[entries]], len(items) * network.n_items)
    links = links.reshape(len(items), network.n_items)
    is_itself = items[:, None] == np.arange(network.n_items)
    best = np.where(is_itself, -np.inf, links).argmax(axis=1)
    is_best = best[:, None] == np.arange(network.n_items)
    return np.vstack([is_itself | is_best, is_itself | (links > 0)])
