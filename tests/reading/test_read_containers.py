"""DataFrames, JSON, old spreadsheets, and the files of MATLAB, R and SPSS."""

import gzip
import json
import shutil
import struct
import sys
import zipfile
import zlib

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.spatial.distance import squareform
from studies import LAYOUTS, SCALE, Study, as_frame

import bayesclust as bc

STUDY = Study.draw(2)
TRIALS = pd.DataFrame(STUDY.trials(), columns=["subject", "item1", "item2", "rating"])
VECTORS = np.array([squareform(matrix) for matrix in STUDY.ratings], dtype=float)
CELL = np.array(STUDY.labels, dtype=object)


@pytest.mark.parametrize(
    "frame",
    [
        TRIALS,
        TRIALS.sample(frac=1, random_state=0),
        TRIALS.set_index(["subject", "item1", "item2"]),
        TRIALS.astype({"item1": "category", "rating": "Int64"}),
        TRIALS.pivot(index="subject", columns=["item1", "item2"], values="rating"),
        TRIALS.pivot(index=["item1", "item2"], columns="subject", values="rating"),
    ],
)
def test_data_frames(frame):
    before = frame.copy()
    STUDY.check(bc.read(frame), "ratings")
    assert frame.equals(before)


@pytest.mark.parametrize("labels", [STUDY.labels, range(len(CELL)), range(400, 400 + len(CELL))])
@pytest.mark.parametrize("half", [np.ones_like, np.tril])
def test_a_square_data_frame_keeps_every_digit(labels, half):
    values = np.random.default_rng(0).random((len(CELL),) * 2)
    frame = pd.DataFrame(np.where(half(values), values, np.nan), labels, labels)
    assert bc.read(frame) == bc.Similarity(frame)


def test_jspsych_json(tmp_path):
    trials = [
        {"subject": who, "left": one, "right": other, "response": {"Q0": int(value)}, "keys": [1]}
        for who, one, other, value in STUDY.trials()
    ]
    (path := tmp_path / "data.json").write_text(
        json.dumps([{"rt": None, "subject": "P1"}, *trials])
    )
    STUDY.check(bc.read(path), "ratings")
    path.write_text('{"features": []}')
    with pytest.raises(bc.InputError, match=r"bayesclust\.load"):
        bc.read(path)


@pytest.mark.parametrize("name", ["Qualtrics", "stack, titled", "piles in lines", "coordinates"])
def test_old_excel_and_opendocument(tmp_path, name):
    import xlwt

    rows, kind, options = LAYOUTS[name]
    frame = as_frame(rows(STUDY))
    frame.to_excel(tmp_path / "data.ODS", header=False, index=False, engine="odf")
    sheet = (book := xlwt.Workbook()).add_sheet("Data")
    for (row, column), cell in frame.stack().dropna().items():
        sheet.write(row + 2, column + 1, cell if isinstance(cell, str) else float(cell))
    book.save(tmp_path / "data.xls")
    for path in tmp_path.iterdir():
        STUDY.check(bc.read(path, **options), kind)


def struct_array(**fields):
    array = np.empty(len(STUDY.people), dtype=[(name, object) for name in fields])
    for name, values in fields.items():
        for element, value in zip(array, values, strict=True):
            element[name] = value
    return array


def cell_array(values):
    array = np.empty(len(values), dtype=object)
    array[:] = list(values)
    return array


@pytest.mark.parametrize(
    "variables",
    [
        {
            "RDMs": struct_array(
                RDM=STUDY.ratings, name=STUDY.people, color=np.ones((len(VECTORS), 3))
            ),
            "labels": CELL,
        },
        {"RDMs": struct_array(RDM=VECTORS, name=STUDY.people), "labels": CELL},
        {
            "study": {
                "data": {"ratings": np.moveaxis(STUDY.ratings, 0, -1), "labels": CELL},
                "year": 2026,
            }
        },
        {"ratings": cell_array(STUDY.ratings), "labs": STUDY.labels},
        {"rdmutv": VECTORS, "stimuli": STUDY.labels},
    ],
)
def test_matlab_structs_cells_and_vectors(tmp_path, variables):
    savemat(path := tmp_path / "data.mat", variables, do_compression=True)
    data = bc.read(path, dissimilarity=False)
    STUDY.check(data, "ratings")
    assert data.labels == STUDY.labels
    assert (data.participants == STUDY.people) == ("RDMs" in variables)
    if {"RDMs", "rdmutv"} & {*variables}:
        assert bc.read(path).scale.dissimilarity
    else:
        with pytest.raises(bc.InputError, match="the diagonal is zero"):
            bc.read(path)


def test_a_structs_field_is_named_with_a_dot(tmp_path):
    savemat(
        path := tmp_path / "data.mat", {"x": {"early": STUDY.ratings[0], "late": STUDY.ratings[1]}}
    )
    with pytest.raises(bc.InputError, match=r'variable="x\.early"'):
        bc.read(path)
    STUDY.check(bc.read(path, variable="x.early", dissimilarity=False), "matrix")


def test_matlab_7_3_with_a_struct_array(cases):
    data = bc.read(cases / "rdm_struct_v73.mat")
    assert (data.labels, data.participants) == (["cup", "mug", "fork", "θ"], ["ann", "bob"])
    assert data.scale.dissimilarity
    np.testing.assert_allclose(
        squareform(data.scale.to_raw(data.values), checks=False), 1.5 * np.arange(1, 7)
    )


@pytest.mark.parametrize(
    ("variable", "factor", "people"),
    [
        ("d", 1, []),
        ("m", 1, []),
        ("square", 1, []),
        ("long", 1, []),
        ("cube", 1.5, ["ann", "bob"]),
        ("each", 1.5, ["ann", "bob"]),
    ],
)
def test_objects_that_r_saved(cases, variable, factor, people):
    """Its vector of the six pairs is 1 to 6, and Bob's values are twice Ann's."""
    options = {"variable": variable, "layout": "stack" if people else None}
    if variable in ("m", "square", "cube"):  # whose zero diagonals leave it open
        options["dissimilarity"] = False
    data = bc.read(cases / "objects.RData", **options)
    assert (data.labels, data.participants) == (["cup", "mug", "fork", "θ"], people)
    assert data.scale.dissimilarity == (variable in ("d", "each"))
    np.testing.assert_allclose(
        squareform(data.scale.to_raw(data.values), checks=False), factor * np.arange(1, 7)
    )


def test_a_table_that_r_saved(cases):
    data = bc.read(cases / "objects.RData", variable="counts", layout="confusions")
    assert data.subset(["a", "b", "c", "d"]).values[0, 1] == pytest.approx((1 / 4) / (3 / 4 + 1))


def test_spss_labels_name_items_but_do_not_replace_ratings(tmp_path):
    import pyreadstat

    codes = {label: at for at, label in enumerate(STUDY.labels)}
    coded = TRIALS.assign(item1=TRIALS["item1"].map(codes), item2=TRIALS["item2"].map(codes))
    names = dict(enumerate(STUDY.labels))
    labels = {"item1": names, "item2": names, "rating": dict(enumerate(SCALE, start=1))}
    pyreadstat.write_sav(coded, str(path := tmp_path / "data.sav"), variable_value_labels=labels)
    assert bc.read(path) == bc.read(TRIALS)
    survey = pd.DataFrame(map(STUDY.answers, range(len(VECTORS)))).add_prefix("Q")
    survey.loc[len(survey)], survey["Status"] = 1, survey.index.size * [0] + [1]
    labels = {name: {1: "0", 2: "1"} for name in survey} | {
        "Status": {0: "Real", 1: "Survey Preview"}
    }
    wording = [*STUDY.pair_names("How alike? {} / {}"), "Status"]
    pyreadstat.write_sav(survey, str(path), column_labels=wording, variable_value_labels=labels)
    with pytest.raises(bc.InputError, match="--where Status=Real"):
        bc.read(path)
    for status in "Real", 0:
        STUDY.check(bc.read(path, where={"Status": status}), "ratings")


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("matrix.xls", "python_calamine"),
        ("matlab_v73.mat", "pymatreader"),
        ("matrix.rds", "rdata"),
        ("ratings.sav", "pyreadstat"),
    ],
)
def test_a_missing_library_and_a_damaged_file_are_named(
    cases, tmp_path, monkeypatch, name, library
):
    raw = (cases / name).read_bytes()
    (tmp_path / name).write_bytes(raw[: len(raw) // 3])
    with pytest.raises(bc.InputError, match="damaged"):
        bc.read(tmp_path / name)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(bc.InputError, match=r"bayesclust\[formats\]"):
        bc.read(cases / name)


def test_a_small_file_may_not_unpack_to_a_huge_one(cases, tmp_path):
    import h5py

    shutil.copy(cases / "matlab_v73.mat", tmp_path / "hdf.mat")
    with h5py.File(tmp_path / "hdf.mat", "r+") as file:
        del file["s"]
        file.create_dataset("s", (40_000, 40_000), float, chunks=True).attrs["MATLAB_class"] = (
            np.bytes_("double")
        )

    savemat(path := tmp_path / "struct.mat", {"x": {"s": np.eye(4)}})
    raw = path.read_bytes()
    packed = zlib.compress(struct.pack("<II", 14, 10**9) + raw[136:])
    path.write_bytes(raw[:128] + struct.pack("<II", 15, len(packed)) + packed)

    (tmp_path / "zeros.rds").write_bytes(gzip.compress(bytes(10**7)) * 61)

    with zipfile.ZipFile(tmp_path / "repeated.ods", "w") as archive:
        cell = '<table:table-cell table:number-columns-repeated="9000" office:value-type="float"/>'
        row = f'<table:table-row table:number-rows-repeated="9000">{cell}</table:table-row>'
        spaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("table", "office")
        )
        archive.writestr("content.xml", f"<table:table {spaces}>{row}</table:table>")

    for path in tmp_path.iterdir():
        with pytest.raises(bc.InputError, match="the limit"):
            bc.read(path)


def test_large_frames_and_arrangements_are_refused_by_their_shape():
    with pytest.raises(bc.InputError, match="the limit is 5,000"):
        bc.read(pd.DataFrame(np.broadcast_to(0.5, (6000, 6000)), copy=False))
    places = pd.DataFrame(
        {"subject": np.repeat([1, 2, 3], 5000), "item": np.tile(range(5000), 3), "x": 0, "y": 1}
    )
    with pytest.raises(bc.InputError, match="37,492,500 distances"):
        bc.read(places, layout="coordinates")


def test_a_merged_cell_in_opendocument_stands_for_all_that_it_covers(tmp_path):
    from odf import opendocument, table

    pairs = [("a", "b"), ("a", "c"), ("a", "d"), ("b", "c"), ("b", "d"), ("c", "d")]
    rows = [(person, *pair) for person in ("P1", "P2") for pair in pairs]
    ratings = pd.DataFrame(rows, columns=["participant", "item1", "item2"])
    ratings["rating"] = [7, 2, 1, 3, 2, 6, 6, 1, 2, 2, 3, 7]
    path = tmp_path / "merged.ods"
    named_once = ratings["participant"].mask(ratings["participant"].duplicated())
    ratings.assign(participant=named_once).to_excel(path, engine="odf", index=False)
    book = opendocument.load(path)
    for row in book.getElementsByType(table.TableRow)[1::6]:
        row.firstChild.setAttribute("numberrowsspanned", 6)
    book.save(path)
    assert bc.read(path) == bc.read(ratings)
