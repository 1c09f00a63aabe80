"""Judgements of new items beside the known ones, in the forms that users give them."""

import os
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.labels import MAX_ITEMS, as_labels, positions
from bayesclust.data.responses.triplets import Triplets
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, listed
from bayesclust.reading.labelled_tables import read_similarities
from bayesclust.reading.read import read

NOTHING_NEW = "These data hold no new item: the fit has them all."


def new_judgements(
    source: object, data: Similarity, encoding: str | None = None
) -> tuple[pd.Index, list[np.ndarray] | list[Triplets]]:
    """The new items' names, and for each its judgements, of the same kind as in `data`."""
    if isinstance(data.responses, Triplets):
        return _trials_of_each(source, data.labels, encoding)
    if isinstance(source, str | os.PathLike):
        source = read_similarities(source, data.labels, encoding)
    frame = _as_new_by_known(source, data.labels, data.is_ordered)
    return frame.index, list(frame.to_numpy())


def _trials_of_each(
    source: object, labels: list[str], encoding: str | None
) -> tuple[pd.Index, list[Triplets]]:
    """For each new item, the trials that show it with two known items. It is their last item."""
    if isinstance(source, str | os.PathLike | pd.DataFrame):
        source = read(source, layout="triplets", encoding=encoding)
    if not isinstance(source, Similarity) or not isinstance(source.responses, Triplets):
        raise InputError(
            "A fit to choices places new items by trials that show each with two known items. "
            'Pass the result of read(..., layout="triplets").'
        )
    triplets = source.responses
    new = [label for label in triplets.labels if label not in set(labels)]
    if not new:
        raise InputError(NOTHING_NEW)
    items = np.array(positions(triplets.labels, labels + new, "A trial"))[triplets.items]
    has_one_new = (items >= len(labels)).sum(axis=1) == 1
    if not has_one_new.any():
        raise InputError(
            f"No trial shows a new item ({listed(new)}) with two known items ({listed(labels)})."
        )
    last = items.max(axis=1)
    renumbered = items.clip(max=len(labels))
    of_each = [
        triplets.of_trials(has_one_new & (last == item), labels=(*labels, name), items=renumbered)
        for item, name in enumerate(new, start=len(labels))
    ]
    return pd.Index(new, name="item"), of_each


def _as_new_by_known(similarities: object, labels: list[str], is_ordered: bool) -> pd.DataFrame:
    """New items × all the known ones, in the data's own units."""
    if isinstance(similarities, Similarity):
        if isinstance(similarities.responses, Triplets):
            raise InputError("A fit to ratings places new items by ratings, and not by choices.")
        data = similarities.ordered() if is_ordered else similarities
        if set(data.labels) <= set(labels):
            raise InputError(NOTHING_NEW)
        square = pd.DataFrame(data.scale.to_raw(data.values), data.labels, data.labels)
        similarities = square.drop(labels, errors="ignore")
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
