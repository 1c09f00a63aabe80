"""How a fit came about, which decides what may be said of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayesclust.model.members import structure_key
from bayesclust.model.rules.options import shape_option
from bayesclust.searching.record import Candidate

if TYPE_CHECKING:
    from bayesclust.analysis.fit import Fit


def has_records_sigma(fit: Fit) -> bool:
    """Whether it comes from a search, and has not been refitted with another σ or `by`."""
    record = fit.record
    return record is not None and (fit.sigma, fit.by) == (record.sigma, record.settings.by)


def _is_unchanged(fit: Fit, found: Candidate) -> bool:
    rule = fit.solution.rule
    return (
        all(shape_option(rule, shape) == shape_option(found.rule, shape) for shape in rule.shapes)
        and has_records_sigma(fit)
        and structure_key(rule, fit.solution.members) == found.identity
    )


def is_as_found(fit: Fit) -> bool:
    """Whether it is the answer of `search` or of `analyse`, and not a runner-up or a refit."""
    record = fit.record
    return record is not None and _is_unchanged(fit, record.listed or record.winner)


def won_its_search(fit: Fit) -> bool:
    """Whether the search's own report is true of it."""
    return fit.record is not None and fit.record.listed is None and is_as_found(fit)


def are_well_supported(fit: Fit) -> np.ndarray:
    """(n_features,): which were listed by `analyse` for recurring in most resamples."""
    sure = set()
    if fit.record and fit.record.listed:
        members = fit.record.listed.members
        sure = set(map(bytes, members.T[fit.solution.space.n_kept : fit.record.n_sure]))
    return np.array([bytes(feature) in sure for feature in fit.solution.members.T], dtype=bool)


def was_selected(fit: Fit) -> bool:
    """Whether the data had a say in which features these are."""
    return fit.settings is not None and fit.n_features > fit.solution.space.n_kept


def is_away_from_its_rho(fit: Fit) -> bool:
    """Whether its features were searched for at other values of ρ than those that now judge it."""
    if fit.record is None or not was_selected(fit):
        return False
    rule = fit.solution.rule
    best = {found.rule.rho: found for found in fit.record.best_by_rho}
    if fit.rho_free:
        return not set(rule.grid) <= set(best)
    key = structure_key(rule, fit.solution.members)
    return not is_as_found(fit) and (fit.rho not in best or best[fit.rho].identity != key)


def has_own_sigma(fit: Fit) -> bool:
    """Whether σ was found with these features."""
    return fit.settings is not None and fit.settings.sigma == "auto" and is_as_found(fit)


def reached_max_features(fit: Fit) -> bool:
    """Whether it was the limit, and not the criterion, that ended the search."""
    settings = fit.settings
    if settings is None or settings.n_features is not None:
        return False
    return fit.n_features == settings.max_features
