"""A pandas DataFrame, in any layout."""

import pandas as pd

from bayesclust.data.arrays import Parsed, parse_array
from bayesclust.io.readers.columns import is_summary
from bayesclust.io.readers.options import Options
from bayesclust.io.readers.recognition import parse_table
from bayesclust.io.readers.table import Table, check_shape


def read_frame(frame: pd.DataFrame, options: Options) -> Parsed:
    check_shape(frame.shape)
    if _is_bare_square(frame) and not (options.layout or options.columns or options.recode):
        return parse_array(frame)  # which spares a large one the way through text
    return parse_table(Table.from_frame(frame), options)


def _is_bare_square(frame: pd.DataFrame) -> bool:
    """Symmetric numbers under matching labels, without totals."""
    if frame.empty or not frame.index.equals(frame.columns) or is_summary(str(frame.index[-1])):
        return False
    values = frame.to_numpy()
    is_complete = values.dtype.kind in "fiu" and not frame.isna().to_numpy()[0, 1:].any()
    return is_complete and bool((values[0, 1:] == values[1:, 0]).all())
