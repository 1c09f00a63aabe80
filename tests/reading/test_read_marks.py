"""What a format says beside its values: hidden lines, error cells, statuses and classes."""

import io
import struct
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from odf import opendocument, table, text
from scipy.io import savemat
from scipy.spatial.distance import squareform

import bayesclust as bc
from bayesclust.reading.containers.marks import Marks, xlsb_marks

ROWS = [
    ["participant", "a", "b", "c", "d"],
    ["ann", 1, 1, 2, 2],
    ["bob", 1, 2, 1, 2],
    ["cy", 1, 1, 1, 2],
]
SQUARE = [
    ["", "a", "b", "c", "d"],
    ["a", 9, 8, 1, 2],
    ["b", 8, 9, "#DIV/0!", 1],
    ["c", 1, 2, 9, 6],
    ["d", 2, 1, 6, 9],
]


def save_xlsx(path, rows, hidden_row=None, hidden_column=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if hidden_row is not None:
        book.active.row_dimensions[hidden_row + 1].hidden = True
    if hidden_column is not None:
        book.active.column_dimensions["ABCDEFG"[hidden_column]].hidden = True
    book.save(path)


def save_xls(path, rows, hidden_row=None, hidden_column=None):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for (row, column), cell in np.ndenumerate(np.array(rows, dtype=object)):
        if str(cell).startswith("#"):
            sheet.row(row).set_cell_error(column, {"#N/A": 42}.get(cell, cell))
        else:
            sheet.write(row, column, cell)
    if hidden_row is not None:
        sheet.row(hidden_row).hidden = True
    if hidden_column is not None:
        sheet.col(hidden_column).hidden = True
    book.save(path)


def save_ods(path, rows, hidden_row=None, hidden_column=None):
    """With errors as LibreOffice writes them."""
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Sheet")
    for at in range(len(rows[0])):
        shown = "collapse" if at == hidden_column else "visible"
        sheet.addElement(table.TableColumn(visibility=shown))
    for at, cells in enumerate(rows):
        row = table.TableRow(visibility="filter" if at == hidden_row else "visible")
        for value in map(str, cells):
            cell = table.TableCell(valuetype="string", stringvalue=value * (value[:1] != "#"))
            if value.startswith("#"):
                extension = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"
                cell.setAttrNS(extension, "value-type", "error")
            cell.addElement(text.P(text=value))
            row.addElement(cell)
        sheet.addElement(row)
    book.spreadsheet.addElement(sheet)
    book.save(path)


@pytest.fixture(params=["xlsx", "xls", "ods"])
def save(request, tmp_path):
    def save_as(rows, **hidden):
        path = tmp_path / f"data.{request.param}"
        globals()[f"save_{request.param}"](str(path), rows, **hidden)
        return path

    return save_as


def test_hidden_rows_stop_and_may_be_read_or_skipped(save):
    path = save(ROWS, hidden_row=2)
    with pytest.raises(bc.InputError, match=r"hides row 3.*--hidden skip.*--hidden read"):
        bc.read(path)
    assert bc.read(path, hidden="skip").participants == ["ann", "cy"]
    assert bc.read(path, hidden="read").participants == ["ann", "bob", "cy"]


def test_a_hidden_column_stops_only_if_it_matters(save):
    with pytest.raises(bc.InputError, match="hides column 'F'"):
        bc.read(save([[*row, "e" if row is ROWS[0] else 2] for row in ROWS], hidden_column=5))
    pairs = [["item1", "item2", "rt", "rating"]]
    pairs += [[*pair, 800, at] for at, pair in enumerate(["ab", "ac", "ad", "bc", "bd", "cd"])]
    assert bc.read(save(pairs, hidden_column=2)).values[2, 3] == 1


def test_an_error_cell_is_named_and_only_na_is_missing(save):
    with pytest.raises(bc.InputError, match=r"Row 3 \('b'\), column 'c' holds '#DIV/0!'"):
        bc.read(save(SQUARE))
    rows = [["#N/A" if cell == "#DIV/0!" else cell for cell in row] for row in SQUARE]
    assert bc.read(save(rows), scale=(0, 10)).values[1, 2] == 0.2


def test_the_marks_of_a_binary_workbook():
    def record(kind, content):
        head = [kind] if kind < 128 else [kind % 128 + 128, kind // 128]
        return bytes([*head, len(content)]) + content

    def wide(name):
        return struct.pack("<I", len(name)) + name.encode("utf-16-le")

    with zipfile.ZipFile(io.BytesIO(), "w") as archive:
        links = '<links><link Id="rId1" Target="worksheets/sheet1.bin"/></links>'
        archive.writestr("xl/_rels/workbook.bin.rels", links)
        archive.writestr("xl/workbook.bin", record(156, bytes(8) + wide("rId1") + wide("Données")))
        sheet = record(60, struct.pack("<IIIIH", 1, 2, 0, 0, 1))
        sheet += record(0, struct.pack("<IIHBB", 4, 0, 0, 0, 0x10))
        sheet += record(3, struct.pack("<IIB", 2, 0, 7))
        archive.writestr("xl/worksheets/sheet1.bin", sheet)
        expected = Marks([range(5, 6)], [range(2, 4)], {(5, 3): "#DIV/0!"})
        assert xlsb_marks(archive) == {"Données": expected}


def test_a_sheet_with_a_fault_is_not_passed_over_for_another(tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in (book.active, SQUARE), (book.create_sheet("Pilot"), ROWS):
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(bc.InputError, match="#DIV/0!"):
        bc.read(tmp_path / "data.xlsx")


@pytest.mark.parametrize(
    ("real", "other"),
    [("IP Address", "Survey Test"), ("IP Address", "Spam"), ("0", "8"), ("0", "2")],
)
def test_qualtrics_tests_and_spam_are_not_pooled(cases, tmp_path, real, other):
    survey = pd.read_csv(cases / "qualtrics_three_headers.csv")
    survey.insert(1, "Status", ["Response Type", '{"ImportId":"status"}', real, other, real, real])
    survey.to_csv(tmp_path / "survey.csv", index=False)
    with pytest.raises(bc.InputError, match=f"'Status' marks row 5 as '{other}'"):
        bc.read(tmp_path / "survey.csv")
    data = bc.read(tmp_path / "survey.csv", where={"Status": real})
    assert data.participants == ["R_x0", "R_x2", "R_x3"]


def test_r_has_integer_nas_and_similarities_of_the_class_dist(cases):
    gaps = bc.read(cases / "proximities.RData", variable="gaps")
    np.testing.assert_allclose(
        squareform(gaps.scale.to_raw(gaps.values), checks=False), [1, 5, np.nan, 4, 6, 2]
    )
    alike = bc.read(cases / "proximities.RData", variable="alike")
    assert (gaps.scale.dissimilarity, alike.scale.dissimilarity) == (True, False)
    np.testing.assert_allclose(squareform(alike.values, checks=False), [1, 0.25, 0, 0.25, 0, 2 / 3])


@pytest.mark.parametrize("side", ["row", "column"])
def test_matlab_vectors_whose_two_sides_could_both_be_pairs(tmp_path, side):
    people = np.random.default_rng(0).random((21, 190))
    vectors, path = people if side == "row" else people.T, tmp_path / "data.mat"
    savemat(path, {"rdms": vectors})
    with pytest.raises(bc.InputError, match=f"each {side} is a participant's pairs of 20 items"):
        bc.read(path)
    told = bc.read(path, columns={"participant": side})
    savemat(path, {"rdms": vectors, "labels": [f"i{at:02}" for at in range(20)]})
    for data in told, bc.read(path):
        np.testing.assert_allclose(squareform(data.values, checks=False), 1 - people.mean(axis=0))
