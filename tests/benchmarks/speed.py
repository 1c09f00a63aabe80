"""How long `analyse` takes, from a class's example to the field's largest study."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.special import log_softmax, softmax

import bayesclust as bc
from bayesclust.model.matching import NEAR_MATCH, best_matches
from bayesclust.recurrence.sampled import finder
from harness import SHARED, has_shared_data, header, in_new_process, row, timed

QUIET = {"progressbar": False}
PROJECT = Path(__file__).parents[2]
RELEASE = "fd96b63"
ON_ROCKS = """
import sys, time, warnings
import numpy as np, pandas as pd
import bayesclust as bc

warnings.simplefilter("ignore")
bc.analyse(bc.datasets.kinship(), resamples=2, progressbar=False)  # to compile
table = pd.read_csv(sys.argv[1])
began = time.perf_counter()
bc.analyse(bc.read(table), progressbar=False)
seconds = time.perf_counter() - began

people = np.random.default_rng(0).permutation(table["participant"].unique())
is_seen = table["participant"].isin(people[: len(people) // 2])
predictions = bc.analyse(bc.read(table[is_seen], scale=(1, 9)), progressbar=False).predict()
unseen = table[~is_seen & (table["item1"] != table["item2"])]
ends = (predictions.index.get_indexer(unseen[name]) for name in ("item1", "item2"))
predicted = predictions.to_numpy()[*ends]
rated = (unseen["rating"] - 1) / 8
print(seconds, np.corrcoef(predicted, rated)[0, 1] ** 2, np.mean((predicted - rated) ** 2))
"""


def seconds_for(*arguments, **variables):
    command = [sys.executable, *arguments]
    options = {"env": os.environ | variables, "check": True, "capture_output": True}
    return timed(subprocess.run, command, **options)[1]


def small():
    """the README's example, against importing PyMC; the median of five turns"""
    example = "-m", "bayesclust", "analyse", "--example", "kinship"
    commands = {
        "import pymc": ("-c", "import pymc"),
        "the example": example,
        "--help": ("-m", "bayesclust", "--help"),
    }
    seconds_for(*example)
    turns = [[seconds_for(*command) for command in commands.values()] for _ in range(5)]
    seconds = dict(zip(commands, np.median(turns, axis=0), strict=True))
    with tempfile.TemporaryDirectory() as empty:
        seconds["the example, with nothing compiled"] = seconds_for(*example, NUMBA_CACHE_DIR=empty)
    header("command", "s", "÷ import pymc")
    for name, own in seconds.items():
        row(name, f"{own:.1f}", f"{own / seconds['import pymc']:.2f}")


def rocks():
    """360 rocks, beside the last release; half of the people predict the others' ratings"""
    if not has_shared_data():
        return
    header("version", "s", "r²", "mean squared error")
    archive = subprocess.check_output(["git", "archive", RELEASE, "bayesclust"], cwd=PROJECT)
    with tempfile.TemporaryDirectory() as released:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(released, filter="data")
        for name, folder in (RELEASE, released), ("now", PROJECT):
            command = [sys.executable, "-c", ON_ROCKS, SHARED / "rocks360_long.csv"]
            seconds, r_squared, error = map(
                float, subprocess.check_output(command, cwd=folder).split()
            )
            row(name, f"{seconds:.0f}", f"{r_squared:.4f}", f"{error:.5f}")


def things_trials(name):
    return pd.read_csv(SHARED / f"things1854_{name}.csv.gz", keep_default_na=False)


def positions(trials, labels):
    """(3, n_trials), with the pair that was chosen first"""
    return np.array([labels.get_indexer(trials[name]) for name in ("item1", "item2", "odd")])


def log_odds(similarities, trials):
    one, two, odd = trials
    return similarities[[one, one, two], [two, odd, odd]]


def scores(similarities, labels):
    odds = log_odds(similarities, positions(things_trials("test"), labels))
    accuracy = (odds[0] > odds[1:].max(axis=0)).mean()
    return f"{accuracy:.1%}", f"{-log_softmax(odds, axis=0)[0].mean():.3f}"


def embedding(trials, n_items, n_dimensions=30, n_steps=200, penalty=3):
    """Sparse and non-negative, like SPoSE, by full-batch Adam."""
    points = 0.3 * np.random.default_rng(0).random((n_items, n_dimensions), dtype=np.float32)
    mean = np.zeros_like(points)
    square = np.zeros_like(points)
    ends = trials[[0, 0, 1]].ravel(), trials[[1, 2, 2]].ravel()
    for step in range(1, n_steps + 1):
        residuals = -softmax(log_odds(points @ points.T, trials), axis=0)
        residuals[0] += 1
        links = coo_array((residuals.ravel(), ends), (n_items, n_items))
        slopes = links @ points + links.T @ points - penalty
        mean += 0.1 * (slopes - mean)
        square += 0.001 * (slopes**2 - square)
        sizes = np.sqrt(square / (1 - 0.999**step)) + 1e-8
        points = (points + 0.03 * mean / (1 - 0.9**step) / sizes).clip(0)
    return points


def run_embedding():
    table = things_trials("train")
    labels = pd.Index(np.unique(table))
    points, seconds = timed(embedding, positions(table, labels), len(labels))
    return seconds, *scores(points @ points.T, labels), "", "", ""


def run_things(share):
    table = things_trials("train")
    data = bc.read(table.head(round(share * len(table))))
    result, seconds = timed(bc.analyse, data, **QUIET)
    supported = result.fit.features.loc[:, result.stability.support >= 0.8]
    categories = pd.read_csv(SHARED / "things1854_categories.csv")
    overlaps = []
    for name in "animal", "food":
        members = supported.index.isin(categories["item"][categories["category"] == name])
        overlaps.append(f"{best_matches(members[:, None], supported.to_numpy())[0].item():.2f}")
    predictions = result.predict()
    return (
        seconds,
        *scores(predictions.to_numpy(), predictions.index),
        supported.shape[1],
        *overlaps,
    )


def things():
    """1,854 objects, beside an embedding; overlaps are Jaccard indices, among all the objects"""
    if not has_shared_data():
        return
    header(
        "method",
        "s",
        "÷ embedding",
        "MB",
        "right",
        "log loss",
        "well supported",
        "animals",
        "foods",
    )
    runs = {"embedding": (run_embedding,)}
    runs |= {f"analyse, {share:.0%} of the trials": (run_things, share) for share in (1, 0.3, 0.1)}
    baseline = None
    for name, call in runs.items():
        (seconds, *cells), megabytes = in_new_process(*call)
        baseline = baseline or seconds
        row(name, f"{seconds:.0f}", f"{seconds / baseline:.1f}", f"{megabytes:.0f}", *cells)


def sampler():
    """on smaller studies, each feature's support by the sampler, beside that by searches"""
    if not has_shared_data():
        return
    header(
        "data",
        "features",
        "well supported by searches",
        "by the sampler",
        "by both",
        "mean gap",
        "listed by both",
    )
    for name in (
        "spices_sortings.csv",
        "rocks30_long.csv",
        "things48_dissimilarity.csv",
        "photos_animals.csv",
    ):
        data = bc.read(SHARED / name)
        searched = bc.analyse(data, rho=1, **QUIET)
        with patch.object(finder, "TUNING", finder.TUNING._replace(most_searched=0)):
            support = bc.stability(searched.fit, **QUIET).support
            sampled = bc.analyse(data, rho=1, **QUIET)
        usual = searched.stability.support
        is_well = usual >= 0.8
        listed = sampled.fit.features.to_numpy()[:, sampled.stability.support >= 0.8]
        overlaps = best_matches(searched.fit.features.to_numpy()[:, is_well], listed)[0]
        counts = is_well.sum(), (support >= 0.8).sum(), (is_well & (support >= 0.8)).sum()
        gap = (support - usual).abs().mean()
        row(name, len(usual), *counts, f"{gap:.2f}", (overlaps >= NEAR_MATCH).sum())


PARTS = [small, rocks, things, sampler]
