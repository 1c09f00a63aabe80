"""Sets of items with no rated pair between them."""

import numpy as np
import pytest

import bayesclust as bc

ANIMALS, TOOLS = ([f"{kind}{at}" for at in range(3)] for kind in ("animal", "tool"))


@pytest.fixture(scope="module")
def data(cases):
    return bc.read(cases / "blocks.csv")


def kinds(items):
    return {item[:-1] for item in items}


def test_a_notice_names_the_sets(cases):
    with pytest.warns(bc.BayesclustWarning, match="2 sets with no rated pair.*'animal5'.*'tool0'"):
        data = bc.read(cases / "blocks.csv")
    assert data.notices[0] in bc.evaluate(data, [ANIMALS], sigma=0.02).notices


def test_one_rated_pair_links_the_sets_but_does_not_make_a_join_a_finding(data):
    values = data.values.copy()
    values[0, -1] = 0.2
    fit = bc.search(values, sigma=0.02, rho=1, effort=0.2, progressbar=False)
    assert fit.data.notices == ()
    assert fit.summary().loc["F1", ["size", "doubtful"]].tolist() == [6, True]
    assert "joined-sets" in [notice.code for notice in fit.notices]


@pytest.mark.parametrize(
    "options", [{}, {"rho": 1}, {"rho": "free"}, {"model": "mixed"}, {"structure_cost": True}]
)
def test_the_search_finds_each_sets_own_feature(data, options):
    fit = bc.search(data, sigma=0.02, effort=0.2, progressbar=False, **options)
    assert sorted(fit.summary()["items"]) == [ANIMALS, TOOLS]


@pytest.mark.parametrize(
    "options",
    [
        {"rho": 0},
        pytest.param({"model": "ratio", "rho": 0.5}, marks=pytest.mark.slow),
        {"max_features": 1},
    ],
)
def test_no_structure_that_the_search_keeps_joins_the_sets(data, options):
    fit = bc.search(data, sigma=0.02, effort=0.1, progressbar=False, **options)
    assert 0 < fit.n_features <= options.get("max_features", 50)
    for other in fit, *fit.runners_up, *fit.best_by_size.values():
        assert all(len(kinds(items)) == 1 for items in other.summary()["items"])


def test_a_join_that_the_number_of_features_forces_is_marked(data):
    fit = bc.search(data, sigma=0.02, rho=1, n_features=1, progressbar=False)
    assert fit.summary().loc["F1", ["items", "doubtful"]].tolist() == [ANIMALS + TOOLS, True]
    assert "is no finding" in repr(fit)


@pytest.mark.posterior
def test_the_sampler_over_structures_counts_each_sets_part(data):
    posterior = bc.sample_structures(
        data, sigma=0.02, rho=1, draws=40, chains=2, effort=0.3, random_seed=0, progressbar=False
    )
    likely = posterior.summary(min_probability=0.5)
    assert sorted(likely["items"]) == [ANIMALS, TOOLS]
    assert np.allclose(likely["weight"], 0.41, atol=0.03)
