"""The ``bayesclust`` command."""

import gc
import io
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

# Each command's module, and its help. Only the module of the command that is run gets imported.
COMMANDS = {
    "analyse": (
        "analyse",
        "Find the features, their weights and their support. Start here.",
    ),
    "export": (
        "export",
        "Name the features, and draw a saved analysis again.",
    ),
    "fit": (
        "fit",
        "Find the one best set of features, without their support.",
    ),
    "compare": (
        "compare",
        "Compare common with distinctive features. It sets ρ = 0 (distinctive), ρ = 1 (common) "
        "and a free ρ side by side, and then gives the verdict on ρ.",
    ),
    "structures": (
        "structures",
        "Give each feature's posterior probability. It averages over all sets of features, and "
        "also gives a verdict on ρ.",
    ),
    "cross-validate": (
        "validate",
        "Choose settings by how well they predict held-out data. The best σ is the one that "
        "predicts best, and is not an estimate of the noise.",
    ),
    "reliability": (
        "reliability",
        "Say how well the participants agree with each other. It also says who seems careless, "
        "and how many participants a study needs.",
    ),
    "simulate": (
        "simulate",
        "Simulate participants' answers from a saved fit.",
    ),
    "predict": (
        "predict",
        "Test a saved fit to choices on new trials. With --json, it gives the probability of "
        "each answer.",
    ),
    "place": (
        "place",
        "Say which features of a saved fit new items have.",
    ),
    "complexity": (
        "complexity",
        "Show the complexity matrix G of a set of features.",
    ),
}
SPELLINGS = {"analyze": "analyse"}


def _load(name: str) -> Any:
    import_module("bayesclust.public")  # through which results print and save themselves
    module, summary = COMMANDS[SPELLINGS.get(name, name)]
    function = getattr(import_module(f"bayesclust.cli.{module}"), f"{module}_command")
    alone = typer.Typer(add_completion=False, rich_markup_mode=None)
    alone.command(name, help=summary)(function)
    return typer.main.get_command(alone)


class _Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, (_, summary) in COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))
        for name in SPELLINGS:
            self.add_command(TyperCommand(name, hidden=True))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        return name, _load(str(name)), rest

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in sys.stdout, sys.stderr:  # first, since --help prints as soon as it is parsed
            if isinstance(stream, io.TextIOWrapper):
                # A legacy code page has no ρ or σ, and a file's name may not be text at all.
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        return super().main(*args, **kwargs)


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"bayesclust {import_module('bayesclust').__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the overlapping features behind similarity data, and say how sure you are."""


def run() -> None:
    """The command, in a process of its own."""
    # Imports make very many objects that are never garbage. The collector would otherwise look them
    # over again and again, and once more at the exit.
    gc.set_threshold(200_000, 50, 100)
    try:
        app(prog_name="bayesclust")
    finally:
        gc.freeze()
