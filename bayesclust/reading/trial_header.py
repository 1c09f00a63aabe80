"""Where a table of trials has its header, if it has one."""

from collections.abc import Mapping

import numpy as np

from bayesclust.errors import InputError, Remark
from bayesclust.reading.columns import LongTable, plays, squeezed
from bayesclust.reading.table import NUMBER, TOP, Table

WIDEST = 200  # columns


def named_row(table: Table, given: Mapping[str, str]) -> int | None:
    """The first row with a role's name that is no item, as it would be if it recurred below."""
    wanted = {squeezed(name) for name in given.values() if not name.isdecimal()} - {""}
    for at, row in enumerate(table.cells[:TOP]):
        for column, cell in enumerate(row if (row != "").sum() >= 3 else ()):
            is_name = any(plays(role, cell) for role in ("anchor", "odd", "chosen"))
            if is_name or squeezed(cell) in wanted:
                again = table.cells[table.cells[:, column] == cell]
                if (again == row).all():
                    return at
    return None


def _is_trial(table: Table, given: Mapping[str, str]) -> bool:
    """Whether the first row is one: by its numbers, or by its items' coming again."""
    row, below = table.cells[0], table.cells[(table.cells != table.cells[0]).any(axis=1)]
    if any(name.isdecimal() for name in given.values()) or all(map(NUMBER.fullmatch, row)):
        return True
    in_column = sum(cell in own for cell, own in zip(row, below.T, strict=True) if cell)
    return in_column > 1 or len({*row} & {*below.flat} - {""}) > 2


def with_header(table: Table, given: Mapping[str, str]) -> LongTable:
    """Columns without names go by their numbers."""
    if not 3 <= table.cells.shape[1] <= WIDEST or table.filled().max() < 3:
        raise InputError(f"Trials need a row each, with 3 to {WIDEST} columns.")
    if (start := named_row(table, given)) is None:
        rest = table.below(start := int(np.argmax(table.filled() >= 3)))
        if _is_trial(rest, given):
            numbers = [*map(str, range(rest.cells.shape[1] + 1))]
            if list(rest.cells[0]) == numbers[:-1]:
                text = f"Row {rest.rows[0]} was read as a trial. If it is a header, remove it."
                rest = rest.noting(Remark("labels-guessed", text))
            return LongTable(numbers[1:], rest)
    long = LongTable(*table.split_header(start)).without_more_headers()
    long.body.check_fits_under(long.header)
    return long
