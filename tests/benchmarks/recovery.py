"""Whether the search returns planted features, and nothing else."""

import functools

import numpy as np

import bayesclust as bc
from harness import header, row
from problems import as_sets, planted

search = functools.partial(bc.search, sigma=0.05, progressbar=False)
SIZES = np.linspace(30, 100, 20).round().astype(int)


def sides(members, rho):
    """At ρ = 0 a feature is its complement: compare the sides that hold the first item."""
    members = np.asarray(members)
    return as_sets(members == members[0] if rho == 0 else members)


def problems(missing=0.0):
    for seed, n_items in enumerate(SIZES):
        rho = (0, 0.5, 1)[seed % 3]
        yield rho, *planted(seed, n_items, 6 + n_items // 40, rho, missing=missing)


def structure_cost():
    """20 data sets of 30 to 100 items, with 6 to 8 planted features"""
    header("data", "exactly right")
    for missing in 0, 0.3:
        exact = sum(
            sides(search(data, rho=rho, structure_cost=True).features, rho) == sides(members, rho)
            for rho, members, data in problems(missing)
        )
        row(f"{missing:.0%} of pairs missing", f"{exact} of 20")
    noise = (np.random.default_rng(n).normal(0.5, 0.05, n * (n - 1) // 2) for n in SIZES)
    empty = sum(
        search(values, rho=(0, 0.5, 1)[at % 3], structure_cost=True).n_features == 0
        for at, values in enumerate(noise)
    )
    row("pure noise", f"{empty} of 20")


def marks():
    """every fourth of those data sets, without the structure cost"""
    header(
        "items", "planted", "found", "planted found", "planted marked", "others marked", "notice"
    )
    for rho, members, data in list(problems())[::4]:
        fit, truth = search(data, rho=rho, structure_cost=False), sides(members, rho)
        found = sides(fit.features, rho)
        marked = sides(fit.features.loc[:, fit.summary()["doubtful"]], rho)
        counts = map(len, [truth, found, truth & found, truth & marked, marked - truth])
        row(data.n_items, *counts, any("may be noise" in notice for notice in fit.notices))


def paper_study():
    """the paper's study: 7 items, 4 features, noise 0.05, 10 data sets at each ρ"""
    # The paper's text gives the kinds of feature, and not their members. These are of those kinds:
    # two that are disjoint, one nested in the first, and one that overlaps both.
    features = [list("abc"), list("defg"), list("ab"), list("cde")]
    header("ρ", "GCC no higher than the planted", "exact")
    for rho in 0, 0.5, 1:
        rng, as_good, exact = np.random.default_rng(0), 0, 0
        # At ρ = 0 the two halves of a partition are one feature, so one item is left out of it.
        chosen = [features[0], list("def"), *features[2:]] if rho == 0 else features
        for _ in range(10):
            options = {"rho": rho, "labels": list("abcdefg"), "constant": 1 - rho / 1.25}
            data = bc.simulate(chosen, rng.uniform(0.1, 0.5, 4), **options, random_seed=rng)
            fit, truth = (
                search(data, rho=rho, structure_cost=False),
                bc.evaluate(data, chosen, rho=rho, sigma=0.05),
            )
            as_good += fit.gcc <= truth.gcc + 1e-9
            exact += sides(fit.features, rho) == sides(truth.features, rho)
        row(rho, f"{as_good} of 10", f"{exact} of 10")


PARTS = [structure_cost, marks, paper_study]
