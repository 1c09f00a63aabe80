"""A user's own features, from a file. The items' labels show which way it is laid out."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.labels import as_labels, positions
from bayesclust.errors import InputError, listed
from bayesclust.reading.labelled_tables import Speller, as_frame, read_table
from bayesclust.reading.read import PathLike, about_file, check_file_size
from bayesclust.reading.table import Table, is_index, is_missing, to_number
from bayesclust.storage.document import read_document

WORDS = dict.fromkeys(["1", "true", "yes", "y", "x", "✓", "✔"], 1.0)
WORDS |= dict.fromkeys(["0", "false", "no", "n"], 0.0)
HEADER = re.compile(
    r"(?i)(feature|name|categor|class|group|cluster|propert|attribute|"
    r"item|member|label|stimul|concept|word|term|object|exemplar)[\w ]*"
)
NEAR = 0.8  # in spelling, where 1 is the same
MOSTLY = 0.8  # of the cells, so that a stray one gets an error of its own


def read_features(path: PathLike, labels: Sequence[str] | None, encoding: str | None = None) -> Any:
    """Read a saved fit, a table of 0 and 1, or lists of labels, as a DataFrame or a dict."""
    if (file := Path(path).expanduser()).suffix.lower() == ".json":
        return _from_json(file, Speller(labels))
    with about_file(path):
        table, spell = read_table(file, encoding, is_lists=True), Speller(labels)
        if _is_table(rows := _from_its_header(table, spell), spell):
            return _from_table(rows, spell)
        return _from_lists(table, spell)


def _from_its_header(table: Table, spell: Speller) -> Table:
    """If the last rows are one for each item, the header is just above, and the rest is title."""
    start = len(table.cells) - len(spell.labels)
    if start < 1 or not spell.labels or {*map(spell, table.cells[start:, 0])} != {*spell.labels}:
        return table
    corner, *names = table.cells[start - 1]
    is_unknown_item = corner and all(is_missing(own) or own.casefold() in WORDS for own in names)
    return table if is_unknown_item else table.below(start - 1)


def _is_table(table: Table, spell: Speller) -> bool:
    if any(map(spell.knows, WORDS)):  # then lists hold those too
        lines = (_line(row, spell) for row in table.cells)
        if any(name and own and all(map(spell.knows, own)) for name, own in lines):
            return False
        edges = table.cells[0], table.cells[1:, 0]
        if all(set(map(spell, filter(None, edge))) < set(spell.labels) for edge in edges):
            return False
    body = [cell for cell in table.cells[1:, 1:].flat if not is_missing(cell)]
    is_value = [
        cell.casefold() in WORDS or not (np.isnan(to_number(cell)) or spell.knows(cell))
        for cell in body
    ]
    return bool(body and np.mean(is_value) >= MOSTLY)


def _from_json(file: Path, spell: Speller) -> Any:
    with about_file(file):
        check_file_size(file)
        try:
            content = json.loads(file.read_bytes())
        except (ValueError, RecursionError):
            raise InputError("It is not valid JSON.") from None
    if not isinstance(content, dict):
        return content
    if not isinstance(content.get("format"), str):
        lists = {name: own for name, own in content.items() if isinstance(own, list)}
        return content | {name: [spell(str(x)) for x in own] for name, own in lists.items()}
    if "structures" in (saved := read_document(file, dict)):
        raise InputError(f"{file} holds a posterior over structures, and not one fit.")
    rows = np.arange(len(labels := saved["data"]["labels"]))
    columns = (np.isin(rows, own) for own in saved["members"])
    return pd.DataFrame(dict(zip(saved["names"], columns, strict=True)), labels)


def _from_table(table: Table, spell: Speller) -> pd.DataFrame:
    cells = as_frame(table, spell, rows_first=True).T
    values = cells.map(lambda cell: WORDS.get(cell.casefold(), to_number(cell)))
    if not (values == 0).any(axis=None):  # only members are ticked
        values = values.mask(cells.map(is_missing), 0)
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


def _without_numbering(cells: np.ndarray) -> np.ndarray:
    """pandas numbers the rows or the columns, and leaves the corner blank."""
    if cells[0, 0] or min(cells.shape) < 2:
        return cells
    return cells[int(is_index(cells[0, 1:])) :, int(is_index(cells[1:, 0])) :]


def _from_columns(cells: np.ndarray, spell: Speller) -> dict[str, list[str]]:
    if near := [name for name in cells[0] if get_close_matches(name, spell.labels, cutoff=NEAR)]:
        raise InputError(
            f"In the first row, {listed(near)} may name a feature or be a misspelt item. Mend it, "
            "or give each feature a line, as in name: a, b."
        )
    columns = (_entries(column, spell) for column in cells[1:].T)
    return dict(zip(as_labels(cells[0], "feature"), columns, strict=True))


def _from_lists(table: Table, spell: Speller) -> dict[str, list[str]]:
    """A line or a column for each feature, or a line for each feature and item."""
    cells = _without_numbering(table.cells)
    is_item = np.vectorize(lambda cell: any(map(spell.knows, _entries([cell], spell))))(cells)
    if len(cells) > 1 and not is_item[0].any():
        if all(cells[0]) and is_item[1:].any(axis=0).all():
            return _from_columns(cells, spell)
        if all(HEADER.fullmatch(cell) for cell in cells[0] if cell):
            cells = cells[1:]
    is_item_first = is_item.shape[1] == 2 and is_item[:, 0].any() and not is_item[:, 1].any()
    lines = [_line(row, spell) for row in cells[:, :: -1 if is_item_first else 1]]
    if not spell.labels and any(name is None for name, _ in lines):
        raise InputError(
            "It is unclear which words are items. Write each line as name: a, b, or give labels "
            "(--labels)."
        )
    if len(lines) > 1 and all(name is None and not spell.knows(own[0]) for name, own in lines):
        groups: dict[str, list[str]] = defaultdict(list)
        for _, (name, *members) in lines:  # so each line starts with its name
            groups[name] += members
        return groups
    names = as_labels([own or f"F{at}" for at, (own, _) in enumerate(lines, start=1)], "feature")
    for given, members in lines:
        if given is None:
            positions(members[:1], spell.labels, "A line, which has no colon after a name,")
    return {name: members for name, (_, members) in zip(names, lines, strict=True)}
