"""Rank the search's structures by the criterion itself, where the climbers only approximate it.

They charge nothing for a free ρ or λ, estimate a nonlinear model's volume roughly, and join
unlinked sets of items. So what they found is scored again, and the search goes on from the leader
until that finds no new leader.
"""

from bayesclust.models.fit import Fit
from bayesclust.models.record import Candidate
from bayesclust.monitor import Monitor
from bayesclust.selection.archive import Archive
from bayesclust.selection.separation import separated
from bayesclust.selection.starts import Starts

MOST_ROUNDS = 4


def rank_with_free_shapes(starts: Starts, monitor: Monitor) -> Archive:
    plan, ranked, seen = starts.plan, Archive(), set()
    rho = "free" if plan.settings.rho == "free" else None

    def score(fit: Fit) -> float:
        log_det = fit._log_det if plan.criterion.per_log_det else 0
        terms = plan.criterion.terms(fit.sse, fit.n_parameters, log_det)
        return sum(terms) + plan.criterion.per_structure_nat * fit.structure_cost

    def rescore(archive: Archive) -> None:
        for found in [*archive.ranking(), *archive.by_rho.values(), *archive.by_size.values()]:
            if (key := (found.identity, rho or found.rule.rho)) in seen:
                continue
            seen.add(key)
            freed = found._replace(rule=found.rule.given(rho=rho))
            if plan.separates_sets:
                freed = separated(plan, freed, score)
            fit = Fit._from_candidate(plan.data, freed, plan.settings.sigma)
            if plan.fixed_size or fit.weights.all():
                may_win = not plan.fixed_size or fit.n_features == plan.most_features
                ranked.offer(Candidate(score(fit), fit._rule, fit._members), may_win=may_win)

    rescore(starts.pooled)
    for _ in range(MOST_ROUNDS):
        leader = ranked.ranking()[0]
        rescore(monitor.run(starts.explore, leader, monitor))
        if ranked.ranking()[0] is leader:
            break
    return ranked
