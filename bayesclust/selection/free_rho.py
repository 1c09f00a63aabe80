"""Choose among structures when ρ is a parameter.

The kernels need a fixed ρ. So the structures found on the grid are scored again with ρ free, and
the search goes on at the leader's best-fitting ρ, until that finds no new leader.
"""

from bayesclust.data.similarity import Similarity
from bayesclust.models.features import identity
from bayesclust.models.fit import Fit
from bayesclust.models.record import Candidate, SearchSettings
from bayesclust.monitor import Monitor
from bayesclust.selection.archive import Archive
from bayesclust.selection.starts import Starts

MOST_ROUNDS = 4


def rank_with_free_rho(
    data: Similarity, settings: SearchSettings, starts: Starts, monitor: Monitor
) -> Archive:
    plan, ranked, seen = starts.plan, Archive(), set()

    def rescore(archive: Archive) -> None:
        for found in [*archive.ranking(), *archive.by_rho.values(), *archive.by_size.values()]:
            if (key := identity(found.members)) in seen:
                continue
            seen.add(key)
            fit = Fit._from_candidate(data, found, settings.sigma, rho_free=True)
            if plan.fixed_size or fit.weights.all():
                score = sum(plan.criterion.terms(fit.sse, fit.n_parameters, fit._log_det))
                score += plan.criterion.per_structure_nat * fit.structure_cost
                may_win = not plan.fixed_size or fit.n_features == plan.most_features
                ranked.offer(Candidate(score, fit.rho, found.members), may_win=may_win)

    rescore(starts.pooled)
    for _ in range(MOST_ROUNDS):
        leader = ranked.ranking()[0]
        rescore(monitor.run(starts.explore, leader.rho, leader.members, monitor))
        if ranked.ranking()[0] is leader:
            break
    return ranked
