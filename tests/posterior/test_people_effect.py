"""Unless σ is stated, the posterior and the evidence allow for the people and for the misfit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesclust as bc
import choices
import reference
from bayesclust.analysis.fit import model_of
from problems import people_who_differ, planted, stack_of

MEMBERS = planted(1, 12, 3)[0]
PAIRS = np.triu_indices(12, 1)
DESIGN = reference.design(MEMBERS, 0.5)
QUICK = {"chains": 2, "random_seed": 0, "progressbar": False}


def own_weights(data):
    """(n_people, n_parameters)"""
    return np.linalg.lstsq(DESIGN, stack_of(data)[:, *PAIRS].T)[0].T


@pytest.mark.posterior
def test_the_interval_is_students_for_the_peoples_own_weights():
    data = people_who_differ(MEMBERS, rho=0.5, rho_sd=0, n_people=20)
    fit = bc.evaluate(data, MEMBERS, rho=0.5)
    summary = fit.summary(bc.sample(fit, resamples=300, **QUICK))
    lower, upper = stats.ttest_1samp(own_weights(data)[:, :3], 0).confidence_interval()
    assert_allclose(summary[["lower", "upper"]].T, [lower, upper], atol=0.004)
    assert_allclose(summary[["bootstrap_lower", "bootstrap_upper"]].T, [lower, upper], atol=0.004)


def test_the_covariance_is_that_of_the_misfit_and_the_people():
    """var(u) G⁻¹ + S/K, with so many people that S is known."""
    rng = np.random.default_rng(0)
    own = 0.4 + rng.standard_normal((400, 4)) @ rng.normal(0, 0.15, (4, 4))
    misfit = rng.normal(0, 0.02, len(DESIGN))
    stack = np.full((400, 12, 12), np.nan)
    stack[:, *PAIRS] = own @ DESIGN.T + misfit + rng.normal(0, 0.1, (400, len(DESIGN)))
    data = bc.Similarity(stack, scale="identity")
    model = model_of(bc.evaluate(data, MEMBERS, rho=0.5))

    inverse_gram = np.linalg.inv(DESIGN.T @ DESIGN)
    misfit_variance = np.linalg.lstsq(DESIGN, misfit)[1] / (len(DESIGN) - 4)
    expected = misfit_variance * inverse_gram + np.cov(own_weights(data).T) / 400
    found = model.best_sigma**2 * inverse_gram + model.people.moves @ model.people.moves.T
    assert_allclose(found, expected, atol=0.03 * expected.max())


def test_the_evidence_is_that_of_the_dense_covariance():
    """Every weight is far from zero, so truncation only doubles each prior."""
    data = people_who_differ(MEMBERS, rho=0.5, rho_sd=0.1, n_people=15)
    fit = bc.evaluate(data, MEMBERS, rho=0.6)
    model = model_of(fit)
    design = reference.design(MEMBERS, 0.6)
    effects = design @ model.people.moves + model.people.offsets(fit.solution.pair_basis)
    covariance = (design * [0.25, 0.25, 0.25, 1]) @ design.T + effects @ effects.T
    covariance += model.best_sigma**2 * np.eye(len(design))
    expected = stats.multivariate_normal.logpdf(data.values[PAIRS], cov=covariance) + 4 * np.log(2)
    result = bc.evidence(fit)
    assert result.log_evidence == pytest.approx(expected, abs=1e-3)
    assert abs(result.laplace_gap) < 0.05


def test_people_who_differ_in_rho_are_no_evidence_against_their_mean():
    data = people_who_differ(MEMBERS, rho=0.5, rho_sd=0.3, n_people=10)
    fit = bc.evaluate(data, MEMBERS, rho="free")
    within_a_standard_error = fit.rho + 0.07

    def log_bayes_factor(free):
        fixed = free.refit(rho=within_a_standard_error)
        return bc.evidence(free).log_evidence - bc.evidence(fixed).log_evidence

    assert log_bayes_factor(fit) < 0
    assert log_bayes_factor(fit.refit(sigma=fit.residual_sd)) > 5


def test_few_people_leave_no_weight_certain():
    """All five sort the second feature's items together, and differ over the first."""
    piles = np.array([[0, 0, 1, 1, 2, 2, 3, 4]] * 3 + [[0, 5, 1, 1, 2, 6, 3, 4]] * 2)
    piles[0, 5] = 7
    data = bc.Similarity((piles[:, :, None] == piles[:, None]) * 1.0)
    model = model_of(bc.evaluate(data, [["0", "1"], ["2", "3"], ["4", "5"]], rho=1))
    assert np.linalg.norm(model.people.moves, axis=1)[1] > 0.05


@pytest.mark.posterior
def test_choices_are_as_unsure_as_their_people_differ():
    members, _, data = choices.planted(2, 10, 2, trials=12_000, participants=12, weight_sd=0.7)
    own = bc.evaluate(data, members, rho=0.5, by="participant").individual_weights
    fit = bc.evaluate(data, members, rho=0.5)
    sds = fit.summary(bc.sample(fit, draws=300, tune=150, **QUICK))["sd"]
    assert_allclose(sds, own.sem() * stats.t.ppf(0.975, 11) / 1.96, rtol=0.25)


@pytest.mark.posterior
def test_a_saved_fit_keeps_whether_its_sigma_was_stated(sortings, table_1, tmp_path):
    for sigma, has_people in (None, True), (0.09, False):
        bc.evaluate(sortings, table_1, sigma=sigma).save(tmp_path / "fit.json", overwrite=True)
        model = bc.build_model(bc.load(tmp_path / "fit.json"))
        assert ("people" in model.named_vars) == has_people
