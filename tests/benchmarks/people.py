"""Fits by participant and group: calibration, flags and speed."""

import numpy as np
import pandas as pd

import bayesclust as bc
from bayesclust.posterior.diagnostics import convergence
from harness import SHARED, has_shared_data, header, plain_seconds, row, timed
from problems import as_sets, planted, stack_of, study, with_raters

QUIET = {"progressbar": False}
SHORT = {"draws": 500, "tune": 200, "chains": 2, **QUIET}
N_STUDIES = 60


def _covered(fit, truth, seed):
    table = fit.summary(bc.sample(fit, random_seed=seed, **SHORT), prob=0.94)
    return table["lower"].le(truth) & table["upper"].ge(truth), table["upper"] - table["lower"]


def coverage():
    """94% intervals of the population's weights, with the features given."""
    header("People", "Pairs rated", "ρ", "Covered", "Mean width")
    for size, rated, rho in (
        (5, 1, 0.5),
        (10, 1, 0.5),
        (40, 1, 0.5),
        (20, 0.3, 0.5),
        (20, 1, "free"),
    ):
        found = []
        for seed in range(N_STUDIES):
            rng, members = np.random.default_rng(seed), planted(seed, 15, 4)[0]
            data = study(rng, members, weights := rng.uniform(0.15, 0.35, 4), size, rated=rated)
            fit = bc.evaluate(data, members, rho=rho, by="participant")
            found.append(_covered(fit, weights, seed))
        covered, width = np.mean(found, axis=(0, 2))
        row(size, f"{rated:.0%}", rho, f"{covered:.0%}", f"{width:.3f}")


def real_people():
    """The same, for people drawn from a real study, whose own mean is the truth."""
    if not has_shared_data():
        return
    header("Data", "People", "Covered")
    studies = {"Kinship": bc.datasets.kinship(), "Rocks": bc.read(SHARED / "rocks30_long.csv")}
    for name, data in studies.items():
        whole = bc.search(
            data, rho=1, n_features=6, structure_cost=False, by="participant", **QUIET
        )
        truth = bc.evaluate(data, whole.features, rho=1).weights
        stack = stack_of(data)
        for size in 10, 30:
            covered = []
            for seed in range(N_STUDIES):
                drawn = np.random.default_rng(seed).choice(stack, size)
                some = bc.Similarity(drawn, data.labels, accept="copies")
                fit = bc.evaluate(some, whole.features, rho=1, by="participant")
                covered.append(_covered(fit, truth, seed)[0])
            row(name, size, f"{np.mean(covered):.0%}")


def _clear(fit, seed):
    table = bc.compare_groups(fit, bc.sample(fit, random_seed=seed, **SHORT))
    return table["lower"].gt(0) | table["upper"].lt(0)


def differences():
    """95% intervals that exclude zero: two groups of 15, and one of four weights may differ."""
    header("Difference", "Features", "Of the equal weights", "Of the different one")
    for gap, is_searched in (0, False), (0, True), (0.05, False), (0.1, False):
        equal, different = [], []
        for seed in range(N_STUDIES):
            members = planted(seed, 15, 4)[0]
            weights = np.random.default_rng(seed).uniform(0.15, 0.35, 4)
            by_group = pd.DataFrame([weights, weights + gap * np.eye(4)[0]], ["a", "b"])
            people = {"participants": 15, "weight_sd": 0.05, "random_seed": seed}
            data = bc.simulate(members, by_group, rho=0.5, sigma=0.1, **people)
            if is_searched:
                fit = bc.search(data, by="group", sigma="auto", rho=0.5, **QUIET)
            else:
                fit = bc.evaluate(data, members, rho=0.5, by="group")
            clear = _clear(fit, seed).tolist()
            equal, different = equal + clear[bool(gap) :], different + clear[: bool(gap)]
        found = f"{np.mean(different):.0%}" if gap else "–"
        row(gap, "searched" if is_searched else "given", f"{np.mean(equal):.1%}", found)


def unequal_spreads():
    """The same, for equal means in 8 people who vary three times as much as 32 others."""
    clear = []
    for seed in range(N_STUDIES):
        rng, members = np.random.default_rng(seed), planted(seed, 15, 4)[0]
        kinds = (8, 0.12), (32, 0.04)
        parts = [stack_of(study(rng, members, [0.3] * 4, n, weight_sd=sd)) for n, sd in kinds]
        data = bc.Similarity(np.concatenate(parts), scale="identity")
        data = data.with_groups({at: at < 8 for at in range(40)})
        clear.append(_clear(bc.evaluate(data, members, rho=0.5, by="group"), seed))
    print(f"{np.mean(clear):.1%}")


def flags():
    """A random and a reversed rater among 18 careful ones, in 200 studies."""
    header("Items", "Noise", "Careful agreement", "Random", "Reversed", "Careful, flagged")
    for n_items, sigma in (10, 0.1), (15, 0.1), (15, 0.2), (30, 0.2), (30, 0.4):
        tables = []
        for seed in range(200):
            rng, members = np.random.default_rng(seed), planted(seed, n_items, 4)[0]
            people = {"participants": 19, "weight_sd": 0.05, "random_seed": rng}
            data = bc.simulate(members, [0.25] * 4, rho=0.5, sigma=sigma, **people)
            tables.append(bc.reliability(with_raters(data, rng)).participants)
        found = np.array([table["flag"] for table in tables])
        typical = np.median([table["agreement"] for table in tables])
        rates = found[:, -1] == "careless", found[:, -2] == "reversed", found[:, :-2] != ""
        row(n_items, sigma, f"{typical:.2f}", *(f"{rate.mean():.1%}" for rate in rates))


def speed():
    """100 participants, 30 items and 6 planted features."""
    if not has_shared_data():
        return
    rng, members = np.random.default_rng(0), planted(0, 30, 6)[0]
    weights = rng.uniform(0.15, 0.35, 6)
    small = bc.search(study(rng, members, weights, 3), by="participant", rho=1, **QUIET)
    bc.sample(small, **SHORT)
    header("Rated", "Options", "Search ÷ pooled", "Exact", "Posterior, plain runs", "R-hat", "ESS")
    for rated in 1, 0.5:
        data = study(rng, members, weights, 100, rated=rated)
        for options in {}, {"rho": "free"}, {"rho": 0.5, "n_features": 6}:
            pooled = timed(bc.search, data, **options, **QUIET)[1]
            fit, seconds = timed(bc.search, data, by="participant", **options, **QUIET)
            posterior, sampling = timed(bc.sample, fit, random_seed=0, **QUIET)
            table, is_exact = convergence(posterior), as_sets(fit.features) == as_sets(members)
            checks = f"{table['r_hat'].max():.3f}", f"{table.iloc[:, 1:].min(axis=None):.0f}"
            runs = f"{sampling / plain_seconds():.0f}"
            row(f"{rated:.0%}", options, f"{seconds / pooled:.1f}", is_exact, runs, *checks)


PARTS = [coverage, real_people, differences, unequal_spreads, flags, speed]
