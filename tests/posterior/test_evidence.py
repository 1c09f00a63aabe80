import tracemalloc

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import log_ndtr, logsumexp

import bayesclust as bc
import oracles
from bayesclust.posterior.evidence.orthant import log_orthant
from problems import planted, random_features, uneven_stack


@pytest.mark.parametrize(("rho", "expected"), [(0, 121.081), (0.4, 122.476), (1, 117.292)])
def test_table_1_exact(kinship_mean, table_1, rho, expected):
    result = bc.evidence(bc.evaluate(kinship_mean, table_1, rho=rho, sigma=0.09))
    assert result.log_evidence == pytest.approx(expected, abs=0.001)
    assert result.method == "exact"


def test_table_1_laplace_and_the_posterior_of_rho(kinship_mean, table_1):
    fit = bc.evaluate(kinship_mean, table_1, rho=0.4, sigma=0.09)
    assert bc.evidence(fit).laplace == pytest.approx(122.509, abs=0.001)
    free = bc.evidence(fit.refit(rho="free"))
    assert (free.log_evidence, free.laplace) == pytest.approx((121.788, 121.987), abs=0.001)
    assert (free.rho_mean, free.rho_sd) == pytest.approx((0.317, 0.162), abs=0.001)


def test_table_1_on_the_bundled_sortings(sortings, table_1):
    result = bc.evidence(bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09))
    assert result.log_evidence == pytest.approx(97.670, abs=0.001)


def test_the_terms_that_separate_the_gcc_from_laplace(sortings, table_1):
    fit = bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09)
    result = bc.evidence(fit)
    log_prior = stats.halfnorm.logpdf([*fit.weights, fit.constant], scale=[0.5] * 9 + [1]).sum()
    assert result.terms["difference"].to_dict() == pytest.approx(
        {
            "fit": 0,
            "parameters": 10 / 2 * np.log(105),
            "log_det": 0,
            "prior": log_prior,
            "noise": -105 / 2 * np.log(2 * np.pi * 0.09**2),
        }
    )
    assert list(result.terms.sum())[:2] == pytest.approx([fit.gcc, -result.laplace])


@pytest.mark.parametrize("seed", range(4))
def test_uneven_ratings_and_weights_at_zero_against_rejection_sampling(seed):
    rng = np.random.default_rng(seed)
    members = random_features(rng, 10, 4)
    truth = bc.simulate(members, [0.3, 0.2, 0, 0], rho=0.5, sigma=0)
    data = bc.Similarity(uneven_stack(rng, truth.values), scale="identity")
    fit = bc.evaluate(data, members, rho=0.5, sigma="sem")
    result, (expected, error) = bc.evidence(fit), oracles.log_evidence(fit)
    assert result.log_evidence == pytest.approx(expected, abs=4 * (error + result.error))


def test_a_constant_alone_against_quadrature():
    values = np.random.default_rng(0).normal(0.01, 0.1, 10)
    fit = bc.evaluate(bc.Similarity(values, scale="identity"), [], sigma=0.1)
    expected, _ = integrate.quad(
        lambda c: stats.norm.pdf(values, c, 0.1).prod() * stats.halfnorm.pdf(c), 0, 1
    )
    assert bc.evidence(fit).log_evidence == pytest.approx(np.log(expected))


@pytest.mark.parametrize(("size", "mean"), [(5, 0), (50, 0), (50, -6), (10, -300), (50, 2)])
def test_orthant_probability_against_the_one_factor_formula(size, mean):
    """With correlations of ½, the coordinates are independent given one shared factor."""
    factor, step = np.linspace(-10, 10 - 2 * min(mean, 0), 200_001, retstep=True)
    log_integrand = stats.norm.logpdf(factor) + size * log_ndtr(mean * np.sqrt(2) + factor)
    estimates = log_orthant(np.full(size, float(mean)), (np.eye(size) + 1) / 2, 11)
    error = estimates.std(ddof=1) / np.sqrt(len(estimates))
    assert error < 0.003
    assert estimates.mean() == pytest.approx(logsumexp(log_integrand, b=step), abs=4 * error + 1e-7)


def test_laplace_names_a_weight_at_zero():
    members, _ = planted(0, 12, 3)
    data = bc.simulate(members, [0.3, 0.3, 0], random_seed=1)
    fit = bc.evaluate(data, members, sigma=0.05)
    with pytest.warns(bc.BayesclustWarning, match="weight of 'F3' is at or near zero"):
        assert bc.evidence(fit).laplace_gap > 0.1


def test_importance_sampling_holds_only_a_few_predictions_at_a_time():
    features = np.arange(50)[:, None] < 20
    data = bc.simulate(features, [0.5], model="ratio", rho=0.5, random_seed=0)
    fit = bc.evaluate(data, features, model="ratio", sigma=0.05)
    tracemalloc.start()
    try:
        assert bc.evidence(fit).rho_mean == pytest.approx(0.5, abs=0.1)
        assert tracemalloc.get_traced_memory()[1] < 100e6  # all at once would take 300 MB
    finally:
        tracemalloc.stop()
