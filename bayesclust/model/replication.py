"""What it takes to simulate a new study like one that was fitted."""

from typing import Any

import pandas as pd

from bayesclust.data.responses.triplets import Triplets
from bayesclust.data.similarity import Similarity


def simulation_options(
    data: Similarity,
    weights: pd.Series,
    individual_weights: pd.DataFrame | None,
    constant: float | None,
) -> dict[str, Any]:
    """Give the keyword arguments of `simulate` that depend on the kind of fit.

    Parameters
    ----------
    data, weights, individual_weights, constant
        The fit's attributes of these names. The index of `individual_weights` is named
        "participant" or "group".

    Returns
    -------
    dict
        `weights`, with `task` for choices, or with `constant` and `ordered` for similarities.
    """
    options: dict[str, Any] = {"weights": weights}
    # A new study has the same groups, but new participants.
    if individual_weights is not None and individual_weights.index.name == "group":
        options["weights"] = individual_weights
    if isinstance(data.responses, Triplets):
        options["task"] = data.responses.task
    else:
        options["constant"] = constant
        options["ordered"] = data.is_ordered
    return options
