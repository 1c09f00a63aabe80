"""The evidence and the posterior of choices, against quadrature."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

import bayesclust as bc
from choices import QUIET, TASKS, effects, guesses, log_likelihoods, planted

MEMBERS, _, DATA = planted(2, 8, 2, trials=240)
PEOPLE = planted(2, 8, 2, trials=240, participants={"a": 3, "b": 3}, weight_sd=0.5)[2]
PRIORS = bc.Priors(weight_scale=0.3, rho=(2, 3))


def quadrature(data, members, rhos, scale=5, reach=8):
    """The log joint density in each cell of two weights, for each ρ, and the cells' middles."""
    axis = (np.arange(160) + 0.5) * reach / 160
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    prior = stats.halfnorm.logpdf(grid, scale=scale).sum(axis=1) + 2 * np.log(reach / 160)
    joint = []
    for rho in rhos:
        rows, counts = np.unique(effects(data, members, rho), axis=0, return_counts=True)
        odds = np.exp((rows - rows[:, :1]) @ grid.T)
        joint.append(prior - counts @ np.log(odds.sum(axis=1)))
    return np.array(joint), grid


@pytest.mark.parametrize("task", TASKS)
def test_the_evidence_is_the_integral_and_laplace_is_near(task):
    members, _, data = planted(2, 8, 2, trials=600, task=task)
    fit = bc.evaluate(data, members, rho=0.5)
    result = bc.evidence(fit)
    exact = logsumexp(quadrature(data, members, [0.5])[0])
    assert result.log_evidence == pytest.approx(exact, abs=0.01)
    assert result.laplace == pytest.approx(exact, abs=0.03)
    prior = stats.halfnorm.logpdf(fit.weights / 10, scale=0.5).sum()
    assert result.laplace == pytest.approx(prior - fit.gcc)


def test_the_evidence_with_rho_free_under_other_priors():
    rhos = (np.arange(20) + 0.5) / 20
    by_rho = logsumexp(quadrature(DATA, MEMBERS, [*rhos, 1], scale=3)[0], axis=1)
    joint = by_rho[:-1] + stats.beta.logpdf(rhos, 2, 3) - np.log(20)
    fit = bc.evaluate(DATA, MEMBERS, rho="free")
    result = bc.evidence(fit, priors=PRIORS)
    assert result.log_evidence == pytest.approx(logsumexp(joint), abs=0.015)
    assert result.rho_mean == pytest.approx(softmax(joint) @ rhos, abs=0.005)
    factor = bc.bayes_factor(fit, rho=1, priors=PRIORS)["log_bayes_factor"].item()
    assert factor == pytest.approx(logsumexp(joint) - by_rho[-1], abs=0.02)


def test_the_evidence_holds_where_laplace_fails():
    members = np.column_stack([np.arange(8) < 4, np.arange(8) % 2 == 0])
    data = bc.simulate(members, [60, 0], rho=1, trials=100, random_seed=0)
    result = bc.evidence(bc.evaluate(data, members, rho=1))
    exact = logsumexp(quadrature(data, members, [1], reach=24)[0])
    assert result.log_evidence == pytest.approx(exact, abs=0.03)
    assert result.notices[0].code.startswith("laplace")


@pytest.mark.posterior
def test_guessing_has_an_evidence_and_no_parameter():
    fit = bc.search(guesses(0, 8, 300), **QUIET)
    assert bc.evidence(fit).log_evidence == pytest.approx(-300 * np.log(3))
    pointwise = bc.sample(fit, draws=10, log_likelihood=True, **QUIET).log_likelihood["choice"]
    assert np.allclose(pointwise, -np.log(3))
    table = bc.compare({"guessing": fit}, loo=True, **QUIET)
    assert table["elpd_loo"].item() == pytest.approx(-300 * np.log(3))


@pytest.mark.posterior
def test_an_unobserved_model_gives_the_log_odds():
    fit = bc.evaluate(DATA, MEMBERS, rho=0.3)
    weights = fit.weights.to_numpy()
    mean = bc.build_model(fit, observe=False)["mean"].eval({"weight": weights}, mode="FAST_COMPILE")
    assert np.allclose(mean, effects(DATA, MEMBERS, 0.3) @ weights)


@pytest.mark.posterior
@pytest.mark.parametrize("by", [None, "participant"])
@pytest.mark.slow
def test_arviz_leaves_out_trials_even_where_no_feature_bears_on_them(by):
    from bayesclust.stacks import az, loo

    data = PEOPLE if by else DATA
    fit = bc.evaluate(data, MEMBERS, rho=1, by=by)
    options = {"draws": 200, "tune": 100, "chains": 2, "random_seed": 0}
    posterior = bc.sample(fit, log_likelihood=True, **options, **QUIET)
    assert az.loo(posterior) is not None
    log_densities, pareto_k = loo(posterior)

    design = effects(data, MEMBERS, 1)
    is_guess = (design == design[:, :1]).all(axis=(1, 2))
    assert 0 < is_guess.sum() < 240
    assert np.allclose(log_densities[is_guess], -np.log(3))
    assert pareto_k[is_guess].max() < 0.7
    weights = np.vstack(posterior.posterior["participant_weight" if by else "weight"].to_numpy())
    whose = data.responses.rater if by else slice(None)
    pointwise = np.array([log_likelihoods(design, draw[whose]) for draw in weights])
    assert np.allclose(np.vstack(posterior.log_likelihood["choice"].to_numpy()), pointwise)
    unsmoothed = np.log(len(weights)) - logsumexp(-pointwise, axis=0)
    assert log_densities.sum() == pytest.approx(unsmoothed.sum(), abs=0.3)


@pytest.mark.posterior
def test_the_draws_match_quadrature():
    fit = bc.evaluate(DATA, MEMBERS, rho=0.5)
    posterior = bc.sample(fit, draws=600, log_likelihood=True, random_seed=0, **QUIET)
    (joint,), grid = quadrature(DATA, MEMBERS, [0.5])
    mean, table = softmax(joint) @ grid, fit.summary(posterior)
    assert table["mean"].to_numpy() == pytest.approx(mean, abs=0.03)
    assert table["sd"].to_numpy() == pytest.approx(
        (softmax(joint) @ (grid - mean) ** 2) ** 0.5, 0.08
    )
    assert list(posterior.posterior.data_vars) == ["weight"]
    weights = posterior.posterior["weight"][1, 5].to_numpy()
    pointwise = log_likelihoods(effects(DATA, MEMBERS, 0.5), weights)
    assert np.allclose(posterior.log_likelihood["choice"][1, 5], pointwise)


@pytest.mark.slow
@pytest.mark.posterior
def test_groups_differ_and_people_are_pooled():
    weights = pd.DataFrame([[3.0, 2.0], [1.0, 2.0]], ["a", "b"], ["F1", "F2"])
    data = bc.simulate(MEMBERS, weights, trials=6000, participants=15, weight_sd=0.4, random_seed=0)
    fit = bc.evaluate(data, MEMBERS, by="participant")
    posterior = bc.sample(fit, chains=2, tune=200, random_seed=0, **QUIET)
    gaps = bc.compare_groups(fit, posterior)
    assert ((gaps["lower"] < [2, 0]) & (gaps["upper"] > [2, 0])).all()
    assert gaps["lower"].iloc[0] > 1
    own = posterior.posterior["participant_weight"].mean(["chain", "draw"])
    assert own[:, 1].std() < fit.individual_weights["F2"].std()
    assert posterior.posterior.attrs["notices"] == ""


@pytest.mark.slow
@pytest.mark.posterior
def test_loo_and_the_evidence_prefer_the_true_rho():
    members, _, data = planted(1, 10, 3, rho=1, trials=1500)
    backwards = data.subset(data.labels[::-1])
    fits = {"true": bc.evaluate(data, members, rho=1), "wrong": bc.evaluate(data, members, rho=0)}
    fits["again"] = bc.evaluate(backwards, members[::-1], rho=1)
    table = bc.compare(fits, loo=True, random_seed=0, **QUIET)
    assert table.loc["wrong", ["rank_evidence", "rank_loo", "rank_gcc"]].tolist() == [3, 3, 3]
    assert table["pareto_k"].max() < 0.7
    assert table.loc[["true", "again"], "elpd_diff_se"].max() < 0.2
    assert table.loc["true", "elpd_loo"] == pytest.approx(
        -1500 * fits["true"].log_loss() - 3, abs=1
    )


def test_the_shortcuts_for_very_many_trials_match_quadrature(monkeypatch):
    members, _, data = planted(2, 8, 2, trials=1500)
    exact_gains = bc.evaluate(data, members, rho=0.5).gains["gain"]
    monkeypatch.setattr("bayesclust.model.solution.COSTLY_TERMS", 0)
    fit = bc.evaluate(data, members, rho=0.5)
    posterior = bc.sample(fit, random_seed=0, **QUIET)
    assert posterior.posterior.attrs["inference_library"] == "bayesclust"
    (joint,), grid = quadrature(data, members, [0.5], reach=4)
    mean = softmax(joint) @ grid
    table = fit.summary(posterior)
    assert table["mean"].to_numpy() == pytest.approx(mean, abs=0.01)
    sd = (softmax(joint) @ (grid - mean) ** 2) ** 0.5
    assert table["sd"].to_numpy() == pytest.approx(sd, rel=0.05)
    assert bc.evidence(fit).log_evidence == pytest.approx(logsumexp(joint), abs=0.02)
    assert fit.gains["gain"].to_numpy() == pytest.approx(exact_gains.to_numpy(), rel=0.25)


@pytest.mark.slow
def test_nuts_takes_over_where_the_posterior_is_far_from_normal(monkeypatch):
    monkeypatch.setattr("bayesclust.model.solution.COSTLY_TERMS", 0)
    members = np.column_stack([np.arange(8) < 4, np.arange(8) % 2 == 0])
    data = bc.simulate(members, [60, 0], rho=1, trials=100, random_seed=0)
    posterior = bc.sample(bc.evaluate(data, members, rho=1), draws=100, random_seed=0, **QUIET)
    assert posterior.posterior.attrs["inference_library"] == "nutpie"
