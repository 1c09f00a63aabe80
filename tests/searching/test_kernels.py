"""The compiled kernels restate the model and the criteria. Here they meet the reference."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bayesclust as bc
import reference
from bayesclust.model import criteria
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.options import data_for, set_shapes
from bayesclust.searching.compiled import annealing, moves, scoring
from bayesclust.searching.compiled.state import Objective, Structure, Workspace, bind
from bayesclust.searching.compiled.sums import PairSums
from problems import random_features

N_ITEMS, SIGMA = 9, 0.1


class Case:
    """Data, and a structure that is half right, so that some weights are clamped at zero."""

    def __init__(self, seed, settings, criterion, with_cost, uneven, ordered):
        rng = np.random.default_rng(seed)
        members = random_features(rng, N_ITEMS, int(rng.integers(1, 6)))
        weights = rng.uniform(0, 0.5, members.shape[1]) * (rng.random(members.shape[1]) < 0.7)
        rule = set_shapes(
            rule_named(settings["model"]),
            rho=settings.get("rho"),
            asymmetry=settings.get("asymmetry"),
        )
        kinds = rng.integers(len(rule.kind_names) or 1, size=members.shape[1])
        self.settings, self.criterion, self.with_cost = settings, criterion, with_cost
        values = reference.tversky(members, weights, rng.uniform(0, 0.3), **self.given(kinds))
        stack = values + rng.normal(0, 0.05, (5 if uneven else 1, *values.shape))
        stack[1:][rng.random(stack[1:].shape) < 0.6] = np.nan
        stack[0][rng.random(values.shape) < 0.3 * uneven] = np.nan
        data = bc.Similarity(stack, scale="identity")
        self.data = data = data_for(rule, data.ordered() if ordered else data)
        assume(np.isfinite(self.reference(members, kinds)[0]))

        prices = criteria.CRITERIA[criterion](data.n_pairs, SIGMA)
        prices = prices if with_cost else prices._replace(per_structure_nat=0.0)
        pairs = PairSums.of(data.pairs)
        self.structure, _ = Structure.constant_only(pairs, 7)
        self.space = Workspace.of(
            self.structure, np.random.SeedSequence(seed), np.zeros(1, np.uint8)
        )
        self.state = bind(pairs, Objective.of(pairs, rule, prices), self.structure, self.space)
        for pattern, kind in zip(members.T.astype(np.uint8, order="C"), kinds, strict=True):
            moves.open_row(self.state, int(kind))
            moves.assign(self.state, pattern)

    @property
    def members(self):
        return self.structure.members[1 : self.structure.n_rows[0]].T.astype(bool)

    def given(self, kinds=None):
        kinds = self.structure.kinds[1 : self.structure.n_rows[0]] if kinds is None else kinds
        return self.settings | {"kinds": np.array(["common", "distinctive"])[kinds]}

    def reference(self, members, kinds=None):
        x, y = reference.linear_problem(self.data, members, **self.given(kinds))
        sizes, mixed = members.sum(axis=0), self.settings["model"] == "mixed"
        sideless = mixed or self.settings == {"model": "contrast", "rho": 0}
        too_small = (sizes < (1 if sideless else 2)).any()
        if too_small or (sizes == N_ITEMS).any() or not reference.is_full_rank(x):
            return np.inf, None
        score, parameters = reference.score(x, y, SIGMA, self.criterion)
        factor = self.with_cost * (2 if self.criterion == "bic" else 1)
        cost = reference.structure_cost(members) + mixed * len(sizes) * np.log(2)
        return score + factor * cost, parameters


cases = st.builds(
    Case,
    st.integers(0, 2**32 - 1),
    st.sampled_from(
        [{"model": "contrast", "rho": rho} for rho in (0, 0.3, 0.8, 1)]
        + [{"model": "asymmetric", "rho": rho, "asymmetry": 0.85} for rho in (0, 0.4)]
        + [{"model": "mixed"}] * 2
    ),
    st.sampled_from(["gcc", "bic"]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    """Hypothesis would take the compiler's time for slow data generation."""
    bc.search(np.arange(6.0), rho=1, progressbar=False)


@given(cases)
def test_exact_score(case):
    expected, parameters = case.reference(case.members)
    assert scoring.exact_score(case.state) == pytest.approx(expected)
    assert_allclose(np.roll(case.space.parameters[: len(parameters)], -1), parameters, atol=1e-8)


@given(cases)
def test_score_of_every_flip(case):
    scoring.hold_others(case.state)
    scoring.score_flips(case.state, np.arange(N_ITEMS), 0, N_ITEMS, -np.inf)
    for item, score in enumerate(case.space.item_scores):
        flipped = case.members
        flipped[item, -1] ^= True
        expected, parameters = case.reference(flipped)
        if parameters is None:
            assert score == np.inf
            continue
        x, y = reference.linear_problem(case.data, flipped, **case.given())
        if np.linalg.lstsq(x, y)[0][-2] <= 0 or parameters[-2] == 0:
            continue  # the kernel steers away from a flipped feature without weight
        if np.count_nonzero(parameters == 0) <= 1:
            assert score == pytest.approx(expected)
        else:
            assert score <= expected + 1e-8


@given(cases)
def test_running_sums_stay_right_through_every_move(case):
    moves.add_feature(case.state, 0, 2)
    moves.try_complements(case.state)
    scoring.exact_score(case.state)
    hot = annealing.Schedule(3, 5.0, 5.0, 0.5)
    patterns = annealing.anneal(case.state, annealing.balanced_matrix(case.state), hot)
    moves.load(case.state, patterns, case.structure.kinds[1:].copy())
    assume(case.members.size)
    moves.drop(case.state, 1)
    before = case.reference(case.members)[0]
    score = moves.polish(case.state, 4)
    assert score == pytest.approx(case.reference(case.members)[0])
    assert score <= before + 1e-8
