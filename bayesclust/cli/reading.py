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
from bayesclust.data.groups import check_participants
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, check_choice, listed
from bayesclust.io.readers.options import ROLES
from bayesclust.io.readers.recognition import LAYOUTS
from bayesclust.io.readers.table import is_missing, to_number
from bayesclust.io.reading import read, read_groups

# Each option's type and description. From `dissimilarity` to `encoding`, they are those of `read`.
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
    "missing": (float, Option(metavar="CODE", help="A number that stands for no answer.")),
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
        Option(metavar="ANSWER=NUMBER", help="A number, or NA, for an answer. Repeat it for more."),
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
    "variable": (str, Option(metavar="NAME", help="A MATLAB or R file's variable.")),
    "encoding": (str, Option(metavar="NAME", help="A text file's encoding, such as cp1251.")),
    "groups": (Path, Option(metavar="FILE", help="A table of participants and their groups.")),
    "only": (
        list[str],
        Option(metavar="NAME", help="Keep this participant or group. Repeat it for more."),
    ),
    "exclude": (list[str], Option(metavar="NAME", help="Leave out this participant or group.")),
}


def with_data(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's first two parameters, the data and the notices, by `OPTIONS`."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        # With the asymmetric model, the notice of that name advises what is already done.
        is_heeded = (given.get("model") or "").lower() == "asymmetric"
        with console.reporting(unsaid=["asymmetric"] if is_heeded else []) as notices:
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


def _chosen(data: Similarity, names: list[str]) -> set[str]:
    """The participants of these names, or in the groups of these names."""
    check_participants(data.participants, "Choosing participants")
    known = {f"participant={name}": {name} for name in data.participants}
    for person, group in data.groups.items():
        known.setdefault(f"group={group}", set()).add(person)
    chosen: set[str] = set()
    for name in names:
        keys = [key for key in (name, f"participant={name}", f"group={name}") if key in known]
        if not keys:
            groups = f", or the groups {listed(dict.fromkeys(data.groups.values()))}"
            only = listed(data.participants) + groups * bool(data.groups)
            raise InputError(f"There is no participant {name!r}, only {only}.")
        if known[keys[0]] != known[keys[-1]]:
            raise InputError(f"{name!r} could be {keys[0]} or {keys[-1]}. Give one of those.")
        chosen |= known[keys[0]]
    return chosen


def _recoding(entry: str) -> tuple[str, float | None]:
    answer, equals, number = entry.rpartition("=")
    if is_missing(number := number.strip()) and equals:
        return answer, None
    if not equals or math.isnan(to_number(number)):
        raise InputError(f"--recode takes ANSWER=NUMBER, not {entry!r}.")
    return answer, to_number(number)


def _load(
    file: Path | None,
    more_files: list[Path] | None,
    example: str | None,
    groups: Path | None,
    only: list[str] | None,
    exclude: list[str] | None,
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
    if example is None and file is not None:
        data = read([file, *more_files] if more_files else file, **reading)
    elif example is None or file is not None:
        raise InputError("Give either a FILE or --example (kinship or consonants).")
    elif given := [name for name, value in reading.items() if value is not None]:
        raise InputError(
            f"The {given[0]} option describes a FILE, and does not apply to --example."
        )
    else:
        data = getattr(datasets, check_choice("--example", example, datasets.__all__))()
    if groups is not None:
        data = read_groups(groups, data, reading["encoding"])
    if only or exclude:
        kept = _chosen(data, only) if only else set(data.participants)
        data = data.subset(participants=kept - _chosen(data, exclude or []))
    console.remark(f"Read {example or file}{' and more' * bool(more_files)}: {data}.")
    return data
