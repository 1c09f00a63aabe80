"""The hierarchical posterior."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayesclust as bc
from bayesclust.analysis.fit import model_of
from bayesclust.posterior.nuts import SamplerOptions, run_nuts
from bayesclust.posterior.predictive import replicate
from hierarchies import WEIGHTS, with_misfit
from problems import planted, stack_of, study

pytestmark = pytest.mark.posterior
MEMBERS = planted(0, 10, 2)[0]
SHORT = {"draws": 400, "tune": 150, "chains": 2, "random_seed": 0, "progressbar": False}


@pytest.mark.parametrize("rated", [1, 0.5])
def test_each_persons_noise_and_the_shared_misfit_are_recovered(rated):
    data, members = with_misfit(12, 40, rated, noise=0.2)
    own = model_of(bc.evaluate(data, members, rho=0.5, by="participant")).solution.family
    assert_allclose(own.noise, [np.hypot(0.1, 0.2), *[0.1] * 11], rtol=0.12)
    assert own.misfit_sd == pytest.approx(0.06, rel=0.1)


@pytest.mark.slow
def test_the_populations_interval_goes_by_the_people_and_not_the_pairs():
    for size, n_items in (16, 30), (16, 60), (64, 30):
        members = planted(0, n_items, 2)[0]
        data = study(np.random.default_rng(0), members, WEIGHTS, size, weight_sd=0.08)
        fit = bc.evaluate(data, members, rho=0.5, by="participant")
        table = fit.summary(bc.sample(fit, **SHORT))
        between = fit.individual_weights.std()
        assert_allclose(table["sd"], between / np.sqrt(size), rtol=0.25)
        assert_allclose(table["weight_sd"], between, rtol=0.15)


def test_a_difference_between_groups_is_found_where_it_is():
    weights = pd.DataFrame([[0.4, 0.2], [0.2, 0.2], [0.2, 0.2]], [*"abc"])
    people = {"participants": {"a": 20, "b": 10, "c": 10}, "weight_sd": 0.04, "random_seed": 0}
    fit = bc.evaluate(bc.simulate(MEMBERS, weights, **people), MEMBERS, by="group")
    posterior = bc.sample(fit, **SHORT)
    table = bc.compare_groups(fit, posterior)
    assert table.loc["F1", "probability"].round(2).tolist()[:2] == [1, 1]
    people = fit.refit(by="participant").individual_weights.groupby(fit.data.groups)
    errors = people.sem() ** 2  # Welch's, which a t distribution widens a little
    welch = [np.sqrt(errors.at[a, x] + errors.at[b, x]) for x, a, b in table.index]
    assert_allclose(table["sd"], np.multiply(welch, 1.15), rtol=0.2)
    own = fit.individual_weights
    assert_allclose(
        table["mean"], [own.at[a, x] - own.at[b, x] for x, a, b in table.index], atol=0.005
    )
    by_group = posterior.posterior["group_weight"].to_numpy()
    assert_allclose(posterior.posterior["weight"], by_group.mean(axis=2))
    others = fit.data.with_groups({who: int(who) % 3 for who in fit.data.participants})
    with pytest.raises(bc.InputError, match="for this fit"):
        bc.compare_groups(bc.evaluate(others, MEMBERS, by="group"), posterior)


@pytest.mark.slow
def test_a_small_group_that_varies_more_gets_its_own_width():
    rng = np.random.default_rng(0)
    parts = [
        stack_of(study(rng, MEMBERS, WEIGHTS, n, weight_sd=sd)) for n, sd in ((8, 0.2), (32, 0.02))
    ]
    data = bc.Similarity(np.concatenate(parts), scale="identity")
    data = data.with_groups(dict(enumerate("a" * 8 + "b" * 32)))
    fit = bc.evaluate(data, MEMBERS, rho=0.5, by="participant")
    posterior = bc.sample(fit, **SHORT)
    table = bc.compare_groups(fit, posterior)
    assert (table["sd"].to_numpy() > 0.9 * fit.individual_weights[:8].sem()).all()
    by_group = posterior.posterior["group_weight"].to_numpy()
    assert_allclose(posterior.posterior["weight"], [0.2, 0.8] @ by_group)


@pytest.mark.slow
def test_lone_matrices_are_their_own_groups_and_a_notice_says_so():
    data = with_misfit(3)[0].with_groups(dict(enumerate("abc")))
    posterior = bc.sample(bc.evaluate(data, MEMBERS, by="group"), **SHORT).posterior
    assert_allclose(posterior["group_weight"], posterior["participant_weight"])
    assert {"lone-groups", "few-people"} <= set(posterior.attrs["notice_codes"].split())


@pytest.mark.parametrize("trials", [None, 1200], ids=["ratings", "choices"])
@pytest.mark.slow
def test_replicated_studies_vary_as_the_means_of_these_people_would(trials):
    weights = np.multiply(WEIGHTS, 10 if trials else 1)
    options = {"participants": 6, "weight_sd": weights[1] / 4, "random_seed": 0}
    fit = bc.evaluate(bc.simulate(MEMBERS, weights, trials=trials, **options), MEMBERS)
    fit = fit.refit(by="participant")
    draws = bc.sample(fit, **SHORT | {"draws": 100, "tune": 100}).posterior
    observed, replicates = replicate(model_of(fit), draws, np.random.default_rng(0))
    assert_allclose(np.sort(observed), np.sort(fit.data.values[np.triu_indices(10, 1)]))
    scores = (observed - replicates.mean(axis=0)) / replicates.std(axis=0)
    assert abs(scores.mean()) < 0.3
    assert scores.std() == pytest.approx(1, abs=0.3)


@pytest.mark.slow
def test_intervals_cover_and_equal_groups_seldom_differ():
    """On 100 weights. The draws are of the population alone, as the people's take longer."""
    covered = []
    clear = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        members = planted(seed, 15, 4)[0]
        weights = rng.uniform(0.15, 0.35, 4)
        data = study(rng, members, weights, 12).with_groups({at: at % 2 for at in range(12)})
        model = model_of(bc.evaluate(data, members, rho=0.5, by="group"))
        chains = run_nuts(model, SamplerOptions(draws=300, tune=100, chains=1), 0, False)
        means = model.prior.population(chains.unknowns[0])[:, 0, :, :4]
        lower, upper = np.quantile(means.mean(axis=1), [0.03, 0.97], axis=0)
        covered.append((lower < weights) & (upper > weights))
        lower, upper = np.quantile(means[:, 0] - means[:, 1], [0.03, 0.97], axis=0)
        clear.append((lower > 0) | (upper < 0))
    assert np.mean(covered) >= 0.85
    assert np.mean(clear) <= 0.12
