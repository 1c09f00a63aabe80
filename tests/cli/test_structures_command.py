"""``bayesclust structures``."""

import functools
import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app

pytestmark = [pytest.mark.posterior, pytest.mark.slow]
sample = functools.partial(bc.sample_structures, random_seed=0, progressbar=False)
MEMBERS = np.array([[1, 1, 0, 0, 0], [0, 1, 1, 1, 0]], dtype=bool).T
FIVE = bc.simulate(MEMBERS, [0.5, 0.3], rho=0.6, sigma=0.1, constant=0.3, random_seed=0)


@pytest.fixture
def path(tmp_path):
    labels = list("abcde")
    pd.DataFrame(np.clip(FIVE.values, 0, 1), labels, labels).to_csv(tmp_path / "5.csv")
    return tmp_path / "5.csv"


def test_the_mixed_model_shows_kinds_and_has_no_verdict(path, tmp_path):
    command = ["structures", str(path), "--model", "mixed", "--sigma", "0.1", "--effort", "0.3"]
    result = CliRunner().invoke(app, [*command, "--support", "--out", str(tmp_path / "out")])
    assert result.exit_code == 0
    assert "Kind" in result.stdout
    assert "each feature that the search chose" in result.stdout
    assert "verdict" not in result.stdout
    assert "kind" in pd.read_csv(tmp_path / "out/feature-probabilities.csv")
    assert bc.load(tmp_path / "out/structures.json").model == "mixed"


def test_the_command_prints_what_the_library_computes(path, tmp_path):
    command = ["structures", str(path), "--sigma", "0.1", "--effort", "0.3", "--support"]
    posterior = sample(bc.read(path), sigma=0.1, effort=0.3)
    record = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert [row["probability"] for row in record["features"]] == list(
        posterior.summary()["probability"]
    )
    factor = posterior.bayes_factor()["log_bayes_factor"].iloc[0]
    assert record["bayes_factors"][0]["log_bayes_factor"] == factor
    assert record["verdict"]["text"] == posterior.verdict().text
    text = CliRunner().invoke(app, [*command, "--out", str(tmp_path / "out")]).stdout
    assert f"{factor:z.1f} ±" in text
    assert f"mean {posterior.idata.posterior['rho'].mean():.3g}" in text
    assert repr(bc.load(tmp_path / "out/structures.json")) == repr(posterior)
    assert "The verdict on ρ" in (tmp_path / "out/report.html").read_text("utf-8")
