"""Every layout, saved in every dialect, gives the same values."""

import csv
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform
from studies import save

import bayesclust as bc

LABELS = ["crème brûlée", "NA", "007", ".-", "fig, dried", "Œuf"]
N = len(LABELS)
PAIRS = np.array([0.35, 0.8, 0.15, 0.6, 0.45, 0.25, 0.7, 0, 0.5, 0.9, 0.3, 0.55, 0.2, 0.65, 0.4])
MATRIX = squareform(PAIRS) + np.eye(N)
PILES = np.array([[1, 1, 2, 2, 3, 3], [1, 2, 2, 2, 1, 3], [2, 1, 1, 3, 3, 3], [1, 1, 1, 2, 2, 1]])
TOGETHER = squareform((PILES[:, :, None] == PILES[:, None]).mean(axis=0), checks=False)
PEOPLE = ["p1", "p2", "p3", "p4"]


def matrix(keep=lambda i, j: True, pad="", sides="both", corner=("",)):
    """Rows of a matrix. With `pad` None, cells that are not kept are left out."""
    rows = []
    for i in range(N):
        cells = [MATRIX[i, j] if keep(i, j) else pad for j in range(N)]
        rows.append([LABELS[i]] * (sides in ("both", "rows")) + [c for c in cells if c is not None])
    if sides in ("both", "columns"):
        rows.insert(0, [*corner * (sides == "both"), *LABELS])
    return rows


def listed_pairs(both_ways=False):
    pairs = [(i, j) for i in range(N) for j in range(N) if both_ways or i < j]
    return [[LABELS[i], LABELS[j], MATRIX[i, j]] for i, j in pairs]


def cards():
    return [
        [person, label, f"pile {pile}"]
        for person, piles in zip(PEOPLE, PILES, strict=True)
        for label, pile in zip(LABELS, piles, strict=True)
    ]


HALVES = {
    "lower": lambda i, j: i >= j,
    "upper": lambda i, j: i <= j,
    "strict lower": lambda i, j: i > j,
    "strict upper": lambda i, j: i < j,
}
SIDES = ["both", "rows", "columns", "none"]
LAYOUTS = {
    **{f"square, {sides}": matrix(sides=sides) for sides in SIDES},
    **{
        f"square, no diagonal, {sides}": matrix(lambda i, j: i != j, "NA", sides) for sides in SIDES
    },
    **{
        f"{half}, pad {pad!r}, {sides}": matrix(keep, pad, sides)
        for half, keep in HALVES.items()
        for pad in (None, "", "NA")
        for sides in SIDES
    },
    "square, named corner": matrix(corner=("item",)),
    "square, R's missing corner": matrix(corner=()),
    "square, shuffled columns": [[row[0], *row[:0:-1]] for row in matrix()],
    "lower, trimmed": [row[:-1] for row in matrix(HALVES["strict lower"]) if row[0] != LABELS[0]],
    "upper, trimmed": [[row[0], *row[2:]] for row in matrix(HALVES["strict upper"])[:-1]],
    "pairs": [["item1", "item2", "similarity"], *listed_pairs()],
    "pairs, shouted": [["WORD A", "WORD B", "RATING"], *listed_pairs()],
    "pairs, own names": [["cue", "probe", "likeness"], *listed_pairs()],
    "pairs, no header": listed_pairs(),
    "pairs, melted": [["Var1", "Var2", "value"], *listed_pairs(both_ways=True)],
    "pairs, indexed": [["", "x", "y", "sim"], *([n, *row] for n, row in enumerate(listed_pairs()))],
    "pairs, by participant": [
        ["Rating", "RT", "Left", "Right", "Subject ID"],
        *([value, 812, a, b, 1 + at % 2] for at, (a, b, value) in enumerate(listed_pairs())),
    ],
    "sortings by row": [
        ["Participant", *LABELS],
        *([p, *row] for p, row in zip(PEOPLE, PILES, strict=True)),
    ],
    "sortings by column": [
        ["", *PEOPLE],
        *([x, *row] for x, row in zip(LABELS, PILES.T, strict=True)),
    ],
    "sortings with words": [
        ["", *PEOPLE],
        *(
            [x, *np.array(["", "sweet", "odd", "rest"])[row]]
            for x, row in zip(LABELS, PILES.T, strict=True)
        ),
    ],
    "sortings, long": [["participant", "card label", "category label"], *cards()],
}
DIALECTS = {
    "clean": {},
    "Excel's UTF-8": {"encoding": "utf-8-sig", "newline": "\r\n", "padded": True},
    "European Windows": {"encoding": "cp1252", "newline": "\r\n", "separator": ";", "decimal": ","},
    "Excel's Unicode text": {"encoding": "utf-16", "newline": "\r\n", "separator": "\t"},
    "quoted decimal commas": {"quoting": csv.QUOTE_ALL, "decimal": ","},
    "titled": {"above": [["Dessert study"], [], ["collected in spring"], []]},
    "titled in Excel": {"above": [["Dessert study"], []], "padded": True, "separator": ";"},
    "typed loosely": {"spaced": True, "gaps": True},
    "old Mac": {"newline": "\r"},
}


def assert_reads_as_expected(path, name):
    data = bc.read(path)
    assert data.labels == (list("012345") if name.endswith("none") else LABELS)
    expected = TOGETHER if name.startswith("sortings") else PAIRS
    assert_allclose(data.values[np.triu_indices(N, 1)], expected)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_in_every_dialect(tmp_path, name):
    for dialect, style in DIALECTS.items():
        assert_reads_as_expected(save(tmp_path / f"{dialect}.csv", LAYOUTS[name], **style), name)


@pytest.mark.parametrize(
    "name", [name for name in LAYOUTS if "''" not in name and "trimmed" not in name]
)
def test_layouts_separated_by_spaces(tmp_path, name):
    rows = [[cell for cell in row if cell != ""] for row in LAYOUTS[name]]
    assert_reads_as_expected(save(tmp_path / "data.txt", rows, separator=" "), name)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_in_a_workbook(tmp_path, name):
    from openpyxl import Workbook

    book = Workbook()
    for row in [["Dessert study"], [], *LAYOUTS[name]]:
        book.active.append([None, *(None if cell == "" else cell for cell in row)])
    book.save(tmp_path / "data.XLSX")
    assert_reads_as_expected(tmp_path / "data.XLSX", name)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        """Read text whose rows are separated by slashes."""
        (tmp_path / "data.csv").write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return bc.read(tmp_path / "data.csv", **options)

    return read


SQUARE = ",a,b,c,d / a,1,.1,.2,.3 / b,.1,1,.4,.5 / c,.2,.4,1,.6 / d,.3,.5,.6,1"
LONG = "item1,item2,rating / a,b,.1 / a,c,.2 / a,d,.3 / b,c,.4 / b,d,.5 / c,d,.6"
SIX = np.arange(1, 7) / 10


@pytest.mark.parametrize(
    ("text", "options", "labels"),
    [
        (SQUARE.replace(",a,b,c,d", ",A,B,C,D"), {}, "abcd"),
        ("sep=; / " + SQUARE.replace(",", ";"), {}, "abcd"),
        ("Exported,2024 / " + LONG, {}, "abcd"),
        (SQUARE.replace(",1", ",X"), {}, "abcd"),
        (SQUARE.translate(str.maketrans("abcd", "1234")), {}, "1234"),
        (SQUARE.translate(str.maketrans("abcd", "7359")).replace(",1", ","), {}, "7359"),
        (
            SQUARE.translate(str.maketrans("abcd", "7359")).replace(",7,3,5,9", ",X7,X3,X5,X9"),
            {},
            "7359",
        ),
        (",.1,.2,.3 / .1,,.4,.5 / .2,.4,,.6 / .3,.5,.6,", {}, "0123"),
        ("0,1,2,3 / 1,.1,.2,.3 / .1,1,.4,.5 / .2,.4,1,.6 / .3,.5,.6,1", {}, "0123"),
        ("1 0,1 0,2 0,3 / 0,1 1 0,4 0,5 / 0,2 0,4 1 0,6 / 0,3 0,5 0,6 1", {}, "0123"),
        ("1,.1,.2,.3 / 0,1,.4,.5 / 0,0,1,.6 / 0,0,0,1", {"layout": "upper"}, "0123"),
        (".9 / .1,.8 / .2,.4,.9 / .3,.5,.6,.7", {"diagonal": True}, "0123"),
        (LONG.translate(str.maketrans("bcd", "234")).replace("a,", "1,"), {}, "1234"),
        ("1,2,.1 / 1,3,.2 / 1,4,.3 / 2,3,.4 / 2,4,.5 / 3,4,.6", {"layout": "pairs"}, "1234"),
        (LONG.replace("b,d", "B,d"), {}, "abcd"),
        (LONG.replace("b,", "A,"), {}, "aAcd"),
        (
            "p,q,u,v / a,b,9,.1 / a,c,9,.2 / a,d,9,.3 / b,c,9,.4 / b,d,9,.5 / c,d,9,.6",
            {"columns": {"value": "V"}},
            "abcd",
        ),
    ],
)
def test_awkward_files(read, text, options, labels):
    data = read(text, **options)
    assert data.labels == list(labels)
    assert_allclose(data.values[np.triu_indices(4, 1)], SIX)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no data"),
        ("some words", {}, "no numbers"),
        (SQUARE.rsplit(" / ", 1)[0], {}, "not square.*only the columns have 'd'"),
        (SQUARE.replace("d,.3", "e,.3"), {}, "rows have 'e' and only the columns have 'd'"),
        (SQUARE.replace("d", "c"), {}, "'c' is repeated"),
        (SQUARE.replace("1,.4", "1,high"), {}, r"Row 3 \('b'\), column 'c' holds 'high'"),
        (SQUARE.replace("1,.4", "1,inf"), {}, "holds 'inf', which is not a finite number"),
        (SQUARE.replace("b,.1,", "b,"), {}, "Row 3 has 4 cells"),
        (SQUARE.replace("b,.1,", "b,0,1,"), {}, "Row 3 has more cells"),
        (SQUARE.replace(",", ";").replace(".4", "0,4"), {}, "mix commas"),
        (SQUARE.replace(",", "\t").replace(".4", "1,400").replace(".", "90"), {}, "thousands"),
        (SQUARE, {"scale": (0, 0.5)}, "0.6 in row 'c', column 'd' is off the stated scale"),
        (LONG, {"scale": (0, 0.5)}, "0.6 in row 7 "),
        (LONG.replace(".4", "0,4"), {}, "Row 5 has more cells than the header"),
        (LONG.replace(".4", "n.d."), {}, r"Row 5 \('b', 'c'\) holds 'n.d.'"),
        (LONG.replace("b,c", ",c"), {}, "Row 5 has nothing in column 'item1'"),
        (LONG + " / d,e,", {}, "No pair with 'e'"),
        (LONG, {"columns": {"value": "score"}}, "no column 'score'"),
        (LONG, {"columns": {"weight": "rating"}}, "roles"),
        (LONG.replace("rating", "u,v").replace(",.", ",9,."), {}, "any of the columns 'u', 'v'"),
        ("1,.1,.2,.3 / 0,1,.4,.5 / 0,0,1,.6 / 0,0,0,1", {}, 'layout="upper"'),
        (".9 / .1,.8 / .2,.4,.9 / .3,.5,.6,.7", {}, "diagonal=True or diagonal=False"),
        ("b,.1 / c,.2,.4 / d,.3,.5,.2 / e,.3,.5,.2,.1", {}, "5 items, but there are 4 labels"),
        (",5,3,8,2 / 5,,1,9,4 / 3,1,,7,6 / 8,9,7,,5 / 2,4,6,5,", {}, "labels or values"),
        (
            ",ann,bob,cy / a,1,1,2 / b,1,2,2 / c,2,2,1 / d,2,1,1",
            {},
            'layout="sortings-by-column" .* would read 4 items',
        ),
        ("subject,a,b,c,d / 1,7,3,3,5 / 2,2,6,6,4 / 3,7,7,1,4", {}, "layout is unclear"),
        (
            "user,card,group / 1,a,x / 1,b,x / 1,c,y / 1,d,y / 1,a,y",
            {},
            "Row 6 puts 'a' in a second pile",
        ),
        ("subject,a,b,c,d / 1,1,1,2,2 / 2,1,#REF!,1,2", {}, "Row 3, column 'b' holds '#REF!'"),
        (",70,,50,90 / 70,,.1,.2,.3 / 30,.1,,.4,.5 / 50,.2,.4,,.6 / 90,.3,.5,.6,", {}, "labels or"),
        (SQUARE, {"layout": "round"}, "layout must be one of"),
        (SQUARE, {"sheet": "x"}, "only to an .xlsx"),
    ],
)
def test_unclear_files_get_a_message_that_names_the_cause(read, text, options, message):
    with pytest.raises(bc.InputError, match=message):
        read(text, **options)


def test_the_layout_keyword_settles_the_direction_of_sortings(read):
    text = ",ann,bob,cy / a,1,1,2 / b,1,2,2 / c,2,2,1 / d,2,1,"
    data = read(text, layout="sortings-by-column")
    assert data.participants == ["ann", "bob", "cy"]
    assert_allclose(data.values[0, 1:], [2 / 3, 0, 1 / 2])  # cy left d unsorted
    assert_array_equal(data.counts[0], [0, 3, 3, 2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG.replace("rating", "Distance"), "less alike, because a column is named 'Distance'"),
        (LONG + " / b,a,.5", "The two directions of a pair differ"),
        ("subject,a,b,c,d,e / 1,1,1,2,2,3 / 2,1,2,1,2,3", "No participant put 'e'"),
        (LONG + " / a,b,.5", "listed more than once"),
        (LONG.replace("b,d", "B,d"), "'B' was read as 'b'"),
    ],
)
def test_what_was_assumed_is_described(read, text, message):
    assert message in str(read(text))


def test_one_line_says_what_was_understood(read):
    text = "rater,item1,item2,rating / 1,a,b,2 / 2,a,b,4 / 1,b,c,9 / 2,c,d,5"
    assert str(read(text, scale=(1, 9))) == (
        "pair list (values in 'rating', by 'rater'), 4 items, 2 participants, 3 missing pairs, "
        "similarities from 1 to 9 (stated)"
    )


def test_a_pair_list_with_too_many_labels_is_refused_before_any_matrix_is_made(tmp_path):
    numbers = np.arange(100_000)
    table = pd.DataFrame({"item1": numbers, "item2": np.roll(numbers, 1), "similarity": 0.5})
    table.to_csv(tmp_path / "huge.csv", index=False)
    with pytest.raises(bc.InputError, match="100,000 items, and the limit is 5,000"):
        bc.read(tmp_path / "huge.csv")


TRIANGLE = "cat / dog,.8 / oak,.2,.3 / elm,.1,.2,.9 / fir,.4,.5,.6,.7"
FIVE, FIVE_PAIRS = (
    ["cat", "dog", "oak", "elm", "fir"],
    [0.8, 0.2, 0.1, 0.4, 0.3, 0.2, 0.5, 0.9, 0.6, 0.7],
)
SQUARE = [",".join(map(str, row)) for row in squareform(FIVE_PAIRS) + np.eye(5)]
LISTED = [f"{a},{b},{x}" for (a, b), x in zip(combinations(FIVE, 2), FIVE_PAIRS, strict=True)]
SORTED = "1,1,1,2,2 / 2,1,1,1,2 / 3,1,2,3,3"


def typed(tmp_path, text, **options):
    (path := tmp_path / "typed.csv").write_text(text.replace(" / ", "\n"))
    return bc.read(path, **options)


@pytest.mark.parametrize(
    "text",
    [
        f"{TRIANGLE} /  / Source: Smith (2019)",
        "cat,1 / dog,.8,1 / oak,.2,.3,1 / elm,.1,.2,.9,1 / fir,.4,.5,.6,.7,1 / A note / Another",
        "cat,.8,.2,.1,.4 / dog,.3,.2,.5 / oak,.9,.6 / elm,.7 / fir / A note",
        "cat,NA / dog,.8,NA / oak,.2,.3,NA / elm,.1,.2,.9,NA / fir,.4,.5,.6,.7,NA",
        "cat dog oak elm / " + TRIANGLE[6:].replace(",", " "),
        " / ".join([",cat,dog,oak,elm,fir", *map("{},{}".format, range(1, 6), SQUARE)]),
        " / ".join([",V1,V2,V3,V4,V5", *map("{},{}".format, FIVE, SQUARE), "Means of 20 raters"]),
        " / ".join(["a,b,rating", *LISTED[:4], "a,b,rating", *LISTED[4:]]),
        " / ".join(["ID,a,b,rating", *map("{},{}".format, range(10), LISTED)]),
        " / ".join(["a,b,rating", *LISTED]).replace(",", " ").replace(".", ","),
    ],
)
def test_notes_row_numbers_and_repeated_headers_change_nothing(tmp_path, text):
    data = typed(tmp_path, text)
    assert (data.labels, data.participants) == (FIVE, [])
    assert_array_equal(squareform(data.values, checks=False), FIVE_PAIRS)


@pytest.mark.parametrize("value", [".8", ".7", ".4"])
@pytest.mark.parametrize("pad", [None, "", "NA"])
def test_a_missing_value_at_a_triangles_corner_stays_in_place(tmp_path, value, pad):
    rows = [row.split(",") for row in TRIANGLE.replace(value, "NA").split(" / ")]
    rows = [row + [pad] * (6 - len(row)) * (pad is not None) for row in rows]
    data = typed(tmp_path, " / ".join(map(",".join, rows)))
    assert data.labels == FIVE
    expected = np.where(np.equal(FIVE_PAIRS, float(value)), np.nan, FIVE_PAIRS)
    assert_array_equal(squareform(data.values, checks=False), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TRIANGLE.replace(".1,", ""), "Row 4 has 3 cells, but needs 4"),
        (",a,b,c,d / a,1 / b,.8,1 / c,.3,1 / d,.1,.2,.9,1", "Row 4 has 3 cells, but needs 4"),
        ("a,1,.8,.2,.1 / b,1,.3,.2 / c,1,.9 / d,1 / A note", "'A note' under it no values"),
        ("1 / 2,.8 / 3,.2,.3 / 4,.1,.2,.9", "could be labels or values"),
        ("434 / 445,.8 / 465,.2,.3 / 472,.1,.2,.9", "could be labels or values"),
        (" / ".join(["a,b,rating", *LISTED, "Mean,all,4.2"]), "Row 12 pairs 'Mean', 'all'"),
        ("participant,group_id,card,category / 1,1,cat,pets", "'group_id', 'category'"),
    ],
)
def test_slips_that_would_shift_values_are_named(tmp_path, text, message):
    with pytest.raises(bc.InputError, match=message):
        typed(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Table 1 / a,1 / b,.8,1 / c,.2,.3,.85 / d,.1,.2,.9,1", "or a title.*diagonal=True"),
        (" / ".join(LISTED).replace("0.3", "-99"), "missing=-99"),
        (" / ".join(LISTED).replace("0.3", "999"), "missing=999"),
        (f"participant,sex,dog,oak,elm / {SORTED}", "'sex' would be read as an item"),
        (
            "item,ann,bob,type / a,1,1,1 / b,1,2,1 / c,2,2,2 / d,2,1,2",
            "'type' would be read as a p",
        ),
        (" / ".join(LISTED).replace("cat,", "cat.,", 1), "'cat.' would be an item of its own"),
    ],
)
def test_a_guess_that_could_change_the_result_stops(tmp_path, text, message):
    with pytest.raises(bc.InputError, match=message):
        typed(tmp_path, text)


def test_a_measure_beside_sortings_shows_by_its_values(tmp_path):
    with pytest.raises(bc.InputError, match="'Alter' would be read as an item"):
        typed(tmp_path, "who,a,b,c,d,Alter / x,1,1,2,2,31 / y,1,2,1,2,45", layout="sortings-by-row")


def test_what_was_skipped_or_guessed_is_described(tmp_path):
    data = typed(tmp_path, f"{TRIANGLE} / Source: Smith")
    assert "'Source: Smith' was skipped" in str(data)
    data = typed(tmp_path, f"cat,a1,a2,a3,dog / {SORTED}")
    assert "'cat' was read as the participants' names" in str(data)


def test_a_code_for_no_answer(tmp_path):
    expected = typed(tmp_path, TRIANGLE.replace(".3", "NA"))
    coded = TRIANGLE.replace(".3", "-99")
    assert typed(tmp_path, coded, missing=-99) == expected
    rows = " / ".join(["ID,condition,a,b,rating", *(f"99,x,{row}" for row in LISTED)])
    data = typed(tmp_path, rows.replace("0.3", "99"), missing=99)
    assert (data, data.participants) == (expected, ["99"])


def test_a_space_after_each_comma_among_whole_numbers(tmp_path):
    clean = f"participant,cat,dog,oak,elm / {SORTED}"
    assert typed(tmp_path, clean.replace(",", ", ")) == typed(tmp_path, clean)


def test_the_participants_column_of_sortings_may_come_last(tmp_path):
    rows = ["participant,cat,dog,oak,elm", *SORTED.split(" / ")]
    moved = (",".join(np.roll(row.split(","), -1)) for row in rows)
    assert typed(tmp_path, " / ".join(moved)) == typed(tmp_path, " / ".join(rows))


def test_a_surveys_sortings_have_their_items_in_the_second_header(tmp_path):
    survey = typed(tmp_path, f"participant,Q1,Q2,Q3,Q4 / Response,cat,dog,oak,elm / {SORTED}")
    assert survey == typed(tmp_path, f"participant,cat,dog,oak,elm / {SORTED}")


def test_sortings_with_row_numbers(tmp_path):
    clean = typed(tmp_path, f"participant,cat,dog,oak,elm / {SORTED}")
    numbered = " / ".join(f"{row[0]},{row}" for row in SORTED.split(" / "))
    assert typed(tmp_path, f",participant,cat,dog,oak,elm / {numbered}") == clean
