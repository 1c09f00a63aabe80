import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform

import bayesclust as bc

LABELS = list("abcd")
UNIT = np.array([0.2, 0.3, 0.4, 0.5, 0.6, 0.7])
RATINGS = np.array([2.0, 3, 4, 5, 6, 8])


def pairs(data):
    return data.values[np.triu_indices(data.n_items, 1)]


def square(condensed, diagonal=1.0):
    return squareform(condensed) + diagonal * np.eye(4)


@pytest.mark.parametrize(
    ("raw", "options", "expected"),
    [
        (UNIT, {}, UNIT),
        (UNIT, {"dissimilarity": True}, 1 - UNIT),
        (UNIT, {"scale": (0, 2)}, UNIT / 2),
        (RATINGS, {}, (RATINGS - 2) / 6),
        (RATINGS, {"dissimilarity": True}, (8 - RATINGS) / 6),
        (RATINGS, {"scale": (1, 9)}, (RATINGS - 1) / 8),
        (RATINGS, {"scale": (1, 9), "dissimilarity": True}, (9 - RATINGS) / 8),
        (RATINGS, {"scale": "identity"}, RATINGS),
    ],
)
def test_unit_scale_rule(raw, options, expected):
    assert_allclose(pairs(bc.Similarity(raw, **options)), expected)


@pytest.mark.parametrize("diagonal", [100, np.inf, np.nan, "-"])
def test_the_diagonal_is_ignored(diagonal):
    matrix = square(UNIT).astype(object)
    np.fill_diagonal(matrix, diagonal)
    assert bc.Similarity(matrix, scale=(0, 1)) == bc.Similarity(UNIT)


def test_nan_is_missing_and_zero_is_not():
    data = bc.Similarity([np.nan, 0, 0.4, 0.5, 0.6, 0.7])
    assert data.n_pairs == 5
    assert_array_equal(data.values[0], [np.nan, np.nan, 0, 0.4])


def test_masked_cells_are_missing():
    matrix = square(UNIT)
    assert bc.Similarity(np.ma.masked_equal(matrix, 0.2)).n_pairs == 5


def test_the_data_do_not_change_with_their_source():
    matrix = square(UNIT)
    data = bc.Similarity(matrix)
    matrix[:] = 0
    assert_array_equal(pairs(data.subset(data.labels)), UNIT)
    with pytest.raises(ValueError, match="read-only"):
        data.values[0, 1] = 0


def test_rows_and_columns_are_matched_by_label():
    frame = pd.DataFrame(square(UNIT), index=LABELS, columns=LABELS)
    assert bc.Similarity(frame[list("cadb")]) == bc.Similarity(UNIT, labels=LABELS)


def test_a_subset_keeps_the_mapping():
    data = bc.Similarity(np.arange(1.0, 11), labels=list("abcde")).subset(list("dcba"))
    assert_allclose(data.values[0, 1:], (np.array([8, 6, 3]) - 1) / 9)


def test_asymmetry_is_averaged_and_described_beyond_rounding():
    matrix = square(UNIT)
    matrix[0, 1] += 0.002
    data = bc.Similarity(matrix)
    assert (data.values[1, 0], data.remarks) == (pytest.approx(0.201), ())
    matrix[0, 1] = 0.5
    data = bc.Similarity(matrix)
    assert data.values[1, 0] == pytest.approx(0.35)
    assert "The two directions of a pair differ by 0.05 on average" in str(data)


def with_cell(value):
    matrix = square(UNIT).astype(object)
    matrix[1, 2] = value
    return matrix


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.ones((4, 5)), {}, "square.* 4 × 5"),
        ([[1, 2], [1]], {}, "square"),
        (np.arange(7), {}, "condensed vector"),
        (np.eye(3), {}, "At least 4 items"),
        (np.broadcast_to(0.5, (5001, 5001)), {}, "5,001 items, and the limit is 5,000"),
        ("ratings.csv", {}, "bayesclust.read"),
        (with_cell(np.inf), {"labels": LABELS}, "Row 'b', column 'c' holds 'inf'"),
        (with_cell("high"), {"labels": LABELS}, "Row 'b', column 'c' holds 'high'"),
        (square(UNIT) * 1j, {}, "real numbers"),
        (np.full((4, 4), 3), {}, r"All values are equal \(3\)"),
        (np.full((4, 4), np.nan), {}, "no value"),
        (np.triu(square(UNIT)), {}, "below the diagonal is zero"),
        ([np.nan] * 3 + [0.1, 0.2, 0.3], {"labels": LABELS}, "No pair with 'a'"),
        (UNIT, {"labels": list("abcb")}, "'b' is repeated"),
        (UNIT, {"labels": list("abc")}, "3 labels for 4 items"),
        (UNIT, {"scale": (9, 1)}, "low below high"),
        (UNIT, {"dissimilarity": "yes"}, "True, False or None"),
        (RATINGS, {"labels": LABELS, "scale": (1, 7)}, "8 in row 'c', column 'd' is off"),
        (pd.DataFrame(square(UNIT), LABELS, list("abcx")), {}, "rows have 'd'.*columns have 'x'"),
    ],
)
def test_bad_data_are_named(values, options, message):
    with pytest.raises(bc.InputError, match=message):
        bc.Similarity(values, **options)


def test_sigma_from_participants():
    stack = np.array([square(r) for r in np.random.default_rng(0).integers(1, 10, (7, 6))])
    sds = stack[:, *np.triu_indices(4, 1)].std(axis=0, ddof=1)
    data = bc.Similarity(stack, scale=(1, 9))
    assert_array_equal(data.counts[0], [0, 7, 7, 7])  # both halves of a matrix are one rating
    assert bc.evaluate(data, [], sigma="sd").sigma == pytest.approx(sds.mean())
    default = bc.evaluate(data, [])
    assert default.sigma == pytest.approx(np.sqrt((sds**2).mean() / 7))
    assert default.unit_sigma == pytest.approx(default.sigma / 8)


def test_without_participants_sigma_is_assumed_with_a_notice():
    data = bc.Similarity(RATINGS, scale=(1, 9))
    with pytest.warns(bc.BayesclustWarning, match=r"No sigma was given, so σ is 0\.8"):
        assert bc.evaluate(data, []).unit_sigma == pytest.approx(0.1)
    with pytest.raises(bc.InputError, match="several participants"):
        bc.evaluate(data, [], sigma="sem")


def test_bundled_data(sortings, recwarn):
    assert (sortings.n_items, len(sortings.participants)) == (15, 85)
    assert bc.evaluate(sortings, []).sigma == pytest.approx(0.0353, abs=5e-5)
    recwarn.clear()
    consonants = bc.datasets.consonants()
    assert not recwarn
    assert consonants.labels[-1] == "NA"
    assert_array_equal(consonants.values[0, 1:4], [0.229, 0.432, 0.101])
