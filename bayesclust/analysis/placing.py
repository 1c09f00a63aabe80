"""New items, placed among a fit's features."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from bayesclust.errors import Notice, counted, listed
from bayesclust.model.placement import MISFIT, Placement, is_sampled, place
from bayesclust.progress import progress_bar
from bayesclust.reading.new_items import new_judgements

if TYPE_CHECKING:
    from bayesclust.analysis.fit import Fit


class Placements(NamedTuple):
    probabilities: pd.DataFrame  # new items × features
    log_densities: np.ndarray  # (n_new_items,)
    notices: list[Notice]


def place_items(
    fit: Fit, source: object, seed: int, progressbar: bool, encoding: str | None = None
) -> Placements:
    names, judgements = new_judgements(source, fit.data, encoding)
    solution = fit.solution.on(fit.solution.observations.together())
    placements = []
    with progress_bar("Placing", len(names), progressbar and is_sampled(solution)) as advance:
        for of_item in judgements:
            placements.append(place(solution, fit.data.scale, of_item, np.random.default_rng(seed)))
            advance()
    probabilities = np.array([placement.probabilities for placement in placements])
    return Placements(
        pd.DataFrame(probabilities, names, fit.weights.index),
        np.array([placement.log_density for placement in placements]),
        list(_notices(names, placements)),
    )


def _notices(names: pd.Index, placements: list[Placement]) -> Iterator[Notice]:
    blank = names[[placement.is_blank for placement in placements]]
    if len(blank):
        yield Notice(
            "nothing-to-place",
            f"No similarity was given for {listed(blank)}, so the probabilities only say how "
            "common each feature is.",
        )
    misfits = names[[placement.is_misfit for placement in placements]]
    if len(misfits):
        yield Notice(
            "poorly-placed",
            f"No set of these features explains {counted(len(misfits), 'new item')} "
            f"({listed(misfits)}): the best misses by over {MISFIT:g} times the fit's residual SD. "
            "Such an item may have features of its own, or fewer raters, or values in other units "
            "than the fit's data.",
        )
