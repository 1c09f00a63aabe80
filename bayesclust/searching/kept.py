"""Whether a search can hold the features that it is to keep."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from bayesclust.data.features import FEATURE_LIMIT, as_features
from bayesclust.data.observations import Observations
from bayesclust.data.similarity import Similarity
from bayesclust.model.basis import Basis
from bayesclust.model.families import family_named
from bayesclust.model.families.base import Family
from bayesclust.model.feature_spaces import FeatureSpace, check_room, feature_space
from bayesclust.model.identification import (
    check_features,
    check_sizes,
    ordinary_jacobian,
    redundant_features,
)
from bayesclust.model.members import as_members
from bayesclust.model.rules.base import Rule, Tensor
from bayesclust.model.solvers import solver_for
from bayesclust.searching.settings import SearchSettings, climbers_rule, rho_grid


def _along(rule: Rule, grid: Sequence[Tensor], n_features: int) -> list[Rule]:
    """The rule at each ρ, with every feature of the kind that a climber starts from."""
    kinds = rule.kind_names[:1] * n_features or rule.kinds
    return [rule.at(rho=rho, kinds=kinds) for rho in grid]


def _basis(space: FeatureSpace, rule: Rule, observations: Observations, family: Family) -> Basis:
    members = as_members(space.kept, observations.n_items)
    return solver_for(observations.together(), family, rule, members).basis


def check_kept(data: Similarity, settings: SearchSettings) -> None:
    """Kept features may be degenerate at some ρ, which the search passes over, but not at all."""
    space = feature_space(settings.keep, settings.candidates, data.labels)
    if not space.is_stated:
        return
    most = FEATURE_LIMIT if settings.max_features is None else settings.max_features
    check_room(space, n_features=settings.n_features, max_features=most)
    rule = climbers_rule(settings)
    grid = rho_grid(settings)
    last_rule = _along(rule, grid, space.n_kept)[-1]
    features = as_features(settings.keep or {}, data.labels)
    check_sizes(features, last_rule.sideless(space.n_kept))
    family = family_named(settings.likelihood)
    observations = family.observe(data, None)
    if determined(space, rule, grid, observations, family).n_kept < space.n_kept:
        basis = _basis(space, rule, observations, family)
        check_features(last_rule, features, basis, family.has_constant)


def determined(
    space: FeatureSpace,
    rule: Rule,
    grid: Sequence[Tensor],
    observations: Observations,
    family: Family,
) -> FeatureSpace:
    """Less any kept feature whose weight these data leave open, as a resample's or fold's may."""
    if not space.kept:
        return space
    basis = _basis(space, rule, observations, family)
    by_rho = [
        redundant_features(ordinary_jacobian(fixed, basis, (), family.has_constant), space.n_kept)
        for fixed in _along(rule, grid, space.n_kept)
    ]
    is_redundant = min(by_rho, key=np.sum)
    return space.keeping(dict(compress(space.kept.items(), ~is_redundant)))
