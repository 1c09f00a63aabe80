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
from bayesclust.io.readers.table import Table, is_text

SAVE_AGAIN = "Open it in a spreadsheet program and save it as a plain Excel workbook, or as CSV."
# openpyxl's streaming reader reports none of these, so they are sought in the XML.
STRICT = re.compile(rb"""xmlns(:\w+)?=["']http://purl\.oclc\.org/ooxml/spreadsheetml""")
NEVER_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
HIDDEN = re.compile(rb"""[<:](row|col)\s[^>]*hidden=["'](1|true)""")

Row = tuple[int, list[str]]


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
            uncomputed: list[str] = []

            def parse_with(stand_in: str) -> Parsed:
                with _naming_the_damage():
                    rows = _rows(values[name], formulas[name], calculated, stand_in, uncomputed)
                    table = _table(rows, archive.read(values[name]._worksheet_path))
                return parse(table)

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
        return _choose(visible, sheet, parse_sheet)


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
            f"sheet= (--sheet). {next(iter(failures.values()))}",
        )
        parsed = replace(parsed, notices=(*parsed.notices, notice))
    return parsed


def _table(rows: Iterator[Row], xml: bytes) -> Table:
    from openpyxl.utils import range_boundaries

    merged = [range_boundaries(cells.decode()) for cells in MERGED.findall(xml)]
    table = Table.from_rows(_unmerged(list(rows), merged) if merged else rows)
    if b"hidden=" in xml and HIDDEN.search(xml):
        text = "The sheet has hidden rows or columns. They were read like the others."
        table = replace(table, notices=(Notice("hidden-cells", text),))
    # A sheet's cells cannot slip sideways, so no row is short.
    return replace(table, lengths=np.full_like(table.lengths, table.cells.shape[1]))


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


def _unmerged(rows: list[Row], merged: list[tuple[int, ...]]) -> list[Row]:
    """Repeat a merged cell's content in all that it covers, unless it is a heading or a remark."""
    counts = [sum(map(bool, row)) for _, row in rows]
    used = {at for _, row in rows for at, text in enumerate(row) if text}
    spread = {top for left, top, right, _ in merged if right > left}
    full = (number for number, _ in rows if counts[number - 1] > 2 and number not in spread)
    header = next(full, len(rows))
    for left, top, right, bottom in merged:
        text = "".join(rows[top - 1][1][left - 1 : left]) if top <= len(rows) else ""
        if text and is_text(text) and (top < header or counts[top - 1] < 3):
            right = left
        for number, row in rows[top - 1 : bottom]:
            for at in (at for at in used if left <= at + 1 <= right and counts[number - 1]):
                row += [""] * (at + 1 - len(row))
                row[at] = text
    return rows


def _text(value: Any, cell: Any) -> str:
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):  # a label such as 007
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)
