"""Results go to standard output; notices and errors go to standard error."""

import io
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

BAD_INPUT, INTERRUPTED = 2, 130


def show(blocks: Iterable[Block]) -> None:
    typer.echo(as_text(blocks, min(shutil.get_terminal_size((WIDTH, 24)).columns, WIDTH)))


def show_json(record: dict[str, Any], notices: list[str]) -> None:
    typer.echo(to_json(record | {"notices": notices}))


def remark(text: str) -> None:
    typer.echo(printable(text), err=True)


@contextmanager
def reporting() -> Iterator[list[str]]:
    """Print each notice once and collect them all. Turn bad input into one message and status 2."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # a redirected stream on Windows has no ρ or σ
    notices: list[str] = []
    show_other = warnings.showwarning

    def show_warning(message: Any, category: type[Warning], *where: Any) -> None:
        if not issubclass(category, BayesclustWarning):
            show_other(message, category, *where)
        elif str(message) not in notices:
            notices.append(str(message))
            remark(f"Notice: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", BayesclustWarning)
        warnings.showwarning = show_warning  # type: ignore[assignment]
        try:
            yield notices
        except InputError as error:
            remark(f"Error: {error}")
            raise typer.Exit(BAD_INPUT) from None
