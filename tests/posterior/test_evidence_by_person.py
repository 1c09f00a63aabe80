"""The evidence by participant or group, and the test of whether groups differ at all."""

import functools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

import bayesclust as bc
from bayesclust.analysis.fit import model_of
from bayesclust.posterior.evidence import bridge, integration
from bayesclust.posterior.evidence.group_differences import log_factor_given_spreads
from bayesclust.posterior.nuts import SamplerOptions
from choices import QUIET, effects, log_likelihoods
from hierarchies import DenseRatings, with_misfit
from problems import planted

pytestmark = pytest.mark.posterior

FEATURE = np.arange(5)[:, None] < 3
PRIORS = bc.Priors(weight_scale=0.2, constant_scale=0.2)


@pytest.fixture(autouse=True)
def _short_chains(monkeypatch):
    """The errors that the tests allow are the stated ones, which grow to match."""
    short = functools.partial(SamplerOptions, draws=400, tune=100, chains=2)
    monkeypatch.setattr(integration, "SamplerOptions", short)
    monkeypatch.setattr(bridge, "TUNING", bridge.TUNING._replace(n_bridge_proposals=800))


@functools.cache
def ratings(groups="", rated=1.0):
    """So noisy that the prior itself is a good importance sampler."""
    rng = np.random.default_rng(0)
    stack = 0.15 + 0.2 * FEATURE * FEATURE.T + rng.normal(0, 0.2, (5, 5))
    stack = stack + rng.normal(0, 0.3, (4, 5, 5))
    is_rated = np.triu(rng.random(stack.shape) < rated, 1)
    data = bc.Similarity(np.where(is_rated, stack, np.nan), scale="identity")
    return data.with_groups(dict(enumerate(groups))) if groups else data


def by_monte_carlo(fit, weight_scale=0.2, tied=False, size=40_000):
    """The log evidence of `ratings` and its error, from draws of the population's prior."""
    rng = np.random.default_rng(0)
    group = [0, 1, 0, 1] if fit.data.groups else [0] * 4
    means = abs(rng.normal(0, [weight_scale, 0.2], (size, 2, 2)))[:, group]
    spreads = abs(rng.normal(0, [weight_scale / 2, 0.1], (size, 2, 2)))[:, group]
    if tied and fit.data.groups:
        means[..., 0] = means[:, :1, 0]
    elif tied:
        spreads[..., 0] = 0
    means = means.reshape(size, 8)
    spreads = spreads.reshape(size, 8)

    dense = DenseRatings(model_of(fit))
    design, misfit = np.hsplit(dense.loadings, [8])
    covariance = misfit @ misfit.T + np.diag(dense.noise**2)
    residuals = dense.ratings - means @ design.T
    # Woodbury's identity adds the people's spread to that covariance.
    weighted = np.linalg.solve(covariance, design)
    inner = np.eye(8) + spreads[..., None] * (design.T @ weighted) * spreads[:, None]
    pulls = spreads * (residuals @ weighted)
    gains = (pulls * np.linalg.solve(inner, pulls[..., None])[..., 0]).sum(axis=1)
    logs = stats.multivariate_normal.logpdf(residuals, cov=covariance)
    logs += (gains - np.linalg.slogdet(inner)[1]) / 2
    log_mean = logsumexp(logs) - np.log(size)
    return log_mean, stats.sem(np.exp(logs - log_mean))


def assert_within_errors(found, error, expected, its_error=0.0):
    both = np.hypot(error, its_error)
    assert both < 0.12
    assert found == pytest.approx(expected, abs=3 * both)


def test_incomplete_ratings_by_participant():
    fit = bc.evaluate(ratings(rated=0.8), FEATURE, rho=1, by="participant")
    assert model_of(fit).solution.family.misfit_sd > 0.05
    result = bc.evidence(fit, priors=PRIORS, **QUIET)
    assert (result.method, result.groups_log_bayes_factor) == ("bridge sampling", None)
    assert_within_errors(result.log_evidence, result.error, *by_monte_carlo(fit))


@pytest.mark.parametrize(("by", "groups"), [("participant", ""), ("group", "abab")])
@pytest.mark.slow
def test_beside_a_fit_by_person_a_pooled_fit_stands_for_no_differences(by, groups):
    pooled = bc.evaluate(ratings(groups), FEATURE, rho=1, sigma=0.2)
    fits = {"apart": pooled.refit(by=by), "pooled": pooled}
    with pytest.warns(bc.BayesclustWarning, match="'pooled' stands for the model in which"):
        table = bc.compare(fits, priors=PRIORS, **QUIET)
    assert table["rank_gcc"].isna().all()
    for name, row in table.iterrows():
        expected = by_monte_carlo(fits["apart"], tied=name == "pooled")
        assert_within_errors(row["log_evidence"], row["error"], *expected)


@pytest.mark.slow
def test_prior_sensitivity_by_group():
    pooled = bc.evaluate(ratings("abab"), FEATURE, rho=1, sigma=0.2)
    fits = {"pooled": pooled, "apart": pooled.refit(by="group")}
    row = bc.prior_sensitivity(fits, weight_scales=[0.6], priors=PRIORS, **QUIET).loc[0.6]
    apart, tied = (by_monte_carlo(fits["apart"], 0.6, tied) for tied in (False, True))
    assert_within_errors(row["apart"], row["error"], apart[0] - tied[0], apart[1] + tied[1])


@pytest.fixture(scope="module")
def trials():
    weights = pd.DataFrame([[2.0], [1.0]], ["a", "b"], ["F1"])
    options = {"trials": 120, "participants": 2, "weight_sd": 0.5, "random_seed": 0}
    return bc.simulate(FEATURE, weights, rho=0.7, **options)


def by_quadrature(data, rho, groups, tied=False):
    """The log evidence of `trials`. `groups` lists each group's people."""
    middles = (np.arange(60) + 0.5) / 60
    means = 2 * stats.halfnorm.ppf(middles)
    spreads = stats.halfnorm.ppf(middles)
    nodes, masses = np.polynomial.hermite_e.hermegauss(60)
    weights = means[:, None, None] + spreads[:, None] * nodes
    grid = np.linspace(-10, 14, 241)
    design = effects(data, FEATURE, rho)
    by_trial = np.array([log_likelihoods(design, [weight]) for weight in grid])
    by_person = []
    for person in range(4):
        curve = by_trial[:, data.responses.rater == person].sum(axis=1)
        by_person.append(np.exp(np.interp(weights, grid, curve)) @ masses / masses.sum())
    by_mean = np.array([np.array(by_person)[own].prod(axis=0).mean(axis=1) for own in groups])
    return np.log(by_mean.prod(axis=0).mean() if tied else by_mean.mean(axis=1).prod())


@pytest.mark.slow
def test_choices_by_group_and_pooled(trials):
    pooled = bc.evaluate(trials, FEATURE, rho=0.7)
    fits = {"apart": pooled.refit(by="group"), "pooled": pooled}
    table = bc.compare(fits, priors=bc.Priors(weight_scale=0.2), **QUIET)
    for name, row in table.iterrows():
        expected = by_quadrature(trials, 0.7, [[0, 1], [2, 3]], tied=name == "pooled")
        assert_within_errors(row["log_evidence"], row["error"], expected)


@pytest.mark.slow
def test_the_bayes_factor_for_rho_in_choices_by_participant(trials):
    data = trials.with_groups(dict.fromkeys(trials.participants, "all"))
    fit = bc.evaluate(data, FEATURE, by="participant")
    row = bc.bayes_factor(fit, rho=0, priors=bc.Priors(weight_scale=0.2), **QUIET).loc[0]
    rhos = [0, *(np.arange(10) + 0.5) / 10]
    fixed, *free = (by_quadrature(data, rho, [[0, 1, 2, 3]]) for rho in rhos)
    assert_within_errors(row["log_bayes_factor"], row["error"], logsumexp(free, b=0.1) - fixed)


@pytest.mark.parametrize("groups", ["abab", "abcd"], ids=["of two people", "lone"])
def test_the_factor_for_groups_is_that_of_all_the_ratings(groups):
    data, members = with_misfit(4, 7)
    model = model_of(bc.evaluate(data.with_groups(dict(enumerate(groups))), members, by="group"))
    spreads = np.array([[0.03, 0.05, 0.04], [0.06, 0.02, 0.03]])
    dense = DenseRatings(model)
    design, misfit = np.hsplit(dense.loadings, [12])
    together = np.equal.outer([*groups], [*groups])
    within = np.diag(spreads[[0, 1, 0, 1]].ravel() ** 2) if groups == "abab" else 0

    def log_evidence(scatters):
        between = np.kron(together, np.diag(np.append(scatters, 1) ** 2))
        common = np.kron(np.ones((4, 4)), np.diag([0.25, 0.25, 1]))
        covariance = design @ (within + between + common) @ design.T
        covariance += misfit @ misfit.T + np.diag(dense.noise**2)
        return stats.multivariate_normal.logpdf(dense.ratings, cov=covariance)

    sds = 0.01 * 2 ** np.arange(6)
    patterns = np.array([[1, 1], [1, 1], [1, 0], [0, 1]])
    logs = [log_evidence(sd * pattern) for sd in sds for pattern in patterns]
    expected = logsumexp(logs) - np.log(len(logs)) - log_evidence([0, 0])
    assert log_factor_given_spreads(model.prior, spreads) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("difference", "low", "high"), [(0, -3, 0), (0.08, 2.3, 20)])
@pytest.mark.slow
def test_groups_that_differ_in_one_feature_of_six_are_not_called_alike(difference, low, high):
    """Independent priors on the groups' means give about −14 and −6."""
    members = planted(0, 15, 6)[0]
    weights = pd.DataFrame(np.full((2, 6), 0.2), ["a", "b"])
    weights.iloc[1, 0] += difference
    data = bc.simulate(members, weights, participants=20, weight_sd=0.05, random_seed=0)
    result = bc.evidence(bc.evaluate(data, members, by="group"), **QUIET)
    assert low < result.groups_log_bayes_factor < high
