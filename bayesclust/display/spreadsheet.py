"""The feature table as CSV."""

import csv
import re

import pandas as pd


def _defused(cell: str) -> str:
    """Stop a spreadsheet from reading a label as a formula, a number or a date."""
    return f"'{cell}" if re.match(r"\s*[=+\-@.\d']|[\t\r]", cell) else cell


def features_csv(summary: pd.DataFrame) -> bytes:
    table = summary.reset_index()
    table["feature"] = table["feature"].map(_defused)
    for column in table.columns.intersection(["items", "unsure", "pile_names"]):
        table[column] = [_defused("; ".join(words)) for words in table[column]]
    # Without the byte-order mark, Excel takes the file for a legacy encoding.
    return table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")
