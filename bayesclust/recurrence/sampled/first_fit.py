"""What stands in for the search of all the data, where even one would cost too much."""

from dataclasses import replace

import numpy as np

from bayesclust.data.observations import Observations
from bayesclust.data.similarity import Similarity
from bayesclust.model.families import family_named
from bayesclust.model.feature_spaces import feature_space
from bayesclust.model.members import as_members
from bayesclust.model.rules import rule_named
from bayesclust.model.solution import Solution
from bayesclust.recurrence.lasso import Lasso, solve
from bayesclust.recurrence.sampled.finder import SamplingFinder, suits_sampling
from bayesclust.recurrence.selection import select_quadratically
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import Candidate, SearchRecord
from bayesclust.searching.settings import SearchSettings


def needs_no_search(n_items: int, settings: SearchSettings, is_rho_stated: bool) -> bool:
    """A search is quick only for least squares. Whoever asks for several values of ρ gets one."""
    has_one_rho = isinstance(settings.rho, tuple) and len(settings.rho) == 1
    if family_named(settings.likelihood).is_least_squares or (is_rho_stated and not has_one_rho):
        return False
    return suits_sampling(n_items, rule_named(settings.model), settings)


def first_fit(
    data: Similarity, observations: Observations, settings: SearchSettings, progressbar: bool
) -> tuple[Solution, SearchRecord]:
    """The GCC's choice among the lasso's features, at the highest ρ of the settings."""
    assert isinstance(settings.rho, tuple)
    settings = replace(settings, rho=(max(settings.rho),))
    plan = Plan.of(observations, settings, 1.0, feature_space(settings.keep, None, data.labels))
    space = plan.goal.space
    given = plan.goal.solution(plan.rule, as_members(space.kept, data.n_items))
    finder = SamplingFinder(data, given, settings, draws_people=False, seed=settings.random_seed)
    finder.load_kernels(progressbar)
    problem = finder.problem(observations)
    effort = finder.lasso_effort._replace(n_rounds=2 * finder.lasso_effort.n_rounds)
    lasso = solve(Lasso.empty(problem), finder.levels.penalty(problem, space), effort)

    heaviest = lasso.columns.features[np.argsort(-lasso.weights * lasso.gram.diagonal() ** 0.5)]
    solution, _ = select_quadratically(given, [heaviest.T], settings.max_features, pays=True)
    winner = Candidate(plan.goal.score(solution), solution.rule, solution.members)
    record = SearchRecord(settings, None, winner, (), (winner,), (winner,), 0, 0, False, ())
    return solution, record
