"""The options that commands share, and how their text becomes arguments."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.search import search
from bayesclust.data.similarity import Similarity
from bayesclust.model.rules import RULES
from bayesclust.reading.feature_files import read_features

OUTPUT_OPTIONS = ("out", "overwrite", "as_json")

Model = Annotated[str, Option(metavar="NAME", help=f"One of {', '.join(RULES)}.")]
By = Annotated[
    str | None, Option(metavar="WHO", help="participant or group: each gets its own weights.")
]
Keep = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Hold these features, and add to them: a table of 0 and 1, lines of name: a, b, or "
        "a fit.json.",
    ),
]
Candidates = Annotated[
    Path | None, Option(metavar="FILE", help="Choose only among these features, as for --keep.")
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="A text file's encoding, such as cp1251.")
]
Sigma = Annotated[
    str | None,
    Option(
        metavar="S",
        help="The noise SD in the data's units, or auto (the default), sem or sd.",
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
        help="Charge for choosing members, so that noise yields no features. Without it, the "
        "criterion is the 2001 paper's."
    ),
]
NFeatures = Annotated[int | None, Option(metavar="M", help="Fix the number of features.")]
MaxFeatures = Annotated[int | None, Option(metavar="M", help="The most features to consider.")]
Effort = Annotated[float, Option(metavar="E", help="Work this many times as long.")]
Jobs = Annotated[int, Option(metavar="N", help="Parallel workers; -1 for all cores.")]
Seed = Annotated[int, Option(metavar="N", help="The random seed.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="Keep the report and the results here."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results in DIR.")]


def number_or_word(text: str | None) -> float | str | None:
    """Words pass through to the library, which knows which ones are allowed."""
    if text is None:
        return None
    try:
        return float(text)
    except ValueError:
        return text


def values(text: str | None) -> Any:
    """One number or word, or a list of them if there are commas."""
    if text is None or "," not in text:
        return number_or_word(text)
    return [number_or_word(part.strip()) for part in text.split(",")]


def theory(context: Context, data: Similarity) -> dict[str, Any]:
    """The features of ``--keep`` and ``--candidates``, as arguments."""
    features = {}
    for name in ("keep", "candidates"):
        path = context.params[name]
        if path:
            features[name] = read_features(path, data.labels, context.params["encoding"])
    return features


def run_search(context: Context, data: Similarity, model: str, features: dict[str, Any]) -> Fit:
    """Search with the command's options. Not every command has --rho, --asymmetry or --by."""
    given = context.params
    return search(
        data,
        model=model,
        by=given.get("by"),
        sigma=values(given["sigma"]),
        rho=values(given.get("rho")),
        asymmetry=values(given.get("asymmetry")),
        criterion=given["criterion"],
        structure_cost=given["structure_cost"],
        n_features=given["n_features"],
        max_features=given["max_features"],
        effort=given["effort"],
        n_jobs=given["jobs"],
        random_seed=given["seed"],
        **features,
    )


def command_line(context: Context) -> str:
    """The command that gives this run's results, without the options about where they go."""
    words = ["bayesclust", str(context.info_name)]
    for option in context.command.params:
        value = context.params[str(option.name)]
        if option.name in OUTPUT_OPTIONS or value in (option.default, (), []):
            continue
        flag = option.opts[0]
        if isinstance(value, bool):
            words.append(flag if value else option.secondary_opts[0])
        elif option.multiple:
            for entry in value:
                words += [flag, _as_word(entry)]
        else:
            if flag.startswith("-"):  # an argument, such as FILE, has no flag
                words.append(flag)
            entries = value if isinstance(value, tuple) else [value]
            words += [_as_word(entry) for entry in entries]
    return shlex.join(words)


def _as_word(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
