"""``bayesclust analyse``: the features that recur, with no settings."""

from dataclasses import replace
from typing import Annotated

import typer

from bayesclust.analysis.analyse import analyse
from bayesclust.cli import console, options, output
from bayesclust.cli.reading import with_data
from bayesclust.data.similarity import Similarity
from bayesclust.display import records
from bayesclust.display.analyses import analysis_blocks
from bayesclust.display.reporting import analysis_page
from bayesclust.exporting import contents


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
    resamples: Annotated[
        int,
        typer.Option(metavar="N", help="The number of resamples from which support is counted."),
    ] = 100,
    jobs: options.Jobs = -1,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    out: options.Out = None,
    title: options.Title = None,
    overwrite: options.Overwrite = False,
) -> None:
    if out is not None:
        output.check_out(context, out, overwrite, contents.OF_A_FIT)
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
            result = replace(result, command=options.command_line(context))
            page = analysis_page(result, notices).with_title(title)
            files = contents.analysis_files(result, page)
            output.keep(files, out, overwrite, result.interrupted)
    if result.interrupted:
        raise typer.Exit(console.INTERRUPTED)
