"""An array of numbers, from any container that holds one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.data.arrays import parse_array
from bayesclust.data.labels import as_labels, check_item_count
from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError
from bayesclust.reading.cells import recoded
from bayesclust.reading.containers.frame import read_frame
from bayesclust.reading.layouts.confusions import parse_confusion_matrix
from bayesclust.reading.options import MATRICES, Options
from bayesclust.reading.table import check_shape


def parse_numbers(array: np.ndarray, labels: Sequence[str] | None, options: Options) -> Parsed:
    """A matrix, a condensed vector or a stack; confusions; or a row of coordinates per item."""
    if options.layout == "triplets" and array.ndim == 2:  # its columns go by their numbers
        return read_frame(pd.DataFrame(array, columns=range(1, array.shape[1] + 1)), options)
    if options.columns or options.where or options.labels:
        raise InputError(
            "An array has no named columns, so columns, where and labels do not apply."
        )
    check_shape(array.shape)
    if options.layout in (None, *MATRICES) or (options.layout == "stack" and array.ndim == 3):
        parsed = parse_array(recoded(array, options.recode), labels, triangle=options.triangle)
        return replace(parsed, notes=()) if options.layout in MATRICES else parsed
    if options.layout == "confusions" and array.ndim > 1 and array.shape[-1] == array.shape[-2]:
        check_item_count(size := array.shape[-1])
        names = as_labels(range(size) if labels is None else labels)
        counts = np.nansum(array.reshape(-1, size, size), axis=0, dtype=float)
        return parse_confusion_matrix(counts, names, options)
    if options.layout == "coordinates" and array.ndim == 2:
        check_item_count(len(array))
        frame = pd.DataFrame(array).rename(columns=lambda at: f"column {at + 1}")
        frame.insert(0, "item", range(len(array)) if labels is None else list(labels))
        return read_frame(frame, options)
    raise InputError(
        f"An array of {' × '.join(map(str, array.shape))} cannot be read as {options.layout!r}."
    )


def with_participants(parsed: Parsed, names: Sequence[str]) -> Parsed:
    """Name a stack's matrices, if there is a name for each."""
    if not all(names) or not len(set(names)) == len(names) == len(parsed.responses.participants):
        return parsed
    return replace(parsed, responses=replace(parsed.responses, participants=tuple(names)))
