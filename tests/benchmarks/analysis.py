"""Whether `analyse` recovers, predicts, recurs and repeats, and how long it takes."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist

import bayesclust as bc
import reference
from bayesclust.data.parsed import Parsed
from bayesclust.data.similarity import assemble
from harness import SHARED, has_shared_data, header, in_new_process, plain_seconds, row, timed
from problems import as_sets, planted

QUIET = {"progressbar": False}
PEOPLE = [
    *("leuven_fruit_long.csv", "leuven_sport_long.csv", "spices_sortings.csv"),
    *("leuven_mammal_long.csv", "rocks30_long.csv", "kinship_sortings.csv"),
]


def recovery():
    """σ not given: 5 planted features of 24 to 45 items, and pure noise"""
    exact, ratios, empty = [], [], []
    for seed in range(30):
        n_items, sigma = 24 + 3 * (seed % 8), (0.03, 0.05, 0.08)[seed // 10]
        members, data = planted(seed, n_items, 5, (0.2, 0.5, 1)[seed % 3], sigma)
        fit = bc.search(data, sigma="auto", **QUIET)
        exact.append(as_sets(fit.features) == as_sets(members))
        ratios.append(fit.sigma / sigma)
        noise = np.random.default_rng(seed).normal(0.5, 0.1, data.n_pairs)
        empty.append(bc.search(noise, sigma="auto", **QUIET).n_features == 0)
    print(f"{sum(exact)} of 30 are exact, with σ {min(ratios):.2f} to {max(ratios):.2f} of the")
    print(f"truth. {sum(empty)} of 30 sets of noise give no feature.")


def halves_of(data, seed):
    first = np.random.default_rng(seed).permutation(len(data.participants)) % 2 == 0
    sources = (data.responses.of_participants(kept) for kept in (first, ~first))
    return [assemble(Parsed(source, data.layout), data.scale) for source in sources]


def rivals(data):
    """The half's own means, an average-linkage tree, and classical MDS in 5 dimensions."""
    distances = 1 - np.where(np.isnan(data.values), np.nanmean(data.values), data.values)
    np.fill_diagonal(distances, 0)
    own, centring = (
        distances[np.triu_indices(data.n_items, 1)],
        np.eye(data.n_items) - 1 / data.n_items,
    )
    variances, axes = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    return own, cophenet(linkage(own, "average")), pdist(axes[:, -5:] * np.sqrt(variances[-5:]))


def read_study(name):
    return bc.read(SHARED / name, exclude=18 if "fruit" in name else None)  # off the scale


def half_against_half(data, seed, resample_pairs=False, **options):
    """The r² of each prediction, and each feature's support and whether it recurs."""
    halves, upper, r2, features = halves_of(data, seed), np.triu_indices(data.n_items, 1), [], []
    given = [
        bc.Similarity(own.values, scale="identity") if resample_pairs else own for own in halves
    ]
    fits = [bc.search(half, sigma="auto", **options, **QUIET) for half in given]
    for own, other in (0, 1), (1, 0):
        stable, truth = bc.stability(fits[own], **QUIET), pd.Series(halves[other].values[upper])
        ours = (result.predict().to_numpy()[upper] for result in (stable, fits[own]))
        r2.append([truth.corr(pd.Series(guess)) ** 2 for guess in (*ours, *rivals(halves[own]))])
        recurs = reference.best_overlaps(fits[own].features, fits[other].features) >= 0.75
        features += zip(stable.support, recurs, strict=True)
    return r2, features


def halves(names=PEOPLE, n_splits=3, **options):
    """analyse half of the participants, and test on the others: 3 splits, both ways"""
    if not has_shared_data():
        return
    every = []
    header("data", "r²: analyse", "one fit", "means", "tree", "MDS", "supported", "recur")
    for name in names:
        data = read_study(name)
        r2, features = zip(
            *(half_against_half(data, at, **options) for at in range(n_splits)), strict=True
        )
        every.append(table := pd.DataFrame(np.vstack(features), columns=["support", "recurs"]))
        kept = table.query("support >= 0.8")["recurs"]
        scores = (f"{value:.3f}" for value in np.mean(r2, axis=(0, 1)))
        row(name, *scores, f"{len(kept) / (2 * n_splits):.1f}", f"{kept.mean():.0%}")
    print()
    header("support", "features", "recur")
    table = pd.concat(every)
    bands = pd.cut(table["support"], [0, 0.4, 0.6, 0.8, 1.01], right=False)
    for band, own in table.groupby(bands, observed=True)["recurs"]:
        row(band, len(own), f"{own.mean():.0%}")


def matrices():
    """the same, given only each half's matrix of means, so that pairs are resampled"""
    halves(PEOPLE[:3], 1, resample_pairs=True)


def seeds():
    """the well-supported features from three seeds"""
    if not has_shared_data():
        return
    header("data", "well supported", "in all three", "support of the others, by seed")
    for name in [*PEOPLE, "cardsort_kardsort.csv", "things48_dissimilarity.csv"]:
        data, support = read_study(name), {}
        for seed in range(3):
            fit = bc.search(data, sigma="auto", random_seed=seed, **QUIET)
            table = bc.stability(fit, random_seed=seed, **QUIET).summary()
            support[seed] = pd.Series(table["support"].to_numpy(), table["items"].map(str))
        is_kept = (table := pd.DataFrame(support)) >= 0.8
        disputed = table[is_kept.any(axis=1) & ~is_kept.all(axis=1)].to_numpy().tolist()
        row(name, is_kept.sum().tolist(), is_kept.all(axis=1).sum(), disputed)


def run_speed(name):
    data, plain = bc.read(SHARED / name), plain_seconds()
    result, seconds = timed(bc.analyse, data, **QUIET)
    found = result.fit.n_features, (result.stability.support >= 0.8).sum()
    return data.n_items, *found, f"{seconds:.0f}", f"{2 * seconds / (plain + plain_seconds()):.0f}"


def speed():
    """the first call in a process, PyMC's import included"""
    if not has_shared_data():
        return
    header("data", "items", "features", "well supported", "s", "plain runs", "MB")
    for name in (
        "leuven_sport_long.csv",
        "rocks30_long.csv",
        "photos_animals.csv",
        "rocks360_long.csv",
    ):
        cells, megabytes = in_new_process(run_speed, name)
        row(name, *cells, f"{megabytes:.0f}")


PARTS = [recovery, halves, matrices, seeds, speed]
