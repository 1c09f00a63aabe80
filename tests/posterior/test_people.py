"""The hierarchical posterior."""

import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

import bayesclust as bc
import reference
from bayesclust.posterior.people.density import Density
from bayesclust.posterior.people.study import Study
from problems import planted, stack_of, study

pytestmark = pytest.mark.posterior
MEMBERS, WEIGHTS = planted(0, 10, 2)[0], [0.3, 0.2]
SHORT = {"draws": 400, "tune": 200, "chains": 2, "random_seed": 0, "progressbar": False}


def with_misfit(size, n_items=10, rated=1.0, noise=0.0):
    """Six in 100 of misfit that everyone shares, and perhaps more noise for the first person."""
    rng, members = np.random.default_rng(0), planted(0, n_items, 2)[0]
    stack = stack_of(study(rng, members, WEIGHTS, size, rated=rated))
    stack[0] += rng.normal(0, noise, stack[0].shape)
    return bc.Similarity(stack + rng.normal(0, 0.06, stack[0].shape), scale="identity"), members


@pytest.mark.parametrize("rho", [0.5, "free"])
def test_the_density_and_the_peoples_draws_are_those_of_all_the_ratings(rho):
    data = with_misfit(4)[0].with_groups(dict(enumerate("abab")))
    own = Study.of(bc.evaluate(data, MEMBERS, rho=rho, by="group"), bc.Priors())
    density, ratings = Density(own), stack_of(data)[:, *np.triu_indices(10, 1)].ravel()

    def in_full(parameters):
        means, spreads, free = density.split(parameters)
        design = np.kron(np.eye(4), reference.design(MEMBERS, free[0] if len(free) else rho))
        prior, between = means[[0, 1, 0, 1]].ravel(), np.diag(spreads[[0, 1, 0, 1]].ravel() ** 2)
        covariance = design @ between @ design.T + np.diag(own.noise.repeat(45) ** 2)
        covariance += own.misfit_sd**2 * np.kron(np.ones((4, 4)), np.eye(45))
        gain = between @ design.T @ np.linalg.inv(covariance)
        people = prior + gain @ (ratings - design @ prior), between - gain @ design @ between
        return multivariate_normal(design @ prior, covariance).logpdf(ratings), *people

    rng = np.random.default_rng(0)
    points = rng.uniform(0.03, 0.4, (3, density.size))
    gaps = [density.log_likelihood(density.split(at))[0] - in_full(at)[0] for at in points]
    assert np.ptp(gaps) < 1e-6
    draws = np.array(
        [density.draw_people(density.split(points[0]), rng).ravel() for _ in range(2000)]
    )
    _, mean, covariance = in_full(points[0])
    assert_allclose(draws.mean(axis=0), mean, atol=0.005)
    assert_allclose(np.cov(draws.T), covariance, atol=0.1 * covariance.max())

    for_sampler = density.for_sampler(np.array([0.3, 0.2, 0.5]))
    slopes = approx_fprime(points[0], lambda raw: for_sampler(raw)[0], 1e-6)
    assert_allclose(for_sampler(points[0])[1], slopes, atol=1e-4)


@pytest.mark.parametrize("rated", [1, 0.5])
def test_each_persons_noise_and_the_shared_misfit_are_recovered(rated):
    data, members = with_misfit(12, 40, rated, noise=0.2)
    own = Study.of(bc.evaluate(data, members, rho=0.5, by="participant"), bc.Priors())
    assert_allclose(own.noise, [np.hypot(0.1, 0.2), *[0.1] * 11], rtol=0.12)
    assert own.misfit_sd == pytest.approx(0.06, rel=0.1)


@pytest.mark.slow
def test_the_populations_interval_goes_by_the_people_and_not_the_pairs():
    for size, n_items in (16, 30), (16, 60), (64, 30):
        members = planted(0, n_items, 2)[0]
        data = study(np.random.default_rng(0), members, WEIGHTS, size, weight_sd=0.08)
        fit = bc.evaluate(data, members, rho=0.5, by="participant")
        table = fit.summary(bc.sample(fit, **SHORT))
        between = fit.individual_weights.std()
        assert_allclose(table["sd"], between / np.sqrt(size), rtol=0.25)
        assert_allclose(table["weight_sd"], between, rtol=0.15)


def test_a_difference_between_groups_is_found_where_it_is():
    weights = pd.DataFrame([[0.4, 0.2], [0.2, 0.2], [0.2, 0.2]], [*"abc"])
    people = {"participants": {"a": 20, "b": 10, "c": 10}, "weight_sd": 0.04, "random_seed": 0}
    fit = bc.evaluate(bc.simulate(MEMBERS, weights, **people), MEMBERS, by="group")
    table = bc.compare_groups(fit, posterior := bc.sample(fit, **SHORT))
    assert table.loc["F1", "probability"].round(2).tolist()[:2] == [1, 1]
    people = fit.refit(by="participant").individual_weights.groupby(fit.data.groups)
    errors = people.sem() ** 2  # Welch's, which a t distribution widens a little
    welch = [np.sqrt(errors.at[a, x] + errors.at[b, x]) for x, a, b in table.index]
    assert_allclose(table["sd"], np.multiply(welch, 1.15), rtol=0.2)
    own = fit.individual_weights
    assert_allclose(
        table["mean"], [own.at[a, x] - own.at[b, x] for x, a, b in table.index], atol=0.005
    )
    by_group = posterior.posterior["group_weight"].to_numpy()
    assert_allclose(posterior.posterior["weight"], by_group.mean(axis=2))
    others = fit.data.with_groups({who: int(who) % 3 for who in fit.data.participants})
    with pytest.raises(bc.InputError, match="for this fit"):
        bc.compare_groups(bc.evaluate(others, MEMBERS, by="group"), posterior)


def test_a_small_group_that_varies_more_gets_its_own_width():
    rng = np.random.default_rng(0)
    parts = [
        stack_of(study(rng, MEMBERS, WEIGHTS, n, weight_sd=sd)) for n, sd in ((8, 0.2), (32, 0.02))
    ]
    data = bc.Similarity(np.concatenate(parts), scale="identity")
    data = data.with_groups(dict(enumerate("a" * 8 + "b" * 32)))
    fit = bc.evaluate(data, MEMBERS, rho=0.5, by="participant")
    table = bc.compare_groups(fit, posterior := bc.sample(fit, **SHORT))
    assert (table["sd"].to_numpy() > 0.9 * fit.individual_weights[:8].sem()).all()
    by_group = posterior.posterior["group_weight"].to_numpy()
    assert_allclose(posterior.posterior["weight"], [0.2, 0.8] @ by_group)


def test_lone_matrices_are_their_own_groups_and_a_notice_says_so():
    data = with_misfit(3)[0].with_groups(dict(enumerate("abc")))
    posterior = bc.sample(bc.evaluate(data, MEMBERS, by="group"), **SHORT).posterior
    assert_allclose(posterior["group_weight"], posterior["participant_weight"])
    assert {"lone-groups", "few-people"} <= set(posterior.attrs["notice_codes"].split())


@pytest.mark.slow
@pytest.mark.parametrize(("rho", "rated", "groups"), [(0.5, 0.7, "aaaabbbb"), ("free", 1, "")])
def test_pymc_agrees_on_the_model_in_full(monkeypatch, rho, rated, groups):
    rng = np.random.default_rng(0)
    stack = stack_of(study(rng, MEMBERS, WEIGHTS, 8, weight_sd=0.15, rated=rated))
    data = bc.Similarity(stack + rng.normal(0, 0.06, (10, 10)), scale="identity")
    data = data.with_groups(dict(enumerate(groups))) if groups else data
    fit, options = bc.evaluate(data, MEMBERS, rho=rho, by="participant"), SHORT | {"draws": 4000}
    fast = bc.sample(fit, **options).posterior
    monkeypatch.setitem(sys.modules, "nutpie.compiled_pyfunc", None)
    full = (draws := bc.sample(fit, **options | {"tune": 800})).posterior
    assert draws.sample_stats["diverging"].mean() < 0.02  # centred people give 0.1 to 0.2
    assert (full.attrs["inference_library"], set(full.data_vars)) == ("pymc", set(fast.data_vars))
    for name in fast.data_vars:
        sd = fast[name].std(over := ["chain", "draw"])
        assert (abs(full[name].mean(over) - fast[name].mean(over)) < 0.3 * sd).all(), name
        # Quartiles, as few people give long tails.
        widths = (own[name].quantile([0.25, 0.75], over).diff("quantile") for own in (full, fast))
        assert_allclose(*widths, rtol=0.25, err_msg=name)


@pytest.mark.slow
def test_intervals_cover_and_equal_groups_seldom_differ():
    covered, clear = [], []
    for seed in range(25):
        members, rng = planted(seed, 15, 4)[0], np.random.default_rng(seed)
        data = study(rng, members, weights := rng.uniform(0.15, 0.35, 4), 12)
        data = data.with_groups({at: at % 2 for at in range(12)})
        fit = bc.evaluate(data, members, rho=0.5, by="group")
        table = fit.summary(posterior := bc.sample(fit, **SHORT), prob=0.94)
        gaps = bc.compare_groups(fit, posterior, prob=0.94)
        covered.append(table["lower"].lt(weights) & table["upper"].gt(weights))
        clear.append(gaps["lower"].gt(0) | gaps["upper"].lt(0))
    assert np.mean(covered) >= 0.85
    assert np.mean(clear) <= 0.12
