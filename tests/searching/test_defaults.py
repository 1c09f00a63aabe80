"""What the search does when it is told nothing."""

import numpy as np
import pytest

import bayesclust as bc
import choices
from problems import as_sets, planted
from studies_of_values import as_matrices

QUIET = {"progressbar": False}


def noise(seed, n_people):
    rng = np.random.default_rng(seed)
    n_items = rng.integers(8, 25)
    shape = n_people, n_items * (n_items - 1) // 2
    return as_matrices(rng.integers(1, 10, shape) if n_people > 1 else rng.random(shape))


@pytest.mark.slow
@pytest.mark.parametrize("n_people", [1, 12])
def test_noise_has_no_features(n_people):
    found = [bc.search(noise(seed, n_people), **QUIET).n_features for seed in range(20)]
    assert found.count(0) >= 19


@pytest.mark.slow
def test_planted_features_come_back_among_many_items_with_or_without_sigma():
    members, data = planted(0, 60, 5)
    for sigma in None, 0.05:
        assert as_sets(bc.search(data, sigma=sigma, **QUIET).features) == as_sets(members)


def test_the_papers_criterion_has_a_sigma_of_its_own(sortings):
    fit = bc.search(sortings, structure_cost=False, rho=1, effort=0.1, **QUIET)
    settings = fit.settings
    assert (settings.structure_cost, settings.max_features) == (False, 50)
    assert settings.sigma == pytest.approx(0.0353, abs=5e-5)


@pytest.mark.slow
def test_over_fifty_features_are_found_without_being_asked_for():
    members = np.arange(165)[:, None] // 3 == np.arange(55)
    data = bc.simulate(members, [0.5] * 55, constant=0.1, sigma=0.02, random_seed=0)
    assert as_sets(bc.search(data, rho=1, effort=0.2, **QUIET).features) == as_sets(members)


def test_a_search_that_is_cut_off_says_so_in_its_title(sortings):
    with pytest.warns(bc.BayesclustWarning, match=r"max_features \(2\), and so is unfinished"):
        fit = bc.search(sortings, max_features=2, **QUIET)
    assert "UNFINISHED" in str(fit).splitlines()[0]


@pytest.mark.parametrize("task", choices.TASKS)
def test_few_trials_each_do_not_bias_rho(task):
    members, _, data = choices.planted(
        0, 12, 3, rho=0.5, trials=3000, participants=300, weight_sd=0.7, task=task
    )
    fit = bc.evaluate(data, members, rho="free", by="participant")
    assert fit.rho == pytest.approx(bc.evaluate(data, members, rho="free").rho, abs=1e-4)
    assert fit.rho == pytest.approx(0.5, abs=0.05)


def test_a_search_by_people_with_few_trials_takes_rho_from_everyone():
    data = choices.planted(1, 10, 2, rho=0.5, trials=1500, participants=50, weight_sd=0.5)[2]
    fit = bc.search(data, by="participant", effort=0.3, **QUIET)
    assert fit.rho == bc.search(data, effort=0.3, **QUIET).rho == pytest.approx(0.5, abs=0.11)
    assert "from everyone's trials together" in str(fit)
