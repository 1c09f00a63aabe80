"""``bayesclust compare``."""

import json

import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app


@pytest.fixture(scope="module")
def fits(sortings, table_1):
    fit = bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09)
    return {"0.4": fit, "common": fit.refit(rho=1), "free": fit.refit(rho="free")}


def run_compare(*arguments):
    command = ["compare", "--example", "kinship", "--sigma", "0.09", "--effort", "0.05"]
    return CliRunner().invoke(app, [*command, *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize("form", ["lines.txt", "table.csv", "fit.json"])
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


def test_the_command_prints_two_tables_and_says_that_they_are_conditional(sortings):
    result = run_compare("--no-structure-cost")
    fit = bc.search(sortings, sigma=0.09, structure_cost=False, effort=0.05, progressbar=False)
    first, second = result.stdout.split("2. The best structure")
    assert f"{bc.evidence(fit.refit(rho='free')).log_evidence:.2f}" in first
    assert "chosen after seeing the data" in first
    assert f"{fit.gcc:.2f}*" in second
    assert "conditional on features" in result.stderr


def test_a_comparison_is_kept_and_says_that_it_is_conditional(tmp_path, sortings, table_1):
    options = ["--sigma", "0.15", "--effort", "0.05", "--json", "--out", str(tmp_path)]
    (tmp_path / "fit.json").write_text("kept")
    printed = CliRunner().invoke(app, ["compare", "--example", "kinship", *options]).stdout
    assert json.loads((tmp_path / "comparison.json").read_text()) == json.loads(printed)
    assert (tmp_path / "fit.json").read_text() == "kept"
    assert "conditional on these features" in (tmp_path / "report.html").read_text("utf-8")
    fit = bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09)
    bc.report(bc.compare({"<i>": fit, "other": fit.refit(rho=1)}), tmp_path / "mine.html")
    page = (tmp_path / "mine.html").read_text("utf-8")
    assert ("83.86" in page, "&lt;i&gt;" in page, "<i>" in page) == (True, True, False)
