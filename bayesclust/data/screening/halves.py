"""A value that was copied to the other half of a matrix is no second measurement."""

import numpy as np
import pandas as pd

from bayesclust.data.responses.base import Responses
from bayesclust.errors import InputError, listed
from bayesclust.pasting import to_paste

MOST_EQUAL = 0.9  # of the pairs with a value other than the commonest
FEWEST_CELLS = 30  # someone may well give a few pairs the same rating both ways

CAUSE = (
    "the two directions of all or nearly all pairs are equal, so one was copied from the other. "
    "Keeping them apart would count each value twice, and can show no asymmetry."
)


def refuse_copied_halves(source: Responses, means: np.ndarray) -> None:
    """`source` is ordered, and `means` is its n × n matrix, with NaN for a missing pair."""
    cells = np.flatnonzero(~np.isnan(means))
    is_symmetric = not (np.abs(means - means.T) > 0).any()
    if is_symmetric or _is_copied(cells, means.ravel()[cells], len(means)):
        raise InputError(
            f"In these data {CAUSE} Fit a symmetric model, such as {to_paste(model='contrast')}."
        )
    people = zip(source.participants, source.by_participant(), strict=False)
    names = [name for name, (cells, values) in people if _is_copied(cells, values, len(means))]
    if names:
        raise InputError(
            f"For participant {listed(names)}, {CAUSE} Fit a symmetric model, or pass "
            f"{to_paste(exclude=names)}."
        )


def _is_copied(cells: np.ndarray, values: np.ndarray, n_items: int) -> bool:
    """`cells` are places in the flattened matrix."""
    if len(cells) < FEWEST_CELLS:
        return False
    row, column = np.divmod(cells, n_items)
    forward = pd.Series(values, cells)
    backward = forward.reindex(column * n_items + row).to_numpy()
    commonest = forward.mode().iloc[0]
    is_telling = ~np.isnan(backward) & ((values != commonest) | (backward != commonest))
    is_equal = values[is_telling] == backward[is_telling]
    return len(is_equal) >= FEWEST_CELLS and is_equal.mean() > MOST_EQUAL
