"""Seeded studies with honest values, and with codes and slips, for the tests and a benchmark.

Each kind is a function from a generator to participants × pairs, or to one row of pairs.
"""

import numpy as np
from scipy.spatial.distance import pdist

import bayesclust as bc


def similarities(rng):
    """Of 8 to 30 items with 2 to 5 features, from 0 to 1."""
    n_items = rng.choice([8, 12, 20, 30])
    sizes = rng.integers(2, max(4, n_items // 3 + 1), rng.integers(2, 6))
    members = rng.random((n_items, len(sizes))).argsort(axis=0) < sizes
    matrix = (members * rng.uniform(0.2, 0.5, len(sizes))) @ members.T
    values = matrix[np.triu_indices(n_items, 1)]
    return values / values.max()


def ratings(rng, low, high, n_people=None, top=None):
    """`top` is the share of the scale that the most similar pair reaches."""
    truth, n_people = similarities(rng), n_people or rng.choice([5, 12, 30])
    unit = 0.12 + ((top or rng.uniform(0.7, 1)) - 0.12) * truth
    unit = unit + rng.normal(0, 0.1, (n_people, len(truth))) + rng.normal(0, 0.05, (n_people, 1))
    return np.clip(np.round(low + unit * (high - low)), low, high)


def distances(rng, freedom=30):
    return pdist(rng.standard_t(freedom, (rng.choice([10, 20, 40]), 3)))


def scattered(rng, values, codes, how_many):
    """`how_many` is a count or a share."""
    count = how_many if how_many >= 1 else max(3, int(how_many * values.size))
    values.flat[rng.choice(values.size, count, replace=False)] = rng.choice(codes, count)
    return values


def twins(rng):
    values = ratings(rng, 1, 9, top=0.35)
    values[:, 0] = rng.choice([8, 9, 9], len(values))
    return values


def rare_high_ratings(rng):
    values = ratings(rng, 1, 9, top=0.5)
    values[rng.integers(len(values), size=3), values.mean(axis=0).argsort()[-3:]] = 9
    return values


def random_raters(rng):
    values = ratings(rng, 1, 9, n_people=20, top=0.7)
    values[:3] = rng.integers(1, 10, values[:3].shape)
    return values


def own_units(rng):
    truth = distances(rng)
    return truth * rng.lognormal(0, 0.5, (12, 1)) * rng.lognormal(0, 0.4, (12, len(truth)))


def one_on_another_scale(rng):
    values = ratings(rng, 1, 7)
    values[0] = np.round((values[0] - 1) / 6 * 100)
    return values


HONEST = {
    "1 to 5": lambda rng: ratings(rng, 1, 5),
    "0 to 10": lambda rng: ratings(rng, 0, 10),
    "0 to 100": lambda rng: ratings(rng, 0, 100),
    "-3 to 3": lambda rng: ratings(rng, -3, 3),
    "one person": lambda rng: ratings(rng, 1, 9, n_people=1),
    "twins": twins,
    "twins, as means": lambda rng: twins(rng).mean(axis=0),
    "rare high ratings": rare_high_ratings,
    "a thinning tail": lambda rng: np.minimum(rng.geometric(0.55, (12, 66)), 9),
    "lapses": lambda rng: scattered(rng, ratings(rng, 1, 9), range(1, 10), 0.03),
    "random raters": random_raters,
    "counts": lambda rng: rng.poisson(np.exp(rng.uniform(2, 6) * similarities(rng))),
    "overdispersed counts": lambda rng: rng.poisson(rng.lognormal(1, 1.2, 190)),
    "counts by person": lambda rng: rng.poisson(np.tile(np.exp(3 * similarities(rng)), (10, 1))),
    "distances": lambda rng: distances(rng, 2) * 10 ** rng.uniform(-1, 2),
    "distances, squared": lambda rng: distances(rng, 2) ** 2,
    "distances, lognormal": lambda rng: rng.lognormal(rng.uniform(-2, 3), 1, 66),
    "distances in own units": own_units,
}
FAULTY = {
    "-99": lambda rng: scattered(rng, ratings(rng, 1, 7), [-99], 3),
    "-1 beside 0 to 10": lambda rng: scattered(rng, ratings(rng, 0, 10), [-1], 0.02),
    "-9 beside -3 to 3": lambda rng: scattered(rng, ratings(rng, -3, 3), [-9], 0.02),
    "98 and 99": lambda rng: scattered(rng, ratings(rng, 1, 9), [98, 99], 4),
    "mostly 99": lambda rng: scattered(rng, ratings(rng, 1, 7), [99], 0.6),
    "999 beside 0 to 100": lambda rng: scattered(rng, ratings(rng, 0, 100), [999], 2),
    "9 beside 1 to 5": lambda rng: scattered(rng, ratings(rng, 1, 5), [9], 0.03),
    "9 beside 1 to 7": lambda rng: scattered(rng, ratings(rng, 1, 7), [9], 0.04),
    "55 for 5": lambda rng: scattered(rng, ratings(rng, 1, 7), [55], 1),
    "two keys": lambda rng: scattered(rng, ratings(rng, 1, 7), [23, 34, 45], 2),
    "one on another scale": one_on_another_scale,
    "99 among means": lambda rng: scattered(rng, ratings(rng, 1, 7).mean(axis=0), [99], 2),
    "a shifted point": lambda rng: scattered(rng, ratings(rng, 1, 7).mean(axis=0), [45.3], 1),
    "a stray sign": lambda rng: scattered(rng, ratings(rng, 0, 10).mean(axis=0) / 10, [-0.5], 1),
    "distances with 999": lambda rng: scattered(rng, 5 * distances(rng), [999], 3),
}
# These look like a point of the scale, and show only in larger studies.
SUBTLE = {
    "0 beside 1 to 7": lambda rng: scattered(rng, ratings(rng, 1, 7), [0], 0.05),
    "6 beside 1 to 5": lambda rng: scattered(rng, ratings(rng, 1, 5), [6], 0.05),
    "12 beside 1 to 7": lambda rng: scattered(rng, ratings(rng, 1, 7), [12], 1),
}


def as_matrices(values):
    rows = np.atleast_2d(values)
    n_items = int((2 * rows.shape[1]) ** 0.5) + 1
    stack = np.full((len(rows), n_items, n_items), np.nan)
    stack[:, *np.triu_indices(n_items, 1)] = rows
    return stack if len(stack) > 1 else stack[0]


def is_stopped(name, seed):
    values = (HONEST | FAULTY | SUBTLE)[name](np.random.default_rng(seed))
    try:
        data = bc.Similarity(as_matrices(values), dissimilarity="distances" in name or None)
    except bc.InputError:
        return True
    return len(data.participants) not in (0, len(values))
