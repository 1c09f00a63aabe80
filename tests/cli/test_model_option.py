"""``--model``."""

import functools
import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app
from problems import MODELS, planted_model

search = functools.partial(bc.search, progressbar=False)


@pytest.mark.slow
def test_one_option_chooses_the_model_on_the_command_line(tmp_path):
    data, path = planted_model(0, "asymmetric", n_items=8, n_features=2)[-1], tmp_path / "data.csv"
    pd.DataFrame(data.ordered().values).to_csv(path)
    options = [str(path), "--labels", "both", "--sigma", "0.05", "--effort", "0.05", "--json"]

    def run(*arguments):
        return json.loads(CliRunner().invoke(app, [*arguments, *options]).stdout)

    data = bc.read(path, labels="both")
    fits = {model: search(data, model=model, sigma=0.05, effort=0.05) for model in MODELS[:3]}
    record = run("fit", "--model", "mixed", "--no-posterior")
    assert [feature["kind"] for feature in record["features"]] == fits["mixed"].kinds
    assert (record["rho"], record["gcc"]) == (None, fits["mixed"].gcc)
    assert "--model asymmetric" in str(data)
    rows = run("compare", "--model", "mixed,asymmetric")["models"]
    assert {row["fit"]: row["gcc"] for row in rows} == bc.compare(fits)["gcc"].to_dict()
    assert rows[0]["model"] == "asymmetric"
