"""The PyMC model is the user's to sample and to extend."""

import pytest
from numpy.testing import assert_allclose

import bayesclust as bc
from bayesclust.pymc_stack import pm
from problems import MODELS, planted_model

pytestmark = pytest.mark.posterior


@pytest.mark.parametrize("name", MODELS)
def test_an_unobserved_model_gives_the_rules_prediction(name):
    settings, members, _, data = planted_model(0, name)
    fit = bc.evaluate(data, members, sigma=0.03, **settings)
    model, prefix = bc.build_model(fit, observe=False), "unscaled_" * (name == "ratio")
    values = {f"{prefix}weight": fit.weights.to_numpy(), f"{prefix}constant": fit.constant}
    mean = model["mean"].eval({model[key]: values[key] for key in values}, mode="FAST_COMPILE")
    first, second = fit.data.pairs.indices()
    assert_allclose(mean, fit.predict().to_numpy()[first, second])
    assert_allclose(model["observed"].get_value(), fit.data.values[first, second])
    assert model.observed_RVs == []


def assert_agree(one, other):
    for name, ours in one.posterior.data_vars.items():
        over = "chain", "draw"
        theirs, sd = other.posterior[name], ours.std(over)
        assert (abs(theirs.mean(over) - ours.mean(over)) < 0.25 * sd).all()
        assert_allclose(theirs.std(over), sd, rtol=0.2)


@pytest.mark.slow
def test_plain_pymc_samples_the_kinship_model_without_divergences(sortings):
    fit = bc.search(sortings, sigma=0.09, progressbar=False).refit(rho="free")
    plain = pm.sample(model=bc.build_model(fit), random_seed=0, progressbar=False)
    assert plain.sample_stats["diverging"].sum() == 0
    assert_agree(bc.sample(fit, resamples=0, random_seed=0, progressbar=False), plain)
