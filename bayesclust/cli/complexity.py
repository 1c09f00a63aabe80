"""``bayesclust complexity``: the complexity of a feature structure, without data."""

from pathlib import Path
from typing import Annotated

import typer

from bayesclust.analysis.complexity import complexity
from bayesclust.cli import console, options
from bayesclust.display.records import complexity_record
from bayesclust.display.theories import complexity_blocks
from bayesclust.reading.feature_files import read_features
from bayesclust.reading.features import parse_features


def complexity_command(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FEATURES",
            help="A file with lines such as 'pets: cat, dog', a table of 0 and 1, or a saved fit.",
        ),
    ],
    model: Annotated[
        str, typer.Option(metavar="NAME", help="The model: contrast, mixed or asymmetric.")
    ] = "contrast",
    rho: Annotated[
        float,
        typer.Option(
            metavar="R",
            help="The balance ρ between distinctive features (0) and common features (1).",
        ),
    ] = 1,
    asymmetry: Annotated[
        float | None,
        typer.Option(
            metavar="L", help="The asymmetric model's λ, which is 0.5 unless you give it."
        ),
    ] = None,
    kinds: Annotated[
        str | None,
        typer.Option(
            metavar="K,K,...",
            help="In the mixed model, the kind of each feature: common or distinctive.",
        ),
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,...", help="List all the items, if some of them have no feature."
        ),
    ] = None,
    constant: Annotated[bool, typer.Option(help="Include the additive constant.")] = True,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    with console.reporting() as notices:
        items = _split(labels)
        features = read_features(file, items, encoding)
        result = complexity(
            features,
            model=model,
            rho=rho,
            asymmetry=asymmetry,
            kinds=_split(kinds),
            constant=constant,
            labels=items,
        )
        parsed = parse_features(features, items)
        if as_json:
            console.show_json(complexity_record(result, parsed), notices)
        else:
            description = _describe_model(model, rho, asymmetry, kinds)
            console.show(complexity_blocks(result, parsed, description))


def _describe_model(model: str, rho: float, asymmetry: float | None, kinds: str | None) -> str:
    if kinds:
        return f"{model} ({kinds})"
    if asymmetry is None:
        return f"{model}, ρ = {rho:g}"
    return f"{model}, ρ = {rho:g}, λ = {asymmetry:g}"


def _split(text: str | None) -> list[str] | None:
    if text is None:
        return None
    return [word.strip() for word in text.split(",")]
