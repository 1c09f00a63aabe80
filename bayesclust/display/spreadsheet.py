"""The feature table as CSV."""

import csv
import re
from typing import Any

from bayesclust.models.fit import Fit


def _defused(cell: str) -> str:
    """Stop a spreadsheet from reading a label as a formula, a number or a date."""
    return f"'{cell}" if re.match(r"\s*[=+\-@.\d']|[\t\r]", cell) else cell


def features_csv(fit: Fit, posterior: Any) -> bytes:
    table = fit.summary(posterior).reset_index()
    table["feature"] = table["feature"].map(_defused)
    table["items"] = [_defused("; ".join(items)) for items in table["items"]]
    # Without the byte-order mark, Excel takes the file for a legacy encoding.
    return table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")
