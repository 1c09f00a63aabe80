"""``bayesclust fit``: search, posterior and cross-check."""

from dataclasses import replace
from typing import Annotated

import typer

from bayesclust.analysis.analyse import weighing
from bayesclust.analysis.result import Analysis
from bayesclust.cli import console, options, output
from bayesclust.cli.reading import with_data
from bayesclust.data.similarity import Similarity
from bayesclust.display import fits, records
from bayesclust.exporting import contents
from bayesclust.interrupts import work_is_over


@with_data
def fit_command(
    data: Similarity,
    notices: list[str],
    context: typer.Context,
    model: options.Model = "contrast",
    by: options.By = None,
    keep: options.Keep = None,
    candidates: options.Candidates = None,
    sigma: options.Sigma = None,
    rho: options.Rho = None,
    asymmetry: Annotated[
        str | None,
        typer.Option(
            metavar="L",
            help="The asymmetric model's λ, where 0.5 is symmetry. Give a number from 0 to 1, or "
            "leave it free.",
        ),
    ] = None,
    criterion: options.Criterion = "gcc",
    structure_cost: options.StructureCost = True,
    n_features: options.NFeatures = None,
    max_features: options.MaxFeatures = None,
    effort: options.Effort = 1,
    jobs: options.Jobs = -1,
    seed: options.Seed = 0,
    posterior: Annotated[
        bool, typer.Option(help="Sample the posterior, which gives the weights' intervals.")
    ] = True,
    as_json: options.Json = False,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    if out is not None:
        output.check_out(context, out, overwrite, contents.OF_A_FIT)
    fit = options.run_search(context, data, model, options.theory(context, data))
    result = Analysis(fit)
    interrupted = fit.interrupted
    try:
        if not interrupted:
            for finished in weighing(fit, seed, progressbar=True, with_draws=posterior):
                result = finished
    except KeyboardInterrupt:
        console.remark("Interrupted after the search: the results are incomplete.")
        interrupted = True

    work_is_over()
    idata = result.posterior
    try:
        if as_json:
            console.show_json(records.fit_record(fit, idata, result.evidence), notices)
        else:
            blocks = fits.fit_blocks(fit, idata)
            if result.evidence is not None:
                blocks += fits.evidence_blocks(result.evidence)
            console.show(blocks)
    finally:  # results that cannot be printed can still be kept
        if out is not None:
            from bayesclust.display.page import fit_page

            page = fit_page(result, notices, options.command_line(context))
            files = contents.fit_files(replace(result, interrupted=interrupted), page)
            output.keep(files, out, overwrite, interrupted)
    if interrupted:
        raise typer.Exit(console.INTERRUPTED)
