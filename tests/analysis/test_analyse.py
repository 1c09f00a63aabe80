"""`analyse`, as a result that prints, saves, loads and reports."""

import csv
import json
import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.analysis import analyse as analysing
from bayesclust.cli import app
from bayesclust.model.blending import Structure
from problems import as_sets, planted, study

pytestmark = pytest.mark.posterior
QUICK = {"effort": 0.2, "resamples": 20, "progressbar": False}
PETS, TREES = ["cat", "dog", "hen", "cow"], ["oak", "elm", "ash", "yew"]
TOOLS = ["saw", "axe", "awl"]


@pytest.fixture(scope="module")
def cards(tmp_path_factory):
    """Twelve sortings, in each of which one card strays into a pile of its own."""
    rows, items = [], PETS + TREES + TOOLS
    for who in range(12):
        pets = ["Animals", "animals", "=<b>pets</b>"][who % 3]
        names = [pets] * 4 + ["trees"] * 4 + ["Group 3"] * 3
        for at, (item, name) in enumerate(zip(items, names, strict=True)):
            rows.append([who, item, *((9, "other") if at == who else (at // 4, name))])
    path = tmp_path_factory.mktemp("cards") / "cards.csv"
    columns = ["user_id", "card_label", "category_id", "category_label"]
    pd.DataFrame(rows, columns=columns).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def result(cards):
    return bc.analyse(bc.read(cards), **QUICK)


def test_a_card_sort_gives_its_piles_as_common_features_with_their_names(result):
    table = result.summary()
    assert result.fit.rho == 1
    assert dict(zip(map(tuple, table["items"]), table["pile_names"], strict=True)) == {
        tuple(PETS): ["Animals", "=<b>pets</b>"],
        tuple(TREES): ["trees"],
        tuple(TOOLS): [],
    }
    assert table["support"].tolist() == [1, 1, 1]
    assert "“trees”: oak, elm, ash, yew" in repr(result)
    assert "<b>" not in result._repr_html_()


def test_the_parts_are_those_of_the_separate_calls(result):
    fit = bc.search(result.fit.data, rho=1, effort=0.2, progressbar=False)
    assert as_sets(result.fit.features) == as_sets(fit.features)
    assert result.fit.sigma == pytest.approx(fit.sigma)
    expected = result.fit.summary(result.posterior)
    assert result.summary()[expected.columns].equals(expected)
    assert result.evidence.log_evidence == bc.evidence(result.fit).log_evidence
    alone = bc.stability(fit, resamples=20, progressbar=False).predict()
    assert np.nanmax(abs(result.predict() - alone)) < 1e-3
    assert bc.analyze is bc.analyse


def test_names_reach_every_table_and_plot(result, tmp_path):
    named = result.rename({"F1": "pets $x$", "F2": "F3", "F3": "F2"})
    names = ["pets $x$", "F3", "F2"]
    assert list(named.summary().index) == names
    assert list(named.posterior.posterior["feature"]) == names
    assert list(named.stability.memberships()) == names
    assert list(result.posterior.posterior["feature"]) == ["F1", "F2", "F3"]
    assert named.summary()["lower"].tolist() == result.summary()["lower"].tolist()
    assert bc.plots.support(named)[1].get_xticklabels()[0].get_text().startswith("pets $x$")
    assert bc.plots.space(named).get_legend().get_texts()[0].get_text() == "pets $x$ (1.00)"
    named.save(tmp_path / "named.json")
    bc.report(bc.load(tmp_path / "named.json"), tmp_path / "page.html")
    assert "F1" not in repr(named) + re.sub('src=".*?"', "", (tmp_path / "page.html").read_text())


def test_it_saves_and_loads_whole(result, tmp_path):
    result.save(tmp_path / "result.json")
    loaded = bc.load(tmp_path / "result.json")
    assert (loaded.fit, loaded.notices, repr(loaded)) == (result.fit, result.notices, repr(result))
    assert loaded.summary().equals(result.summary())
    assert loaded.predict().equals(result.predict())
    assert loaded.rivals.equals(result.rivals)
    assert type(loaded.posterior) is type(result.posterior)
    with pytest.raises(bc.InputError, match="overwrite"):
        result.save(tmp_path / "result.json")


def test_the_report_has_its_title_and_opens_with_the_answer(result, tmp_path):
    bc.report(result, tmp_path / "page.html", title="Cards <i>& piles")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<h1>Cards &lt;i&gt;&amp; piles</h1>" in page
    assert page.index("<h2>") == page.index("<h2>The answer</h2>")
    answer = page[: page.index("<figure>")]
    assert f"found 3 features, accounting for {result.fit.vaf:.0%} of the variance" in answer
    assert "Each feature came back in at least 80% of the resamples" in answer
    assert "bc.analyse(" in page
    assert "<b>" not in page


def test_the_plot_shows_support_and_memberships(result):
    bars, cells = bc.plots.support(result)
    assert [bar.get_height() for bar in bars.patches] == [1, 1, 1]
    assert (cells.images[0].get_array()[..., 0] < 0.1).sum() == 11


def test_a_large_feature_reads_all_except():
    members = np.c_[np.arange(20) >= 3, np.arange(20) % 3 == 0]
    data = bc.simulate(members, [0.4, 0.3], rho=1, sigma=0.05, random_seed=0)
    result = bc.analyse(data, sigma=0.025, rho=1, **QUICK)
    assert ": 2 well supported" in repr(result)
    assert "all except 0, 1, 2 " in repr(result)
    assert "all except 0, 1, 2 " in repr(result.fit)


def test_many_features_take_one_screen_and_the_plot_greys_the_tentative_one():
    members = np.arange(40)[:, None] // 3 == np.arange(13)
    weights = np.r_[np.linspace(0.3, 0.6, 12), 0.07]
    data = study(np.random.default_rng(3), members, weights, 12, rho=1, weight_sd=0.02)
    result = bc.analyse(data, rho=1, **QUICK)
    table = result.summary()
    assert as_sets(result.fit.features.iloc[:, :12]) == as_sets(members[:, :12])
    assert table["explains"].is_monotonic_decreasing
    assert table["explains"].sum() == pytest.approx(result.fit.vaf)
    assert (table["support"] >= 0.8).tolist() == [True] * 12 + [False] * (len(table) - 12)
    assert len(repr(result).splitlines()) <= 36
    assert "has 2 more well-supported features and " in " ".join(repr(result).split())
    bars, cells = bc.plots.support(result)
    assert bars.patches[12].get_facecolor() != bars.patches[0].get_facecolor()
    assert cells.get_xticklabels()[12].get_text() == "F13?"


def test_a_graded_group_is_one_finding_and_crossing_features_are_named():
    features = [[0, 1, 2, 3], [0, 1, 2, 4, 5], [5, 6, 7, 8, 9, 10], [9, 10]]
    data = bc.simulate(features, [0.3] * 4, labels=range(16), rho=1, sigma=0.02, random_seed=0)
    result = bc.analyse(data, rho=1, **QUICK)
    assert result.summary()["finding"].tolist() == ["F1", "F2", "F3", "F4"]  # each recurs exactly
    blurred = result.fit.solution.members.copy()
    blurred[12, 2] = True
    resample = (Structure(result.fit.solution.rule, blurred, None),)
    stability = replace(result.stability, resamples=(resample,) * 20)
    in_space = result.rivals.assign(vaf=[0.8, 0.5, 0.9, 0.9, 0.9, 0.9])
    assert replace(result, stability=stability, rivals=in_space).summary()["finding"].is_unique
    result = replace(result, stability=stability, rivals=None)
    table = result.summary()
    assert table["size"].tolist() == [6, 5, 4, 2]
    assert table["finding"].tolist() == ["F1", "F2", "F2", "F4"]
    assert table["inside"].tolist() == [[], [], [], ["F1"]]
    assert table["crosses"].tolist() == [["F2"], ["F1", "F3"], ["F2"], []]
    assert re.search(r"F2\+F3 +0, 1, 2, 3\?, 4\?, 5\? +\d+% +0.(59|60|61) ", repr(result))
    assert "F4 is inside F1. F2+F3 cuts across F1." in repr(result)
    named = result.rename({"F2+F3": "edge"})
    assert named.fit.names == ("F1", "edge (1)", "edge (2)", "F4")
    assert "F4 is inside F1. edge cuts across F1." in repr(named)
    assert named.rename({"edge": "rim"}).fit.names == ("F1", "rim (1)", "rim (2)", "F4")


THEORY = {"A": [0, 1, 2, 3], "B": [3, 4, 5, 6, 7], "C": [8, 9, 10]}


def rated(features, weights, **options):
    return bc.simulate(features, weights, labels=range(12), random_seed=0, **options)


@pytest.mark.parametrize("candidates", [None, THEORY])
def test_a_kept_feature_that_is_nearly_right_gives_way_to_the_true_one(candidates):
    data = rated(THEORY, [0.3, 0.25, 0.2], participants=12, sigma=0.1)
    result = bc.analyse(data, keep={"near": [3, 4, 5, 6]}, candidates=candidates, **QUICK)
    is_supported = result.stability.support >= 0.8
    assert as_sets(result.fit.features.loc[:, is_supported]) == set(map(frozenset, THEORY.values()))
    assert not is_supported["near"]


def test_two_categories_are_two_features():
    data = rated([range(5), range(5, 12)], [0.3, 0.3], participants=15, sigma=0.1)
    result = bc.analyse(data, **QUICK)
    assert (result.fit.rho, result.summary()["size"].tolist()) == (1, [7, 5])


@pytest.mark.parametrize("rho", [0.3, 0.6])
@pytest.mark.slow
def test_contrasts_are_listed_at_their_own_rho(rho):
    members, data = planted(1, 20, 4, rho, sigma=0.03)
    result = bc.analyse(data, **QUICK)
    assert as_sets(result.fit.features.loc[:, result.stability.support >= 0.8]) == as_sets(members)
    assert result.stability.rho.min() <= result.fit.rho == rho <= result.stability.rho.max()


def test_noise_gives_no_feature_and_says_why(tmp_path):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", bc.BayesclustWarning)
        result = bc.analyse(np.random.default_rng(0).random(190), **QUICK)
    ours = [own.message.code for own in caught if own.category is bc.BayesclustWarning]
    assert (ours, len(result.summary())) == ([], 0)
    assert "No group of items stands out from the noise" in repr(result)
    assert "unknown, without features" in repr(result)
    result.save(tmp_path / "result.json")
    bc.report(bc.load(tmp_path / "result.json"), tmp_path / "page.html")
    assert "0 features of 20 items" in (tmp_path / "page.html").read_text("utf-8")


def test_ctrl_c_keeps_what_is_finished(monkeypatch, tmp_path):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(analysing, "compute_evidence", interrupt)
    bc.analyse(planted(0, 14, 2)[1], **QUICK).save(tmp_path / "result.json")
    result = bc.load(tmp_path / "result.json")
    assert (result.interrupted, result.evidence, result.rivals) == (True, None, None)
    assert result.summary()["mean"].to_numpy() == pytest.approx(result.fit.weights, abs=0.02)
    assert result.summary()["support"].tolist() == [1, 1]
    assert "The features and their support are finished" in repr(result)


@pytest.mark.usefixtures("ctrl_c_after_growth")
def test_after_a_real_ctrl_c_the_command_keeps_the_features_so_far(cards, tmp_path):
    run = CliRunner().invoke(app, ["analyse", str(cards), "--out", str(tmp_path)])
    kept = bc.load(tmp_path / "analysis.json")
    assert (run.exit_code, kept.interrupted, kept.stability) == (130, True, None)
    assert PETS in kept.summary()["items"].tolist()
    assert "no feature has a support yet" in " ".join(run.stderr.split())
    with pytest.raises(bc.InputError, match="interrupted"):
        kept.predict()


@pytest.mark.slow
def test_the_command_prints_and_keeps_the_same_result(cards, result, tmp_path):
    options = ["--effort", "0.2", "--resamples", "20", "--json", "--title", "Cards"]
    run = CliRunner().invoke(app, ["analyse", str(cards), *options, "--out", str(tmp_path)])
    assert run.exit_code == 0, run.output
    features = pd.DataFrame(json.loads(run.stdout)["features"]).set_index("name")
    for column in "items", "lower", "support", "pile_names":
        assert features[column].tolist() == result.summary()[column].tolist()
    assert repr(bc.load(tmp_path / "analysis.json")) == repr(result)
    assert "<h1>Cards</h1>" in (tmp_path / "report.html").read_text("utf-8")
    rows = csv.DictReader((tmp_path / "features.csv").read_text("utf-8-sig").splitlines())
    assert {row["pile_names"] for row in rows} == {"Animals; =<b>pets</b>", "trees", ""}


def test_pile_names_follow_a_subset(cards):
    data = bc.read(cards).subset(["oak", "elm", "cat", "saw"])
    last = dict(data.responses.named_groups())
    assert last["trees"].tolist() == [True, True, False, False]


@pytest.mark.slow
def test_a_real_card_sort(shared):
    table = bc.analyse(bc.read(shared / "cardsort_kardsort.csv"), **QUICK).summary()
    names = dict(zip(map(frozenset, table["items"]), table["pile_names"], strict=True))
    assert names[frozenset(["Dog", "Tiger", "Cat"])] == ["animals", "pets"]
