"""Independent checks that need draws, and PyMC's and ArviZ's own functions on our results."""

import functools

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logsumexp, softmax

import bayesclust as bc
import oracles
import reference
from bayesclust.pymc_stack import pm
from bayesclust.stacks import add_group
from problems import planted, study, varied_problem

pytestmark = [
    pytest.mark.posterior,
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:PyTensor could not link to a BLAS"),
]

sample = functools.partial(bc.sample, progressbar=False, random_seed=0, chains=2)


def no_compiler():
    return {"compile_kwargs": {"mode": "FAST_COMPILE"}}  # afresh, since PyMC adds to it


@pytest.fixture(scope="module")
def free():
    members, data = planted(1, 9, 3, sigma=0.1)
    return bc.evaluate(data, members, rho="free", sigma=0.1)


@pytest.fixture(scope="module")
def idata(free):
    return sample(free, log_likelihood=True)


@pytest.mark.parametrize("seed", range(4))  # the benchmarks run 20
def test_evidence_against_importance_sampling_on_the_pymc_model(seed):
    fit, priors = varied_problem(seed)
    draws, model = sample(fit, priors=priors, resamples=0), bc.build_model(fit, priors=priors)
    expected, error = oracles.importance_sampling(model, draws, mode="FAST_COMPILE")
    result = bc.evidence(fit, priors=priors)
    assert error < 0.03
    assert result.log_evidence == pytest.approx(expected, abs=4 * np.hypot(error, result.error))


@pytest.mark.parametrize("priors", [bc.Priors(), bc.Priors(rho=(0.5, 2), sigma_scale=0.3)])
def test_savage_dickey_agrees_with_quadrature(priors):
    members, data = planted(1, 8, 2, sigma=0.2)  # noisy, so that the draws reach both ends
    free = bc.evaluate(data, members, rho="free", sigma=0.2)
    draws = sample(free, priors=priors, resamples=0)
    table = bc.bayes_factor(free, rho=[0, 0.6, 1], priors=priors, posterior=draws)
    gaps = (table["savage_dickey"] - table["log_bayes_factor"]).abs()
    assert (gaps < 4 * (table["savage_dickey_error"] + table["error"])).all()
    with pytest.raises(bc.InputError, match="other priors"):
        bc.bayes_factor(free, priors=bc.Priors(weight_scale=2), posterior=draws)


def test_savage_dickey_declines_a_rho_that_no_draw_comes_near():
    members, data = planted(0, 30, 4)
    free = bc.evaluate(data, members, rho="free", sigma=0.05)
    with pytest.warns(bc.BayesclustWarning, match="Too few draws bear on ρ = 1"):
        table = bc.bayes_factor(free, rho=1, posterior=sample(free))
    assert table["savage_dickey"].isna().all()
    assert table.loc[1, "log_bayes_factor"] > 100


def test_an_inferred_sigma_comes_out_in_the_datas_own_units():
    members, data = planted(0, 40, 3)
    fit = bc.evaluate(bc.Similarity(10 * data.values, scale=(-5, 15)), members, rho=0.5)
    sigma = sample(fit, priors=bc.Priors(sigma_scale=5)).posterior["sigma"]
    assert float(sigma.mean()) == pytest.approx(fit.residual_sd, rel=0.01)
    assert float(sigma.std()) == pytest.approx(fit.residual_sd / np.sqrt(2 * 780), rel=0.1)


def test_the_pointwise_log_likelihood_is_pymcs(free, idata):
    few = sample(free, draws=10, log_likelihood=True)
    theirs = pm.compute_log_likelihood(
        few,
        model=bc.build_model(free),
        extend_inferencedata=False,
        progressbar=False,
        **no_compiler(),
    )
    assert_allclose(few.log_likelihood["similarity"], theirs["similarity"])
    assert list(idata.observed_data["pair"].to_numpy()[:2]) == ["0 ~ 1", "0 ~ 2"]


def test_predictive_draws(free, idata):
    options = {"model": bc.build_model(free), "random_seed": 0, **no_compiler()}
    replicated = pm.sample_posterior_predictive(idata, progressbar=False, **options)
    means = replicated.posterior_predictive["similarity"].mean(["chain", "draw"])
    draws = idata.posterior
    rhos, constants = (draws[name].to_numpy().ravel() for name in ("rho", "constant"))
    parameters = np.column_stack([np.vstack(draws["weight"].to_numpy()), constants])
    members = free.features.to_numpy()
    expected = [
        reference.design(members, rho) @ row for rho, row in zip(rhos, parameters, strict=True)
    ]
    assert_allclose(means, np.mean(expected, axis=0), atol=0.01)
    prior = pm.sample_prior_predictive(500, **options).prior
    assert (
        stats.kstest(prior["weight"].to_numpy().ravel(), stats.halfnorm(scale=0.5).cdf).pvalue
        > 0.001
    )


def test_users_can_extend_the_model(free):
    with bc.build_model(free) as model:
        pm.Deterministic("total", model["weight"].sum())
        prior = pm.sample_prior_predictive(5, random_seed=0, **no_compiler()).prior
    assert_allclose(prior["total"], prior["weight"].sum("feature"))


def test_pymcs_own_functions_take_the_hierarchy():
    members = planted(0, 8, 2)[0]
    data = study(np.random.default_rng(0), members, [0.3, 0.2], 3)
    fit = bc.evaluate(data, members, rho=0.5, by="participant")
    model = bc.build_model(fit)
    drawn = pm.sample_prior_predictive(300, model=model, random_seed=0, **no_compiler())
    prior = drawn.prior
    standard = (prior["participant_weight"] - prior["weight"]) / prior["weight_sd"]
    assert stats.kstest(standard.to_numpy().ravel(), "norm").pvalue > 0.001
    add_group(drawn, "posterior", xr.Dataset(dict(prior.data_vars)))
    terms = pm.compute_log_likelihood(
        drawn, model=model, extend_inferencedata=False, progressbar=False, **no_compiler()
    )
    first = prior.isel(chain=0, draw=0, participant=0)
    own = np.append(first["participant_weight"], first["participant_constant"])
    known = drawn.constant_data
    misfit = known["misfit_sd"].to_numpy() * first["unscaled_misfit"]
    mean = reference.design(members, 0.5) @ own + misfit
    expected = stats.norm(mean, known["noise"][0]).logpdf(drawn.observed_data["similarity"][:28])
    assert_allclose(terms["similarity"][0, 0, :28], expected)


def test_loo_against_the_closed_form():
    """Far from zero the posterior is Gaussian, so leaving out a pair needs only its leverage."""
    members, data = planted(0, 16, 3, sigma=0.03)
    fit = bc.evaluate(data, members, rho=0.5, sigma=0.03)
    backwards = bc.evaluate(data.subset(data.labels[::-1]), fit.features, rho=0.5, sigma=0.03)
    fits = {"true": fit, "backwards": backwards, "wrong": fit.refit(rho=0.8)}
    table = bc.compare(fits, loo=True, by="loo", random_seed=0, progressbar=False)
    x, y = reference.weighted_problem(data.values, members, 0.5)
    hat = x @ np.linalg.pinv(x)
    rest = 1 - np.diagonal(hat)
    expected = stats.norm.logpdf((y - hat @ y) / rest, scale=0.03 / np.sqrt(rest)).sum()
    assert table.loc["true", "elpd_loo"] == pytest.approx(expected, abs=0.3)
    assert table.index[-1] == "wrong"
    assert table["elpd_diff_se"].iloc[1] < 0.2


def two_peaked():
    """One feature looks common and the other more than distinctive, so ρ peaks at both ends."""
    members = np.zeros((40, 2), dtype=bool)
    members[:10, 0] = members[10:20, 1] = True
    one, other = members.T[:, :, None].astype(float)
    values = 0.1 * (one @ one.T + one + one.T) + 0.0708 * (other @ other.T - 2 * (other + other.T))
    return bc.evaluate(0.5 + values, members, rho="free", sigma=0.05)


def test_the_evidence_counts_both_peaks_of_rho():
    fit, logits = two_peaked(), np.arange(-20, 20.1, 0.5)
    rhos = expit(logits)
    fixed = [bc.evidence(fit.refit(rho=rho)).log_evidence for rho in rhos]
    log_masses = fixed + np.log(0.5 * rhos * (1 - rhos))
    result = bc.evidence(fit)
    assert result.log_evidence == pytest.approx(logsumexp(log_masses), abs=0.001)
    assert result.rho_mean == pytest.approx(softmax(log_masses) @ rhos, abs=0.001)
    assert 0.3 < result.rho_mean < 0.7


def test_two_peaks_of_rho_are_sampled_in_their_proportion():
    fit = two_peaked()
    draws = sample(fit).posterior
    rho, weight = draws["rho"].to_numpy(), draws["weight"].to_numpy()
    assert rho.mean() == pytest.approx(bc.evidence(fit).rho_mean, abs=0.03)
    for end in 0, 1:
        at_end = weight[abs(rho - end) < 0.5].mean(axis=0)
        assert_allclose(at_end, fit.refit(rho=end).weights, atol=0.01)
    assert "missed-peak" not in draws.attrs["notice_codes"]


def test_a_posterior_of_other_features_or_another_sigma_is_refused():
    members, data = planted(0, 10, 2)
    fit = bc.evaluate(data, members, rho="free", sigma=0.05)
    draws = sample(fit, draws=20)
    with pytest.raises(bc.InputError, match="this fit's features"):
        bc.evaluate(data, members[:, ::-1]).summary(draws)
    with pytest.raises(bc.InputError, match="another σ"):
        bc.bayes_factor(fit.refit(sigma=0.1), posterior=draws)
