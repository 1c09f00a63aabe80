"""Searches that keep given features, or choose among them."""

import dataclasses
import functools
import itertools
from math import comb

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import bayesclust as bc
import reference
from bayesclust.searching.compiled.pool import Pool
from problems import (
    as_sets,
    decoys,
    named,
    planted,
    planted_model,
    random_features,
    study,
    uneven_stack,
)

search = functools.partial(bc.search, progressbar=False, n_jobs=1)


def codes(result):
    return {notice.code for notice in result.notices}


@pytest.mark.parametrize(
    ("rho", "missing", "options"),
    [
        (0.5, 0, {"sigma": "auto"}),
        (1, 0.3, {"sigma": 0.05, "structure_cost": True}),
        (0.3, 0, {"sigma": 0.05, "structure_cost": True, "rho": "free"}),
        (0.5, 0, {"sigma": 0.05, "n_features": 6, "rho": 0.5}),
    ],
)
def test_the_search_finds_the_rest_and_marks_the_wrong_one(rho, missing, options):
    members, data = planted(1, 24, 5, rho, missing=missing)
    wrong = decoys(0, 24, 1)
    keep = named(wrong, "wrong") | named(members[:, :2], "right")
    fit = search(data, keep=keep, effort=0.3, **options)
    table = fit.summary()
    assert table.index.tolist() == ["wrong0", "right0", "right1", "F1", "F2", "F3"]
    assert as_sets(fit.features.iloc[:, :3]) == as_sets(np.hstack([wrong, members[:, :2]]))
    assert as_sets(fit.features.iloc[:, 3:]) == as_sets(members[:, 2:])
    assert table["origin"].tolist() == ["given"] * 3 + ["found"] * 3
    assert table["doubtful"].tolist() == [True] + [False] * 5
    assert (table["cost"].iloc[:3] == 0).all()
    assert codes(fit) & {"unsupported", "doubtful"} == {"unsupported"}
    assert fit.structure_cost == pytest.approx(reference.structure_cost(members[:, 2:]))
    others = [*fit.runners_up, *fit.best_by_rho.values(), *fit.best_by_size.values()]
    assert all(own.features.iloc[:, :3].equals(fit.features.iloc[:, :3]) for own in others)


@pytest.mark.parametrize("seed", range(4))
def test_what_is_added_to_kept_features_equals_enumeration(seed):
    rng, rho = np.random.default_rng(seed), [0, 0.4, 1, 0.7][seed]
    members = random_features(rng, 6, 4, rhos=[rho])
    data = bc.simulate(members[:, 1:], [0.3, 0.4, 0.3], rho=rho, sigma=0.05, random_seed=rng)
    kept, scores = members[:, :2], []
    for added in (own for m in range(3) for own in reference.all_structures(6, m)):
        x, y = reference.weighted_problem(data.values, np.hstack([kept, added]), rho)
        gcc, parameters = reference.score(x, y, 0.05)
        scores += [gcc + reference.structure_cost(added)] * bool(parameters[2:-1].all())
    fit = search(data, keep=kept, rho=rho, sigma=0.05, structure_cost=True, max_features=4)
    assert np.array_equal(fit.features.iloc[:, :2], kept)
    assert fit.gcc + fit.structure_cost == pytest.approx(min(scores))


@pytest.mark.parametrize("seed", range(9))
def test_the_choice_among_candidates_equals_enumeration(seed):
    rng, rho, n_kept = np.random.default_rng(seed), [0.1, 0.5, 1][seed % 3], seed // 3
    features = random_features(rng, 9, 9 + n_kept, rhos=[rho])
    truth = np.hstack([features[:, rng.permutation(9)[:4]], random_features(rng, 9, 1)])
    data = bc.simulate(truth, rng.uniform(0.05, 0.3, 5), rho=rho, sigma=0.05, random_seed=rng)
    if seed % 2:
        data = bc.Similarity(uneven_stack(rng, data.values, 8), scale="identity")
    scores, kept, pool = {}, features[:, :n_kept], features[:, n_kept:]
    for chosen in (own for m in range(10) for own in itertools.combinations(range(9), m)):
        members = np.hstack([kept, pool[:, list(chosen)]])
        gcc, parameters = reference.score(*reference.linear_problem(data, members, rho=rho), 0.06)
        if parameters[n_kept:-1].all():
            scores[frozenset(f"c{at}" for at in chosen)] = gcc + np.log(comb(9, len(chosen)))
    fit = search(data, keep=kept, candidates=named(pool, "c"), rho=rho, sigma=0.06)
    assert set(fit.names[n_kept:]) == min(scores, key=scores.get)
    assert fit.gcc + fit.structure_cost == pytest.approx(min(scores.values()))
    assert fit.record.winner.score == pytest.approx(min(scores.values()))


@pytest.mark.parametrize(("rho", "sigma"), [(0, 0.05), (0.5, "auto"), (1, 0.05)])
def test_six_features_are_picked_from_among_a_thousand_decoys(rho, sigma):
    members, data = planted(2, 30, 6, rho)
    pool = named(decoys(0, 30, 1000), "decoy") | named(~members if rho == 0 else members, "true")
    fit = search(data, candidates=pool, sigma=sigma)
    assert sorted(fit.names) == [f"true{at}" for at in range(6)]
    assert all(np.flatnonzero(fit.features[name]).tolist() == pool[name] for name in fit.names)
    assert fit.structure_cost == pytest.approx(np.log(float(comb(1006, 6))))
    noise = bc.Similarity(np.random.default_rng(0).normal(0.5, 0.05, 435), scale="identity")
    assert search(noise, candidates=pool, sigma=sigma).n_features == 0


@pytest.mark.parametrize("ordered", [False, True])
def test_the_pools_sums_are_those_of_the_design(ordered):
    rng, members = np.random.default_rng(0), decoys(0, 9, 5)
    data = bc.Similarity(np.where(rng.random((4, 9, 9)) < 0.5, rng.random((4, 9, 9)), np.nan))
    data, asymmetry = (data.ordered(), 0.8) if ordered else (data, 0.5)
    x, y = reference.linear_problem(data, members, rho=0.3, asymmetry=asymmetry)
    pool = Pool(dict.fromkeys(map(bytes, members.T), ""), data.pairs)
    shares, x = 0.7 * np.array([[asymmetry, 1 - asymmetry]]), x[:, :-1]
    assert_allclose([pool.products(own, shares[0], shares) for own in pool.patterns], x.T @ x)
    assert_allclose([pool.squares(shares), pool.moments(shares)], [(x * x).sum(axis=0), y @ x])


@pytest.mark.parametrize("model", ["mixed", "asymmetric", "ratio"])
@pytest.mark.parametrize("has_candidates", [False, True])
@pytest.mark.slow
def test_the_other_models_take_a_theory(model, has_candidates):
    settings, members, _, data = planted_model(0, model, ordered=model == "asymmetric")
    pool = np.hstack([members, decoys(0, 12, 20)]) if has_candidates else None
    options = {"model": model, "sigma": 0.03, "structure_cost": True, "effort": 0.3}
    fit = search(data, keep=members[:, :2], candidates=pool, **options)
    truth = bc.evaluate(data, members, **settings, sigma=0.03)
    assert fit.vaf == pytest.approx(truth.vaf, abs=0.002)
    assert fit.n_features == 4
    assert (fit.profile.index.tolist() == ["mixed"]) == (model == "mixed")
    assert np.array_equal(fit.features.iloc[:, :2], members[:, :2])
    assert (fit.kinds or [])[:2] == (truth.kinds or [])[:2]


def test_the_ratio_models_choice_among_candidates_equals_enumeration():
    members = planted(0, 10, 3)[0]
    options = {"model": "ratio", "rho": 0.6, "sigma": 0.04}
    data = bc.simulate(members, [0.3, 0.3, 0.2], constant=0.2, **options, random_seed=0)
    pool = np.hstack([members[:, 1:], decoys(0, 10, 3)])
    scores = {}
    for size in range(4):
        for chosen in itertools.combinations(range(5), size):
            fit = bc.evaluate(data, np.hstack([members[:, :1], pool[:, list(chosen)]]), **options)
            if fit.weights.all():
                scores[frozenset(f"c{at}" for at in chosen)] = fit.gcc + np.log(comb(5, size))
    fit = search(data, keep=members[:, :1], candidates=named(pool, "c"), **options)
    assert set(fit.names[1:]) == min(scores, key=scores.get) == {"c0", "c1"}
    assert fit.gcc + fit.structure_cost == pytest.approx(min(scores.values()))


def test_a_search_by_participant_keeps_features():
    members, wrong = planted(0, 14, 3)[0], decoys(1, 14, 1)
    data = study(np.random.default_rng(0), members, [0.3, 0.25, 0.3], 6)
    keep = np.hstack([members[:, :1], wrong])
    fit = search(data, keep=keep, by="participant", rho=0.5, sigma="auto", effort=0.3)
    assert as_sets(fit.features) == as_sets(np.hstack([members, wrong]))
    assert fit.summary()["doubtful"].tolist() == [False, True, False, False]


def test_a_rho_at_which_the_kept_features_coincide_is_passed_over():
    members, data = planted(0, 12, 3)
    keep = np.column_stack([members[:, 0], ~members[:, 0]])
    fit = search(data, keep=keep, sigma=0.05, structure_cost=True, effort=0.3)
    assert fit.profile.index.tolist() == [step / 10 for step in range(1, 11)]
    with pytest.raises(bc.InputError, match="degenerate at ρ = 0: 'F2' has the same effect"):
        search(data, keep=keep, rho=0)


def test_a_kept_feature_may_span_unlinked_sets_and_lose_its_pairs_in_a_fold():
    features = [[0, 1, 6, 7], [2, 3, 4], [8, 9, 10], [4, 5]]
    options = {"rho": 1, "sigma": 0.02, "random_seed": 0}
    values = bc.simulate(features, [0.4] * 4, labels=range(12), **options).values.copy()
    values[:6, 6:] = values[6:, :6] = np.nan
    data, keep = bc.Similarity(values, scale="identity"), [features[0], features[3]]
    fit = search(data, keep=keep, structure_cost=True, **options)
    assert as_sets(fit.features) == set(map(frozenset, features))
    assert not fit.summary()["doubtful"].any()
    table = bc.cross_validate(data, keep=keep, candidates=features, effort=0.1, **options)
    assert table["n_features"].item() == pytest.approx(4 - 1 / 5)


def test_each_part_says_how_much_it_explains():
    members, data = planted(1, 20, 4)
    fit = search(data, keep=members[:, :2], rho=0.5, sigma=0.05, structure_cost=True, effort=0.3)
    given, found = (bc.evaluate(data, own, rho=0.5).vaf for own in np.split(members, 2, axis=1))
    assert_allclose(fit.explained, [[2, given, fit.vaf - found], [2, found, fit.vaf - given]])
    assert f"2; VAF {given:.1%} alone, and {fit.vaf - found:.1%} on top" in repr(fit)


def test_candidates_of_no_use_are_named_and_not_paid_for():
    members, data = planted(0, 10, 2)
    pool = named(members, "true") | {"one": [3], "none": [], "all": [*range(10)], "odd": [0, 9]}
    pool["twin"] = pool["true1"]
    fit = search(data, keep={"held": pool["true0"]}, candidates=pool, sigma=0.05, rho=0.5)
    assert (fit.names, fit.structure_cost) == (("held", "true1"), pytest.approx(np.log(2)))
    unfit, twins = fit.notices
    assert "'one', 'none', 'all'" in unfit
    assert "'true0 = held', 'twin = true1'" in twins


def test_stability_asks_whether_named_features_earn_their_place():
    members, data = planted(1, 20, 4)
    near = members[:, 3] | (np.arange(20) == np.argmin(members[:, 3]))
    for wrong, pool in (decoys(1, 20, 1), None), (near, np.hstack([members, decoys(0, 20, 200)])):
        keep = {"right": np.flatnonzero(members[:, 0]), "wrong": np.flatnonzero(wrong)}
        fit = search(data, keep=keep, candidates=pool, rho=0.5, sigma=0.05, structure_cost=True)
        stable = bc.stability(fit, resamples=10, progressbar=False)
        assert stable.support.round().tolist() == [1, 0, 1, 1, 1]
        assert stable.summary()["unsure"].iloc[:2].tolist() == [[], []]


@pytest.mark.posterior
def test_such_fits_save_load_repeat_and_compare(tmp_path):
    members, data = planted(0, 10, 3)
    pool, options = named(np.hstack([members, decoys(0, 10, 5)]), "c"), {"rho": 0.5, "sigma": 0.05}
    fits = {
        "theory": bc.evaluate(data, members[:, :2], **options),
        "added": search(data, keep=members[:, :2], structure_cost=True, **options),
        "chosen": search(data, keep=members[:, :1], candidates=pool, **options),
    }
    for name in "added", "chosen":
        (fit := fits[name]).save(tmp_path / name)
        fits[name] = loaded = bc.load(tmp_path / name)
        assert (loaded, loaded.settings, repr(loaded)) == (fit, fit.settings, repr(fit))
        assert loaded.runners_up == fit.runners_up
        assert search(data, **dataclasses.asdict(loaded.settings)) == fit
        assert loaded.refit(sigma=0.1).structure_cost == fit.structure_cost
    priors = bc.compare(fits)["log_structure_prior"][list(fits)]
    assert_allclose(priors, [0, -reference.structure_cost(members[:, 2:]), -np.log(comb(7, 2))])
    alike = bc.compare({name: fits[name] for name in ("chosen", "added")})  # the same features
    assert alike["probability"].iloc[0] == pytest.approx(
        expit(abs(priors["chosen"] - priors["added"]))
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": [["mother", "farther"]]}, "The nearest to 'farther' is 'father'"),
        ({"keep": [["son"]]}, "holds 1 item"),
        ({"keep": [["son", "aunt"], ["aunt", "son"]]}, "'F1' and 'F2' are the same"),
        ({"keep": [["son", "aunt"]], "n_features": 0}, "counts the 1 kept"),
        ({"keep": "male"}, "or a file of them"),
        ({"keep": "absent.csv"}, "absent.csv: No such file"),
        ({"candidates": []}, "nothing to choose"),
        ({"candidates": [["son", "aunt"]], "n_features": 2}, "no more than 1"),
        ({"candidates": pd.DataFrame(np.ones((15, 10_001)))}, "at most 10,000"),
        ({"keep": {"a": ["son", "aunt"]}, "candidates": {"a": ["son", "niece"]}}, "different"),
    ],
)
def test_a_theory_that_cannot_be_used_is_refused(sortings, options, message):
    with pytest.raises(bc.InputError, match=message):
        search(sortings, **options)


def two_groups():
    features = {"x": [0, 1, 2], "y": [2, 3, 4]}
    weights = pd.DataFrame({"x": [0.4, 0.2], "y": [0.2, 0.35]}, index=["one", "two"])
    options = {"participants": 3, "weight_sd": 0.05, "rho": 0.6, "random_seed": 0}
    return features, bc.simulate(features, weights, labels=range(7), **options)


def test_a_candidate_is_not_chosen_again_as_the_other_kind():
    features, data = two_groups()
    fit = search(data, model="mixed", by="group", candidates=features, effort=0.05)
    assert sorted(fit.names) == ["x", "y"]


def test_a_free_rho_is_not_held_at_1_by_features_that_leave_it_unidentified():
    features, data = two_groups()
    fit = search(data, by="group", rho="free", effort=0.2)
    assert as_sets(fit.features) == set(map(frozenset, features.values()))
    assert fit.rho == pytest.approx(0.6, abs=0.05)


def test_kept_features_that_leave_no_residuals_need_a_sigma():
    data = bc.Similarity([0.9, 0.5, np.nan, np.nan, np.nan, 0.2], scale=(0, 1))
    with pytest.raises(bc.InputError, match="no residuals from which to find σ"):
        search(data, keep=[[0, 1], [0, 2]])
