"""``bayesclust simulate``: a study like one that was fitted, to plan the next."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bayesclust.analysis.simulation import simulate
from bayesclust.cli import console, options
from bayesclust.data.similarity import triplets_of
from bayesclust.display.spreadsheet import ratings_csv
from bayesclust.errors import InputError
from bayesclust.files import check_absent, write_file
from bayesclust.storage.saving import load_fit


def simulate_command(
    saved: Annotated[Path, typer.Argument(metavar="FIT", help="A fit.json, from --out.")],
    file: Annotated[Path, typer.Argument(metavar="CSV", help="Where the answers go.")],
    participants: Annotated[
        int, typer.Option(metavar="N", help="How many; in each group, for a fit by group.")
    ],
    sigma: Annotated[
        float | None,
        typer.Option(metavar="S", help="The noise SD of one rating, on the unit scale."),
    ] = None,
    trials: Annotated[
        int | None, typer.Option(metavar="N", help="For a fit to choices: how many trials in all.")
    ] = None,
    weight_sd: Annotated[
        float, typer.Option(metavar="S", help="The SD of each weight between participants.")
    ] = 0,
    seed: options.Seed = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the CSV.")] = False,
) -> None:
    """Write simulated participants' answers, from the features and weights of a saved fit."""
    with console.reporting():
        check_absent(file, overwrite)
        fit = load_fit(saved)
        given = {"sigma": sigma, "trials": trials}
        needed, other = ("trials", "sigma") if fit.of_choices else ("sigma", "trials")
        if given[needed] is None or given[other] is not None:
            raise InputError(f"This fit needs --{needed}, and takes no --{other}.")
        own: Any = {"constant": fit.constant, "sigma": sigma}
        if triplets := triplets_of(fit.data):
            own = {"trials": trials, "task": triplets.task}
        data = simulate(
            fit.features,
            fit.individual_weights if fit.by == "group" else fit.weights,
            **{name: getattr(fit, name) for name in ("model", "rho", "kinds", "asymmetry")},
            **own,
            participants=participants,
            weight_sd=weight_sd,
            random_seed=seed,
        )
        write_file(file, ratings_csv(data))
        console.remark(f"Wrote {file}: {data.headline}.")
