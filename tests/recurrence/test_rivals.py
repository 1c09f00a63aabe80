"""Data made by features, by a tree and by a space are each predicted best by their own kind."""

import numpy as np
import pytest
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform

import bayesclust as bc
from bayesclust.model.rules.contrast import Contrast
from bayesclust.recurrence.geometry import coordinates, tree_predictions
from bayesclust.recurrence.rivals import adequate_space, has_adequate_tree, rivals_table
from problems import planted

ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
CIRCLE = np.c_[np.cos(ANGLES), np.sin(ANGLES)]
IN_SPACE = np.exp(-2 * squareform(pdist(CIRCLE)))
IN_TREE = sum(0.2 * np.equal.outer(*[np.arange(16) // size] * 2) for size in (2, 4, 8))


def rivals(truth, n_people, sd):
    noise = np.triu(np.random.default_rng(0).normal(0, sd, (n_people, *truth.shape)), 1)
    stack = truth + noise + noise.mT
    data = bc.Similarity(stack if n_people > 1 else stack[0], scale="identity")
    return rivals_table(data, Contrast(1), n_people > 1, sd, 0, 1)


def without_some_pairs(truth):
    is_missing = np.add.outer(range(16), range(16)) % 7 == 0
    return bc.Similarity(np.where(is_missing, np.nan, truth), scale="identity").pairs


def test_the_map_of_a_circle_is_that_circle():
    assert procrustes(CIRCLE, coordinates(without_some_pairs(IN_SPACE), 2))[2] < 0.005


def test_a_tree_fills_in_its_missing_pairs():
    errors = squareform(tree_predictions(without_some_pairs(IN_TREE)) - IN_TREE, checks=False)
    assert np.quantile(abs(errors), 0.95) < 0.01


@pytest.mark.parametrize("n_people", [1, 10])
def test_a_circle_is_a_space(n_people):
    table = rivals(IN_SPACE, n_people, 0.02 * np.sqrt(n_people))
    assert adequate_space(table) == 2
    assert table["vaf"]["space (2D)"] > table["vaf"]["tree"] + 0.2


@pytest.mark.parametrize("n_people", [1, 10])
def test_crossing_features_are_neither(n_people):
    truth = planted(0, 24, 6, rho=1, sigma=0)[1].values
    table = rivals(np.nan_to_num(truth), n_people, 0.04 * np.sqrt(n_people))
    assert adequate_space(table) is None
    assert table["vaf"]["features"] > table["vaf"]["tree"] + 0.2
    noise = 0.04**2 * min(n_people, 2)  # half of the people have twice the variance
    ceiling = np.nanvar(truth) / (np.nanvar(truth) + noise)
    assert table["vaf"]["ceiling"] == pytest.approx(ceiling, abs=0.02)
    assert ceiling - 0.04 < table["vaf"]["features"] < ceiling


def test_clusters_are_a_tree_though_a_space_can_mimic_them():
    table = rivals(0.3 * np.equal.outer(*[np.arange(12) // 4] * 2), 15, 0.1)
    assert table["vaf"]["space (2D)"] > 0.8
    assert (adequate_space(table), has_adequate_tree(table)) == (None, True)


def test_nothing_predicts_noise():
    table = rivals(np.full((20, 20), 0.5), 10, 0.1)
    assert table["vaf"].max() < 0.1
    assert adequate_space(table) is None


def test_too_few_pairs_have_no_rivals():
    assert rivals(IN_TREE[:5, :5], 1, 0.01) is None
