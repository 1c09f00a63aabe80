"""The interval for ρ, and the one verdict that follows from it."""

import numpy as np
import pytest

import bayesclust as bc
from bayesclust.analysis.resampled_searches import rho_interval_of
from bayesclust.analysis.rho_answer import rho_sentence
from bayesclust.recurrence.rho import grid_interval
from problems import card_sort, planted, study

GRID = np.arange(11) / 10
QUICK = {"effort": 0.2, "progressbar": False}
MEMBERS = planted(3, 14, 3)[0]


def people(rho):
    return study(np.random.default_rng(0), MEMBERS, [0.3, 0.25, 0.2], 12, rho)


@pytest.mark.parametrize(
    ("masses", "interval"),
    [
        ({0.3: 1}, (0.25, 0.35)),
        ({1.0: 1}, (0.95, 1)),
        ({0.2: 0.04, 0.3: 0.46, 0.4: 0.44, 0.5: 0.06}, (0.25, 0.55)),
        ({0.0: 0.01, 0.5: 0.96, 1.0: 0.03}, (0.45, 1)),
        (dict.fromkeys(GRID, 1), (0, 1)),
    ],
)
def test_the_interval_has_whole_cells_and_keeps_an_end_that_is_allowed(masses, interval):
    probabilities = np.array([masses.get(rho, 0) for rho in GRID], dtype=float)
    assert grid_interval(GRID, probabilities) == interval
    assert grid_interval(GRID[::-1], probabilities[::-1]) == interval


def test_each_interval_has_one_sentence():
    assert rho_sentence((0.85, 1)).startswith("Additive clustering is enough")
    assert rho_sentence((0.45, 1)).startswith("These data cannot tell")
    assert rho_sentence((0.25, 0.55)) == (
        "Distinctive features matter: the 90% interval for ρ is 0.25 to 0.55, so they carry 45% to "
        "75% of the weight."
    )


@pytest.mark.parametrize(
    ("rho", "answer"), [(0.3, "Distinctive features matter"), (1, "Additive clustering is enough")]
)
def test_the_interval_holds_the_truth_and_needs_no_support(rho, answer, monkeypatch):
    monkeypatch.setattr("bayesclust.analysis.resampled_searches.RESAMPLES", 20)
    fit = bc.search(people(rho), **QUICK)
    result = bc.stability(fit, resamples=20, progressbar=False)
    lower, upper = result.rho_interval
    assert lower <= rho <= upper
    assert answer in repr(result)
    assert rho_interval_of(fit, n_jobs=1, progressbar=False) == (lower, upper)


def interval_of(data, resamples=20, **options):
    fit = bc.search(data, **QUICK, **options)
    return bc.stability(fit, resamples=resamples, progressbar=False).rho_interval


def test_misplaced_cards_are_no_evidence_against_common_features():
    """Three piles of one strength fit every ρ alike."""
    assert interval_of(card_sort((4, 4, 4), 20, seed=0), resamples=100)[1] == 1


def test_a_value_at_which_kept_features_are_degenerate_is_not_ruled_out():
    sides = [np.flatnonzero(side).tolist() for side in (MEMBERS[:, 0], ~MEMBERS[:, 0])]
    assert interval_of(people(0), keep=sides)[0] == 0


def test_a_search_without_room_gives_no_interval():
    assert interval_of(people(1), max_features=2) is None


def test_the_interval_does_not_echo_the_rho_of_the_search():
    wrong = bc.search(people(0.3), rho=1, **QUICK)
    assert bc.stability(wrong, resamples=2, progressbar=False).rho_interval is None
    freed = bc.stability(wrong.refit(rho="free"), resamples=10, progressbar=False)
    assert freed.rho_interval[0] <= 0.3 <= freed.rho_interval[1] < 0.7


def test_nor_does_the_bayes_factor():
    data = people(0.3)
    factors = [
        bc.bayes_factor(bc.search(data, rho=rho, **QUICK), rho=1, progressbar=False)
        for rho in (1, 0.3)
    ]
    assert factors[0].equals(factors[1])
    assert factors[0]["log_bayes_factor"].item() > 5


def test_a_theory_that_lacks_a_feature_is_no_evidence_against_common_features():
    members = np.arange(12)[:, None] // 3 == np.arange(4)
    data = study(np.random.default_rng(0), members, [0.5, 0.3, 0.4, 0.2], 20, rho=1, weight_sd=0.02)
    lacking = bc.evaluate(data, members[:, :3], rho=1)
    with pytest.warns(bc.BayesclustWarning, match="added 1 feature"):
        factors = bc.bayes_factor(lacking, rho=1, progressbar=False)
    assert factors["log_bayes_factor"].item() < 0


def test_a_search_gives_no_rho_a_head_start():
    data = bc.simulate(MEMBERS, [0.3, 0.25, 0.2], rho=0.7, sigma=0.04, random_seed=0)
    fit = bc.search(data, **QUICK)
    scores = {found.rule.rho: found.score for found in fit.record.best_by_rho}
    assert fit.rho == min(scores, key=scores.get) < 1
    assert scores[1] - scores[fit.rho] < 25
