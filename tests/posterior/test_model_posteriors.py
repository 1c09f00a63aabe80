"""The mixed, asymmetric and ratio models: posteriors and evidence."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp, softmax

import bayesclust as bc
import reference
from problems import MODELS, planted_model
from test_posterior import assert_moments

pytestmark = [pytest.mark.posterior, pytest.mark.slow]

sample = functools.partial(bc.sample, progressbar=False, random_seed=0, chains=2)
PRIORS = bc.Priors(rho=(2, 3), asymmetry=(3, 2), weight_scale=0.3, constant_scale=0.5)


def small_fit(model, free=True, n_features=2):
    """So noisy that the prior itself is a good importance sampler."""
    settings, members, _, data = planted_model(1, model, n_items=6, n_features=2, sigma=0.15)
    if free:
        settings |= dict.fromkeys({"rho", "asymmetry"} & {*settings}, "free")
    return bc.evaluate(data, members[:, :n_features], **settings, sigma=0.15)


def from_the_prior(fit, sigma_scale, size):
    """Draws from PRIORS, and the log likelihood of each, by Tversky's equations."""
    rng, members = np.random.default_rng(0), fit.features.to_numpy()
    parameters = abs(rng.normal(0, [0.3] * fit.n_features + [0.5], (size, fit.n_features + 1)))
    if fit.model == "ratio":
        parameters = rng.dirichlet(np.ones(fit.n_features + 1), size)
    draws = {"weight": parameters[:, :-1], "constant": parameters[:, -1]}
    for shape in "rho", "asymmetry":
        if getattr(fit, f"{shape}_free"):
            draws[shape] = rng.beta(*getattr(PRIORS, shape), size)
    if sigma_scale:
        draws["sigma"] = abs(rng.normal(0, sigma_scale, size))
    rho = np.array([kind == "common" for kind in fit.kinds]) if fit.kinds else fit.rho
    rho = draws["rho"][:, None] if fit.rho_free else rho
    share = draws["asymmetry"][:, None] if fit.asymmetry_free else fit.asymmetry or 0.5
    log_likelihood, counts = 0, fit.data.counts
    for i, j in np.argwhere(counts if fit.data.is_ordered else np.triu(counts)):
        left, right, weights = members[i], members[j], draws["weight"]
        common = (rho * weights * (left & right)).sum(axis=1)
        lost = (1 - rho) * weights * (share * (left & ~right) + (1 - share) * (right & ~left))
        mean = common - lost.sum(axis=1) + draws["constant"]
        if fit.model == "ratio":
            common += np.ravel(rho) * draws["constant"]
            mean = common / (common + lost.sum(axis=1))
        log_likelihood += stats.norm.logpdf(fit.data.values[i, j], mean, draws.get("sigma", 0.15))
    return draws, log_likelihood


@pytest.mark.parametrize(
    ("model", "free", "sigma_scale", "size"),
    [
        ("mixed", False, None, 400_000),
        ("asymmetric", False, None, 400_000),
        ("asymmetric", True, None, 400_000),
        ("asymmetric", True, 0.2, 800_000),
        ("ratio", False, None, 400_000),
        ("ratio", True, 0.2, 400_000),
    ],
)
def test_evidence_and_draws_match_weighted_draws_from_the_prior(model, free, sigma_scale, size):
    fit, priors = small_fit(model, free), bc.Priors(**vars(PRIORS) | {"sigma_scale": sigma_scale})
    draws, log_likelihood = from_the_prior(fit, sigma_scale, size)
    masses, result = softmax(log_likelihood), bc.evidence(fit, priors=priors)
    error = np.hypot(np.sqrt((masses**2).sum()), result.error)
    assert error < 0.03
    expected = logsumexp(log_likelihood) - np.log(len(masses))
    assert result.log_evidence == pytest.approx(expected, abs=4 * error)
    assert result.method == ("importance sampling" if model == "ratio" or sigma_scale else "exact")
    if fit.rho_free:
        assert result.rho_mean == pytest.approx(masses @ draws["rho"], abs=0.01)

    posterior = sample(fit, priors=priors, draws=2000).posterior
    assert set(posterior.data_vars) == set(draws)
    for name, values in draws.items():
        ours, theirs = np.atleast_3d(posterior[name])[..., 0], values.reshape(len(masses), -1)[:, 0]
        mean = masses @ theirs
        assert_moments(ours, mean, np.sqrt(masses @ (theirs - mean) ** 2))


def test_a_ratio_model_without_features_predicts_ones():
    fit = small_fit("ratio", n_features=0)
    expected = stats.norm.logpdf(fit.data.values[np.triu_indices(6, 1)], 1, 0.15).sum()
    result = bc.evidence(fit)
    assert (result.log_evidence, result.laplace) == pytest.approx((expected,) * 2, abs=0.02)
    assert (sample(fit, draws=20, tune=20).posterior["constant"] == 1).all()


@pytest.mark.parametrize("model", MODELS[1:])
def test_laplace_is_close_where_the_data_are_clear(model):
    settings, members, _, data = planted_model(0, model)
    freed = settings | dict.fromkeys({"rho", "asymmetry"} & {*settings}, "free")
    assert abs(bc.evidence(bc.evaluate(data, members, **freed, sigma=0.03)).laplace_gap) < 0.05


def test_the_bayes_factor_for_asymmetry_by_three_routes():
    fit = small_fit("asymmetric")
    posterior = sample(fit, priors=PRIORS)
    row = bc.bayes_factor(fit, asymmetry=0.5, priors=PRIORS, posterior=posterior).loc[0.5]
    factor = row["log_bayes_factor"]
    assert row["savage_dickey"] == pytest.approx(factor, abs=4 * row["savage_dickey_error"])
    symmetric = bc.evaluate(fit.data.subset(fit.data.labels), fit.features, rho="free", sigma=0.15)
    table = bc.compare({"asymmetric": fit, "symmetric": symmetric}, priors=PRIORS)
    assert table["log_evidence"]["asymmetric"] - table["log_evidence"]["symmetric"] == (
        pytest.approx(factor, abs=0.01)
    )
    assert bc.evidence(fit, priors=PRIORS).asymmetry_log_bayes_factor == pytest.approx(factor)


def test_independent_noise_in_each_direction_is_not_asymmetry():
    settings, members, _, data = planted_model(0, "contrast", ordered=True)
    fit = bc.evaluate(data, members, **settings | {"model": "asymmetric"}, sigma=0.03)
    averaged = bc.evaluate(data, members, **settings, sigma=0.02)
    with pytest.warns(bc.BayesclustWarning, match="fitted to those too, at its σ of 0.03"):
        table = bc.compare({"asymmetric": fit, "symmetric": averaged})
    assert list(table.index) == ["symmetric", "asymmetric"]
    assert table["gcc"]["symmetric"] == pytest.approx(fit.refit(asymmetry=0.5).gcc)


@pytest.mark.parametrize("model", MODELS[1:])
def test_pointwise_likelihood_resampling_and_the_report(model, tmp_path):
    settings, members, _, data = planted_model(0, model, ordered=True, n_items=8, n_features=2)
    stack = data.ordered().values + np.random.default_rng(0).normal(0, 0.1, (20, 8, 8))
    fit = bc.evaluate(bc.Similarity(stack, scale="identity"), members, sigma="sem", **settings)
    fit = fit.refit(asymmetry="free") if fit.asymmetry else fit
    idata = sample(fit, draws=200, tune=200, log_likelihood=True, resamples=100)
    draw = idata.posterior.isel(chain=1, draw=5)
    settings |= {"asymmetry": float(draw["asymmetry"])} if fit.asymmetry else {}
    mean = reference.tversky(
        members, draw["weight"].to_numpy(), float(draw["constant"]), **settings
    )
    pairs = np.nonzero(fit.data.counts if fit.asymmetry else np.triu(fit.data.counts))
    expected = stats.norm.logpdf(fit.data.values, mean, fit.sigma)[pairs]
    assert_allclose(idata.log_likelihood["similarity"][1, 5], expected)
    # These participants' pairs are independent, so the two spreads should agree.
    summary = fit.summary(idata)
    assert_allclose(summary["bootstrap_sd"], summary["sd"], rtol=0.45)

    bc.report(fit, tmp_path / "report.html", posterior=idata)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert f"{model} model" in page
    assert ("exact" in page.lower().split("<h2>evidence")[1]) == (model != "ratio")


def test_lambda_is_as_unsure_as_people_differ_in_it():
    members, rng = (
        planted_model(0, "asymmetric", n_items=10, n_features=3)[1],
        np.random.default_rng(0),
    )
    own = rng.uniform(0.1, 0.9, 30)
    options = {"model": "asymmetric", "rho": 0.3}
    stack = [
        bc.simulate(members, [0.3] * 3, asymmetry=value, sigma=0.02, random_seed=rng, **options)
        .ordered()
        .values
        for value in own
    ]
    fit = bc.evaluate(bc.Similarity(np.array(stack), scale="identity"), members, **options)
    draws = sample(fit).posterior["asymmetry"]
    assert draws.std() == pytest.approx(stats.sem(own), rel=0.15)
    assert "mean-asymmetry" in [notice.code for notice in fit.refit(sigma="sem").notices]


def test_rho_lambda_and_sigma_can_all_be_sampled_at_once():
    settings, members, _, data = planted_model(0, "asymmetric")
    fit = bc.evaluate(data, members, model="asymmetric", rho="free", sigma=0.1)
    draws = sample(fit, priors=bc.Priors(sigma_scale=0.2)).posterior
    for name, truth in (
        ("rho", settings["rho"]),
        ("asymmetry", settings["asymmetry"]),
        ("sigma", 0.03),
    ):
        assert abs(draws[name].mean() - truth) < 3 * draws[name].std() < 0.15
