"""Individuals and groups, from the command line to the saved files and the plots."""

import base64
import json
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app
from bayesclust.display.spreadsheet import ratings_csv
from problems import as_sets, planted, stack_of, with_raters
from reference import design

MEMBERS = planted(0, 12, 2)[0]
LABELS, GROUPS = [f"item {letter}" for letter in "abcdefghijkl"], ["=$x^$", "<b>"]
WEIGHTS = pd.DataFrame([[0.5, 0.2], [0.3, 0.2]], GROUPS)


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Ten careful people, of whom one reversed the scale; one more at random; and their groups."""
    monkeypatch.chdir(tmp_path)
    data = bc.simulate(MEMBERS, WEIGHTS, constant=0.2, participants=5, random_seed=0)
    stack = stack_of(with_raters(data, np.random.default_rng(0)))
    (tmp_path / "data.csv").write_bytes(ratings_csv(bc.Similarity(stack, LABELS, scale="identity")))
    rows = [f"{who};{GROUPS[who > 4]}" for who in range(11)]
    (tmp_path / "groups.csv").write_text("\n".join(["Our people", "id;kind", *rows]))
    return tmp_path


def test_reliability_flags_and_plans(folder):
    record = json.loads(run("reliability", "data.csv", "--target", "0.99", "--json").stdout)
    check = bc.reliability(bc.read("data.csv"))
    assert (record["split_half"], record["needed"]) == (
        check.split_half,
        {"0.99": check.needed(0.99)},
    )
    assert [row["flag"] for row in record["participants"]] == [""] * 9 + ["reversed", "careless"]
    assert "11 participants: 2 flagged" in run("reliability", "data.csv").stdout
    chosen = "--groups", "groups.csv", "--only", "<b>", "--exclude", 9, "--exclude", 10
    assert "4 participants: none flagged" in run("reliability", "data.csv", *chosen).stdout
    ax = bc.plots.agreement(check)
    assert [text.get_text() for text in ax.texts] == ["9: reversed", "10: careless"]
    plt.close("all")


def test_numbered_people_and_groups_are_not_confused(folder):
    rows = [f"{at},{10 - at},{at // 6}" for at in range(11)]
    (folder / "groups.csv").write_text("\n".join(["n,id,group", *rows]))
    command = "reliability", "data.csv", "--groups", "groups.csv", "--json", "--only"
    record = json.loads(run(*command, "group=1").stdout)
    assert [row["participant"] for row in record["participants"]] == [*"01234"]
    assert "participant=1 or group=1" in run(*command, "1").stderr
    (folder / "groups.csv").write_text("\n".join(["n,m,group", *rows]))
    assert "Several columns" in run(*command, "group=1").stderr


@pytest.mark.posterior
@pytest.mark.slow
def test_a_free_rho_by_participant_has_a_report(folder):
    options = "--by", "participant", "--rho", "free", "--effort", 0.1, "--no-posterior"
    assert (
        "Each participant's least-squares"
        in run("fit", "data.csv", *options, "--out", "out").stdout
    )
    assert bc.load("out/fit.json").rho_free


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--exclude", "nobody"], "no participant 'nobody'"),
        (["--where", "task"], "COLUMN=VALUE"),
        (["--target", "high"], "between 0 and 1"),
        (["--groups", "data.csv"], "two columns"),
    ],
)
def test_bad_options_get_one_message(folder, options, message):
    result = run("reliability", "data.csv", *options)
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.slow
@pytest.mark.posterior
def test_one_command_compares_groups_and_keeps_it_all(folder):
    options = "--groups", "groups.csv", "--by", "group", "--rho", 1, "--resamples", 10
    result = run("analyse", "data.csv", *options, "--exclude", 9, "--out", "out", "--json")
    assert re.search("Participant '10' agreed .* To leave someone out", result.stderr)
    saved, record = bc.load("out/analysis.json"), json.loads(result.stdout)
    fit, table = saved.fit, bc.compare_groups(saved.fit, saved.posterior)
    assert (fit, len(fit.data.participants)) == (bc.load("out/fit.json"), 10)
    assert as_sets(fit.features) == as_sets(MEMBERS)
    assert record["group_differences"] == table.reset_index().to_dict("records")
    assert record["individual_weights"] == fit.individual_weights.to_dict("index")
    assert "{lower:.2f} to {upper:.2f}  *".format(**table.iloc[0]) in repr(saved)
    evidence = record["evidence"]
    assert (evidence["method"], evidence["laplace"]) == ("bridge sampling", None)
    assert evidence["log_evidence"] == saved.evidence.log_evidence
    assert evidence["groups_log_bayes_factor"] == saved.evidence.groups_log_bayes_factor
    groups_test = f"ln Bayes factor {evidence['groups_log_bayes_factor']:z.1f} for a difference"
    assert groups_test in repr(saved)
    assert groups_test in saved.evidence._repr_html_()
    own = pd.read_csv("out/individual-weights.csv", index_col=0)
    assert list(own.index) == ["'=$x^$", "<b>"]
    assert_allclose(own[["F1", "F2"]], fit.individual_weights)
    assert_allclose(pd.read_csv("out/group-differences.csv")["upper"], table["upper"])

    page = (folder / "out/report.html").read_text("utf-8")
    pictures = [base64.b64decode(own).decode() for own in re.findall('base64,([^"]*)', page)]
    assert "<b>" not in page
    assert groups_test in page
    assert "Laplace" not in page
    for label in "Difference in weight (=$x^$ − &lt;b&gt;)", "Posterior mean weight":
        assert any(label in own for own in pictures)
    drawn = bc.plots.people(fit, saved.posterior)
    people = [label.get_text() for label in drawn.get_yticklabels()]
    means = saved.posterior.posterior["participant_weight"].mean(["chain", "draw"])
    assert_allclose(drawn.images[0].get_array(), means.sel(participant=people))
    points = [line.get_xdata() for line in bc.plots.groups(fit, saved.posterior).lines[:-1]]
    assert_allclose(np.concatenate(points), table["mean"])
    plt.close("all")

    run("simulate", "out/fit.json", "new.csv", "--participants", 3, "--sigma", 0)
    again = bc.evaluate(bc.read("new.csv", scale="identity"), fit.features, sigma=0.1, by="group")
    assert_allclose(again.individual_weights, fit.individual_weights)


@pytest.mark.slow
def test_the_wines_experts_and_novices_in_one_command(shared):
    options = "--where", "task=three_piles", "--by", "group", "--resamples", 10, "--json"
    record = json.loads(run("analyse", shared / "wines_sortings_long.csv", *options).stdout)
    reds = record["group_differences"][0]
    assert sorted(record["features"][0]["items"]) == [f"R{at}" for at in range(1, 7)]
    assert (reds["first"], reds["second"]) == ("expert", "novice")
    assert reds["lower"] < reds["mean"]
    assert abs(record["evidence"]["groups_log_bayes_factor"]) < 1

    # What a weight means depends on ρ and on the other features, so refit those that were found.
    table = pd.read_csv(shared / "wines_sortings_long.csv").query("task == 'three_piles'")
    piles = table.pivot(index=["group", "participant"], columns="item", values="pile")
    members = np.column_stack([piles.columns.isin(row["items"]) for row in record["features"]])
    first, second = np.triu_indices(len(members), 1)
    together = piles.iloc[:, first].to_numpy() == piles.iloc[:, second].to_numpy()
    means = pd.DataFrame(together, piles.index).groupby("group").mean()
    gap = means.loc["expert"] - means.loc["novice"]
    expected = np.linalg.lstsq(design(members, record["rho"]), gap, rcond=None)[0][:-1]
    weights = pd.DataFrame(record["individual_weights"])
    assert_allclose(weights["expert"] - weights["novice"], expected, atol=1e-6)

    # The priors draw the groups together, but by little beside the uncertainty.
    differences = pd.DataFrame(record["group_differences"])
    assert (abs(differences["mean"] - expected) < differences["sd"] / 2).all()


def test_choices_have_a_reliability_and_place_new_items(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"labels": LABELS, "trials": 1500, "participants": 3, "random_seed": 0}
    (tmp_path / "trials.csv").write_bytes(ratings_csv(bc.simulate(MEMBERS, [3, 2.5], **options)))
    data = bc.read("trials.csv")
    record = json.loads(run("reliability", "trials.csv", "--json").stdout)
    assert record["split_half"] == bc.reliability(data).split_half

    features = pd.DataFrame(MEMBERS, LABELS, ["one", "two"])
    bc.evaluate(data, features).save("fit.json")
    trials = pd.read_csv("trials.csv")
    with_twin = trials[(trials == LABELS[0]).any(axis=1)].replace(LABELS[0], "twin")
    with_twin.to_csv("new.csv", index=False)
    record = json.loads(run("place", "fit.json", "new.csv", "--json").stdout)
    expected = features.loc[LABELS[0]].astype(float).to_dict()
    assert record["probabilities"]["twin"] == pytest.approx(expected, abs=0.05)
