"""The ratings, reduced to a few numbers for each participant. For participant r and pair q,

    y_rq = c_r + Σ_k w_rk e_qk + u_q + noise_r

where u is the misfit that everyone shares. Like σ in the pooled model, its SD and each person's
noise are taken as known: the residuals give them, with far more degrees of freedom than people do.

Take orthonormal axes for all that the features can predict. Outside them, u is estimated and
taken off, which is exact if everyone judged the same pairs. Within them, u shifts everyone alike.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import orth

from bayesclust.analysis.fit import Fit
from bayesclust.data.groups import numbered
from bayesclust.data.sources import Sources
from bayesclust.errors import InputError
from bayesclust.model.basis import Basis
from bayesclust.model.priors.half_normal import scales
from bayesclust.model.priors.settings import Priors
from bayesclust.posterior.people.tuning import TUNING


class Groups(NamedTuple):
    """The groups that have a mean and a spread of their own."""

    of_person: np.ndarray  # all 0 unless some group has two people
    shares: np.ndarray  # of the population, as in the mean of the fit's own weights

    @classmethod
    def of(cls, fit: Fit) -> Self:
        (group, names), n_people = (
            numbered(fit.data.responses.groups),
            len(fit.data.participants),
        )
        if len(names) in (0, n_people):  # lone people are their own groups
            group = np.zeros(n_people, dtype=int)
        elif len(names) > TUNING.most_groups:
            raise InputError(f"The posterior takes {TUNING.most_groups} groups, not {len(names)}.")
        sizes = np.ones(group.max() + 1) if fit.by == "group" else np.bincount(group)
        return cls(group, sizes / sizes.sum())

    @property
    def size(self) -> int:
        return len(self.shares)


@dataclass(frozen=True, eq=False)
class Study:
    people: Sources
    groups: Groups
    design: np.ndarray  # axes × parameters: at the fit's ρ, or at 0 if that is free
    slope: np.ndarray | None  # the design's, in a free ρ
    estimates: np.ndarray  # people × axes
    error_roots: np.ndarray  # people × axes × axes: of the estimates' covariance
    noise: np.ndarray  # by person
    misfit_sd: float
    priors: Priors

    @classmethod
    def of(cls, fit: Fit, priors: Priors) -> Self:
        if priors.sigma_scale is not None:
            raise InputError(
                f"sigma_scale does not apply to a fit by {fit.by}, whose posterior takes each "
                "participant's noise from their own residuals."
            )
        people, rule = Sources.of_participants(fit.data), fit.solution.rule
        basis = Basis.of(*(fit.solution.members[at] for at in fit.data.pairs.indices()))
        ends = [rule.at(rho=0.0), rule.at(rho=1.0)] if fit.rho_free else [rule]
        designs = [own.design(basis) for own in ends]  # type: ignore[attr-defined]
        axes = orth(np.hstack(designs), rcond=1e-9)
        slope = axes.T @ (designs[1] - designs[0]) if fit.rho_free else None
        return cls(
            people, Groups.of(fit), axes.T @ designs[0], slope, *_reduced(people, axes), priors
        )

    @property
    def group(self) -> np.ndarray:
        return self.groups.of_person

    @property
    def n_groups(self) -> int:
        return self.groups.size

    @property
    def mean_scales(self) -> np.ndarray:
        return scales(self.priors, self.design.shape[1])

    @property
    def spread_scales(self) -> np.ndarray:
        return TUNING.spread_share * self.mean_scales


def _reduced(people: Sources, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Each person's coordinates, their errors and noise, and the SD of the shared misfit."""
    rows = [people.pair[own] for own in people.slices]
    variances, turns = np.linalg.eigh(np.array([axes[own].T @ axes[own] for own in rows]))
    is_known = variances > 1e-9
    inverse_roots = turns / np.sqrt(np.where(is_known, variances, np.inf))[:, None]
    if (freedom := people.sizes - is_known.sum(axis=1)).sum() < TUNING.prior_pairs:
        raise InputError(
            "The participants judged too few pairs each to tell their weights from noise. Use "
            "fewer features, or fit everyone's mean."
        )

    def fitted(misfit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coordinates of the ratings less the misfit, and the ratings' residuals from them."""
        estimates, residuals = np.empty(variances.shape), people.values.copy()
        for at, (own, pairs) in enumerate(zip(people.slices, rows, strict=True)):
            moments = (people.values[own] - misfit[pairs]) @ (columns := axes[pairs])
            estimates[at] = inverse_roots[at] @ (moments @ inverse_roots[at])
            residuals[own] -= columns @ estimates[at]
        return estimates, residuals

    misfit, doubt, shared = np.zeros(len(axes)), np.zeros(len(axes)), 0.0
    inflation = people.n_observed / freedom.sum()  # as fitting shrinks the residuals
    for _ in range(TUNING.noise_rounds):
        residuals = fitted(misfit)[1]
        squares = inflation * (residuals - misfit[people.pair]) ** 2 + doubt[people.pair]
        squares = np.bincount(people.source, squares) / inflation
        average = max(squares.sum() / freedom.sum(), (TUNING.least_noise * people.sd) ** 2)
        noise = (squares + TUNING.prior_pairs * average) / (freedom + TUNING.prior_pairs)
        errors = 1 / np.bincount(people.pair, 1 / noise[people.source])
        means = errors * np.bincount(people.pair, residuals / noise[people.source])
        excess = inflation * means**2 - errors
        shared = max(np.average(excess, weights=(shared + errors) ** -2), 0)
        misfit, doubt = means * shared / (shared + errors), errors * shared / (shared + errors)
    noise = np.sqrt(noise)
    unknown = TUNING.unknown_sd * np.sqrt(len(axes)) * turns * ~is_known[:, None]
    return fitted(misfit)[0], noise[:, None, None] * inverse_roots + unknown, noise, np.sqrt(shared)
