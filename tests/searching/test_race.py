"""The race over ρ, the starts' agreement, annealing and trading."""

import functools
import random

import numpy as np
import pytest

import bayesclust as bc
from bayesclust.model import criteria
from bayesclust.model.rules.contrast import Contrast
from bayesclust.searching.compiled import annealing, moves, scoring
from bayesclust.searching.compiled.state import Objective, Structure, Workspace, bind
from bayesclust.searching.compiled.sums import PairSums
from bayesclust.searching.surfaces.trading import traded
from problems import as_sets, planted

search = functools.partial(bc.search, structure_cost=True, progressbar=False)


@pytest.mark.parametrize(("n_items", "rho"), [(24, 0.7), (90, 0.0), (90, 0.3), (90, 1.0)])
def test_the_race_ends_at_the_planted_rho_and_marks_the_distant_ones(n_items, rho):
    members, data = planted(1, n_items, 5, rho, sigma=0.03)
    fit = search(data, sigma=0.03, effort=0.3)
    assert (fit.rho, as_sets(fit.features)) == (rho, as_sets(members))
    dropped = fit.profile["dropped_early"]
    assert list(dropped.index) == [step / 10 for step in range(11)]
    assert not dropped[rho]
    assert dropped[abs(dropped.index - rho) > 0.25].all()
    assert fit.n_starts_at_best > 1
    assert not fit.notices


def test_the_dropped_values_are_saved_and_drawn(tmp_path):
    fit = search(planted(0, 16, 3, sigma=0.02)[1], sigma=0.02, effort=0.1)
    fit.save(tmp_path / "fit.json")
    dropped = bc.load(tmp_path / "fit.json").profile.query("dropped_early").index
    assert list(dropped) == list(fit.record.dropped_early) != []
    (hollow,) = (line for line in bc.plots.profile(fit).lines if "dropped" in line.get_label())
    assert list(hollow.get_xdata()) == list(dropped)


def test_a_search_whose_starts_all_differ_says_so():
    noise = np.random.default_rng(0).random(30 * 29 // 2)
    with pytest.warns(bc.BayesclustWarning) as caught:
        fit = search(noise, sigma=0.2, rho=0.5, structure_cost=False, effort=0.1)
    assert fit.n_starts_at_best == 1
    assert "unsettled" in [warning.message.code for warning in caught]
    assert "unsettled" not in [notice.code for notice in fit.runners_up[0].notices]


@pytest.mark.parametrize(("rho", "missing"), [(0.3, 0), (1, 0), (0.6, 0.2)])
def test_annealing_alone_mends_scrambled_members(rho, missing):
    members, data = planted(2, 40, 4, rho, sigma=0.03, missing=missing)
    sums, rng = PairSums.of(data.pairs), np.random.default_rng(0)
    structure, _ = Structure.constant_only(sums, 5)
    space = Workspace.of(structure, np.random.SeedSequence(0), np.zeros(1, np.uint8))
    objective = Objective.of(sums, Contrast(rho), criteria.gcc(data.n_pairs, 0.03))
    state = bind(sums, objective, structure, space)
    patterns = (members ^ (rng.random(members.shape) < 0.1)).T.astype(np.uint8, order="C")
    assert as_sets(patterns.T).isdisjoint(as_sets(members))
    for _ in range(3):  # with missing pairs, the matrix is right only near its own structure
        moves.load(state, patterns, np.zeros(4, np.uint8))
        scoring.exact_score(state)
        cooling = annealing.Schedule(30, 3.0, 1.0, 0.0)
        patterns = annealing.anneal(state, annealing.balanced_matrix(state), cooling)
    assert as_sets(patterns.T) == as_sets(members)


def test_a_trade_keeps_shared_features_once_and_swaps_those_that_are_alike():
    rows = "11100000", "00011100", "11100000", "00011110"  # the last two are the donor's
    patterns = np.array([[*map(int, row)] for row in rows], dtype=np.uint8)
    outcomes = {tuple(traded(patterns, 2, random.Random(seed))) for seed in range(50)}
    assert outcomes == {(0,), (0, 3), (0, 1, 3)}
