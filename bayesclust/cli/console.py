"""Results go to standard output; notices and errors go to standard error."""

import errno
import shutil
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import typer

from bayesclust.display.blocks import Block, printable
from bayesclust.display.records import to_json
from bayesclust.display.text import WIDTH, as_text
from bayesclust.errors import BayesclustWarning, InputError
from bayesclust.progress import discard

# Exit codes
BAD_INPUT = 2
INTERRUPTED = 130

FLAGS = {"n_jobs": "--jobs", "random_seed": "--seed"}  # where the library has another name


def _print(text: str, *, err: bool = False) -> None:
    try:
        typer.echo(text, err=err)
    except OSError as error:
        discard(sys.stderr if err else sys.stdout)
        if not err and error.errno not in (errno.EPIPE, errno.EINVAL):  # EINVAL is Windows' EPIPE
            raise InputError(f"Cannot print the results: {error.strerror}.") from None


def show(blocks: Iterable[Block]) -> None:
    terminal = shutil.get_terminal_size(fallback=(WIDTH, 24))
    _print(as_text(blocks, min(terminal.columns, WIDTH)))


def show_json(record: dict[str, Any], notices: list[str]) -> None:
    _print(to_json(record | {"notices": notices}))


def remark(text: str) -> None:
    _print(printable(text), err=True)


@contextmanager
def reporting() -> Iterator[list[str]]:
    """Print and collect each notice once. Turn bad input into one message."""
    notices: list[str] = []
    show_other = warnings.showwarning

    def show_warning(message: Any, category: type[Warning], *location: Any) -> None:
        if not issubclass(category, BayesclustWarning):
            show_other(message, category, *location)
        elif str(message) not in notices:
            notices.append(str(message))
            remark(f"Notice: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", BayesclustWarning)
        warnings.showwarning = show_warning  # type: ignore[assignment]
        try:
            yield notices
        except InputError as error:
            subject, space, rest = str(error).partition(" ")
            remark(f"Error: {FLAGS.get(subject, subject)}{space}{rest}")
            raise typer.Exit(BAD_INPUT) from None
        except KeyboardInterrupt:
            remark("Interrupted before the work was done.")
            raise typer.Exit(INTERRUPTED) from None
