"""``bayesclust place``: which of a saved fit's features new items have."""

from pathlib import Path
from typing import Annotated

import typer

from bayesclust.analysis.placing import place_items
from bayesclust.cli import console, options
from bayesclust.display.theories import placement_blocks
from bayesclust.errors import notify
from bayesclust.storage.saving import load_fit


def place_command(
    saved: Annotated[Path, typer.Argument(metavar="FIT", help="The fit.json that --out wrote.")],
    file: Annotated[
        Path,
        typer.Argument(
            metavar="CSV",
            help="A table of the similarities between new items and known ones, in the units of "
            "the fit's data. For a fit to choices, give trials that show the new items.",
        ),
    ],
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    with console.reporting() as notices:
        fit = load_fit(saved)
        placement, _, cautions = place_items(fit, file, seed, True, encoding)
        notify(*cautions)
        if as_json:
            console.show_json({"probabilities": placement.to_dict("index")}, notices)
        else:
            console.show(placement_blocks(fit, placement))
