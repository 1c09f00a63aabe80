"""Weights for each participant or group, against a fit to each one alone."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayesclust as bc
import reference
from problems import planted, stack_of, study

MEMBERS, WEIGHTS = planted(0, 12, 3)[0], [0.3, 0.2, 0.02]


def people(rated=1.0, size=6):
    return study(np.random.default_rng(0), MEMBERS, WEIGHTS, size, rated=rated)


@pytest.mark.parametrize("rated", [1, 0.7])
@pytest.mark.parametrize("rho", [0, 0.5, 0.9])
def test_weights_and_criteria_add_over_participants(rated, rho):
    fit = bc.evaluate(data := people(rated), MEMBERS, rho=rho, sigma=0.1, by="participant")
    gcc, parameters = reference.indclus(stack := stack_of(data), MEMBERS, rho, 0.1)
    assert (parameters == 0).any()
    assert_allclose(fit.individual_weights, parameters[:, :-1], atol=1e-8)
    assert_allclose(fit.individual_constants, parameters[:, -1], atol=1e-8)
    assert_allclose([*fit.weights, fit.constant], parameters.mean(axis=0))
    assert_allclose(
        [fit.gcc, fit.bic], [gcc, reference.indclus(stack, MEMBERS, rho, 0.1, "bic")[0]]
    )
    ratings = stack[:, *np.triu_indices(12, 1)]
    sse = np.nansum((ratings - parameters @ reference.design(MEMBERS, rho).T) ** 2)
    total = np.nansum((ratings - np.nanmean(ratings, axis=1, keepdims=True)) ** 2)
    assert_allclose([fit.sse, fit.vaf, fit.n_parameters], [sse, 1 - sse / total, 24])


def test_a_larger_group_has_less_noise():
    data = people().with_groups(dict(enumerate("aaaabb")))
    fit = bc.evaluate(data, MEMBERS, rho=0.5, by="group")
    ratings = np.split(stack_of(data)[:, *np.triu_indices(12, 1)], [4])
    within = sum(((own - own.mean(axis=0)) ** 2).sum() for own in ratings) / (4 * 66)
    assert fit.sigma == pytest.approx(np.sqrt(within / 3))
    alone = [
        bc.evaluate(
            data.subset(participants=own), MEMBERS, rho=0.5, sigma=(within / len(own)) ** 0.5
        )
        for own in (range(4), [4, 5])
    ]
    assert_allclose(fit.individual_weights.loc[["a", "b"]], [own.weights for own in alone])
    assert fit.gcc == pytest.approx(sum(own.gcc for own in alone))


@pytest.mark.parametrize("rated", [1, 0.7])
def test_a_free_rho_minimises_the_summed_error_and_pays_for_its_volume(rated):
    fit = bc.evaluate(data := people(rated), MEMBERS, rho="free", sigma=0.1, by="participant")
    assert fit.sse < min(fit.refit(rho=fit.rho + step).sse for step in (-0.2, -1e-3, 1e-3, 0.2))
    rng, volumes = np.random.default_rng(0), []
    for rho in np.linspace(0.005, 0.995, 100):
        log_det, squares = 0, 0
        for own in stack_of(data):
            x, low, high = (reference.weighted_problem(own, MEMBERS, at)[0] for at in (rho, 0, 1))
            outside = (high - low) - x @ np.linalg.lstsq(x, high - low)[0]
            squares += ((outside @ rng.random((4, 50))) ** 2).sum(axis=0)
            log_det += np.linalg.slogdet(x.T @ x)[1]
        volumes.append(np.exp(log_det / 2) * np.sqrt(squares).mean())
    assert fit.solution.log_det / 2 == pytest.approx(np.log(np.mean(volumes)), abs=0.1)


def test_a_weight_that_a_participants_pairs_cannot_show_is_blank():
    stack, members = stack_of(people()), np.arange(12)[:, None] // 4 == [0, 1]
    stack[0, :4, :4] = np.nan
    with pytest.warns(bc.BayesclustWarning, match="'0' judged leave some"):
        fit = bc.evaluate(bc.Similarity(stack, scale="identity"), members, by="participant")
    assert np.argwhere(fit.individual_weights.isna()).tolist() == [[0, 0]]
    assert_allclose(fit.weights, fit.individual_weights.mean())
    whole = bc.evaluate(people(), members, sigma=fit.sigma, by="participant")
    assert fit.solution.log_det == pytest.approx(whole.solution.log_det, abs=2)


def test_the_asymmetric_model_fits_each_participant_as_if_alone():
    settings = {"model": "asymmetric", "rho": 0.4, "asymmetry": 0.8}
    population = {"participants": 4, "weight_sd": 0.08, "sigma": 0.03, "random_seed": 0}
    data = bc.simulate(MEMBERS, [0.3, 0.2, 0.25], **settings, **population)
    fit = bc.evaluate(data, MEMBERS, **settings, sigma=0.03, by="participant")
    alone = [data.subset(participants=[name]).ordered() for name in data.participants]
    problems = [reference.linear_problem(person, MEMBERS, **settings) for person in alone]
    gccs, parameters = zip(*(reference.score(x, y, 0.03) for x, y in problems), strict=True)
    assert_allclose(fit.individual_weights, np.array(parameters)[:, :-1], atol=1e-8)
    assert fit.gcc == pytest.approx(sum(gccs))

    free = bc.evaluate(data, MEMBERS, model="asymmetric", sigma=0.03, by="participant")
    assert (free.rho, free.asymmetry) == pytest.approx((0.4, 0.8), abs=0.03)
    assert free.n_parameters == 4 * 4 + 2
    for step in -1e-3, 1e-3:
        assert free.sse < free.refit(rho=free.rho + step, asymmetry=free.asymmetry).sse
        assert free.sse < free.refit(rho=free.rho, asymmetry=free.asymmetry + step).sse


def test_refit_changes_who_has_weights_and_keeps_it():
    data = people().with_groups(dict(enumerate("aaabbb")))
    pooled = bc.evaluate(data, MEMBERS, rho=0.5)
    assert (pooled.by, pooled.individual_weights) == (None, None)
    for by in "participant", "group":
        fit = pooled.refit(by=by)
        assert fit == bc.evaluate(data, MEMBERS, rho=0.5, by=by) != pooled
        assert fit.refit(rho=1, sigma=0.2) == bc.evaluate(data, MEMBERS, rho=1, sigma=0.2, by=by)
    others = data.with_groups(dict(enumerate("ababab")))
    assert fit != bc.evaluate(others, MEMBERS, rho=0.5, sigma=fit.sigma, by="group")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: bc.search(fit.data, by="person"), "by must be one of"),
        (lambda fit: bc.search(fit.data, by="group"), "at least 2 groups"),
        (lambda fit: bc.search(fit.data.values, by="participant"), "name nobody"),
        (lambda fit: bc.search(fit.data, model="ratio", by="participant"), "add up to 1"),
        (lambda fit: bc.evaluate(fit.data, [], model="ratio", by="participant"), "add up to 1"),
        (lambda fit: bc.search(people(size=2001), by="participant"), "limited to 2,000"),
        (lambda fit: bc.build_model(fit, priors=bc.Priors(sigma_scale=1)), "sigma_scale"),
        (lambda fit: bc.compare_groups(fit, None), "at least 2 groups"),
    ],
)
def test_what_does_not_work_by_participant_says_so(call, message):
    with pytest.raises(bc.InputError, match=message):
        call(bc.evaluate(people(), MEMBERS, rho=0.5, by="participant"))


def test_simulated_people_have_the_stated_mean_and_spread():
    by_group = pd.DataFrame([[0.3, 0.2, 0], [0.1, 0.2, 0.4]], ["a", "b"])
    sizes, options = {"b": 800, "a": 1200}, {"weight_sd": [0.1, 0, 0.05], "random_seed": 0}
    data = bc.simulate(MEMBERS, by_group, rho=0.5, sigma=0, participants=sizes, **options)
    own = bc.evaluate(data, MEMBERS, rho=0.5, by="participant").individual_weights
    grouped = own.groupby(data.groups)
    assert grouped.size().to_dict() == sizes
    assert_allclose(grouped.mean(), by_group, atol=0.01)
    assert_allclose(grouped.std(), [[0.1, 0, 0], [0.1, 0, 0.05]], atol=0.01)
    noisy = bc.simulate(MEMBERS, WEIGHTS, sigma=0.2, participants=50, random_seed=0)
    assert bc.evaluate(noisy, MEMBERS, sigma="sd").sigma == pytest.approx(0.2, rel=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight_sd": 0.1}, "need participants"),
        ({"participants": 0}, "whole number"),
        ({"participants": 5, "weight_sd": -1}, "at least 0"),
        ({"participants": 10**9}, "the limit"),
        ({"participants": {}}, "size of each group"),
    ],
)
def test_bad_simulations_are_refused(options, message):
    with pytest.raises(bc.InputError, match=message):
        bc.simulate(MEMBERS, WEIGHTS, **options)
