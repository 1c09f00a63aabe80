"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np

from bayesclust.data.arrays import Parsed
from bayesclust.data.labels import MAX_BYTES
from bayesclust.data.readers.table import Table
from bayesclust.errors import InputError, listed


def read_workbook(path: Path, sheet: str | None, parse: Callable[[Table], Parsed]) -> Parsed:
    """Read the named sheet, or the only one that holds similarity data."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"It unpacks to over {MAX_BYTES // 10**6} MB, which is the limit.")
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),  # about styles
            closing(load_workbook(path, read_only=True, data_only=True)) as values,
            closing(load_workbook(path, read_only=True)) as formulas,
        ):
            names = [worksheet.title for worksheet in values.worksheets]
            return _choose(names, sheet, lambda name: parse(_table(values[name], formulas[name])))
    except (zipfile.BadZipFile, KeyError, ParseError):
        raise InputError("It is not an .xlsx workbook, or it is damaged.") from None


def _choose(names: list[str], sheet: str | None, parse: Callable[[str], Parsed]) -> Parsed:
    wanted = [name for name in names if sheet is None or name.casefold() == str(sheet).casefold()]
    if not wanted:
        raise InputError(f"It has no sheet {sheet!r}. Its sheets are {listed(names, 20)}.")
    readable, failures = {}, {}
    for name in wanted:
        try:
            readable[name] = parse(name)
        except InputError as error:
            failures[name] = f"Sheet {name!r}: {error}"
    if not readable:
        raise InputError(" ".join(list(failures.values())[:3]))
    if len(readable) > 1:
        raise InputError(
            f"Several sheets hold similarity data: {listed(readable, 20)}. Choose one with sheet= "
            "(--sheet)."
        )
    [(name, parsed)] = readable.items()
    if failures:
        notice = (
            f"Sheet {name!r} was read, as {listed(failures)} could not be. To choose a sheet, pass "
            "sheet= (--sheet)."
        )
        parsed = replace(parsed, notices=(*parsed.notices, notice))
    return parsed


def _table(values: Any, formulas: Any) -> Table:
    """A sheet's cells cannot slip sideways, so no row is short."""
    table = Table.from_rows(_rows(values, formulas))
    return replace(table, lengths=np.full_like(table.lengths, table.cells.shape[1]))


def _rows(values: Any, formulas: Any) -> Iterator[tuple[int, list[str]]]:
    # Some programs record a wrong size, which would cut the sheet short.
    values.reset_dimensions()
    formulas.reset_dimensions()
    for number, (row, typed) in enumerate(zip(values.values, formulas.rows, strict=True), start=1):
        for value, cell in zip(row, typed, strict=True):
            if value is None and cell.data_type == "f" and '""' not in str(cell.value):
                raise InputError(
                    f"Cell {cell.coordinate} holds a formula with no stored result. Open the "
                    "workbook in a spreadsheet program and save it again."
                )
        yield number, [*map(_text, row, typed)]


def _text(value: Any, cell: Any) -> str:
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):  # a label such as 007
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)
