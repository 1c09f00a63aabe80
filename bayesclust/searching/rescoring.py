"""Rank the search's structures by the criterion itself, where the climbers only approximate it.

They hold σ fixed, charge nothing for a free ρ or λ, estimate a nonlinear model's volume roughly,
and join unlinked sets of items. So what they found is scored again, and the search goes on from the
leader until that finds no new leader.
"""

import numpy as np

from bayesclust.data.linkage import parts_by_set, spans_sets
from bayesclust.errors import InputError
from bayesclust.model.identification import ordinary_jacobian, redundant_features
from bayesclust.model.solution import Solution
from bayesclust.monitor import Monitor
from bayesclust.searching.archive import Archive
from bayesclust.searching.judges import Judge
from bayesclust.searching.record import Candidate
from bayesclust.searching.starts import Starts
from bayesclust.searching.tuning import TUNING


def rank_exactly(starts: Starts, judge: Judge, monitor: Monitor, met: Archive) -> Archive:
    goal = starts.plan.goal
    rho = "free" if goal.settings.rho == "free" else None
    ranked = Archive()
    seen = set()

    def rescore(archive: Archive) -> None:
        for found in [*archive.ranking(), *archive.by_rho.values(), *archive.by_size.values()]:
            key = found.identity, rho or found.rule.rho
            if key in seen:
                continue
            seen.add(key)
            solution = goal.solution(found.rule, found.members).with_shapes(rho=rho)
            solution = separated(judge, solution)
            if goal.is_size_fixed or solution.weights[goal.space.n_kept :].all():
                solution = solution.heaviest_first()
                rescored = Candidate(judge.score(solution), solution.rule, solution.members)
                ranked.offer(rescored, may_win=goal.allows(solution.n_features))

    rescore(starts.pooled)
    rescore(met)
    if not ranked.ranking():
        raise InputError(
            "The kept features leave no residuals from which to find σ. Give sigma (--sigma) as a "
            "number, or keep fewer."
        )
    for _ in range(TUNING.most_rescorings):
        leader = ranked.ranking()[0]
        rescore(monitor.run(starts.explore, judge.plan_near(leader), leader, monitor))
        if ranked.ranking()[0] is leader:
            break
    return ranked


def separated(judge: Judge, joined: Solution) -> Solution:
    """Cut each feature into its part in each set, and keep the parts that pay for themselves."""
    goal = judge.plan.goal
    n_kept = goal.space.n_kept
    if not goal.separates_sets:
        return joined
    sets = goal.observations.pairs.linked_sets
    if not spans_sets(joined.members[:, n_kept:], sets).any():
        return joined
    is_kept = np.arange(joined.n_features) < n_kept
    members, features = parts_by_set(joined.members, sets, is_kept)
    parts = goal.solution(joined.rule.keep(features), members)
    columns = ordinary_jacobian(parts.rule, parts.solver.basis, (), goal.family.has_constant)
    parts = parts.keep(np.flatnonzero(~redundant_features(columns, len(features))))
    parts = parts.with_best_shapes()
    while parts.n_features > n_kept:
        masses = parts.weights * parts.members.sum(axis=0)
        lightest = n_kept + np.argmin(masses[n_kept:])
        fewer = parts.keep(np.delete(np.arange(parts.n_features), lightest)).with_best_shapes()
        is_allowed = parts.weights[n_kept:].all() and parts.n_features <= goal.most_features
        if is_allowed and judge.score(parts) <= judge.score(fewer):
            break
        parts = fewer
    return parts
