"""What is shown of features that were stated in advance, and of new items."""

import pandas as pd

from bayesclust.analysis.complexity import Complexity
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.summary import rhos_of_parts
from bayesclust.data.features import Features, item_lists
from bayesclust.display.blocks import (
    Block,
    Cell,
    Facts,
    Heading,
    Table,
    members_table,
    number,
    readable,
)
from bayesclust.errors import counted
from bayesclust.model.feature_spaces import CHOSEN, FOUND, GIVEN

LIKELY, UNLIKELY = 0.9, 0.1


def origin_facts(fit: Fit) -> dict[str, str]:
    space = fit.solution.space
    if not space.is_stated:
        return {}
    other = CHOSEN if space.candidates else FOUND
    facts, table = {}, fit.explained
    for origin in [GIVEN] * bool(space.kept) + [other]:
        among = f" of {counted(len(space.candidates), 'candidate')}" * (origin == CHOSEN)
        text = f"none{among}"
        if origin in table.index:
            count, alone, added = table.loc[origin]
            text = f"{count:.0f}{among}"
            if len(table) > 1:
                share = "deviance explained" if fit.of_choices else "VAF"
                text += f"; {share} {alone:z.1%} alone, and {added:z.1%} on top of the others"
                text += ", each at its best ρ" * (fit.rho_free or len(rhos_of_parts(fit)) > 1)
        facts[origin.capitalize()] = text
    return facts


def placement_blocks(fit: Fit, table: pd.DataFrame) -> list[Block]:
    def named(row: pd.Series) -> list[str]:
        return [f"{name} ({number(own)})" for name, own in row.items()] or ["none"]

    rows: list[list[Cell]] = [
        [str(item), named(row[row >= LIKELY]), named(row[(row > UNLIKELY) & (row < LIKELY)])]
        for item, row in table.iterrows()
    ]
    note = f"Features not listed have a probability of {UNLIKELY} or less. --json gives them all"
    is_listed = (table > UNLIKELY).any().to_numpy()
    items = item_lists(fit.solution.members[:, is_listed], fit.data.labels)
    key = members_table(table.columns[is_listed], [readable(x, fit.data.labels) for x in items], {})
    title = f"The features of {counted(len(table), 'new item')}, if the fit's are right"
    return [Heading(title), Table(["", "Has", "May have"], rows, 3, [note]), *[key] * bool(items)]


def complexity_blocks(result: Complexity, features: Features, model: str) -> list[Block]:
    names = [*features.names, "constant"][: len(result.matrix)]
    rows = [
        [name, *map("{:g}".format, row)] for name, row in zip(names, result.matrix, strict=True)
    ]
    facts = {
        "Model": model,
        "det G": f"{result.det:.6g} (ln: {result.log_det:.3f})",
        "Hadamard bound": f"{result.hadamard_bound:.6g}",
    }
    title = f"{counted(len(features.names), 'feature')} of {counted(len(features.labels), 'item')}"
    return [Heading(f"G for {title}"), Table(["", *names], rows), Facts(facts)]
