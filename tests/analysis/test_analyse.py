"""`analyse`, as a result that prints, saves, loads and reports."""

import csv
import json
import warnings

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.analysis import analyse as analysing
from bayesclust.cli import app
from problems import planted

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
    fit = bc.search(result.fit.data, sigma="auto", effort=0.2, progressbar=False)
    expected = fit.summary(result.posterior)
    assert result.fit == fit
    assert result.summary()[expected.columns].equals(expected)
    assert result.evidence.log_evidence == bc.evidence(fit).log_evidence
    assert result.predict().equals(bc.stability(fit, resamples=20, progressbar=False).predict())
    assert bc.analyze is bc.analyse


def test_it_saves_and_loads_whole(result, tmp_path):
    result.save(tmp_path / "result.json")
    loaded = bc.load(tmp_path / "result.json")
    assert (loaded.fit, loaded.notices, repr(loaded)) == (result.fit, result.notices, repr(result))
    assert loaded.summary().equals(result.summary())
    assert loaded.predict().equals(result.predict())
    assert type(loaded.posterior) is type(result.posterior)
    with pytest.raises(bc.InputError, match="overwrite"):
        result.save(tmp_path / "result.json")


def test_the_report_has_its_title_and_opens_with_a_picture(result, tmp_path):
    bc.report(result, tmp_path / "page.html", title="Cards <i>& piles")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<h1>Cards &lt;i&gt;&amp; piles</h1>" in page
    assert page.split("<h2>Supported features</h2>")[1].lstrip().startswith("<figure>")
    assert page.index("<h2>") == page.index("<h2>Supported features")
    assert "bc.analyse(" in page
    assert "<b>" not in page


def test_the_plot_shows_support_and_memberships(result):
    bars, cells = bc.plots.support(result)
    assert [bar.get_height() for bar in bars.patches] == [1, 1, 1]
    assert (cells.images[0].get_array()[..., 0] < 0.1).sum() == 11


def test_a_large_feature_reads_all_except_and_weak_ones_take_a_line():
    members = np.c_[np.arange(20) >= 3, np.arange(20) % 3 == 0]
    data = bc.simulate(members, [0.4, 0.3], rho=1, sigma=0.05, random_seed=0)
    result = bc.analyse(data, sigma=0.025, rho=1, **QUICK)
    text = repr(result)
    assert result.fit.n_features > 2
    assert ": 2 well supported" in text
    assert "all except 0, 1, 2 " in text
    assert "all except 0, 1, 2 " in repr(result.fit)
    assert "\nF3 " not in text
    assert "Too unsure to report" in text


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
    assert (result.interrupted, result.evidence, result.stability) == (True, None, None)
    assert result.summary()["mean"].to_numpy() == pytest.approx(result.fit.weights, abs=0.02)
    assert result.summary()["support"].isna().tolist() == [True] * result.fit.n_features
    assert "no feature has a support yet" in repr(result)
    with pytest.raises(bc.InputError, match="interrupted"):
        result.predict()


@pytest.mark.usefixtures("ctrl_c_after_growth")
def test_after_a_real_ctrl_c_the_command_keeps_the_features_so_far(cards, tmp_path):
    run = CliRunner().invoke(app, ["analyse", str(cards), "--out", str(tmp_path)])
    kept = bc.load(tmp_path / "analysis.json")
    assert (run.exit_code, kept.interrupted, kept.stability) == (130, True, None)
    assert PETS in kept.summary()["items"].tolist()
    assert "no feature has a support yet" in " ".join(run.stderr.split())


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
