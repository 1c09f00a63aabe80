"""Old and binary Excel workbooks, and OpenDocument spreadsheets."""

import zipfile
from pathlib import Path

from bayesclust.data.parsed import Parsed
from bayesclust.reading.containers.marks import Marks, ods_marks, xls_marks, xlsb_marks
from bayesclust.reading.containers.opening import check_archive, naming_the_damage, optional
from bayesclust.reading.containers.parts import read_parts
from bayesclust.reading.containers.spreadsheet import parse_sheet
from bayesclust.reading.containers.workbook import read_workbook
from bayesclust.reading.options import Options
from bayesclust.reading.table import check_shape
from bayesclust.reading.words import as_text

DAMAGED = "It is not a spreadsheet, is damaged, or has a password."


def read_old_workbook(path: Path, options: Options) -> Parsed:
    if _has_part(path, "xl/workbook.xml"):  # an .xlsx, whatever it is called
        return read_workbook(path, options)
    calamine = optional("python_calamine", f"{path.suffix} files")
    with naming_the_damage(DAMAGED):
        marks = _marks(path)
        is_ods = _has_part(path, "content.xml")
        with path.open("rb") as file:  # so that the contents decide, and not the suffix's case
            book = calamine.CalamineWorkbook.from_filelike(file)

    def read_sheet(name: str, own: Options) -> Parsed:
        own_marks = marks.get(name, Marks())
        with naming_the_damage(DAMAGED):
            sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
            check_shape((sheet.height, sheet.width))
            cells = sheet.to_python(skip_empty_area=False)
        merged = own_marks.merged
        if not is_ods:
            merged = [
                (left + 1, top + 1, right + 1, bottom + 1)
                for (top, left), (bottom, right) in sheet.merged_cell_ranges
            ]
        rows = [(number, [*map(as_text, row)]) for number, row in enumerate(cells, start=1)]
        for (row, column), error in own_marks.errors.items():  # calamine gives them as empty
            rows += [(number, []) for number in range(len(rows) + 1, row + 1)]
            texts = rows[row - 1][1]
            texts += [""] * (column - len(texts))
            texts[column - 1] = error
        return parse_sheet(rows, merged, own_marks, own)

    shown = calamine.SheetVisibleEnum.Visible
    visible = {sheet.name: sheet.visible == shown for sheet in book.sheets_metadata}
    return read_parts(visible, "sheet", options.sheet, read_sheet, options)


def _marks(path: Path) -> dict[str, Marks]:
    if not zipfile.is_zipfile(path):
        return xls_marks(path)
    with zipfile.ZipFile(path) as archive:
        check_archive(archive)
        return ods_marks(archive) if "content.xml" in archive.namelist() else xlsb_marks(archive)


def _has_part(path: Path, part: str) -> bool:
    with naming_the_damage(DAMAGED):
        return zipfile.is_zipfile(path) and zipfile.Path(path, part).exists()
