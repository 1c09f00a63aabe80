"""``bayesclust complexity``: the complexity of a feature structure, without data."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bayesclust.analysis.complexity import complexity
from bayesclust.cli import console, options
from bayesclust.display.theories import complexity_blocks
from bayesclust.reading.feature_files import read_features
from bayesclust.reading.features import parse_features


def complexity_command(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FEATURES", help="A table of 0 and 1, lines of name: a, b, or a fit.json."
        ),
    ],
    model: Annotated[
        str, typer.Option(metavar="NAME", help="contrast, mixed or asymmetric.")
    ] = "contrast",
    rho: Annotated[float, typer.Option(metavar="R", help="From 0 to 1.")] = 1,
    asymmetry: Annotated[float | None, typer.Option(metavar="L", help="By default 0.5.")] = None,
    kinds: Annotated[
        str | None, typer.Option(metavar="K,K,...", help="Each feature's: common or distinctive.")
    ] = None,
    labels: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="All the items, if some have no feature.")
    ] = None,
    constant: Annotated[bool, typer.Option(help="Include the additive constant.")] = True,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Show a structure's complexity matrix G, and its determinant."""
    with console.reporting() as notices:
        features = read_features(file, items := _words(labels), encoding)
        rule: Any = {"model": model, "rho": rho, "asymmetry": asymmetry, "kinds": _words(kinds)}
        result = complexity(features, constant=constant, labels=items, **rule)
        parsed = parse_features(features, items)
        if as_json:
            record = {name: getattr(result, name) for name in ("det", "log_det", "hadamard_bound")}
            names = {"items": parsed.labels, "features": parsed.names}
            console.show_json(names | record | {"matrix": result.matrix.tolist()}, notices)
        else:
            shapes = f", λ = {asymmetry:g}" if asymmetry is not None else ""
            shapes = f" ({kinds})" if kinds else f", ρ = {rho:g}{shapes}"
            console.show(complexity_blocks(result, parsed, model + shapes))


def _words(text: str | None) -> list[str] | None:
    return None if text is None else [word.strip() for word in text.split(",")]
