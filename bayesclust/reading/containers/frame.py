"""A pandas DataFrame, in any layout."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.data.arrays import parse_array
from bayesclust.data.parsed import Parsed
from bayesclust.errors import Unclear
from bayesclust.reading.columns import is_summary
from bayesclust.reading.layouts.confusions import side_of
from bayesclust.reading.options import TRIPLET_ROLES, Options
from bayesclust.reading.recognition import parse_table
from bayesclust.reading.table import Table, as_text, check_shape


def read_frame(frame: pd.DataFrame, options: Options) -> Parsed:
    check_shape(frame.shape)
    down, across = (side_of(str(axis.name)) for axis in frame.axes)
    if options.layout == "confusions" and down < across:  # a row per response
        frame = frame.T
    are_trials = options.layout == "triplets" or {*TRIPLET_ROLES} & {*options.columns}
    if are_trials and _only_numbers(frame.columns):  # its own numbers, which may count from 0
        named = {role: f"column {x}" if x.isdecimal() else x for role, x in options.columns.items()}
        frame, options = frame.add_prefix("column "), replace(options, columns=named)
    is_told = options.layout or options.columns or options.recode or options.where
    if not is_told and _is_bare_square(frame):
        return parse_array(frame)  # which spares a large one the way through text
    return parse_table(_as_table(frame), options)


def _is_bare_square(frame: pd.DataFrame) -> bool:
    """Numbers under matching labels, which do not end in totals."""
    if frame.empty or not frame.index.equals(frame.columns) or is_summary(str(frame.index[-1])):
        return False
    values = frame.to_numpy()
    if values.dtype.kind not in "fiu":
        return False
    return not np.allclose(np.nansum(values[:-1], axis=0), values[-1], rtol=0.01)


def _as_table(frame: pd.DataFrame) -> Table:
    """As if it were saved with whatever labels it has. Its first row of data is row 1."""
    has_header = not (
        _only_numbers(frame.columns) and frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    )
    is_square = has_header and set(map(str, frame.index)) == set(map(str, frame.columns))
    levels = range(frame.index.nlevels if is_square or not _only_numbers(frame.index) else 0)
    columns = [frame.index.get_level_values(at).to_series() for at in levels]
    header = [as_text(column.name) for column in columns]
    header += [re.sub(r"^Unnamed: \d+$", "", as_text(name)) for name in frame.columns]
    columns += [column for _, column in frame.items()]
    if frame.empty:
        raise Unclear("There are no data in it.")
    cells = np.vstack(
        [np.array(header, dtype=object), np.column_stack([*map(_column_text, columns)])]
    )
    table = Table(cells, np.arange(len(cells)), np.full(len(cells), cells.shape[1]))
    is_kept = (cells != "").any(axis=1)
    is_kept[0] &= has_header
    if not is_kept.any():
        raise Unclear("There are no data in it.")
    return table.keeping(is_kept).below(0)


def _column_text(column: pd.Series) -> np.ndarray:
    if column.dtype == object:
        return np.array([*map(as_text, column)], dtype=object)
    codes, distinct = pd.factorize(column)
    return np.array([*map(as_text, distinct.to_numpy()), ""], dtype=object)[codes]


def _only_numbers(index: pd.Index) -> bool:
    """Whether pandas or R made up this index, in which rows may since have been dropped."""
    return index.name is None and index.nlevels == 1 and index.inferred_type in ("integer", "empty")
