"""The ``bayesclust`` command."""

from importlib import metadata
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from bayesclust.cli.analyse import analyse_command
from bayesclust.cli.compare import compare_command
from bayesclust.cli.complexity import complexity_command
from bayesclust.cli.console import use_utf8
from bayesclust.cli.fit import fit_command
from bayesclust.cli.place import place_command
from bayesclust.cli.predict import predict_command
from bayesclust.cli.reliability import reliability_command
from bayesclust.cli.simulate import simulate_command
from bayesclust.cli.structures import structures_command
from bayesclust.cli.validate import validate_command


class _Commands(TyperGroup):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        use_utf8()  # before any option is parsed, since --help prints at once
        return super().main(*args, **kwargs)


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("analyse")(analyse_command)
app.command("analyze", hidden=True)(analyse_command)
app.command("fit")(fit_command)
app.command("compare")(compare_command)
app.command("structures")(structures_command)
app.command("cross-validate")(validate_command)
app.command("reliability")(reliability_command)
app.command("simulate")(simulate_command)
app.command("predict")(predict_command)
app.command("place")(place_command)
app.command("complexity")(complexity_command)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"bayesclust {metadata.version('bayesclust')}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the overlapping features behind similarity data, and say how sure you are."""
