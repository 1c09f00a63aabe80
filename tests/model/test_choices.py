"""Fits to choices, against the likelihood written out trial by trial."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, softmax

import bayesclust as bc
import choices
from choices import TASKS, effects, planted

MEMBERS, WEIGHTS, DATA = planted(1, 10, 3, trials=900, participants={"a": 2, "b": 1}, weight_sd=0.5)
FIT = bc.evaluate(DATA, MEMBERS, rho=0.5)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("rho", [0, 0.3, 1])
def test_weights_and_criteria(task, rho):
    members, _, data = planted(2, 10, 3, rho=rho, trials=600, task=task)
    members = np.column_stack([members, np.arange(10) % 4 == 0, np.arange(10) % 3 == 1])
    fit, design = bc.evaluate(data, members, rho=rho), effects(data, members, rho)
    weights = choices.mode(design)[0]
    loss = -choices.log_likelihoods(design, weights)
    assert fit.weights.to_numpy() == pytest.approx(weights, abs=1e-4)
    assert fit.gcc == pytest.approx(choices.gcc(design, weights), abs=1e-3)
    assert fit.bic == pytest.approx(2 * loss.sum() + 5 * np.log(600), abs=1e-3)
    assert fit.log_loss() == pytest.approx(loss.mean())
    assert fit.vaf == pytest.approx(1 - loss.mean() / np.log(design.shape[1]), abs=1e-6)
    assert (fit.sigma, fit.constant, fit.likelihood, fit.n_parameters) == (None, None, "choice", 5)


def test_one_weight_is_the_log_odds():
    rows = [["a", "b", "c", 7500], ["a", "c", "b", 2500], ["c", "d", "a", 1]]
    data = bc.read(
        pd.DataFrame(rows, columns=["anchor", "chosen", "other", "n"]), layout="triplets"
    )
    similarities = bc.evaluate(data, [["a", "b"]], rho=1).predict()
    assert similarities.loc["a", "b"] - similarities.loc["a", "c"] == pytest.approx(np.log(3), 1e-4)


@pytest.mark.parametrize("task", TASKS)
def test_either_task_identifies_rho(task):
    members, _, data = planted(3, 10, 3, rho=0.4, trials=3000, task=task)
    fit = bc.evaluate(data, members, rho="free")
    best = minimize_scalar(lambda x: choices.mode(effects(data, members, x))[1], bounds=(0, 1))
    assert fit.rho == pytest.approx(best.x, abs=1e-3)
    assert fit.rho == pytest.approx(0.4, abs=0.15)
    # ρ is one more column of the design, with a range of 1 and not 10.
    slope = (effects(data, members, 1) - effects(data, members, 0)) @ fit.weights.to_numpy() / 10
    design = np.dstack([effects(data, members, fit.rho), slope])
    assert fit.gcc == pytest.approx(choices.gcc(design, np.append(fit.weights, 0)), abs=1e-4)


def test_a_feature_and_its_complement_leave_rho_unidentified():
    sides = np.column_stack([MEMBERS[:, 0], ~MEMBERS[:, 0]])
    fit = bc.evaluate(DATA, sides, rho="free")
    assert "unidentified" in [notice.code for notice in fit.notices]
    assert fit.n_parameters == 2
    with pytest.raises(bc.InputError, match="degenerate at ρ = 0"):
        bc.evaluate(DATA, sides, rho=0)


def test_a_feature_that_no_trial_tests_is_refused():
    rows = [list("abc"), list("bca"), list("def"), list("efd")]
    data = bc.read(pd.DataFrame(rows, columns=["item1", "item2", "odd"]), layout="triplets")
    for call in bc.evaluate, lambda data, own: bc.search(data, keep=own):
        with pytest.raises(bc.InputError, match="degenerate"):
            call(data, [list("abc")])


@pytest.mark.parametrize("task", TASKS)
def test_perfect_separation_leaves_a_finite_weight(task):
    half = np.arange(8)[:, None] < 4
    data = bc.simulate(half, [80], rho=0, trials=1000, task=task, random_seed=0)
    fit = bc.search(data, rho=0, progressbar=False)
    assert choices.splits(fit.features, 0) == choices.splits(half, 0)
    assert fit.weights.iloc[0] == pytest.approx(choices.mode(effects(data, half, 0))[0][0], 1e-4)
    assert 8 < fit.weights.iloc[0] < 16
    assert "unbounded-weight" in [notice.code for notice in fit.notices]
    assert "unbounded-weight" not in [notice.code for notice in FIT.notices]


def test_the_mixed_model_gives_each_feature_its_own_rho():
    fit = bc.evaluate(DATA, MEMBERS, model="mixed", kinds=["common", "distinctive", "common"])
    weights = choices.mode(effects(DATA, MEMBERS, np.array([1, 0, 1])))[0]
    assert fit.weights.to_numpy() == pytest.approx(weights, abs=1e-4)


@pytest.mark.parametrize("by", ["participant", "group"])
def test_each_source_is_fitted_as_if_alone(by):
    fit = FIT.refit(by=by)
    people = {"1": [1], "2": [2], "3": [3]} if by == "participant" else {"a": [1, 2], "b": [3]}
    alone = [bc.evaluate(DATA.subset(participants=x), MEMBERS, rho=0.5) for x in people.values()]
    assert fit.individual_weights.index.tolist() == [*people]
    assert np.allclose(fit.individual_weights, [own.weights for own in alone], atol=1e-5)
    assert fit.gcc == pytest.approx(sum(own.gcc for own in alone))
    each = pd.concat([own.predict_proba(own.data) for own in alone])
    assert np.allclose(fit.predict_proba(DATA), each, atol=1e-5)
    with pytest.warns(bc.BayesclustWarning, match="'new' has no weights"):
        stranger = fit.predict_proba(DATA.trials.assign(participant="new"))
    assert stranger.equals(fit.predict_proba(DATA.trials.drop(columns="participant")))


def test_the_probability_of_each_answer():
    s = FIT.predict().to_numpy()
    odd = FIT.predict_proba([[0, 4, 7]]).iloc[0]
    assert odd.tolist() == pytest.approx(softmax([s[4, 7], s[0, 7], s[0, 4]]))
    fit = bc.evaluate(planted(1, 10, 3, task="anchor", trials=300)[2], MEMBERS, rho=0.5)
    s, trial = fit.predict().to_numpy(), pd.DataFrame({"left": [4], "probe": [0], "right": [7]})
    lead = s[0, 4] - s[0, 7]
    expected = {"left": expit(lead), "right": expit(-lead)}
    assert fit.predict_proba(trial).iloc[0].to_dict() == pytest.approx(expected)
    with pytest.raises(bc.InputError, match="anchor is unclear"):
        fit.predict_proba(trial.set_axis(list("AXB"), axis=1))
    assert fit.log_loss(DATA) == pytest.approx(-np.log(fit.predict_proba(DATA)["odd"]).mean())
    assert fit.log_loss(DATA.subset(DATA.labels[::-1])) == pytest.approx(fit.log_loss(DATA))


@pytest.mark.parametrize("task", TASKS)
def test_simulated_trials_are_even_and_follow_the_model(task):
    pair = np.arange(4)[:, None] < 2
    table = bc.simulate(pair, [1.5], trials=60_000, task=task, random_seed=0).trials.astype(int)
    shares = table.value_counts(normalize=True)
    if task == "anchor":
        assert shares[0, 1, 2] == pytest.approx(expit(1.5) / 12, abs=0.003)
        assert shares[2, 1, 3] == pytest.approx(0.5 / 12, abs=0.003)
    else:
        lead = softmax([1.5, 0, 0])[0]
        assert shares[0, 1, 2] + shares[1, 0, 2] == pytest.approx(lead / 4, abs=0.005)
        assert shares[2, 3, 0] + shares[3, 2, 0] == pytest.approx(1 / 12, abs=0.003)


RATED = bc.simulate(MEMBERS, [0.3, 0.2, 0.1], random_seed=0)
REFUSED = {
    "no σ and no constant": [
        lambda: bc.search(DATA, sigma=0.1),
        lambda: bc.analyse(DATA, sigma="sem"),
        lambda: bc.evaluate(DATA, MEMBERS, sigma=1),
        lambda: bc.cross_validate(DATA, sigma=[0.1]),
        lambda: FIT.refit(sigma=1),
        lambda: bc.evidence(FIT, priors=bc.Priors(sigma_scale=1)),
        lambda: bc.evidence(FIT, priors=bc.Priors(constant_scale=2)),
        lambda: bc.simulate(MEMBERS, WEIGHTS, trials=9, sigma=0.05),
        lambda: bc.simulate(MEMBERS, WEIGHTS, trials=9, constant=0),
    ],
    "does not work with choices": [
        lambda: bc.search(DATA, model="ratio"),
        lambda: bc.evaluate(DATA, MEMBERS, model="asymmetric"),
        lambda: bc.cross_validate(DATA, model=["contrast", "ratio"]),
        lambda: bc.simulate(MEMBERS, WEIGHTS, trials=9, model="ratio", rho=0.5),
        lambda: bc.sample_structures(DATA),
    ],
    "does not suit": [
        lambda: bc.search(DATA, likelihood="gaussian"),
        lambda: bc.search(RATED, likelihood="choice"),
    ],
    "is limited to 5": [lambda: bc.evidence(FIT, priors=bc.Priors(weight_scale=50))],
    "both directions": [DATA.ordered],
    "different data": [lambda: bc.compare({"a": FIT, "b": bc.evaluate(RATED, MEMBERS)})],
    "places new items by trials": [lambda: FIT.place(np.ones((1, 10)))],
    "no new item": [lambda: FIT.place(DATA)],
    "by ratings, and not by choices": [lambda: bc.evaluate(RATED, MEMBERS).place(DATA)],
    "Only a fit to choices": [lambda: bc.evaluate(RATED, MEMBERS).predict_proba([[0, 1, 2]])],
    "rows of three items": [lambda: FIT.predict_proba([[0, 1]])],
    "hold no choices": [lambda: FIT.log_loss(RATED)],
    "an item twice": [lambda: FIT.predict_proba([[0, 1, 1]])],
    "not among the items": [lambda: FIT.predict_proba([[0, 1, "x"]])],
    "needs the answers": [lambda: FIT.log_loss([[0, 1, 2]])],
    "trials must be": [lambda: bc.simulate(MEMBERS, WEIGHTS, task="anchor")],
}


@pytest.mark.parametrize(("cause", "call"), [(x, own) for x in REFUSED for own in REFUSED[x]])
def test_what_does_not_work_is_refused(cause, call):
    with pytest.raises(bc.InputError, match=cause):
        call()


@pytest.mark.parametrize("by", [None, "group"])
def test_a_fit_is_saved_whole(by, tmp_path):
    fit = bc.search(DATA, by=by, rho=[0.5, 1], effort=0.2, progressbar=False)
    fit.save(file := tmp_path / "fit.json")
    loaded = bc.load(file)
    assert (loaded, str(loaded), loaded.gcc) == (fit, str(fit), fit.gcc)
    assert loaded.data.trials.equals(DATA.trials)
    assert loaded.runners_up == fit.runners_up


def test_the_format_stays_as_it_was_written():
    file = Path(__file__).parents[1] / "released/saved/v4-triplets.json"
    fit, saved = bc.load(file), json.loads(file.read_text())["fit"]
    assert fit.weights.tolist() == pytest.approx(saved["results"]["weights"])
    assert (fit.by, fit.data.trials.shape) == ("group", (300, 4))
