"""``bayesclust simulate``: a study like one that was fitted, to plan the next."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.simulation import simulate
from bayesclust.cli import console, options
from bayesclust.display.spreadsheet import ratings_csv
from bayesclust.errors import InputError
from bayesclust.files import check_absent, write_file
from bayesclust.model.replication import simulation_options
from bayesclust.storage.saving import load_fit


def simulate_command(
    saved: Annotated[Path, typer.Argument(metavar="FIT", help="The fit.json that --out wrote.")],
    file: Annotated[Path, typer.Argument(metavar="CSV", help="The file to write the answers to.")],
    participants: Annotated[
        int,
        typer.Option(
            metavar="N",
            help="The number of participants. For a fit by group, it is the number in each group.",
        ),
    ],
    sigma: Annotated[
        float | None,
        typer.Option(
            metavar="S", help="The SD of the noise in one rating, on a scale from 0 to 1."
        ),
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(metavar="N", help="The total number of trials, for a fit to choices."),
    ] = None,
    weight_sd: Annotated[
        float, typer.Option(metavar="S", help="The SD of each weight between participants.")
    ] = 0,
    seed: options.Seed = 0,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the file if it exists.")
    ] = False,
) -> None:
    with console.reporting():
        check_absent(file, overwrite)
        fit = load_fit(saved)
        data = simulate(
            fit.features,
            model=fit.model,
            rho=fit.rho,
            kinds=fit.kinds,
            asymmetry=fit.asymmetry,
            participants=participants,
            weight_sd=weight_sd,
            random_seed=seed,
            **_sigma_or_trials(fit, sigma, trials),
            **simulation_options(fit.data, fit.weights, fit.individual_weights, fit.constant),
        )
        write_file(file, ratings_csv(data))
        console.remark(f"Wrote {file}: {data.headline}.")


def _sigma_or_trials(fit: Fit, sigma: float | None, trials: int | None) -> dict[str, Any]:
    """The argument that sets how noisy the study is: σ if the fit has one, or else the trials."""
    if fit.sigma is None:
        if trials is None or sigma is not None:
            raise InputError("This fit needs --trials, and takes no --sigma.")
        return {"trials": trials}
    if sigma is None or trials is not None:
        raise InputError("This fit needs --sigma, and takes no --trials.")
    return {"sigma": sigma}
