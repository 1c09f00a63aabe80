"""Resampling, cross-validation and the whole analysis of choices, in Python and as commands."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app
from bayesclust.model.held_out import make_folds
from choices import QUIET, guesses, planted, splits

MEMBERS, WEIGHTS, DATA = planted(5, 12, 3, rho=0.5, trials=2400, participants={"a": 6, "b": 6})


@pytest.mark.parametrize("by", [None, "participant", "group"])
def test_a_resample_holds_whole_participants(by):
    trials = bc.evaluate(DATA, MEMBERS, by=by).solution.observations
    (drawn,) = trials.with_other_people(DATA.responses, DATA.scale, 1, np.random.default_rng(0))
    each = np.array([DATA.subset(participants=[x]).counts.ravel() for x in DATA.participants])
    times = np.linalg.lstsq(each.T, drawn.pairs.counts.ravel())[0]
    assert times == pytest.approx(times.round(), abs=1e-6)
    assert (times.sum(), times.min()) == pytest.approx((12, 0), abs=1e-6)
    assert by != "group" or times[:6].sum() == pytest.approx(6)


def test_planted_features_recur_and_a_wrong_one_does_not():
    data = planted(5, 12, 3, rho=0.5, trials=2400)[2]
    fit = bc.evaluate(data, np.column_stack([MEMBERS, np.arange(12) % 5 == 0]), rho=0.5)
    stable = bc.stability(fit, resamples=10, **QUIET)
    assert stable.resampled == "trials"
    assert stable.support.tolist() == [1, 1, 1, 0]


def test_a_kept_pair_that_a_resample_never_offers():
    keep = np.arange(20)[:, None] // 2 == [0, 1]
    fit = bc.search(planted(5, 20, 3, trials=200)[2], keep=keep, effort=0.1, **QUIET)
    assert bc.stability(fit, resamples=12, **QUIET).support[:2].max() < 0.8


@pytest.mark.parametrize("kind", ["choices", "ratings"])
def test_features_of_unlinked_sets_recur(kind):
    halves, options = [[0, 1, 2], [6, 7, 8]], {"labels": range(12), "random_seed": 0}
    if kind == "choices":
        table = bc.simulate(halves, [3, 3], trials=6000, **options).trials
        data, sigma = bc.read(table[(table.astype(int) // 6).nunique(axis=1) == 1]), None
    else:
        is_within = np.equal.outer(*[np.arange(12) // 6] * 2)
        data = np.where(is_within, bc.simulate(halves, [0.4, 0.4], **options).values, np.nan)
        sigma = 0.05
    fit = bc.search(data, rho=1, sigma=sigma, structure_cost=True, effort=0.2, **QUIET)
    assert bc.stability(fit, resamples=5, **QUIET).support.tolist() == [1, 1]


def test_the_average_of_resamples_is_no_bolder_than_the_trials_allow():
    """Each resample finds features in guesses, at its finer levels."""
    fit = bc.search(guesses(0, 12, 200), rho=[0, 1], effort=0.1, **QUIET)
    stable = bc.stability(fit, resamples=20, **QUIET)
    assert np.mean([own[-1].members.shape[1] for own in stable.resamples]) > 2
    assert np.nanstd(stable.predict()) < 0.1


@pytest.mark.slow
@pytest.mark.posterior
def test_an_analysis_predicts_new_trials_and_new_members_of_its_groups():
    members, weights, data = planted(2, trials=1000)
    fresh = bc.simulate(members, weights, rho=0.5, trials=20_000, random_seed=99)
    result = bc.analyse(data, resamples=40, **QUIET)
    assert result.log_loss(fresh) < result.fit.log_loss(fresh) + 0.01
    weights = pd.DataFrame([[4.0, 0, 1], [0, 4.0, 1]], ["a", "b"], ["F1", "F2", "F3"])
    old, new = (
        bc.simulate(MEMBERS, weights, trials=2400, participants=6, random_seed=x) for x in (0, 1)
    )
    table = new.trials.assign(group=lambda x: x["participant"].map(new.groups))
    new = bc.read(table.assign(participant="new " + table["participant"]))
    result = bc.analyse(old, by="group", rho=1, effort=0.2, resamples=4, **QUIET)
    assert result.log_loss(new) == pytest.approx(result.fit.log_loss(new), abs=0.01)


def test_cross_validation_scores_the_trials_that_each_search_did_not_see():
    options = {"effort": 0.1, "random_seed": 3, **QUIET}
    table = bc.cross_validate(DATA, rho=[0.5, 1], folds=2, **options)
    fold_of, losses = make_folds(DATA, 2, np.random.default_rng(3)).fold_of, []
    for fold in 0, 1:
        rest, held = (bc.read(DATA.trials[(fold_of == fold) == x]) for x in (False, True))
        losses.append(bc.search(rest, rho=0.5, **options).log_loss(held))
    assert table["rho"].tolist() == [0.5, 1]
    assert table["log_loss"][0] == pytest.approx(np.mean(losses))
    assert "sigma" not in table


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


@pytest.mark.slow
@pytest.mark.posterior
@pytest.mark.parametrize("by", [[], ["--by", "group"]])
def test_from_a_file_to_a_report_and_predictions(by, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trials = DATA.trials
    trials.assign(group=trials["participant"].map(DATA.groups)).to_csv("a.csv", index=False)
    options = "--rho", "0.5,1", "--effort", 0.2, "--resamples", 10
    text = run("analyse", "a.csv", *options, "--out", "out", *by)
    result = bc.load("out/analysis.json")
    assert "3 well supported" in text
    well_supported = result.fit.features.loc[DATA.labels, result.stability.support >= 0.8]
    assert splits(well_supported) == splits(MEMBERS)
    page = Path("out/report.html").read_text("utf-8")
    assert "log odds" in page
    assert [word for word in ("σ", "VAF", "constant", "nan") if f" {word}" in page + text] == []
    run("simulate", "out/fit.json", "new.csv", "--participants", 6, "--trials", 600)
    assert bc.read("new.csv").trials.shape == (600, 4)
    record = run("predict", "a.csv", "--fit", "out/analysis.json", "--json")
    given = [row["p_odd"] for row in record["trials"]]
    assert record["log_loss"] == pytest.approx(-np.log(given).mean())
    assert record["log_loss"] == pytest.approx(result.fit.log_loss(), abs=0.01)
    assert f"{record['log_loss']:.3f}" in run("predict", "a.csv", "--fit", "out/analysis.json")


@pytest.mark.slow
@pytest.mark.posterior
def test_the_other_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.trials.to_csv("a.csv", index=False)
    record = run("fit", "a.csv", "--rho", "free", "--effort", 0.2, "--json", "--out", "out")
    assert (record["sigma"], record["constant"]) == (None, None)
    assert record["posterior"]["rho"]["lower"] < 0.5 < record["posterior"]["rho"]["upper"]
    assert run("compare", "a.csv", "--effort", 0.1, "--json")["same_features"][0]["fit"] == "ρ free"
    text = run("cross-validate", "a.csv", "--rho", "0.5,1", "--folds", 2, "--effort", 0.1)
    assert "held-out trials" in text
    assert text.index("0.5") < text.index(" 1 ")


@pytest.mark.slow
@pytest.mark.posterior
@pytest.mark.parametrize("by", [None, "participant"])
def test_guesses_are_analysed_saved_and_reported(by, tmp_path):
    data = guesses(0, 10, 600, participants=6)
    result = bc.analyse(data, by=by, effort=0.2, resamples=5, **QUIET)
    result.save(tmp_path / "a.json")
    loaded = bc.load(tmp_path / "a.json")
    bc.report(loaded, tmp_path / "a.html")
    assert loaded.fit.n_features == 0
    assert loaded.log_loss() == pytest.approx(np.log(3), abs=0.05)


@pytest.mark.slow
@pytest.mark.posterior
def test_the_shapes_and_colours_are_predicted_better_than_by_ste(shared):
    file = shared / "oddoneout_shapecolour16.csv"
    train, test = (bc.read(file, where={"split": own}) for own in ("train", "test"))
    assert bc.analyse(train, **QUIET).log_loss(test) < 0.387
    assert bc.search(train, by="participant", **QUIET).log_loss(test) < 0.258
