"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError
from bayesclust.reading.containers.marks import xlsx_marks
from bayesclust.reading.containers.opening import check_archive
from bayesclust.reading.containers.parts import read_parts
from bayesclust.reading.containers.spreadsheet import Row, are_same, parse_sheet
from bayesclust.reading.options import Options
from bayesclust.reading.table import check_shape

SAVE_AGAIN = "Open it in a spreadsheet program and save it as a plain Excel workbook, or as CSV."
# openpyxl's streaming reader reports none of these, so they are sought in the XML.
STRICT = re.compile(rb"""xmlns(:\w+)?=["']http://purl\.oclc\.org/ooxml/spreadsheetml""")
NEVER_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def read_workbook(path: Path, options: Options) -> Parsed:
    """Read the named sheet, or the only visible one that holds similarity data."""
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    with warnings.catch_warnings(action="ignore", category=UserWarning), ExitStack() as opened:
        with _naming_the_damage():
            archive = opened.enter_context(zipfile.ZipFile(path))
            calculated = not NEVER_CALCULATED.search(_checked_settings(archive))
            file = opened.enter_context(path.open("rb"))  # so that its suffix does not matter
            values, formulas = (
                opened.enter_context(closing(load_workbook(file, read_only=True, data_only=only)))
                for only in (True, False)
            )

        def read_sheet(name: str, own: Options) -> Parsed:
            uncomputed: list[str] = []

            def parse_with(stand_in: str) -> Parsed:
                with _naming_the_damage():
                    rows = _rows(values[name], formulas[name], calculated, stand_in, uncomputed)
                    cells = _within_limits(rows)
                    xml = archive.read(values[name]._worksheet_path)
                    merged = [range_boundaries(area.decode()) for area in MERGED.findall(xml)]
                return parse_sheet(cells, merged, xlsx_marks(xml), own)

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
        return read_parts(visible, "sheet", options.sheet, read_sheet, options)


def _agree(one: Parsed, other: Parsed) -> bool:
    """Never for sortings, where two stand-ins may both make a pile of their own."""
    return are_same(one, other) and one.responses.kind != "sortings"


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


def _within_limits(rows: Iterator[Row]) -> list[Row]:
    """Stop at the first row that passes the limit, before the rest are read."""
    kept, n_filled, width = [], 0, 0
    for number, cells in rows:
        kept.append((number, cells if any(cells) else []))
        n_filled += any(cells)
        width = max(width, len(kept[-1][1]))
        check_shape((n_filled, width), could_be_square=False)
    return kept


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
