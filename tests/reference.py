"""The method in plain NumPy and SciPy, written from the papers, sharing no package code."""

import itertools

import numpy as np
from scipy.optimize import nnls
from scipy.special import comb, factorial


def design(members, rho):
    """Eq. 4 of Navarro & Lee (2001): a row per pair, a column per feature, then the constant."""
    first, second = np.triu_indices(len(members), 1)
    left, right = members[first].astype(float), members[second].astype(float)
    common, distinctive = left * right, left * (1 - right) + (1 - left) * right
    return np.column_stack([rho * common - (1 - rho) / 2 * distinctive, np.ones(len(first))])


def tversky(members, weights, constant, model="contrast", rho=None, kinds=None, asymmetry=0.5):
    """Eqs. 2 and 3, for every ordered pair."""
    left, right = members[:, None], members[None]
    both, only_first, only_second = left & right, left & ~right, ~left & right
    if model == "mixed":
        rho = np.array([kind == "common" for kind in kinds], dtype=float)
    common = (rho * both) @ weights
    distinctive = ((1 - rho) * (asymmetry * only_first + (1 - asymmetry) * only_second)) @ weights
    if model == "ratio":
        return (common + rho * constant) / (common + rho * constant + distinctive)
    return common - distinctive + constant


def linear_problem(data, members, **settings):
    """`weighted_problem` for any linear model, over the data's own pairs, ordered or not."""
    pairs = np.nonzero(data.counts if data.is_ordered else np.triu(data.counts))
    units, root = (
        np.eye(members.shape[1] + 1),
        np.sqrt(data.counts[pairs] / data.counts[pairs].mean()),
    )
    x = np.array([tversky(members, unit[:-1], unit[-1], **settings)[pairs] for unit in units])
    return (x * root).T, data.values[pairs] * root


def weighted_problem(values, members, rho, counts=None):
    """The observed rows of the design and the data, each scaled by the root of its weight."""
    pairs = np.triu_indices(len(values), 1)
    observed = ~np.isnan(values[pairs])
    ratings = np.ones(observed.sum()) if counts is None else counts[pairs][observed]
    root = np.sqrt(ratings / ratings.mean())
    return design(members, rho)[observed] * root[:, None], values[pairs][observed] * root


def score(x, y, sigma, criterion="gcc"):
    """The criterion and the parameters. The GCC is infinite for a degenerate design."""
    n_pairs, n_parameters = x.shape
    parameters, distance = nnls(x, y)
    if criterion == "bic":
        return distance**2 / sigma**2 + n_parameters * np.log(n_pairs), parameters
    sign, log_det = np.linalg.slogdet(x.T @ x)
    if sign <= 0 or log_det < -12:
        return np.inf, parameters
    charge = n_parameters / 2 * np.log(n_pairs / (2 * np.pi * sigma**2))
    return distance**2 / (2 * sigma**2) + charge + log_det / 2, parameters


def structure_cost(members):
    n_items, n_features = members.shape
    choices = (n_items - 2) * comb(n_items, members.sum(axis=0))
    return np.log(choices).sum() - np.log(factorial(n_features))


def all_structures(n_items, n_features):
    """Every set of that many distinct features with 2 to n − 1 members."""
    features = [f for f in itertools.product([0, 1], repeat=n_items) if 2 <= sum(f) < n_items]
    for chosen in itertools.combinations(features, n_features):
        yield np.array(chosen, dtype=bool).reshape(n_features, n_items).T


def is_full_rank(x):
    return np.linalg.matrix_rank(x, tol=1e-8) == x.shape[1]


def paper_search(values, rho, sigma, seed, margin=6):
    """The paper's algorithm: add a random feature, take improving flips in random order, repeat."""
    rng, n_items = np.random.default_rng(seed), len(values)
    y = values[np.triu_indices(n_items, 1)]

    def gcc(members):
        sizes = members.sum(axis=0)
        if sizes.min() < 2 or sizes.max() == n_items:
            return np.inf
        return score(design(members, rho), y, sigma)[0]

    members, best = np.zeros((n_items, 0), dtype=bool), np.inf
    while True:
        members = np.column_stack([members, rng.random(n_items) < 0.5])
        current, improved = gcc(members), True
        while improved:
            improved = False
            for cell in rng.permutation(members.size):
                members.flat[cell] ^= True
                if (new := gcc(members)) < current - 1e-9:
                    current, improved = new, True
                    break
                members.flat[cell] ^= True
        best = min(best, current)
        if current > best + margin:
            return best


def best_overlaps(members, others):
    """For each feature, the best Jaccard index of its smaller side with either side of another."""
    everything = set(range(len(members)))
    sides = [set(np.flatnonzero(other)) for other in np.asarray(others).T]
    sides += [everything - side for side in sides]
    best = []
    for column in np.asarray(members).T:
        own = min(inside := set(np.flatnonzero(column)), everything - inside, key=len)
        best.append(max((len(own & side) / len(own | side) for side in sides), default=0))
    return np.array(best)


def indclus(stack, members, rho, sigma, criterion="gcc"):
    """The sum of each matrix's own criterion, and a row of parameters for each."""
    fits = [score(*weighted_problem(own, members, rho), sigma, criterion) for own in stack]
    return sum(value for value, _ in fits), np.array([parameters for _, parameters in fits])
