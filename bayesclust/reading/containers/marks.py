"""What a spreadsheet's values do not show: which lines are hidden, and which cells hold errors."""

import io
import posixpath
import re
import struct
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from bayesclust.data.labels import MAX_CELLS
from bayesclust.reading.containers.opening import optional
from bayesclust.reading.table import too_many_cells

ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!"}
NOT_AVAILABLE = "#N/A"  # the one error that people use on purpose, for a missing value
XLSX_HIDDEN = re.compile(rb"""[<:](row|col)\s([^>]*hidden=["'](?:1|true)[^>]*)>""")
XLSX_NUMBER = re.compile(rb"""\b(r|min|max)=["'](\d+)""")
ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# The kinds of record in an .xlsb file
ROW, CELL_ERROR, FORMULA_ERROR, COLUMNS, SHEET = 0, 3, 11, 60, 156


@dataclass
class Marks:
    """Of one sheet. Rows and columns count from 1."""

    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    errors: dict[tuple[int, int], str] = field(default_factory=dict)  # by row and column
    # Left, top, right and bottom. Only for OpenDocument, as the libraries give the others'.
    merged: list[tuple[int, int, int, int]] = field(default_factory=list)


def xlsx_marks(sheet_xml: bytes) -> Marks:
    """openpyxl's streaming reader gives the errors, but not what is hidden."""
    marks = Marks()
    for tag, attributes in XLSX_HIDDEN.findall(sheet_xml) if b"hidden=" in sheet_xml else ():
        numbers = [int(number) for _, number in XLSX_NUMBER.findall(attributes)]
        if numbers:
            lines = marks.hidden_rows if tag == b"row" else marks.hidden_columns
            lines.append(range(min(numbers), max(numbers) + 1))
    return marks


def xls_marks(path: Path) -> dict[str, Marks]:
    xlrd = optional("xlrd", ".xls files")
    book = xlrd.open_workbook(path, formatting_info=True, logfile=io.StringIO(), ragged_rows=True)
    by_sheet: dict[str, Marks] = defaultdict(Marks)
    for sheet in book.sheets():
        marks = by_sheet[sheet.name]
        for lines, infos in (
            (marks.hidden_rows, sheet.rowinfo_map),
            (marks.hidden_columns, sheet.colinfo_map),
        ):
            lines += [range(at + 1, at + 2) for at, info in infos.items() if info.hidden]
        for row in range(sheet.nrows):
            for column, kind in enumerate(sheet.row_types(row)):
                if kind == xlrd.XL_CELL_ERROR:
                    code = sheet.cell_value(row, column)
                    marks.errors[row + 1, column + 1] = ERRORS.get(code, NOT_AVAILABLE)
    return by_sheet


def ods_marks(archive: zipfile.ZipFile) -> dict[str, Marks]:
    """A few bytes can repeat a cell a billion times, so this also checks the sheets' size."""
    by_sheet: dict[str, Marks] = defaultdict(Marks)
    marks, n_rows, n_columns, width = Marks(), 0, 0, 0
    for event, element in ElementTree.iterparse(archive.open("content.xml"), ("start", "end")):
        is_hidden = element.get(f"{ODS}visibility", "visible") != "visible"
        if (event, element.tag) == ("start", f"{ODS}table"):
            marks = by_sheet[element.get(f"{ODS}name", "")]
            n_rows = n_columns = width = 0
        elif (event, element.tag) == ("end", f"{ODS}table-column"):
            columns = _repeated(element, "columns", n_columns)
            marks.hidden_columns += [columns] if is_hidden else []
            n_columns += len(columns)
        elif (event, element.tag) == ("end", f"{ODS}table-row"):
            rows = _repeated(element, "rows", n_rows)
            marks.hidden_rows += [rows] if is_hidden else []
            n_rows += len(rows)
            for columns, cell, error in _filled_cells(element):
                width = max(width, columns[-1])
                if width * n_rows > MAX_CELLS:
                    raise too_many_cells()
                n_across = int(cell.get(f"{ODS}number-columns-spanned", 1))
                n_down = int(cell.get(f"{ODS}number-rows-spanned", 1))
                if n_across * n_down > 1:
                    left, top = columns[0], rows[0]
                    marks.merged.append((left, top, left + n_across - 1, top + n_down - 1))
                if error:
                    marks.errors |= {(row, column): error for row in rows for column in columns}
            element.clear()
    return by_sheet


def _repeated(element: ElementTree.Element, lines: str, n_before: int) -> range:
    count = int(element.get(f"{ODS}number-{lines}-repeated", 1))
    return range(n_before + 1, n_before + 1 + count)


def _filled_cells(row: ElementTree.Element) -> Iterator[tuple[range, ElementTree.Element, str]]:
    """The columns of each cell that has a value, the cell, and its error if it is one."""
    n_columns = 0
    for cell in row:
        columns = _repeated(cell, "columns", n_columns)
        n_columns += len(columns)
        types = [value for name, value in cell.items() if name.endswith("value-type")]
        if types:
            yield columns, cell, "".join(cell.itertext()) if "error" in types else ""


def xlsb_marks(archive: zipfile.ZipFile) -> dict[str, Marks]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.bin.rels"))
    parts = {link.get("Id"): link.get("Target", "") for link in links}
    by_sheet: dict[str, Marks] = defaultdict(Marks)
    for kind, content in _records(archive.read("xl/workbook.bin")):
        if kind == SHEET:
            link, rest = _wide_string(content[8:])
            part = posixpath.join("xl", parts[link]).lstrip("/")
            by_sheet[_wide_string(rest)[0]] = _xlsb_sheet(archive.read(part))
    return by_sheet


def _xlsb_sheet(part: bytes) -> Marks:
    marks, row = Marks(), 0
    for kind, content in _records(part):
        if kind == ROW:
            row = struct.unpack_from("<I", content)[0] + 1
            if content[11] & 0x10:
                marks.hidden_rows.append(range(row, row + 1))
        elif kind == COLUMNS and content[16] & 0x01:
            first, last = struct.unpack_from("<II", content)
            marks.hidden_columns.append(range(first + 1, last + 2))
        elif kind in (CELL_ERROR, FORMULA_ERROR):
            column = struct.unpack_from("<I", content)[0] + 1
            marks.errors[row, column] = ERRORS.get(content[8], NOT_AVAILABLE)
    return marks


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record is its kind and its size, both in groups of seven bits, and then its content."""
    stream = io.BytesIO(part)
    while stream.tell() < len(part):
        kind = _seven_bit_number(stream)
        yield kind, stream.read(_seven_bit_number(stream))


def _seven_bit_number(stream: io.BytesIO) -> int:
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte - 0x80 + (_seven_bit_number(stream) << 7)


def _wide_string(content: bytes) -> tuple[str, bytes]:
    """The text at the start, and what follows it."""
    end = 4 + 2 * struct.unpack_from("<I", content)[0]
    return content[4:end].decode("utf-16-le"), content[end:]
