"""Workbooks as spreadsheet programs, and programs that only write them, leave them."""

import re
import zipfile

import openpyxl
import pytest

import bayesclust as bc

SQUARE = [
    [None, "a", "b", "c", "d"],
    ["a", 1, 0.8, 0.2, 0.1],
    ["b", 0.8, 1, 0.3, 0.2],
    ["c", 0.2, 0.3, 1, 0.9],
    ["d", 0.1, 0.2, 0.9, 1],
]
SORTINGS = [["participant", *"abcd"], ["P1", 1, 1, 2, 2], ["P2", 1, 1, 1, 2], ["P3", 1, 2, 3, 3]]
PAIRS = [["participant", "item1", "item2", "rating"]] + [
    [who, *pair, 1 + (at * at + shift) % 7]
    for shift, who in enumerate(["P1", "P2"])
    for at, pair in enumerate(["ab", "ac", "ad", "bc", "bd", "cd"])
]
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def save(tmp_path):
    def save(rows, change=lambda sheet: None, edits=()):
        """`edits` are (part, pattern, replacement), for what openpyxl would not write."""
        workbook, path = openpyxl.Workbook(), tmp_path / "data.xlsx"
        for row in rows:
            workbook.active.append(row)
        change(workbook.active)
        workbook.save(path)
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name).decode() for name in archive.namelist()}
        for name, pattern, replacement in edits:
            parts[name], count = re.subn(pattern, replacement, parts[name])
            assert count
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in parts.items():
                archive.writestr(name, text)
        return path

    return save


def formula(text, stored, kind=""):
    return SHEET, '<c r="C2".*?</c>', f'<c r="C2"{kind}><f>{text}</f>{stored}</c>'


CALCULATED = "xl/workbook.xml", ' fullCalcOnLoad="1"', ""


@pytest.mark.parametrize(
    "edit", [formula('IF(B3="","",B3)', "<v></v>"), formula("B3", ""), formula("B3", "<v>0</v>")]
)
def test_a_formula_that_was_never_computed_is_refused(save, edit):
    with pytest.raises(bc.InputError, match="Cell C2 holds a formula"):
        bc.read(save(SQUARE, edits=[edit]))


@pytest.mark.parametrize(
    ("edit", "mean"),
    [(formula("1-1", "<v>0</v>"), 0.4), (formula("T(B3)", "<v></v>", ' t="str"'), 0.8)],
)
def test_a_computed_zero_is_zero_and_a_computed_blank_is_missing(save, edit, mean):
    assert bc.read(save(SQUARE, edits=[edit, CALCULATED])).values[0, 1] == mean


def test_a_formula_that_plays_no_part_need_not_be_computed(save):
    rows = [[*PAIRS[0], "double"], *([*row, "=2*D2"] for row in PAIRS[1:])]
    assert bc.read(save(rows)) == bc.read(save(PAIRS))


@pytest.mark.parametrize("rest", [["did not attend"], ["---"] * 4])
def test_a_remark_or_dashes_beside_a_name_are_no_pile(save, rest):
    words = [SORTINGS[0], *([who, *("xyz"[at - 1] for at in row)] for who, *row in SORTINGS[1:])]
    path = save([*words, ["P4", *rest]], lambda sheet: rest[1:] or sheet.merge_cells("B5:E5"))
    assert bc.read(path).participants == ["P1", "P2", "P3"]


def hidden_copy(sheet):
    sheet.parent.copy_worksheet(sheet).sheet_state = "hidden"


def test_a_hidden_sheet_is_read_only_if_it_is_named(save):
    def hide_the_data(sheet):
        hidden_copy(sheet)
        sheet.delete_rows(2, 4)

    assert bc.read(save(SQUARE, hidden_copy)).values[2, 3] == 0.9
    with pytest.raises(bc.InputError, match="hidden sheet 'Sheet Copy', pass sheet="):
        bc.read(path := save(SQUARE, hide_the_data))
    assert bc.read(path, sheet="Sheet Copy").values[2, 3] == 0.9


@pytest.mark.parametrize(
    ("title", "rows", "merged"),
    [
        ([], SORTINGS, ["B2:C2", "D2:E2", "B3:D3"]),
        ([], SORTINGS, ["B2:B4"]),
        ([], PAIRS, ["A2:A7", "A8:A13", "B2:B4"]),
        ([["Study one"], []], SORTINGS, ["A1:E2", "B4:C4"]),
        ([[None, "Animals", None, "Plants"]], SORTINGS, ["B1:C1", "D1:E1", "D5:E5"]),
        ([["Study one", "Items"]], SORTINGS, ["B1:E1"]),
        ([], PAIRS, ["D1:E1"]),
    ],
)
def test_a_merged_cell_stands_for_all_that_it_covers(save, title, rows, merged):
    clean = bc.read(save(rows))
    data = bc.read(save(title + rows, lambda sheet: [*map(sheet.merge_cells, merged)]))
    assert (data, data.participants) == (clean, clean.participants)


@pytest.mark.parametrize("dashes", ["-", "−", "- - -", "-----"])
@pytest.mark.parametrize(
    "rows", [SQUARE, SORTINGS, PAIRS, [*map(list, zip(*SORTINGS, strict=True))]]
)
def test_a_row_of_dashes_is_skipped(save, rows, dashes):
    if rows[1][0] == "a" and rows[0][0]:
        rows = [["item", *rows[0][1:]], *rows[1:]]
    clean = bc.read(save(rows))
    data = bc.read(save([rows[0], [dashes] * len(rows[0]), *rows[1:]]))
    assert (data, data.participants) == (clean, clean.participants)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("xl/styles.xml", '<family val="2"', '<family val="34"'), "styles"),
        (("xl/styles.xml", "<fill>.*?</fill>", "<fill/>"), "styles"),
        (("xl/styles.xml", "<xf ", '<xf odd="1" '), "styles"),
        ((SHEET, '<c r="B2"', '<c r="B2" s="99"'), "styles"),
        (
            (
                "xl/workbook.xml",
                "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
                "http://purl.oclc.org/ooxml/spreadsheetml/main",
            ),
            "Strict Open XML",
        ),
    ],
)
def test_what_cannot_be_read_is_named(save, edit, message):
    with pytest.raises(bc.InputError, match=f"{message}.*save it as"):
        bc.read(save(SQUARE, edits=[edit]))
