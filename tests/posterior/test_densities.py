"""Each density is that of `build_model`, or of the model written out, with the right gradient."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesclust as bc
import choices
from bayesclust.analysis.fit import model_of
from bayesclust.posterior.densities import density_for
from bayesclust.posterior.densities.general import GeneralDensity
from bayesclust.posterior.densities.rating_likelihood import log_likelihood_of_ratings
from bayesclust.posterior.densities.truncated import TruncatedGaussian
from hierarchies import DenseRatings, with_misfit
from problems import planted, planted_model, uneven_stack

pytestmark = pytest.mark.posterior

PRIORS = bc.Priors(weight_scale=0.3, rho=(2, 3), asymmetry=(3, 2))
RATING_PRIORS = replace(PRIORS, constant_scale=2)
MEMBERS, _, CHOICES = choices.planted(2, 8, 2, trials=240, participants={"a": 3, "b": 3})
ANONYMOUS = choices.planted(2, 8, 2, trials=240)[2]
STEP = 1e-5


def derivatives(function, point):
    steps = STEP * np.eye(len(point))
    return np.array([function(point + step) - function(point - step) for step in steps]) / 2 / STEP


def assert_density(density, log_joint, unknowns=None):
    """`log_joint` takes the unknowns, which are the density's own unless others are given."""
    unknowns = unknowns or (lambda point: density.evaluate(point).unknowns)
    for point in np.random.default_rng(0).normal(size=(3, density.size)):
        log_density, gradient, values = density.evaluate(point)
        log_density += density.log_remainder(values)
        log_volume = np.linalg.slogdet(derivatives(unknowns, point))[1]
        expected = log_joint(unknowns(point))
        assert log_density - log_volume == pytest.approx(expected, abs=1e-6)
        slopes = derivatives(lambda at: density.evaluate(at).log_density, point)
        assert_allclose(gradient, slopes, atol=1e-4)


def pymc_log_joint(fit, priors):
    """A function of named values, without transforms or their Jacobians."""
    from pymc.model.transform.conditioning import remove_value_transforms

    plain = remove_value_transforms(bc.build_model(fit, priors=priors))
    # PyTensor's plain Python mode is slow to run but needs no compiling, which suits a few calls.
    function = plain.compile_logp(mode="FAST_COMPILE")
    return lambda values: function({free.name: values[free.name] for free in plain.free_RVs})


def log_gaussian_integral(quadratic, size):
    """ln ∫ exp(quadratic), from as many values as determine it."""
    steps = np.eye(size)
    at_zero = quadratic(np.zeros(size))
    ahead = np.array([quadratic(step) for step in steps])
    both = np.array([[quadratic(one + other) for one in steps] for other in steps])
    precision = ahead + ahead[:, None] - both - at_zero
    slopes = ahead - at_zero + precision.diagonal() / 2
    peak = at_zero + slopes @ np.linalg.solve(precision, slopes) / 2
    return peak - np.linalg.slogdet(precision / (2 * np.pi))[1] / 2


def assert_pooled_density(fit, priors, *builders):
    model = model_of(fit, priors)
    log_joint = pymc_log_joint(fit, priors)

    def of_unknowns(unknowns):
        values = density.name_draws(unknowns[None, None], np.random.default_rng(0), None)
        values = {name: draws[0, 0] for name, draws in values.items()}
        units = np.log(fit.data.scale.width) if "sigma" in values else 0
        if "people" in values and isinstance(density, TruncatedGaussian):
            size = len(values["people"])
            return units + log_gaussian_integral(lambda z: log_joint(values | {"people": z}), size)
        return units + log_joint(values)

    for build in builders:
        density = build(model)
        assert_density(density, of_unknowns)


@pytest.mark.parametrize("rho", [0.5, "free"])
@pytest.mark.parametrize("sigma_scale", [None, 2.0])
def test_uneven_ratings_in_their_own_units_with_a_weight_at_zero(rho, sigma_scale):
    members, _ = planted(0, 9, 3)
    truth = bc.simulate(members, [0.3, 0.2, 0], rho=0.5, sigma=0)
    stack = 1 + 8 * uneven_stack(np.random.default_rng(0), truth.values, 3)
    fit = bc.evaluate(bc.Similarity(stack, scale=(-1, 11)), members, rho=rho)
    assert model_of(fit).people.size
    priors = replace(RATING_PRIORS, sigma_scale=sigma_scale)
    assert_pooled_density(fit, priors, density_for, GeneralDensity)


def noisy_fit(model):
    settings, members, _, data = planted_model(1, model, n_items=6, n_features=2, sigma=0.15)
    settings |= dict.fromkeys({"rho", "asymmetry"} & {*settings}, "free")
    return bc.evaluate(data, members, **settings, sigma=0.15)


@pytest.mark.parametrize("model", ["mixed", "asymmetric"])
def test_the_other_linear_models(model):
    priors = replace(RATING_PRIORS, sigma_scale=0.3)
    assert_pooled_density(noisy_fit(model), priors, density_for, GeneralDensity)


def test_the_ratio_model():
    fit = noisy_fit("ratio")
    priors = replace(PRIORS, sigma_scale=0.3)
    density = density_for(model_of(fit, priors))
    log_joint = pymc_log_joint(fit, priors)
    centre, root, _ = density._whitening

    def unscaled(point):
        return np.append(np.exp(centre + root @ point)[:3], density.evaluate(point).unknowns[3:])

    def of_unscaled(values):
        names = "unscaled_weight", "unscaled_constant", "rho", "sigma"
        return log_joint(dict(zip(names, [values[:2], *values[2:]], strict=True)))

    assert_density(density, of_unscaled, unscaled)


def log_population_prior(values, means, spreads, scales, tied):
    """`means` and `spreads` are (n_groups, n_free). The features come first, and there are two."""
    of_means = stats.halfnorm.logpdf(means, scale=scales)
    of_spreads = stats.halfnorm.logpdf(spreads, scale=scales / 2)
    if tied and len(means) > 1:
        assert (means[:, :2] == means[0, :2]).all()
        of_means[1:, :2] = 0
    elif tied:
        assert not spreads[:, :2].any()
        of_spreads[:, :2] = 0
    shapes = [stats.beta.logpdf(values[name], *getattr(PRIORS, name)) for name in values]
    return of_means.sum() + of_spreads.sum() + sum(shapes)


def split(model, unknowns):
    """The free shapes by name, the groups' means and SDs, and whatever follows."""
    prior = model.prior
    end = prior.n_unknowns + len(model.rule.free)
    shapes = dict(zip(model.rule.free, unknowns[prior.n_unknowns : end], strict=True))
    return shapes, *prior.population(unknowns[: prior.n_unknowns]), unknowns[end:]


@pytest.mark.parametrize("rho", [0.3, "free"])
def test_pooled_choices(rho):
    fit = bc.evaluate(ANONYMOUS, MEMBERS, rho=rho)

    def log_joint(unknowns):
        weights = unknowns[:2]
        at = unknowns[2] if fit.rho_free else rho
        total = choices.log_likelihoods(choices.effects(ANONYMOUS, MEMBERS, at), weights).sum()
        total += stats.beta.logpdf(at, 2, 3) if fit.rho_free else 0
        return total + stats.halfnorm.logpdf(weights, scale=3).sum()

    assert_density(density_for(model_of(fit, PRIORS)), log_joint)
    assert_pooled_density(bc.evaluate(CHOICES, MEMBERS, rho=rho), PRIORS, density_for)


@pytest.mark.parametrize(("rho", "tied"), [(0.3, False), ("free", False), ("free", True)])
def test_choices_by_participant(rho, tied):
    fit = bc.evaluate(CHOICES, MEMBERS, rho=rho, by="participant")
    model = model_of(fit, PRIORS).without_differences() if tied else model_of(fit, PRIORS)
    density = density_for(model)

    def log_joint(unknowns):
        shapes, means, spreads, people = split(model, unknowns)
        people = people.reshape(6, 2)
        design = choices.effects(CHOICES, MEMBERS, shapes.get("rho", rho))
        total = choices.log_likelihoods(design, people[CHOICES.responses.rater]).sum()
        total += stats.norm.logpdf(people, means.repeat(3, axis=0), spreads.repeat(3, axis=0)).sum()
        return total + log_population_prior(shapes, means, spreads, np.full(2, 3), tied)

    assert_density(density, log_joint)
    if not tied:
        unknowns = density.evaluate(np.linspace(-1, 1, density.size)).unknowns
        values = density.name_draws(unknowns, None, None)
        assert pymc_log_joint(fit, PRIORS)(values) == pytest.approx(log_joint(unknowns))


def people_fit(groups, rated=1.0, **settings):
    data, members = with_misfit(4, 7, rated)
    if settings.get("model") == "asymmetric":
        rng = np.random.default_rng(0)
        stack = data.values + rng.normal(0, 0.1, (7, 7)) + rng.normal(0, 0.1, (4, 7, 7))
        data = bc.Similarity(stack, scale="identity")
    if groups:
        data = data.with_groups(dict(enumerate(groups)))
    return bc.evaluate(data, members, by="participant", **settings)


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(
    ("groups", "settings"),
    [
        ("abab", {"rho": 0.5}),
        ("", {"rho": "free"}),
        ("abab", {"model": "asymmetric", "rho": "free", "asymmetry": "free"}),
    ],
)
def test_ratings_by_participant(groups, settings, tied):
    model = model_of(people_fit(groups, **settings), RATING_PRIORS)
    model = model.without_differences() if tied else model
    group = [0, 1, 0, 1] if groups else [0] * 4

    def log_joint(unknowns):
        shapes, means, spreads, _ = split(model, unknowns)
        total = DenseRatings(model, **shapes).log_likelihood(means[group], spreads[group])
        return total + log_population_prior(shapes, means, spreads, np.array([0.3, 0.3, 2]), tied)

    assert_density(density_for(model), log_joint)


@pytest.mark.parametrize(("groups", "rho", "rated"), [("abab", 0.5, 0.7), ("", "free", 1)])
def test_the_pymc_model_of_ratings_by_participant_has_that_marginal(groups, rho, rated):
    """The joint density, over that of the effects given the rest, is the marginal one."""
    fit = people_fit(groups, rated, rho=rho)
    model = model_of(fit, RATING_PRIORS)
    density = density_for(model)
    log_joint = pymc_log_joint(fit, RATING_PRIORS)
    group = model.prior.groups.of_person
    rng = np.random.default_rng(0)
    remainders = []
    for point in rng.normal(size=(3, density.size)):
        log_density, _, unknowns = density.evaluate(point)
        shapes, means, spreads, _ = split(model, unknowns)
        dense = DenseRatings(model, **shapes)
        posterior = stats.multivariate_normal(*dense.effects(means[group], spreads[group]))
        effects = posterior.rvs(random_state=rng)
        values = model.prior.name_draws(np.array([means, spreads]), effects[:12].reshape(4, 3))
        values |= shapes | {"unscaled_misfit": effects[12:]}
        marginal = log_joint(values) - posterior.logpdf(effects)
        log_volume = np.linalg.slogdet(derivatives(lambda at: density.evaluate(at)[2], point))[1]
        remainders.append(density.log_remainder(unknowns))
        assert log_density + remainders[-1] - log_volume == pytest.approx(marginal, abs=1e-6)
    # With missing pairs, the sampler's density replaces part of the misfit by its estimate.
    assert np.ptp(remainders) < (1e-6 if rated == 1 else 0.2)


def test_pymc_sees_no_funnel_between_people_and_their_spread():
    """A person's coordinate has a curvature of 1, whether people hardly differ or differ much."""
    model = bc.build_model(people_fit("", rho=0.5))
    log_density = model.compile_logp(mode="FAST_COMPILE")
    point = {variable.name: np.zeros(()) for variable in model.value_vars}
    for name in "weight_log__", "weight_sd_log__":
        point[name] = np.zeros(2)
    point |= {"participant_constant_pooled__": np.zeros(4), "unscaled_misfit": np.zeros(21)}
    step = np.eye(8)[0].reshape(4, 2)
    for log_sd in -7.0, -3.0, 0.0:
        point["weight_sd_log__"] = np.full(2, log_sd)
        values = [
            log_density(point | {"participant_weight_pooled__": sign * step}) for sign in (-1, 0, 1)
        ]
        assert np.diff(values, 2) == pytest.approx(-1, abs=1e-6)


@pytest.mark.parametrize(("n_people", "n_items"), [(4, 8), (12, 6)], ids=["people", "pairs"])
def test_the_likelihood_of_incomplete_ratings_whichever_effects_are_fewer(n_people, n_items):
    data, members = with_misfit(n_people, n_items, rated=0.7)
    model = model_of(bc.evaluate(data, members, rho=0.5, by="participant"))
    people = model.solution.observations
    family = model.solution.family
    assert family.misfit_sd > 0.01
    dense = DenseRatings(model)
    means, spreads = np.random.default_rng(0).uniform(0, 0.4, (2, n_people, 3))
    spreads[:, 0] = 0
    found = log_likelihood_of_ratings(people, family, dense.design, means, spreads)
    assert found == pytest.approx(dense.log_likelihood(means, spreads), abs=1e-8)


@pytest.mark.parametrize("shapes", [{}, {"rho": 0.2}], ids=["fixed", "free"])
def test_the_peoples_draws_are_their_posterior_given_the_population(shapes):
    data, members = with_misfit(4)
    data = data.with_groups(dict(enumerate("abab")))
    model = model_of(bc.evaluate(data, members, rho="free" if shapes else 0.5, by="group"))
    density = density_for(model)
    rng = np.random.default_rng(0)
    population = rng.uniform(0.03, 0.4, (2, 2, 3))
    free = np.array(list(shapes.values()))
    draws = np.array([density.draw_people(population, free, rng).ravel() for _ in range(2000)])
    mean, covariance = DenseRatings(model, **shapes).effects(*population[:, [0, 1, 0, 1]])
    covariance = covariance[:12, :12]
    assert_allclose(draws.mean(axis=0), mean[:12], atol=0.005)
    assert_allclose(np.cov(draws.T), covariance, atol=0.1 * covariance.max())
