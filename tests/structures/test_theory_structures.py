"""The sampler over structures, given kept features and candidates, against enumeration."""

import functools
import itertools
from math import comb

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

import bayesclust as bc
import oracles
import reference
from bayesclust.structures.settings import Execution
from problems import decoys, named, planted

pytestmark = [pytest.mark.posterior, pytest.mark.slow]
sample = functools.partial(bc.sample_structures, random_seed=0, progressbar=False)
KEPT = np.array([[1, 1, 1, 0, 0]], dtype=bool).T
POOL = np.array([[0, 0, 1, 1, 0], [0, 0, 0, 1, 1], [1, 0, 0, 1, 1], [1, 1, 0, 0, 0]], dtype=bool).T
DATA = bc.simulate(np.hstack([KEPT, POOL[:, :1]]), [0.4, 0.25], rho=0.7, sigma=0.08, random_seed=0)
NODES, MASSES = np.polynomial.legendre.leggauss(8)


def log_evidences(structures, **rule):
    return np.array([oracles.log_evidence_of(DATA, members, 0.1, **rule) for members in structures])


def log_evidence_over_kinds(members):
    terms = [
        oracles.log_evidence_of(DATA, members, 0.1, model="mixed", kinds=kinds)
        for kinds in itertools.product(["common", "distinctive"], repeat=members.shape[1])
    ]
    return logsumexp(terms, b=1 / len(terms))


def check_bayes_factors(posterior, structures, log_priors):
    """Return each structure's probability."""
    by_rho = [log_evidences(structures, rho=(node + 1) / 2) for node in NODES]
    free = log_priors + logsumexp(by_rho, b=MASSES[:, None] / 2, axis=0)
    rivals = [
        log_evidences(structures, rho=0),
        log_evidences(structures, rho=1),
        [log_evidence_over_kinds(members) for members in structures],
    ]
    expected = logsumexp(free) - logsumexp(log_priors + np.array(rivals), axis=1)
    quietly = Execution(n_jobs=1, progressbar=False)
    paths = [posterior.factors.by_path(rho, quietly) for rho in (0.0, 1.0, "mixed")]
    assert_allclose([path.value[0] for path in paths], expected, atol=0.2)
    table = posterior.bayes_factor([0, 1, "mixed"], progressbar=False)
    assert_allclose(table["log_bayes_factor"], expected, atol=0.2)
    return softmax(free)


@pytest.mark.parametrize("n_kept", [0, 1])
def test_each_candidates_probability_and_the_bayes_factors_match_enumeration(n_kept):
    kept = KEPT[:, :n_kept]
    choices = np.array([*itertools.product([False, True], repeat=4)])
    structures = [np.hstack([kept, POOL[:, choice]]) for choice in choices]
    posterior = sample(DATA, keep=kept, candidates=named(POOL, "c"), sigma=0.1, draws=2000)
    log_priors = -np.log([comb(4, choice.sum()) for choice in choices])
    probabilities = check_bayes_factors(posterior, structures, log_priors)
    assert posterior.candidates.index.tolist() == ["c0", "c1", "c2", "c3"]
    assert_allclose(posterior.candidates, probabilities @ choices, atol=0.025)


def test_in_the_mixed_model_a_named_feature_has_a_row_for_each_kind():
    choices = np.array([*itertools.product([False, True], repeat=4)])
    log_joint = [
        log_evidence_over_kinds(np.hstack([KEPT, POOL[:, choice]])) - np.log(comb(4, choice.sum()))
        for choice in choices
    ]
    posterior = sample(DATA, model="mixed", keep=KEPT, candidates=named(POOL, "c"), sigma=0.1)
    assert_allclose(posterior.candidates, softmax(log_joint) @ choices, atol=0.03)
    given = posterior.summary(min_probability=0).query("origin == 'given'")
    assert sorted(given["kind"]) == ["common", "distinctive"]
    assert given["probability"].sum() == pytest.approx(1)
    assert f"{given['probability'].max():.2f}" in repr(posterior)


def test_what_is_added_to_a_kept_feature_matches_enumeration():
    single = [members[:, 0] for members in reference.all_structures(5, 1)]
    added = [
        np.reshape(chosen, (m, 5)).T.astype(bool)
        for m in range(3)
        for chosen in itertools.combinations_with_replacement(single, m)
    ]
    twins = [new.shape[1] == 2 and (new[:, 0] == new[:, 1]).all() for new in added]
    log_priors = -np.array([*map(reference.structure_cost, added)]) - np.log(2) * np.array(twins)
    posterior = sample(DATA, keep={"k": [0, 1, 2]}, sigma=0.1, max_features=3, draws=2000)
    structures = [np.hstack([KEPT, new]) for new in added]
    probabilities = check_bayes_factors(posterior, structures, log_priors)
    table = posterior.summary()
    assert table.iloc[0][["name", "origin", "probability"]].tolist() == ["k", "given", 1]
    for row in table.iloc[1:].itertuples():
        feature = np.isin(DATA.labels, row.items)[:, None]
        expected = probabilities @ [(new == feature).all(axis=0).any() for new in added]
        assert row.probability == pytest.approx(expected, abs=0.025)


def test_planted_candidates_stand_out_from_a_thousand_and_the_result_is_kept(tmp_path):
    members, data = planted(2, 20, 4, rho=0)
    pool = named(decoys(0, 20, 1000), "decoy") | named(~members[:, 1:], "true")
    posterior = sample(
        data, keep={"k": np.flatnonzero(~members[:, 0])}, candidates=pool, sigma=0.05, rho=0
    )
    assert posterior.converged
    assert posterior.candidates.index[posterior.candidates > 0.1].tolist() == [*pool][-3:]
    assert posterior.candidates.iloc[-3:].min() > 0.95
    posterior.save(tmp_path / "saved.json")
    loaded = bc.load(tmp_path / "saved.json")
    pd.testing.assert_series_equal(loaded.candidates, posterior.candidates)
    assert repr(loaded) == repr(posterior)
