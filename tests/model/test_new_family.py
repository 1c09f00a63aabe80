"""A new family reaches the search, the sampler and the evidence, with no change to any of them."""

from dataclasses import replace

import numpy as np
import pytest
from binomial import BASELINE, Binomial
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logsumexp, softmax

import bayesclust as bc
import reference
from bayesclust.model.families import FAMILIES
from problems import as_sets, planted

N_PEOPLE = 30
MEMBERS = np.arange(7)[:, None] < 3
STEP = 0.02
GRID = np.stack(np.meshgrid(*[np.arange(STEP / 2, 6, STEP)] * 2), axis=-1).reshape(-1, 2)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(FAMILIES, Binomial.name, Binomial())


def answers(members, parameters):
    """Each person says of each pair whether it belongs together."""
    chances = expit(BASELINE + reference.design(members, 0.6) @ parameters)
    stack = np.full((N_PEOPLE, len(members), len(members)), np.nan)
    draws = np.random.default_rng(0).random((N_PEOPLE, len(chances)))
    stack[:, *np.triu_indices(len(members), 1)] = draws < chances
    return bc.Similarity(stack)


@pytest.fixture
def fit():
    """With independent pairs, as the quadrature has them."""
    fit = bc.evaluate(answers(MEMBERS, [3, 3]), MEMBERS, rho=0.6, likelihood="binomial")
    return replace(fit, is_plain=True)


def log_likelihoods(fit, parameters):
    """(n_points, n_pairs), from rows of a weight and a constant."""
    counts = np.rint(N_PEOPLE * fit.data.values[np.triu_indices(7, 1)])
    chances = expit(BASELINE + parameters @ reference.design(MEMBERS, 0.6).T)
    return stats.binom.logpmf(counts, N_PEOPLE, chances)


def log_joint(fit, parameters):
    log_prior = stats.halfnorm.logpdf(parameters, scale=[5, 10]).sum(axis=1)
    return log_likelihoods(fit, parameters).sum(axis=1) + log_prior


def test_the_fit_is_the_posteriors_mode(fit):
    assert_allclose([*fit.weights, fit.constant], GRID[log_joint(fit, GRID).argmax()], atol=STEP)
    assert (fit.likelihood, fit.sigma, fit.n_parameters) == ("binomial", None, 2)


def test_the_search_recovers_planted_features_and_its_fit_is_saved(tmp_path):
    members = planted(1, 14, 3)[0]
    data = answers(members, [3, 2.5, 2, 3.5])
    fit = bc.search(data, rho=[0.6, 1], likelihood="binomial", effort=0.2, progressbar=False)
    assert as_sets(fit.features) == as_sets(members)
    assert fit.rho == 0.6
    assert f"Deviance explained  {fit.vaf:.1%}" in str(fit)
    assert_allclose([*fit.weights, fit.constant], [3, 2.5, 2, 3.5], atol=0.3)
    fit.save(tmp_path / "fit.json")
    assert bc.load(tmp_path / "fit.json") == fit


def test_the_evidence_matches_quadrature(fit):
    evidence = bc.evidence(fit, progressbar=False)
    expected = logsumexp(log_joint(fit, GRID)) + 2 * np.log(STEP)
    assert evidence.log_evidence == pytest.approx(expected, abs=0.02)
    assert abs(evidence.laplace_gap) < 0.1


@pytest.mark.posterior
@pytest.mark.slow
def test_the_posterior_matches_quadrature(fit):
    options = {"chains": 2, "log_likelihood": True, "random_seed": 0, "progressbar": False}
    idata = bc.sample(fit, **options)
    draws = np.column_stack([np.ravel(idata.posterior[name]) for name in ("weight", "constant")])
    masses = softmax(log_joint(fit, GRID))
    mean = masses @ GRID
    assert_allclose(draws.mean(axis=0), mean, atol=0.03)
    assert_allclose(draws.std(axis=0), np.sqrt(masses @ (GRID - mean) ** 2), rtol=0.1)
    pointwise = np.vstack(idata.log_likelihood["together"].to_numpy())
    assert_allclose(pointwise, log_likelihoods(fit, draws))


@pytest.mark.posterior
def test_the_pymc_model_has_the_same_density(fit):
    from pymc.model.transform.conditioning import remove_value_transforms

    model = remove_value_transforms(bc.build_model(fit))
    density = model.compile_logp(mode="FAST_COMPILE")({"weight": [2.5], "constant": 3.2})
    assert density == pytest.approx(log_joint(fit, np.array([[2.5, 3.2]])).item())
