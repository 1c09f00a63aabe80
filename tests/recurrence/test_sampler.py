"""The sampler of memberships and the embedding that starts it, against enumeration."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import betaln, softmax

import reference
from bayesclust.model.families.gaussian import Gaussian
from bayesclust.monitor import Monitor
from bayesclust.recurrence.network import Network
from bayesclust.recurrence.sampled import compiled
from bayesclust.recurrence.sampled.embedding import cut, embed
from bayesclust.recurrence.sampled.likelihood import Likelihood
from problems import planted


@pytest.mark.parametrize("rho", [1, 0.4])
def test_sweeps_draw_from_the_posterior_of_the_memberships(rho):
    rng = np.random.default_rng(0)
    n_items = 5
    weights = np.array([0.5, 0.3])
    network = Network.of(n_items, *np.triu_indices(n_items, 1))
    values = rng.normal(0.1, 0.3, 10)
    precisions = rng.uniform(2, 12, 10)

    def residuals(members):
        return values - reference.design(members, rho)[:, :-1] @ weights

    structures = np.reshape(list(product([False, True], repeat=10)), (-1, n_items, 2))
    sizes = structures.sum(axis=1)
    log_priors = betaln(sizes + 1, n_items - sizes + 1).sum(axis=1)
    misfits = np.array([precisions @ residuals(own) ** 2 / 2 for own in structures])
    expected = np.tensordot(softmax(log_priors - misfits), structures, 1)

    points = np.zeros((n_items, 2), dtype=np.float32)
    slopes = precisions * residuals(points > 0)
    share = (1 - rho) / 2
    probabilities = [
        compiled.sweep(points, weights, share, 0, *network.partners, slopes, precisions, uniforms)
        for uniforms in rng.random((40_000, n_items, 2))
    ]
    assert_allclose(np.mean(probabilities, axis=0), expected, atol=0.02)
    assert_allclose(slopes, precisions * residuals(points > 0), atol=1e-2)


@pytest.mark.parametrize("rho", [1, 0.4])
def test_the_sums_over_columns_are_those_of_the_design(rho):
    members, data = planted(0, 12, 3)
    likelihood = Likelihood(data.pairs, Gaussian())
    design = reference.design(members, rho)[:, :-1]
    points = members.astype(np.float32)
    share = (1 - rho) / 2
    weights = np.array([0.1, 0.2, 0.3])
    amounts = np.random.default_rng(0).random(len(design))
    assert_allclose(likelihood.similarities(points, weights, share), design @ weights, atol=1e-6)
    expected = amounts @ design, amounts @ design**2
    assert_allclose(likelihood.column_sums(points, amounts, share), expected, atol=1e-4)


def test_a_cut_gives_two_nested_features_with_the_same_products():
    coordinates = np.repeat([0, 0.5, 1.5], [5, 4, 3])[:, None]
    members, weights = cut(coordinates)
    assert members.sum(axis=0).tolist() == [7, 3]
    assert weights.sum() == pytest.approx(1.5**2)


def test_the_embedding_predicts_planted_similarities():
    members, data = planted(0, 60, 4, rho=1, sigma=0.1)
    likelihood = Likelihood(data.pairs, Gaussian())
    points = embed(likelihood, np.random.default_rng(0), Monitor())
    design = reference.design(members, 1)
    truth = design @ np.linalg.lstsq(design, data.pairs.means)[0]
    products = (points @ points.T)[np.triu_indices(60, 1)]
    assert np.corrcoef(products, truth)[0, 1] > np.corrcoef(data.pairs.means, truth)[0, 1]
