"""``bayesclust cross-validate``."""

import functools
import json

from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app

QUICK = {"effort": 0.1, "progressbar": False}
validate = functools.partial(bc.cross_validate, **QUICK)


def test_the_command_prints_what_the_library_computes(sortings):
    options = "--sigma 0.1,0.2 --rho 1 --criterion gcc,bic --folds 2 --effort 0.1"
    command = ["cross-validate", "--example", "kinship", *options.split()]
    table = validate(sortings, sigma=[0.1, 0.2], rho=1, criterion=["gcc", "bic"], folds=2)
    record = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert record["candidates"] == table.to_dict("records")
    line = f"{table['rmse'][0]:.3f} ± {table['rmse_se'][0]:.3f}"
    assert line in CliRunner().invoke(app, command).stdout
