"""Ctrl-C."""

import _thread
import json
import signal
import threading
import time
from contextlib import contextmanager

import pytest
from numba import njit
from numba.core import event
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app
from bayesclust.monitor import Monitor
from problems import planted


def interrupt_after(monkeypatch, module, n_steps):
    """Press Ctrl-C when the module's progress bar has made so many steps."""

    @contextmanager
    def progress_bar(*args):
        steps = iter(range(1, 10**9))
        yield lambda: next(steps) == n_steps and _thread.interrupt_main()

    monkeypatch.setattr(f"{module}.progress_bar", progress_bar)


@pytest.mark.parametrize("model", ["contrast", "mixed", "ratio"])
@pytest.mark.slow
def test_an_interrupted_search_can_be_saved(monkeypatch, tmp_path, model):
    interrupt_after(monkeypatch, "bayesclust.searching.running", 2)
    fit = bc.search(planted(0, 14, 4)[1], model=model, sigma=0.05, effort=4)
    fit.save(tmp_path / "fit.json")
    assert (fit.interrupted, bc.load(tmp_path / "fit.json")) == (True, fit)


def test_waiting_for_a_task_hears_ctrl_c_without_a_signal():
    """interrupt_main only sets a flag, which is all that Ctrl-C does to a lock on Windows."""
    heard, gave_up = threading.Event(), threading.Event()

    def task():
        time.sleep(0.2)
        _thread.interrupt_main()
        if not heard.wait(10):
            gave_up.set()

    with pytest.raises(KeyboardInterrupt):
        Monitor().run(task)
    heard.set()
    assert not gave_up.is_set()


def test_a_task_is_waited_for_if_ctrl_c_comes_as_it_starts(monkeypatch):
    start, monitor = threading.Thread.start, Monitor()

    def start_and_interrupt(thread):
        start(thread)
        _thread.interrupt_main()

    monkeypatch.setattr(threading.Thread, "start", start_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        monitor.run(lambda: time.sleep(0.3) or "kept")
    monitor.halt()
    assert monitor.results() == ["kept"]


class Swallower(event.Listener):
    """Stands for LLVM's callbacks and for finalisers, where exceptions are printed and dropped."""

    pressed = False

    def on_start(self, event):
        if not self.pressed:
            self.pressed = True
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                return

    def on_end(self, event):
        pass


def test_ctrl_c_is_not_lost_inside_the_compiler(monkeypatch, sortings):
    uncompiled = njit(lambda x: x + 1)
    monkeypatch.setattr("bayesclust.searching.compilation.bind", lambda *args: uncompiled(1))
    with event.install_listener("numba:run_pass", Swallower()), pytest.raises(KeyboardInterrupt):
        bc.search(sortings, progressbar=False)
    assert uncompiled(1) == 2


STRUCTURES = ["structures", "--example", "kinship", "--sigma", "0.15", "--effort", "0.3", "--json"]


@pytest.mark.posterior
@pytest.mark.parametrize("jobs", ["1", pytest.param("2", marks=pytest.mark.slow)])
def test_structures_prints_the_draws_made_before_ctrl_c(monkeypatch, jobs):
    interrupt_after(monkeypatch, "bayesclust.structures.running", 1000)
    result = CliRunner().invoke(app, [*STRUCTURES, "--jobs", jobs])
    record = json.loads(result.stdout)
    assert (result.exit_code, record["interrupted"], record["converged"]) == (130, True, False)
    assert record["features"][0]["probability"] > 0.3
    assert "interrupted after" in result.stderr


def test_structures_says_so_if_it_has_no_draws(monkeypatch):
    interrupt_after(monkeypatch, "bayesclust.structures.running", 1)
    result = CliRunner().invoke(app, [*STRUCTURES, "--effort", "20"])
    assert (result.exit_code, result.stdout) == (130, "")
    assert "Interrupted" in result.stderr
