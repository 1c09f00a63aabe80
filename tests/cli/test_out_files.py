"""What ``--out`` writes, and when it refuses to."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app


@pytest.fixture
def fit_into(tmp_path):
    labels = ["=1+1", "b", "c", "007", "é", "f"]
    data = bc.simulate(
        [labels[:3], labels[3:5]], [0.4, 0.3], sigma=0.01, labels=labels, random_seed=0
    )
    pd.DataFrame(data.values, labels, labels).to_csv(tmp_path / "data.csv")
    command = ["fit", str(tmp_path / "data.csv"), "--rho", "1", "--sigma", "0.05"]
    return lambda folder, *more: CliRunner().invoke(app, [*command, "--out", str(folder), *more])


@pytest.mark.posterior
def test_out_keeps_the_fit_the_posterior_and_the_table(fit_into, tmp_path):
    from bayesclust.stacks import az

    out = tmp_path / "new" / "results"
    assert fit_into(out).exit_code == 0
    table = pd.read_csv(out / "features.csv", index_col="feature")
    summary = bc.load(out / "fit.json").summary(az.from_netcdf(out / "posterior.nc"))
    assert list(table["items"]) == ["'=1+1; b; c", "'007; é"]
    assert_allclose(table[["weight", "lower", "upper"]], summary[["weight", "lower", "upper"]])


def test_out_refuses_before_searching(fit_into, tmp_path):
    (tmp_path / "posterior.nc").write_text("earlier")
    for folder, message in (tmp_path, "--overwrite"), (tmp_path / "data.csv" / "x", "Cannot write"):
        result = fit_into(folder)
        assert (result.exit_code, "Searching" in result.stderr) == (2, False)
        assert message in result.stderr
    assert (tmp_path / "posterior.nc").read_text() == "earlier"
    assert fit_into(tmp_path, "--overwrite", "--no-posterior").exit_code == 0
    assert {path.name for path in tmp_path.iterdir()} == {
        "data.csv",
        "fit.json",
        "features.csv",
        "for-paper",
        "report.html",
    }


@pytest.mark.parametrize("option", [[], ["data.csv", "--keep"]])
def test_out_never_replaces_the_commands_own_input(fit_into, tmp_path, monkeypatch, option):
    monkeypatch.chdir(tmp_path)
    mine = (tmp_path / "data.csv").read_bytes()
    (tmp_path / "features.csv").write_bytes(mine)
    result = CliRunner().invoke(app, ["fit", *option, "features.csv", "--out", ".", "--overwrite"])
    assert (result.exit_code, "own input files" in result.stderr) == (2, True)
    assert (tmp_path / "features.csv").read_bytes() == mine
