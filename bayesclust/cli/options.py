"""The options that commands share, and how their text becomes arguments."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from bayesclust import datasets
from bayesclust.cli.console import remark
from bayesclust.data.readers.columns import ROLES
from bayesclust.data.readers.layouts import LAYOUTS
from bayesclust.data.reading import read
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, check_choice
from bayesclust.models.fit import Fit
from bayesclust.selection.searching import search

READING_OPTIONS = (
    "dissimilarity",
    "scale",
    "layout",
    "columns",
    "labels",
    "diagonal",
    "sheet",
    "variable",
)
SEARCH_OPTIONS = ("criterion", "structure_cost", "n_features", "max_features", "effort")

File = Annotated[
    Path | None, Argument(help="The similarity data.", metavar="[FILE]", show_default=False)
]
Example = Annotated[
    str | None, Option(metavar="NAME", help="Bundled data in place of FILE: kinship or consonants.")
]
Dissimilarity = Annotated[
    bool | None,
    Option(
        "--dissimilarity/--similarity",
        help="Whether larger values mean less or more alike.",
        show_default=False,
    ),
]
Scale = Annotated[
    tuple[float, float] | None, Option(metavar="LOW HIGH", help="The ends of the rating scale.")
]
Layout = Annotated[str | None, Option(metavar="NAME", help=f"If unclear: {', '.join(LAYOUTS)}.")]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="ROLE=NAME",
        help=f"A long table's column for a role: {', '.join(ROLES)}.",
    ),
]
Labels = Annotated[
    str | None,
    Option(metavar="SIDES", help="A matrix's labelled sides: both, rows, columns or none."),
]
Diagonal = Annotated[
    bool | None,
    Option(
        "--diagonal/--no-diagonal", help="Whether a triangle has its diagonal.", show_default=False
    ),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet.")]
Variable = Annotated[str | None, Option(metavar="NAME", help="A MATLAB file's variable.")]
Sigma = Annotated[
    str | None,
    Option(
        metavar="S",
        help="The noise SD in the data's units, or sem or sd. Smaller keeps more features.",
    ),
]
Rho = Annotated[
    str | None,
    Option(
        metavar="R",
        help="From 0 (distinctive features) to 1 (common features), a list such as 0,0.5,1, or "
        "free. By default the best of 0, 0.1, ..., 1.",
    ),
]
Criterion = Annotated[str, Option(metavar="NAME", help="gcc or bic.")]
StructureCost = Annotated[
    bool,
    Option(
        "--structure-cost", help="Charge for choosing members, so that noise yields no features."
    ),
]
NFeatures = Annotated[int | None, Option(metavar="M", help="Fix the number of features.")]
MaxFeatures = Annotated[int, Option(metavar="M", help="The most features to consider.")]
Effort = Annotated[float, Option(metavar="E", help="Search this many times as long.")]
Jobs = Annotated[int, Option(metavar="N", help="Parallel workers; -1 for all cores.")]
Seed = Annotated[int, Option(metavar="N", help="The random seed.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]


def number_or_word(text: str | None) -> float | str | None:
    """Words pass through to the library, which knows which ones are allowed."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def run_search(context: Context, data: Similarity) -> Fit:
    """Search with the command's options."""
    given = context.params
    arguments = {name: given[name] for name in SEARCH_OPTIONS}
    if given.get("rho") is not None:
        values = [number_or_word(part.strip()) for part in given["rho"].split(",")]
        arguments["rho"] = values[0] if len(values) == 1 else values
    sigma = number_or_word(given["sigma"])
    return search(data, sigma=sigma, n_jobs=given["jobs"], random_seed=given["seed"], **arguments)


def load_data(context: Context) -> Similarity:
    """Read the command's file or example, with its reading options, and say what was understood."""
    file, example = context.params["file"], context.params["example"]
    reading = {name: context.params[name] for name in READING_OPTIONS}
    roles = [entry.partition("=") for entry in reading["columns"] or ()]
    reading["columns"] = {role: name for role, _, name in roles} or None
    if example is None and file is not None:
        data = read(file, **reading)
    elif example is None or file is not None:
        raise InputError("Give either a FILE or --example (kinship or consonants).")
    elif given := [name for name, value in reading.items() if value is not None]:
        raise InputError(
            f"The {given[0]} option describes a FILE, and does not apply to --example."
        )
    else:
        data = getattr(datasets, check_choice("--example", example, datasets.__all__))()
    remark(f"Read {example or file}: {data}.")
    return data
