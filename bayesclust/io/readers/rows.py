"""Which rows count: those that the user chose, and no practice trials or summaries."""

import re
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pandas as pd

from bayesclust.errors import InputError, Notice, listed
from bayesclust.io.readers.columns import (
    LongTable,
    is_summary,
    locate,
    squeezed,
    words_of,
)
from bayesclust.io.readers.options import Options, to_paste
from bayesclust.io.readers.table import Table, is_missing, spelling_key

PRACTICE = re.compile(
    r".*(practi[cs]e|preview|warmup).*|"
    r"(prac|training|demo|example|tutorial|catch|attention(check)?)(trials?|block|phase|round)?\d*"
)
NO = frozenset(["0", "00", "false", "no", "n", "f"])
MOST_KINDS = 12  # a column with more values is no way to choose rows


class NoRows(InputError):
    """None of a table's rows is wanted."""


def rows_where(table: Table, options: Options) -> Table:
    for name, wanted in options.where.items():
        header, column = locate(table, name)
        codes, distinct = pd.factorize(table.cells[header + 1 :, column])
        keys = [*map(spelling_key, distinct)]
        absent = [value for value in wanted if spelling_key(value) not in keys]
        if len(absent) == len(wanted) or (absent and not options.is_part):
            only = listed(filter(None, distinct), 10)
            raise NoRows(f"Column {name!r} has no {listed(absent or [''])}, only {only}.")
        is_wanted = np.isin(keys, [*map(spelling_key, wanted)])[codes]
        table = table.keeping(np.append(np.ones(header + 1, dtype=bool), is_wanted))
    return table


def _kinds(long: LongTable, taken: Collection[int | None]) -> Iterator[tuple[str, np.ndarray]]:
    """The other columns that sort the rows into a few kinds."""
    for at, (name, cells) in enumerate(zip(long.header, long.body.cells.T, strict=True)):
        if name and at not in taken and 1 < len(set(cells)) <= MOST_KINDS:
            yield name, cells


def how_to_keep(name: str, values: Iterable[str]) -> str:
    wanted = list(dict.fromkeys(values))
    return to_paste(where={name: wanted[0] if len(wanted) == 1 else wanted})


def how_to_avoid(long: LongTable, unwanted: np.ndarray, taken: Collection[int | None]) -> str:
    """Name a column that sets these rows apart, if there is one."""
    for name, cells in _kinds(long, taken):
        if not unwanted.all() and not set(cells[unwanted]) & set(cells[~unwanted]):
            return f" If such rows are no trials, pass {how_to_keep(name, cells[~unwanted])}."
    return ""


def how_to_part(long: LongTable, keys: list[np.ndarray], taken: Collection[int | None]) -> str:
    """Name a column that tells apart the rows whose keys are alike, if there is one."""
    for name, cells in _kinds(long, taken):
        if not pd.MultiIndex.from_arrays([*keys, cells]).has_duplicates:
            return (
                f" If column {name!r} tells them apart, keep one of {listed(pd.unique(cells))}, as "
                f"in {how_to_keep(name, pd.unique(cells)[-1:])}."
            )
    return ""


def refuse_practice(
    long: LongTable, rater: np.ndarray | None, taken: Collection[int | None], options: Options
) -> None:
    """A column by which the user chose rows is settled. One that varies only between people is a
    condition, unless there is no `rater` because each row is a person.
    """
    settled = {*map(squeezed, options.where)}
    for name, cells in _kinds(long, taken):
        codes, values = pd.factorize(cells)
        marks = [bool(PRACTICE.fullmatch(squeezed(value))) for value in values]
        if len(values) == 2 and any(map(PRACTICE.fullmatch, words_of(name))):
            marks = [not is_missing(value) and squeezed(value) not in NO for value in values]
        is_practice = np.array(marks)[codes]
        if squeezed(name) in settled or all(marks) or not any(marks):
            continue
        if rater is None or np.isin(rater[is_practice], rater[~is_practice]).any():
            raise InputError(
                f"Column {name!r} marks row {long.body.rows[is_practice.argmax()]} as "
                f"{cells[is_practice.argmax()]!r}, so it may be no real trial. Leave such rows out "
                f"with {how_to_keep(name, cells[~is_practice])}, or keep them with "
                f"{how_to_keep(name, values)}."
            )


def without_summaries(long: LongTable, names: int) -> LongTable:
    """Drop the last rows if this column calls them a mean or the like, and not a participant."""
    cells, end = long.body.cells[:, names], len(long.body.cells)
    while end > 1 and is_summary(cells[end - 1]) and len(cells[end - 1]) > 2:
        end -= 1
    if end == len(cells) or set(cells[end:]) & set(cells[:end]):
        return long
    body = long.body.keeping(slice(end))
    return LongTable(long.header, body.noting(skipped_summaries(cells[end:])))


def skipped_summaries(names: Iterable[str]) -> Notice:
    text = f"{listed(dict.fromkeys(names))} was skipped, as a summary of the other values."
    return Notice("summary-skipped", text)


def merged_conditions(
    long: LongTable, keys: list[np.ndarray], taken: Collection[int | None]
) -> tuple[Notice, ...]:
    advice = how_to_part(long, keys, taken)
    text = f"A participant's rows for the same pair were averaged.{advice}"
    return (Notice("conditions-merged", text),) if advice else ()
