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
from bayesclust.reading.table import is_missing, to_number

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

    by_name = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        inspect.Parameter(name, by_name, default=None, annotation=Annotated[kind | None, about])
        for name, (kind, about) in OPTIONS.items()
    ]
    own = list(inspect.signature(command).parameters.values())[2:]
    parameters += [parameter.replace(kind=by_name) for parameter in own]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run


def _recoding(entry: str) -> tuple[str, float | str | None]:
    old, equals, new = entry.rpartition("=")
    if not equals:
        raise InputError(f"--recode takes OLD=NEW, not {entry!r}.")
    new = new.strip()
    if is_missing(new):
        return old, None
    return old, new if math.isnan(to_number(new)) else to_number(new)


def _load(
    file: Path | None,
    more_files: list[Path] | None,
    example: str | None,
    **reading: Any,
) -> Similarity:
    """Read the file or the example, and say what was understood."""
    where: dict[str, list[str]] = {}
    for name, equals, value in (entry.partition("=") for entry in reading["where"] or ()):
        if not equals:
            raise InputError(f"--where takes COLUMN=VALUE, not {name!r}.")
        where.setdefault(name, []).append(value)
    reading["where"] = where or None
    roles = [entry.partition("=") for entry in reading["columns"] or ()]
    reading["columns"] = {role: name for role, _, name in roles} or None
    reading["recode"] = dict(map(_recoding, reading["recode"] or ())) or None
    given = {name: value for name, value in reading.items() if value not in (None, [], ())}
    if (example is None) == (file is None):
        raise InputError("Give either a FILE or --example (kinship or consonants).")
    if file is not None:
        data = read([file, *more_files] if more_files else file, **given)
    elif unused := [name for name in given if name not in ABOUT_PEOPLE]:
        raise InputError(
            f"The {unused[0]} option describes a FILE, and does not apply to --example."
        )
    else:
        data = datasets.load(check_choice("--example", example, datasets.__all__), **given)
    console.remark(f"Read {example or file}{' and more' * bool(more_files)}: {data.headline}.")
    for remark in data.remarks:
        console.remark(f"  {remark}")
    return data
