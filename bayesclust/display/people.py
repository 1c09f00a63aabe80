"""What is shown of individuals: their weights, their groups' differences, and their agreement."""

from typing import Any

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.groups import compare_groups, has_groups
from bayesclust.analysis.reliability import Reliability
from bayesclust.display.blocks import PROBABILITY, Block, Facts, Heading, Table, number
from bayesclust.errors import counted

MOST_ROWS = 24  # of people or differences, on one screen
MOST_COLUMNS = 10  # of features
FEW_LOWEST = 5
TARGETS = (0.8, 0.9, 0.95)
CLEAR = "*"


def weight_blocks(fit: Fit, weights: pd.DataFrame, *, whole: bool = False) -> list[Block]:
    what = "best-fitting" if fit.of_choices else "least-squares"
    title = Heading(f"Each {fit.by}'s {what} weights")
    shown = weights if whole else weights.iloc[:, :MOST_COLUMNS]
    header, n_left = [str(fit.by).capitalize(), *shown], 1
    if not whole and len(shown) > MOST_ROWS:
        title = Heading(f"{what.capitalize()} weights over the {counted(len(shown), str(fit.by))}")
        shown = shown.quantile([0, 0.25, 0.5, 0.75, 1])
        shown.index, header[0] = pd.Index(["lowest", "25%", "median", "75%", "highest"]), ""
    rows = [[str(name), *map(number, row)] for name, row in shown.iterrows()]
    if header[0] == "Participant" and fit.data.groups:
        rows = [[name, fit.data.groups[name], *rest] for name, *rest in rows]
        header, n_left = [header[0], "Group", *header[1:]], 2
    rest = ["fit.individual_weights, the report and individual-weights.csv have them all"]
    is_cut = shown.shape != weights.shape or not header[0]
    return [title, Table(header, rows, n_left, rest * is_cut)]


def difference_blocks(
    fit: Fit, posterior: Any, names: list[str], *, whole: bool = False
) -> list[Block]:
    table = compare_groups(fit, posterior, prob=PROBABILITY).loc[names]
    means = posterior.posterior["group_weight"].mean(["chain", "draw"]).to_pandas()
    is_clear, count = (table["lower"] > 0) | (table["upper"] < 0), len(table)
    chance = f"Were the groups alike, about 1 in {1 / (1 - PROBABILITY):.0f} would"
    if len(means) == len(fit.data.participants):
        chance = "That is about these matrices, and not about other people"
    notes = [f"{CLEAR} The interval excludes zero: {is_clear.sum()} of {count}. {chance}"]
    if not whole and count > MOST_ROWS:
        clearest = (table["mean"].abs() / table["sd"]).rank(ascending=False) <= MOST_ROWS / 2
        table = table[clearest]
        notes.append(f"These are the {len(table)} clearest. compare_groups gives them all")
    rows = [
        [
            feature,
            f"{first} − {second}",
            f"{number(means.at[first, feature])} and {number(means.at[second, feature])}",
            number(mean),
            f"{number(lower)} to {number(upper)}",
            CLEAR * bool(lower > 0 or upper < 0),
        ]
        for (feature, first, second), mean, lower, upper in table[
            ["mean", "lower", "upper"]
        ].itertuples()
    ]
    header = ["", "Groups", "Posterior means", "Difference", f"{PROBABILITY:.0%} interval", ""]
    return [Heading("How the groups differ"), Table(header, rows, 2, notes)]


def people_blocks(fit: Fit, posterior: Any, features: Any = None) -> list[Block]:
    """For these features, or all. Nothing for a fit to everyone's mean."""
    names = list(fit.names if features is None else features)
    if (weights := fit.individual_weights) is None or not names:
        return []
    if posterior is None or not has_groups(fit):
        return weight_blocks(fit, weights[names])
    differences = difference_blocks(fit, posterior, names)
    if fit.by == "group" and len(weights) == 2:
        return differences  # which show both groups' weights
    return weight_blocks(fit, weights[names]) + differences


def reliability_blocks(check: Reliability, targets: tuple[float, ...] = TARGETS) -> list[Block]:
    table, facts = check.participants, {}
    facts["Reliability"] = (
        f"{check.split_half:.2f}: the share of the variance in the means that is not noise"
    )
    facts["Halves"] = f"r = {check.between_halves:z.2f} between the means of random halves"
    facts["Needed"] = "no number would be enough, as these participants do not agree"
    if check.split_half > 0:
        each = (f"{check.needed(target):,} for {target:g}" for target in targets)
        facts["Needed"] = f"participants: {', '.join(each)}"
    facts["Agreement"] = f"median {number(table['agreement'].median())} with the others' mean"
    shown = table.sort_values(["flagged", "agreement"], ascending=[False, True])
    shown = shown.head(max(int(table["flagged"].sum()), FEW_LOWEST))
    words = ["group"] * ("group" in table) + ["flag"]
    rows = [
        [
            str(name),
            *row[words],
            f"{row['n_pairs']:,}",
            *map(number, row[["mean", "sd", "agreement"]]),
        ]
        for name, row in shown.iterrows()
    ]
    header = ["Participant", *map(str.capitalize, words), "Pairs", "Mean", "SD", "Agreement"]
    flagged = np.count_nonzero(table["flagged"])
    return [
        Heading(f"{counted(len(table), 'participant')}: {flagged or 'none'} flagged"),
        Facts(facts),
        Table(header, rows, 1 + len(words), ["Those flagged, and then those who agree least"]),
    ]
