"""Tables as CSV."""

import csv
import re

import numpy as np
import pandas as pd

from bayesclust.data.similarity import Similarity


def _defused(cell: str) -> str:
    """Stop a spreadsheet from reading a label as a formula, a number or a date."""
    return f"'{cell}" if re.match(r"\s*[=+\-@.\d']|[\t\r]", cell) else cell


def table_csv(table: pd.DataFrame) -> bytes:
    """With its index, and with lists of words joined."""

    def safe(cell: object) -> object:
        cell = "; ".join(cell) if isinstance(cell, list) else cell
        return _defused(cell) if isinstance(cell, str) else cell

    table = table.reset_index(allow_duplicates=True).map(safe).rename(columns=safe)
    # Without the byte-order mark, Excel takes the file for a legacy encoding.
    return table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")


def ratings_csv(data: Similarity) -> bytes:
    """A row for each rating or trial, as `read` takes it."""
    table = _ratings(data) if (trials := data.trials) is None else trials.set_index("participant")
    if data.groups:
        table.insert(0, "group", table.index.map(data.groups))
    return table_csv(table.rename(index=int))


def _ratings(data: Similarity) -> pd.DataFrame:
    cells, values = zip(*data.responses.by_participant(), strict=True)
    who = pd.Index(np.repeat(data.participants, [*map(len, cells)]), name="participant")
    first, second = np.array(data.labels)[[*np.divmod(np.concatenate(cells), data.n_items)]]
    return pd.DataFrame({"item1": first, "item2": second, "rating": np.concatenate(values)}, who)
