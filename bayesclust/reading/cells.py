"""What cells hold besides plain numbers: answers in words, percentages, lists and JSON."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.errors import InputError
from bayesclust.pasting import to_paste
from bayesclust.reading.listing import Listing
from bayesclust.reading.roles import several_columns, words_of
from bayesclust.reading.table import Table, check_shape
from bayesclust.reading.words import (
    NUMBER,
    Words,
    as_text,
    distinct,
    is_text,
    spelling_key,
    to_number,
)

ONE_FIELD = re.compile(r'\{\s*"[^"]*"\s*:\s*"?([^"{}]*?)"?\s*\}|\[\s*([^][,]*?)\s*\]')
_POINT = r"([-+−]?\d+(?:[.,]\d+)?)"
# "5 - very alike", "5 (very alike)", "Very alike (5)" and "Very alike = 5"
LABELLED_POINT = re.compile(
    rf"{_POINT}(?:\s*[-–—=:.()]\s*|\s+)\(?[^\W\d]\D*|[^\W\d]\D*(?:\(|\s[-–—]\s|[=:]\s*|\n){_POINT}\)?"
)
NO_POINT = re.compile(r"know|unsure|not sure|applicable|answer|prefer|skip|missing|n/a", re.I)
MOST_WORDS = 15  # any more are free text, and no scale


def _percentage(cell: str) -> str:
    number = cell.removesuffix("%").strip()
    return number if NUMBER.fullmatch(number) else cell


def decoder(recode: Mapping[str, str]) -> Callable[[str], str]:
    """A function from an answer to its number, as text. What it cannot read stays as it is."""
    numbers = {spelling_key(answer): number for answer, number in recode.items()}

    def decode(cell: str) -> str:
        if field := ONE_FIELD.fullmatch(cell):
            cell = field[1] or field[2] or ""
        if spelling_key(cell) not in numbers:
            point = LABELLED_POINT.fullmatch(cell)
            is_point = point and not NO_POINT.search(cell)
            cell = point[1] or point[2] if point and is_point else _percentage(cell)
        return numbers.get(spelling_key(cell), cell) if numbers else cell

    return decode


def _check_percentages(texts: Iterable[str]) -> None:
    texts = list(texts)
    shares = [cell for cell in texts if cell.endswith("%") and _percentage(cell) != cell]
    plain = [cell for cell in texts if shares and re.fullmatch(r"0?[.,]\d*[1-9]\d*", cell)]
    if plain:
        raise InputError(
            f"The values mix percentages ({shares[0]!r}) and fractions ({plain[0]!r}). Use one."
        )


def answers(
    body: Table, columns: int | list[int], recode: Mapping[str, str]
) -> tuple[np.ndarray, np.ndarray]:
    """Like `Table.numbers`, for columns that are known to hold answers."""
    values, bad = body.numbers(columns)
    if not bad.any():
        return recoded(values, recode), bad
    used = distinct(body.codes[:, columns])
    texts = body.words.spell(used)
    _check_percentages(texts)
    words, codes = Words.of(map(decoder(recode), texts))
    decoded = codes[np.searchsorted(used, body.codes[:, columns])]
    return replace(body, codes=decoded, words=words).numbers(Ellipsis)


def with_plain_numbers(table: Table, recode: Mapping[str, str]) -> Table:
    """For a matrix, whose labels are found by their not being numbers."""
    words = {spelling_key(answer): own for answer, own in recode.items() if is_text(answer)}
    has_percentages = table.words.satisfy(lambda cell: cell.endswith("%"))[table.codes[-3:, 1:]]
    if not words and not has_percentages.any():
        return table
    _check_percentages(table.words.spell(distinct(table.codes)))
    return table.respelt(lambda cell: words.get(spelling_key(cell)) or _percentage(cell))


def corrected(table: Table, corrections: Mapping[str, str]) -> Table:
    """Replace mistyped labels, where they fill a cell or are an entry of a list in one."""
    if not corrections:
        return table
    slips = "|".join(map(re.escape, corrections))
    entry = re.compile(rf"(^|[,;|:\n]\s*)({slips})(?=\s*(?:$|[,;|\n]))")
    return table.respelt(lambda cell: entry.sub(lambda at: at[1] + corrections[at[2]], cell))


def _parsed(cell: str) -> list | None:
    """A list as JSON or Python writes it, or None."""
    if not cell.startswith("["):
        return None
    for text in cell, cell.replace("'", '"'):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            continue
    return None


def _list_columns(listing: Listing) -> list[int]:
    is_list = listing.body.words.satisfy(lambda cell: cell.startswith("["))
    if not is_list.any():
        return []
    return np.flatnonzero(is_list[listing.body.codes].any(axis=0)).tolist()


def with_lists_opened(listing: Listing, size: int) -> Listing:
    """A column whose lists each have so many entries becomes that many columns."""
    for at in reversed(_list_columns(listing)):
        lists = [_parsed(text) for text in listing.column(at).texts]
        found = [entries for entries in lists if entries]
        if found and all(len(entries) == size for entries in found):
            # A log's other rows hold instructions and the like there, and name no item.
            parts = [[*map(as_text, entries or [""] * size)] for entries in lists]
            names = [f"{listing.header[at]} {place + 1}" for place in range(size)]
            listing = listing.with_parts(at, names, np.array(parts, dtype=object))
    return listing


def with_records_opened(listing: Listing) -> Listing:
    """A list of objects becomes a row for each, as for jsPsych's positions after a free sort."""
    records = {}
    for at in _list_columns(listing):
        lists = [_parsed(text) or [] for text in listing.column(at).texts]
        if any(lists) and all(isinstance(entry, dict) for own in lists for entry in own):
            records[at] = lists
    if not records:
        return listing
    final = [at for at in records if "final" in words_of(listing.header[at])] or list(records)
    if len(final) > 1:
        raise several_columns("positions", [listing.header[at] for at in final], "item")
    at = final[0]
    each_row = [records[at][place] for place in listing.column(at).places]
    sizes = [len(entries) for entries in each_row]
    check_shape((sum(sizes), listing.body.width), could_be_square=False)
    fields = pd.DataFrame([entry for entries in each_row for entry in entries], dtype=object)
    rows = listing.keeping(np.repeat(np.arange(len(listing)), sizes)).without_column(at)
    body, codes = rows.body.encode(fields.map(as_text).to_numpy(object))
    header = [*rows.header, *map(str, fields.columns)]
    lengths = np.full(len(body), len(header))
    body = replace(body, codes=np.hstack([body.codes, codes]), lengths=lengths)
    return Listing(header, body, (header,))


def recoded(values: np.ndarray, recode: Mapping[str, str]) -> np.ndarray:
    """For values that are numbers already."""
    result = values
    for old, new in recode.items():
        if NUMBER.fullmatch(old):
            result = np.where(values == to_number(old), to_number(new), result)
    return result


def how_to_recode(unread: np.ndarray, **also: str) -> str:
    words = list({spelling_key(cell): cell for cell in pd.unique(unread)}.values())
    if not 0 < len(words) <= MOST_WORDS or max(map(len, words)) > 60:
        return ""
    choice = to_paste(**also, recode=dict.fromkeys(words, ...))
    return f" Give each answer a number, or None (NA) for no answer: {choice}."
