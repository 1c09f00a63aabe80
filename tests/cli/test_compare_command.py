"""``bayesclust compare``."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app

VALUES = Path(__file__).parents[1] / "cases/values"


@pytest.fixture(scope="module")
def fits(sortings, table_1):
    fit = bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09)
    return {"0.4": fit, "common": fit.refit(rho=1), "free": fit.refit(rho="free")}


def run_compare(*arguments):
    command = ["compare", "--example", "kinship", "--sigma", "0.09", "--effort", "0.05"]
    return CliRunner().invoke(app, [*command, *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr("bayesclust.analysis.resampled_searches.RESAMPLES", 10)


@pytest.mark.parametrize("form", ["lines.txt", "table.csv", "fit.json"])
@pytest.mark.slow
def test_the_command_holds_the_users_features_fixed(fits, table_1, tmp_path, form):
    lines = [f"{name}: {', '.join(members)}" for name, members in table_1.items()]
    (tmp_path / "lines.txt").write_text("\n".join(lines))
    fits["free"].features.to_csv(tmp_path / "table.csv")
    fits["free"].save(tmp_path / "fit.json")
    record = json.loads(run_compare("--features", tmp_path / form, "--json").stdout)
    assert [feature["name"] for feature in record["features"]] == list(table_1)
    *planned, chosen = record["same_features"]
    by_name = {row["fit"]: row["log_evidence"] for row in planned}
    assert by_name["ρ = 1"] == pytest.approx(bc.evidence(fits["common"]).log_evidence)
    assert by_name["ρ free"] == pytest.approx(bc.evidence(fits["free"]).log_evidence)
    assert sum(row["probability"] for row in planned) == pytest.approx(1)
    assert (chosen["log_bayes_factor"], chosen["probability"]) == (None, None)
    assert chosen["gcc"] == pytest.approx(
        min(fits["free"].refit(rho=r / 10).gcc for r in range(11))
    )
    assert sorted(row["rho"] for row in record["structures"]) == [r / 10 for r in range(11)]


def test_each_rho_gets_its_own_features(sortings):
    record = json.loads(run_compare("--json").stdout)
    best = bc.search(sortings, sigma=0.09, effort=0.05, progressbar=False).best_by_rho
    rows = {row["fit"]: row for row in record["same_features"]}
    for rho in 0, 1:
        evidence = bc.evidence(best[rho]).log_evidence
        assert rows[f"ρ = {rho}"]["log_evidence"] == pytest.approx(evidence)
        assert rows[f"ρ = {rho}"]["log_structure_prior"] == pytest.approx(-best[rho].structure_cost)


@pytest.mark.slow
def test_a_theory_that_lacks_a_feature_is_completed_before_the_verdict():
    files = [VALUES / "rho1_20people.csv", "--features", VALUES / "three_of_four.txt"]
    result = CliRunner().invoke(app, ["compare", *map(str, files), "--effort", "0.2", "--json"])
    record = json.loads(result.stdout)
    assert sorted(record["features"][-1]["items"]) == ["cow", "hen", "rabbit"]
    assert record["same_features"][0]["fit"] == "ρ = 1"
    assert record["rho_interval"][1] == 1
    assert "the search completed them" in result.stderr


def test_a_comparison_is_kept_with_its_verdict(tmp_path, sortings, table_1):
    options = ["--sigma", "0.15", "--effort", "0.05", "--json", "--out", str(tmp_path)]
    (tmp_path / "fit.json").write_text("kept")
    printed = CliRunner().invoke(app, ["compare", "--example", "kinship", *options]).stdout
    assert json.loads((tmp_path / "comparison.json").read_text()) == json.loads(printed)
    assert (tmp_path / "fit.json").read_text() == "kept"
    assert json.loads(printed)["verdict"] in (tmp_path / "report.html").read_text("utf-8")
    fit = bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09)
    bc.report(bc.compare({"<i>": fit, "other": fit.refit(rho=1)}), tmp_path / "mine.html")
    page = (tmp_path / "mine.html").read_text("utf-8")
    assert ("83.86" in page, "&lt;i&gt;" in page, "<i>" in page) == (True, True, False)
