"""The search for the features behind choices."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import bayesclust as bc
from choices import QUIET, TASKS, guesses, planted, splits


def score(fit):
    return fit.gcc + fit.structure_cost


@pytest.mark.parametrize(("task", "rho"), [("odd-one-out", 0), ("anchor", 1)])
def test_the_search_matches_enumeration(task, rho):
    data = planted(4, 6, 2, rho=rho, trials=400, task=task)[2]
    features = [x for x in product([0, 1], repeat=6) if 2 <= sum(x) < 6 and (rho or sum(x) < 4)]
    features = [x for x in features if rho or sum(x) < 3 or x[0]]
    features += [x for x in product([0, 1], repeat=6) if not rho and sum(x) == 5]
    few = [own for size in (1, 2) for own in combinations(features, size)]
    fit = bc.search(data, rho=rho, max_features=2, **QUIET)
    solutions = (replace(fit.solution, members=np.array(own, dtype=bool).T) for own in few)
    best = min(sum(own.terms("gcc")) + own.structure_cost for own in solutions)
    assert score(fit) == pytest.approx(best)
    assert fit.record.winner.score == pytest.approx(best)


@pytest.mark.parametrize("task", TASKS)
def test_planted_features_and_rho_are_found_and_guesses_give_none(task):
    members, weights, data = planted(0, 14, 3, trials=3000, task=task)
    fit = bc.search(data, effort=0.3, **QUIET)
    assert splits(fit.features) == splits(members)
    assert fit.rho == pytest.approx(0.5, abs=0.15)
    assert sorted(fit.weights) == pytest.approx(sorted(weights), abs=0.4)
    assert fit.settings.structure_cost
    nothing = bc.search(guesses(0, task=task), **QUIET)
    assert nothing.n_features == 0
    assert "better than guessing" in str(nothing)


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_nine_in_ten_are_recovered_exactly(task):
    exact = 0
    for seed in range(10):
        members, _, data = planted(seed, rho=(rho := [0, 0.5, 1][seed % 3]), task=task)
        exact += splits(bc.search(data, **QUIET).features, rho) == splits(members, rho)
    assert exact >= 9
    assert [bc.search(guesses(x, task=task), **QUIET).n_features for x in range(10)] == [0] * 10


MEMBERS, _, DATA = planted(5, 12, 3, rho=0.6, trials=2500)
QUICK = {"effort": 0.2, **QUIET}


def test_the_number_of_workers_changes_nothing():
    one, two = (bc.search(DATA, rho=[0.2, 0.6], n_jobs=x, **QUICK) for x in (1, 2))
    assert (one, one.runners_up) == (two, two.runners_up)


@pytest.mark.parametrize("options", [{"rho": "free"}, {"criterion": "bic"}, {"n_features": 3}])
def test_other_settings(options):
    fit = bc.search(DATA, **{"rho": 0.6} | options, **QUICK)
    assert splits(fit.features) == splits(MEMBERS)
    assert fit.rho == pytest.approx(0.6, abs=0.1)


def test_a_fixed_number_may_be_more_than_pay():
    fit = bc.search(DATA, rho=0.6, n_features=6, **QUICK)
    assert splits(fit.features.iloc[:, :3]) == splits(MEMBERS)
    assert fit.summary()["doubtful"].tolist() == [False] * 3 + [True] * 3


def test_the_mixed_model_finds_the_kinds():
    kinds = ["common", "distinctive", "common"]
    data = bc.simulate(MEMBERS, [4, 3, 2], model="mixed", kinds=kinds, trials=4000, random_seed=0)
    fit = bc.search(data, model="mixed", **QUICK)
    assert (fit.kinds, splits(fit.features, 0)) == (kinds, splits(MEMBERS, 0))


def test_a_theory_is_kept_and_candidates_are_chosen():
    wrong = np.arange(12) % 5 == 0
    kept = bc.search(DATA, keep=np.column_stack([wrong, MEMBERS[:, 0]]), rho=0.6, **QUICK)
    assert splits(kept.features.iloc[:, 1:]) == splits(MEMBERS)
    assert kept.summary()["doubtful"].tolist() == [True, False, False, False]
    pool = np.hstack([MEMBERS, np.random.default_rng(0).random((12, 60)) < 0.4])
    assert set(bc.search(DATA, candidates=pool, rho=0.6, **QUICK).names) == {"F1", "F2", "F3"}


def test_a_feature_of_a_few_people_is_found_by_participant():
    members, weights, _ = planted(0)
    rows = [[*weights[:3], 0, 0], [*weights[:3], 3, 0], [*weights[:3], 0, 3]]
    table = pd.DataFrame(rows, list("abc"), [f"F{at + 1}" for at in range(5)])
    people = {"a": 16, "b": 2, "c": 2}
    data = bc.simulate(members, table, rho=0, trials=10_000, participants=people, random_seed=0)
    fit = bc.search(data, by="participant", rho=0, **QUIET)
    assert splits(fit.features, 0) == splits(members, 0)
    guessing = guesses(0, participants=100)
    assert bc.search(guessing, by="participant", rho=[0, 1], **QUIET).n_features == 0


def test_people_with_one_trial_limit_nobody_else():
    table = DATA.trials.assign(participant=np.arange(2500).clip(max=30))
    fit = bc.search(bc.read(table), by="participant", rho=0.6, **QUICK)
    assert splits(fit.features.loc[DATA.labels]) == splits(MEMBERS)


def test_ctrl_c_leaves_the_best_so_far(ctrl_c_after_growth):
    fit = bc.search(DATA, rho=0.6, **QUIET)
    assert fit.interrupted
    assert splits(fit.features) == splits(MEMBERS)
