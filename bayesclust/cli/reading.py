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
            help="The file that holds your data, or a folder of such files.",
            metavar="[FILE]",
            show_default=False,
        ),
    ),
    "more_files": (
        list[Path],
        Argument(
            help="Any further files, such as one for each participant.",
            metavar="[MORE]...",
            show_default=False,
        ),
    ),
    "example": (
        str,
        Option(metavar="NAME", help="Use the example kinship or consonants in place of a file."),
    ),
    "dissimilarity": (
        bool,
        Option(
            "--dissimilarity/--similarity",
            help="Say that larger values mean less alike (--dissimilarity) or more alike "
            "(--similarity).",
            show_default=False,
        ),
    ),
    "scale": (
        tuple[float, float],
        Option(
            metavar="LOW HIGH",
            help="The lowest and the highest value of the rating scale, as in --scale 1 9.",
        ),
    ),
    "missing": (
        list[float],
        Option(
            metavar="CODE",
            help="A number that stands for no answer, such as -99. Repeat the option for each "
            "such number.",
        ),
    ),
    "layout": (
        str,
        Option(
            metavar="NAME",
            help=f"The form of a table that is not recognised: {', '.join(LAYOUTS)}.",
        ),
    ),
    "columns": (
        list[str],
        Option(
            "--column",
            metavar="ROLE=NAME",
            help="Say what a column holds, as in --column participant=subject. The roles are "
            f"{', '.join(ROLES)}.",
        ),
    ),
    "where": (
        list[str],
        Option(
            metavar="COLUMN=VALUE",
            help="Keep only the rows with this value, as in --where task=main. Repeat the option "
            "to keep more values.",
        ),
    ),
    "recode": (
        list[str],
        Option(
            metavar="OLD=NEW",
            help="Replace an answer or a mistyped label, as in --recode 'Very alike=5' or "
            "--recode cta=cat. NA stands for no answer.",
        ),
    ),
    "labels": (
        str,
        Option(
            metavar="SIDES",
            help="Say which sides of a matrix have labels: both, rows, columns or none.",
        ),
    ),
    "diagonal": (
        bool,
        Option(
            "--diagonal/--no-diagonal",
            help="Say whether a triangular matrix includes its diagonal.",
            show_default=False,
        ),
    ),
    "sheet": (str, Option(metavar="NAME", help="The sheet to read from a workbook.")),
    "hidden": (
        str,
        Option(
            metavar="WHAT", help="What to do with a sheet's hidden rows and columns: read or skip."
        ),
    ),
    "variable": (str, Option(metavar="NAME", help="The variable to read from a MATLAB or R file.")),
    "encoding": (str, Option(metavar="NAME", help="The encoding of a text file, such as cp1251.")),
    "groups": (
        Path,
        Option(
            metavar="FILE", help="A file with a row for each participant, which gives their group."
        ),
    ),
    "only": (
        list[str],
        Option(
            metavar="NAME",
            help="Keep only this participant or group. Repeat the option to keep more.",
        ),
    ),
    "exclude": (
        list[str],
        Option(
            metavar="NAME",
            help="Leave out this participant or group. Repeat the option to leave out more.",
        ),
    ),
    "flip": (
        list[str],
        Option(
            metavar="NAME",
            help="Reverse the ratings of this participant, who used the scale the wrong way round.",
        ),
    ),
    "accept": (
        list[str],
        Option(
            metavar="DOUBT",
            help="Go on although a check doubts the data. The error names the doubt, which is "
            f"one of {', '.join(DOUBTS)}.",
        ),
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
