"""The search with weights for each participant or group."""

from itertools import combinations, product
from math import comb

import numpy as np
import pandas as pd
import pytest

import bayesclust as bc
import reference
from bayesclust.monitor import Monitor
from bayesclust.searching.archive import Archive
from bayesclust.searching.budget import Budget
from bayesclust.searching.plan import Plan
from bayesclust.searching.walker import Walker
from problems import as_sets, decoys, planted, stack_of, study

QUICK = {"effort": 0.2, "progressbar": False}


@pytest.mark.parametrize(("rho", "rated"), [(1, 1), (0.4, 1), (0.7, 0.9)])
def test_the_search_matches_enumeration(rho, rated):
    members = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 1, 1, 0, 1]], dtype=bool).T
    data = study(np.random.default_rng(1), members, [0.3, 0.1], 4, rho, 0.3, rated)
    patterns = [own for own in product([False, True], repeat=6) if 2 <= sum(own) < 6]
    stack, structures = stack_of(data), (x for size in (1, 2) for x in combinations(patterns, size))
    best = min(reference.indclus(stack, np.array(own).T, rho, 0.1)[0] for own in structures)
    fit = bc.search(
        data,
        by="participant",
        rho=rho,
        sigma=0.1,
        max_features=2,
        structure_cost=False,
        progressbar=False,
    )
    assert fit.gcc == pytest.approx(best)


@pytest.mark.parametrize("model", ["contrast", "mixed"])
@pytest.mark.parametrize(("by", "rated"), [("participant", 1), ("group", 1), ("participant", 0.4)])
def test_the_kernels_score_as_the_solution_does(model, by, rated):
    """With missing pairs only the misfit is exact, so then nothing else is charged for."""
    rng, members = np.random.default_rng(0), planted(0, 12, 4)[0]
    data = study(rng, members, [0.3, 0.2, 0.1, 0.05], 7, 0.9, 0.2, rated)
    data = data.with_groups(dict(enumerate("aaaabbc")))
    options = {"n_features": None if rated == 1 else 5, "structure_cost": True, "effort": 0.01}
    options |= {"rho": 0.8} if model == "contrast" else {}
    fit = bc.search(data, model=model, by=by, sigma=0.05, progressbar=False, **options)
    plan = Plan.of(fit.solution.observations, fit.settings, 0.05, fit.solution.space)
    walker = Walker(plan, found := Archive(), np.random.SeedSequence(0), Monitor())
    climber = walker.climber(plan.rule)
    climber.grow()
    climber.shake(Budget(5, 1e9))
    met = [*found.ranking(), *found.by_size.values()]
    assert len(met) > 5
    for score, rule, members in met:
        assert score == pytest.approx(plan.goal.score(plan.goal.solution(rule, members)))


@pytest.mark.parametrize("by", ["participant", "group"])
@pytest.mark.parametrize(("rho", "rated"), [([0, 0.5, 1], 1), ("free", 0.7)])
def test_planted_features_and_their_noise_are_found(by, rho, rated):
    members = planted(1, 16, 3)[0]
    data = study(np.random.default_rng(0), members, [0.35, 0.3, 0.25], 12, 0.5, 0.02, rated)
    data = data.with_groups({at: at % 2 for at in range(12)})
    fit = bc.search(data, by=by, rho=rho, sigma="auto", **QUICK)
    assert as_sets(fit.features) == as_sets(members)
    assert fit.rho == pytest.approx(0.5, abs=0.05)
    assert fit.sigma == pytest.approx(0.1 / np.sqrt(6 * rated if by == "group" else 1), rel=0.12)


def test_a_minoritys_feature_is_found_and_noise_gives_none():
    members = planted(2, 16, 3)[0]
    weights = pd.DataFrame([[0.3, 0.3, 0], [0, 0, 0.8]], ["most", "few"])
    people = {"participants": {"most": 18, "few": 2}, "sigma": 0.1, "random_seed": 0}
    options = {"by": "participant", "rho": 1, "sigma": "auto", **QUICK}
    fit = bc.search(bc.simulate(members, weights, **people), **options)
    assert as_sets(fit.features) == as_sets(members)
    assert bc.search(bc.simulate(members, 0 * weights, **people), **options).n_features == 0


def test_the_number_of_workers_does_not_matter(sortings):
    options = {"by": "participant", "rho": [0.5, 1], "sigma": "sem", **QUICK}
    one, two = (bc.search(sortings, n_jobs=n_jobs, **options) for n_jobs in (1, 2))
    assert (one, one.runners_up) == (two, two.runners_up)


def test_the_kinship_conditions_give_the_published_indclus_solution(shared):
    data = bc.read(shared / "kinship_conditions_long.csv", columns={"group": "condition"})
    fit = bc.search(data, by="group", rho=1, n_features=5, structure_cost=False, progressbar=False)
    male = fit.individual_weights.loc[:, fit.features.loc[["father", "uncle"]].all()].squeeze()
    assert f"{fit.vaf:.2%}" == "81.08%"
    assert male[["first_female", "single_female"]].round(3).tolist() == [0.413, 0.039]


def test_the_colour_deficient_observers_stand_apart(shared):
    data = bc.read(shared / "colours_helm_long.csv", dissimilarity=True)
    weights = bc.search(data, by="participant", progressbar=False).individual_weights
    shares, is_deficient = (
        weights.div(weights.sum(axis=1), axis=0),
        weights.index.str.contains("CD"),
    )
    assert (shares[is_deficient].max() < shares[~is_deficient].min()).any()


@pytest.mark.parametrize(
    ("by", "groups", "unit"),
    [
        ("participant", "aaaaaaaaab", "participants"),
        ("group", "aaaaabbbbb", "participants"),
        ("group", "aaaaaaabbb", "pairs"),
    ],
)
def test_support_is_for_real_features_only(by, groups, unit):
    members = planted(1, 16, 3)[0]
    data = study(np.random.default_rng(0), members[:, :2], [0.35, 0.3], 10, 1)
    fit = bc.evaluate(data.with_groups(dict(enumerate(groups))), members, rho=1, by=by)
    stable = bc.stability(fit, resamples=10, progressbar=False)
    assert (stable.resampled, stable.support.tolist()) == (unit, pytest.approx([1, 1, 0], abs=0.15))
    errors = [np.nanstd(own - fit.predict()) for own in (stable.predict(), data.values)]
    assert errors[0] < 0.7 * errors[1]  # the average keeps little of the data's noise


@pytest.mark.parametrize("by", ["participant", "group"])
def test_the_choice_among_candidates_equals_enumeration(by):
    members = planted(0, 10, 3)[0]
    weights = pd.DataFrame([[0.3, 0.2, 0], [0.3, 0, 0.3]], ["most", "few"])
    people = {"most": 4, "few": 2}
    data = bc.simulate(members, weights, rho=0.7, sigma=0.04, participants=people, random_seed=0)
    pool = np.hstack([members, decoys(0, 10, 4)])
    options = {"by": by, "rho": 0.7, "sigma": 0.04}
    scores = {}
    for size in range(5):
        for chosen in combinations(range(7), size):
            fit = bc.evaluate(data, pool[:, list(chosen)], **options)
            scores[chosen] = fit.gcc + np.log(comb(7, size))
    fit = bc.search(data, candidates=pool, **options, **QUICK)
    assert min(scores, key=scores.get) == (0, 1, 2)
    assert sorted(fit.names) == ["F1", "F2", "F3"]
    assert fit.gcc + fit.structure_cost == pytest.approx(min(scores.values()))


def test_the_asymmetric_model_finds_features_that_only_some_people_use():
    members = planted(1, 12, 3)[0]
    weights = pd.DataFrame([[0.3, 0.3, 0], [0.3, 0, 0.4]], ["most", "few"])
    truth = {"model": "asymmetric", "rho": 0.4, "sigma": 0.05}
    people = {"most": 4, "few": 2}
    data = bc.simulate(members, weights, **truth, asymmetry=0.8, participants=people, random_seed=0)
    fit = bc.search(data, by="participant", **truth, **QUICK)
    assert as_sets(fit.features) == as_sets(members)
    assert fit.asymmetry == pytest.approx(0.8, abs=0.05)
