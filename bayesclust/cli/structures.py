"""``bayesclust structures``: which features are real, and what ρ is, averaged over structures."""

from typing import Annotated

import typer

from bayesclust.analysis.search import search
from bayesclust.analysis.structure_sampling import Stopped, sample_structures
from bayesclust.cli import console, options, output
from bayesclust.cli.reading import with_data
from bayesclust.data.similarity import Similarity
from bayesclust.display import records, structures
from bayesclust.display.pages import structures_page
from bayesclust.display.spreadsheet import table_csv
from bayesclust.errors import notify
from bayesclust.exporting import contents
from bayesclust.interrupts import work_is_over
from bayesclust.results import result_as_file


@with_data
def structures_command(
    data: Similarity,
    notices: list[str],
    context: typer.Context,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="The model: contrast or mixed.")
    ] = "contrast",
    keep: options.Keep = None,
    candidates: options.Candidates = None,
    sigma: options.Sigma = None,
    rho: Annotated[
        str,
        typer.Option(
            metavar="R",
            help="The balance ρ between distinctive features (0) and common features (1), or the "
            "word free.",
        ),
    ] = "free",
    max_features: Annotated[
        int, typer.Option(metavar="M", help="The largest number of features to allow.")
    ] = 25,
    effort: options.Effort = 1,
    support: Annotated[
        bool,
        typer.Option(
            help="Also search for the best set of features, and give the probability of each one."
        ),
    ] = False,
    jobs: options.Jobs = -1,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    if out is not None:
        output.check_out(context, out, overwrite, contents.OF_STRUCTURES)
    shared_options = {
        "model": model,
        "sigma": options.values(sigma),
        "random_seed": seed,
        "n_jobs": jobs,
        **options.theory(context, data),
    }

    try:
        posterior = sample_structures(
            data,
            rho=options.values(rho),
            max_features=max_features,
            effort=effort,
            **shared_options,
        )
    except Stopped as stop:
        if stop.posterior is None:
            raise
        posterior = stop.posterior
        notify(*posterior.notices)

    interrupted = posterior.interrupted
    record = records.structures_record(posterior)
    verdict = None
    support_blocks = []
    try:
        if posterior.rho_free and not interrupted:
            verdict = posterior.verdict()
            record["verdict"] = records.verdict_record(verdict)
            if as_json:
                record["bayes_factors"] = records.rows(posterior.bayes_factor())
        if support and not interrupted:
            fit = search(data, rho=posterior.rho, **shared_options)
            if fit.interrupted:
                raise KeyboardInterrupt
            support_table = posterior.support(fit)
            record["support"] = records.rows(support_table)
            support_blocks = structures.support_blocks(fit, support_table)
    except KeyboardInterrupt:
        console.remark("Interrupted after the sampling: what was still to come is left out.")
        interrupted = True

    work_is_over()
    try:
        if as_json:
            console.show_json(record | {"interrupted": interrupted}, notices)
        else:
            blocks = structures.structure_blocks(posterior) + support_blocks
            if verdict is not None:
                blocks += structures.verdict_blocks(verdict)
            console.show(blocks)
    finally:  # results that cannot be printed can still be kept
        if out is not None:
            call = options.command_line(context)
            page = structures_page(posterior, verdict, notices, call, support_blocks)
            files = contents.page_files(page, contents.OF_STRUCTURES)
            files[contents.STRUCTURES] = result_as_file(posterior)
            files[contents.PROBABILITIES] = table_csv(structures.listing(posterior))
            output.keep(files, out, overwrite, interrupted)
    if interrupted:
        raise typer.Exit(console.INTERRUPTED)
