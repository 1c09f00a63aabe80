"""A row for each pair, and a column for each participant."""

import re
from itertools import compress

import numpy as np
import pandas as pd

from bayesclust.data.labels import as_labels, check_item_count
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.ratings import Ratings
from bayesclust.reading.cells import answers, how_to_recode
from bayesclust.reading.items import identify_items
from bayesclust.reading.layouts.pair_columns import PairTable
from bayesclust.reading.layouts.value_column import numeric_columns
from bayesclust.reading.listing import Listing
from bayesclust.reading.options import Options
from bayesclust.reading.people import described
from bayesclust.reading.roles import (
    PERSON,
    is_bookkeeping,
    is_summary,
    plays,
    skipped_columns,
    squeezed,
)
from bayesclust.reading.rows import refuse_practice

RATER = re.compile(rf"({PERSON}|annotator|rating|pp|[psrjvx])?\d+")


def parse_rater_columns(found: PairTable, options: Options) -> Parsed | None:
    """None, unless the layout is declared or the table shows it."""
    is_declared = options.layout == "wide"
    if not _may_have_raters(found.listing, options, is_declared):
        return None
    found = found.without_other_rows()
    listing, pair = found
    numeric = numeric_columns(listing, pair, options)
    listing = _with_unnamed_raters(listing, pair, numeric)
    header = listing.header
    numeric = [at for at in numeric if header[at]]
    numbered = [
        at for at, name in enumerate(header) if at not in pair and RATER.fullmatch(squeezed(name))
    ]
    columns = [at for at in numeric if not (_is_no_rater(header[at]) or listing.is_row_number(at))]
    is_plain = len(numbered) > 1 and {*columns} <= {*numbered}
    if is_plain or (is_declared and len(numbered) > 2):
        columns = numbered
    if len(columns) < 2:
        return None
    if options.selection:
        is_kept = options.selection.keeps([header[at] for at in columns], ())
        numeric = [at for at in numeric if at not in compress(columns, ~is_kept)]
        columns = list(compress(columns, is_kept)) or columns  # with nobody left, screening says so

    values, bad = answers(listing.body, columns, options.recode)
    mean = _mean_column(values)
    if mean is not None and not bad[:, mean].any():
        del columns[mean]
        values = np.delete(values, mean, axis=1)
        bad = np.delete(bad, mean, axis=1)
    elif not is_plain and not is_declared:
        return None
    names = [header[at] for at in columns]
    if bad.any():
        advice = how_to_recode(listing.body.cells[:, columns][bad])
        listing.body.refuse_text(columns, bad, names, advice)
    listing.body.check_fits_under(header)
    listing.body.check_lengths(columns[-1] + 1)
    refuse_practice(listing, None, [*pair, *columns], options)

    items = identify_items(listing.required(pair))
    check_item_count(len(items.labels))
    first, second = items.numbers.T
    row, rater = np.nonzero(~np.isnan(values) & (first != second)[:, None])
    people = as_labels(names, "participant")
    unused = [header[at] for at in numeric if at not in columns]
    parsed = Parsed(
        Ratings(items.labels, people, rater, first[row], second[row], values[row, rater]),
        f"pair list ({found.items_in}a column per participant, {people[0]!r} to {people[-1]!r})",
        rows=listing.body.rows[row],
        notes=items.notes + skipped_columns(unused, "it is no participant's"),
    )
    group = listing.find("group", {})  # of the pairs, if anything
    return described(parsed, listing, rater, row, [*pair, *columns, group], options)


def _may_have_raters(listing: Listing, options: Options, is_declared: bool) -> bool:
    if {"participant", "group"} & {*options.columns}:
        return False
    if any(plays("participant", name) and squeezed(name) != "id" for name in listing.header):
        return False
    if is_declared:
        return True
    # A value's column may be their mean, or head a run of unnamed ones.
    followed = zip(listing.header, [*listing.header[1:], "end"], strict=True)
    values = [name for name, after in followed if after and plays("value", name)]
    return "value" not in options.columns and all(map(_is_mean, values))


def _is_mean(name: str) -> bool:
    return squeezed(name).startswith(("mean", "average", "avg"))


def _is_no_rater(name: str) -> bool:
    return is_bookkeeping(name) or is_summary(name) or plays("value", name)


def _with_unnamed_raters(listing: Listing, pair: tuple[int, int], numeric: list[int]) -> Listing:
    """Several well-filled columns without names go by their numbers. One may be a slip."""
    is_filled = np.count_nonzero(listing.body.codes, axis=0) > len(listing) / 10
    unnamed = [at for at in numeric if at > max(pair) and not listing.header[at] and is_filled[at]]
    if len(unnamed) < 2:
        return listing
    header = listing.header.copy()
    # One heading, such as "Ratings", may stand over them all.
    heading = header[unnamed[0] - 1]
    is_other = _is_mean(heading) or is_summary(heading) or is_bookkeeping(heading)
    if unnamed[0] - 1 in numeric and not is_other:
        unnamed.insert(0, unnamed[0] - 1)
    for number, at in enumerate(unnamed, start=1):
        header[at] = f"rater {number}"
    return listing.named(header)


def _mean_column(values: np.ndarray) -> int | None:
    """The first or the last, if it is the mean of the others, to within its rounding."""
    for at in (0, values.shape[1] - 1) if values.shape[1] > 2 and np.isfinite(values).any() else ():
        others = pd.DataFrame(np.delete(values, at, axis=1))
        gaps = (others.mean(axis=1) - values[:, at]).abs()
        if gaps.max() <= 0.011 * np.ptp(values[~np.isnan(values)]) < others.std(axis=1).mean() / 4:
            return at
    return None
