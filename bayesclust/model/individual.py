"""INDCLUS: one set of features, with non-negative weights and a constant for each source.

The SSE and the criteria's other terms add over the sources. A free ρ is shared by all.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import minimize_scalar

from bayesclust.data.pairs import Pairs
from bayesclust.data.sources import Sources
from bayesclust.data.trials import Trials
from bayesclust.errors import InputError
from bayesclust.model.basis import Basis
from bayesclust.model.choices import ChoiceSolution
from bayesclust.model.feature_spaces import ANY_SUBSETS, FeatureSpace
from bayesclust.model.least_squares import Regression, log_det_gram, non_negative_fit
from bayesclust.model.model import Model
from bayesclust.model.solution import Solution
from bayesclust.model.tuning import TUNING


class Regressions(NamedTuple):
    """A compressed regression for each source."""

    basis: Basis  # of everyone together, which decides whether the features are degenerate
    bases: Basis  # with a leading axis, for the distinct designs
    targets: np.ndarray
    floor: float

    @classmethod
    def of(cls, members: np.ndarray, sources: Sources) -> Self:
        rows = Basis.of(*(members[at] for at in sources.pooled.indices()))
        columns = np.hstack([rows.shared, (rows.first + rows.second) / 2])
        weights, grams = sources.weights(), []
        for own in (sources.slices[first] for first in sources.designs[0]):
            judged = columns[sources.pair[own]]
            grams.append((judged.T * weights[own]) @ judged)
        moments = sources.as_matrix(weights * sources.values) @ columns
        variances, axes = np.linalg.eigh(grams)
        roots = np.sqrt(np.where(variances > 1e-13 * variances[:, -1:], variances, 0))
        design = sources.designs[1]
        targets = np.einsum("sij,si->sj", axes[design], moments)
        targets /= np.where(roots > 0, roots, np.inf)[design]
        floor = weights @ sources.values**2 - np.vdot(targets, targets)
        bases = Basis.split(roots[..., None] * axes.mT, ordered=False)
        return cls(Regression.compressed(members, sources.pooled).basis, bases, targets, floor)

    def keep(self, features: Any) -> Self:
        return self._replace(basis=self.basis.keep(features), bases=self.bases.keep(features))


@dataclass(frozen=True, eq=False)
class IndividualSolution(Solution):
    """Its `parameters` are the means of the sources' own."""

    sources: Sources

    @property
    def observations(self) -> Sources:
        return self.sources

    @property
    def by(self) -> str:
        return self.sources.by

    @cached_property
    def regression(self) -> Any:
        return Regressions.of(self.members, self.sources)

    def _solve(self, rule: Any) -> tuple[np.ndarray, float]:
        designs, targets = rule.design(self.regression.bases), self.regression.targets
        own = (designs[at] for at in self.sources.designs[1])
        parameters, errors = zip(*map(non_negative_fit, own, targets), strict=True)
        return np.array(parameters), max(float(sum(errors) + self.regression.floor), 0.0)

    @cached_property
    def _best_fit(self) -> tuple[np.ndarray, float]:
        return self._solve(self.rule)

    def _spectra(self, rule: Any) -> tuple[np.ndarray, np.ndarray]:
        """The eigenvalues of each design's G, with 0 for negligible ones, and its eigenvectors."""
        designs = rule.design(self.regression.bases)
        values, vectors = np.linalg.eigh(designs.mT @ designs)
        return values * (values > TUNING.rank_tolerance * values[:, -1:]), vectors

    @cached_property
    def own_parameters(self) -> np.ndarray:
        """A row for each source, with NaN where its pairs leave a parameter undetermined."""
        values, vectors = self._spectra(self.rule)
        is_loose = (vectors**2 * (values == 0)[:, None]).sum(axis=2) > 1e-8
        return np.where(is_loose[self.sources.designs[1]], np.nan, self._best_fit[0])

    @cached_property
    def parameters(self) -> np.ndarray:
        is_known = ~np.isnan(self.own_parameters)
        return self._best_fit[0].mean(axis=0, where=is_known | ~is_known.any(axis=0))

    @property
    def sse(self) -> float:
        return self._best_fit[1]

    def scale(self, freedom: int) -> float:
        return float(np.sqrt(self.sse / freedom))

    def misfit(self, sigma: float) -> float:
        return self.sse / (2 * sigma**2)

    @property
    def n_parameters(self) -> int:
        return len(self.sources.names) * (self.n_features + 1) + len(self.identified)

    def with_best_shapes(self, *, locally: bool = False) -> Self:
        if not self.rule.free:
            return self

        def sse(rho: float) -> float:
            return self._solve(self.rule.at(rho=rho))[1]

        rho, step = self.rule.rho, TUNING.rho_step
        if not locally:
            rho = min(np.linspace(0, 1, round(1 / step) + 1), key=sse)
        while True:  # move the bracket on until the least lies inside it
            low, high = max(rho - step, 0), min(rho + step, 1)
            rho = minimize_scalar(sse, bounds=(low, high), options={"xatol": 1e-6}).x
            if (end := min(low, high, key=lambda end: abs(end - rho))) in (0, 1):
                rho = min(end, rho, key=sse)
            if end in (0, 1) or abs(end - rho) > 1e-4 or sse(end) > self.sse * (1 - 1e-9):
                break
        is_better = sse(rho) < self.sse * (1 - 1e-12)
        return self.with_rule(self.rule.at(rho=float(rho))) if is_better else self

    def _log_det(self, rule: Any) -> float:
        """Σ ln det G. A singular one would be rewarded without bound, so it counts as its share."""
        sources, (values, _) = self.sources, self._spectra(rule)
        with np.errstate(divide="ignore"):
            own = np.log(values).sum(axis=1)[sources.designs[1]]
        shares = sources.shares * self.pairs.mean_count / sources.mean_count
        pooled = log_det_gram(rule.design(self.regression.basis))
        return float(np.where(own > -np.inf, own, pooled + values.shape[1] * np.log(shares)).sum())

    @cached_property
    def log_det(self) -> float:
        if not self.identified:
            return self._log_det(self.rule)
        basis, size = self.regression.basis, self.n_features + 1

        def log_volume(rule: Any) -> float:
            """ρ's column adds over the sources' weights, so its length is near its RMS."""
            span, slopes = (
                np.linalg.qr(rule.design(basis))[0],
                rule.slope(basis, np.eye(size), "rho"),
            )
            outside = slopes - span @ (span.T @ slopes)
            squares = (outside**2).sum() / 12 + (outside.sum(axis=1) ** 2).sum() / 4
            squares *= self.pairs.mean_count / self.sources.mean_count
            return (self._log_det(rule) + np.log(squares)) / 2

        return 2 * float(self.rule.integrate_shapes(["rho"], log_volume, 24))


def check_by(model: Model, by: str) -> None:
    if not model.is_conjugate:
        raise InputError(f'by="{by}" works only with the contrast and mixed models.')


def solution_of(
    pairs: Pairs,
    sources: Any,
    members: np.ndarray,
    model: Model,
    sigma: float,
    space: FeatureSpace = ANY_SUBSETS,
) -> Solution:
    """Of the kind that suits what `sources_of` gave."""
    if isinstance(sources, Trials):
        return ChoiceSolution(pairs, members, model, sigma, sources, space=space)
    if sources is None:
        return Solution(pairs, members, model, sigma, space=space)
    check_by(model, sources.by)
    return IndividualSolution(pairs, members, model, sigma, sources, space=space)
