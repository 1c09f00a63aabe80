"""Equality, fingerprints and holding out reach down to each participant's ratings."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import bayesclust as bc
from bayesclust.data.responses import sortings as sortings_module
from bayesclust.data.similarity import hold_out

STACK = np.triu(np.random.default_rng(0).integers(0, 9, (4, 5, 5)) / 8, 1)
STACK = STACK + STACK.transpose(0, 2, 1) + np.eye(5)


def test_the_same_means_from_other_ratings_are_other_data():
    swapped = STACK.copy()
    swapped[:, 0, 1] = swapped[:, 1, 0] = STACK[::-1, 0, 1]
    one, other = bc.Similarity(STACK), bc.Similarity(swapped)
    assert_array_equal(one.values, other.values)
    assert one != other
    assert one == bc.Similarity(STACK[::-1])
    fits = {at: bc.evaluate(data, [["0", "1"]], sigma=0.1) for at, data in enumerate([one, other])}
    assert fits[0].fingerprint != fits[1].fingerprint
    assert bc.compare(fits)["probability"].tolist() == [0.5, 0.5]  # the likelihood sees only means


def test_sortings_equal_the_same_judgements_given_as_ratings(sortings):
    piles = sortings.responses.piles
    assert bc.Similarity(1.0 * (piles[:, :, None] == piles[:, None]), sortings.labels) == sortings


@pytest.mark.parametrize("kind", ["matrix", "ratings", "sortings"])
def test_a_held_out_pair_leaves_no_trace(sortings, kind, tmp_path):
    piles = sortings.responses.piles
    stack = 1.0 * (piles[:, :, None] == piles[:, None]) if kind == "sortings" else STACK.copy()
    stack = stack[0] if kind == "matrix" else stack
    data = sortings if kind == "sortings" else bc.Similarity(stack)
    rest = hold_out(data, np.array([0, 3]), np.array([1, 2]))
    stack[..., [0, 1, 2, 3], [1, 0, 3, 2]] = np.nan
    expected = bc.Similarity(stack, data.labels)
    assert rest == expected
    assert rest.subset(data.labels[3::-1]) == expected.subset(data.labels[3::-1])
    fit = bc.evaluate(rest, [])
    assert fit.sigma == pytest.approx(bc.evaluate(expected, []).sigma)
    fit.save(tmp_path / "fit.json")
    assert bc.load(tmp_path / "fit.json").data == expected


@pytest.mark.parametrize("unsorted", [0, 0.2])
def test_resampled_sortings_equal_those_of_the_people_drawn(unsorted, monkeypatch):
    monkeypatch.setattr(sortings_module, "BATCH_CELLS", 3 * 36)  # so that batches end midway
    rng = np.random.default_rng(0)
    piles = np.where(rng.random((9, 6)) < unsorted, -1, rng.integers(3, size=(9, 6)))
    source = sortings_module.Sortings(tuple("abcdef"), tuple("123456789"), piles)
    times = rng.multinomial(9, np.full(9, 1 / 9), size=7)
    for own, (count, total) in zip(times, source.totals_of_each(times), strict=True):
        drawn = piles.repeat(own, axis=0)
        judged = (drawn[:, :, None] >= 0) & (drawn[:, None] >= 0) & ~np.eye(6, dtype=bool)
        assert (count == judged.sum(axis=0)).all()
        assert (total == (judged & (drawn[:, :, None] == drawn[:, None])).sum(axis=0)).all()
