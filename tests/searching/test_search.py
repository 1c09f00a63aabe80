import dataclasses
import functools

import numpy as np
import pytest

import bayesclust as bc
import reference
from problems import as_sets, planted

search = functools.partial(bc.search, progressbar=False)


def enumerated(data, rho, sizes, sigma, criterion="gcc", cost=False):
    """Every admissible structure's score and parameters."""
    for size in sizes:
        for members in reference.all_structures(data.n_items, size):
            x, y = reference.weighted_problem(data.values, members, rho)
            if reference.is_full_rank(x):
                score, parameters = reference.score(x, y, sigma, criterion)
                factor = cost * (2 if criterion == "bic" else 1)
                yield score + factor * reference.structure_cost(members), x @ parameters - y


@pytest.mark.parametrize(
    ("n_items", "most", "rho", "criterion", "cost"),
    [
        (5, 3, 0, "gcc", False),
        (5, 3, 0.4, "gcc", False),
        (5, 3, 1, "gcc", False),
        (6, 2, 0.7, "gcc", True),
        (6, 2, 0.2, "bic", False),
        (6, 2, 1, "bic", True),
    ],
)
@pytest.mark.parametrize("seed", [0, 1])
def test_search_equals_exhaustive_enumeration(n_items, most, rho, criterion, cost, seed):
    values = np.random.default_rng(seed).random(n_items * (n_items - 1) // 2)
    values[0] = np.nan if seed else values[0]
    data = bc.Similarity(values)
    fit = search(
        data, sigma=0.1, rho=rho, criterion=criterion, structure_cost=cost, max_features=most
    )
    found = getattr(fit, criterion) + cost * (2 if criterion == "bic" else 1) * fit.structure_cost
    best = min(score for score, _ in enumerated(data, rho, range(most + 1), 0.1, criterion, cost))
    assert found == pytest.approx(best)


def test_n_features_minimises_the_squared_error():
    data = bc.Similarity(np.random.default_rng(2).random(15))
    fit = search(data, sigma=0.3, rho=0.5, n_features=2, structure_cost=False)
    assert fit.n_features == 2
    assert fit.sse == pytest.approx(min(e @ e for _, e in enumerated(data, 0.5, [2], 0.3)))


def test_kinship_beats_the_published_solution(kinship_mean):
    fit = search(kinship_mean, sigma=0.09, structure_cost=False)
    assert (fit.rho, fit.n_features) == (0.2, 8)
    assert fit.gcc == pytest.approx(55.914, abs=0.001)


@pytest.mark.parametrize("rho", [0, 0.5, 1])
def test_the_grid_finds_planted_features_and_their_rho(rho):
    members, data = planted(1, 14, 3, rho, sigma=0.02)
    fit = search(data, sigma=0.02, rho=[0, 0.5, 1], structure_cost=True, effort=0.3)
    assert fit.rho == rho
    assert fit.gcc == pytest.approx(bc.evaluate(data, members, rho=rho, sigma=0.02).gcc)


@pytest.fixture(scope="module")
def fit(sortings):
    return search(
        sortings, sigma=0.12, rho=[0, 0.5, 1], structure_cost=False, effort=0.2, random_seed=3
    )


def test_the_seed_alone_fixes_the_result(sortings, fit):
    again = search(sortings, **dataclasses.asdict(fit.settings), n_jobs=1)
    assert again == fit
    assert again.runners_up == fit.runners_up


def test_an_unseeded_search_records_its_seed(sortings):
    fit = search(sortings, rho=1, effort=0.02, random_seed=None)
    assert search(sortings, **dataclasses.asdict(fit.settings)) == fit


def test_heaviest_first(fit):
    assert fit.weights.is_monotonic_decreasing
    assert fit.weights.min() > 0


def test_alternatives_are_fits_in_their_own_right(sortings, fit):
    scores = [fit.gcc] + [other.gcc for other in fit.runners_up]
    assert np.diff(scores).min() > -1e-9
    assert len({frozenset(as_sets(f.features)) for f in [fit, *fit.runners_up]}) == len(scores) > 10
    assert fit.best_by_rho[fit.rho] == fit.best_by_size[fit.n_features] == fit
    assert list(fit.best_by_size)[: fit.n_features + 2] == list(range(fit.n_features + 2))
    for rho, row in fit.profile.iterrows():
        again = bc.evaluate(sortings, fit.best_by_rho[rho].features, rho=rho, sigma=0.12)
        assert (row["gcc"], row["vaf"]) == pytest.approx((again.gcc, again.vaf))
    assert 1 <= fit.n_starts_at_best <= fit.n_starts


def test_distinctive_features_are_reported_by_their_smaller_side(fit):
    sizes = fit.best_by_rho[0].features.sum()
    assert (sizes.between(2, 7) | (sizes == 14)).all()


def test_data_without_features_give_a_constant_and_say_so():
    values = np.random.default_rng(0).normal(0.5, 0.01, 28)
    fit = search(values, sigma=0.1, effort=0.2)
    assert "No group of items stands out from the noise" in repr(fit)
    assert (fit.n_features, len(fit.summary())) == (0, 0)
    assert (fit.constant, fit.vaf) == pytest.approx((values.mean(), 0), abs=1e-9)
    assert "additive constant" in repr(fit)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rho": [0.5, 2]}, "rho must be a number from 0 to 1, not 2"),
        ({"rho": []}, "empty sequence"),
        ({"rho": "any"}, "rho must be a number"),
        ({"sigma": -1}, "sigma must be a positive number"),
        ({"criterion": "aic"}, "one of 'gcc', 'bic'"),
        ({"n_features": 2.5}, "whole number"),
        ({"n_features": 6}, "6 pairs determine at most 5"),
        ({"max_features": 1000}, "limited to 200"),
        ({"effort": 0}, "effort must be a positive number"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_seed": -1}, "random_seed"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(bc.InputError, match=message):
        search(np.linspace(0, 1, 6), **options)


@pytest.mark.parametrize("sigma", [1, 3, 1000])
def test_a_sigma_beyond_the_datas_range_keeps_no_feature(sigma):
    fit = bc.search(planted(0, 10, 3)[1], sigma=sigma, rho=1, progressbar=False)
    assert fit.n_features == 0
    assert any("exceeds the SD" in notice for notice in fit.notices)


def test_the_profile_holds_all_that_the_search_minimised():
    options = {"sigma": 0.05, "rho": [0, 0.5, 1], "effort": 0.1, "progressbar": False}
    fit = bc.search(planted(0, 10, 2)[1], structure_cost=True, **options)
    scores = fit.profile["gcc"] + fit.profile["structure_cost"]
    assert (scores.idxmin(), scores.min()) == (fit.rho, pytest.approx(fit.gcc + fit.structure_cost))
