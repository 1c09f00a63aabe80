"""``bayesclust structures``: which features are real, and what ρ is, averaged over structures."""

from typing import Annotated, Any

import typer

from bayesclust.bayes.structures.sampler import Stopped, sample_structures
from bayesclust.cli import console, options
from bayesclust.cli.reading import with_data
from bayesclust.data.similarity import Similarity
from bayesclust.display import records, structures
from bayesclust.errors import notify
from bayesclust.selection.searching import search


@with_data
def structures_command(
    data: Similarity,
    notices: list[str],
    model: Annotated[str, typer.Option(metavar="NAME", help="Only contrast.")] = "contrast",
    sigma: options.Sigma = None,
    rho: Annotated[str, typer.Option(metavar="R", help="From 0 to 1, or free.")] = "free",
    max_features: options.MaxFeatures = 25,
    effort: options.Effort = 1,
    support: Annotated[
        bool, typer.Option(help="Also search, and give the probability of each feature found.")
    ] = False,
    jobs: options.Jobs = -1,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Sample the posterior over structures: each feature's probability, and ρ's."""
    shared: dict[str, Any] = {"sigma": options.values(sigma), "random_seed": seed, "n_jobs": jobs}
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
    record = records.structures_record(posterior)
    blocks = structures.structure_blocks(posterior)
    if posterior.rho is None and not interrupted:
        factors = posterior.bayes_factor()
        record["bayes_factors"] = records.rows(factors)
        blocks += structures.bayes_factor_blocks(factors)
    try:
        if support and not interrupted:
            fit = search(data, rho=posterior.rho, **shared)
            if fit.interrupted:
                raise KeyboardInterrupt
            matches = posterior.support(fit)
            record["support"] = records.rows(matches)
            blocks += structures.support_blocks(fit, matches)
    except KeyboardInterrupt:
        console.remark("Interrupted during the search: its features are left out.")
        interrupted = True
    if as_json:
        console.show_json(record | {"interrupted": interrupted}, notices)
    else:
        console.show(blocks)
    if interrupted:
        raise typer.Exit(console.INTERRUPTED)
