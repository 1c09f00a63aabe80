"""Features, a tree or a space: what is shown of `Analysis.rivals`."""

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit
from bayesclust.display.blocks import Table, number
from bayesclust.display.choices import is_of_choices
from bayesclust.recurrence.rivals import (
    CEILING,
    FEATURES,
    SPACES,
    TREE,
    adequate_space,
    has_adequate_tree,
)
from bayesclust.recurrence.tuning import TUNING

NAMES = {
    FEATURES: "Overlapping features",
    TREE: "A tree (average linkage)",
    **{name: f"A space of {count} dimensions (MDS)" for name, count in SPACES.items()},
    CEILING: "The most that the noise allows",
}


def rivals_table(rivals: pd.DataFrame) -> Table:
    rows = [[NAMES[name], number(vaf)] for name, vaf in rivals["vaf"].items()]
    return Table(["Model", f"r² with held-out {rivals['held_out'].iloc[0]}"], rows)


def rivals_sentence(rivals: pd.DataFrame, fit: Fit) -> str:
    vaf = rivals["vaf"]
    n_dimensions = adequate_space(rivals)
    shown = n_dimensions or TUNING.few_dimensions
    space = next(name for name, count in SPACES.items() if count == shown)
    features = "freely chosen features" if fit.solution.space.is_stated else "features"
    variance = "variance in the pairs' shares of wins" if is_of_choices(fit) else "variance"
    text = (
        f"In held-out {rivals['held_out'].iloc[0]}, {features} account for {vaf[FEATURES]:.0%} of "
        f"the {variance}, a tree for {vaf[TREE]:.0%}, and a space of {shown} dimensions for "
        f"{vaf[space]:.0%}."
    )
    if not np.isnan(vaf[CEILING]):
        text += f" A perfect model would reach about {vaf[CEILING]:.0%}, given the noise."
    if not fit.n_features:
        return text
    if n_dimensions is not None:
        text += (
            " The space does about as well as the features, or better, so they may be regions of "
            "it. The report has a map of that space."
        )
    elif has_adequate_tree(rivals):
        text += " So a tree would describe these data about as well."
    return text
