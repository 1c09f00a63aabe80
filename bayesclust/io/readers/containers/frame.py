"""A pandas DataFrame, in any layout."""

import numpy as np
import pandas as pd

from bayesclust.data.arrays import Parsed, parse_array
from bayesclust.io.readers.columns import is_summary
from bayesclust.io.readers.layouts.confusions import side_of
from bayesclust.io.readers.layouts.matrix import looks_like_confusions
from bayesclust.io.readers.options import Options
from bayesclust.io.readers.recognition import parse_table
from bayesclust.io.readers.table import Table, check_shape


def read_frame(frame: pd.DataFrame, options: Options) -> Parsed:
    check_shape(frame.shape)
    down, across = (side_of(str(axis.name)) for axis in frame.axes)
    if options.layout == "confusions" and down < across:  # a row per response
        frame = frame.T
    is_told = options.layout or options.columns or options.recode or options.where
    if not is_told and _is_bare_square(frame):
        return parse_array(frame)  # which spares a large one the way through text
    return parse_table(Table.from_frame(frame), options)


def _is_bare_square(frame: pd.DataFrame) -> bool:
    """Numbers under matching labels, which are neither counts of confusions nor end in totals."""
    if frame.empty or not frame.index.equals(frame.columns) or is_summary(str(frame.index[-1])):
        return False
    values = frame.to_numpy()
    if values.dtype.kind not in "fiu" or looks_like_confusions(values):
        return False
    return not np.allclose(np.nansum(values[:-1], axis=0), values[-1], rtol=0.01)
