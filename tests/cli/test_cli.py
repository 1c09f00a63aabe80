import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app

QUICK = ["--rho", "0.5", "--effort", "0.2"]


def run(*arguments):
    return CliRunner().invoke(
        app, [str(argument) for argument in arguments], catch_exceptions=False
    )


@pytest.mark.posterior
def test_the_main_job_prints_what_the_library_computes(sortings):
    result = run("fit", "--example", "kinship", "--sigma", 0.09, *QUICK)
    fit = bc.search(sortings, sigma=0.09, rho=0.5, effort=0.2, progressbar=False)
    heaviest = fit.summary(bc.sample(fit, random_seed=0, progressbar=False)).iloc[0]
    assert result.exit_code == 0
    line = next(line for line in result.stdout.splitlines() if line.startswith("F1 "))
    assert ", ".join(heaviest["items"][:2]) in line
    assert "{weight:.3f}  {mean:.3f}  {lower:.3f} to {upper:.3f}".format(**heaviest) in line
    for figure in f"{fit.vaf:.1%}", f"{fit.gcc:.2f}", f"{bc.evidence(fit).log_evidence:.2f}":
        assert figure in result.stdout
    assert "Searching" in result.stderr
    assert "Notice" not in result.stdout


def test_json_in_the_datas_own_units(sortings, tmp_path):
    path = tmp_path / "distances.csv"
    pd.DataFrame(9 - 8 * sortings.values, sortings.labels, sortings.labels).to_csv(path)
    options = ["--dissimilarity", "--scale", 1, 9, "--sigma", 0.8, "--no-posterior", "--json"]
    record = json.loads(run("fit", path, *options, *QUICK).stdout)
    features = [feature["items"] for feature in record["features"]]
    fit = bc.evaluate(sortings, features, rho=0.5, sigma=0.1)
    assert (record["items"], record["rho"], record["sigma"]) == (sortings.labels, 0.5, 0.8)
    assert [record[name] for name in ("vaf", "gcc", "constant")] == pytest.approx(
        [fit.vaf, fit.gcc, fit.constant]
    )
    assert [feature["weight"] for feature in record["features"]] == pytest.approx(list(fit.weights))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either a FILE or --example"),
        (["absent.csv"], "absent.csv"),
        (["--example", "iris"], "'consonants', 'kinship'"),
        (["--example", "kinship", "--scale", 1, 9], "does not apply"),
        (["--example", "kinship", "--sigma", 0], "sigma must be a positive number"),
        (["--example", "kinship", "--rho", 2], "rho must be a number from 0 to 1"),
    ],
)
def test_bad_input_exits_with_status_2_and_one_message(arguments, message):
    result = run("fit", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.count("Error: ") == 1
    assert message in result.stderr.splitlines()[-1]


def test_labels_stay_text():
    labels = ["[bold]a[/bold]", "\x1b[31mb", "two\nlines", "d"]
    text = repr(bc.evaluate(bc.Similarity(range(6), labels), [labels[:3]]))
    assert r"[bold]a[/bold], \x1b[31mb, two\nlines" in text


def test_the_list_of_commands_loads_not_even_numpy():
    code = (
        "import sys; from bayesclust.cli import app; app(['--help'], standalone_mode=False);"
        "print('numpy' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "cross-validate" in output
    assert output.splitlines()[-1] == "False"


@pytest.mark.slow
@pytest.mark.posterior
def test_sampling_loads_no_pymc_and_arviz_does_not_warn(tmp_path):
    code = (
        "import sys, bayesclust as bc;"
        "fit = bc.evaluate(bc.datasets.kinship(), [['aunt', 'uncle']], rho=1);"
        "bc.sample(fit, progressbar=False); print('pymc' in sys.modules)"
    )
    fresh = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}  # where ArviZ notes that it has warned
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=fresh)
    assert output.stdout.split() == ["False"]
    assert "ArviZ" not in output.stderr


def test_import_and_help_load_no_heavy_library():
    code = (
        "import sys; from bayesclust.cli import app; app(['fit', '--help'], standalone_mode=False);"
        "print({'pymc', 'pytensor', 'arviz', 'matplotlib'} & set(sys.modules))"
    )
    output = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "--sigma" in output.stdout
    assert output.stdout.splitlines()[-1] == "set()"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model asymmetric", "Asymmetry needs pairs that were judged in both directions"),
        ("--model contrast,ratio --rho 1", "In the ratio model, rho must"),
        ("--jobs 0", "Error: --jobs must"),
        ("--seed -1", "Error: --seed must"),
    ],
)
def test_cross_validate_blames_the_right_option(options, message):
    result = run("cross-validate", "--example", "kinship", *options.split())
    assert (result.exit_code, message in result.stderr) == (2, True)
