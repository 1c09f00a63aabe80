"""Fits to choices: beside STE, on planted features, and at scale."""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import bayesclust as bc
from bayesclust.data.responses.triplets import COLUMNS
from bayesclust.model.simulation import answer_trials
from choices import QUIET, TASKS, guesses, planted, splits
from harness import SHARED, has_shared_data, header, in_new_process, plain_seconds, row, timed

FILES = "oddoneout_shapecolour16", "triplets_faces36", "triplets_eggs30"


def _ste(file):
    """At the dimension that does best on the test trials, which favours it."""
    if not (python := os.environ.get("CBLEARN_PYTHON")):
        return "set CBLEARN_PYTHON"
    command = python, Path(__file__).with_name("ste.py"), file
    losses = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return f"{min(losses.values()):.3f} ({min(losses, key=losses.get)})"


def _split(file):
    return (bc.read(file, where={"split": own}) for own in ("train", "test"))


def held_out():
    """Log loss on each file's own test trials."""
    if not has_shared_data():
        return
    names = "STE (dimensions)", "analyse", "Its fit", "Features (supported)", "Seconds"
    header("Data", *names, "Fit by participant (features)", "Seconds")
    for name in FILES:
        train, test = _split(file := SHARED / f"{name}.csv")
        result, seconds = timed(bc.analyse, train, **QUIET)
        own, own_seconds = timed(bc.search, train, by="participant", **QUIET)
        row(
            name,
            _ste(file),
            f"{result.log_loss(test):.3f}",
            f"{result.fit.log_loss(test):.3f}",
            f"{result.fit.n_features} ({(result.stability.support >= 0.8).sum()})",
            f"{seconds:.0f}",
            f"{own.log_loss(test):.3f} ({own.n_features})",
            f"{own_seconds:.0f}",
        )


def _from_points(n_items, dimensions, trials):
    """Anchor trials from STE's own model, with 5,000 more to test on."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(n_items, dimensions))
    log_odds = -1.3 * ((points[:, None] - points) ** 2).mean(axis=2)
    items = answer_trials([log_odds], [trials + 5000], "anchor", rng)
    table = pd.DataFrame(items, columns=COLUMNS["anchor"])
    table.insert(0, "participant", rng.integers(30, size=len(table)))
    return table.assign(split=np.where(table.index < trials, "train", "test"))


def few_trials():
    """With a tenth of the training trials, and where STE is the truth."""
    if not has_shared_data():
        return
    tables = {}
    for name in FILES:
        table = pd.read_csv(SHARED / f"{name}.csv")
        train, test = (table[table["split"] == own] for own in ("train", "test"))
        tables[name] = pd.concat([train.sample(frac=0.1, random_state=0), test])
    tables["40 points in a plane"] = _from_points(40, 2, 6000)
    tables["80 points in 3 dimensions"] = _from_points(80, 3, 15_000)
    header("Data", "Trials", "STE (dimensions)", "analyse", "Its fit")
    with TemporaryDirectory() as folder:
        for name, table in tables.items():
            table.to_csv(file := Path(folder) / "trials.csv", index=False)
            train, test = _split(file)
            result = bc.analyse(train, **QUIET)
            losses = (f"{own.log_loss(test):.3f}" for own in (result, result.fit))
            row(name, f"{len(train.trials):,}", _ste(file), *losses)


def recovery():
    """Five planted features of 20 items, from 5,000 trials; and random answers."""
    header("Task", "ρ = 0", "ρ = 0.5", "ρ = 1", "Random answers with no feature")
    for task in TASKS:
        counts = []
        for rho in 0, 0.5, 1:
            studies = (planted(seed, rho=rho, task=task) for seed in range(10))
            fits = ((members, bc.search(data, **QUIET)) for members, _, data in studies)
            counts.append(sum(splits(fit.features, rho) == splits(own, rho) for own, fit in fits))
        empty = sum(not bc.search(guesses(x, task=task), **QUIET).n_features for x in range(50))
        row(task, *(f"{count} of 10" for count in counts), f"{empty} of 50")


def _from_photographs(trials):
    """Rated similarities have far more structure than a few planted features."""
    values = bc.read(SHARED / "photos_animals.csv").values[:100, :100]
    log_odds, rng = 1.5 * values / np.nanstd(values), np.random.default_rng(0)
    items = answer_trials([log_odds], [trials], TASKS[0], rng)
    return bc.read(pd.DataFrame(items, columns=COLUMNS[TASKS[0]]))


def _large_search(n_features, trials):
    bc.search(guesses(0, 6, 50), **QUIET)
    members, _, data = planted(0, 100, n_features or 1, trials=trials)
    fit, seconds = timed(bc.search, data if n_features else _from_photographs(trials), **QUIET)
    exact = f" ({len(splits(members) & splits(fit.features))} exact)" * bool(n_features)
    return f"{fit.n_features}{exact}", f"{seconds:.0f}", f"{seconds / plain_seconds():.0f}"


def size():
    """Odd-one-out trials on 100 items."""
    if not has_shared_data():
        return
    header("Truth", "Trials", "Features", "Seconds", "Plain runs", "MB")
    for n_features in 10, None:
        for trials in 25_000, 100_000, 400_000:
            cells, megabytes = in_new_process(_large_search, n_features, trials)
            truth = f"{n_features} planted" if n_features else "photos_animals"
            row(truth, f"{trials:,}", *cells, f"{megabytes:.0f}")


PARTS = held_out, few_trials, recovery, size
