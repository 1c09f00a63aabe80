"""Ctrl-C at the command line."""

import pytest
from typer.testing import CliRunner

from bayesclust.cli import app


@pytest.mark.usefixtures("ctrl_c_after_growth")
def test_after_ctrl_c_the_command_line_prints_the_best_so_far():
    result = CliRunner().invoke(app, ["fit", "--example", "kinship"])
    assert result.exit_code == 130
    assert "INTERRUPTED" in result.stdout.splitlines()[0]
    assert "grandfather" in result.stdout
