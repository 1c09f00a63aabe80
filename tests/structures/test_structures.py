"""The sampler over structures of the contrast model, against enumeration and the prior."""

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
from bayesclust.structures.settings import Execution
from problems import as_sets, planted, uneven_stack

pytestmark = [pytest.mark.posterior, pytest.mark.slow]
sample = functools.partial(bc.sample_structures, random_seed=0, progressbar=False)

MEMBERS = np.array([[1, 1, 0, 0, 0], [0, 1, 1, 1, 0]], dtype=bool).T
FIVE = bc.simulate(MEMBERS, [0.5, 0.3], rho=0.6, sigma=0.1, constant=0.3, random_seed=0)
UNEVEN = bc.Similarity(uneven_stack(np.random.default_rng(1), FIVE.values, 2), scale="identity")
QUIETLY = Execution(n_jobs=1, progressbar=False)


def rho_grid(n_nodes):
    """Gauss-Legendre nodes from 0 to 1, and ln of their masses."""
    nodes, masses = np.polynomial.legendre.leggauss(n_nodes)
    return (nodes + 1) / 2, np.log(masses / 2)


class Case(NamedTuple):
    posterior: object
    exact: pd.DataFrame


@functools.cache
def case(name):
    data = FIVE
    priors = bc.Priors()
    sigmas = [0.1] * 10
    if name == "free":
        rho = "free"
        rhos, log_masses = rho_grid(10)
    elif name == "uneven, free":
        data = UNEVEN
        priors = bc.Priors(weight_scale=0.3, rho=(3, 2))
        rho = "free"
        rhos, log_masses = rho_grid(10)
        log_masses += stats.beta.logpdf(rhos, 3, 2)
    elif name == "sigma inferred":
        priors = bc.Priors(sigma_scale=0.2)
        rho = 0.6
        rhos = [rho] * 20
        sigmas = np.geomspace(0.01, 0.8, 20)
        log_masses = stats.halfnorm.logpdf(sigmas, scale=0.2) + np.log(sigmas)
    else:
        rho = name
        rhos = [rho]
        sigmas = [0.1]
        log_masses = [0]
    posterior = sample(data, rho=rho, sigma=0.1, max_features=2, priors=priors, draws=2500)
    exact = oracles.structure_posterior(data, rhos, sigmas, log_masses, priors.weight_scale)
    return Case(posterior, exact)


def assert_share(sampled, exact, ess):
    """Within four Monte Carlo standard errors, and the oracle's own error."""
    assert sampled == pytest.approx(exact, abs=4 * np.sqrt(exact * (1 - exact) / ess) + 0.001)


@pytest.mark.parametrize("name", [0, 0.6, 1, "free", "uneven, free", "sigma inferred"])
def test_probabilities_match_exhaustive_enumeration(name):
    posterior, exact = case(name)
    draws = posterior.idata.posterior
    ess = posterior.diagnostics["ess_bulk"].min()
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
        assert row["log_bayes_factor"] == pytest.approx(expected, abs=4 * row["error"] + 0.005)


@pytest.mark.parametrize("name", ["free", "uneven"])
def test_the_paths_match_exhaustive_enumeration_at_each_sigma(name):
    data = FIVE if name == "free" else UNEVEN
    posterior = sample(data, sigma=0.06, max_features=2)
    verdict = posterior.verdict(progressbar=False)
    for multiple, sigma in (0, 0.06), (2, 0.12):
        exact = functools.partial(oracles.log_evidence_over_structures, data, sigma)
        free = exact(*rho_grid(20))
        for rival, rho in ("common", 1.0), ("distinctive", 0.0), ("mixed", "mixed"):
            expected = free - exact(rho if rho == "mixed" else [rho], [0])
            path = posterior.factors.by_path(rho, QUIETLY)
            error = path.error[multiple]
            assert error < 0.1
            assert path.value[multiple] == pytest.approx(expected, abs=3 * error + 0.01)
            assert verdict.by_sigma[rival].iloc[multiple] == pytest.approx(expected, abs=0.3)


def test_the_way_round_by_a_likely_rho_gives_the_same_evidence(monkeypatch):
    factors = case("free").posterior.factors
    direct = factors._free_evidence(QUIETLY)
    monkeypatch.setattr("bayesclust.structures.factors._shortfall", lambda runs: 1.01)
    n_rivals = len(factors.rivals)
    indirect = factors._free_evidence(QUIETLY)
    assert len(factors.rivals) == n_rivals + 1
    assert abs(indirect.value - direct.value)[0] < 3 * np.hypot(direct.error, indirect.error)[0]


def test_support_matches_exhaustive_enumeration():
    posterior, exact = case(0.6)
    shuffled = FIVE.subset([3, 1, 4, 0, 2])
    fit = bc.evaluate(shuffled, {"pair": ["0", "1"], "three": ["1", "2", "3"]}, rho=0.6)
    support = posterior.support(fit, within=1)
    for name, feature in ("pair", {0, 1}), ("three", {1, 2, 3}):
        gaps = np.array(
            [min((len(feature ^ other) for other in held), default=9) for held in exact["features"]]
        )
        assert_share(support.loc[name, "probability"], exact["probability"] @ (gaps == 0), 3000)
        assert_share(support.loc[name, "near"], exact["probability"] @ (gaps <= 1), 3000)
    pd.testing.assert_frame_equal(posterior.memberships(fit, within=0), fit.features.astype(float))
    # A match differs in one item, so the doubt over all items is the share of inexact ones.
    doubt = (posterior.memberships(fit, within=1) - fit.features).abs().sum()
    assert list(doubt) == pytest.approx(list(1 - support["probability"] / support["near"]))


def test_a_near_match_is_the_one_that_stability_uses():
    members, data = planted(0, 14, 3)
    posterior = sample(data, sigma=0.15, rho=0.5, draws=100, chains=2, effort=0.3)
    members = np.hstack([members, ~members[:, :1]])  # so that one is large
    support = posterior.support(bc.evaluate(data, members, rho=0.5))
    overlaps = [reference.best_overlaps(members, draw.members) for draw in posterior.sample.draws]
    assert list(support["either_side"]) == pytest.approx(
        np.mean(np.array(overlaps) >= 0.75, axis=0)
    )
    assert (support["probability"] < support["near"]).any()
    assert (support["near"] < support["either_side"]).any()


def test_a_complement_is_a_match_at_rho_0():
    posterior = case(0).posterior
    one, other = (bc.evaluate(FIVE, [list(items)], rho=0) for items in ("01", "234"))
    assert posterior.support(one)["probability"].item() > 0
    assert posterior.support(one).iloc[0, 1:].equals(posterior.support(other).iloc[0, 1:])


def test_lp_is_the_log_joint_density():
    posterior = case("uneven, free").posterior
    counts = UNEVEN.counts[np.triu(UNEVEN.counts) > 0]
    lp = posterior.idata.sample_stats["lp"].to_numpy().ravel()
    for draw, value in list(zip(posterior.sample.draws, lp, strict=True))[::200]:
        x, y = reference.weighted_problem(UNEVEN.values, draw.members, draw.rho, UNEVEN.counts)
        expected = stats.norm.logpdf(y, x @ draw.parameters, 0.1).sum()
        expected += np.log(counts / counts.mean()).sum() / 2 + stats.beta.logpdf(draw.rho, 3, 2)
        scales = [0.3] * draw.members.shape[1] + [1]
        expected += stats.halfnorm.logpdf(draw.parameters, scale=scales).sum()
        assert value == pytest.approx(expected - reference.structure_cost(draw.members) - np.log(3))


def test_without_a_likelihood_the_sampler_returns_the_prior():
    data = planted(0, 12, 3)[1]
    posterior = sample(data, sigma=1e6, max_features=25, priors=bc.Priors(rho=(2, 5)), effort=3)
    draws = posterior.idata.posterior
    thin = slice(None, None, 4)
    counts = np.bincount(draws["n_features"][:, thin].to_numpy().ravel(), minlength=26)
    assert stats.chisquare(counts).pvalue > 0.001
    for name, prior in ("rho", stats.beta(2, 5)), ("constant", stats.halfnorm()):
        assert stats.kstest(draws[name][:, thin].to_numpy().ravel(), prior.cdf).pvalue > 0.001
    members = np.hstack([draw.members for draw in posterior.sample.draws[thin]])
    assert stats.chisquare(np.bincount(members.sum(axis=0))[2:]).pvalue > 0.001
    assert members.sum(axis=0).min() == 2
    assert members.sum(axis=0).max() == 11
    assert members.mean(axis=1) == pytest.approx(6.5 / 12, abs=0.02)
    weights = np.concatenate([draw.weights for draw in posterior.sample.draws[thin]])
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
    assert far["error"] < 0.3
    assert 10 < far["log_bayes_factor"] < bc.bayes_factor(fit, rho=0)["log_bayes_factor"].item() + 1


def test_chains_that_disagree_say_so_first(sortings):
    with pytest.warns(bc.BayesclustWarning, match="chains disagree.*effort"):
        posterior = sample(sortings, sigma=0.01, effort=0.1, draws=50)
    assert not posterior.converged
    assert repr(posterior).startswith("NOT CONVERGED: The chains disagree")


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
        ({"model": "mixed", "rho": 0.5}, "mixed model has no rho"),
        ({"model": "asymmetric"}, "symmetric term that is linear"),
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
    data = planted(0, 14, 2)[1]
    options = {"rho": 0.5, "draws": 50, "chains": 2}
    right = sample(data, sigma=0.05, **options)
    assert right.sample.residual_sd() == pytest.approx(0.05, rel=0.15)
    assert not any(notice.startswith("σ") for notice in right.notices)
    assert "exceeds the SD" in sample(data, sigma=3, **options).notices[-1]
    tight = sample(data, sigma=0.02, max_features=2, **options)
    assert any("far below the residual SD" in notice for notice in tight.notices)
