"""Workbooks, .npy and .mat files."""

import struct

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat
from scipy.spatial.distance import squareform

import bayesclust as bc

LABELS = ["ant", "bee", "NA", "007"]
PAIRS = np.arange(1, 7) / 10
MATRIX = squareform(PAIRS) + np.eye(4)
STACK = np.array([MATRIX - 0.05, MATRIX + 0.05, MATRIX, MATRIX])


def assert_values(data, expected=PAIRS):
    assert_allclose(data.values[np.triu_indices(4, 1)], expected)


@pytest.mark.parametrize("array", [MATRIX, PAIRS, STACK, np.asfortranarray(MATRIX, ">f8")])
def test_npy(tmp_path, array):
    np.save(tmp_path / "data.npy", array)
    assert_values(bc.read(tmp_path / "data.npy"))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "data.npy", np.array([Trap(tmp_path / "sprung")]), allow_pickle=True)
    with pytest.raises(bc.InputError, match="pickled"):
        bc.read(tmp_path / "data.npy")
    assert not (tmp_path / "sprung").exists()


@pytest.fixture
def read_mat(tmp_path):
    def read_mat(variables, **options):
        savemat(tmp_path / "data.mat", variables)
        return bc.read(tmp_path / "data.mat", **options)

    return read_mat


@pytest.mark.parametrize("labs", [LABELS, np.array(LABELS, dtype=object)], ids=["char", "cell"])
def test_the_fields_convention(read_mat, labs):
    data = read_mat({"s": MATRIX, "d": 2 - MATRIX, "n": 4, "labs": labs, "sigma_emp": 0.07})
    assert_values(data)
    assert data.labels == LABELS
    with pytest.warns(bc.BayesclustWarning) as caught:
        assert bc.evaluate(data, []).sigma == 0.07
    assert "sigma_emp" in str(caught[0].message)


def test_d_holds_dissimilarities(read_mat):
    data = read_mat({"d": 1 - MATRIX})
    assert_values(data)
    assert "'d' holds dissimilarities by convention" in str(data)


@pytest.mark.parametrize(
    "stack", [STACK[:3], np.moveaxis(STACK[:3], 0, -1), STACK, np.moveaxis(STACK, 0, -1)]
)
def test_stacks_along_either_axis(read_mat, stack):
    assert_values(read_mat({"ratings": stack}))


def test_several_variables_are_chosen_by_name(read_mat):
    variables = {"first": MATRIX, "second": MATRIX / 2}
    with pytest.raises(bc.InputError, match=r"'first', 'second'.*variable="):
        read_mat(variables)
    assert_values(read_mat(variables, variable="second"), PAIRS / 2)


def test_several_sheets_are_chosen_by_name(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "data.xlsx") as writer:
        pd.DataFrame({"notes": ["none"]}).to_excel(writer, sheet_name="About")
        for name, matrix in ("Before", MATRIX), ("After", MATRIX / 2):
            pd.DataFrame(matrix, LABELS, LABELS).to_excel(writer, sheet_name=name)
    with pytest.raises(bc.InputError, match=r"'Before', 'After'.*sheet="):
        bc.read(path)
    assert_values(bc.read(path, sheet="after"), PAIRS / 2)


def test_a_formula_without_a_result_is_not_taken_for_a_missing_value(tmp_path):
    frame = pd.DataFrame(MATRIX, LABELS, LABELS, dtype=object)
    frame.iloc[0, 1] = "=B3"
    frame.to_excel(tmp_path / "data.xlsx")
    with pytest.raises(bc.InputError, match="Cell C2 holds a formula"):
        bc.read(tmp_path / "data.xlsx")


@pytest.mark.parametrize(
    ("suffix", "message"),
    [
        ("xlsx", "not an .xlsx"),
        ("mat", "not a MATLAB"),
        ("npy", "not a .npy"),
        ("csv", "not text"),
        ("pkl", "not read"),
    ],
)
def test_files_that_are_not_what_they_claim(tmp_path, suffix, message):
    (path := tmp_path / f"data.{suffix}").write_bytes(bytes(range(255)) * 3)
    with pytest.raises(bc.InputError, match=message):
        bc.read(path)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"(4, 4)", b"(4, 4 "), (b"}", b"'"), (b"'<f8'", b"[1,2]"), (b"(4, 4)", b"(-4,4)")],
)
def test_a_damaged_npy_header_is_named(tmp_path, old, new):
    np.save(path := tmp_path / "data.npy", MATRIX)
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    with pytest.raises(bc.InputError, match=r"not a \.npy"):
        bc.read(path)


def matlab_object(name):
    """The bytes of a variable of the opaque class, as a string or a table is saved."""

    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def flags(number):
        return element(6, struct.pack("<II", number, 0))

    handle = (
        flags(13) + element(5, struct.pack("<ii", 1, 1)) + element(1, b"") + element(6, bytes(4))
    )
    texts = b"".join(element(1, text) for text in (name, b"MCOS", b"string"))
    return element(14, flags(17) + texts + element(14, handle))


def test_a_mat_file_may_also_hold_objects(tmp_path):
    savemat(path := tmp_path / "data.mat", {"s": MATRIX})
    raw = path.read_bytes()
    path.write_bytes(raw[:128] + matlab_object(b"labs") + raw[128:] + matlab_object(b"notes"))
    assert_values(bc.read(path))
    assert "cellstr" in str(bc.read(path))
    path.write_bytes(raw[:128] + matlab_object(b"table"))
    with pytest.raises(bc.InputError, match="MATLAB objects"):
        bc.read(path)


def test_a_table_from_r_may_have_unnamed_dimensions(cases):
    """R saved table(d$stimulus, d$response) for 40 invented trials."""
    data = bc.read(cases / "r_table.rds", layout="confusions")
    assert data.labels == ["cup", "mug", "fork", "hat"]
    assert data.values[0, 1] == pytest.approx((2 + 1) / (6 + 9))
