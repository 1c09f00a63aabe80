"""Tables as CSV."""

import csv
import re

import numpy as np
import pandas as pd

from bayesclust.data.similarity import Similarity

FORMULA_OR_NUMBER = re.compile(r"\s*[=+\-@.\d']|[\t\r]")


def _as_text_cell(cell: object) -> object:
    """Stop a spreadsheet from reading a label as a formula, a number or a date."""
    if isinstance(cell, list):
        cell = "; ".join(cell)
    if isinstance(cell, str) and FORMULA_OR_NUMBER.match(cell):
        return f"'{cell}"
    return cell


def table_csv(table: pd.DataFrame) -> bytes:
    """With its index, and with lists of words joined."""
    table = table.reset_index(allow_duplicates=True)
    table = table.map(_as_text_cell).rename(columns=_as_text_cell)
    # Without the byte-order mark, Excel takes the file for a legacy encoding.
    return table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")


def ratings_csv(data: Similarity) -> bytes:
    """A row for each rating or trial, as `read` takes it."""
    trials = data.trials
    table = _ratings(data) if trials is None else trials.set_index("participant")
    if data.groups:
        table.insert(0, "group", table.index.map(data.groups))
    return table_csv(table.rename(index=int))


def _ratings(data: Similarity) -> pd.DataFrame:
    # Each participant's pairs are positions in the flattened matrix.
    pairs, ratings = zip(*data.responses.by_participant(), strict=True)
    first, second = np.divmod(np.concatenate(pairs), data.n_items)
    labels = np.array(data.labels)
    participants = np.repeat(data.participants, [len(rated) for rated in pairs])
    return pd.DataFrame(
        {"item1": labels[first], "item2": labels[second], "rating": np.concatenate(ratings)},
        index=pd.Index(participants, name="participant"),
    )
