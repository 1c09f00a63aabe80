"""Noise, missing pairs, parallel work and Ctrl-C."""

import functools

import joblib
import numpy as np
import pytest

import bayesclust as bc
from problems import as_sets, planted, uneven_stack

search = functools.partial(bc.search, progressbar=False, effort=0.1)


@pytest.mark.parametrize(
    ("n_items", "missing", "rho"), [(30, 0, 0.5), (30, 0.3, 1), (100, 0, 1), (100, 0.3, 0.2)]
)
def test_the_structure_cost_returns_exactly_the_planted_features(n_items, missing, rho):
    members, data = planted(n_items, n_items, 6, rho, missing=missing)
    fit = search(data, sigma=0.05, rho=rho, structure_cost=True)
    assert as_sets(fit.features) == as_sets(members)
    assert not fit.notices


def test_unequally_rated_pairs():
    members, truth = planted(0, 30, 4, sigma=0)
    data = bc.Similarity(uneven_stack(np.random.default_rng(0), truth.values), scale="identity")
    assert as_sets(search(data, rho=0.5, structure_cost=True).features) == as_sets(members)


def test_pure_noise_gives_no_feature_under_the_structure_cost():
    noise = np.random.default_rng(0).normal(0.5, 0.1, 50 * 49 // 2)
    assert search(noise, sigma=0.1, structure_cost=True).n_features == 0


def test_without_it_the_invented_features_are_marked_and_the_planted_are_not():
    members, data = planted(0, 30, 6)
    with pytest.warns(
        bc.BayesclustWarning, match="may be noise.*with the structure cost"
    ) as caught:
        fit = search(data, sigma=0.05, rho=0.5, structure_cost=False)
    assert sum("may be noise" in str(warning.message) for warning in caught) == 1
    doubtful = fit.summary()["doubtful"]
    assert as_sets(fit.features.loc[:, ~doubtful]) == as_sets(members)
    assert f"{doubtful.idxmax()}?" in repr(fit)


@pytest.fixture(scope="module")
def job(sortings):
    return functools.partial(search, sortings, sigma=0.1, rho=[0.3, 0.6], random_seed=5)


def test_any_number_of_jobs_gives_the_same_result(job):
    first, *others = (job(n_jobs=n_jobs) for n_jobs in (1, 2, 5))
    for other in others:
        assert (other, other.runners_up) == (first, first.runners_up)


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_result(job):
    distributed = pytest.importorskip("distributed")
    expected = job()
    cluster = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        distributed.Client(**cluster) as client,
        distributed.get_task_stream(client) as stream,
        joblib.parallel_config(backend="dask"),
    ):
        fit = job()
    assert stream.data  # the workers did the work
    assert (fit, fit.runners_up) == (expected, expected.runners_up)


@pytest.mark.usefixtures("ctrl_c_after_growth")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_returns_the_best_so_far(sortings, n_jobs):
    with pytest.warns(bc.BayesclustWarning) as caught:
        fit = search(sortings, sigma=0.09, n_jobs=n_jobs)
    assert "interrupted" in str(caught[0].message)
    assert fit.interrupted
    assert fit.vaf > 0.8
