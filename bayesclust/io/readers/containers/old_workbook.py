"""Old and binary Excel workbooks, and OpenDocument spreadsheets."""

import re
import zipfile
from pathlib import Path

from bayesclust.data.arrays import Parsed
from bayesclust.data.labels import MAX_CELLS
from bayesclust.io.readers.containers.opening import check_archive, naming_the_damage, optional
from bayesclust.io.readers.containers.parts import read_parts
from bayesclust.io.readers.containers.sheet import sheet_table
from bayesclust.io.readers.options import Options
from bayesclust.io.readers.recognition import parse_table
from bayesclust.io.readers.table import as_text, check_shape, too_many_cells

DAMAGED = "It is not a spreadsheet, is damaged, or has a password."
ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^>]*)?/?>")
REPEATED = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d+)""")


def read_old_workbook(path: Path, options: Options) -> Parsed:
    calamine = optional("python_calamine", f"{path.suffix} files")
    with naming_the_damage(DAMAGED):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_archive(archive)
                if "content.xml" in archive.namelist():
                    _check_repeats(archive.read("content.xml"))
        with path.open("rb") as file:  # so that the contents decide, and not the suffix's case
            book = calamine.CalamineWorkbook.from_filelike(file)

    def parse_sheet(name: str, own: Options) -> Parsed:
        with naming_the_damage(DAMAGED):
            sheet = book.get_sheet_by_name(name)
            check_shape((sheet.height, sheet.width))
            cells = sheet.to_python(skip_empty_area=False)
            merged = [
                (left + 1, top + 1, right + 1, bottom + 1)
                for (top, left), (bottom, right) in sheet.merged_cell_ranges or ()
            ]
        rows = ((number, [*map(as_text, row)]) for number, row in enumerate(cells, start=1))
        return parse_table(sheet_table(rows, merged), own)

    shown = calamine.SheetVisibleEnum.Visible
    visible = {sheet.name: sheet.visible == shown for sheet in book.sheets_metadata}
    return read_parts(visible, "sheet", options.sheet, parse_sheet, options)


def _check_repeats(xml: bytes) -> None:
    """In OpenDocument a few bytes can repeat a cell a billion times, and all are loaded at once."""
    row = column = width = 0
    for tag in ODS_TAG.finditer(xml):
        attributes = tag[2] or b""
        times = int(found[1]) if (found := REPEATED.search(attributes)) else 1
        if tag[1] == b"table":
            row = width = 0
        elif tag[1] == b"table-row":
            row, column = row + times, 0
        else:
            column += times
            if b"value-type" in attributes and (width := max(width, column)) * row > MAX_CELLS:
                raise too_many_cells()
