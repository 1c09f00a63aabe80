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
    members_cell,
    members_table,
    number,
)
from bayesclust.display.choices import is_of_choices
from bayesclust.errors import counted
from bayesclust.model.feature_spaces import CHOSEN, FOUND, GIVEN

LIKELY = 0.9
UNLIKELY = 0.1


def origin_facts(fit: Fit) -> dict[str, str]:
    """How many features were given, chosen or found, and what each lot explains."""
    space = fit.solution.space
    if not space.is_stated:
        return {}
    origins = []
    if space.kept:
        origins.append(GIVEN)
    origins.append(CHOSEN if space.candidates else FOUND)
    return {origin.capitalize(): _describe_origin(fit, origin) for origin in origins}


def _describe_origin(fit: Fit, origin: str) -> str:
    among = ""
    if origin == CHOSEN:
        among = f" of {counted(len(fit.solution.space.candidates), 'candidate')}"
    if origin not in fit.explained.index:
        return f"none{among}"
    n_features, alone, added = fit.explained.loc[origin]
    text = f"{n_features:.0f}{among}"
    if len(fit.explained) == 1:
        return text
    measure = "deviance explained" if is_of_choices(fit) else "VAF"
    text += f"; {measure} {alone:z.1%} alone, and {added:z.1%} on top of the others"
    if fit.rho_free or len(rhos_of_parts(fit)) > 1:
        text += ", each at its best ρ"
    return text


def _probabilities_cell(probabilities: pd.Series) -> list[str]:
    if probabilities.empty:
        return ["none"]
    return [f"{name} ({number(probability)})" for name, probability in probabilities.items()]


def placement_blocks(fit: Fit, placement: pd.DataFrame) -> list[Block]:
    """`placement` holds probabilities: a row for each new item, and a column for each feature."""
    rows: list[list[Cell]] = []
    for item, probabilities in placement.iterrows():
        likely = probabilities[probabilities >= LIKELY]
        possible = probabilities[(probabilities > UNLIKELY) & (probabilities < LIKELY)]
        rows.append([str(item), _probabilities_cell(likely), _probabilities_cell(possible)])
    title = f"The features of {counted(len(placement), 'new item')}, if the fit's are right"
    note = f"Any feature that is not listed has a probability of {UNLIKELY} or less."
    table = Table(["", "Has", "May have"], rows, n_left=3, footnotes=[note])
    blocks: list[Block] = [Heading(title), table]

    is_listed = (placement > UNLIKELY).any().to_numpy()
    if is_listed.any():
        labels = fit.data.labels
        listed = item_lists(fit.features.to_numpy()[:, is_listed], labels)
        members = [members_cell(items, labels) for items in listed]
        blocks.append(members_table(placement.columns[is_listed], members, {}))
    return blocks


def complexity_blocks(result: Complexity, features: Features, model: str) -> list[Block]:
    names = list(features.names)
    if len(result.matrix) > len(names):
        names.append("constant")
    rows = []
    for name, entries in zip(names, result.matrix, strict=True):
        rows.append([name, *(f"{entry:g}" for entry in entries)])
    facts = {
        "Model": model,
        "det G": f"{result.det:.6g} (ln: {result.log_det:.3f})",
        "Hadamard bound": f"{result.hadamard_bound:.6g}",
    }
    title = f"{counted(len(features.names), 'feature')} of {counted(len(features.labels), 'item')}"
    return [Heading(f"G for {title}"), Table(["", *names], rows), Facts(facts)]
