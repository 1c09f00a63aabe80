"""The tables of ``bayesclust compare``."""

import pandas as pd

from bayesclust.analysis.comparison import RANKED
from bayesclust.analysis.fit import Fit
from bayesclust.display.blocks import Block, Heading, Table, members_table
from bayesclust.errors import counted

AFTER_THE_FACT = "†"


def _comparison_table(comparison: pd.DataFrame, *footnotes: str) -> Table:
    """Each criterion's best model is starred, which shows where they disagree."""
    formats = {
        "n_features": ("m", "d"),
        "vaf": ("VAF" if comparison["sigma"].notna().all() else "Explained", "z.1%"),
        "gcc": ("GCC", ".2f"),
        "bic": ("BIC", ".2f"),
        "laplace": ("Laplace", ".2f"),
        "log_evidence": ("Evidence", ".2f"),
        "log_structure_prior": ("ln prior", "z.2f"),
        "log_bayes_factor": ("ln BF", "z.2f"),
        "probability": ("Probability", ".3f"),
    }
    shown = {column: form for column, form in formats.items() if column in comparison}
    ranks = {column: f"rank_{name}" for name, (column, _) in RANKED.items()}

    def cell(row: pd.Series, column: str) -> str:
        value = "–" if pd.isna(row[column]) else format(row[column], shown[column][1])
        if column not in ranks:
            return value
        return value + ("*" if pd.notna(rank := row[ranks[column]]) and rank == 1 else " ")

    header = ["", *(name + " " * (column in ranks) for column, (name, _) in shown.items())]
    rows = [
        [str(name), *(cell(row, column) for column in shown)] for name, row in comparison.iterrows()
    ]
    return Table(header, rows, footnotes=footnotes)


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
    source = f"searched at ρ = {held.rho:g}" if held.settings else "as given"
    free, summary = held.solution.with_shapes(rho="free"), held.summary()
    verdict = f"fits best at {free.rule.rho:.3f}" if free.determines("rho") else "is unidentified"
    noise = "" if held.of_choices else f"; σ = {held.sigma:.3g}"
    elsewhere = " For a verdict on ρ, run bayesclust structures." * (not held.of_choices)
    caveats = [f"Probability is among these structures alone.{elsewhere}"]
    if searched.settings and not searched.settings.structure_cost:
        caveats.append(
            "The search ignored the structure prior. Without --no-structure-cost it finds "
            "likelier ones."
        )
    error = pd.concat([same_features, structures, models])["error"].max()
    others: list[Block] = []
    if models is not None:
        rough = models[models["method"] != "exact"]
        notes = [
            f"{name}: its evidence is estimated by {how}" for name, how in rough["method"].items()
        ]
        others = [Heading("3. The best structure of each model"), _comparison_table(models, *notes)]
    return [
        Heading(f"{counted(held.n_features, 'feature')}, {source}{noise}"),
        members_table(held.names, summary["items"], {}),
        Heading("1. These features under each ρ"),
        _comparison_table(
            same_features,
            f"A free ρ {verdict}.",
            f"These figures are conditional on these features.{elsewhere}",
            f"{AFTER_THE_FACT} the best fixed ρ, chosen after seeing the data: no Bayes factor",
        ),
        Heading(
            "2. The best structure found at each ρ"
            + " (INTERRUPTED: the best so far)" * searched.interrupted
        ),
        _comparison_table(structures, *caveats),
        *others,
        _key(error),
    ]
