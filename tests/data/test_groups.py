"""Groups, and subsets of the participants."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayesclust as bc
from problems import stack_of

STACK = np.random.default_rng(0).integers(1, 10, (4, 5, 5)) * np.where(np.tri(5), np.nan, 1)
GROUPS = {"0": "a", "1": "b", "2": "a", "3": "b"}


@pytest.mark.parametrize(
    "groups", [GROUPS, pd.Series([*"abab"]), {3: "b", 2: "a", 1: "b", 0: "a", "absent": "c"}]
)
def test_groups_are_by_name_and_leave_the_data_alone(groups):
    data = bc.Similarity(STACK)
    grouped = data.with_groups(groups)
    assert (grouped.groups, data.groups, grouped) == (GROUPS, {}, data)
    assert "4 participants in 2 groups ('a', 'b')" in str(grouped)


def test_a_subset_keeps_its_people_their_groups_and_the_scale(sortings):
    data = bc.Similarity(STACK).with_groups(GROUPS)
    some = data.subset(["4", "0", "1", "2"], participants=[3, "0"])
    assert (some.groups, some.scale) == ({"0": "a", "3": "b"}, data.scale)
    assert some.values[0, 1] == pytest.approx((STACK[[0, 3], 0, 4].mean() - 1) / 8)
    two, pairs = sortings.subset(participants=["2", "80"]), np.triu_indices(15, 1)
    assert_allclose(two.values[pairs], stack_of(sortings)[[1, 79]].mean(axis=0)[pairs])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: data.with_groups(["a", "b", "a", "b"]), "dict or Series"),
        (lambda data: data.with_groups({"a": [0, 2], "b": [1, 3]}), "one group"),
        (lambda data: data.with_groups(GROUPS | {"1": None}), "No group .* '1'"),
        (lambda data: data.with_groups(GROUPS | {1: "a"}), "'1' is in two groups"),
        (lambda data: data.subset(participants=["0", "9"]), "no participant '9'"),
        (lambda data: data.subset(participants=[]), "nobody would be left"),
        (lambda data: bc.Similarity(data.values).with_groups(GROUPS), "name nobody"),
        (lambda data: bc.Similarity(data.values).subset(participants=["0"]), "name nobody"),
    ],
)
def test_bad_groups_and_subsets_are_refused(call, message):
    with pytest.raises(bc.InputError, match=message):
        call(bc.Similarity(STACK))
