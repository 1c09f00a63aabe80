"""Finished work is kept, whatever happens after it."""

import os
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app
from bayesclust.exporting import contents
from bayesclust.recurrence import resampling

FIT = ["fit", "--example", "kinship", "--rho", "1", "--n-features", "2", "--no-posterior"]


def in_excel(original, position=0):
    """Windows refuses to replace, or to write to, a file that Excel has open."""

    def refuse(*arguments, **options):
        if Path(arguments[position]).parts[-2:] == ("out", "features.csv"):
            raise PermissionError(13, "The file is being used by another process")
        return original(*arguments, **options)

    return refuse


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out").mkdir()
    for name in "report.html", "features.csv":
        (tmp_path / "out" / name).write_text("earlier")
    return tmp_path / "out"


def test_a_file_that_is_open_elsewhere_stops_the_run_before_it_starts(earlier, monkeypatch):
    monkeypatch.setattr(Path, "open", in_excel(Path.open))
    result = CliRunner().invoke(app, [*FIT, "--out", str(earlier), "--overwrite"])
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Cannot replace 'features.csv'" in result.stderr


@pytest.mark.slow
def test_a_file_that_is_opened_during_the_run_sends_it_to_a_new_folder(earlier, monkeypatch):
    monkeypatch.setattr(os, "replace", in_excel(os.replace, position=1))
    result = CliRunner().invoke(app, [*FIT, "--out", str(earlier), "--overwrite"])
    spare = Path(re.search(r"results are in (.*)\.$", result.stderr, re.M)[1])
    assert (result.exit_code, spare.parent) == (2, earlier.parent)
    assert bc.load(spare / "fit.json").n_features == 2
    assert {file.read_text() for file in earlier.iterdir()} == {"earlier"}


def pressing(press_ctrl_c, original, times=1):
    def interrupted(*arguments):
        for _ in range(times):
            press_ctrl_c()
        return original(*arguments)

    return interrupted


@pytest.mark.posterior
def test_ctrl_c_just_after_the_resampling_keeps_the_analysis(sortings, monkeypatch, press_ctrl_c):
    blend = pressing(press_ctrl_c, resampling.best_blend)
    monkeypatch.setattr(resampling, "best_blend", blend)
    result = bc.analyse(sortings, rho=1, sigma=0.1, resamples=10, progressbar=False)
    assert (result.stability.interrupted, result.stability.n_resamples) == (False, 10)
    assert (result.summary()["support"] == 1).sum() >= 3
    assert "The features and their support are finished" in repr(result)


@pytest.mark.parametrize(("times", "status"), [(1, 0), (2, 130)])
def test_ctrl_c_must_be_pressed_twice_to_stop_the_saving(
    tmp_path, monkeypatch, press_ctrl_c, times, status
):
    monkeypatch.setattr(contents, "render", pressing(press_ctrl_c, lambda *_: (b"", {}), times))
    assert CliRunner().invoke(app, [*FIT, "--out", str(tmp_path)]).exit_code == status
    assert (tmp_path / "fit.json").exists() == (times == 1)
