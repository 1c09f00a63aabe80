"""The tables of ``bayesclust compare``."""

import pandas as pd

from bayesclust.analysis.comparison import RANKED
from bayesclust.analysis.fit import Fit
from bayesclust.display.blocks import Block, Heading, Table, members_table
from bayesclust.display.choices import is_of_choices
from bayesclust.errors import counted

AFTER_THE_FACT = "†"
RANK_COLUMNS = {column: f"rank_{criterion}" for criterion, (column, _) in RANKED.items()}


def _comparison_table(comparison: pd.DataFrame, *footnotes: str) -> Table:
    """Each criterion's best model is starred, which shows where they disagree."""
    vaf_heading = "VAF" if comparison["sigma"].notna().all() else "Explained"
    formats = {
        "n_features": ("m", "d"),
        "vaf": (vaf_heading, "z.1%"),
        "gcc": ("GCC", ".2f"),
        "bic": ("BIC", ".2f"),
        "laplace": ("Laplace", ".2f"),
        "log_evidence": ("Evidence", ".2f"),
        "log_structure_prior": ("ln prior", "z.2f"),
        "log_bayes_factor": ("ln BF", "z.2f"),
        "probability": ("Probability", ".3f"),
    }
    header = [""]
    columns = [[str(name) for name in comparison.index]]
    for column, (heading, number_format) in formats.items():
        if column not in comparison:
            continue
        cells = [_format(value, number_format) for value in comparison[column]]
        if column in RANK_COLUMNS:
            heading += " "  # to end above the digits, and not above the star
            cells = _star_the_best(cells, comparison[RANK_COLUMNS[column]])
        header.append(heading)
        columns.append(cells)
    return Table(header, list(zip(*columns, strict=True)), footnotes=footnotes)


def _format(value: float, number_format: str) -> str:
    return "–" if pd.isna(value) else format(value, number_format)


def _star_the_best(cells: list[str], ranks: pd.Series) -> list[str]:
    marks = ["*" if pd.notna(rank) and rank == 1 else " " for rank in ranks]
    return [cell + mark for cell, mark in zip(cells, marks, strict=True)]


def table_blocks(comparison: pd.DataFrame) -> list[Block]:
    return [_comparison_table(comparison), _key(comparison["error"].max())]


def _key(error: float) -> str:
    return (
        "* the best by this criterion. GCC, BIC: lower is better.\n"
        "Laplace, Evidence: log evidence, higher is better. "
        f"Evidence is good to about {max(error, 0.001):.1g}.\n"
        "ln BF: Evidence less the first row's. Probability also counts the structure's ln prior."
    )


def comparison_blocks(
    held: Fit,
    same_features: pd.DataFrame,
    searched: Fit,
    structures: pd.DataFrame,
    models: pd.DataFrame | None,
) -> list[Block]:
    """Compare the `held` features under each ρ, then the `searched` structures, then any models."""
    source = f"searched at ρ = {held.rho:g}" if held.settings else "as given"
    title = f"{counted(held.n_features, 'feature')}, {source}"
    referral = ""
    if not is_of_choices(held):
        title += f"; σ = {held.sigma:.3g}"
        referral = " For a verdict on ρ, run bayesclust structures."

    blocks: list[Block] = [Heading(title), members_table(held.names, held.summary()["items"], {})]
    blocks += _same_features_blocks(held, same_features, referral)
    blocks += _structures_blocks(searched, structures, referral)
    if models is not None:
        blocks += _models_blocks(models)
    largest_error = pd.concat([same_features, structures, models])["error"].max()
    blocks.append(_key(largest_error))
    return blocks


def _same_features_blocks(held: Fit, comparison: pd.DataFrame, referral: str) -> list[Block]:
    free = held.solution.with_shapes(rho="free")
    verdict = f"fits best at {free.rule.rho:.3f}" if free.determines("rho") else "is unidentified"
    table = _comparison_table(
        comparison,
        f"A free ρ {verdict}.",
        f"These figures are conditional on these features.{referral}",
        f"{AFTER_THE_FACT} the best fixed ρ, chosen after seeing the data: no Bayes factor",
    )
    return [Heading("1. These features under each ρ"), table]


def _structures_blocks(searched: Fit, comparison: pd.DataFrame, referral: str) -> list[Block]:
    title = "2. The best structure found at each ρ"
    if searched.interrupted:
        title += " (INTERRUPTED: the best so far)"
    footnotes = [f"Probability is among these structures alone.{referral}"]
    if searched.settings and not searched.settings.structure_cost:
        footnotes.append(
            "The search ignored the structure prior. Without --no-structure-cost it finds "
            "likelier ones."
        )
    return [Heading(title), _comparison_table(comparison, *footnotes)]


def _models_blocks(comparison: pd.DataFrame) -> list[Block]:
    footnotes = [
        f"{model}: its evidence is estimated by {method}"
        for model, method in comparison["method"].items()
        if method != "exact"
    ]
    table = _comparison_table(comparison, *footnotes)
    return [Heading("3. The best structure of each model"), table]
