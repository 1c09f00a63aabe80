"""``bayesclust compare``: ρ fixed against ρ free, and the structures searched at each ρ."""

import warnings
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer

from bayesclust.analysis.comparison import compare
from bayesclust.analysis.evaluation import evaluate
from bayesclust.analysis.fit import Fit, with_shapes
from bayesclust.cli import console, options, output
from bayesclust.cli.reading import with_data
from bayesclust.data.similarity import Similarity
from bayesclust.display import comparisons, records
from bayesclust.display.fits import notice_blocks
from bayesclust.display.pages import comparison_page
from bayesclust.interrupts import work_is_over
from bayesclust.model.priors.settings import Priors
from bayesclust.model.rules import rule_named
from bayesclust.reading.feature_files import read_features


@with_data
def compare_command(
    data: Similarity,
    notices: list[str],
    context: typer.Context,
    features: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Hold your own features fixed: a line of labels for each, a table of 0 and 1, "
            "or a saved fit.json.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES", help="Also compare these with the contrast model: mixed,ratio."
        ),
    ] = None,
    keep: options.Keep = None,
    candidates: options.Candidates = None,
    sigma: options.Sigma = None,
    criterion: options.Criterion = "gcc",
    structure_cost: options.StructureCost = True,
    n_features: options.NFeatures = None,
    max_features: options.MaxFeatures = None,
    effort: options.Effort = 1,
    jobs: options.Jobs = -1,
    seed: options.Seed = 0,
    weight_scale: Annotated[
        float, typer.Option(metavar="S", help="The scale of the weights' half-normal prior.")
    ] = 0.5,
    as_json: options.Json = False,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Compare ρ = 0, ρ = 1 and a free ρ, then the best structure at each ρ."""
    if out is not None:
        output.check_destination(out, overwrite, output.OF_A_COMPARISON)
    priors = Priors(weight_scale=weight_scale)
    rivals = [rule_named(name.strip()) for name in model.split(",")] if model else []
    for rule in rivals:
        rule.view(data)  # refuses data that the model cannot take, before any search
    if features is not None:
        hypothesis = read_features(features, data.labels, context.params["encoding"])
        with warnings.catch_warnings(action="ignore"):  # only to refuse bad features at once
            evaluate(data, hypothesis, rho="free")
    held = searched = options.run_search(context, data, "contrast")
    if features is not None:
        held = evaluate(data, hypothesis, rho="free", sigma=searched.sigma)
    same_features = _compare_rho(held, priors)
    structures = compare(
        {f"ρ = {rho:g}": fit for rho, fit in searched.best_by_rho.items()}, priors=priors
    )
    models = None
    if rivals and not searched.interrupted:
        fits = {"contrast": searched}
        for name in dict.fromkeys(rule.name for rule in rivals if rule.name not in fits):
            fits[name] = options.run_search(context, data, name)
            if fits[name].interrupted:
                raise KeyboardInterrupt
        models = compare(fits, priors=priors)
    record = records.comparison_record(held, same_features, structures)
    record |= {"models": None if models is None else records.rows(models)}
    record |= {"interrupted": searched.interrupted, "notices": notices}
    blocks = comparisons.comparison_blocks(held, same_features, searched, structures, models)
    work_is_over()
    try:
        if as_json:
            console.show_json(record, notices)
        else:
            console.show(blocks)
    finally:  # results that cannot be printed can still be kept
        if out is not None:
            blocks += notice_blocks(notices)
            page = comparison_page(blocks, same_features, data, options.command_line(context), None)
            contents = page.encode(), records.to_json(record).encode()
            files: output.Files = dict(zip(output.OF_A_COMPARISON, contents, strict=True))
            output.keep(files, out, overwrite, searched.interrupted)
    if searched.interrupted:
        raise typer.Exit(console.INTERRUPTED)


def _compare_rho(fit: Fit, priors: Priors) -> pd.DataFrame:
    """The last row is the best fixed ρ. It was picked from the data, so it gets no Bayes factor."""
    fixed = {rho: with_shapes(fit, rho=rho) for rho in fit.solution.rule.grid}
    table = compare(
        {"ρ = 0": fixed[0], "ρ = 1": fixed[1], "ρ free": with_shapes(fit, rho="free")},
        priors=priors,
    )
    best = fit.solution.rule.grid[np.nanargmin([other.gcc for other in fixed.values()])]
    chosen = compare({f"ρ = {best:g} {comparisons.AFTER_THE_FACT}": fixed[best]}, priors=priors)
    chosen = chosen.drop(columns=["log_bayes_factor", "probability", *chosen.filter(like="rank")])
    return pd.concat([table, chosen])
