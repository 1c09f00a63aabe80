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
from bayesclust.model.rules.options import data_for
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
    rivals = _rival_models(model, data)
    hypothesis = None
    if features is not None:
        hypothesis = read_features(features, data.labels, context.params["encoding"])
        with warnings.catch_warnings(action="ignore"):  # only to refuse bad features at once
            evaluate(data, hypothesis, rho="free")

    searched = options.run_search(context, data, "contrast")
    if hypothesis is None:
        held = searched
    else:
        held = evaluate(data, hypothesis, rho="free", sigma=searched.sigma)
    same_features = _compare_rho(held, priors)
    best_by_rho = {f"ρ = {rho:g}": fit for rho, fit in searched.best_by_rho.items()}
    structures = compare(best_by_rho, priors=priors)
    models = None
    if rivals and not searched.interrupted:
        models = compare(_search_rivals(context, data, searched, rivals), priors=priors)

    record = records.comparison_record(held, same_features, searched, structures, models)
    record["notices"] = notices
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
            command = options.command_line(context)
            page = comparison_page(blocks, same_features, data, command, title=None)
            files: output.Files = {
                output.REPORT: page.encode(),
                output.COMPARISON: records.to_json(record).encode(),
            }
            output.keep(files, out, overwrite, searched.interrupted)
    if searched.interrupted:
        raise typer.Exit(console.INTERRUPTED)


def _rival_models(names: str | None, data: Similarity) -> list[str]:
    """The models of ``--model``. Any that cannot take the data is refused before the searches."""
    if not names:
        return []
    rules = [rule_named(name.strip()) for name in names.split(",")]
    for rule in rules:
        data_for(rule, data)
    return [rule.name for rule in rules]


def _search_rivals(
    context: typer.Context, data: Similarity, contrast: Fit, rivals: list[str]
) -> dict[str, Fit]:
    """The best fit of each model, starting with the contrast model's."""
    fits = {"contrast": contrast}
    for model in rivals:
        if model in fits:
            continue
        fits[model] = options.run_search(context, data, model)
        if fits[model].interrupted:
            raise KeyboardInterrupt
    return fits


def _compare_rho(fit: Fit, priors: Priors) -> pd.DataFrame:
    """The last row is the best fixed ρ. It was picked from the data, so it gets no Bayes factor."""
    grid = fit.solution.rule.grid
    fixed = {rho: with_shapes(fit, rho=rho) for rho in grid}
    free = with_shapes(fit, rho="free")
    planned = compare({"ρ = 0": fixed[0], "ρ = 1": fixed[1], "ρ free": free}, priors=priors)

    best_rho = grid[np.nanargmin([fixed[rho].gcc for rho in grid])]
    name = f"ρ = {best_rho:g} {comparisons.AFTER_THE_FACT}"
    best = compare({name: fixed[best_rho]}, priors=priors)
    rank_columns = best.filter(like="rank").columns
    best = best.drop(columns=["log_bayes_factor", "probability", *rank_columns])
    return pd.concat([planned, best])
