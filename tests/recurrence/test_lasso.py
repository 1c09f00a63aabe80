"""The lasso and its thresholds, against a design that lists every subset."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import reference
from bayesclust.data.pairs import Pairs
from bayesclust.model.feature_spaces import ANY_SUBSETS, Candidates, Subsets
from bayesclust.model.rules.asymmetric import Asymmetric
from bayesclust.model.rules.contrast import Contrast
from bayesclust.model.rules.mixed import Mixed
from bayesclust.recurrence import thresholds
from bayesclust.recurrence.lasso import Lasso, solve
from bayesclust.recurrence.problem import Columns, Problem
from bayesclust.recurrence.thresholds import Levels, Noise, find_levels, resampling_noise
from bayesclust.recurrence.tuning import TUNING
from problems import as_sets, planted

N_ITEMS = 7
SUBSETS = np.array([row for row in product([False, True], repeat=N_ITEMS) if 2 <= sum(row) < 7])
RULES = {
    "common": (Contrast(1), [(0, 0)]),
    "contrast": (Contrast(0.4), [(0.3, 0.3)]),
    "distinctive": (Contrast(0), [(0.5, 0.5)]),
    "asymmetric": (Asymmetric(0.5, 0.8), [(0.4, 0.1)]),
    "mixed": (Mixed(), [(0, 0), (0.5, 0.5)]),
}


def problem_from(rule, values, counts, is_ordered):
    pairs = Pairs(values, counts, is_ordered)
    return Problem.of(rule, pairs.cells, pairs.means, pairs.n_answers)


def small_problem(name, seed):
    """It, every column, and their centred design and data, scaled by the roots of the weights."""
    rule, shares = RULES[name]
    rng = np.random.default_rng(seed)
    columns = Columns(
        np.tile(SUBSETS, (len(shares), 1)), np.repeat(range(len(shares)), len(SUBSETS))
    )
    alpha, beta = np.array(shares)[columns.kinds].T
    has = columns.features.T.astype(float)
    effects = has[:, None] * has - alpha * has[:, None] - beta * has
    values = effects[:, :, rng.choice(len(alpha), 3)].sum(axis=2) * 0.3
    values += rng.normal(0, 0.05, values.shape)
    counts = rng.integers(1, 4, values.shape) * ~np.eye(N_ITEMS, dtype=bool)
    counts[0, 1] = 0
    is_ordered = name == "asymmetric"
    rows = np.nonzero(counts if is_ordered else np.triu(counts))
    if not is_ordered:
        values, counts = (np.triu(own, 1) + np.triu(own, 1).T for own in (values, counts))
    weights = counts[rows] / counts[rows].mean()
    x, y = (own[rows] - np.average(own[rows], 0, weights) for own in (effects, values))
    roots = np.sqrt(weights)
    return problem_from(rule, values, counts, is_ordered), columns, roots[:, None] * x, roots * y


@pytest.mark.parametrize("name", RULES)
def test_the_sums_are_those_of_the_design(name):
    problem, columns, x, y = small_problem(name, 0)
    assert_allclose(problem.products(columns, columns), x.T @ x, atol=1e-10)
    assert_allclose(problem.variances(columns), (x**2).sum(axis=0), atol=1e-10)
    assert_allclose(problem.sums(columns, problem.deviations), x.T @ y, atol=1e-10)


@pytest.mark.parametrize("is_hasty", [False, True])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", RULES)
def test_it_reaches_the_optimum_over_all_subsets(name, seed, is_hasty):
    problem, columns, x, y = small_problem(name, seed)
    penalty = Levels(Noise(0.04, 0.03), 0).penalty(problem, ANY_SUBSETS)
    prices = penalty.of(columns) * np.linalg.norm(x, axis=0)

    def objective(weights):
        residuals = y - x @ weights
        return residuals @ residuals / 2 + prices @ weights, prices - x.T @ residuals

    best = minimize(objective, 0 * prices, jac=True, bounds=[(0, None)] * len(prices), tol=1e-13)
    lasso = solve(Lasso.empty(problem), penalty, TUNING.lasso._replace(is_hasty=is_hasty))
    paid = penalty.of(lasso.columns) * np.sqrt(lasso.gram.diagonal()) @ lasso.weights
    nats = (problem.squares(lasso.residuals) / 2 + paid - best.fun) / 0.03**2
    assert -1e-3 < nats < 0.5  # the climbs may miss a column that only just pays


def problem_of(data, rho=1):
    return problem_from(Contrast(rho), data.values, data.counts, False)


def test_a_refit_gives_the_least_squares_weights():
    members, data = planted(0, 16, 3, rho=0.5, sigma=0.03)
    problem = problem_of(data, 0.5)
    space = Candidates({}, dict.fromkeys(map(bytes, members.T), "name"))
    lasso = solve(Lasso.empty(problem), Levels(Noise(0.03, 0.03), 0).penalty(problem, space))
    found = lasso.refitted(1e-4).structure()
    assert as_sets(found.members) == as_sets(members)
    expected = np.linalg.lstsq(*reference.weighted_problem(data.values, found.members, 0.5))[0]
    assert_allclose(found.parameters, expected, atol=1e-4)


def test_a_kept_feature_needs_no_threshold():
    members, data = planted(0, 16, 3, rho=1, sigma=0.03)
    problem = problem_of(data)
    penalty = Levels(Noise(9, 9), 0).penalty(problem, Subsets({bytes(members[:, 1]): "kept"}))
    assert as_sets(solve(Lasso.empty(problem), penalty).columns.features.T) == as_sets(
        members[:, [1]]
    )


@pytest.mark.parametrize("rho", [0, 0.4, 1])
def test_the_share_on_items_is_that_of_a_projection(rho):
    sizes = np.arange(2, 9)
    x = reference.design(np.arange(9)[:, None] < sizes, rho)[:, :-1]
    x -= x.mean(axis=0)
    first, second = np.triu_indices(9, 1)
    of_items = np.eye(9)[first] + np.eye(9)[second]
    fitted = of_items @ np.linalg.lstsq(of_items, x)[0]
    expected = (fitted**2).sum(axis=0) / (x**2).sum(axis=0)
    assert_allclose(thresholds._share_on_items(9, sizes, (1 - rho) / 2), expected, atol=1e-12)


def test_the_two_parts_of_the_noise_are_told_apart():
    rng = np.random.default_rng(0)
    counts = 1 - np.eye(20)

    def noisy(scale):
        own = np.triu(rng.normal(0, 0.1, counts.shape), 1)
        shared = rng.normal(0, 0.05, 20)
        values = own + own.T + shared[:, None] + shared + rng.normal()
        return problem_from(Contrast(1), scale * values, counts, False)

    noise = resampling_noise(noisy(0), (noisy(1) for _ in range(200)))
    assert noise == pytest.approx((np.sqrt(0.1**2 + 18 * 0.05**2), 0.1), rel=0.04)


@pytest.mark.parametrize("sigma", [0.01, 0.05, 0.2])
def test_one_matrix_shows_its_noise(sigma):
    problem = problem_of(planted(1, 24, 4, rho=1, sigma=sigma)[1])
    assert find_levels(problem, ANY_SUBSETS, None).noise.of_pairs == pytest.approx(sigma, rel=0.2)


def test_the_thresholds_rise_to_keep_the_features_few(monkeypatch):
    monkeypatch.setattr(thresholds, "TUNING", thresholds.TUNING._replace(most_features=12))
    problem = problem_of(planted(1, 24, 16, rho=1, sigma=0.01)[1])
    penalty = find_levels(problem, ANY_SUBSETS, None).penalty(problem, ANY_SUBSETS, 0.1)
    assert 1 <= solve(Lasso.empty(problem), penalty).size <= 12
