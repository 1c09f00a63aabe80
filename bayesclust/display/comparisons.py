"""The tables of ``bayesclust compare``."""

from typing import NamedTuple

import pandas as pd

from bayesclust.analysis.comparison import RANKED
from bayesclust.analysis.each_rho import n_added
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.rho_answer import rho_sentence
from bayesclust.display.blocks import Block, Heading, Table, members_table
from bayesclust.display.choices import is_of_choices
from bayesclust.errors import counted
from bayesclust.recurrence.rho import Interval

AFTER_THE_FACT = "†"
REPORT_THIS = (
    "Report this line. Each row of the tables rests on one set of features, and so can seem "
    "surer than it should. The verdict also allows for the other sets that resamples of the data "
    "give."
)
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
        "A star marks the best row by each criterion. The GCC and the BIC add misfit to "
        "complexity, so lower is better. Evidence is the log probability of the data, so higher "
        f"is better. It is accurate to about {max(error, 0.001):.1g}, and Laplace is an "
        "approximation to it. The log Bayes factor (ln BF) is a row's evidence less the first "
        "row's. Probability also counts the prior of the features (ln prior), and m is their "
        "number."
    )


class Compared(NamedTuple):
    """What ``bayesclust compare`` found."""

    held: Fit  # the given features or, if each ρ has its own, the best of those
    by_rho: pd.DataFrame  # ρ = 0, ρ = 1, a free ρ, and the best fixed one
    searched: Fit
    structures: pd.DataFrame  # the best at each ρ
    models: pd.DataFrame | None
    rho_interval: Interval | None
    interrupted: bool


def comparison_blocks(compared: Compared) -> list[Block]:
    held = compared.held
    source = f"searched at ρ = {held.rho:g}" if held.settings else "as given"
    title = f"{counted(held.n_features, 'feature')}, {source}"
    if not is_of_choices(held):
        title += f"; σ = {held.sigma:.3g}"

    blocks: list[Block] = [Heading(title), members_table(held.names, held.summary()["items"], {})]
    blocks += _by_rho_blocks(compared)
    blocks += _structures_blocks(compared.searched, compared.structures)
    if compared.models is not None:
        blocks += _models_blocks(compared.models)
    tables = pd.concat([compared.by_rho, compared.structures, compared.models])
    blocks.append(_key(tables["error"].max()))
    if compared.rho_interval is not None:
        blocks += [Heading("The verdict on ρ"), rho_sentence(compared.rho_interval), REPORT_THIS]
    elif not compared.interrupted:
        blocks.append("There is no verdict on ρ, because the number of features was limited.")
    return blocks


def _by_rho_blocks(compared: Compared) -> list[Block]:
    held = compared.held
    if held.settings and not held.interrupted:
        title = "1. ρ fixed against ρ free"
        footnotes = ["Each row has the features that suit its ρ best."]
    else:
        title = "1. These features under each ρ"
        free = held.solution.with_shapes(rho="free")
        best = f"fits best at {free.rule.rho:.3f}" if free.determines("rho") else "is unidentified"
        footnotes = [f"A free ρ {best}.", "These figures are conditional on these features."]
        if not held.settings and n_added(compared.searched):
            footnotes.append("They leave clear structure unexplained, so this is no test of ρ.")
    footnotes.append(
        f"{AFTER_THE_FACT} This is the best fixed ρ. It was chosen after seeing the data, so it "
        "has no Bayes factor."
    )
    return [Heading(title), _comparison_table(compared.by_rho, *footnotes)]


def _structures_blocks(searched: Fit, comparison: pd.DataFrame) -> list[Block]:
    title = "2. The best structure found at each ρ"
    if searched.interrupted:
        title += " (INTERRUPTED: the best so far)"
    footnotes = ["The probabilities are shared among these rows alone."]
    if searched.settings and not searched.settings.structure_cost:
        footnotes.append(
            "The search ignored the structure prior. Without --no-structure-cost it finds "
            "likelier ones."
        )
    return [Heading(title), _comparison_table(comparison, *footnotes)]


def _models_blocks(comparison: pd.DataFrame) -> list[Block]:
    footnotes = [
        f"The evidence of the {model} model is estimated by {method}."
        for model, method in comparison["method"].items()
        if method != "exact"
    ]
    table = _comparison_table(comparison, *footnotes)
    return [Heading("3. The best structure of each model"), table]
