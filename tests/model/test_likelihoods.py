"""A new likelihood reaches every engine, with no change to any of them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import logsumexp

import bayesclust as bc
import reference
from bayesclust.model.families import LIKELIHOODS
from problems import as_sets, planted
from student_t import StudentT

T = {"likelihood": "student-t"}
MEMBERS = np.arange(7)[:, None] < 3


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(LIKELIHOODS, StudentT.name, StudentT())


@pytest.fixture
def values():
    noise = np.random.default_rng(0).normal(0, 0.05, 21)
    return reference.design(MEMBERS, 0.6) @ [0.4, 0.4] + noise + 0.5 * (np.arange(21) == 20)


def log_likelihood(values, parameters, rho=0.6):
    return stats.t.logpdf(values, 4, parameters @ reference.design(MEMBERS, rho).T, 0.05)


@pytest.mark.parametrize("rho", [0.6, "free"])
def test_the_fit_is_the_likeliest(values, rho):
    fit = bc.evaluate(bc.Similarity(values, scale="identity"), MEMBERS, rho=rho, sigma=0.05, **T)

    def loss(x):
        return -log_likelihood(values, x[:2], x[2] if rho == "free" else rho).sum()

    best = optimize.minimize(loss, [0.4, 0.4, 0.6], method="L-BFGS-B", tol=1e-12)
    assert_allclose([*fit.weights, fit.constant, fit.rho], best.x, atol=1e-4)


@pytest.mark.posterior
def test_the_evidence_and_the_posterior_match_a_grid(values):
    fit = bc.evaluate(bc.Similarity(values, scale="identity"), MEMBERS, rho=0.6, sigma=0.05, **T)
    grid = np.stack(np.meshgrid(*[np.arange(0.001, 1, 0.002)] * 2), axis=-1).reshape(-1, 2)
    joint = log_likelihood(values, grid).sum(axis=1)
    joint += stats.halfnorm.logpdf(grid, scale=[0.5, 1]).sum(axis=1)
    evidence = bc.evidence(fit)
    assert evidence.log_evidence == pytest.approx(logsumexp(joint) + 2 * np.log(0.002), abs=0.02)
    assert abs(evidence.laplace_gap) < 0.5

    idata = bc.sample(fit, chains=1, log_likelihood=True, random_seed=0, progressbar=False)
    draws = np.column_stack([idata.posterior[name][0] for name in ("weight", "constant")])
    assert_allclose(draws.mean(axis=0), np.exp(joint - logsumexp(joint)) @ grid, atol=0.006)
    assert_allclose(idata.log_likelihood["similarity"][0], log_likelihood(values, draws))
    assert "studentt" in bc.build_model(fit)["similarity"].owner.op.__class__.__name__.lower()


def test_an_outlier_does_not_inflate_the_noise_that_features_are_judged_by(values):
    data = bc.Similarity(values, scale="identity")
    fit = bc.evaluate(data, MEMBERS, rho="free", sigma=0.2, **T).refit(sigma=0.05)
    assert fit.rho == pytest.approx(
        bc.evaluate(data, MEMBERS, rho="free", sigma=0.05, **T).rho, abs=1e-3
    )
    assert fit.residual_sd == pytest.approx(0.05, rel=0.25)
    assert not fit.summary()["doubtful"].any()
    assert abs(bc.evidence(fit, priors=bc.Priors(sigma_scale=0.2)).laplace_gap) < 1


def test_simulation_draws_its_noise():
    options = {"sigma": 0.1, "constant": 0, "labels": range(100), "random_seed": 0}
    noise = bc.simulate([], [], **options, **T).values[np.triu_indices(100, 1)]
    assert stats.kstest(noise, stats.t(4, scale=0.1).cdf).pvalue > 0.05


def test_the_search_sees_through_outliers_and_its_fit_is_saved(tmp_path):
    members, data = planted(1, 14, 2)
    values = data.values[np.triu_indices(14, 1)] + 0.4 * (np.arange(91) % 30 == 0)
    data = bc.Similarity(values, scale="identity")
    options = {"sigma": 0.05, "rho": 0.5, "structure_cost": True, "effort": 0.2}
    robust, plain = (bc.search(data, progressbar=False, **options, **own) for own in (T, {}))
    assert as_sets(robust.features) == as_sets(members) != as_sets(plain.features)
    robust.save(tmp_path / "fit.json")
    assert bc.load(tmp_path / "fit.json") == robust


def test_what_needs_a_gaussian_says_so(values):
    with pytest.raises(bc.InputError, match=r"no search for the mixed model \(student-t"):
        bc.search(values, model="mixed", **T)
