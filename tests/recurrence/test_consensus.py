"""What resamples agree on, and which features are one finding, in cases worked by hand."""

import numpy as np

from bayesclust.analysis.findings import first_versions
from bayesclust.model.blending import Structure
from bayesclust.model.feature_spaces import ANY_SUBSETS, Subsets
from bayesclust.model.rules.contrast import Contrast
from bayesclust.recurrence.consensus import Found, consensus

LETTERS = "abcdefghijklmnopqrstuvwx"


def members(words):
    rows = [[letter in word for word in words.split()] for letter in LETTERS]
    return np.array(rows, dtype=bool)


def agreed(resamples, rho=1, space=ANY_SUBSETS):
    structures = [Structure(Contrast(rho), members(words), None) for words in resamples]
    result = consensus([Found.of((own,), space, rho) for own in structures], space)
    return [["".join(np.array([*LETTERS])[own]) for own in tier.T] for tier in result]


def test_the_most_typical_version_stands_for_the_rest():
    resamples = ["abcde"] * 3 + ["abcdef"] * 3 + ["abcd"] * 2 + ["bcde"] * 2
    assert agreed(resamples) == [["abcde"], []]


def test_a_version_must_recur_without_the_matches_of_another():
    assert agreed(["abcde abcdef"] * 10) == [["abcde", "abcdef"], []]
    assert agreed(["abcdef"] * 6 + ["abcde", "abcdefg"] * 2) == [["abcdef"], []]


def test_tiers_and_variants():
    resamples = ["abc mn abd"] * 3 + ["abc xw abcde"] * 6 + ["abc op"]
    assert agreed(resamples) == [["abc"], ["wx", "mn", "abd"]]


def test_nothing_is_listed_unless_something_stands_out():
    assert agreed(["ab", "cd", "ef", "gh"] * 3) == [[], []]
    assert agreed([""] * 3) == [[], []]


def test_a_complement_counts_only_below_a_rho_of_one():
    resamples = ["abcd"] * 6 + [LETTERS[4:]] * 4
    assert agreed(resamples, rho=0.5) == [["abcd"], []]
    assert agreed(resamples, rho=1) == [[], ["abcd", LETTERS[4:]]]


def test_a_kept_feature_lends_no_support():
    space = Subsets({bytes(members("abcd")[:, 0]): "kept"})
    assert agreed(["abcd"] * 5 + ["abcd abcde"] * 5, space=space) == [[], ["abcde"]]


def findings(words, is_exact=False):
    everything = np.ones(len(words.split()), dtype=bool)
    return first_versions(members(words), everything, everything & is_exact).tolist()


def test_versions_of_one_group_are_one_finding_unless_each_recurs_exactly():
    assert findings("mn abcdefg abcd abcef") == [0, 1, 1, 1]
    assert findings("mn abcdefg abcd abcef", is_exact=True) == [0, 1, 2, 3]


def test_a_bridge_and_a_chain_of_arcs_are_not():
    assert findings("abcdef cdefgh") == [0, 1]
    assert findings("abcd bcde cdef defg efgh") == [0, 0, 2, 2, 4]
