"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bayesclust.data.arrays import Parsed
from bayesclust.errors import InputError, Notice
from bayesclust.io.readers.containers.opening import check_archive
from bayesclust.io.readers.containers.parts import read_parts
from bayesclust.io.readers.containers.sheet import Row, sheet_table
from bayesclust.io.readers.options import Options
from bayesclust.io.readers.recognition import parse_table
from bayesclust.io.readers.table import Table

SAVE_AGAIN = "Open it in a spreadsheet program and save it as a plain Excel workbook, or as CSV."
# openpyxl's streaming reader reports none of these, so they are sought in the XML.
STRICT = re.compile(rb"""xmlns(:\w+)?=["']http://purl\.oclc\.org/ooxml/spreadsheetml""")
NEVER_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
HIDDEN = re.compile(rb"""[<:](row|col)\s[^>]*hidden=["'](1|true)""")


def read_workbook(path: Path, options: Options) -> Parsed:
    """Read the named sheet, or the only visible one that holds similarity data."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore", category=UserWarning), ExitStack() as opened:
        with _naming_the_damage():
            archive = opened.enter_context(zipfile.ZipFile(path))
            calculated = not NEVER_CALCULATED.search(_checked_settings(archive))
            values, formulas = (
                opened.enter_context(closing(load_workbook(path, read_only=True, data_only=only)))
                for only in (True, False)
            )

        def parse_sheet(name: str, own: Options) -> Parsed:
            uncomputed: list[str] = []

            def parse_with(stand_in: str) -> Parsed:
                with _naming_the_damage():
                    rows = _rows(values[name], formulas[name], calculated, stand_in, uncomputed)
                    table = _table(rows, archive.read(values[name]._worksheet_path))
                return parse_table(table, own)

            try:
                parsed = parse_with("0")
                if not uncomputed or _agree(parsed, parse_with("1")):  # they play no part
                    return parsed
            except InputError:
                if not uncomputed:
                    raise
            raise InputError(
                f"Cell {uncomputed[0]} holds a formula whose result was never computed. Open the "
                "workbook, recalculate it all (Ctrl+Alt+F9, or Recalculate Hard), and save it."
            )

        visible = {own.title: own.sheet_state == "visible" for own in values.worksheets}
        return read_parts(visible, "sheet", options.sheet, parse_sheet, options)


def _agree(one: Parsed, other: Parsed) -> bool:
    """Never for sortings, where two stand-ins may both make a pile of their own."""
    first, second = one.observations, other.observations
    same_names = (first.labels, first.participants) == (second.labels, second.participants)
    same_values = np.array_equal(first.raw_values(), second.raw_values(), equal_nan=True)
    return same_names and same_values and first.kind != "sortings"


@contextmanager
def _naming_the_damage() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, PermissionError, IsADirectoryError):
        raise
    except zipfile.BadZipFile:
        raise InputError("It is not an .xlsx workbook, is damaged, or has a password.") from None
    except Exception as error:  # openpyxl raises whatever an odd part happens to cause
        raise InputError(
            f"Its styles or another part are odd or damaged ({str(error)[:60]!r}). {SAVE_AGAIN}"
        ) from None


def _checked_settings(archive: zipfile.ZipFile) -> bytes:
    check_archive(archive)
    parts = [name for name in archive.namelist() if re.search(r"workbook\d*\.xml$", name)]
    if not parts:
        raise zipfile.BadZipFile
    if STRICT.search(settings := archive.read(parts[0])):
        raise InputError(f"It is a Strict Open XML spreadsheet, which is not read. {SAVE_AGAIN}")
    return settings


def _table(rows: Iterator[Row], xml: bytes) -> Table:
    from openpyxl.utils import range_boundaries

    merged = [range_boundaries(cells.decode()) for cells in MERGED.findall(xml)]
    table = sheet_table(rows, merged)
    if b"hidden=" in xml and HIDDEN.search(xml):
        text = "The sheet has hidden rows or columns. They were read like the others."
        return table.noting(Notice("hidden-cells", text))
    return table


def _rows(
    values: Any, formulas: Any, calculated: bool, stand_in: str, uncomputed: list[str]
) -> Iterator[Row]:
    """A formula without a result gives `stand_in`, and its place is added to `uncomputed`."""

    def text(result: Any, cell: Any) -> str:
        if cell.data_type != "f" or _is_computed(result, calculated):
            return _text(result.value, cell)
        uncomputed.append(cell.coordinate)
        return stand_in

    # Some programs record a wrong size, which would cut the sheet short.
    values.reset_dimensions()
    formulas.reset_dimensions()
    for number, (stored, typed) in enumerate(zip(values.rows, formulas.rows, strict=True), start=1):
        yield number, [*map(text, stored, typed)]


def _is_computed(result: Any, calculated: bool) -> bool:
    """Programs that cannot calculate store nothing or 0, and ask Excel to do it on opening."""
    if result.value is None:
        return result.data_type == "str"  # the result is ""
    return calculated or result.value != 0


def _text(value: Any, cell: Any) -> str:
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):  # a label such as 007
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)
