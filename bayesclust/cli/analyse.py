"""``bayesclust analyse``: the features that recur, with no settings."""

from typing import Annotated

import typer

from bayesclust.analysis.analyse import analyse
from bayesclust.cli import console, options, output
from bayesclust.cli.reading import with_data
from bayesclust.data.similarity import Similarity
from bayesclust.display import records
from bayesclust.display.analyses import analysis_blocks


@with_data
def analyse_command(
    data: Similarity,
    notices: list[str],
    context: typer.Context,
    model: options.Model = "contrast",
    by: options.By = None,
    keep: options.Keep = None,
    candidates: options.Candidates = None,
    sigma: options.Sigma = "auto",
    rho: options.Rho = None,
    max_features: options.MaxFeatures = None,
    effort: options.Effort = 1,
    resamples: Annotated[int, typer.Option(metavar="N", help="More give finer support.")] = 100,
    jobs: options.Jobs = -1,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    out: options.Out = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The report's title.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    if out is not None:
        output.check_destination(out, overwrite)
    result = analyse(
        data,
        model=model,
        by=by,
        sigma=options.values(sigma),
        rho=options.values(rho),
        max_features=max_features,
        effort=effort,
        resamples=resamples,
        random_seed=seed,
        n_jobs=jobs,
        **options.theory(context, data),
    )
    try:
        if as_json:
            console.show_json(records.analysis_record(result), notices)
        else:
            console.show(analysis_blocks(result))
    finally:  # results that cannot be printed can still be kept
        if out is not None:
            command = options.command_line(context)
            files = output.analysis_files(result, notices, command, title)
            output.keep(files, out, overwrite, result.interrupted)
    if result.interrupted:
        raise typer.Exit(console.INTERRUPTED)
