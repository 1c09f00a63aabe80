"""Progress on standard error."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn


def _console() -> Console:
    # Rich's notebook mode needs ipywidgets, and warns without it.
    return Console(stderr=True, force_jupyter=False)


class _Announcer(event.Listener):
    def __init__(self, message: str | None) -> None:
        self.message = message

    def on_start(self, event: Any) -> None:
        if self.message:
            _console().print(self.message, markup=False, highlight=False, soft_wrap=True)
            self.message = None

    def on_end(self, event: Any) -> None:
        pass


def announcing_compilation(what: str, shown: bool) -> AbstractContextManager:
    """Print one line if Numba starts to compile, which it does only when its disk cache misses."""
    message = f"Compiling {what}. This takes up to 20 s, and only the first time."
    return event.install_listener("numba:compile", _Announcer(message if shown else None))


@contextmanager
def progress_bar(description: str, total: int, shown: bool) -> Iterator[Callable[[], None]]:
    """Yield a function that any thread may call to advance the bar by one step."""
    columns = TextColumn(description), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=_console(), disable=not shown, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda: bar.advance(task)
        bar.update(task, completed=total)
