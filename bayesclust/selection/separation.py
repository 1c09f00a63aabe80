"""Undo the joins that the climbers make between sets of items with no rated pair between them."""

from collections.abc import Callable

import numpy as np

from bayesclust.data.linkage import parts_by_set, spans_sets
from bayesclust.models.fit import Fit
from bayesclust.models.least_squares import pivots
from bayesclust.models.record import Candidate
from bayesclust.selection.plan import Plan


def separated(plan: Plan, found: Candidate, score: Callable[[Fit], float]) -> Candidate:
    """Cut each feature into its part in each set, and keep the parts that pay for themselves."""
    if not spans_sets(found.members, plan.data._linked_sets).any():
        return found
    members, features = parts_by_set(found.members, plan.data._linked_sets)
    rule = found.rule.keep(features)
    ordinary, parameters = rule._ordinary(len(features))
    jacobian = ordinary.jacobian(rule.regress(members, plan.data).basis, parameters, ())
    constant_first = np.roll(jacobian, jacobian.shape[1] - len(features), axis=1)
    kept = np.flatnonzero(pivots(constant_first)[jacobian.shape[1] - len(features) :])

    def fit_of(kept: np.ndarray) -> Fit:
        names = tuple(map(str, kept))
        return Fit(
            plan.data, members[:, kept], names, rule.keep(kept), plan.settings.sigma
        )._tuned()

    fit = fit_of(kept)
    while len(kept):
        if fit.weights.all():
            sizes = members[:, kept].sum(axis=0)
            rest = np.delete(kept, np.argmin(fit.weights.to_numpy() * sizes))
        else:
            rest = kept[fit.weights.to_numpy() > 0]
        smaller = fit_of(rest)
        if fit.weights.all() and len(kept) <= plan.most_features and score(fit) <= score(smaller):
            break
        kept, fit = rest, smaller
    return Candidate(found.score, fit._rule, fit._members)
