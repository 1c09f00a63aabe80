"""Rank the search's structures by the criterion itself, where the climbers only approximate it.

They hold σ fixed, charge nothing for a free ρ or λ, estimate a nonlinear model's volume roughly,
and join unlinked sets of items. So what they found is scored again, and the search goes on from the
leader until that finds no new leader.
"""

import numpy as np

from bayesclust.data.linkage import parts_by_set, spans_sets
from bayesclust.model.least_squares import redundant_features
from bayesclust.model.solution import Solution
from bayesclust.monitor import Monitor
from bayesclust.searching.archive import Archive
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import Candidate
from bayesclust.searching.starts import Starts
from bayesclust.searching.tuning import TUNING


def rank_exactly(starts: Starts, monitor: Monitor, met: Archive) -> Archive:
    plan, ranked, seen = starts.plan, Archive(), set()
    rho, n_kept = "free" if plan.settings.rho == "free" else None, plan.space.n_kept

    def rescore(archive: Archive) -> None:
        for found in [*archive.ranking(), *archive.by_rho.values(), *archive.by_size.values()]:
            if (key := (found.identity, rho or found.rule.rho)) in seen:
                continue
            seen.add(key)
            own = separated(plan, plan.solution(found.rule, found.members).with_shapes(rho=rho))
            if plan.fixed_size or own.weights[n_kept:].all():
                own = own.heaviest_first()
                may_win = plan.allows(own.members)
                ranked.offer(Candidate(plan.score(own), own.rule, own.members), may_win=may_win)

    rescore(starts.pooled)
    rescore(met)
    for _ in range(TUNING.most_rescorings):
        leader = ranked.ranking()[0]
        rescore(monitor.run(starts.explore, leader, monitor))
        if ranked.ranking()[0] is leader:
            break
    return ranked


def separated(plan: Plan, joined: Solution) -> Solution:
    """Cut each feature into its part in each set, and keep the parts that pay for themselves."""
    others = joined.members[:, plan.space.n_kept :]
    if not (plan.separates_sets and spans_sets(others, plan.pairs.linked_sets).any()):
        return joined
    is_kept = np.arange(joined.n_features) < (n_kept := plan.space.n_kept)
    members, features = parts_by_set(joined.members, plan.pairs.linked_sets, is_kept)
    parts = plan.solution(joined.rule.keep(features), members)
    jacobian = parts.rule.ordinary_jacobian(parts.regression.basis)
    parts = parts.keep(np.flatnonzero(~redundant_features(jacobian, len(features))))
    while (parts := parts.with_best_shapes()).n_features > n_kept:
        least = n_kept + np.argmin((parts.weights * parts.members.sum(axis=0))[n_kept:])
        fewer = parts.keep(np.delete(np.arange(parts.n_features), least))
        is_allowed = parts.weights[n_kept:].all() and parts.n_features <= plan.most_features
        if is_allowed and plan.score(parts) <= plan.score(fewer.with_best_shapes()):
            break
        parts = fewer
    return parts
