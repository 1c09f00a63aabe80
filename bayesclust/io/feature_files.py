"""A user's own features, from a file. The items' labels show which way it is laid out."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.labels import as_labels, positions
from bayesclust.errors import InputError
from bayesclust.io.labelled_tables import Speller, as_frame, read_table
from bayesclust.io.readers.table import Table, to_number
from bayesclust.io.reading import PathLike, about_file, check_file_size
from bayesclust.io.saved import read_document

WORDS = {"true": 1.0, "yes": 1.0, "x": 1.0, "false": 0.0, "no": 0.0, "1": 1.0, "0": 0.0}
MOSTLY = 0.8  # of the cells, so that a stray one gets an error of its own


def read_features(path: PathLike, labels: Sequence[str] | None, encoding: str | None = None) -> Any:
    """Read a saved fit, a table of 0 and 1, or lists of labels, as a DataFrame or a dict."""
    if (file := Path(path).expanduser()).suffix.lower() == ".json":
        return _from_json(file)
    with about_file(path):
        table, spell = read_table(file, encoding, is_lists=True), Speller(labels)
        return _from_table(table, spell) if _is_table(table, spell) else _from_lists(table, spell)


def _is_table(table: Table, spell: Speller) -> bool:
    if any(map(spell.knows, "01")):  # then lists hold those too
        edges = table.cells[0], table.cells[1:, 0]
        if all(set(map(spell, filter(None, edge))) < set(spell.labels) for edge in edges):
            return False
    body = [cell for cell in table.cells[1:, 1:].flat if cell]
    is_value = [
        cell.casefold() in WORDS or not (np.isnan(to_number(cell)) or spell.knows(cell))
        for cell in body
    ]
    return bool(body and np.mean(is_value) >= MOSTLY)


def _from_json(file: Path) -> Any:
    with about_file(file):
        check_file_size(file)
        try:
            content = json.loads(file.read_bytes())
        except (ValueError, RecursionError):
            raise InputError("It is not valid JSON.") from None
    if not isinstance(content, dict) or isinstance(content.get("format", []), list):
        return content
    if "structures" in (saved := read_document(file, dict)):
        raise InputError(f"{file} holds a posterior over structures, and not one fit.")
    rows = np.arange(len(labels := saved["data"]["labels"]))
    columns = (np.isin(rows, own) for own in saved["members"])
    return pd.DataFrame(dict(zip(saved["names"], columns, strict=True)), labels)


def _from_table(table: Table, spell: Speller) -> pd.DataFrame:
    cells = as_frame(table, spell).T
    values = cells.map(lambda cell: WORDS.get(cell.casefold(), to_number(cell)))
    if not (values == 0).any(axis=None):  # only members are ticked
        values = values.mask(cells == "", 0)
    return values.astype(object).where(values.isin([0, 1]), cells)  # for the error to quote


def _entries(row: Sequence[str], spell: Speller) -> list[str]:
    """A cell may hold a whole list."""
    parts = (
        part.strip()
        for cell in row
        for part in ([cell] if spell.knows(cell) else re.split("[;,]", cell))
    )
    return [spell(part) for part in parts if part]


def _line(row: Sequence[str], spell: Speller) -> tuple[str | None, list[str]]:
    first, *rest = filter(None, row)
    name, colon, member = first.partition(":")
    if colon and not spell.knows(first):
        return name.strip(), _entries([member, *rest], spell)
    return None, [spell(first), *_entries(rest, spell)] if rest else _entries([first], spell)


def _from_lists(table: Table, spell: Speller) -> dict[str, list[str]]:
    """A line or a column for each feature, or a line for each feature and item."""
    is_item = np.vectorize(lambda cell: any(map(spell.knows, _entries([cell], spell))))(table.cells)
    has_header = len(is_item) > 1 and is_item.any() and not is_item[0].any()
    if has_header and all(table.cells[0]) and is_item[1:].any(axis=0).all():
        columns = (_entries(column, spell) for column in table.cells[1:].T)
        return dict(zip(as_labels(table.cells[0], "feature"), columns, strict=True))
    is_item_first = is_item.shape[1] == 2 and is_item[:, 0].any() and not is_item[:, 1].any()
    lines = [_line(row, spell) for row in table.cells[:, :: -1 if is_item_first else 1]]
    if has_header and lines[0][0] is None and not any(map(spell.knows, lines[0][1])):
        del lines[0]
    is_unnamed = all(name is None and not spell.knows(own[0]) for name, own in lines)
    groups: dict[str, list[str]] = defaultdict(list)
    if spell.labels and len(lines) > 1 and is_unnamed:  # so each line starts with its name
        for _, (name, *members) in lines:
            groups[name] += members
        return groups
    names = as_labels([own or f"F{at}" for at, (own, _) in enumerate(lines, start=1)], "feature")
    for given, members in lines if spell.labels else ():
        if given is None and not spell.knows(members[0]):
            positions(members[:1], spell.labels, "A line, which has no colon after a name,")
    return {name: members for name, (_, members) in zip(names, lines, strict=True)}
