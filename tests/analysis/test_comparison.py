import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from scipy.special import logsumexp, softmax

import bayesclust as bc
import oracles
import reference
from bayesclust.analysis.fit import model_of
from bayesclust.model.bayesian import twin_notices
from problems import as_sets, planted, random_features


@pytest.fixture(scope="module")
def fits(sortings, table_1):
    fit = bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09)
    return {"0.4": fit, "common": fit.refit(rho=1), "free": fit.refit(rho="free")}


def test_table_1_with_rho_free(kinship_mean, table_1):
    free = bc.evaluate(kinship_mean, table_1, rho="free", sigma=0.09)
    assert free.rho == pytest.approx(0.311, abs=0.001)
    assert free.gcc == pytest.approx(65.83, abs=0.01)
    factors = bc.bayes_factor(free, rho=[0, 0.4, 1])["log_bayes_factor"]
    assert_allclose(factors, 121.788 - np.array([121.081, 122.476, 117.292]), atol=0.002)


def test_the_free_gcc_against_plain_monte_carlo():
    members, data = planted(0, 10, 3)
    free, rng = bc.evaluate(data, members, rho="free", sigma=0.05), np.random.default_rng(0)
    slope = reference.design(members, 1) - reference.design(members, 0)

    def volume(rho, *weights):
        jacobian = np.column_stack([reference.design(members, rho), slope @ [*weights, 0]])
        return np.sqrt(np.linalg.det(jacobian.T @ jacobian))

    volumes = np.array([volume(*point) for point in rng.random((5000, 4))])
    expected = (
        free.sse / (2 * 0.05**2)
        + 5 / 2 * np.log(45 / (2 * np.pi * 0.05**2))
        + np.log(volumes.mean())
    )
    assert free.gcc == pytest.approx(expected, abs=4 * stats.sem(volumes) / volumes.mean())
    assert free.sse <= min(free.refit(rho=rho).sse for rho in np.linspace(0, 1, 101))


@pytest.mark.parametrize("rho", [0.37, 1])
def test_quadrature_finds_a_very_narrow_posterior_of_rho(rho):
    members, data = planted(0, 150, 4, rho, sigma=0.001)
    free = bc.evaluate(data, members, rho="free", sigma=0.001)
    result = bc.evidence(free)
    assert result.rho_sd < 1e-4
    grid = np.linspace(free.rho - 10 * result.rho_sd, min(1, free.rho + 10 * result.rho_sd), 161)
    relative = np.exp(-bc.bayes_factor(free, rho=grid)["log_bayes_factor"])
    assert integrate.simpson(relative, x=grid) == pytest.approx(1, abs=1e-3)


def test_an_inferred_sigma_is_integrated_out_in_the_datas_own_units():
    members, data = planted(0, 10, 2)
    fit = bc.evaluate(bc.Similarity(5 * data.values, scale=(-5, 15)), members, rho=0.5)
    sigmas, step = np.linspace(0.1, 0.7, 61, retstep=True)
    terms = [oracles.log_evidence(fit.refit(sigma=sigma), size=1000)[0] for sigma in sigmas]
    expected = logsumexp(terms + stats.halfnorm.logpdf(sigmas, scale=0.4), b=step)
    result = bc.evidence(fit, priors=bc.Priors(sigma_scale=0.4))
    assert result.log_evidence == pytest.approx(expected, abs=1e-3)
    assert abs(result.laplace_gap) < 0.3


def test_fifty_features_half_of_them_at_zero():
    """Disjoint features at ρ = 1 are independent given the constant, which leaves one integral."""
    members = np.repeat(np.eye(50, dtype=bool), 2, axis=0)
    data = bc.simulate(members, [0.3, 0] * 25, sigma=0.1, random_seed=0)
    inside = np.diagonal(data.values, 1)[::2]
    outside = data.values[np.triu(members @ members.T == 0)]
    constants, step = np.linspace(0.48, 0.52, 401, retstep=True)
    excess, spread = inside[:, None] - constants, np.hypot(0.5, 0.1)
    log_integrand = (
        stats.halfnorm.logpdf(constants)
        + stats.norm.logpdf(outside[:, None], constants, 0.1).sum(axis=0)
        + stats.skewnorm.logpdf(excess, 0.5 / 0.1, scale=spread).sum(axis=0)
    )
    result = bc.evidence(bc.evaluate(data, members, sigma=0.1))
    assert result.error < 1e-3
    assert result.log_evidence == pytest.approx(
        logsumexp(log_integrand, b=step), abs=4 * result.error
    )


@pytest.mark.parametrize(
    "features", [[], [list("0123"), list("4567")]], ids=["none", "complements"]
)
def test_unidentified_rho_is_noticed_and_keeps_the_fixed_gcc(features):
    data = bc.simulate([list("0123"), list("4567")], [0.3, 0.2], rho=0.6, random_seed=0)
    fit = bc.evaluate(data, features, rho=0.6, sigma=0.05)
    with pytest.warns(bc.BayesclustWarning, match="unidentified"):
        free = fit.refit(rho="free")
    assert (free.rho, free.gcc, free.bic) == (0.6, fit.gcc, fit.bic)
    grid = np.linspace(0, 1, 81)  # 0 included, where the complements are degenerate
    relative = np.exp(-bc.bayes_factor(free, rho=grid)["log_bayes_factor"])
    assert integrate.simpson(relative, x=grid) == pytest.approx(1, abs=0.01)


def test_search_with_rho_free_finds_a_rho_off_the_grid():
    members, data = planted(3, 20, 4, rho=0.35, sigma=0.01)
    with pytest.warns(bc.BayesclustWarning, match="conditional on features that were searched"):
        fit = bc.search(
            data, sigma=0.01, rho="free", structure_cost=True, effort=0.1, progressbar=False
        )
    assert as_sets(fit.features) == as_sets(members)
    assert (fit.rho_free, fit.rho) == (True, pytest.approx(0.35, abs=0.01))
    assert fit.gcc + fit.structure_cost < min(f.gcc + f.structure_cost for f in fit.runners_up)


def test_the_table_agrees_with_each_fit_and_adds_up(fits):
    table = bc.compare(fits)
    assert table["log_evidence"].is_monotonic_decreasing
    assert "log_structure_prior" not in table
    for name, row in table.iterrows():
        result = bc.evidence(fits[name])
        assert (row["gcc"], row["bic"]) == (fits[name].gcc, fits[name].bic)
        assert (row["laplace"], row["log_evidence"]) == (result.laplace, result.log_evidence)
        for score in "gcc", "bic", "laplace":
            parts = row.filter(regex=f"^{score}_(?!gap)")
            assert parts.sum() == pytest.approx(row[score])
    assert_allclose(table["probability"], softmax(table["log_bayes_factor"]))
    assert bc.compare(fits, by="gcc")["gcc"].is_monotonic_increasing
    ranks = stats.rankdata(
        table[["gcc", "bic", "laplace", "log_evidence"]] * [1, 1, -1, -1], axis=0
    )
    assert_allclose(table.filter(like="rank_").astype(float), ranks)
    assert list(table["ranks_agree"]) == list(np.ptp(ranks, axis=1) == 0)


def test_the_structure_prior_can_reverse_the_evidence(kinship_mean):
    found = bc.search(
        kinship_mean,
        sigma=0.09,
        rho=[0.1, 0.2, 0.3, 0.9, 1],
        structure_cost=False,
        progressbar=False,
    ).best_by_rho
    with pytest.warns(bc.BayesclustWarning, match="conditional"):
        bc.compare({"0.2": found[0.2], "1": found[0.2].refit(rho=1)})
    table = bc.compare({"0.2": found[0.2], "1": found[1]})
    assert list(table.index) == ["1", "0.2"]
    assert np.exp(table.loc["0.2", "log_bayes_factor"]) == pytest.approx(970, rel=0.02)
    assert table.loc["1", "probability"] / table.loc["0.2", "probability"] == pytest.approx(
        700, rel=0.05
    )


def test_other_data_are_refused_and_another_order_is_not(fits, sortings, table_1):
    reordered = bc.evaluate(sortings.subset(sortings.labels[::-1]), table_1, rho=0.4, sigma=0.09)
    table = bc.compare({"a": fits["0.4"], "b": reordered})
    assert_allclose(table["probability"], 0.5)
    assert "log_structure_prior" not in table
    other = bc.evaluate(bc.Similarity(sortings.values**2, sortings.labels), table_1, sigma=0.09)
    with pytest.raises(bc.InputError, match="'b' and 'a' are fits of different data"):
        bc.compare({"a": fits["0.4"], "b": other})


def test_a_difference_in_sigma_is_flagged(fits):
    with pytest.warns(bc.BayesclustWarning, match=r"differ in σ \(0.09, 0.1\)"):
        bc.compare({"a": fits["0.4"], "b": fits["0.4"].refit(sigma=0.1)})


def test_prior_sensitivity_shows_lindleys_paradox():
    members = random_features(np.random.default_rng(0), 12, 3)
    data = bc.simulate(members, [0.3, 0.2, 0.1], random_seed=0)
    evaluate = functools.partial(bc.evaluate, data, sigma=0.05)
    pair = {"two": evaluate(members[:, :2]), "three": evaluate(members)}
    table = bc.prior_sensitivity(pair, weight_scales=[0.5, 10, 100])
    exact = [oracles.log_evidence(fit)[0] for fit in pair.values()]
    assert table.loc[0.5, "three"] == pytest.approx(exact[1] - exact[0], abs=0.002)
    # Once the prior is flat, ten times its scale costs the extra weight a factor of ten.
    assert table.loc[10, "three"] - table.loc[100, "three"] == pytest.approx(np.log(10), abs=0.001)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fits: bc.compare(list(fits.values())), "dict by name"),
        (lambda fits: bc.compare({"a": 1}), "Expected a Fit"),
        (lambda fits: bc.compare(fits, by="loo"), "needs loo=True"),
        (lambda fits: bc.compare(fits, priors={"weight_scale": 1}), "bayesclust.Priors"),
        (lambda fits: bc.Priors(weight_scale=0), "weight_scale must be a positive number"),
        (lambda fits: bc.Priors(rho=0.5), "two shapes"),
    ],
)
def test_bad_input_is_named(fits, call, message):
    with pytest.raises(bc.InputError, match=message):
        call(fits)


def test_features_found_at_rho_0_warn_of_their_arbitrary_sides(sortings):
    found = bc.search(sortings, sigma=0.15, rho=0, effort=0.1, progressbar=False)
    with pytest.warns(bc.BayesclustWarning, match="arbitrary choice"):
        moved = found.refit(rho=1)
    with pytest.warns(bc.BayesclustWarning, match="conditional on features"):
        bc.prior_sensitivity({"0": found, "1": moved}, weight_scales=[0.5])


def test_only_a_searched_structure_pays_for_its_members():
    features = [list("abcde"), list("defgh"), list("ijk")]
    data = bc.simulate(features, [0.3, 0.2, 0.15], labels=list("abcdefghijkl"), random_seed=0)
    fits = {size: bc.evaluate(data, features[:size], sigma=0.05) for size in (2, 3)}
    table = bc.compare(fits)
    odds = np.exp(table["log_evidence"] - table["log_evidence"].max())
    assert table["probability"].tolist() == pytest.approx((odds / odds.sum()).tolist())
    fits["searched"] = bc.search(data, sigma=0.05, rho=1, n_features=4, progressbar=False)
    paid = bc.compare(fits)["log_structure_prior"].to_dict()
    assert paid == {2: 0, 3: 0, "searched": -fits["searched"].structure_cost}


def test_one_hierarchical_model_under_two_names_is_pointed_out():
    features = [[0, 1, 2]]
    data = bc.simulate(
        features, [0.3], labels=range(6), participants={"a": 2, "b": 2}, random_seed=0
    )
    models = {by: model_of(bc.evaluate(data, features, by=by)) for by in ("participant", "group")}
    models["other"] = model_of(bc.evaluate(data, features, by="group", rho=0.5))
    (notice,) = twin_notices(models)
    assert notice.startswith("'participant', 'group' are one")
    ratio = bc.evaluate(data, features, model="ratio")
    with pytest.raises(bc.InputError, match="no model of people"):
        bc.compare({"ratio": ratio, "groups": bc.evaluate(data, features, by="group")})
