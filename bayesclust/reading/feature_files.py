"""A user's own features, from a file. The items' labels show which way it is laid out."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesclust.data.labels import as_labels, positions
from bayesclust.errors import InputError, listed
from bayesclust.reading.labelled_tables import Speller, as_frame, read_table
from bayesclust.reading.read import PathLike, about_file, check_file_size
from bayesclust.reading.table import Table
from bayesclust.reading.words import is_index, is_missing, to_number

MEMBER_WORDS = ["1", "true", "yes", "y", "x", "✓", "✔"]
NON_MEMBER_WORDS = ["0", "false", "no", "n"]
MEMBERSHIPS = dict.fromkeys(MEMBER_WORDS, 1.0) | dict.fromkeys(NON_MEMBER_WORDS, 0.0)
HEADER = re.compile(
    r"(?i)(feature|name|categor|class|group|cluster|propert|attribute|"
    r"item|member|label|stimul|concept|word|term|object|exemplar)[\w ]*"
)
NEAR = 0.8  # in spelling, where 1 is the same
MOSTLY = 0.8  # of the cells, so that a stray one gets an error of its own

Lists = dict[str, list[str]]  # each feature's items, by its name


class Line(NamedTuple):
    name: str | None  # what stands before a colon
    entries: list[str]


def read_features(
    path: PathLike, labels: Sequence[str] | None, encoding: str | None = None
) -> object:
    """Read a saved fit, a table of 0 and 1, or lists of labels, for `as_features` to check."""
    file = Path(path).expanduser()
    spell = Speller(labels)
    if file.suffix.lower() == ".json":
        return _from_json(file, spell)
    with about_file(path):
        table = read_table(file, encoding, is_lists=True)
        untitled = _below_any_title(table, spell)
        if _is_table(untitled, spell):
            return _from_table(untitled, spell)
        return _from_lists(table, spell)


def _from_json(file: Path, spell: Speller) -> object:
    with about_file(file):
        check_file_size(file)
        try:
            content = json.loads(file.read_bytes())
        except (ValueError, RecursionError):
            raise InputError("It is not valid JSON.") from None
    if not isinstance(content, dict):
        return content
    if isinstance(content.get("format"), str):
        with about_file(file):
            return _from_saved_fit(content.get("fit"))
    for name, members in content.items():
        if isinstance(members, list):
            content[name] = [spell(str(member)) for member in members]
    return content


def _from_saved_fit(saved: Any) -> pd.DataFrame:
    """These keys are the same in every version of the format."""
    try:
        labels = saved["data"]["labels"]
        features = zip(saved["names"], saved["members"], strict=True)
        columns = {name: np.isin(np.arange(len(labels)), rows) for name, rows in features}
    except (KeyError, TypeError, ValueError):
        raise InputError("It is a saved file, but not one fit with its features.") from None
    return pd.DataFrame(columns, labels)


def _below_any_title(table: Table, spell: Speller) -> Table:
    """If the last rows are one for each item, the header is just above, and the rest is title."""
    first_item = len(table) - len(spell.labels)
    if first_item < 1 or not spell.labels:
        return table
    if {*map(spell, table.cells[first_item:, 0])} != {*spell.labels}:
        return table
    corner, *names = table.cells[first_item - 1]
    holds_memberships = all(is_missing(name) or name.casefold() in MEMBERSHIPS for name in names)
    if corner and holds_memberships:  # so it is an unknown item, and no header
        return table
    return table.below(first_item - 1)


def _is_table(table: Table, spell: Speller) -> bool:
    # Items may be called 0 and 1, or x and y, and lists of those look like a table's cells.
    if any(spell.knows(word) for word in MEMBERSHIPS) and _is_lists_of_items(table, spell):
        return False
    body = [cell for cell in table.cells[1:, 1:].flat if not is_missing(cell)]
    if not body:
        return False
    return bool(np.mean([_is_value(cell, spell) for cell in body]) >= MOSTLY)


def _is_lists_of_items(table: Table, spell: Speller) -> bool:
    for row in table.cells[:]:
        line = _parse_line(row, spell)
        if line.name and line.entries and all(spell.knows(entry) for entry in line.entries):
            return True
    # A table has every item along one of its edges.
    items = set(spell.labels)
    first_row = {spell(cell) for cell in table.cells[0] if cell}
    first_column = {spell(cell) for cell in table.cells[1:, 0] if cell}
    return first_row < items and first_column < items


def _is_value(cell: str, spell: Speller) -> bool:
    if cell.casefold() in MEMBERSHIPS:
        return True
    return not np.isnan(to_number(cell)) and not spell.knows(cell)


def _from_table(table: Table, spell: Speller) -> pd.DataFrame:
    cells = as_frame(table, spell, rows_first=True).T
    values = cells.map(lambda cell: MEMBERSHIPS.get(cell.casefold(), to_number(cell)))
    if not (values == 0).any(axis=None):  # only members are ticked
        values = values.mask(cells.map(is_missing), 0)
    return values.astype(object).where(values.isin([0, 1]), cells)  # for the error to quote


def _entries(cells: Sequence[str], spell: Speller) -> list[str]:
    """The words in these cells, each of which may hold a whole list."""
    entries = []
    for cell in cells:
        parts = [cell] if spell.knows(cell) else re.split("[;,]", cell)
        entries += [spell(part.strip()) for part in parts if part.strip()]
    return entries


def _parse_line(row: Sequence[str], spell: Speller) -> Line:
    first, *rest = [cell for cell in row if cell]
    name, colon, member = first.partition(":")
    if colon and not spell.knows(first):
        return Line(name.strip(), _entries([member, *rest], spell))
    if rest:  # the first cell may be a name, and is not split at its commas
        return Line(None, [spell(first), *_entries(rest, spell)])
    return Line(None, _entries([first], spell))


def _without_numbering(cells: np.ndarray) -> np.ndarray:
    """pandas numbers the rows or the columns, and leaves the corner blank."""
    if cells[0, 0] or min(cells.shape) < 2:
        return cells
    first_row = 1 if is_index(cells[0, 1:]) else 0
    first_column = 1 if is_index(cells[1:, 0]) else 0
    return cells[first_row:, first_column:]


def _from_lists(table: Table, spell: Speller) -> Lists:
    """A line or a column for each feature, or a line for each feature and item."""

    def names_an_item(cell: str) -> bool:
        return any(spell.knows(entry) for entry in _entries([cell], spell))

    cells = _without_numbering(table.cells[:])
    is_item = np.vectorize(names_an_item)(cells)
    if len(cells) > 1 and not is_item[0].any():
        if all(cells[0]) and is_item[1:].any(axis=0).all():
            return _from_columns(cells, spell)
        if all(HEADER.fullmatch(cell) for cell in cells[0] if cell):
            cells = cells[1:]
    is_item_first = is_item.shape[1] == 2 and is_item[:, 0].any() and not is_item[:, 1].any()
    if is_item_first:
        cells = cells[:, ::-1]
    return _from_lines([_parse_line(row, spell) for row in cells], spell)


def _from_columns(cells: np.ndarray, spell: Speller) -> Lists:
    header = cells[0]
    like_items = [name for name in header if get_close_matches(name, spell.labels, cutoff=NEAR)]
    if like_items:
        raise InputError(
            f"In the first row, {listed(like_items)} may name a feature or be a misspelt item. "
            "Mend it, or give each feature a line, as in name: a, b."
        )
    columns = [_entries(column, spell) for column in cells[1:].T]
    return dict(zip(as_labels(header, "feature"), columns, strict=True))


def _from_lines(lines: list[Line], spell: Speller) -> Lists:
    unnamed = [line for line in lines if line.name is None]
    if unnamed and not spell.labels:
        raise InputError(
            "It is unclear which words are items. Write each line as name: a, b, or give labels "
            "(--labels)."
        )
    start_with_names = len(lines) > 1 and all(
        line.name is None and not spell.knows(line.entries[0]) for line in lines
    )
    if start_with_names:
        features: Lists = defaultdict(list)  # a feature may have a line for each of its items
        for line in lines:
            name, *members = line.entries
            features[name] += members
        return features
    given_names = [line.name or f"F{number}" for number, line in enumerate(lines, start=1)]
    names = as_labels(given_names, "feature")
    for line in unnamed:  # refuse a first word that is no item, since it may be meant as a name
        positions(line.entries[:1], spell.labels, "A line, which has no colon after a name,")
    return {name: line.entries for name, line in zip(names, lines, strict=True)}
