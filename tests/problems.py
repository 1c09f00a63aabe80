"""Seeded problems with known answers, for tests and benchmarks."""

import numpy as np

import bayesclust as bc
import reference


def random_features(rng, n_items, n_features, rhos=(0, 0.5, 1)):
    """Features of 2 to n − 2 items, whose design has full rank at each of these ρ."""
    while True:
        sizes = rng.integers(2, n_items - 1, n_features)
        members = rng.random((n_items, n_features)).argsort(axis=0) < sizes
        if all(reference.is_full_rank(reference.design(members, rho)) for rho in rhos):
            return members


def planted(seed, n_items, n_features, rho=0.5, sigma=0.05, missing=0.0):
    """Clear features, each of a fifth to a half of the items, and data drawn from them."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(n_items // 5, n_items // 2 + 1, n_features)
    members = rng.random((n_items, n_features)).argsort(axis=0) < sizes
    weights = rng.uniform(0.15, 0.35, n_features)
    data = bc.simulate(members, weights, rho=rho, sigma=sigma, random_seed=rng)
    if missing:
        hidden = np.triu(rng.random(data.values.shape) < missing)
        data = bc.Similarity(np.where(hidden | hidden.T, np.nan, data.values), scale="identity")
    return members, data


def uneven_stack(rng, mean, n_participants=5, sd=0.1):
    """Participants' upper triangles, each about half filled, so that counts vary from 0 up."""
    stack = mean + rng.normal(0, sd, (n_participants, *mean.shape))
    rated = rng.random(stack.shape) < 0.4
    rated[0] |= np.eye(len(mean), k=1, dtype=bool)  # every item is in some pair
    return np.where(np.triu(rated, 1), stack, np.nan)


def as_sets(members):
    return {frozenset(np.flatnonzero(column)) for column in np.asarray(members).T}


def varied_problem(seed):
    """A fit and priors. Problems differ in size, ρ, σ, missing pairs and weights at zero."""
    rng = np.random.default_rng(seed)
    n_items, n_features = int(rng.integers(8, 16)), int(rng.integers(1, 7))
    members, rho = random_features(rng, n_items, n_features), rng.choice([0, 0.3, 0.7, 1])
    weights = rng.uniform(0.05, 0.4, n_features) * (rng.random(n_features) < 0.7)
    sigma = rng.choice([0.02, 0.05, 0.15])
    data = bc.simulate(
        members, weights, rho=rho, sigma=sigma, constant=rng.choice([0, 0.5]), random_seed=rng
    )
    if seed % 4 == 3:
        data = bc.Similarity(uneven_stack(rng, data.values, 7, sigma), scale="identity")
    fit = bc.evaluate(data, members, rho="free" if seed % 2 else rho, sigma=sigma)
    shapes = (1, 1) if seed % 5 else (2, 4)
    scale = rng.choice([0.2, 0.5, 1])
    return fit, bc.Priors(weight_scale=scale, rho=shapes, sigma_scale=None if seed % 3 else 0.2)


def study(rng, members, weights, n_participants, rho=0.5, weight_sd=0.05, rated=1.0):
    """Ratings by people whose weights scatter around the population's, and who rate some pairs."""
    n_items, design = len(members), reference.design(members, rho)
    own = rng.normal(np.append(weights, 0.5), weight_sd, (n_participants, len(weights) + 1))
    ratings = own @ design.T + rng.normal(0, 0.1, (n_participants, len(design)))
    stack = np.full((n_participants, n_items, n_items), np.nan)
    stack[:, *np.triu_indices(n_items, 1)] = np.where(
        rng.random(ratings.shape) < rated, ratings, np.nan
    )
    return bc.Similarity(stack, scale="identity")


def people_who_differ(members, rho, rho_sd, n_people, seed=0):
    """Each has their own weights, constant and ρ, and little noise."""
    rng = np.random.default_rng(seed)
    n_items, n_features = members.shape
    stack = np.full((n_people, n_items, n_items), np.nan)
    for ratings in stack:
        design = reference.design(members, rng.normal(rho, rho_sd))
        own = rng.normal([0.3] * n_features + [0.5], 0.05)
        ratings[np.triu_indices(n_items, 1)] = rng.normal(design @ own, 0.03)
    return bc.Similarity(stack, scale="identity")


MODELS = ("contrast", "mixed", "asymmetric", "ratio")


def planted_model(seed, model, ordered=False, n_items=12, n_features=4, sigma=0.03):
    """The settings of `evaluate`, the members and parameters, and data drawn from them."""
    rng = np.random.default_rng([seed, MODELS.index(model)])
    while True:  # features of a quarter to a half of the items, that differ clearly
        sizes = rng.integers(n_items // 4, n_items // 2 + 1, n_features)
        members = rng.random((n_items, n_features)).argsort(axis=0) < sizes
        gaps = (members[:, :, None] ^ members[:, None]).sum(axis=0)[np.triu_indices(n_features, 1)]
        if (np.minimum(gaps, n_items - gaps) >= 2).all():
            break
    settings = {"model": model, "rho": float(rng.choice([0.3, 0.4, 0.5, 0.6]))}
    parameters = np.append(rng.uniform(0.2, 0.4, n_features), 0.4)
    if model == "mixed":
        kinds = rng.permutation(np.resize(["common", "distinctive"], n_features)).tolist()
        settings = {"model": model, "kinds": kinds}
    elif model == "asymmetric":
        settings["asymmetry"] = 0.5 + float(rng.choice([-1, 1])) * rng.uniform(0.15, 0.4)
    elif model == "ratio":
        parameters[-1] = 0.2
        parameters /= parameters.sum()
    options = {"constant": parameters[-1], "sigma": sigma, "ordered": ordered, "random_seed": rng}
    return (
        settings,
        members,
        parameters,
        bc.simulate(members, parameters[:-1], **settings, **options),
    )


def stack_of(data):
    """Participants × items × items, on the unit scale, with the upper triangles filled."""
    stack = np.full((len(data.participants), data.n_items**2), np.nan)
    for own, (cells, values) in zip(stack, data.responses.by_participant(), strict=True):
        own[cells] = data.scale.to_unit(values)
    return stack.reshape(len(stack), data.n_items, -1)


def with_raters(data, rng):
    """Reverse the last participant's scale, and add one who answers at random."""
    stack = stack_of(data)
    stack[-1] = 1 - stack[-1]
    random = np.where(np.isnan(stack[:1]), np.nan, rng.random(stack[:1].shape))
    return bc.Similarity(np.concatenate([stack, random]), scale="identity")


def decoys(seed, n_items, count):
    """Random features of the sizes that `planted` uses."""
    rng = np.random.default_rng([seed, 1])
    sizes = rng.integers(max(n_items // 5, 2), n_items // 2 + 1, count)
    return rng.random((n_items, count)).argsort(axis=0) < sizes


def named(members, prefix):
    return {f"{prefix}{at}": np.flatnonzero(own).tolist() for at, own in enumerate(members.T)}


def card_sort(pile_sizes, n_people, seed):
    """Everyone has the same piles in mind, but puts 15% of the cards in a pile at random."""
    rng = np.random.default_rng(seed)
    meant = np.repeat(np.arange(len(pile_sizes)), pile_sizes)
    slips = rng.integers(len(pile_sizes), size=(n_people, len(meant)))
    piles = np.where(rng.random(slips.shape) < 0.15, slips, meant)
    return bc.Similarity((piles[:, :, None] == piles[:, None]) * 1.0)
