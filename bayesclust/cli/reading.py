"""The file and the reading options, which every command takes."""

import functools
import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bayesclust import datasets
from bayesclust.cli import console
from bayesclust.data.screening.screen import DOUBTS
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, check_choice
from bayesclust.interrupts import keeping_results
from bayesclust.reading.options import ROLES
from bayesclust.reading.read import read
from bayesclust.reading.recognition import LAYOUTS
from bayesclust.reading.words import is_missing, to_number

# Each option's type and description. From `dissimilarity` on, they are those of `read`.
OPTIONS: dict[str, tuple[Any, Any]] = {
    "file": (
        Path,
        Argument(
            help="The data: a file, or a folder of them.", metavar="[FILE]", show_default=False
        ),
    ),
    "more_files": (
        list[Path],
        Argument(
            help="More files, such as one per participant.", metavar="[MORE]...", show_default=False
        ),
    ),
    "example": (
        str,
        Option(metavar="NAME", help="Bundled data in place of FILE: kinship or consonants."),
    ),
    "dissimilarity": (
        bool,
        Option(
            "--dissimilarity/--similarity",
            help="Whether larger values mean less or more alike.",
            show_default=False,
        ),
    ),
    "scale": (
        tuple[float, float],
        Option(metavar="LOW HIGH", help="The ends of the rating scale."),
    ),
    "missing": (
        list[float],
        Option(metavar="CODE", help="A number that stands for no answer. Repeat it for more."),
    ),
    "layout": (str, Option(metavar="NAME", help=f"If unclear: {', '.join(LAYOUTS)}.")),
    "columns": (
        list[str],
        Option(
            "--column",
            metavar="ROLE=NAME",
            help=f"The column for a role: {', '.join(ROLES)}.",
        ),
    ),
    "where": (
        list[str],
        Option(metavar="COLUMN=VALUE", help="Keep only such rows. Repeat it for more values."),
    ),
    "recode": (
        list[str],
        Option(
            metavar="OLD=NEW",
            help="A number or NA for an answer, or a label for a slip. Repeat it for more.",
        ),
    ),
    "labels": (
        str,
        Option(metavar="SIDES", help="A matrix's labelled sides: both, rows, columns or none."),
    ),
    "diagonal": (
        bool,
        Option(
            "--diagonal/--no-diagonal",
            help="Whether a triangle has its diagonal.",
            show_default=False,
        ),
    ),
    "sheet": (str, Option(metavar="NAME", help="A workbook's sheet.")),
    "hidden": (str, Option(metavar="WHAT", help="read or skip a sheet's hidden rows and columns.")),
    "variable": (str, Option(metavar="NAME", help="A MATLAB or R file's variable.")),
    "encoding": (str, Option(metavar="NAME", help="A text file's encoding, such as cp1251.")),
    "groups": (Path, Option(metavar="FILE", help="A table of participants and their groups.")),
    "only": (
        list[str],
        Option(metavar="NAME", help="Keep this participant or group. Repeat it for more."),
    ),
    "exclude": (list[str], Option(metavar="NAME", help="Leave out this participant or group.")),
    "flip": (list[str], Option(metavar="NAME", help="Turn this participant's ratings round.")),
    "accept": (
        list[str],
        Option(metavar="DOUBT", help=f"Go on despite a doubt about: {', '.join(DOUBTS)}."),
    ),
}
ABOUT_PEOPLE = ("groups", "only", "exclude")  # which apply to the examples too


def with_data(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's first two parameters, the data and the notices, by `OPTIONS`."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        with console.reporting() as notices, keeping_results():
            data = _load(**{name: given.pop(name) for name in OPTIONS})
            command(data, notices, **given)

    # Typer reads a command's options from its signature.
    keyword_only = inspect.Parameter.KEYWORD_ONLY
    parameters = []
    for name, (value_type, description) in OPTIONS.items():
        annotation: Any = Annotated[value_type | None, description]
        parameters.append(
            inspect.Parameter(name, keyword_only, default=None, annotation=annotation)
        )
    _data, _notices, *command_parameters = inspect.signature(command).parameters.values()
    parameters += [parameter.replace(kind=keyword_only) for parameter in command_parameters]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run


def _parse_where(entries: list[str]) -> dict[str, list[str]]:
    values_by_column: dict[str, list[str]] = {}
    for entry in entries:
        column, equals, value = entry.partition("=")
        if not equals:
            raise InputError(f"--where takes COLUMN=VALUE, not {entry!r}.")
        values_by_column.setdefault(column, []).append(value)
    return values_by_column


def _parse_columns(entries: list[str]) -> dict[str, str]:
    column_by_role = {}
    for entry in entries:
        role, _, column = entry.partition("=")
        column_by_role[role] = column
    return column_by_role


def _parse_recode(entries: list[str]) -> dict[str, float | str | None]:
    recoding: dict[str, float | str | None] = {}
    for entry in entries:
        old, equals, new = entry.rpartition("=")
        if not equals:
            raise InputError(f"--recode takes OLD=NEW, not {entry!r}.")
        new = new.strip()
        if is_missing(new):
            recoding[old] = None
        elif math.isnan(to_number(new)):
            recoding[old] = new
        else:
            recoding[old] = to_number(new)
    return recoding


def _read_arguments(reading: dict[str, Any]) -> dict[str, Any]:
    """The reading options that were given, as `read` takes them."""
    arguments = {name: value for name, value in reading.items() if value not in (None, [], ())}
    if "where" in arguments:
        arguments["where"] = _parse_where(arguments["where"])
    if "columns" in arguments:
        arguments["columns"] = _parse_columns(arguments["columns"])
    if "recode" in arguments:
        arguments["recode"] = _parse_recode(arguments["recode"])
    return arguments


def _load_example(example: str | None, arguments: dict[str, Any]) -> Similarity:
    for name in arguments:
        if name not in ABOUT_PEOPLE:
            raise InputError(
                f"The {name} option describes a FILE, and does not apply to --example."
            )
    return datasets.load(check_choice("--example", example, datasets.__all__), **arguments)


def _load(
    file: Path | None,
    more_files: list[Path] | None,
    example: str | None,
    **reading: Any,
) -> Similarity:
    """Read the file or the example, and say what was understood."""
    arguments = _read_arguments(reading)
    if (example is None) == (file is None):
        raise InputError("Give either a FILE or --example (kinship or consonants).")
    if file is None:
        data = _load_example(example, arguments)
        source = example
    elif more_files:
        data = read([file, *more_files], **arguments)
        source = f"{file} and more"
    else:
        data = read(file, **arguments)
        source = str(file)
    console.remark(f"Read {source}: {data.headline}.")
    for remark in data.remarks:
        console.remark(f"  {remark}")
    return data
