"""How a fit came about, which decides what may be said of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bayesclust.model.members import structure_key
from bayesclust.model.rules.options import shape_option

if TYPE_CHECKING:
    from bayesclust.analysis.fit import Fit


def won_its_search(fit: Fit) -> bool:
    """False for a runner-up or a refit, of which the search's own report would be untrue."""
    if fit.record is None:
        return False
    winner = fit.record.winner
    rule = fit.solution.rule
    return (
        all(shape_option(rule, shape) == shape_option(winner.rule, shape) for shape in rule.shapes)
        and (fit.sigma, fit.by) == (fit.record.sigma, fit.record.settings.by)
        and structure_key(rule, fit.solution.members) == winner.identity
    )


def was_selected(fit: Fit) -> bool:
    """Whether the data had a say in which features these are."""
    return fit.settings is not None and fit.n_features > fit.solution.space.n_kept


def has_own_sigma(fit: Fit) -> bool:
    """Whether σ was found with these features."""
    return fit.settings is not None and fit.settings.sigma == "auto" and won_its_search(fit)


def reached_max_features(fit: Fit) -> bool:
    """Whether it was the limit, and not the criterion, that ended the search."""
    settings = fit.settings
    if settings is None or settings.n_features is not None:
        return False
    return fit.n_features == settings.max_features
