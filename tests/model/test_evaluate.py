import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import nnls

import bayesclust as bc
import reference
from problems import planted, random_features, uneven_stack

seeds, rhos = st.integers(0, 2**32 - 1), st.sampled_from([0, 0.3, 0.5, 1])


def test_table_1(kinship_mean, table_1, table_1_weights):
    fit = bc.evaluate(kinship_mean, table_1, rho=0.4, sigma=0.09)
    assert_allclose([*fit.weights, fit.constant], [*table_1_weights, 0.563], atol=0.001)
    assert fit.vaf == pytest.approx(0.9272, abs=5e-5)
    assert fit.sse == pytest.approx(0.19699, abs=5e-6)
    assert bc.complexity(fit.features, rho=0.4).log_det == pytest.approx(19.628, abs=5e-4)
    assert (fit.gcc, fit.bic) == pytest.approx((60.134, 70.860), abs=5e-4)


def test_table_1_on_the_bundled_sortings(sortings, table_1):
    fit = bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09)
    assert fit.gcc == pytest.approx(83.859, abs=5e-4)
    assert fit.vaf == pytest.approx(0.9050, abs=5e-5)


@pytest.mark.parametrize("name", ["kinship_2004_common", "kinship_2004_distinctive"])
def test_published_solutions(kinship_mean, published, name):
    solution = published[name]
    data = kinship_mean.subset(x for x in kinship_mean.labels if x not in solution["without"])
    features = [feature["items"] for feature in solution["features"]]
    fit = bc.evaluate(data, features, rho=solution["rho"], sigma=solution["sigma"])
    assert fit.gcc == pytest.approx(solution["gcc"], abs=0.1)  # one unit of the printed digit
    assert fit.vaf == pytest.approx(solution["vaf"], abs=0.001)


@given(seeds, rhos, st.booleans())
def test_scores_equal_the_plain_reference(seed, rho, uneven):
    rng = np.random.default_rng(seed)
    members, raw = random_features(rng, 10, int(rng.integers(0, 5))), rng.random(45)
    data = bc.Similarity(raw)
    if uneven:
        data = bc.Similarity(uneven_stack(rng, data.values, 9), scale="identity")
    x, y = reference.weighted_problem(data.values, members, rho, data.counts)
    if not reference.is_full_rank(x):
        return
    fit = bc.evaluate(data, members, rho=rho, sigma=0.2)
    gcc, parameters = reference.score(x, y, 0.2)
    assert (fit.gcc, fit.bic) == pytest.approx((gcc, reference.score(x, y, 0.2, "bic")[0]))
    assert_allclose([*fit.weights, fit.constant], parameters, atol=1e-9)
    assert fit.vaf == pytest.approx(1 - (nnls(x, y)[1] / nnls(x[:, -1:], y)[1]) ** 2, abs=1e-9)
    assert fit.structure_cost == pytest.approx(reference.structure_cost(members))
    predicted = fit.predict().to_numpy()[np.triu_indices(10, 1)]
    assert_allclose(predicted, reference.design(members, rho) @ parameters, atol=1e-9)


def test_weights_equal_an_unweighted_fit_to_the_individual_ratings():
    members, truth = planted(0, 10, 3)
    stack = uneven_stack(np.random.default_rng(0), truth.values)
    ratings = stack[:, *np.triu_indices(10, 1)].ravel()
    x, rated = np.tile(reference.design(members, 0.5), (len(stack), 1)), ~np.isnan(ratings)
    fit = bc.evaluate(bc.Similarity(stack, scale="identity"), members, rho=0.5)
    assert_allclose([*fit.weights, fit.constant], nnls(x[rated], ratings[rated])[0])


def scores(fit):
    return [fit.gcc, fit.bic, fit.vaf, fit.constant, *fit.weights, bc.evidence(fit).log_evidence]


def test_scores_survive_reordering_and_relabelling(sortings, table_1):
    fit = bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09)
    shuffled = sortings.subset(np.random.default_rng(0).permutation(sortings.labels))
    assert_allclose(scores(bc.evaluate(shuffled, fit.features, rho=0.4, sigma=0.09)), scores(fit))
    unlabelled = bc.evaluate(sortings.values, fit.features.to_numpy(), rho=0.4, sigma=0.09)
    assert_allclose(scores(unlabelled), scores(fit))


def test_scores_survive_a_change_of_units(sortings, table_1):
    fit = bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09)
    ratings = bc.Similarity(1 + 8 * sortings.values, sortings.labels, scale=(1, 9))
    rescaled = bc.evaluate(ratings, table_1, rho=0.4, sigma=0.72)
    assert_allclose(scores(rescaled), scores(fit))
    assert (rescaled.sigma, rescaled.residual_sd) == pytest.approx((0.72, 8 * fit.residual_sd))
    assert rescaled.refit(sigma=rescaled.sigma) == rescaled
    assert rescaled.refit(sigma=rescaled.sigma).gcc == rescaled.gcc
    assert rescaled.refit(sigma=0.5) != rescaled


def test_refit_keeps_features_order_and_names(sortings, table_1):
    refitted = bc.evaluate(sortings, table_1, rho=0.4, sigma=0.09).refit(rho=1, sigma="sem")
    assert refitted == bc.evaluate(sortings, table_1, rho=1, sigma="sem")
    assert list(refitted.summary().index) == list(table_1)


def test_every_way_to_write_features(sortings, table_1):
    fit = bc.evaluate(sortings, table_1, sigma=0.1)
    table = fit.features
    forms = [
        table.iloc[::-1],
        table.reset_index(drop=True),
        table.to_numpy(),
        table.astype(int).to_numpy().tolist(),
        [set(members) for members in table_1.values()],
    ]
    for form in forms:
        assert_allclose(bc.evaluate(sortings, form, sigma=0.1).weights, fit.weights)


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        ([["a", "x"]], {}, "'F1' names 'x'"),
        (["a", "b"], {}, "must be a list of labels"),
        ({"none": []}, {}, "'none' holds 0 items"),
        ({"lone": ["a"]}, {"rho": 0.5}, r"'lone' holds 1 item \('a'\)"),
        ({"all": list("abcde")}, {}, "'all' holds every item"),
        ([list("aab")], {}, "'a' is repeated"),
        ([list("ab"), list("ba")], {}, "'F2' has the same effect as 'F1'"),
        ([list("ab"), list("ba")], {"rho": "free"}, "'F2' has the same effect as 'F1'"),
        ([list("ab"), list("cde")], {"rho": 0}, "feature and its complement"),
        ([list("ab"), list("bc"), list("ac"), list("abc")], {}, "'F4' is a combination of"),
        (np.full((5, 1), 2), {}, "0 or 1, but feature 'F1' has '2' for item 'a'"),
        (np.ones((2, 5)), {}, "with 5 rows"),
        (pd.DataFrame({"f": [1, 1, 0]}, index=list("abc")), {}, "no row for 'd', 'e'"),
        ([], {"rho": 1.5}, "rho must be a number from 0 to 1"),
        ([], {"rho": np.nan}, "rho must be a number from 0 to 1"),
        ([], {"sigma": 0}, "sigma must be a positive number"),
        ([], {"sigma": "some"}, "sigma must be a positive number"),
        ([], {"sigma": 1e-200}, "sigma must lie between"),
    ],
)
def test_bad_features_and_options_are_named(features, options, message):
    data = bc.Similarity(np.linspace(0, 1, 10), labels=list("abcde"))
    with pytest.raises(bc.InputError, match=message):
        bc.evaluate(data, features, **options)


@pytest.mark.parametrize(
    ("sigma", "message"),
    [
        (0.01, "far below the residual SD"),
        (0.1, "far above the residual SD"),
        (1, "exceeds the SD"),
    ],
)
def test_a_sigma_at_odds_with_the_data_is_noticed(sigma, message):
    members, data = planted(0, 20, 4, rho=0, sigma=0.03)
    assert not bc.evaluate(data, members, rho=0, sigma=0.03).notices
    with pytest.warns(bc.BayesclustWarning, match=message):
        bc.evaluate(data, members, rho=0, sigma=sigma)


def test_a_weight_above_one_is_noticed():
    features = {"heavy": list("abc"), "light": list("cde")}
    data = bc.simulate(features, [1.5, 0.2], random_seed=0)
    with pytest.warns(bc.BayesclustWarning, match="weight of 'heavy' is above 1"):
        bc.evaluate(data, features, sigma=0.05)


def test_gain_and_cost_are_differences_of_whole_fits():
    members, data = planted(0, 15, 4)
    fit = bc.evaluate(data, members, rho=0.5, sigma=0.09)
    whole = fit.refit(sigma=fit.residual_sd)
    for name, row in fit.summary().iterrows():
        rest = bc.evaluate(data, fit.features.drop(columns=name), rho=0.5, sigma=whole.sigma)
        assert row["gain"] == pytest.approx(rest.gcc - whole.gcc)
        assert row["cost"] == pytest.approx(whole.structure_cost - rest.structure_cost)


def test_simulate_without_noise_is_the_model():
    members = random_features(np.random.default_rng(0), 8, 3)
    data = bc.simulate(members, [0.9, 0.8, 0.7], rho=0.3, sigma=0, constant=0.1)
    expected = reference.design(members, 0.3) @ [0.9, 0.8, 0.7, 0.1]
    assert expected.min() < 0  # and is left there
    assert_allclose(data.values[np.triu_indices(8, 1)], expected, atol=1e-15)


def test_simulated_noise_has_the_stated_sd_and_follows_the_seed():
    members = random_features(np.random.default_rng(0), 100, 2)
    data = bc.simulate(members, [0.3, 0.2], sigma=0.07, random_seed=1)
    assert bc.evaluate(data, members, sigma=0.07).residual_sd == pytest.approx(0.07, rel=0.03)
    assert data == bc.simulate(members, {"F2": 0.2, "F1": 0.3}, sigma=0.07, random_seed=1)
    with pytest.raises(bc.InputError, match="weight of 'F2' must be"):
        bc.simulate(members, [0.3, -0.2])


def test_an_error_names_only_a_few_of_many_features():
    rng = np.random.default_rng(0)
    with pytest.raises(bc.InputError, match=r"combination of .* and \d+ more\.$") as caught:
        bc.evaluate(rng.random(32 * 31 // 2), rng.random((32, 500)) < 0.5)
    assert len(str(caught.value)) < 200
