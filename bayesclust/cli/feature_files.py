"""``--features FILE``: a user's own features."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.analysis.result import load_fit
from bayesclust.data.labels import as_labels
from bayesclust.io.readers.containers.text import read_text
from bayesclust.io.readers.table import Table, to_number
from bayesclust.io.reading import about_file, check_file_size


def read_features(path: Path, labels: list[str], encoding: str | None) -> Any:
    """Read a saved fit, a table of 0 and 1 with a row per item, or a line of labels per feature."""
    if path.suffix.lower() == ".json":
        return load_fit(path).features
    with about_file(path):
        check_file_size(path)
        table = read_text(path, encoding)
        if len(table.cells) > len(labels) and set(table.cells[-len(labels) :, 0]) == set(labels):
            header, body = table.split_header(len(table.cells) - len(labels) - 1)
            values = np.vectorize(_membership)(body.cells[:, 1:])
            if not np.isnan(values).all():
                return pd.DataFrame(values, body.cells[:, 0], header[1:])
        return _from_lines(table, set(labels))


def _membership(cell: str) -> float:
    return {"true": 1.0, "false": 0.0}.get(cell.casefold(), to_number(cell))


def _from_lines(table: Table, labels: set[str]) -> dict[str, list[str]]:
    """Each line lists a feature's members, after an optional "name:"."""
    names, groups = [], []
    for number, row in enumerate(table.cells, start=1):
        first, *rest = filter(None, row)
        name, colon, member = first.partition(":")
        named = bool(colon) and first not in labels
        names.append(name.strip() if named else f"F{number}")
        groups.append([*filter(None, [member.strip() if named else first]), *rest])
    return dict(zip(as_labels(names, "feature"), groups, strict=True))
