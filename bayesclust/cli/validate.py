"""``bayesclust cross-validate``: choose σ, ρ or the criterion on held-out pairs."""

from typing import Annotated

import typer

from bayesclust.analysis.cross_validation import cross_validate
from bayesclust.cli import console, options
from bayesclust.cli.reading import with_data
from bayesclust.data.similarity import Similarity
from bayesclust.display import structures


@with_data
def validate_command(
    data: Similarity,
    notices: list[str],
    context: typer.Context,
    model: Annotated[
        str,
        typer.Option(metavar="NAMES", help="The models to try, among contrast, mixed and ratio."),
    ] = "contrast",
    keep: options.Keep = None,
    candidates: options.Candidates = None,
    sigma: Annotated[
        str | None,
        typer.Option(
            metavar="S,S,...",
            help="The values of σ to try. By default they run from 0.1 to 0.8 times the SD "
            "of the data.",
        ),
    ] = None,
    rho: Annotated[
        str | None,
        typer.Option(
            metavar="R,R,...", help="The values of ρ to try. By default, each search picks its own."
        ),
    ] = None,
    criterion: Annotated[
        str, typer.Option(metavar="NAMES", help="The criteria to try: gcc, bic or gcc,bic.")
    ] = "gcc",
    structure_cost: options.StructureCost = True,
    folds: Annotated[
        int, typer.Option(metavar="K", help="The number of parts into which the data are split.")
    ] = 5,
    max_features: options.MaxFeatures = None,
    effort: options.Effort = 1,
    jobs: options.Jobs = -1,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    scores = cross_validate(
        data,
        model=options.values(model),
        sigma=options.values(sigma),
        rho=options.values(rho),
        criterion=options.values(criterion),
        structure_cost=structure_cost,
        folds=folds,
        max_features=max_features,
        effort=effort,
        random_seed=seed,
        n_jobs=jobs,
        **options.theory(context, data),
    )
    if as_json:
        console.show_json({"folds": folds, "candidates": scores.to_dict("records")}, notices)
    else:
        console.show(structures.validation_blocks(scores, folds))
