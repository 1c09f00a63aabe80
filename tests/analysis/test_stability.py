"""Support, memberships and the averaged prediction."""

import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bayesclust as bc
import reference
from bayesclust.analysis.stability import Stability
from bayesclust.model.blending import Structure
from bayesclust.model.matching import best_matches
from bayesclust.model.rules.contrast import Contrast
from bayesclust.recurrence import searching
from problems import MODELS, planted, planted_model, random_features, study

stability = functools.partial(bc.stability, resamples=20, progressbar=False)
search = functools.partial(bc.search, sigma="auto", effort=0.2, progressbar=False)


def columns(*rows):
    return np.array([[*map(int, row)] for row in rows], dtype=bool).T


@given(st.integers(0, 1000))
def test_matches_equal_those_of_plain_sets(seed):
    rng = np.random.default_rng(seed)
    members, others = (random_features(rng, 10, count, rhos=()) for count in (3, 4))
    sides = np.hstack([others, ~others])
    assert_allclose(best_matches(members, sides)[0], reference.best_overlaps(members, others))


def test_support_and_memberships_by_hand():
    fit = bc.evaluate(np.arange(45.0), columns("1110000000", "1111111100"), rho=1, sigma=1)
    found = [
        columns("1110000000", "0000000011"),  # the same, and the second's complement
        columns("1111000000", "1111111000"),  # Jaccard 3/4, and 2/3 on the smaller sides
        columns("0001111111", "1111111100"),
        columns("1100000000", "1111111100"),
    ]
    resamples = tuple((Structure(Contrast(1), own, np.array([0.5, 0.25, 0])),) for own in found)
    result = Stability(
        fit.refit(rho=0.5), "pairs", 0, False, resamples, (1,) * 4, (1.0,), 1, None, "search"
    )
    assert result.support.tolist() == [0.75, 0.75]
    assert result.memberships()["F1"].tolist() == [1, 1, 0.75, 0.25, 0, 0, 0, 0, 0, 0]
    assert result.memberships()["F2"].tolist() == [1, 1, 1, 1, 1, 1, 1, 0.75, 0, 0]
    assert result.summary()["unsure"].tolist() == [["2", "3"], ["7"]]
    assert result.predict().iloc[0, 1] == (0.5 + 0.75 + 0.25 + 0.75) / 4
    assert "2 features of 10 items: 2 tentative" in repr(result)


@pytest.mark.parametrize(
    ("n_people", "resampled"), [(1, "pairs"), (4, "pairs"), (12, "participants")]
)
def test_planted_features_have_support_and_an_invented_one_has_none(n_people, resampled):
    rng, members = np.random.default_rng(0), planted(0, 20, 4)[0]
    data = study(rng, members[:, :3], [0.5, 0.45, 0.4], n_people, rho=1)
    result = stability(bc.evaluate(data, members, rho=1, sigma=0.1 / np.sqrt(n_people)))
    assert result.resampled == resampled
    assert (result.support[:3] >= 0.9).all()
    assert result.support.iloc[3] <= 0.1
    assert [notice.code for notice in result.notices] == ["few-to-resample"] * (n_people == 4)


def test_a_feature_of_one_participant_has_little_support():
    members, rng = planted(0, 16, 2)[0], np.random.default_rng(0)
    weights = [[0.4, 0.0]] * 11 + [[0.4, 3.0]]
    stack = [
        bc.simulate(members, own, rho=1, sigma=0.05, random_seed=rng).values for own in weights
    ]
    fit = search(
        bc.Similarity(np.array(stack), scale="identity"), sigma=0.03, rho=1, structure_cost=True
    )
    shared, own = stability(fit, resamples=60).support
    assert shared == 1
    assert own == pytest.approx(1 - (11 / 12) ** 12, abs=0.13)  # how often that person is drawn


def test_the_average_is_nearer_the_truth_than_the_data_and_rho_spreads_around_its_own():
    truth, data = (planted(0, 20, 4, 0.5, sigma)[1] for sigma in (0, 0.05))
    result = stability(search(data))
    errors = [np.nanstd(own - truth.values) for own in (result.predict().to_numpy(), data.values)]
    assert errors[0] < 0.6 * errors[1]
    assert result.rho.between(0.3, 0.7).all()


def test_reweighted_pairs_are_all_kept():
    data = planted(0, 12, 2, missing=0.2)[1]
    (pairs,) = data.pairs.with_other_rows(1, np.random.default_rng(0))
    weights = pairs.weights()[data.pairs.indices()]
    assert ((pairs.counts > 0) == (data.counts > 0)).all()
    assert (pairs.counts == pairs.counts.T).all()
    assert weights.std() == pytest.approx(1, abs=0.3)  # as in drawing with replacement


def test_a_clear_feature_of_two_items_has_support_in_a_bare_matrix():
    members = columns("110000000000", "000111110000")
    data = bc.simulate(members, [0.6, 0.3], rho=1, sigma=0.02, random_seed=0)
    assert (stability(search(data)).support >= 0.9).all()
    complements = stability(bc.evaluate(data, ~members, rho=1, sigma=0.02))
    assert (complements.support <= 0.1).all()


def test_a_refit_does_not_claim_that_rho_was_chosen(fit):
    assert "0.3 (fixed)" in repr(stability(fit.refit(rho=0.3), resamples=2))


@pytest.fixture(scope="module")
def fit():
    return search(planted(0, 14, 3, sigma=0.08)[1], rho=[0.5, 1])


def test_the_seed_decides_and_the_workers_do_not(fit):
    one, two, other = (
        stability(fit, n_jobs=n_jobs, random_seed=seed).predict()
        for n_jobs, seed in [(1, 0), (3, 0), (1, 1)]
    )
    assert one.equals(two)
    assert not one.equals(other)


@pytest.mark.parametrize("model", MODELS[1:])
def test_the_other_models(model):
    free = {"asymmetry": "free"} if model == "asymmetric" else {}
    settings, members, _, data = planted_model(0, model, model == "asymmetric", 14, 2, 0.01)
    result = stability(bc.evaluate(data, members, sigma=0.02, **settings | free), resamples=4)
    assert result.support.tolist() == [1, 1]
    assert np.nanstd(result.predict() - result.fit.data.values) < 0.02


def test_the_fewest_pairs_survive_resampling():
    result = stability(search(np.array([0.9, 0.1, 0.2, 0.15, 0.1, 0.2])))
    assert result.predict().iloc[0, 1] >= result.predict().iloc[0, 2]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_keeps_the_finished_resamples(fit, n_jobs, monkeypatch, press_ctrl_c):
    calls, real = iter(range(10**6)), searching.search_quickly

    def interrupt_the_sixth(*arguments):
        if next(calls) == 5:
            press_ctrl_c()
        return real(*arguments)

    monkeypatch.setattr(searching, "search_quickly", interrupt_the_sixth)
    result = stability(fit, resamples=5000, n_jobs=n_jobs)
    assert 4 <= result.n_resamples < 500
    assert [notice.code for notice in result.notices] == ["interrupted"]


@pytest.mark.parametrize("resamples", [0, 2.5, 10**6])
def test_bad_counts_are_refused(fit, resamples):
    with pytest.raises(bc.InputError, match="resamples"):
        stability(fit, resamples=resamples)
