"""``bayesclust compare``: ρ fixed against ρ free, and the structures searched at each ρ."""

import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from bayesclust.analysis.comparison import compare
from bayesclust.analysis.each_rho import best_at, best_with_free_rho, completed_notice, n_added
from bayesclust.analysis.evaluation import evaluate
from bayesclust.analysis.fit import Fit, with_shapes
from bayesclust.analysis.resampled_searches import rho_interval_of
from bayesclust.cli import console, options, output
from bayesclust.cli.reading import with_data
from bayesclust.data.features import NamedLists
from bayesclust.data.similarity import Similarity
from bayesclust.display import comparisons, records
from bayesclust.display.fits import notice_blocks
from bayesclust.display.pages import comparison_page
from bayesclust.errors import BayesclustWarning, notify
from bayesclust.exporting import contents
from bayesclust.interrupts import work_is_over
from bayesclust.model.priors.settings import Priors
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.options import data_for
from bayesclust.reading.feature_files import read_features
from bayesclust.reading.features import parse_keep_and_candidates


@with_data
def compare_command(
    data: Similarity,
    notices: list[str],
    context: typer.Context,
    features: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Test your own features, from a file that is written as for --keep. The search "
            "adds any that they clearly lack.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES",
            help="Also compare other models with the contrast model, as in --model mixed,ratio.",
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
    if out is not None:
        output.check_out(context, out, overwrite, contents.OF_A_COMPARISON)
    priors = Priors(weight_scale=weight_scale)
    rivals = _rival_models(model, data)
    theory = options.theory(context, data)
    given = None
    if features is not None:
        hypothesis = read_features(features, data.labels, context.params["encoding"])
        theory["keep"] = _with_kept(hypothesis, theory.get("keep"), data)
        with warnings.catch_warnings(action="ignore"):  # the table has its own notices
            given = evaluate(data, theory["keep"], rho="free")

    searched = options.run_search(context, data, "contrast", theory)
    held, same_features = _compare_rho(given, searched, priors)
    best_by_rho = {f"ρ = {rho:g}": fit for rho, fit in searched.best_by_rho.items()}
    with warnings.catch_warnings(action="ignore", category=BayesclustWarning):
        structures = compare(best_by_rho, priors=priors)  # or each row would repeat a notice
    models = None
    if rivals and not searched.interrupted:
        models = compare(_search_rivals(context, data, searched, rivals), priors=priors)

    interval = None
    interrupted = True
    if not searched.interrupted:
        with suppress(KeyboardInterrupt):  # the tables are finished
            interval = rho_interval_of(searched, jobs, progressbar=True)
            interrupted = False

    compared = comparisons.Compared(
        held, same_features, searched, structures, models, interval, interrupted
    )
    record = records.comparison_record(compared)
    record["notices"] = notices
    blocks = comparisons.comparison_blocks(compared)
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
            page = comparison_page(blocks, same_features, data, command)
            files = contents.page_files(page, contents.OF_A_COMPARISON)
            files[contents.COMPARISON] = records.to_json(record).encode()
            output.keep(files, out, overwrite, interrupted)
    if interrupted:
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
        fits[model] = options.run_search(context, data, model, options.theory(context, data))
        if fits[model].interrupted:
            raise KeyboardInterrupt
    return fits


def _with_kept(hypothesis: Any, keep: Any, data: Similarity) -> NamedLists:
    """The features of ``--features``, and any others of ``--keep``."""
    features = parse_keep_and_candidates(hypothesis, None, data.labels)[0] or {}
    kept = parse_keep_and_candidates(keep, None, data.labels)[0] or {}
    for name, items in kept.items():
        if items not in features.values():
            features[f"{name} (kept)" if name in features else name] = items
    return features


def _compare_rho(given: Fit | None, searched: Fit, priors: Priors) -> tuple[Fit, pd.DataFrame]:
    """The features to list, and a table of ρ = 0, ρ = 1, a free ρ and the best fixed one.

    That last was picked from the data, so it gets no Bayes factor.
    """
    if given is not None and (searched.is_plain or not n_added(searched)):
        solution = given.solution.with_sigma(searched.solution.sigma)
        held = replace(given, solution=solution, sigma=searched.sigma, is_plain=searched.is_plain)
    elif searched.interrupted:  # it may not have reached every ρ
        held = searched
    else:
        held = None

    if held is not None:
        fixed = {rho: with_shapes(held, rho=rho) for rho in held.solution.rule.grid}
        free = with_shapes(held, rho="free")
        best = min(fixed.values(), key=lambda fit: np.nan_to_num(fit.gcc, nan=np.inf))
    else:
        if given is not None:
            notify(completed_notice(searched))
        fixed = {rho: best_at(searched, rho, n_jobs=1, progressbar=False) for rho in (0, 1)}
        free, _ = best_with_free_rho(searched, priors, progressbar=False)
        held = best = searched
    planned = compare({"ρ = 0": fixed[0], "ρ = 1": fixed[1], "ρ free": free}, priors=priors)

    after = compare({f"ρ = {best.rho:g} {comparisons.AFTER_THE_FACT}": best}, priors=priors)
    rank_columns = after.filter(like="rank").columns
    after = after.drop(columns=["log_bayes_factor", "probability", *rank_columns])
    if "log_structure_prior" in planned:
        after["log_structure_prior"] = -best.structure_cost
    return held, pd.concat([planned, after])
