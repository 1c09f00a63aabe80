"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bayesclust.data.arrays import Parsed
from bayesclust.data.labels import MAX_BYTES
from bayesclust.errors import InputError, Notice, listed
from bayesclust.io.readers.table import Table

SAVE_AGAIN = "Open it in a spreadsheet program and save it as a plain Excel workbook, or as CSV."
# openpyxl's streaming reader reports none of these, so they are sought in the XML.
STRICT = re.compile(rb"""xmlns(:\w+)?=["']http://purl\.oclc\.org/ooxml/spreadsheetml""")
NEVER_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
HIDDEN = re.compile(rb"""[<:](row|col)\s[^>]*hidden=["'](1|true)""")

Range = tuple[int, int, int, int]  # left, top, right and bottom, counted from 1


def read_workbook(path: Path, sheet: str | None, parse: Callable[[Table], Parsed]) -> Parsed:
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

        def parse_sheet(name: str) -> Parsed:
            with _naming_the_damage():
                xml = archive.read(values[name]._worksheet_path)
                table = _table(_rows(values[name], formulas[name], calculated), xml)
            return parse(table)

        visible = {own.title: own.sheet_state == "visible" for own in values.worksheets}
        return _choose(visible, sheet, parse_sheet)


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
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise InputError(f"It unpacks to over {MAX_BYTES // 10**6} MB, which is the limit.")
    parts = [name for name in archive.namelist() if re.search(r"workbook\d*\.xml$", name)]
    if not parts:
        raise zipfile.BadZipFile
    if STRICT.search(settings := archive.read(parts[0])):
        raise InputError(f"It is a Strict Open XML spreadsheet, which is not read. {SAVE_AGAIN}")
    return settings


def _choose(visible: dict[str, bool], sheet: str | None, parse: Callable[[str], Parsed]) -> Parsed:
    if sheet is None:
        wanted = [name for name in visible if visible[name]]
    else:
        wanted = [name for name in visible if name.casefold() == str(sheet).casefold()]
        if not wanted:
            raise InputError(f"It has no sheet {sheet!r}. Its sheets are {listed(visible, 20)}.")
    readable, failures = {}, {}
    for name in wanted:
        try:
            readable[name] = parse(name)
        except InputError as error:
            failures[name] = f"Sheet {name!r}: {error}"
    if not readable:
        causes = list(failures.values())[:3]
        if sheet is None and (hidden := [name for name in visible if not visible[name]]):
            causes.append(f"To read the hidden sheet {listed(hidden)}, pass sheet= (--sheet).")
        raise InputError(" ".join(causes))
    if len(readable) > 1:
        raise InputError(
            f"Several sheets hold similarity data: {listed(readable, 20)}. Choose one with sheet= "
            "(--sheet)."
        )
    [(name, parsed)] = readable.items()
    if failures:
        notice = Notice(
            "sheet-chosen",
            f"Sheet {name!r} was read, as {listed(failures)} could not be. To choose a sheet, pass "
            "sheet= (--sheet).",
        )
        parsed = replace(parsed, notices=(*parsed.notices, notice))
    return parsed


def _table(rows: Iterator[tuple[int, list[str]]], xml: bytes) -> Table:
    from openpyxl.utils import range_boundaries

    merged = [range_boundaries(cells.decode()) for cells in MERGED.findall(xml)]
    table = Table.from_rows(_unmerged(rows, merged))
    if b"hidden=" in xml and HIDDEN.search(xml):
        text = "The sheet has hidden rows or columns. They were read like the others."
        table = replace(table, notices=(Notice("hidden-cells", text),))
    # A sheet's cells cannot slip sideways, so no row is short.
    return replace(table, lengths=np.full_like(table.lengths, table.cells.shape[1]))


def _rows(values: Any, formulas: Any, calculated: bool) -> Iterator[tuple[int, list[str]]]:
    # Some programs record a wrong size, which would cut the sheet short.
    values.reset_dimensions()
    formulas.reset_dimensions()
    for number, (stored, typed) in enumerate(zip(values.rows, formulas.rows, strict=True), start=1):
        for result, cell in zip(stored, typed, strict=True):
            if cell.data_type == "f" and not _is_computed(result, calculated):
                raise InputError(
                    f"Cell {cell.coordinate} holds a formula whose result was never computed. Open "
                    "the workbook in a spreadsheet program, recalculate it, and save it again."
                )
        yield (
            number,
            [_text(result.value, cell) for result, cell in zip(stored, typed, strict=True)],
        )


def _is_computed(result: Any, calculated: bool) -> bool:
    """Programs that cannot calculate store nothing or 0, and ask Excel to do it on opening."""
    if result.value is None:
        return result.data_type == "str"  # the result is ""
    return calculated or result.value != 0


def _unmerged(
    rows: Iterator[tuple[int, list[str]]], merged: list[Range]
) -> Iterator[tuple[int, list[str]]]:
    """Repeat a merged cell's text in all that it covers. A row of nothing else is a title."""
    waiting, texts = sorted(merged, key=lambda cells: -cells[1]), dict[Range, str]()
    for number, row in rows:
        while waiting and waiting[-1][1] <= number:
            cells = waiting.pop()
            texts[cells] = "".join(row[cells[0] - 1 : cells[0]])
        texts = {cells: text for cells, text in texts.items() if cells[3] >= number}
        covered = {
            at: text for cells, text in texts.items() for at in range(cells[0] - 1, cells[2])
        }
        if covered and any(text and at not in covered for at, text in enumerate(row)):
            row = row + [""] * (max(covered) + 1 - len(row))
            row = [covered.get(at, text) for at, text in enumerate(row)]
        yield number, row


def _text(value: Any, cell: Any) -> str:
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):  # a label such as 007
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)
