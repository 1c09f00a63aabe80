"""Answers that are not plain numbers: words, labelled points of a scale, percentages and JSON."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesclust.errors import InputError
from bayesclust.pasting import to_paste
from bayesclust.reading.table import NUMBER, Table, is_text, spelling_key, to_number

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


def _mapped(cells: np.ndarray, change: Callable[[str], str]) -> np.ndarray:
    codes, distinct = pd.factorize(cells.ravel())
    shares = [cell for cell in distinct if cell.endswith("%") and change(cell) != cell]
    if shares and (plain := [x for x in distinct if re.fullmatch(r"0?[.,]\d*[1-9]\d*", x)]):
        raise InputError(
            f"The values mix percentages ({shares[0]!r}) and fractions ({plain[0]!r}). Use one."
        )
    return np.array([*map(change, distinct)], dtype=object)[codes].reshape(cells.shape)


def answers(
    body: Table, cells: np.ndarray, recode: Mapping[str, str]
) -> tuple[np.ndarray, np.ndarray]:
    """Like `Table.numbers`, for cells that are known to hold answers."""
    values, bad = body.numbers(cells)
    if not bad.any() and not recode:
        return values, bad
    return body.numbers(_mapped(cells, decoder(recode)))


def with_plain_numbers(table: Table, recode: Mapping[str, str]) -> Table:
    """For a matrix, whose labels are found by their not being numbers."""
    words = {spelling_key(answer): own for answer, own in recode.items() if is_text(answer)}
    if not words and not any(cell.endswith("%") for cell in table.cells[-3:, 1:].flat):
        return table
    cells = _mapped(table.cells, lambda x: words.get(spelling_key(x)) or _percentage(x))
    return replace(table, cells=cells)


def corrected(table: Table, corrections: Mapping[str, str]) -> Table:
    """Replace mistyped labels, where they fill a cell or are an entry of a list in one."""
    if not corrections:
        return table
    slips = "|".join(map(re.escape, corrections))
    entry = re.compile(rf"(^|[,;|:\n]\s*)({slips})(?=\s*(?:$|[,;|\n]))")
    codes, distinct = pd.factorize(table.cells.ravel())
    right = [entry.sub(lambda found: found[1] + corrections[found[2]], cell) for cell in distinct]
    return replace(table, cells=np.array(right, dtype=object)[codes].reshape(table.cells.shape))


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
