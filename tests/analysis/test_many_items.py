"""Studies of over 150 items, whose resamples get the sampler in place of a search."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import bayesclust as bc
from bayesclust.recurrence.sampled.sampler import Sampler
from bayesclust.recurrence.selection import select_quadratically
from problems import as_sets

N_ITEMS = 160
MEMBERS = np.random.default_rng(1).random((N_ITEMS, 4)).argsort(axis=0) < [70, 50, 35, 25]
LOG_ODDS = [1.5, 2, 2.5, 3]
QUIET = {"progressbar": False}


def choices(seed, trials=24_000, weights=LOG_ODDS):
    return bc.simulate(MEMBERS, weights, rho=1, trials=trials, random_seed=seed)


@pytest.fixture(scope="module")
def result():
    return bc.analyse(choices(0), resamples=6, **QUIET)


def test_planted_features_are_the_well_supported_ones(result):
    is_supported = result.stability.support >= 0.8
    assert as_sets(result.fit.features.loc[:, is_supported]) == as_sets(MEMBERS)
    table = result.summary()[is_supported].sort_values("size", ascending=False)
    assert table["mean"].to_numpy() == pytest.approx(LOG_ODDS, abs=0.25)
    shares = result.stability.memberships()[table.index]
    assert np.abs(shares.to_numpy() - MEMBERS).mean() < 0.02


def test_new_trials_are_predicted_nearly_as_well_as_by_the_truth(result):
    new = choices(1, 5000)
    truth = bc.evaluate(new, MEMBERS, rho=1).log_loss()
    assert result.log_loss(new) == pytest.approx(truth, abs=0.01)


def test_the_output_names_the_method_and_shows_examples(result):
    text = " ".join(repr(result).split())
    assert result.stability.method == "sampler"
    assert "a sampler in place of a search" in text
    assert "other values are tried only on request" in text
    typicality = result.stability.typicality()["F1"]
    assert result.fit.features.loc[typicality.idxmax(), "F1"]
    _, members = bc.plots.support(result, fig=Figure())
    assert members.texts[0].get_text().startswith(f"{typicality.idxmax()}, ")
    assert f"({result.fit.features['F1'].sum()} members)" in text


@pytest.mark.slow
def test_it_is_saved_whole_with_its_table_of_memberships(result, tmp_path):
    bc.export(result, tmp_path)
    loaded = bc.load(tmp_path / "analysis.json")
    assert repr(loaded) == repr(result)
    pd.testing.assert_frame_equal(loaded.rivals, result.rivals)
    table = pd.read_csv(tmp_path / "memberships.csv", index_col=0)
    assert table.to_numpy() == pytest.approx(result.stability.memberships().to_numpy())


@pytest.fixture(scope="module")
def ratings():
    data = bc.simulate(MEMBERS, [0.1, 0.15, 0.2, 0.25], rho=1, sigma=0.15, random_seed=0)
    return bc.evaluate(data, MEMBERS, rho=1)


def test_the_number_of_workers_changes_nothing(ratings):
    one, two = (bc.stability(ratings, resamples=2, n_jobs=count, **QUIET) for count in (1, 2))
    assert one.support.tolist() == [1] * 4
    pd.testing.assert_frame_equal(one.predict(), two.predict())


def test_the_spare_features_fit_little_of_the_noise(ratings):
    predictions = bc.stability(ratings, resamples=8, **QUIET).predict()
    errors = (predictions - ratings.predict()).to_numpy()
    assert np.sqrt(np.nanmean(errors**2)) < 0.15 / 3


def test_ctrl_c_keeps_the_finished_resamples(ratings, monkeypatch, press_ctrl_c):
    calls = iter(range(10**6))
    real = Sampler.structures

    def interrupt_the_third(*arguments):
        if next(calls) == 2:
            press_ctrl_c()
        return real(*arguments)

    monkeypatch.setattr(Sampler, "structures", interrupt_the_third)
    stopped = bc.stability(ratings, resamples=500, n_jobs=1, **QUIET)
    assert stopped.interrupted
    assert 2 <= stopped.n_resamples < 50
    assert stopped.support.tolist() == [1] * 4


@pytest.mark.slow
def test_guesses_give_no_feature():
    assert bc.analyse(choices(0, weights=[0] * 4), resamples=10, **QUIET).fit.n_features == 0


@pytest.mark.slow
def test_a_kept_feature_has_support_only_if_it_is_true():
    keep = np.column_stack([MEMBERS[:, 0], np.arange(N_ITEMS) % 3 == 0])
    support = bc.analyse(choices(0), keep=keep, resamples=10, **QUIET).stability.support
    assert support.iloc[0] == 1
    assert support.iloc[1] < 0.5


@pytest.mark.slow
def test_ratings_of_noise_give_no_feature():
    noise = np.random.default_rng(1).normal(0.5, 0.1, N_ITEMS * (N_ITEMS - 1) // 2)
    data = bc.Similarity(noise, scale="identity")
    assert bc.analyse(data, rho=1, resamples=20, **QUIET).fit.n_features == 0


def test_the_selection_drops_a_feature_that_later_ones_make_redundant():
    data = bc.simulate(MEMBERS[:30, :2], [2, 2], rho=1, trials=6000, random_seed=0)
    one, other = MEMBERS[:30, :2].T
    given = bc.evaluate(data, MEMBERS[:30, :2], rho=1).solution.keep([])
    offered = np.column_stack([one | other, one, other])
    chosen, counts = select_quadratically(given, [offered], None)
    assert as_sets(chosen.members) == as_sets(offered[:, 1:])
    assert counts == [2]
