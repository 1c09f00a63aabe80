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

Model = Annotated[
    str,
    Option(metavar="NAME", help=f"The model of similarity, which is one of {', '.join(RULES)}."),
]
By = Annotated[
    str | None,
    Option(
        metavar="WHO",
        help="Give separate weights to each participant (--by participant) or to each group "
        "(--by group).",
    ),
]
Keep = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Keep your own features, and add any that they miss. The file may have lines such "
        "as 'pets: cat, dog', a table of 0 and 1, or a saved fit.",
    ),
]
Candidates = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Choose only among the features in this file, which is written as for --keep.",
    ),
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The encoding of a text file, such as cp1251.")
]
Sigma = Annotated[
    str | None,
    Option(
        metavar="S",
        help="The standard deviation of the noise, σ, in the data's units. A smaller value keeps "
        "more features. The default, auto, estimates it. Give sem for the standard error of "
        "a pair's mean, or sd for the SD across participants.",
    ),
]
Rho = Annotated[
    str | None,
    Option(
        metavar="R",
        help="The balance ρ between distinctive features (0) and common features (1). Give a "
        "number, a list such as 0,0.5,1, or the word free. By default, it tries 0 to 1 in "
        "steps of 0.1.",
    ),
]
Criterion = Annotated[
    str,
    Option(
        metavar="NAME",
        help="What judges a set of features: gcc (the Geometric Complexity Criterion) or bic "
        "(the Bayesian Information Criterion).",
    ),
]
StructureCost = Annotated[
    bool,
    Option(
        help="Charge each feature for the choice of its members, so that noise yields no "
        "features. Turn this off to repeat Navarro and Lee (2001)."
    ),
]
NFeatures = Annotated[int | None, Option(metavar="M", help="Fix the number of features.")]
MaxFeatures = Annotated[
    int | None, Option(metavar="M", help="The largest number of features to allow.")
]
Effort = Annotated[float, Option(metavar="E", help="Search this many times as long as usual.")]
Jobs = Annotated[
    int, Option(metavar="N", help="The number of cores to use, or -1 for all of them.")
]
Seed = Annotated[
    int, Option(metavar="N", help="The random seed. The same seed gives the same result.")
]
Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="Write the report, the figures and the tables to this folder."),
]
Title = Annotated[str | None, Option(metavar="TEXT", help="The title of the report.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace any earlier results in the folder.")
]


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
