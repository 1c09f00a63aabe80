"""The mixed, asymmetric and ratio models: scores, search and refusals."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize
from scipy.stats import qmc

import bayesclust as bc
import reference
from bayesclust.model.held_out import assign_folds
from problems import MODELS, as_sets, planted_model

search = functools.partial(bc.search, progressbar=False)


def uneven(data, seed=0):
    """Three participants, who each rated a different part of the ordered pairs."""
    rng = np.random.default_rng(seed)
    stack = data.values + rng.normal(0, 0.03, (3, *data.values.shape))
    return bc.Similarity(np.where(rng.random(stack.shape) < 0.4, np.nan, stack), scale="identity")


@pytest.mark.parametrize("model", MODELS)
def test_noiseless_data_follow_tverskys_equations_and_give_back_the_weights(model):
    settings, members, parameters, data = planted_model(0, model, sigma=0)
    expected = reference.tversky(members, parameters[:-1], parameters[-1], **settings)
    np.fill_diagonal(expected, np.nan)
    freed = settings | dict.fromkeys({"rho", "asymmetry"} & {*settings}, "free")
    fit = bc.evaluate(data, members, **freed, sigma=0.05)
    assert_allclose(fit.data.values, expected)
    assert_allclose(fit.predict(), expected, atol=1e-6)
    assert_allclose([*fit.weights, fit.constant], parameters, atol=1e-5)
    assert (fit.rho, fit.asymmetry) == pytest.approx(
        (settings.get("rho"), settings.get("asymmetry")), abs=1e-5
    )
    assert (fit.model, fit.kinds) == (model, settings.get("kinds"))


@pytest.mark.parametrize("model", MODELS[:3])
@pytest.mark.parametrize("is_uneven", [False, True])
def test_linear_scores_on_ordered_pairs_match_the_reference(model, is_uneven):
    settings, members, _, data = planted_model(1, model, ordered=True)
    data = (uneven(data) if is_uneven else data).ordered()
    fit = bc.evaluate(data, members, **settings, sigma=0.04)
    x, y = reference.linear_problem(data, members, **settings)
    assert len(y) == data.n_pairs > 66
    for criterion in "gcc", "bic":
        expected, parameters = reference.score(x, y, 0.04, criterion)
        assert getattr(fit, criterion) == pytest.approx(expected)
    assert_allclose(fit.weights, parameters[:-1])


def test_ordered_ratings_keep_their_direction_and_their_own_sigma(tmp_path):
    rows = ["who,item1,item2,rating", "1,a,b,9", "2,a,b,7", "1,b,a,3", "1,c,d,1", "2,c,d,5"]
    (tmp_path / "pairs.csv").write_text("\n".join(rows).replace("who", "participant"))
    data = bc.read(tmp_path / "pairs.csv").ordered()
    assert (data.values[0, 1], data.values[1, 0], data.n_pairs) == (0.875, 0.25, 3)
    sd = (np.std([9, 7], ddof=1) + np.std([1, 5], ddof=1)) / 2
    assert bc.evaluate(data, [], sigma="sd").sigma == pytest.approx(sd)


def test_the_published_mixed_solution_and_a_better_one(kinship_mean, published):
    data = kinship_mean.subset(label for label in kinship_mean.labels if label != "cousin")
    features = published["kinship_2004_mixed"]["features"]
    kinds = ["common" if feature["rho"] else "distinctive" for feature in features]
    members = [feature["items"] for feature in features]
    fit = bc.evaluate(data, members, model="mixed", kinds=kinds, sigma=0.0914)
    assert (round(fit.gcc, 2), round(fit.vaf, 3), fit.rho) == (56.05, 0.935, None)
    cost = reference.structure_cost(fit.features.to_numpy())
    assert fit.structure_cost == pytest.approx(cost + 10 * np.log(2))
    assert search(data, model="mixed", sigma=0.0914, structure_cost=False).gcc <= 45.74


@pytest.mark.slow
def test_the_mixed_search_reaches_its_best_known_score_from_every_seed(kinship_mean):
    options = {"model": "mixed", "sigma": 0.09, "structure_cost": False}
    fits = (search(kinship_mean, **options, random_seed=seed) for seed in range(8))
    assert max(fit.gcc for fit in fits) < 54.654


@pytest.mark.parametrize(("kind", "rho"), [("common", 1), ("distinctive", 0)])
def test_a_mixed_model_of_one_kind_is_the_contrast_model(sortings, table_1, kind, rho):
    features = dict(list(table_1.items())[:4])
    kinds = dict.fromkeys(reversed(features), kind.title())
    mixed = bc.evaluate(sortings, features, model="mixed", kinds=kinds)
    assert mixed.gcc == pytest.approx(bc.evaluate(sortings, features, rho=rho).gcc)


def test_the_mixed_search_equals_exhaustive_enumeration():
    data = bc.Similarity(np.random.default_rng(3).random(10))
    best = min(
        reference.score(*reference.linear_problem(data, members, model="mixed", kinds=kinds), 0.05)[
            0
        ]
        for members in reference.all_structures(5, 2)
        for kinds in np.array(["common", "distinctive"])[[[0, 0], [0, 1], [1, 0], [1, 1]]]
    )
    assert search(data, model="mixed", sigma=0.05, max_features=2).gcc == pytest.approx(best)


def test_at_one_half_the_asymmetric_model_predicts_what_the_symmetric_one_does():
    settings, members, _, data = planted_model(2, "asymmetric")
    even = bc.evaluate(data, members, **settings | {"asymmetry": 0.5}, sigma=0.03)
    symmetric = bc.evaluate(data, members, rho=settings["rho"], sigma=0.03)
    assert_allclose(even.predict(), symmetric.predict())
    assert (even.data.n_pairs, symmetric.data.n_pairs) == (132, 66)


def test_transposing_the_data_mirrors_the_asymmetry():
    _, members, _, data = planted_model(2, "asymmetric")
    transposed = bc.Similarity(data.ordered().values.T, scale="identity")
    one, other = (bc.evaluate(each, members, model="asymmetric") for each in (data, transposed))
    assert (other.asymmetry, other.gcc) == pytest.approx((1 - one.asymmetry, one.gcc))


def jacobian(function, point, step=1e-6):
    steps = step * np.eye(len(point))
    return np.array([function(point + h) - function(point - h) for h in steps]).T / (2 * step)


def gcc_from(fit, n_parameters, log_volume):
    charge = np.log(fit.data.n_pairs / (2 * np.pi * fit.sigma**2)) / 2
    return fit.sse / (2 * fit.sigma**2) + n_parameters * charge + log_volume


@pytest.mark.parametrize("rho", [0.3, "free"])
def test_the_gcc_with_a_free_asymmetry_integrates_over_the_cube(rho):
    _, members, _, data = planted_model(0, "asymmetric", n_items=8, n_features=2)
    fit = bc.evaluate(data, members, model="asymmetric", rho=rho, sigma=0.03)
    size, pairs = 4 + fit.rho_free, ~np.eye(8, dtype=bool)

    def predict(x):
        return reference.tversky(members, x[:2], x[2], rho=[*x, rho][4], asymmetry=x[3])[pairs]

    columns = [jacobian(predict, x) for x in qmc.Sobol(size, rng=1).random(1024)]
    volume = np.mean([np.sqrt(np.linalg.det(j.T @ j)) for j in columns])
    assert fit.gcc == pytest.approx(gcc_from(fit, size, np.log(volume)), abs=0.01)


def test_lambda_is_not_counted_where_it_has_no_effect():
    _, members, _, data = planted_model(0, "asymmetric")
    with pytest.warns(bc.BayesclustWarning) as caught:
        fit = bc.evaluate(data, members, model="asymmetric", rho=1, sigma=0.1)
    assert any("λ has no effect" in str(warning.message) for warning in caught)
    assert fit.gcc == pytest.approx(fit.refit(asymmetry=0.9).gcc)


@pytest.mark.parametrize("seed", range(4))
def test_the_ratio_models_weights_are_the_least_squares_ones(seed):
    settings, members, _, data = planted_model(seed, "ratio")
    members = np.column_stack([members, ~members[:, 0]])  # a feature that deserves no weight
    data = uneven(data, seed)
    fit, pairs = bc.evaluate(data, members, **settings, sigma=0.03), np.triu(data.counts) > 0
    root = np.sqrt(data.counts[pairs] / data.counts[pairs].mean())

    def residuals(weights):
        return root * (reference.tversky(members, weights, 1, **settings) - data.values)[pairs]

    best = optimize.least_squares(residuals, np.ones(5), bounds=(0, np.inf), ftol=1e-14, gtol=1e-14)
    assert fit.sse == pytest.approx(2 * best.cost)
    assert_allclose(
        [*fit.weights, fit.constant], np.append(best.x, 1) / (1 + best.x.sum()), atol=1e-5
    )


@pytest.mark.slow
def test_the_ratio_models_gcc_integrates_over_the_simplex():
    settings, members, _, data = planted_model(0, "ratio", n_items=8, n_features=2)
    fit, pairs = bc.evaluate(data, members, **settings, sigma=0.03), np.triu_indices(8, 1)

    def predict(weights):
        return reference.tversky(members, weights, 1 - weights.sum(), **settings)[pairs]

    def root_det(second, first):
        columns = jacobian(predict, np.array([first, second]), 1e-8)
        return np.sqrt(np.linalg.det(columns.T @ columns))

    volume = integrate.dblquad(root_det, 0, 1, 0, lambda first: 1 - first, epsrel=1e-3)[0]
    assert fit.gcc == pytest.approx(gcc_from(fit, 2, np.log(volume)), abs=0.01)


@pytest.mark.parametrize("model", MODELS[1:])
def test_the_order_of_items_and_features_changes_no_score(model):
    settings, members, _, data = planted_model(3, model)
    fit = bc.evaluate(data, members, **settings, sigma=0.03)
    settings["kinds"] = fit.kinds and fit.kinds[::-1]
    shuffled = data.subset(np.random.default_rng(0).permutation(data.labels))
    other = bc.evaluate(shuffled, fit.features.iloc[:, ::-1], **settings, sigma=0.03)
    assert other.gcc == pytest.approx(fit.gcc)


@pytest.mark.parametrize("model", MODELS[1:])
def test_the_search_recovers_planted_features_with_pairs_missing(model):
    settings, members, _, data = planted_model(4, model)
    data, options = uneven(data), {"sigma": 0.04, "structure_cost": True, "effort": 0.25}
    fit = search(data, model=model, rho=settings.get("rho"), **options)
    truth = bc.evaluate(data, members, **settings | {"asymmetry": None}, sigma=0.04)
    assert_allclose(fit.predict(), truth.predict(), atol=1e-6)
    assert fit.n_features == 4
    assert model == "mixed" or as_sets(fit.features) == as_sets(members)
    assert search(data, model=model, rho=settings.get("rho"), **options, n_jobs=1) == fit


@pytest.mark.parametrize("model", MODELS[1:])
def test_n_features_fixes_the_size(model):
    settings, _, _, data = planted_model(0, model, n_items=8, n_features=2)
    fits = [
        search(data, model=model, rho=settings.get("rho"), n_features=m, effort=0.1) for m in (1, 3)
    ]
    assert [fit.n_features for fit in fits] == [1, 3]
    assert fits[0].sse > fits[1].sse


@pytest.mark.slow
def test_cross_validation_prefers_the_model_that_made_the_data():
    data = planted_model(0, "mixed")[-1]
    options = {"sigma": 0.03, "structure_cost": True, "effort": 0.05, "progressbar": False}
    assert bc.cross_validate(data, model=["contrast", "mixed"], **options)["model"][0] == "mixed"


@pytest.mark.slow
def test_the_asymmetric_model_is_cross_validated_on_pairs_held_out_in_both_directions():
    settings, _, _, data = planted_model(0, "asymmetric", n_features=2)
    options = {"sigma": 0.03, "rho": settings["rho"], "effort": 0.05, "random_seed": 1}
    table = bc.cross_validate(
        data, model=["contrast", "asymmetric"], folds=3, progressbar=False, **options
    )
    assert table["model"].tolist() == ["asymmetric", "contrast"]
    assert table["rmse"][0] == pytest.approx(0.03, rel=0.25)

    values = data.ordered().values
    fold_of = np.full(values.shape, -1)
    fold_of[~np.isnan(values)] = assign_folds(data.ordered(), 3, np.random.default_rng(1))
    assert (fold_of == fold_of.T).all()
    errors = []
    for fold in range(3):
        rest = bc.Similarity(np.where(fold_of == fold, np.nan, values), scale="identity")
        predicted = search(rest, model="asymmetric", **options).predict().to_numpy()
        errors.extend((predicted - values)[fold_of == fold])
    assert table["rmse"][0] == pytest.approx(np.sqrt(np.mean(np.square(errors))))


PAIR = [["aunt", "uncle"]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: search(data, model="tree"), "model must be one of 'contrast', 'mixed'"),
        (lambda data: search(data, model="mixed", rho=0.5), "mixed model has no rho"),
        (lambda data: search(data, model="mixed", rho="free"), "mixed model has no rho"),
        (lambda data: search(data, asymmetry=0.7), "contrast model has no asymmetry"),
        (lambda data: search(data, model="ratio", rho=1), "from 0.001 to 0.999"),
        (lambda data: search(data, model="asymmetric"), "judged in both directions"),
        (
            lambda data: search(np.where(np.tri(15), data.values, np.nan), model="asymmetric"),
            "both",
        ),
        (lambda data: search(np.arange(20100.0), model="ratio"), "at most 200 items"),
        (lambda data: bc.evaluate(data, PAIR, model="mixed"), "needs kinds"),
        (lambda data: bc.evaluate(data, PAIR, model="mixed", kinds=["odd"]), "'common', 'dist"),
        (lambda data: bc.evaluate(data, PAIR, model="mixed", kinds=[]), "0 kinds for 1"),
        (lambda data: bc.evaluate(data, PAIR, kinds=["common"]), 'for model="mixed"'),
        (lambda data: bc.evaluate(data, PAIR * 2, model="ratio"), "degenerate: 'F2'"),
        (lambda data: bc.bayes_factor(bc.evaluate(data, PAIR, model="ratio")), "name the values"),
        (lambda data: bc.sample_structures(data, model="ratio"), "only the contrast model"),
        (lambda data: bc.cross_validate(data.values, model="asymmetric"), "are equal"),
        (lambda data: bc.simulate([[0, 1], [2, 3]], [1, 1], model="ratio"), "rho as a number"),
    ],
)
def test_what_does_not_apply_is_refused(sortings, call, message):
    with pytest.raises(bc.InputError, match=message):
        call(sortings)


def test_the_ratio_model_says_what_it_depends_on_and_what_it_does_not():
    settings, members, _, data = planted_model(0, "ratio", n_items=8, n_features=2)
    with pytest.raises(bc.InputError, match="where the scale ends"):
        bc.evaluate(bc.Similarity(10 * data.values), members, **settings)
    fit = bc.evaluate(bc.Similarity(10 * data.values, scale=(0, 11)), members, **settings)
    with pytest.warns(bc.BayesclustWarning, match="weight_scale plays no part"):
        table = bc.prior_sensitivity({"a": fit, "b": fit.refit(rho=0.2)}, weight_scales=[0.1, 1])
    assert np.ptp(table["b"]) == 0
