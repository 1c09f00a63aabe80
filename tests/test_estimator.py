"""The scikit-learn estimator."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayesclust as bc
from problems import as_sets, planted, planted_model

pytest.importorskip("sklearn")
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from bayesclust.estimator import ContrastClustering

MEMBERS, DATA = planted(0, 30, 3)
X = np.nan_to_num(DATA.values, nan=1)


@pytest.mark.slow
def test_scikit_learns_own_checks_pass():
    estimator = ContrastClustering(rho=0.5, effort=0.05, max_features=4)
    results = estimator_checks.check_estimator(estimator, on_skip=None)
    assert sum(own["status"] == "passed" for own in results) > 40
    for name in "set_output_transform_pandas", "transformer_get_feature_names_out_pandas":
        getattr(estimator_checks, f"check_{name}")("ContrastClustering", estimator)


def test_it_is_the_search_and_the_placement():
    labels = [f"item {at}" for at in range(30)]
    frame = pd.DataFrame(X, labels, labels)
    estimator = clone(ContrastClustering(rho=0.5, effort=0.3)).set_output(transform="pandas")
    estimator.fit(frame.iloc[24::-1, :25])
    options = {"rho": 0.5, "sigma": "auto", "effort": 0.3, "progressbar": False}
    fit = bc.search(frame.iloc[:25, :25], **options)
    assert estimator.fit_ == fit
    assert as_sets(estimator.features_) == as_sets(MEMBERS[:25])
    assert estimator.get_feature_names_out().tolist() == ["F1", "F2", "F3"]
    placed = estimator.transform(frame.iloc[:, :25])
    assert_allclose(placed, fit.place(frame.iloc[:, :25], progressbar=False))
    assert as_sets(placed > 0.5) == as_sets(MEMBERS)
    perfect = -np.log(0.05 * np.sqrt(2 * np.pi * np.e))  # the noise's own log density
    assert estimator.score(frame.iloc[25:, :25]) == pytest.approx(perfect - 0.1, abs=0.15)


def test_the_ratio_model_finds_features_and_places_new_items():
    settings, members, _, data = planted_model(0, "ratio", n_items=16, n_features=3, sigma=0.02)
    estimator = ContrastClustering(**settings, sigma=0.02, scale="identity", effort=0.1)
    estimator.fit(data.values[:13, :13])
    assert as_sets(estimator.features_) == as_sets(members[:13])
    assert as_sets(estimator.transform(data.values[:, :13]) > 0.5) == as_sets(members)
    perfect = -np.log(0.02 * np.sqrt(2 * np.pi * np.e))
    assert estimator.score(data.values[13:, :13]) == pytest.approx(perfect - 0.15, abs=0.25)


def test_training_items_get_their_own_features_from_a_triangle_or_from_equal_rows():
    blocks = np.kron(np.eye(3), np.ones((4, 4)))
    for matrix in blocks, np.where(np.tri(12), blocks, np.nan):
        estimator = ContrastClustering(rho=1, sigma=0.1, effort=0.1)
        assert_allclose(estimator.fit_transform(matrix), estimator.features_, atol=1e-6)
        assert estimator.features_.sum(axis=0).tolist() == [4, 4, 4]


def test_a_grid_search_finds_rho_and_the_size_and_a_pipeline_classifies():
    estimator = ContrastClustering(sigma=0.05, rho=0.5, effort=0.1)
    grid = GridSearchCV(estimator, {"rho": [0.5, 1], "n_features": [1, 3, 8]}, cv=3).fit(X)
    assert grid.best_params_ == {"rho": 0.5, "n_features": 3}
    pipeline = make_pipeline(estimator, LogisticRegression(C=100))
    assert cross_val_score(pipeline, X, MEMBERS[:, 0], cv=3).min() == 1


@pytest.mark.slow
def test_scikit_learn_is_loaded_only_for_the_estimator():
    program = """
import sys, bayesclust
assert "sklearn" not in sys.modules
sys.modules["sklearn"] = None
import bayesclust.estimator
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install "bayesclust[sklearn]"' in result.stderr
