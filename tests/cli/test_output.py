"""``--out``: the folder holds the old results whole, or the new ones whole."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")
OLD = {name: f"old {name}".encode() for name in ("report.html", "fit.json", "features.csv")}
OLD |= {"posterior.nc": b"old posterior", "notes/mine.txt": b"the user's own"}
FIT = ["fit", "--example", "consonants", "--sigma", "0.05", "--rho", "1", "--effort", "0.05"]


def fill(folder):
    (folder / "notes").mkdir(parents=True)
    for name, content in OLD.items():
        (folder / name).write_bytes(content)
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def command(folder):
    return [*FIT, "--no-posterior", "--overwrite", "--out", str(folder)]


@pytest.fixture
def folder(tmp_path):
    return fill(tmp_path / "results")


def test_modes_links_and_the_folder_itself_are_kept(folder, tmp_path):
    folder.chmod(0o750)
    (folder / "fit.json").chmod(0o600)
    (folder / "features.csv").rename(tmp_path / "linked.csv")
    (folder / "features.csv").symlink_to("../linked.csv")
    before = folder.stat()
    assert CliRunner().invoke(app, command(folder)).exit_code == 0
    assert (folder.stat().st_ino, folder.stat().st_mode) == (before.st_ino, before.st_mode)
    assert b"weight" in (tmp_path / "linked.csv").read_bytes()
    assert set(contents(folder)) == set(OLD) - {"posterior.nc"}
    assert {path.name for path in tmp_path.iterdir()} == {"results", "linked.csv"}
    bc.load(folder / "fit.json").save(folder / "fit.json", overwrite=True)
    assert (folder / "fit.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("failing", [2, 3])
@pytest.mark.parametrize("platform", ["linux", "other"])
def test_a_failed_replacement_is_undone(folder, monkeypatch, failing, platform):
    calls, replace = [], Path.replace

    def replace_or_fail(self, target):
        calls.append(target)
        if len(calls) == failing:
            raise PermissionError(13, "Open in another program")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    if platform == "other":
        monkeypatch.setattr("bayesclust.files._exchange", lambda *paths: False, raising=False)
    result = CliRunner().invoke(app, command(folder))
    assert (result.exit_code, contents(folder)) == (2, OLD)
    assert "Open in another program" in result.stderr


def test_ctrl_c_before_the_posterior_leaves_the_old_results(folder, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    monkeypatch.setattr("bayesclust.cli.fit.evidence", interrupt)
    result = CliRunner().invoke(app, command(folder))
    kept = contents(folder)
    assert (result.exit_code, {name: kept.get(name) for name in OLD}) == (130, OLD)
    assert bc.load(folder / "interrupted" / "fit.json").n_features > 0


KILLER = """
import os, sys
from pathlib import Path
import bayesclust as bc
from bayesclust.cli import output

fit = bc.evaluate(bc.Similarity(range(6)), [["2", "3"]], sigma=1)
output.page_html = lambda *args: "new report"
files = output.fit_files(output.Analysis(fit), [], "")
for moment, folder in enumerate(sys.argv[2:]):
    if not os.fork():
        steps = iter(range(10**6))
        def hook(event, args):
            if event.startswith(("os.", "open", "shutil.")) and next(steps) == moment:
                os.kill(os.getpid(), int(sys.argv[1]))
        sys.addaudithook(hook)
        try:
            output.keep(files, Path(folder), True, False)
        finally:
            os._exit(0)
    os.wait()
"""


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
@pytest.mark.slow
def test_a_kill_at_any_step_leaves_old_or_new_results_whole(tmp_path, name):
    folders = [fill(tmp_path / str(moment) / "results") for moment in range(90)]
    number = str(getattr(signal, name).value)
    subprocess.run([sys.executable, "-c", KILLER, number, *folders], check=True)
    states = [contents(folder) for folder in folders]
    new = states[-1]
    assert set(new) == set(OLD) - {"posterior.nc"}
    assert (states[0], new["report.html"]) == (OLD, b"new report")
    assert [state for state in states if state not in (OLD, new)] == []


@pytest.mark.parametrize("errors_too", [False, True])
@pytest.mark.slow
def test_a_closed_pipe_does_not_lose_the_results(folder, errors_too):
    reader, writer = os.pipe()
    os.close(reader)
    errors = writer if errors_too else subprocess.DEVNULL
    arguments = [sys.executable, "-m", "bayesclust", *command(folder)]
    status = subprocess.run(arguments, stdout=writer, stderr=errors).returncode
    os.close(writer)
    assert (status, bc.load(folder / "fit.json").n_features > 0) == (0, True)


FULL_DISK = """
import resource, sys
from bayesclust.cli import app, output

write = output.keep
output.page_html = output.write_page = lambda *args: ""
def write_with_little_room(*args):
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))  # too little for the posterior
    return write(*args)
output.keep = write_with_little_room
app(sys.argv[1:])
"""


@pytest.mark.posterior
@pytest.mark.slow
def test_a_full_disk_is_one_message(folder):
    arguments = [word for word in command(folder) if word != "--no-posterior"]
    result = subprocess.run([sys.executable, "-c", FULL_DISK, *arguments], capture_output=True)
    assert (result.returncode, contents(folder)) == (2, OLD)
    assert result.stderr.splitlines()[-1].startswith(b"Error: Cannot write")
