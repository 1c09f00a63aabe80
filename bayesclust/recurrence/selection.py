"""The GCC's greedy search, among the features that recur.

It chooses among the well-supported ones first. They have stood out from the noise already, so it
need only drop those that the others make redundant. It may then add tentative ones, which must pay
at a σ that also counts what the features miss.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesclust.data.features import FEATURE_LIMIT
from bayesclust.data.similarity import Similarity
from bayesclust.model.feature_spaces import GIVEN, Candidates, FeatureSpace
from bayesclust.model.gains import variance_shares
from bayesclust.model.rules.options import set_shapes
from bayesclust.model.solution import Solution
from bayesclust.model.subsets import SubsetScores
from bayesclust.monitor import Monitor
from bayesclust.recurrence.consensus import Consensus
from bayesclust.recurrence.tuning import TUNING
from bayesclust.searching.archive import Archive
from bayesclust.searching.judges import AutoSigmaJudge, Judge
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import Candidate, SearchRecord
from bayesclust.searching.settings import SearchSettings
from bayesclust.searching.walker import Walker


class Selection(NamedTuple):
    solution: Solution  # the kept features, then the well-supported ones, then the tentative ones
    n_sure: int  # of the first two kinds


def starting_point(data: Similarity, best: Solution, record: SearchRecord) -> Solution:
    """The search's structure at the ρ for which features are to be listed.

    Common features are easier to name, and recur more often. If the features truly are contrasts,
    ρ = 1 needs the complement of each as well, and so pays their structure cost over again. So they
    are listed at another ρ only if ρ = 1 trails it by a good part of that cost, or if that ρ needs
    no features that ρ = 1 does not have.
    """
    by_rho = {found.rule.rho: found for found in record.best_by_rho}
    if record.settings.rho == "free" or 1 not in by_rho or len(by_rho) == 1:
        return best
    judge = _judge(data, Plan.of(best.observations, record.settings, best.sigma, best.space))
    goal = judge.plan.goal

    common = by_rho.pop(1)
    other = min(by_rho.values(), key=lambda found: found.score)
    at_stake = best.space.cost(other.members) * TUNING.share_at_stake
    if other.identity <= common.identity:
        at_stake = 0
    if other.n_features < min(common.n_features, 2):
        at_stake = np.inf  # any two categories are one contrast, at the ρ that suits their weights
    is_clear = common.score - other.score > max(at_stake, TUNING.least_lead)
    chosen = other if is_clear else common
    solution = goal.solution(chosen.rule, chosen.members).with_best_shapes()
    return solution.with_sigma(judge.sigma_of(solution))


def select(
    data: Similarity, pilot: Solution, settings: SearchSettings, recurring: Consensus, noise: float
) -> Selection:
    """`pilot` is the best structure among all subsets. It gives ρ, and any σ that is known."""
    is_given = np.flatnonzero(pilot.origins == GIVEN)
    at_rho = replace(settings, rho=(pilot.rule.rho,))
    given = pilot.keep(is_given)
    if pilot.is_costly and not pilot.rule.kind_names:
        chosen, (n_sure, _) = select_quadratically(given, recurring, settings.max_features)
    else:
        chosen, n_sure = _select_by_climbing(data, given, at_rho, recurring, noise)

    chosen = replace(chosen, space=pilot.space, start=None)
    if "rho" in pilot.rule.free:
        chosen = chosen.with_rule(set_shapes(chosen.rule, rho="free"))
    chosen = chosen.with_best_shapes(locally=True)
    tiers = np.searchsorted([len(is_given), n_sure], range(chosen.n_features), "right")
    order = np.lexsort([-variance_shares(chosen) * (tiers > 0), tiers])
    chosen = replace(chosen.keep(order), start=None)
    judge = _judge(data, Plan.of(pilot.observations, at_rho, pilot.sigma, pilot.space))
    return Selection(chosen.with_sigma(judge.sigma_of(chosen)), n_sure)


def _select_by_climbing(
    data: Similarity, given: Solution, settings: SearchSettings, recurring: Consensus, noise: float
) -> Selection:
    sigma = given.sigma
    if settings.sigma is not None and given.observations.by is None:
        least = TUNING.selection_sigma * noise
        sigma = min(sigma, least) if settings.sigma == "auto" else max(sigma, least)
    chosen = given
    if recurring.well_supported.size:
        plan = _plan(chosen, settings, sigma, recurring.well_supported)
        chosen = _extend(chosen, Judge(plan), plan, given.n_features)
    n_sure = chosen.n_features
    if recurring.tentative.size:
        plan = _plan(chosen, settings, sigma, recurring.tentative)
        chosen = _extend(chosen, _judge(data, plan), plan, given.n_features)
    return Selection(chosen, n_sure)


def select_quadratically(
    given: Solution, tiers: Sequence[np.ndarray], max_features: int | None, pays: bool = False
) -> tuple[Solution, list[int]]:
    """The same greedy search, on the quadratic approximation at one fit of all that is offered.

    It adds features from each tier in turn, and gives the number that it has after each. If a
    feature `pays`, that is for choosing its members, and otherwise for being picked from its tier.
    """
    room = TUNING.most_design // given.observations.cells.size - given.n_features
    room = min(max(room, TUNING.fewest_fitted), FEATURE_LIMIT - given.n_features)
    offered = np.hstack(tiers)[:, :room]
    tier_of = np.repeat(range(len(tiers)), [tier.shape[1] for tier in tiers])[: offered.shape[1]]
    everything = replace(given, members=np.hstack([given.members, offered]), start=None)
    scores = SubsetScores.of(everything)
    costs = np.log(np.bincount(tier_of)[tier_of])
    if pays:
        costs = given.space.size_costs(len(offered), offered.sum(axis=0))

    n_given = given.n_features

    def score(features: list[int]) -> float:
        weights, gcc = scores.fit(features)
        if (weights[n_given:] <= 0).any():
            return np.inf
        return gcc + sum(costs[feature - n_given] for feature in features[n_given:])

    chosen = list(range(n_given))
    counts = []
    for tier in range(len(tiers)):
        own = (n_given + np.flatnonzero(tier_of == tier)).tolist()
        while True:  # add or drop whichever feature helps most
            options = [[other for other in chosen if other != one] for one in own if one in chosen]
            if len(chosen) < (max_features or np.inf):
                options += [[*chosen, one] for one in own if one not in chosen]
            best = min([chosen, *options], key=score)
            if best is chosen:
                break
            chosen = best
        counts.append(len(chosen))
    return everything.keep(chosen), counts


def _unnamed(members: np.ndarray) -> dict[bytes, str]:
    return dict.fromkeys(map(bytes, members.T), "unnamed")


def _plan(chosen: Solution, settings: SearchSettings, sigma: float, offered: np.ndarray) -> Plan:
    space: FeatureSpace = Candidates(_unnamed(chosen.members), _unnamed(offered))
    return Plan.of(chosen.observations, settings, sigma, space)


def _judge(data: Similarity, plan: Plan) -> Judge:
    goal = plan.goal
    if goal.settings.sigma == "auto":
        return AutoSigmaJudge.of(data, goal.observations, goal.settings, goal.space)
    return Judge(plan)


def _extend(chosen: Solution, judge: Judge, plan: Plan, n_given: int) -> Solution:
    """Add the plan's candidates that the judge likes best, and that leave the others a weight.

    The given features may lose theirs, as one that is nearly right does to the true one.
    """
    goal = plan.goal
    rho = plan.grid[0]
    monitor = Monitor()
    walker = Walker(plan, Archive(), np.random.SeedSequence(goal.settings.random_seed), monitor)
    start = Candidate(np.inf, chosen.rule.at(free=plan.rule.free), chosen.members)
    try:
        monitor.run(walker.visit, rho, start, plan.budget.share(TUNING.selection_share))
    finally:
        monitor.halt()

    needs_weight = (chosen.weights > 0) & (np.arange(chosen.n_features) >= n_given)
    options = [goal.solution(start.rule, start.members)]
    for found in walker.archive.by_size.values():
        option = goal.solution(found.rule, found.members)
        is_longer = option.n_features > chosen.n_features
        if is_longer and option.weights[: chosen.n_features][needs_weight].all():
            options.append(option)
    return min(options, key=judge.score)
