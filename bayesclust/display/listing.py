"""The rows that list a result's features, which the text, the figure and the table all share."""

import numpy as np
import pandas as pd

from bayesclust.analysis.findings import findings_table
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.provenance import reached_max_features
from bayesclust.analysis.relations import relations
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.stability import Stability
from bayesclust.display.blocks import PROBABILITY, shorter_listing
from bayesclust.display.choices import is_of_choices
from bayesclust.display.fits import DOUBTFUL, marked_names
from bayesclust.recurrence.sampled.tuning import TUNING as SAMPLED
from bayesclust.recurrence.tuning import TUNING

MOST_CHARACTERS_OF_MANY = 200  # of a feature's members, if there are many items


def findings(result: Analysis) -> pd.DataFrame:
    """The summary, with one row for all the versions of a group, and the sure rows first.

    Its column `doubtful` marks the tentative rows or, without resamples, those that may be noise.
    """
    rows = findings_table(result.summary(), result.fit, result.posterior, PROBABILITY)
    if result.stability is None:
        return rows
    rows = rows.assign(doubtful=is_tentative(rows))
    return rows.sort_values(["doubtful", "explains"], ascending=[True, False], kind="stable")


def decimal_places(fit: Fit) -> int:
    """Enough to tell the weights apart."""
    return 3 if fit.weights.max() < 0.1 else 2


def is_tentative(summary: pd.DataFrame) -> pd.Series:
    return ~(summary["support"] >= TUNING.well_supported)


def well_supported(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[~is_tentative(summary)]


def marked_by_support(summary: pd.DataFrame) -> list[str]:
    """The features' names, with a mark after each tentative one."""
    return marked_names(summary.assign(doubtful=is_tentative(summary)))


def _n_fitting(labels: list[str], room: float) -> int:
    """How many of the first labels fit in so many characters. Two are always shown."""
    lengths = np.cumsum([len(label) + len(", ") for label in labels])
    return max(int(np.searchsorted(lengths, room)), 2)


def _members_cell(feature: pd.Series, labels: list[str], room: float) -> list[str]:
    """The shorter way to say who is in, sure members first, and who might join them."""
    opening, named = shorter_listing(feature["items"], labels)
    unsure = feature["unsure"]
    if feature["support"] < TUNING.well_supported:
        unsure = []  # where it has no near match, its best one says little about its members
    cell = [label for label in named if label not in unsure]
    cell += [f"{label}{DOUBTFUL}" for label in named if label in unsure]
    cell += [f"({label}{DOUBTFUL})" for label in unsure if label not in named]
    n_fitting = _n_fitting(cell, room)
    if len(cell) > n_fitting + 1:
        cell[n_fitting:] = [_and_more(feature["items"])]
    cell[0] = opening + cell[0]
    pile_names = feature.get("pile_names")
    if pile_names:
        quoted = " / ".join(f"“{name}”" for name in pile_names)
        cell[0] = f"{quoted}: {cell[0]}"
    return cell


def has_many_items(fit: Fit) -> bool:
    """Whether a feature is shown by its best examples, as its members are too many to read."""
    return SAMPLED.are_many(fit.data.n_items)


def _example_order(stability: Stability) -> pd.DataFrame:
    """Items × features, highest for the best examples.

    The members of another group inside a feature come last, or the two would look the same.
    """
    features = stability.fit.features
    finding = stability.findings
    order = stability.typicality().rank()
    for inner, holders in relations(features)["inside"].items():
        outer = [name for name in holders if finding[name] != finding[inner]]
        order.loc[features[inner], outer] -= len(order)
    return order


def members_by_typicality(stability: Stability, rows: pd.DataFrame) -> list[list[str]]:
    """Each row's members, with the best examples first."""
    order = _example_order(stability)
    members = []
    for name, feature in rows.iterrows():
        ranks = order.loc[feature["items"], name if name in order else feature["finding"]]
        members.append(list(ranks.sort_values(ascending=False, kind="stable").index))
    return members


def _examples_cell(members: list[str], room: float) -> list[str]:
    n_fitting = _n_fitting(members, room)
    if len(members) <= n_fitting:
        return members
    return [*members[:n_fitting], _and_more(members)]


def _and_more(members: list[str]) -> str:
    return f"… ({len(members):,} members)"


def members_cells(result: Analysis, rows: pd.DataFrame, room: float) -> list[list[str]]:
    """Each row's members, in about so many characters."""
    fit = result.fit
    if has_many_items(fit):
        room = min(room, MOST_CHARACTERS_OF_MANY)
        if result.stability is not None:
            return [
                _examples_cell(own, room) for own in members_by_typicality(result.stability, rows)
            ]
    return [_members_cell(feature, fit.data.labels, room) for _, feature in rows.iterrows()]


def marks_unsure_members(fit: Fit, rows: pd.DataFrame) -> bool:
    """Whether any of these rows shows an item that may or may not belong."""
    return not has_many_items(fit) and bool(well_supported(rows)["unsure"].map(len).any())


def member_notes(result: Analysis, rows: pd.DataFrame) -> list[str]:
    """What a reader needs to know about `members_cells`."""
    notes = []
    if has_many_items(result.fit) and result.stability is not None:
        notes.append("The members shown are the most typical ones.")
    if marks_unsure_members(result.fit, rows):
        notes.append(
            f"An item with {DOUBTFUL} may not belong on its list, and one in brackets may belong "
            "on it."
        )
    if "pile_names" in rows and rows["pile_names"].map(len).any():
        notes.append("The words in quotes are the sorters' commonest names for such a pile.")
    return notes


def row_notes(result: Analysis, rows: pd.DataFrame) -> list[str]:
    """What a reader needs to know about the rows' names."""
    notes = []
    if result.stability is None:
        if rows["doubtful"].any():
            notes.append(f"A feature with {DOUBTFUL} may be noise.")
    elif is_tentative(rows).any():
        notes.append(
            f"A feature with {DOUBTFUL} is tentative, as its support is under "
            f"{TUNING.well_supported}."
        )
    versions = rows.index[~rows.index.isin(result.fit.names)]
    if versions.str.contains("+", regex=False).any():
        notes.append("Names joined by + are versions of one group, and their weights are added up.")
    for name in versions[~versions.str.contains("+", regex=False)]:
        notes.append(f"The row “{name}” joins versions of one group, and adds up their weights.")
    return notes


def support_note(stability: Stability) -> str:
    return (
        f"Support is the share of {stability.n_resamples} resamples of the {stability.resampled} "
        "in which the feature came back."
    )


def fit_note(fit: Fit) -> str:
    """What a table or a figure must add to stand alone."""
    whole = "deviance" if is_of_choices(fit) else "variance"
    opening = "The" if fit.rho is None else f"At ρ = {fit.rho:.2g}, the"
    note = f"{opening} model accounts for {fit.vaf:z.0%} of the {whole}."
    if reached_max_features(fit):
        note += " The search stopped at its limit on the number of features."
    return note
