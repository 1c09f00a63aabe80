"""A row for each pair, and a column for each participant."""

import re
from itertools import compress

import numpy as np
import pandas as pd

from bayesclust.data.labels import as_labels, check_item_count
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.ratings import Ratings
from bayesclust.reading.answers import answers, how_to_recode
from bayesclust.reading.columns import (
    PERSON,
    identify_pairs,
    is_bookkeeping,
    is_summary,
    plays,
    skipped_columns,
    squeezed,
)
from bayesclust.reading.item_columns import PairTable
from bayesclust.reading.options import Options
from bayesclust.reading.rows import refuse_practice
from bayesclust.reading.table import is_index
from bayesclust.reading.tasks import other_columns
from bayesclust.reading.value_column import numeric_columns

RATER = re.compile(rf"({PERSON}|annotator|rating|pp|[psrjvx])?\d+")


def parse_rater_columns(found: PairTable, options: Options) -> Parsed | None:
    """None, unless the layout is declared or the table shows it."""
    header, is_declared = found.long.header, options.layout == "wide"
    has_value = any(plays("value", name) for name in header) or "value" in options.columns
    has_people = any(plays("participant", name) and squeezed(name) != "id" for name in header)
    if (
        has_people
        or {"participant", "group"} & {*options.columns}
        or (has_value and not is_declared)
    ):
        return None
    found = found.without_other_rows()
    long = found.long
    numeric = numeric_columns(long, found.pair, options)
    numbered = [at for at, name in enumerate(header) if RATER.fullmatch(squeezed(name))]
    numbered = [at for at in numbered if at not in found.pair]
    columns = [
        at
        for at in numeric
        if not (is_bookkeeping(header[at]) or is_summary(header[at]) or plays("value", header[at]))
        and not is_index(long.body.cells[:, at])
    ]
    is_plain = len(numbered) > 1 and {*columns} <= {*numbered}
    columns = numbered if is_plain or (is_declared and len(numbered) > 2) else columns
    if len(columns) < 2:
        return None
    if options.selection:
        is_kept = options.selection.keeps([header[at] for at in columns], ())
        numeric = [at for at in numeric if at not in compress(columns, ~is_kept)]
        columns = list(compress(columns, is_kept)) or columns  # with nobody left, screening says so
    cells = long.body.cells[:, columns]
    values, bad = answers(long.body, cells, options.recode)
    if (mean := _mean_column(values)) is not None and not bad[:, mean].any():
        del columns[mean]
        cells, values, bad = (np.delete(own, mean, axis=1) for own in (cells, values, bad))
    elif not is_plain and not is_declared:
        return None
    long.body.refuse_text(cells, bad, [header[at] for at in columns], how_to_recode(cells[bad]))
    long.body.check_fits_under(header)
    long.body.check_lengths(columns[-1] + 1)
    refuse_practice(long, None, [*found.pair, *columns], options)

    items = np.column_stack([long.required(at) for at in found.pair])
    (first, second), labels, notes = identify_pairs(items)
    check_item_count(len(labels))
    row, rater = np.nonzero(~np.isnan(values) & (first != second)[:, None])
    people = as_labels([header[at] for at in columns], "participant")
    unused = [header[at] for at in numeric if at not in columns]
    return Parsed(
        Ratings(labels, people, rater, first[row], second[row], values[row, rater]),
        f"pair list ({found.items_in}a column per participant, {people[0]!r} to {people[-1]!r})",
        rows=long.body.rows[row],
        other_columns=other_columns(long, row, [*found.pair, *columns], options),
        notes=long.body.notes + notes + skipped_columns(unused, "it is no participant's"),
    )


def _mean_column(values: np.ndarray) -> int | None:
    """The first or the last, if it is the mean of the others, to within its rounding."""
    for at in (0, values.shape[1] - 1) if values.shape[1] > 2 else ():
        others = pd.DataFrame(np.delete(values, at, axis=1))
        gaps = (others.mean(axis=1) - values[:, at]).abs()
        if gaps.max() <= 0.011 * np.ptp(values[~np.isnan(values)]) < others.std(axis=1).mean() / 4:
            return at
    return None
