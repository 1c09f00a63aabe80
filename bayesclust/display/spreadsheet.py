"""The feature table as CSV."""

import csv
import re
from pathlib import Path
from typing import Any

from bayesclust.models.fit import Fit


def _defused(cell: str) -> str:
    """Stop a spreadsheet from reading a label as a formula, a number or a date."""
    return f"'{cell}" if re.match(r"\s*[=+\-@.\d']|[\t\r]", cell) else cell


def write_features(fit: Fit, posterior: Any, path: Path) -> None:
    table = fit.summary(posterior).reset_index()
    table["feature"] = table["feature"].map(_defused)
    table["items"] = [_defused("; ".join(items)) for items in table["items"]]
    # Without the byte-order mark, Excel takes the file for a legacy encoding.
    table.to_csv(path, index=False, encoding="utf-8-sig", quoting=csv.QUOTE_NONNUMERIC)
