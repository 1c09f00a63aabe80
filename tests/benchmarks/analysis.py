"""Whether `analyse` recovers, beats a dendrogram, predicts and repeats, and how long it takes."""

import runpy

import numpy as np
import pandas as pd
from sklearn.manifold import MDS

import bayesclust as bc
from bayesclust.model.matching import NEAR_MATCH, best_matches
from bayesclust.model.members import canonical
from harness import SHARED, has_shared_data, header, in_new_process, row, timed
from problems import as_sets, planted, study

QUIET = {"progressbar": False}


def well_supported(result):
    return result.fit.features.to_numpy()[:, result.stability.support >= 0.8]


def dendrogram(splits=range(3)):
    """half of the participants against the other half, beside a bootstrapped dendrogram"""
    if not has_shared_data():
        return
    halves = runpy.run_path(SHARED.parent / "halves.py")
    for split in splits:
        print(halves["compare"]([SHARED / name for name in halves["STUDIES"]], split).round(2))


def recovery():
    """5 planted features of 24 to 45 items, and pure noise; as one matrix and from 12 people"""
    rows = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        n_items, rho = 24 + 3 * (seed % 8), (0.2, 0.5, 1)[seed % 3]
        members, data = planted(seed, n_items, 5, rho, (0.03, 0.08)[seed // 10])
        noise = rng.normal(0.5, 0.1, data.n_pairs)
        if seed % 2:
            data = study(rng, members, np.linspace(0.15, 0.35, 5), 12, rho)
            noise = study(rng, members, np.zeros(5), 12, weight_sd=0)
        found, of_noise = (bc.analyse(own, **QUIET) for own in (data, noise))
        is_sideless = found.fit.rho == 0
        rows.append(
            {
                "well supported are exactly the planted": as_sets(well_supported(found))
                == as_sets(canonical(members, is_sideless)),
                "tentative extras": (found.stability.support < 0.8).any(),
                "noise with a well-supported feature": well_supported(of_noise).size > 0,
                "noise with any feature": of_noise.fit.n_features > 0,
            }
        )
    print(pd.DataFrame(rows).sum().to_string(), "\nof 20")


def seeds():
    """the well-supported features from three seeds, and the rivals from the first"""
    if not has_shared_data():
        return
    header("data", "well supported", "in all three", "features", "tree", "2D", "3D", "ceiling")
    for name in "leuven_fruit_long.csv", "spices_sortings.csv", "colours_ekman.csv":
        data = bc.read(SHARED / name, exclude=18 if "fruit" in name else None)  # off the scale
        results = [bc.analyse(data, random_seed=seed, **QUIET) for seed in range(3)]
        first, *others = map(well_supported, results)
        in_all = np.all([best_matches(first, other)[0] >= NEAR_MATCH for other in others], axis=0)
        scores = results[0].rivals["vaf"].drop("space (5D)")
        counts = [own.shape[1] for own in (first, *others)]
        row(name, counts, in_all.sum(), *(f"{score:.2f}" for score in scores))


def scaling_seconds(data):
    """scikit-learn's non-metric MDS, in two dimensions from four starts; the median of three."""
    distances = np.nan_to_num(1 - data.values)  # it takes a zero to be missing
    options = {"metric_mds": False, "metric": "precomputed", "init": "random", "n_init": 4}
    return np.median([timed(MDS(random_state=at, **options).fit, distances)[1] for at in range(3)])


def run_speed(name):
    bc.analyse(bc.datasets.kinship(), resamples=2, **QUIET)  # to load the libraries
    data = bc.read(SHARED / name)
    peer = scaling_seconds(data)
    cells = [data.n_items, f"{peer:.2f}"]
    for function in bc.search, bc.analyse:
        seconds = timed(function, data, **QUIET)[1]
        cells += [f"{seconds:.1f}", f"{seconds / peer:.0f}"]
    return cells


def speed():
    """`search` and `analyse`, beside one multidimensional scaling"""
    if not has_shared_data():
        return
    header("data", "items", "MDS, s", "search, s", "÷ MDS", "analyse, s", "÷ MDS", "MB")
    for name in (
        "spices_sortings.csv",
        "leuven_sport_long.csv",
        "photos_animals.csv",
        "rocks360_long.csv",
    ):
        cells, megabytes = in_new_process(run_speed, name)
        row(name, *cells, f"{megabytes:.0f}")


PARTS = [dendrogram, recovery, seeds, speed]
