"""Agreement between participants, and who is flagged."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayesclust as bc
import reference
from choices import TASKS
from problems import planted, stack_of, study, with_raters

MEMBERS = planted(0, 30, 4)[0]


def simulated(participants, seed=0, sigma=0.2, weights=(0.25,) * 4):
    options = {"rho": 0.5, "sigma": sigma, "participants": participants, "random_seed": seed}
    return bc.simulate(MEMBERS, weights, **options)


def flagged(data):
    table = bc.reliability(data).participants
    return table.loc[table["flagged"], "flag"].to_dict()


@pytest.mark.parametrize("size", [2, 7, 20])
def test_reliability_is_the_share_of_signal_in_the_mean(size):
    signal = (reference.design(MEMBERS, 0.5)[:, :-1].sum(axis=1) * 0.25).var()
    checks = [bc.reliability(simulated(size, seed)) for seed in range(10)]
    found = np.mean([[check.split_half, check.needed(0.9)] for check in checks], axis=0)
    assert found == pytest.approx(
        [signal / (signal + 0.04 / size), 9 * 0.04 / signal + 0.5], rel=0.06
    )
    check = checks[0]
    assert check.needed(check.split_half) == size
    if size % 2 == 0:
        stepped_up = 2 * check.between_halves / (1 + check.between_halves)
        assert check.split_half == pytest.approx(stepped_up, abs=0.002)


@pytest.mark.parametrize("rated", [1, 0.08])
def test_it_is_a_perfect_models_vaf_and_says_how_many_it_takes(rated):
    def studies(size):
        rngs = map(np.random.default_rng, range(8))
        return [study(rng, MEMBERS, [0.15] * 4, size, weight_sd=0, rated=rated) for rng in rngs]

    checks = [*map(bc.reliability, studies(12))]
    vafs = [bc.evaluate(check.data, MEMBERS, rho=0.5).vaf for check in checks]
    assert np.mean([check.split_half for check in checks]) == pytest.approx(np.mean(vafs), abs=0.04)
    needed = int(np.median([check.needed(0.8) for check in checks]))
    reached = [bc.reliability(data).split_half for data in studies(needed)]
    assert np.mean(reached) == pytest.approx(0.8, abs=0.03)


def test_agreement_is_the_correlation_with_the_others():
    ratings = stack_of(data := simulated(5))[:, *np.triu_indices(30, 1)]
    scores = (ratings - ratings.mean(axis=1, keepdims=True)) / ratings.std(axis=1, keepdims=True)
    expected = [np.corrcoef(own, scores.sum(axis=0) - own)[0, 1] for own in scores]
    table = bc.reliability(data).participants
    assert_allclose(table["agreement"], expected)
    assert_allclose(table[["mean", "sd"]].T, [ratings.mean(axis=1), ratings.std(axis=1, ddof=1)])


@pytest.mark.parametrize(("seed", "size"), list(enumerate([5, 8, 12, 20, 60])))
def test_random_and_reversed_raters_are_flagged_and_careful_ones_are_not(seed, size):
    data = simulated(size, seed)
    assert flagged(data) == {}
    with pytest.warns(bc.BayesclustWarning, match="To leave someone out"):
        found = flagged(with_raters(data, np.random.default_rng(seed)))
    assert found == {str(size - 1): "reversed", str(size): "careless"}


def test_one_answer_to_everything_is_flagged():
    stack = stack_of(simulated(6))
    stack[2] = 0 * stack[2] + 0.7
    assert flagged(stack) == {"2": "constant"}


def test_a_minority_with_its_own_view_is_not_careless():
    weights = pd.DataFrame([[0.4, 0.4, 0, 0], [0, 0, 0.4, 0.4]], ["most", "few"])
    stack = stack_of(simulated({"most": 15, "few": 2}, sigma=0.1, weights=weights))
    assert (flagged(stack), flagged(stack[:-1])) == ({}, {"15": "careless"})


def test_where_nobody_agrees_nobody_is_flagged_and_no_number_is_enough():
    stack = stack_of(simulated(10, weights=[0] * 4))
    check = bc.reliability(stack - 0.2 * stack.mean(axis=0))  # a little less than chance
    assert (check.split_half, check.participants["flagged"].any()) == (0, False)
    assert "no number would be enough" in repr(check)
    with pytest.raises(bc.InputError, match="no number"):
        check.needed()


def test_data_that_cannot_show_agreement_are_refused():
    data = simulated(2)
    apart = np.where(np.arange(30) % 2 == np.arange(2)[:, None, None], stack_of(data), np.nan)
    for bad, message in (data.values, "nobody"), (stack_of(data)[:1], "at least 2"), (apart, "few"):
        with pytest.raises(bc.InputError, match=message):
            bc.reliability(bad)
    with pytest.raises(bc.InputError, match="between 0 and 1"):
        bc.reliability(data).needed(90)


def choosers(n_people, n_trials_each, task, seed=0, weight=3.0):
    options = {"participants": n_people, "task": task, "random_seed": seed}
    return bc.simulate(MEMBERS, [weight] * 4, rho=0.5, trials=n_people * n_trials_each, **options)


@pytest.mark.parametrize("task", TASKS)
def test_someone_who_chooses_at_random_is_flagged(task):
    careful = choosers(15, 400, task).trials
    guesser = choosers(1, 400, task, seed=1, weight=0).trials.assign(participant="guesser")
    assert flagged(bc.read(pd.concat([careful, guesser]))) == {"guesser": "careless"}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("n_trials_each", [5, 20, 60])
def test_careful_people_with_few_trials_each_are_hardly_ever_flagged(task, n_trials_each):
    assert len(flagged(choosers(300, n_trials_each, task))) <= 2  # the aim is 1 in 700


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("n_trials_each", [40, 400])
def test_the_number_of_choosers_needed_reaches_the_reliability(task, n_trials_each):
    pilots = [bc.reliability(choosers(12, n_trials_each, task, seed)) for seed in range(3)]
    needed = int(np.median([pilot.needed(0.9) for pilot in pilots]))
    studies = [choosers(needed, n_trials_each, task, seed).values for seed in range(4)]
    # Two studies of that size correlate by their reliability.
    correlations = pd.DataFrame(np.reshape(studies, (4, -1)).T).corr().to_numpy()
    assert correlations[np.triu_indices(4, 1)].mean() == pytest.approx(0.9, abs=0.025)


def test_real_choosers_are_flagged_only_if_they_are_near_chance(shared):
    assert flagged(bc.read(shared / "triplets_faces36.csv")) == {}
    assert flagged(bc.read(shared / "oddoneout_shapecolour16.csv")) == {"13": "careless"}
