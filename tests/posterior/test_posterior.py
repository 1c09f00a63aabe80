import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesclust as bc
import oracles
from bayesclust.posterior.diagnostics import convergence, sampling_notices
from bayesclust.stacks import az, from_groups
from problems import planted, uneven_stack

pytestmark = pytest.mark.posterior

sample = functools.partial(bc.sample, progressbar=False, random_seed=0)
# PyTensor's plain Python mode is slow to run but needs no compiling, which suits a few calls.
NO_COMPILER = "FAST_COMPILE"


def assert_moments(draws, mean, sd):
    """Within four Monte Carlo standard errors."""
    assert draws.mean() == pytest.approx(mean, abs=4 * az.mcse(draws, method="mean").item())
    # By the delta method: ArviZ 0.23's own method="sd" fails on NumPy 2.4.
    error = az.mcse((draws - draws.mean()) ** 2, method="mean").item() / (2 * sd)
    assert draws.std() == pytest.approx(sd, abs=4 * error)


@pytest.fixture(scope="module")
def fit(sortings, table_1):
    return bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09)


@pytest.fixture(scope="module")
def idata(fit):
    return sample(fit)


@pytest.fixture(scope="module")
def uneven():
    """Ratings in their own units, missing and unequally rated pairs, and one weight at zero."""
    members, _ = planted(0, 9, 3)
    truth = bc.simulate(members, [0.3, 0.2, 0], rho=0.5, sigma=0)
    stack = 1 + 8 * uneven_stack(np.random.default_rng(0), truth.values, 3)
    return bc.evaluate(bc.Similarity(stack, scale=(-1, 11)), members, rho=0.5, sigma="sem")


def assert_truncated_gaussian(fit, idata):
    expected, _ = oracles.truncated_gaussian(fit)
    weight = idata.posterior["weight"]
    draws = [weight.sel(feature=name) for name in fit.weights.index] + [idata.posterior["constant"]]
    for ours, theirs in zip(draws, expected.T, strict=True):
        assert_moments(ours.to_numpy(), theirs.mean(), theirs.std())


def test_draws_match_the_truncated_gaussian(fit, idata):
    assert_truncated_gaussian(fit, idata)
    assert not list(sampling_notices(idata))


def test_draws_match_it_with_uneven_ratings_and_a_weight_at_zero(uneven):
    assert_truncated_gaussian(uneven, sample(uneven))


def test_summary_gives_means_and_intervals(fit, idata):
    expected, _ = oracles.truncated_gaussian(fit)
    summary = fit.summary(idata, prob=0.9)
    assert_allclose(summary["mean"], expected.mean(axis=0)[:-1], atol=0.004)
    assert_allclose(
        summary[["lower", "upper"]].T, np.quantile(expected, [0.05, 0.95], 0)[:, :-1], atol=0.008
    )
    with pytest.raises(bc.InputError, match="this fit's features"):
        bc.evaluate(fit.data, fit.features.iloc[:, :3]).summary(idata)


def test_table_1_with_rho_free(kinship_mean, table_1):
    idata = sample(bc.evaluate(kinship_mean, table_1, rho="free", sigma=0.09))
    assert_moments(idata.posterior["rho"].to_numpy(), 0.317, 0.162)
    table = convergence(idata)
    assert not idata.sample_stats["diverging"].any()
    assert table["r_hat"].max() <= 1.01
    assert table["ess_bulk"].min() >= 1000


def test_rho_matches_quadrature_under_another_prior(fit):
    free, priors = fit.refit(rho="free"), bc.Priors(rho=(2, 5), weight_scale=0.2)
    expected = bc.evidence(free, priors=priors)
    draws = sample(free, priors=priors, chains=2).posterior["rho"].to_numpy()
    assert_moments(draws, expected.rho_mean, expected.rho_sd)


def test_a_constant_alone(sortings):
    fit = bc.evaluate(sortings, [], sigma=0.2)
    expected, _ = oracles.truncated_gaussian(fit)
    idata = sample(fit, chains=2)
    assert_moments(idata.posterior["constant"].to_numpy(), expected.mean(), expected.std())
    assert fit.summary(idata).empty


def natural_density(model, variables=None):
    """The model's log density in its own variables, without transforms or their Jacobians."""
    from pymc.model.transform.conditioning import remove_value_transforms

    plain = remove_value_transforms(model)
    chosen = None if variables is None else [plain[name] for name in variables]
    return plain, plain.logp(vars=chosen)


def test_g_is_the_likelihoods_hessian(fit):
    import pytensor.tensor as pt
    from pytensor import grad

    model, log_likelihood = natural_density(bc.build_model(fit), ["similarity"])
    values = [model.rvs_to_values[model[name]] for name in ("weight", "constant")]
    gradient = pt.concatenate([part.ravel() for part in grad(log_likelihood, values)])
    function = model.compile_fn(gradient, inputs=model.value_vars, mode=NO_COMPILER)

    def at(point):
        return function({"weight": point[:-1], "constant": point[-1]})

    # The gradient is linear, so a unit step gives the Hessian exactly.
    hessian = np.array([at(0.1 + step) - at(np.full(10, 0.1)) for step in np.eye(10)])
    assert_allclose(-(0.09**2) * hessian, bc.complexity(fit.features, rho=0.4).matrix, atol=1e-8)


@pytest.mark.parametrize("seed", [0, 2**100])
def test_a_seed_fixes_the_draws(fit, seed):
    options = {"draws": 20, "tune": 20, "resamples": 0, "random_seed": seed}
    first, second = (sample(fit, **options).posterior["weight"] for _ in range(2))
    assert first.equals(second)


def test_a_short_run_is_noticed(fit):
    with pytest.warns(bc.BayesclustWarning) as caught:
        sample(fit, draws=30, tune=50, chains=2)
    assert any("worth only" in str(warning.message) for warning in caught)


def test_divergences_and_disagreeing_chains_are_put_in_words():
    draws = np.random.default_rng(0).normal(size=(2, 500)) + np.array([[0], [3]])
    groups = {"posterior": {"rho": draws}, "sample_stats": {"diverging": draws > 5}}
    diverged, disagree, few = sampling_notices(from_groups(groups, {}, {}))
    assert diverged.startswith(f"{(draws > 5).sum()} of 1000 draws diverged")
    assert disagree.startswith("The chains disagree about rho")
    assert "worth only" in few
