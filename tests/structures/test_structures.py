import functools
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

import bayesclust as bc
import oracles
import reference
from problems import as_sets, planted, uneven_stack

pytestmark = [pytest.mark.posterior, pytest.mark.slow]
sample = functools.partial(bc.sample_structures, random_seed=0, progressbar=False)

MEMBERS = np.array([[1, 1, 0, 0, 0], [0, 1, 1, 1, 0]], dtype=bool).T
FIVE = bc.simulate(MEMBERS, [0.5, 0.3], rho=0.6, sigma=0.1, constant=0.3, random_seed=0)
UNEVEN = bc.Similarity(uneven_stack(np.random.default_rng(1), FIVE.values, 2), scale="identity")
NODES, MASSES = np.polynomial.legendre.leggauss(10)
NODES, MASSES = (NODES + 1) / 2, MASSES / 2


class Case(NamedTuple):
    posterior: object
    exact: pd.DataFrame


@functools.cache
def case(name):
    options, priors, data = {"sigma": 0.1, "max_features": 2}, bc.Priors(), FIVE
    if name == "free":
        options["rho"], grid = "free", (NODES, [0.1] * 10, np.log(MASSES))
    elif name == "uneven, free":
        data, priors = UNEVEN, bc.Priors(weight_scale=0.3, rho=(3, 2))
        log_masses = np.log(MASSES * stats.beta.pdf(NODES, 3, 2))
        options["rho"], grid = "free", (NODES, [0.1] * 10, log_masses)
    elif name == "sigma inferred":
        priors, sigmas = bc.Priors(sigma_scale=0.2), np.geomspace(0.01, 0.8, 20)
        log_masses = stats.halfnorm.logpdf(sigmas, scale=0.2) + np.log(sigmas)
        options["rho"], grid = 0.6, ([0.6] * 20, sigmas, log_masses)
    else:
        options["rho"], grid = name, ([name], [0.1], [0])
    exact = oracles.structure_posterior(data, *grid, priors.weight_scale)
    return Case(sample(data, **options, priors=priors, draws=2500), exact)


def assert_share(sampled, exact, ess):
    """Within four Monte Carlo standard errors, and the oracle's own error."""
    assert sampled == pytest.approx(exact, abs=4 * np.sqrt(exact * (1 - exact) / ess) + 0.001)


@pytest.mark.parametrize("name", [0, 0.6, 1, "free", "uneven, free", "sigma inferred"])
def test_probabilities_match_exhaustive_enumeration(name):
    posterior, exact = case(name)
    draws, ess = posterior.idata.posterior, posterior.diagnostics["ess_bulk"].min()
    assert posterior.converged
    assert ess > 3000
    for m, probability in exact.groupby("m")["probability"].sum().items():
        assert_share((draws["n_features"] == m).mean().item(), probability, ess)

    table = posterior.summary(min_probability=0)
    assert len(table) == (15 if name == 0 else 25)  # at ρ = 0, 20 features pair off
    for row in table.itertuples():
        feature = frozenset(map(int, row.items))
        sides = {feature, frozenset(range(5)) - feature}
        either = exact.loc[[bool(sides & held) for held in exact["features"]], "probability"].sum()
        alone = exact.loc[[feature in held for held in exact["features"]], "probability"].sum()
        assert_share(row.probability, either if name == 0 else alone, ess)
        assert_share(row.either_side, either, ess)

    for scalar in {"rho", "sigma"} & set(draws.data_vars):
        error = draws[scalar].std().item() / np.sqrt(ess)
        expected = exact["probability"] @ exact[scalar]
        assert draws[scalar].mean().item() == pytest.approx(expected, abs=4 * error)
    predicted = posterior.predict().to_numpy()[np.triu_indices(5, 1)]
    assert predicted == pytest.approx(exact["probability"] @ np.stack(exact["mean"]), abs=0.008)


def test_the_uneven_case_has_missing_pairs():
    assert UNEVEN.n_pairs < 10
    assert UNEVEN.counts.max() > 1


def test_bayes_factors_match_exhaustive_enumeration():
    posterior, exact = case("free")
    for rho, row in posterior.bayes_factor([0, 0.6, 1]).iterrows():
        fixed = case(int(rho) if rho.is_integer() else rho).exact
        expected = logsumexp(exact["log_joint"]) - logsumexp(fixed["log_joint"])
        assert not row["is_lower_bound"]
        assert row["log_bayes_factor"] == pytest.approx(expected, abs=4 * row["error"] + 0.005)


@pytest.mark.parametrize("name", ["free", "uneven"])
def test_the_paths_match_exhaustive_enumeration_at_each_sigma(name):
    data = FIVE if name == "free" else UNEVEN
    posterior = sample(data, sigma=0.06, max_features=2)
    verdict = posterior.verdict(progressbar=False)
    nodes, masses = np.polynomial.legendre.leggauss(20)
    for at, sigma in (0, 0.06), (2, 0.12):
        exact = functools.partial(oracles.log_evidence_over_structures, data, sigma)
        free = exact((nodes + 1) / 2, np.log(masses / 2))
        for rival, rho in ("common", 1.0), ("distinctive", 0.0), ("mixed", "mixed"):
            expected = free - exact(rho if rho == "mixed" else [rho], [0])
            value, error = (own[at] for own in posterior._factors.by_path(rho, 1, False)[:2])
            assert error < 0.1
            assert value == pytest.approx(expected, abs=3 * error + 0.01)
            assert verdict.by_sigma[rival].iloc[at] == pytest.approx(expected, abs=0.3)


def test_the_way_round_by_a_likely_rho_gives_the_same_evidence(monkeypatch):
    factors = case("free").posterior._factors
    direct, error, _ = factors._free_evidence(1, False)
    monkeypatch.setattr("bayesclust.structures.factors._shortfall", lambda runs: 1.01)
    before = len(factors.rivals)
    other, other_error, _ = factors._free_evidence(1, False)
    assert len(factors.rivals) == before + 1
    assert (abs(other - direct) < 3 * np.hypot(error, other_error))[0]


def test_support_matches_exhaustive_enumeration():
    posterior, exact = case(0.6)
    shuffled = FIVE.subset([3, 1, 4, 0, 2])
    fit = bc.evaluate(shuffled, {"pair": ["0", "1"], "three": ["1", "2", "3"]}, rho=0.6)
    support, memberships = posterior.support(fit), posterior.memberships(fit, within=0)
    for name, feature in ("pair", {0, 1}), ("three", {1, 2, 3}):
        gaps = exact["features"].map(
            lambda held, feature=feature: min((len(feature ^ other) for other in held), default=9)
        )
        assert_share(support.loc[name, "probability"], exact["probability"] @ (gaps == 0), 3000)
        assert_share(support.loc[name, "near"], exact["probability"] @ (gaps <= 1), 3000)
    pd.testing.assert_frame_equal(memberships, fit.features.astype(float))
    # A near match differs in one item, so the doubt over all items is the share of inexact ones.
    doubt = (posterior.memberships(fit) - fit.features).abs().sum()
    assert list(doubt) == pytest.approx(list(1 - support["probability"] / support["near"]))


def test_a_complement_is_a_match_at_rho_0():
    posterior = case(0).posterior
    one, other = (bc.evaluate(FIVE, [list(items)], rho=0) for items in ("01", "234"))
    assert posterior.support(one)["probability"].item() > 0
    assert posterior.support(one).iloc[0, 1:].equals(posterior.support(other).iloc[0, 1:])


def test_lp_is_the_log_joint_density():
    posterior = case("uneven, free").posterior
    counts = UNEVEN.counts[np.triu(UNEVEN.counts) > 0]
    lp = posterior.idata.sample_stats["lp"].to_numpy().ravel()
    for draw, value in list(zip(posterior._draws, lp, strict=True))[::200]:
        x, y = reference.weighted_problem(UNEVEN.values, draw.members, draw.rho, UNEVEN.counts)
        expected = stats.norm.logpdf(y, x @ draw.parameters, 0.1).sum()
        expected += np.log(counts / counts.mean()).sum() / 2 + stats.beta.logpdf(draw.rho, 3, 2)
        scales = [0.3] * draw.members.shape[1] + [1]
        expected += stats.halfnorm.logpdf(draw.parameters, scale=scales).sum()
        assert value == pytest.approx(expected - reference.structure_cost(draw.members) - np.log(3))


def test_without_a_likelihood_the_sampler_returns_the_prior():
    data = planted(0, 12, 3)[1]
    posterior = sample(data, sigma=1e6, max_features=25, priors=bc.Priors(rho=(2, 5)), effort=3)
    draws, thin = posterior.idata.posterior, slice(None, None, 4)
    counts = np.bincount(draws["n_features"][:, thin].to_numpy().ravel(), minlength=26)
    assert stats.chisquare(counts).pvalue > 0.001
    for name, prior in ("rho", stats.beta(2, 5)), ("constant", stats.halfnorm()):
        assert stats.kstest(draws[name][:, thin].to_numpy().ravel(), prior.cdf).pvalue > 0.001
    members = np.hstack([draw.members for draw in posterior._draws[thin]])
    assert stats.chisquare(np.bincount(members.sum(axis=0))[2:]).pvalue > 0.001
    assert members.sum(axis=0).min() == 2
    assert members.sum(axis=0).max() == 11
    assert members.mean(axis=1) == pytest.approx(6.5 / 12, abs=0.02)
    weights = np.concatenate([draw.parameters[:-1] for draw in posterior._draws[thin]])
    assert stats.kstest(weights, stats.halfnorm(scale=0.5).cdf).pvalue > 0.001
    assert posterior.bayes_factor(0.3)["log_bayes_factor"].item() == pytest.approx(0, abs=0.001)


def test_planted_features_are_certain_and_a_far_rho_gets_its_own_chains():
    members, data = planted(0, 14, 3, missing=0.2)
    posterior = sample(data, sigma=0.05, effort=0.3)
    certain = posterior.summary(min_probability=0.9)
    assert {frozenset(map(int, items)) for items in certain["items"]} == as_sets(members)
    fit = bc.evaluate(data, list(certain["items"]), rho="free", sigma=0.05)
    assert list(certain["weight"]) == pytest.approx(list(fit.weights), abs=0.01)
    far = posterior.bayes_factor(0, progressbar=False).iloc[0]
    assert not far["is_lower_bound"]
    assert far["error"] < 0.3
    assert 10 < far["log_bayes_factor"] < bc.bayes_factor(fit, rho=0)["log_bayes_factor"].item() + 1


def test_chains_that_disagree_say_so_first(sortings):
    with pytest.warns(bc.BayesclustWarning, match="chains disagree.*effort"):
        posterior = sample(sortings, sigma=0.01, effort=0.1, draws=50)
    assert not posterior.converged
    assert repr(posterior).startswith("NOT CONVERGED: The chains disagree")


def test_a_seed_fixes_the_draws_for_any_number_of_jobs():
    one, two, other = (
        sample(FIVE, sigma=0.1, draws=20, effort=0.1, **options).idata.posterior["rho"].to_numpy()
        for options in ({"n_jobs": 1}, {"n_jobs": 2}, {"random_seed": 1})
    )
    assert np.array_equal(one, two)
    assert not np.array_equal(one, other)
    assert len(set(one[:, -1])) == 4


def test_no_features_allowed():
    posterior = sample(FIVE, sigma=0.1, max_features=0, rho=1, effort=0.1)
    assert posterior.summary().empty
    assert posterior.support(bc.evaluate(FIVE, MEMBERS))["near"].tolist() == [0, 0]
    assert posterior.predict().iloc[0, 1] == pytest.approx(np.nanmean(FIVE.values), abs=0.005)
    assert "No feature" in repr(posterior)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rho": [0, 1]}, "rho must be a number"),
        ({"chains": 1}, "chains must be a whole number of at least 2"),
        ({"draws": 10**6}, "limited to 200,000"),
        ({"max_features": 201}, "limited to 200"),
        ({"data": np.arange(201 * 100.0)}, "at most 200 items"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(bc.InputError, match=message):
        sample(**{"data": FIVE} | options)


def test_a_sigma_at_odds_with_the_data_is_noticed():
    data, options = planted(0, 14, 2)[1], {"rho": 0.5, "draws": 50, "chains": 2}
    right = sample(data, sigma=0.05, **options)
    assert right._residual_sd() == pytest.approx(0.05, rel=0.15)
    assert not any(notice.startswith("σ") for notice in right.notices)
    assert "exceeds the SD" in sample(data, sigma=3, **options).notices[-1]
    tight = sample(data, sigma=0.02, max_features=2, **options)
    assert any("far below the residual SD" in notice for notice in tight.notices)
