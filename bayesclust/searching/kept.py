"""Whether a search can hold a space's features."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from bayesclust.data.features import FEATURE_LIMIT
from bayesclust.data.pairs import Pairs
from bayesclust.data.similarity import Similarity, triplets_of
from bayesclust.data.sources import sources_of
from bayesclust.data.trials import Trials
from bayesclust.errors import InputError
from bayesclust.model.basis import Basis
from bayesclust.model.feature_spaces import FeatureSpace, check_room, feature_space
from bayesclust.model.identification import check_sizes
from bayesclust.model.least_squares import redundant_features
from bayesclust.model.logit import under_guessing
from bayesclust.model.members import as_rows
from bayesclust.model.model import Model
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.base import Rule
from bayesclust.reading.features import parse_features
from bayesclust.searching.record import SearchSettings


def _along(rule: Rule, grid: Sequence[Any], n_features: int) -> list[Rule]:
    """The rule at each ρ, with every feature of the kind that a climber starts from."""
    kinds = rule.kind_names[:1] * n_features or rule.kinds
    return [rule.at(rho=rho, kinds=kinds) for rho in grid]


def check_theory(data: Similarity, settings: SearchSettings) -> None:
    """Kept features may be degenerate at some ρ, which the search passes over, but not at all."""
    space = feature_space(settings.keep, settings.candidates, data.labels)
    if not space.is_stated:
        return
    rule = rule_named(settings.model).given(asymmetry=settings.asymmetry)
    if not triplets_of(data):  # whose climber passes them on to a Gaussian one
        Model.of(rule, settings.likelihood).check_conjugate("search with keep or candidates")
    if space.candidates and settings.by:
        raise InputError(
            "candidates are chosen for everyone's mean. Search without by, and then use "
            f'fit.refit(by="{settings.by}").'
        )
    most = FEATURE_LIMIT if settings.max_features is None else settings.max_features
    check_room(space, n_features=settings.n_features, max_features=most)
    grid = settings.rho if isinstance(settings.rho, tuple) else rule.grid
    rule = rule.at(free=tuple(shape for shape in rule.free if shape != "rho"))
    features = parse_features(settings.keep or {}, data.labels)
    last = _along(rule, grid, space.n_kept)[-1]
    check_sizes(features, last.sideless(space.n_kept))
    observed = sources_of(data, None) or data.pairs
    if determined(space, rule, grid, observed).n_kept < space.n_kept:
        last.check_features(features, _basis(last, features.members, observed))


def _basis(rule: Rule, members: np.ndarray, observed: Pairs | Trials) -> Basis:
    build: Any = under_guessing if isinstance(observed, Trials) else rule.regression
    return build(members, observed).basis


def determined(
    space: FeatureSpace, rule: Rule, grid: Sequence[Any], observed: Pairs | Trials
) -> FeatureSpace:
    """Less any kept feature whose weight these data leave open, as a resample's or fold's may."""
    if not space.kept:
        return space
    basis = _basis(rule, as_rows(space.kept, observed.n_items).T.astype(bool), observed)
    designs = (own.ordinary_jacobian(basis) for own in _along(rule, grid, space.n_kept))
    redundant = min((redundant_features(own, space.n_kept) for own in designs), key=np.sum)
    return space.keeping(dict(compress(space.kept.items(), ~redundant)))
