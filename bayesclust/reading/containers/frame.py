"""A pandas DataFrame, in any layout."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.data.arrays import parse_array
from bayesclust.data.parsed import Parsed
from bayesclust.errors import Unclear
from bayesclust.reading.layouts.confusions import side_of
from bayesclust.reading.options import TRIPLET_ROLES, Options
from bayesclust.reading.recognition import parse_table
from bayesclust.reading.roles import is_summary
from bayesclust.reading.table import Table, check_shape
from bayesclust.reading.words import Words, as_text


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
    """With whatever labels it has. Its first row of data is row 1."""
    if frame.empty:
        raise Unclear("There are no data in it.")
    is_numbered = _only_numbers(frame.columns) and frame.columns.equals(
        pd.RangeIndex(frame.shape[1])
    )
    has_labels = not _only_numbers(frame.index)
    if not is_numbered and len(frame.index) == len(frame.columns):
        has_labels |= set(map(str, frame.index)) == set(map(str, frame.columns))
    levels = range(frame.index.nlevels if has_labels else 0)
    columns = [frame.index.get_level_values(at).to_series() for at in levels]
    header = [as_text(column.name) for column in columns]
    header += [
        re.sub(r"^Unnamed: (\d+(_level_\d+)?)$", "", as_text(name)) for name in frame.columns
    ]
    columns += [column for _, column in frame.items()]

    texts = [""] * len(header) if is_numbered else header
    places = np.empty((len(frame) + 1, len(columns)), dtype=np.int32)
    places[0] = range(len(columns))
    numeric = [at for at, column in enumerate(columns) if _holds_numbers(column)]
    for at in sorted({*range(len(columns))} - {*numeric}):
        own, cells = _distinct_texts(columns[at])
        places[1:, at] = len(texts) + own
        texts += cells
    texts.append("")  # for the numbers that are missing, whose place is −1
    typed = np.zeros(0)
    if numeric:
        numbers = [columns[at].to_numpy(float, na_value=np.nan) for at in numeric]
        own, typed = pd.factorize(np.column_stack(numbers).ravel())
        places[1:, numeric] = len(texts) + own.reshape(len(frame), -1)
    words, codes = Words.of(texts, typed)
    lengths = np.full(len(places), len(columns))
    return Table.from_codes(codes[places].ravel(), words, np.arange(len(places)), lengths)


def _holds_numbers(column: pd.Series) -> bool:
    """Not if they are whole numbers too large for a float, which can only be someone's code."""
    return column.dtype.kind == "f" or (column.dtype.kind in "iu" and not (column > 2**53).any())


def _distinct_texts(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's place in a list of texts."""
    try:
        places, cells = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists and dicts
        places, cells = pd.factorize(np.array([*map(as_text, column)], dtype=object))
    return places + 1, ["", *map(as_text, cells)]


def _only_numbers(index: pd.Index) -> bool:
    """Whether pandas or R made up this index, in which rows may since have been dropped."""
    return index.name is None and index.nlevels == 1 and index.inferred_type in ("integer", "empty")
