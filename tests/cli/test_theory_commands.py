"""A theory, new items and complexity from the command line."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from bayesclust.cli import app
from problems import decoys, planted

MEMBERS, DATA = planted(0, 16, 3)
LABELS = [f"item {letter}" for letter in "abcdefghijklmnop"]
THEORY = "known.csv", "--keep", "keep.txt", "--candidates", "pool.csv", "--sigma", 0.05


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(DATA.values, LABELS, LABELS)
    frame.iloc[:14, :14].to_csv("known.csv")
    frame.iloc[14:, :14].to_csv("new.csv")
    pool = pd.DataFrame(np.hstack([MEMBERS[:14, 1:], decoys(0, 14, 40)]), LABELS[:14])
    pool.add_prefix("=c").astype(int).to_csv("pool.csv")
    right = ", ".join(np.array(LABELS[:14])[MEMBERS[:14, 0]])
    Path("keep.txt").write_text(f"<right>: {right}\nwrong: item a, item n")


@pytest.mark.posterior
def test_a_theory_is_fitted_and_new_items_are_placed():
    record = run("fit", *THEORY, "--rho", 0.5, "--no-posterior", "--json", "--out", "out")
    table = (
        pd.DataFrame(record["features"]).set_index("name").loc[["<right>", "=c0", "=c1", "wrong"]]
    )
    assert table["origin"].tolist() == ["given", "chosen", "chosen", "given"]
    assert table["doubtful"].tolist() == [False, False, False, True]
    assert [row["n_features"] for row in record["explained"]] == [2, 2]
    page = Path("out/report.html").read_text("utf-8")
    assert "2 of 42 candidates" in page
    assert "<right>" not in page
    placed = pd.DataFrame(run("place", "out/fit.json", "new.csv", "--json")["probabilities"]).T
    assert np.array_equal(placed[table.index[:3]] > 0.5, MEMBERS[14:])
    assert "item o" in run("place", "out/fit.json", "new.csv")


@pytest.mark.slow
@pytest.mark.posterior
def test_the_other_commands_take_a_theory():
    text = run("analyse", *THEORY, "--resamples", 10)
    assert "3 well supported" in text
    (wrong,) = [line for line in text.splitlines() if line.startswith("wrong?")]
    assert " given " in wrong
    assert wrong.endswith(" 0.00")
    record = run("structures", *THEORY, "--rho", 0.5, "--support", "--json", "--out", "out")
    assert [name for name, own in record["candidates"].items() if own > 0.95] == ["=c0", "=c1"]
    assert len(pd.read_csv("out/feature-probabilities.csv")) == 44
    names = {own["name"] for own in run("compare", *THEORY, "--json")["features"]}
    assert names == {"<right>", "wrong", "=c0", "=c1"}
    scores = run("cross-validate", *THEORY, "--rho", 0.5, "--json")["candidates"]
    assert scores[0]["n_features"] == pytest.approx(4, abs=0.3)


def test_complexity():
    Path("three.txt").write_text("A: a,b,c\nB: d,e,f\nC: g,h,i")
    assert run("complexity", "three.txt", "--json")["det"] == pytest.approx(729)
    kinds = "--model", "mixed", "--kinds", "common,common,distinctive", "--no-constant"
    record = run("complexity", "three.txt", *kinds, "--labels", ",".join("abcdefghij"), "--json")
    assert record["matrix"] == np.diag([3, 3, 21 / 4]).tolist()
    assert "det G           729" in run("complexity", "three.txt")
