"""Planted choices, and their likelihood written out trial by trial."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

import bayesclust as bc

TASKS = "odd-one-out", "anchor"
QUIET = {"progressbar": False}


def planted(seed, n_items=20, n_features=5, *, rho=0.5, trials=5000, **options):
    """Features of a sixth to a half of the items, with weights from 1 to 3, and their trials."""
    rng, members = np.random.default_rng(seed), np.zeros((n_items, n_features), dtype=bool)
    for feature in members.T:
        size = rng.integers(max(3, n_items // 6), n_items // 2 + 1)
        feature[rng.choice(n_items, size, replace=False)] = True
    weights = rng.uniform(1, 3, n_features)
    data = bc.simulate(members, weights, rho=rho, trials=trials, random_seed=seed, **options)
    return members, weights, data


def guesses(seed, n_items=20, trials=5000, **options):
    pair = np.arange(n_items)[:, None] < 2
    return bc.simulate(pair, [0], trials=trials, random_seed=seed, **options)


def splits(members, rho=1):
    """The features as a set. At ρ = 0 either side stands for one."""
    return {bytes(own ^ own[0] if rho == 0 else own) for own in np.asarray(members).T}


def effects(data, members, rho):
    """Trials × offers × features, with the chosen pair first."""
    table = data.trials
    a, b, c = (np.asarray(members)[[*map(data.labels.index, table[x])]] for x in table.columns[-3:])
    offers = [(a, b), (a, c)] + [(b, c)] * ("odd" in table)
    return np.stack([rho * (x & y) - (1 - rho) / 2 * (x ^ y) for x, y in offers], axis=1)


def log_likelihoods(design, weights):
    """By trial. The weights are everyone's, or have a row for each trial."""
    return log_softmax((design * np.atleast_2d(weights)[:, None]).sum(axis=2), axis=1)[:, 0]


def mode(design):
    """The weights under HalfNormal(5), and what they minimise."""

    def cost(weights):
        return weights @ weights / 50 - log_likelihoods(design, weights).sum()

    size, options = design.shape[2], {"ftol": 1e-15, "gtol": 1e-9}
    found = minimize(cost, np.ones(size), bounds=[(0, None)] * size, jac="3-point", options=options)
    return found.x, found.fun


def information(design, weights):
    p = np.exp(log_softmax(design @ weights, axis=1))
    centred = design - (p[..., None] * design).sum(axis=1, keepdims=True)
    return np.einsum("to,toj,tok->jk", p, centred, centred)


def gcc(design, weights):
    """Myung, Balasubramanian and Pitt's, for a range of 10 and with a floor of one distribution."""
    volume = np.eye(len(weights)) + 100 * information(design, weights) / (2 * np.pi)
    return np.linalg.slogdet(volume)[1] / 2 - log_likelihoods(design, weights).sum()
