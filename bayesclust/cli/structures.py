"""``bayesclust structures``: which features are real, and what ρ is, averaged over structures."""

from typing import Annotated, Any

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
from bayesclust.interrupts import work_is_over
from bayesclust.results import result_as_file


@with_data
def structures_command(
    data: Similarity,
    notices: list[str],
    context: typer.Context,
    model: Annotated[str, typer.Option(metavar="NAME", help="Only contrast.")] = "contrast",
    keep: options.Keep = None,
    candidates: options.Candidates = None,
    sigma: options.Sigma = None,
    rho: Annotated[str, typer.Option(metavar="R", help="From 0 to 1, or free.")] = "free",
    max_features: Annotated[int, typer.Option(metavar="M", help="The most features.")] = 25,
    effort: options.Effort = 1,
    support: Annotated[
        bool, typer.Option(help="Also search, and give the probability of each feature found.")
    ] = False,
    jobs: options.Jobs = -1,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Average over structures: each feature's probability, and a verdict on ρ."""
    if out is not None:
        output.check_destination(out, overwrite, output.OF_STRUCTURES)
    shared: dict[str, Any] = {"sigma": options.values(sigma), "random_seed": seed, "n_jobs": jobs}
    shared |= options.theory(context, data)
    interrupted = False
    try:
        posterior = sample_structures(
            data,
            model=model,
            rho=options.values(rho),
            max_features=max_features,
            effort=effort,
            **shared,
        )
    except Stopped as stop:
        if stop.posterior is None:
            raise
        posterior, interrupted = stop.posterior, True
        notify(*posterior.notices)
    record, verdict, matched = records.structures_record(posterior), None, []
    try:
        if posterior.rho is None and not interrupted:
            verdict = posterior.verdict(n_jobs=jobs)
            record["verdict"] = records.verdict_record(verdict)
            if as_json:
                record["bayes_factors"] = records.rows(posterior.bayes_factor(n_jobs=jobs))
        if support and not interrupted:
            fit = search(data, rho=posterior.rho, **shared)
            if fit.interrupted:
                raise KeyboardInterrupt
            record["support"] = records.rows(matches := posterior.support(fit))
            matched = structures.support_blocks(fit, matches)
    except KeyboardInterrupt:
        console.remark("Interrupted after the sampling: what was still to come is left out.")
        interrupted = True
    work_is_over()
    try:
        if as_json:
            console.show_json(record | {"interrupted": interrupted}, notices)
        else:
            judged = structures.verdict_blocks(verdict) if verdict else []
            console.show(structures.structure_blocks(posterior) + matched + judged)
    finally:  # results that cannot be printed can still be kept
        if out is not None:
            call = options.command_line(context)
            page = structures_page(posterior, verdict, notices, call, None, matched)
            contents = (
                page.encode(),
                result_as_file(posterior),
                table_csv(structures.listing(posterior)),
            )
            files: output.Files = dict(zip(output.OF_STRUCTURES, contents, strict=True))
            output.keep(files, out, overwrite, interrupted)
    if interrupted:
        raise typer.Exit(console.INTERRUPTED)
