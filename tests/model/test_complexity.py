"""The structures of Navarro's comment on Lee (2001), over nine items."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesclust as bc
import reference
from problems import planted, random_features

ITEMS = list("abcdefghi")
STRUCTURES = {
    "A, a partition": ("abc def ghi", 27, 729),
    "B, no shared pairs": ("abc cde efg", 27, 729),
    "C, a chain": ("abc bcd cde", 21, 621),
    # The printed determinants need every two features to share a pair. The text has only the
    # large feature share one with each of the others, which gives other values.
    "D as printed": ("abc abd abef", 44, 1224),
    "D as worded": ("abc def abde", 48, 1296),
    "E, large and overlapping": ("bcdefghi acdefghi abdefghi", 3430, 8232),
    "three pairs": ("ab cd ef", 1, 33),
}


@pytest.mark.parametrize(("words", "det", "det_with_constant"), STRUCTURES.values(), ids=STRUCTURES)
def test_determinants(words, det, det_with_constant):
    features = [list(word) for word in words.split()]
    without = bc.complexity(features, constant=False, labels=ITEMS)
    assert without.det == pytest.approx(det)
    assert without.hadamard_bound == np.prod([len(f) * (len(f) - 1) / 2 for f in features])
    assert bc.complexity(features, labels=ITEMS).det == pytest.approx(det_with_constant)


@pytest.mark.parametrize("rho", [0, 0.4, 1])
def test_the_matrix_is_the_gram_matrix_of_the_design(rho):
    members = random_features(np.random.default_rng(1), 9, 4)
    x, result = reference.design(members, rho), bc.complexity(members, rho=rho)
    assert_allclose(result.matrix, x.T @ x, atol=1e-12)
    assert result.log_det == pytest.approx(np.linalg.slogdet(x.T @ x)[1])
    assert result.log_det < result.log_hadamard_bound


def test_a_repeated_feature_is_degenerate():
    with pytest.raises(bc.InputError, match="'F2' has the same effect as 'F1'"):
        bc.complexity([list("abc"), list("abc")], labels=ITEMS)


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "mixed", "kinds": ["common", "distinctive", "common"]},
        {"model": "asymmetric", "rho": 0.3, "asymmetry": 0.8},
    ],
)
def test_the_other_models_have_their_own_g(settings):
    members = planted(0, 10, 3)[0]
    data = bc.simulate(members, [0.3, 0.2, 0.1], **settings, random_seed=0)
    data = data.ordered() if "asymmetry" in settings else data
    x, _ = reference.linear_problem(data, members, **settings)
    result = bc.complexity(members, **settings)
    assert np.allclose(result.matrix, x.T @ x)
    assert result.log_det == pytest.approx(np.linalg.slogdet(x.T @ x)[1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "ratio"}, "no one complexity matrix"),
        ({"model": "mixed"}, "needs kinds"),
        ({"model": "mixed", "rho": 0.5}, "has no rho"),
        ({"asymmetry": 0.5}, "has no asymmetry"),
    ],
)
def test_settings_that_the_model_lacks_are_refused(settings, message):
    with pytest.raises(bc.InputError, match=message):
        bc.complexity([list("ab"), list("cd")], **settings)
