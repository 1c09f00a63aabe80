"""New items."""

import functools
import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_t

import bayesclust as bc
import choices
import reference
from bayesclust.analysis.placing import place_items
from bayesclust.model import placement
from problems import MODELS, planted, planted_model


def held_out(seed, n_known, n_new, n_features, **options):
    """A fit of the known items, the new ones' similarities to them, and their true features."""
    members, data = planted(seed, n_known + n_new, n_features, **options)
    known = bc.Similarity(data.values[:n_known, :n_known], scale="identity")
    fit = bc.evaluate(known, members[:n_known], rho=0.5)
    return fit, data.values[n_known:, :n_known].copy(), members[n_known:]


def place(fit, similarities):
    return fit.place(similarities, progressbar=False)


@pytest.mark.parametrize("model", MODELS)
def test_the_probabilities_are_those_of_bayes_rule(model):
    settings, members, _, data = planted_model(0, model, model == "asymmetric", sigma=0.15)
    fit = bc.evaluate(data.subset(data.labels[1:]), members[1:], **settings)
    row, prior = data.values[0, 1:].copy(), (members[1:].sum(axis=0) + 1) / 13
    row[:3] = np.nan
    patterns, terms = np.array([*itertools.product([False, True], repeat=4)]), []
    for own in patterns:
        together = np.vstack([own, members[1:]])
        mean = reference.tversky(together, fit.weights.to_numpy(), fit.constant, **settings)[0, 4:]
        density = multivariate_t(mean, fit.residual_sd**2, df=10).logpdf(row[3:])
        terms.append(density + np.log(np.where(own, prior, 1 - prior)).sum())
    result = place_items(fit, row, 0, False)
    assert_allclose(result.probabilities.iloc[0], softmax(terms) @ patterns)
    assert result.log_densities[0] == pytest.approx(logsumexp(terms))


def test_held_out_items_are_placed_rightly_with_few_features_or_many():
    for n_features in 5, 20:
        fit, rows, truth = held_out(0, 60, 6, n_features)
        rows[np.random.default_rng(0).random(rows.shape) < 0.2] = np.nan
        assert_allclose(place(fit, rows), truth, atol=0.05)


def test_the_probabilities_are_calibrated():
    said, true = [], []
    for seed in range(12):
        fit, rows, truth = held_out(seed, 25, 60, 4, sigma=0.15)
        rows[np.random.default_rng(seed).random(rows.shape) < 0.6] = np.nan
        said, true = [*said, *place(fit, rows).to_numpy().flat], [*true, *truth.flat]
    table = pd.DataFrame({"said": said, "true": true})
    bins = table.groupby(np.digitize(said, [0.05, 0.3, 0.7, 0.95]))
    assert bins.size().min() > 200
    assert_allclose(bins["said"].mean(), bins["true"].mean(), atol=0.05)


def new_ratings():
    return held_out(0, 25, 4, 12, sigma=0.1)[:2]


def new_ratios():
    settings, members, _, data = planted_model(0, "ratio", n_items=20, n_features=6, sigma=0.1)
    return bc.evaluate(data.subset(data.labels[2:]), members[2:], **settings), data


def new_choices(task="odd-one-out"):
    """A fit without the first two items, and a few trials that show them."""
    members, _, data = choices.planted(0, 14, 4, trials=2000, task=task)
    fit = bc.evaluate(data.subset(data.labels[2:]), members[2:], rho=0.5)
    return fit, bc.read(data.trials[:60], layout="triplets")


@pytest.mark.parametrize("problem", [new_ratings, new_ratios, new_choices])
def test_sampling_agrees_with_enumeration(problem, monkeypatch):
    fit, rows = problem()
    exact = place_items(fit, rows, 0, False)
    monkeypatch.setattr(placement, "MOST_ENUMERATED", 0)
    sampled = place_items(fit, rows, 0, False)
    assert_allclose(sampled.probabilities, exact.probabilities, atol=0.04)
    assert_allclose(sampled.log_densities, exact.log_densities, atol=0.1)


def test_any_form_of_the_same_similarities_gives_the_same(tmp_path):
    members, unit = planted(0, 12, 3, sigma=0.15)
    labels = [*"abcdefghijxy"]
    frame = pd.DataFrame(20 - 10 * unit.values, labels, labels)
    distances = functools.partial(bc.Similarity, dissimilarity=True, scale=(0, 40))
    fit = bc.evaluate(distances(frame.iloc[:10, :10]), members[:10], rho=0.5)
    plain = bc.Similarity(unit.values[:10, :10] / 4 + 0.5)
    expected = place(bc.evaluate(plain, members[:10], rho=0.5), unit.values[10:, :10] / 4 + 0.5)
    block = frame.iloc[10:, :10]
    block.to_csv(tmp_path / "rows.csv")
    text = block.T.rename(str.upper).to_csv(sep=";", decimal=",")
    (tmp_path / "columns.csv").write_text(f"New items\n\n{text}")
    forms = block, block.iloc[:, ::-1], frame.iloc[10:], distances(frame), *tmp_path.iterdir()
    for form in forms:
        assert place(fit, form).index.tolist() == ["x", "y"]
        assert_allclose(place(fit, form), expected)
    assert_allclose(place(fit, block.iloc[0]), expected[:1])
    assert_allclose(place(fit, block.drop(columns="c")), place(fit, block.assign(c=np.nan)))
    assert_allclose(place(fit, frame.fillna(0).iloc[:2, :10]), place(fit, frame.iloc[:2, :10]))


def test_a_whole_matrix_keeps_its_direction_and_a_triangle_is_mirrored(tmp_path):
    for model in "asymmetric", "contrast":
        settings, members, _, data = planted_model(0, model, model == "asymmetric", sigma=0.1)
        data = data.ordered() if model == "asymmetric" else data
        labels, values = [*"xabcdefghijk"], data.values
        shown = np.where(np.tri(12) + data.is_ordered, values, np.nan)
        (frame := pd.DataFrame(shown, labels, labels)).to_csv(tmp_path / "all.csv")
        whole = bc.Similarity(frame, scale="identity")
        fit = bc.evaluate(whole.subset(labels[1:]), members[1:], **settings)
        for form in frame, whole, tmp_path / "all.csv":
            assert_allclose(place(fit, form).loc[["x"]], place(fit, values[0, 1:]))


def test_an_item_without_values_or_in_other_units_brings_a_notice():
    fit, rows, _ = held_out(0, 20, 3, 3)
    with pytest.warns(bc.BayesclustWarning) as caught:
        table = place(fit, rows * [[1], [np.nan], [100]])
    assert [own.message.code for own in caught] == ["nothing-to-place", "poorly-placed"]
    assert "1 new item ('2')" in str(caught[1].message)
    assert_allclose(table.iloc[1], (fit.features.sum() + 1) / 22)
    assert_allclose(table.iloc[2], table.iloc[1], atol=0.1)
    assert place(bc.evaluate(fit.data, []), rows).shape == (3, 0)


@pytest.mark.parametrize(
    ("similarities", "message"),
    [
        (np.zeros((15, 2)), "a column for each of the 15"),
        (pd.DataFrame({"son": [0.1], "Unkle": [0.2]}), "nearest to 'Unkle' is 'uncle'"),
        (pd.DataFrame({"new": [0.1, 0.2]}, ["son", "aunt"]), "columns must be known items"),
        (pd.DataFrame({"son": ["high"]}), "table of numbers"),
        (np.full(15, np.inf), "finite"),
    ],
)
def test_bad_similarities_are_refused(sortings, table_1, similarities, message):
    with pytest.raises(bc.InputError, match=message):
        place(bc.evaluate(sortings, table_1), similarities)


@pytest.mark.parametrize("task", choices.TASKS)
def test_choices_place_an_item_by_bayes_rule(task):
    fit, new = new_choices(task)
    trials = new.trials
    shown = bc.read(trials[(trials == "0").any(axis=1) & (trials != "1").all(axis=1)])
    prior = (fit.features.sum().to_numpy() + 1) / 14
    patterns = np.array([*itertools.product([False, True], repeat=4)])
    terms = []
    for pattern in patterns:
        members = fit.features.T.assign(**{"0": pattern}).T.loc[shown.labels]
        design = choices.effects(shown, members, 0.5)
        log_likelihood = choices.log_likelihoods(design, fit.weights.to_numpy()).sum()
        terms.append(log_likelihood + np.log(np.where(pattern, prior, 1 - prior)).sum())
    result = place_items(fit, new, 0, False)
    assert_allclose(result.probabilities.loc["0"], softmax(terms) @ patterns)
    assert result.log_densities[0] == pytest.approx(logsumexp(terms))


@pytest.mark.parametrize("by", [None, "group"])
def test_enough_choices_place_items_rightly_from_any_form(by, tmp_path):
    members, _, data = choices.planted(0, 14, 4, trials=4000, participants={"a": 2, "b": 2})
    fit = bc.evaluate(data.subset(data.labels[2:]), members[2:], rho=0.5, by=by)
    data.trials.to_csv(tmp_path / "trials.csv", index=False)
    for form in data, data.trials, tmp_path / "trials.csv":
        assert_allclose(place(fit, form).loc[["0", "1"]], members[:2], atol=0.01)


@pytest.mark.parametrize("by", ["participant", "group"])
def test_a_fit_by_person_places_by_everyones_weights(by):
    members = planted(0, 16, 3)[0]
    people = {"participants": {"a": 5, "b": 3}, "weight_sd": 0.1, "random_seed": 0}
    data = bc.simulate(members, [0.3, 0.2, 0.2], rho=0.5, sigma=0.2, **people)
    pooled = bc.evaluate(data.subset(data.labels[2:]), members[2:], rho=0.5)
    by_person = pooled.refit(by=by)
    assert_allclose(place(by_person, data), members[:2], atol=0.05)
    few = np.where(np.arange(14) < 3, data.values[:2, 2:], np.nan)
    assert_allclose(place(by_person, few), place(pooled, few))
