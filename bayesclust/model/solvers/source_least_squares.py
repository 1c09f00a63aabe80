"""INDCLUS: least squares with non-negative weights and a constant for each source.

The SSE and the criteria's other terms add over the sources. A free shape is shared by all.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from bayesclust.data.sources import Sources
from bayesclust.model.basis import Basis, Positions
from bayesclust.model.identification import RANK_TOLERANCE, log_det_gram
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.derivatives import design_slopes
from bayesclust.model.rules.volume import N_NODES, integrate_shapes, novel_slopes
from bayesclust.model.solvers.base import Curvature, Estimate
from bayesclust.model.solvers.least_squares import LeastSquares, non_negative_fit


class SourceLeastSquares(NamedTuple):
    """A compressed regression for each source. Those that judged the same pairs share a design."""

    sources: Sources
    basis: Basis  # of everyone together
    bases: Basis  # (n_designs, n_rows, n_parameters)
    targets: np.ndarray  # (n_sources, n_rows)
    floor: float

    @classmethod
    def of(cls, sources: Sources, members: np.ndarray) -> Self:
        cells = sources.cells
        columns = Basis.of(members[cells.first], members[cells.second]).joined(sources.ordered)
        weights = sources.weights()
        grams = []
        for example in np.unique(sources.design_of, return_index=True)[1]:
            judged = sources.slices[example]
            rows = columns[cells.pair[judged]]
            grams.append((rows.T * weights[judged]) @ rows)
        variances, axes = np.linalg.eigh(grams)
        roots = np.sqrt(np.where(variances > 1e-13 * variances[:, -1:], variances, 0))

        moments = sources.as_table(weights * sources.means) @ columns
        targets = np.einsum("sij,si->sj", axes[sources.design_of], moments)
        targets /= np.where(roots > 0, roots, np.inf)[sources.design_of]
        floor = weights @ sources.means**2 - np.vdot(targets, targets)
        bases = Basis.split(roots[..., None] * axes.mT, sources.ordered)
        return cls(
            sources, LeastSquares.compressed(sources.pairs, members).basis, bases, targets, floor
        )

    @property
    def negligible(self) -> float:
        return 1e-14 * float(np.vdot(self.targets, self.targets))

    def keep(self, features: Positions) -> Self:
        return self._replace(basis=self.basis.keep(features), bases=self.bases.keep(features))

    def solve(self, rule: Rule, start: np.ndarray | None = None) -> Estimate:
        designs = rule.designs(self.bases)[0]
        fits = [
            non_negative_fit(designs[design], target)
            for design, target in zip(self.sources.design_of, self.targets, strict=True)
        ]
        parameters, errors = zip(*fits, strict=True)
        sse = max(float(sum(errors) + self.floor), 0.0)
        return Estimate(np.array(parameters), sse, sse)

    def curvature(self, rule: Rule, estimate: Estimate, shapes: Sequence[str]) -> Curvature:
        design_of = self.sources.design_of
        parameters = estimate.parameters[..., None]
        designs = rule.designs(self.bases)[0][design_of]
        slopes = [design_slopes(rule, self.bases, shape)[0][design_of] for shape in shapes]
        columns = np.concatenate([designs, *(slope @ parameters for slope in slopes)], axis=2)
        residuals = self.targets - (designs @ parameters)[..., 0]
        size = designs.shape[2]
        shape_slopes = np.einsum("sr,srk->k", residuals, columns[..., size:])
        return Curvature(columns.mT @ columns, np.zeros(size), shape_slopes)

    def _spectra(self, rule: Rule) -> tuple[np.ndarray, np.ndarray]:
        """The eigenvalues of each design's G, with 0 for negligible ones, and its eigenvectors."""
        designs = rule.designs(self.bases)[0]
        values, vectors = np.linalg.eigh(designs.mT @ designs)
        return np.where(values > RANK_TOLERANCE * values[:, -1:], values, 0), vectors

    def undetermined(self, rule: Rule, estimate: Estimate) -> np.ndarray:
        values, vectors = self._spectra(rule)
        in_null_space = (vectors**2 * (values == 0)[:, None]).sum(axis=2)
        return in_null_space[self.sources.design_of] > 1e-8

    @property
    def _pooled_multiple(self) -> float:
        """The sources' matrices G add up to this multiple of the pooled one."""
        return self.sources.pairs.mean_count / self.sources.mean_count

    def _log_det_at(self, rule: Rule) -> float:
        """A singular G would be rewarded without bound, so it counts as its share of the whole."""
        values, _ = self._spectra(rule)
        with np.errstate(divide="ignore"):
            by_source = np.log(values).sum(axis=1)[self.sources.design_of]
        as_share = log_det_gram(rule.designs(self.basis)[0])
        as_share += values.shape[1] * np.log(self.sources.shares * self._pooled_multiple)
        return float(np.where(by_source > -np.inf, by_source, as_share).sum())

    def log_det(
        self, rule: Rule, estimate: Estimate, shapes: Sequence[str], rough: bool = False
    ) -> float:
        if not shapes:
            return self._log_det_at(rule)

        def log_volume(fixed: Rule) -> float:
            # A shape's column adds over many sources' weights, so its length is near its RMS.
            # A weight that is uniform on 0 to 1 has the variance 1/12 and the squared mean 1/4.
            slopes = novel_slopes(fixed, self.basis, shapes)
            totals = slopes.sum(axis=2)
            gram = np.einsum("ark,brk->ab", slopes, slopes) / 12 + totals @ totals.T / 4
            return (
                self._log_det_at(fixed) + np.linalg.slogdet(self._pooled_multiple * gram)[1]
            ) / 2

        return 2 * float(integrate_shapes(rule, shapes, log_volume, N_NODES // len(shapes)))
