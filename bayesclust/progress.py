"""Progress on standard error."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from bayesclust.interrupts import on_numba, stoppable_compiler


def discard(stream: IO) -> None:
    """Send the rest nowhere, once the stream's reader has gone. The work itself goes on."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


class _Console(Console):
    def on_broken_pipe(self) -> None:
        discard(self.file)


def _console() -> Console:
    # Rich's notebook mode needs ipywidgets, and warns without it.
    return _Console(stderr=True, force_jupyter=False)


@contextmanager
def compiling(what: str, shown: bool) -> Iterator[None]:
    """Obey Ctrl-C, and print one line if Numba compiles, which it does when its cache misses."""
    message = f"Compiling {what}. This takes up to 20 seconds, and usually happens only once."
    is_announced = False

    def announce() -> None:
        nonlocal is_announced
        if shown and not is_announced:
            is_announced = True
            _console().print(message, markup=False, highlight=False, soft_wrap=True)

    with stoppable_compiler(), on_numba("compile", announce):
        yield


@contextmanager
def progress_bar(description: str, total: int, shown: bool) -> Iterator[Callable[[], None]]:
    """Yield a function that any thread may call to advance the bar by one step."""
    # The time left is estimated over the whole run, since one step may take many seconds.
    columns = [
        TextColumn(description),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    ]
    with Progress(
        *columns,
        console=_console(),
        disable=not shown,
        redirect_stdout=False,
        speed_estimate_period=3600,
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda: bar.advance(task)
        bar.update(task, completed=total)
