"""The sampler over structures for the mixed model and for ordered pairs, against enumeration."""

import functools
import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax

import bayesclust as bc
import oracles
import reference
from problems import planted_model

pytestmark = [pytest.mark.posterior, pytest.mark.slow]
sample = functools.partial(bc.sample_structures, random_seed=0, progressbar=False)

SIGMA = 0.1
KINDS = ["common", "distinctive"]
MEMBERS = np.array([[1, 1, 0, 0, 0], [0, 1, 1, 1, 0]], dtype=bool).T
simulate = functools.partial(
    bc.simulate, MEMBERS, [0.4, 0.3], model="mixed", kinds=KINDS, constant=0.4, sigma=SIGMA
)


def ordered_with_gaps():
    values = simulate(ordered=True, random_seed=1).ordered().values.copy()
    values[0, 1] = values[2, 3] = values[3, 2] = np.nan
    return bc.Similarity(values, scale="identity").ordered()


def identity(inside, kind):
    """A distinctive feature is the same as its complement."""
    if kind == "distinctive" and inside[0]:
        inside = ~inside
    return bytes(inside), kind


def enumerate_structures(data, model):
    """The probability of each feature, and the mean predictions, with at most two features."""
    kinds = KINDS if model == "mixed" else [None]
    subsets = [members[:, 0] for members in reference.all_structures(5, 1)]
    features = list(itertools.product(subsets, kinds))
    normals = stats.norm.ppf(stats.qmc.Halton(3, rng=0).random(4000))
    structures = []
    log_joint = []
    predictions = []
    for size in range(3):
        for indices in itertools.combinations_with_replacement(range(len(features)), size):
            chosen = [features[index] for index in indices]
            members = np.array([inside for inside, _ in chosen], dtype=bool).reshape(size, 5).T
            if model == "mixed":
                rule = {"model": "mixed", "kinds": [kind for _, kind in chosen]}
            else:
                rule = {"rho": 0.6}
            design, observed = reference.linear_problem(data, members, **rule)
            scales = np.array([0.5] * size + [1.0])
            log_evidence, parameters = oracles._log_z(design, observed, scales, SIGMA, normals)
            if not len(parameters):
                continue
            log_prior = -reference.structure_cost(members) - size * np.log(len(kinds))
            if len(set(indices)) < size:  # the cost counts two orders, and twins have one
                log_prior -= np.log(2)
            *weights, constant = parameters.mean(axis=0)
            structures.append({identity(*feature) for feature in chosen})
            log_joint.append(log_evidence + log_prior)
            predictions.append(reference.tversky(members, np.array(weights), constant, **rule))

    probabilities = softmax(log_joint)
    by_feature = Counter()
    for structure, probability in zip(structures, probabilities, strict=True):
        by_feature.update(dict.fromkeys(structure, probability))
    return by_feature, np.tensordot(probabilities, predictions, axes=1)


@pytest.mark.parametrize(
    ("model", "is_ordered"), [("mixed", False), ("mixed", True), ("contrast", True)]
)
def test_features_kinds_and_predictions_match_enumeration(model, is_ordered):
    data = ordered_with_gaps() if is_ordered else simulate(random_seed=0)
    rho = "free" if model == "mixed" else 0.6
    posterior = sample(data, model=model, rho=rho, sigma=SIGMA, max_features=2, draws=2000)
    assert posterior.converged
    expected, predictions = enumerate_structures(data, model)

    sampled = Counter()
    for _, row in posterior.summary(min_probability=0).iterrows():
        feature = identity(np.isin(data.labels, row["items"]), row.get("kind"))
        assert feature not in sampled
        sampled[feature] = row["probability"]
    for feature in expected | sampled:
        error = np.sqrt(expected[feature] * (1 - expected[feature]) / 3000)
        assert sampled[feature] == pytest.approx(expected[feature], abs=4 * error + 0.001)
    pairs = ~np.eye(5, dtype=bool)
    assert posterior.predict().to_numpy()[pairs] == pytest.approx(predictions[pairs], abs=0.008)


def test_lp_is_the_log_joint_density():
    data = ordered_with_gaps()
    posterior = sample(data, model="mixed", sigma=SIGMA, max_features=2, draws=8, chains=2)
    lp = posterior.idata.sample_stats["lp"].to_numpy().ravel()
    for draw, value in zip(posterior.sample.draws, lp, strict=True):
        rule = {"model": "mixed", "kinds": draw.kinds}
        design, observed = reference.linear_problem(data, draw.members, **rule)
        expected = stats.norm.logpdf(observed, design @ draw.parameters, SIGMA).sum()
        expected += stats.halfnorm.logpdf(draw.weights, scale=0.5).sum()
        expected += stats.halfnorm.logpdf(draw.constant)
        expected -= reference.structure_cost(draw.members) + draw.n_features * np.log(2) + np.log(3)
        assert value == pytest.approx(expected)


def test_planted_kinds_are_found_with_sigma_and_are_saved(tmp_path):
    rule, members, _, data = planted_model(1, "mixed")
    posterior = sample(data, model="mixed", effort=0.3)
    likely = posterior.summary(min_probability=0.5)
    found = {identity(np.isin(data.labels, row.items), row.kind) for row in likely.itertuples()}
    assert found == set(map(identity, members.T, rule["kinds"]))
    assert posterior.support(bc.evaluate(data, members, **rule))["probability"].min() > 0.5
    assert "rho" not in posterior.idata.posterior
    with pytest.raises(bc.InputError, match='model="contrast"'):
        posterior.verdict()

    posterior.save(tmp_path / "saved.json")
    loaded = bc.load(tmp_path / "saved.json")
    assert repr(loaded) == repr(posterior)
    pd.testing.assert_frame_equal(loaded.summary(), posterior.summary())
    pd.testing.assert_frame_equal(loaded.predict(), posterior.predict())
