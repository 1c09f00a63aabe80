"""The data, the model and its priors, in the form that the kernels read."""

from typing import NamedTuple, Self

import numpy as np

from bayesclust.data.similarity import Similarity
from bayesclust.model.criteria import membership_cost
from bayesclust.searching.compiled.sums import PairSums
from bayesclust.structures.settings import Settings


class Target(NamedTuple):
    """The model and its priors, on the unit scale."""

    n_pairs: int
    most_features: int
    n_kept: int  # the first features of every structure
    n_candidates: int  # if any, they are the library, and no other feature is possible
    size_priors: np.ndarray  # (n_items + 1,): ln prior of one feature, by its size
    weight_scale: float
    constant_scale: float
    rho_alpha: float
    rho_beta: float
    fixed_rho: float  # NaN if ρ is free
    is_mixed: bool  # each feature is then common or distinctive, and `fixed_rho` is unused
    fixed_sigma: float  # where σ starts, if it is inferred
    sigma_scale: float  # 0 if σ is fixed

    @classmethod
    def of(cls, data: Similarity, settings: Settings) -> Self:
        priors = settings.priors
        space = settings.space(data)
        size_priors = -membership_cost(data.n_items, np.arange(data.n_items + 1))
        size_priors[[0, 1, -1]] = -np.inf  # a feature holds 2 to n − 1 items
        if settings.rho is not None:
            fixed_rho = settings.rho
        elif settings.is_mixed:
            fixed_rho = 1.0  # any number, so that no moves are spent on ρ
        else:
            fixed_rho = np.nan
        return cls(
            n_pairs=data.n_pairs,
            most_features=space.most_features(settings.max_features),
            n_kept=space.n_kept,
            n_candidates=len(space.candidates),
            size_priors=size_priors,
            weight_scale=priors.weight_scale,
            constant_scale=priors.constant_scale,
            rho_alpha=priors.rho[0],
            rho_beta=priors.rho[1],
            fixed_rho=fixed_rho,
            is_mixed=settings.is_mixed,
            fixed_sigma=settings.sigma / data.scale.width,
            sigma_scale=(priors.sigma_scale or 0) / data.scale.width,
        )


def symmetric_sums(data: Similarity) -> PairSums:
    """The data's sums, with matrices of shape (n_items, n_items).

    A symmetric model predicts one value for both directions of a pair, so their sums add up.
    """
    sums = PairSums.of(data.pairs)
    if not data.is_ordered:
        return sums
    weights = data.pairs.weights()
    weighted_values = weights * np.nan_to_num(data.values)
    weights = np.ascontiguousarray(weights + weights.T)
    weighted_values = np.ascontiguousarray(weighted_values + weighted_values.T)
    return PairSums(
        weighted_values=weighted_values,
        weights=weights,
        row_sums=weighted_values.sum(axis=0),
        degrees=weights.sum(axis=0),
        squares=sums.squares,
    )
