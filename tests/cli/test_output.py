"""``--out``: the folder holds the old results whole, or the new ones whole."""

import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app
from bayesclust.files import write_together

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")
OLD = {name: f"old {name}".encode() for name in ("report.html", "fit.json", "features.csv")}
OLD |= {"posterior.nc": b"old posterior", "notes/mine.txt": b"the user's own"}
# One file is replaced, one is added, one is removed, and one more is replaced.
CHANGES = {"report.html": b"new", "added.csv": b"new", "posterior.nc": None, "fit.json": b"new"}
NEW = {name: content for name, content in (OLD | CHANGES).items() if content is not None}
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
    files = {name for name in contents(folder) if not name.startswith("for-paper/")}
    assert files == set(OLD) - {"posterior.nc"}
    assert {path.name for path in tmp_path.iterdir()} == {"results", "linked.csv"}
    bc.load(folder / "fit.json").save(folder / "fit.json", overwrite=True)
    assert (folder / "fit.json").stat().st_mode & 0o777 == 0o600


def failing_on_call(number, function):
    calls = []

    def call_or_fail(*arguments):
        calls.append(arguments)
        if len(calls) == number:
            raise OSError(28, "No space left on device")
        return function(*arguments)

    return call_or_fail


@pytest.mark.parametrize("number", [1, 2, 3, 4])
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failure_at_any_step_leaves_the_old_results(folder, monkeypatch, step, number):
    monkeypatch.setattr(os, step, failing_on_call(number, getattr(os, step)))
    with pytest.raises(bc.InputError, match="No space left"):
        write_together(folder, CHANGES)
    assert contents(folder) == OLD


def test_a_failure_leaves_no_new_subfolder(folder, monkeypatch):
    monkeypatch.setattr(os, "replace", lambda *paths: os.stat("missing"))
    with pytest.raises(bc.InputError, match="Cannot write"):
        write_together(folder, {"new/a.pdf": b"a", "new/b.pdf": b"b"})
    assert not (folder / "new").exists()


def test_an_old_file_that_cannot_be_put_back_is_not_deleted(folder, monkeypatch):
    twice_failing = failing_on_call(2, failing_on_call(2, os.replace))
    monkeypatch.setattr(os, "replace", twice_failing)
    with pytest.raises(bc.InputError):
        write_together(folder, CHANGES)
    assert set(OLD.values()) <= set(contents(folder).values())


@pytest.mark.slow
def test_ctrl_c_before_the_posterior_leaves_the_old_results(folder, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    monkeypatch.setattr("bayesclust.cli.fit.weighing", interrupt)
    result = CliRunner().invoke(app, command(folder))
    kept = contents(folder)
    assert (result.exit_code, {name: kept.get(name) for name in OLD}) == (130, OLD)
    assert bc.load(folder / "interrupted" / "fit.json").n_features > 0


KILLER = f"""
import itertools, os, signal, sys
from pathlib import Path
from bayesclust.files import write_together

signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
for moment, folder in enumerate(sys.argv[2:]):
    if not os.fork():
        steps = itertools.count()
        def hook(event, args):
            if event.startswith(("os.", "open", "shutil.")) and next(steps) == moment:
                os.kill(os.getpid(), getattr(signal, sys.argv[1]))
        sys.addaudithook(hook)
        try:
            write_together(Path(folder), {CHANGES!r})
        finally:
            os._exit(0)
    os.wait()
"""


def after_a_signal_at_each_step(tmp_path, name):
    """What the folder holds, for each moment at which the signal may come."""
    folders = [fill(tmp_path / str(moment)) for moment in range(32)]
    subprocess.run([sys.executable, "-c", KILLER, name, *folders], check=True)
    return [contents(folder) for folder in folders]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_request_to_stop_waits_until_the_results_are_whole(tmp_path, name):
    for state in after_a_signal_at_each_step(tmp_path, name):
        assert state == NEW


def test_a_kill_leaves_no_file_missing_or_half_written(tmp_path):
    states = after_a_signal_at_each_step(tmp_path, "SIGKILL")
    assert states[0] == OLD
    assert states[-1] == NEW  # so the moments cover every step
    n_mixed = 0
    for state in states:
        visible = {name: state[name] for name in state if not name.startswith(".bayesclust-")}
        for name in OLD | NEW:
            assert visible.get(name) in (OLD.get(name), NEW.get(name))
        if visible not in (OLD, NEW):
            n_mixed += 1
    assert n_mixed == len(CHANGES) - 1  # only between one rename and the next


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
from bayesclust.exporting import contents

write = output.keep
contents.render = lambda *args: (b"", {})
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
