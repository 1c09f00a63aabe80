import functools

import numpy as np
import pytest

import bayesclust as bc
from bayesclust.model.held_out import assign_folds
from problems import planted, uneven_stack

QUICK = {"effort": 0.1, "progressbar": False}
validate = functools.partial(bc.cross_validate, **QUICK)


def test_errors_equal_those_of_searching_each_fold_by_hand():
    rng = np.random.default_rng(0)
    stack = 10 * uneven_stack(rng, planted(0, 10, 2)[1].values, 6, 0.05)
    data = bc.Similarity(stack, scale=(-5, 15))
    table = validate(data, sigma=[0.6, 3], rho=0.5, folds=3, random_seed=4).set_index("sigma")
    fold_of, (first, second) = assign_folds(data, 3, np.random.default_rng(4)), data.pairs.indices()
    counts = data.counts[first, second]
    for sigma, row in table.iterrows():
        errors = np.empty(data.n_pairs)
        for fold in range(3):
            held, rest = (first[fold_of == fold], second[fold_of == fold]), stack.copy()
            rest[:, held[0], held[1]] = np.nan
            training = bc.Similarity(rest, scale=(-5, 15))
            fit = bc.search(training, sigma=sigma, rho=0.5, random_seed=4, **QUICK)
            errors[fold_of == fold] = 20 * (fit.predict().to_numpy() - data.values)[held]
        squares = errors**2 * counts / counts.mean()
        assert row["rmse"] == pytest.approx(np.sqrt(squares.mean()))
        standard_error = squares.std(ddof=1) / np.sqrt(len(squares))
        assert row["rmse_se"] == pytest.approx(standard_error / (2 * row["rmse"]))
    assert list(table["excess"]) == pytest.approx([0, np.ptp(table["rmse"])])


def test_it_picks_the_planted_rho_and_errs_by_about_the_noise():
    table = validate(planted(1, 16, 3, rho=0)[1], sigma=0.05, rho=[1, 0], structure_cost=True)
    assert list(table["rho"]) == [0, 1]
    assert table["rmse"][0] == pytest.approx(0.05, abs=3 * table["rmse_se"][0])
    assert table["excess"][1] > 2 * table["excess_se"][1]


def notices_of(data, **options):
    with pytest.warns(bc.BayesclustWarning) as notices:
        validate(data, rho=0.5, **options)
    return [str(notice.message) for notice in notices]


def test_it_says_when_to_try_other_sigmas():
    (only,) = notices_of(planted(0, 14, 2)[1], sigma=[0.1, 1])
    assert "0.1, is at the end of those tried" in only


def test_it_says_when_nothing_beats_the_mean():
    noise = np.random.default_rng(0).normal(0.5, 0.05, 45)
    (only,) = notices_of(noise, sigma=[0.5, 1])  # a tie is no reason to look further
    assert "No candidate predicts held-out pairs better" in only


def test_rho_applies_to_the_models_that_have_it():
    data, options = planted(0, 8, 2)[1], {"sigma": 0.1, "folds": 2}
    table = validate(data, model=["contrast", "mixed"], rho=[0, 1], **options).set_index("model")
    assert sorted(table.loc["contrast", "rho"]) == [0, 1]
    assert table.loc["mixed", "rmse"] == validate(data, model="mixed", **options)["rmse"].item()
    with pytest.raises(bc.InputError, match="mixed model has no rho"):
        validate(data, model="mixed", rho=0.5, **options)


@pytest.mark.parametrize("folds", [2, 5, 105])
def test_folds_are_even_over_pairs_and_items(sortings, folds):
    fold_of = assign_folds(sortings, folds, np.random.default_rng(0))
    assert np.ptp(np.bincount(fold_of)) <= 1
    for fold in range(folds):
        lost = np.bincount(np.array(sortings.pairs.indices())[:, fold_of == fold].ravel())
        assert lost.max() <= 14 / folds + 1


def test_an_items_only_pair_is_never_held_out():
    values = planted(0, 8, 2)[1].values.copy()
    values[0, 2:] = values[2:, 0] = np.nan
    data = bc.Similarity(values, scale="identity")
    assert list(np.flatnonzero(assign_folds(data, 4, np.random.default_rng(0)) < 0)) == [0]
    assert 0 < validate(data, sigma=0.05, rho=0.5, folds=4)["rmse"].item() < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "at least 2"),
        ({"folds": 106}, "only 105 pairs"),
        ({"sigma": []}, "empty sequence"),
        ({"sigma": [0.1, -1]}, "positive number"),
        ({"criterion": ["gcc", "aic"]}, "must be one of"),
    ],
)
def test_bad_options_are_refused(sortings, options, message):
    with pytest.raises(bc.InputError, match=message):
        validate(sortings, **options)
