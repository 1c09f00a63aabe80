"""The search's quality, time and memory."""

import os
import signal
import tempfile
import threading
import time

import numpy as np

import bayesclust as bc
import reference
from harness import (
    SHARED,
    has_shared_data,
    header,
    in_new_process,
    plain_seconds,
    row,
    timed,
    warm_up,
)
from problems import as_sets, planted

KINSHIP_RECORDS = np.array(
    [59.272, 56.934, 55.914, 56.578, 57.151, 56.877, 57.872, 59.792, 59.285, 59.713, 60.341]
)


def load(name):
    if name == "consonants":
        return bc.datasets.consonants()
    if name == "without cousin":
        data = load("kinship_mean.csv")
        return data.subset(label for label in data.labels if label != "cousin")
    return bc.read(SHARED / name, dissimilarity="dissimilarity" in name)


# Data, options, seeds, the score and its earlier record, the slack allowed, and plain runs allowed.
CASES = [
    ("kinship_mean.csv", {"sigma": 0.09}, 10, "profile", 0, 0.001, 4),
    ("without cousin", {"sigma": 0.0914, "rho": 0}, 10, "gcc", 48.913, 0.001, 1),
    ("without cousin", {"sigma": 0.0914, "rho": 1}, 10, "gcc", 56.978, 0.001, 1),
    ("consonants", {"rho": 1, "n_features": 8}, 5, "vaf", 91.8, 0.05, 4),
    ("consonants", {"rho": 1, "n_features": 12}, 5, "vaf", 96.8, 0.05, 4),
    ("consonants", {"rho": 1, "n_features": 16}, 5, "vaf", 98.6, 0.05, 4),
    ("leuven_sport_long.csv", {"sigma": 0.1, "rho": 0.5}, 5, "gcc", 127.62, 0.638, 5),
    ("things48_dissimilarity.csv", {"sigma": 0.15, "rho": 1}, 5, "gcc", 270.78, 2.707, 15),
    ("photos_animals.csv", {"rho": 1, "n_features": 12}, 5, "vaf", 88.8, 0.3, 15),
    ("photos_animals.csv", {}, 1, "gcc", np.inf, 0, 100),
]


def run_case(name, options, n_seeds, measure):
    data, scores, times = load(name), [], []
    warm_up()
    options = {"structure_cost": False} | options  # the records are of the paper's criterion
    for seed in range(n_seeds):
        fit, seconds = timed(bc.search, data, **options, random_seed=seed, progressbar=False)
        if measure == "profile":
            scores.append((fit.profile["gcc"] - KINSHIP_RECORDS).max())
        else:
            scores.append(100 * fit.vaf if measure == "vaf" else fit.gcc)
        times.append(seconds)
    return np.array(scores), np.median(times)


def plain_runs():
    values = load("kinship_mean.csv").values
    runs = [timed(reference.paper_search, values, 0.4, 0.09, seed) for seed in range(20)]
    return np.array(runs).T


def records():
    """the best known structures on real data"""
    if not has_shared_data():
        return
    scores, times = plain_runs()
    plain, hits = np.median(times), (scores < KINSHIP_RECORDS[4] + 0.001).sum()
    print(f"A plain run takes {plain:.2f} s. Its median GCC is {np.median(scores):.2f},", end=" ")
    print(f"and {hits} of 20 reach the best, {KINSHIP_RECORDS[4]}.\n")
    header(
        "data",
        "options",
        "record",
        "best",
        "worst",
        "on target",
        "s",
        "plain runs",
        "allowed",
        "MB",
    )
    for name, options, n_seeds, measure, record, slack, allowed in CASES:
        (scores, seconds), megabytes = in_new_process(run_case, name, options, n_seeds, measure)
        sign = -1 if measure == "vaf" else 1
        best, *_, worst = sorted([*scores, scores[0]], key=lambda score: sign * score)
        reached = f"{(sign * (scores - record) <= slack).sum()} of {n_seeds}"
        quality = f"{measure} {record}", f"{best:.3f}", f"{worst:.3f}", reached
        cost = f"{seconds:.1f}", f"{seconds / plain:.1f}", allowed, f"{megabytes:.0f}"
        row(name, options, *quality, *cost)


# Data, how to read them, σ on the unit scale, and the best score known before this search.
REAL = [
    ("leuven_sport_long.csv", {}, 0.04, 565.5),
    ("rocks30_long.csv", {"scale": (1, 9)}, 0.045, 607.47),
    ("things48_dissimilarity.csv", {"scale": (0, 1), "dissimilarity": True}, 0.09, 959.9),
    ("photos_animals.csv", {}, 0.08, 3462.29),
    ("leuven_mammal_long.csv", {}, 0.045, np.nan),
    ("leuven_fruit_long.csv", {"exclude": 18}, 0.09, np.nan),
    ("spices_sortings.csv", {}, 0.05, np.nan),
    ("morse_asymmetric_dissimilarity.csv", {"dissimilarity": True}, 0.08, np.nan),
    ("photos_vegetables.csv", {}, 0.08, np.nan),
]


def share_in_all(fits, least):
    """The mean share of a fit's features that every other fit has, to this Jaccard index."""
    found = [fit.features.to_numpy() for fit in fits]
    return np.mean(
        [
            np.all([reference.best_overlaps(own, other) >= least for other in found], axis=0).mean()
            for own in found
        ]
    )


def seeds():
    """three seeds on real data, with the structure cost and the default grid"""
    if not has_shared_data():
        return
    warm_up()
    agreement = "same features", "near matches"
    header("data", "σ", "scores", "over the known", "features", *agreement, "plain runs")
    for name, reading, sigma, known in REAL:
        data, plain = bc.read(SHARED / name, **reading), plain_seconds()
        options = {"sigma": sigma * data.scale.width, "structure_cost": True, "progressbar": False}
        runs = [timed(bc.search, data, **options, random_seed=seed) for seed in range(3)]
        fits, times = zip(*runs, strict=True)
        scores = [fit.gcc + fit.structure_cost for fit in fits]
        row(
            *(name, sigma, ", ".join(f"{score:.2f}" for score in scores)),
            *(f"{np.median(scores) / known - 1:.2%}", [fit.n_features for fit in fits]),
            *(f"{share_in_all(fits, least):.0%}" for least in (1, 0.75)),
            f"{np.median(times) / np.mean([plain, plain_seconds()]):.0f}",
        )


def run_planted(n_items, rho):
    members, data = planted(0, n_items, 20, sigma=0.1)
    warm_up()
    options = {"sigma": 0.1, "rho": rho, "structure_cost": True, "progressbar": False}
    fit, seconds = timed(bc.search, data, **options)
    return as_sets(fit.features) == as_sets(members), seconds


def scaling():
    """20 planted features, with the structure cost"""
    header("items", "pairs", "exact", "s, default grid", "s, true ρ", "ratio", "MB")
    for n_items in 100, 300, 1000, 5000:
        (exact, grid), megabytes = in_new_process(run_planted, n_items, None)
        (also_exact, lone), _ = in_new_process(run_planted, n_items, 0.5)
        times = f"{grid:.1f}", f"{lone:.1f}", f"{grid / lone:.1f}"
        pairs = f"{n_items * (n_items - 1) // 2:,}"
        row(f"{n_items:,}", pairs, exact and also_exact, *times, f"{megabytes:.0f}")


def time_warm_up():
    return timed(warm_up)[1]


def compilation():
    """the first search on a machine, and the first in a process"""
    with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
        cold, cached = (in_new_process(time_warm_up)[0] for _ in range(2))
    del os.environ["NUMBA_CACHE_DIR"]
    print(f"Compiling takes {cold:.0f} s, and loading from the cache {cached:.1f} s.")


def ctrl_c():
    """how long a search takes to return after Ctrl-C"""
    warm_up()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    header("items", "missing", "n_jobs", "s")
    for n_items, missing, n_jobs in (120, 0, -1), (1000, 0.3, 1), (5000, 0, -1), (5000, 0.3, -1):
        data, delay = planted(0, n_items, 20, missing=missing)[1], 6
        began = time.perf_counter()
        threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT]).start()
        assert bc.search(data, sigma=0.05, n_jobs=n_jobs, progressbar=False).interrupted
        row(f"{n_items:,}", f"{missing:.0%}", n_jobs, f"{time.perf_counter() - began - delay:.2f}")


PARTS = [records, seeds, scaling, compilation, ctrl_c]
