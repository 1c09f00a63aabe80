"""New items' similarities to the known ones, in the forms that users give them."""

import os
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.labels import MAX_ITEMS, as_labels, positions
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, listed
from bayesclust.reading.labelled_tables import read_similarities


def as_new_by_known(similarities: Any, labels: list[str], is_ordered: bool) -> pd.DataFrame:
    """New items × all the known ones, in the data's own units."""
    if isinstance(similarities, str | os.PathLike):
        similarities = read_similarities(similarities, labels)
    if isinstance(similarities, Similarity):
        data = similarities.ordered() if is_ordered else similarities
        if set(data.labels) <= set(labels):
            raise InputError("These data hold no new item: the fit has them all.")
        similarities = pd.DataFrame(data.scale.to_raw(data.values), data.labels, data.labels)
        similarities = similarities.drop(labels, errors="ignore")
    if isinstance(similarities, pd.Series):
        similarities = similarities.to_frame().T
    frame = _as_numbers(similarities)
    is_numbered = isinstance(frame.columns, pd.RangeIndex)
    frame = frame.set_axis(as_labels(frame.columns), axis=1)
    if isinstance(similarities, pd.DataFrame) and (not is_numbered or set(frame) <= set(labels)):
        return _by_label(frame, labels, is_ordered)
    if frame.shape[1] != len(labels):
        raise InputError(
            f"similarities needs a row for each new item and a column for each of the "
            f"{len(labels)} known ones, but its shape is {frame.shape}. NaN marks a gap."
        )
    return frame.set_axis(labels, axis=1)


def _as_numbers(similarities: Any) -> pd.DataFrame:
    if isinstance(similarities, dict):
        raise InputError("similarities must be a DataFrame, Series or array, and not a dict.")
    try:
        frame = pd.DataFrame(similarities).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"similarities must be a table of numbers: {error}.") from None
    frame = frame.T if np.ndim(similarities) == 1 else frame
    if not 0 < len(frame) <= MAX_ITEMS or np.isinf(frame.to_numpy()).any():
        raise InputError(f"similarities needs 1 to {MAX_ITEMS:,} new items, and finite values.")
    return frame.set_axis(frame.index.rename("item"))


def _by_label(given: pd.DataFrame, labels: list[str], is_ordered: bool) -> pd.DataFrame:
    if not set(given) & set(labels):
        raise InputError(f"The columns must be known items ({listed(labels)}), and the rows new.")
    frame = given.set_axis(given.index.map(str))
    positions(set(frame) - set(frame.index), labels, "similarities")  # new items' own are no use
    if not isinstance(given.index, pd.RangeIndex):
        # A known item may be placed, but not by its diagonal.
        frame = frame.mask(frame.index.to_numpy()[:, None] == frame.columns.to_numpy())
        if not is_ordered and frame.index.is_unique:
            frame = frame.where(frame.notna(), frame.T.reindex_like(frame))  # the other triangle
    return frame.reindex(columns=labels).set_axis(given.index)
