"""Kept features, candidates and new items."""

import numpy as np
import pandas as pd

import bayesclust as bc
from harness import has_shared_data, header, plain_seconds, row, timed
from problems import as_sets, decoys, named, planted

QUIET = {"progressbar": False}


def kept():
    """Three of six planted features are kept, with a wrong one."""
    header("Items", "The rest found exactly", "Only the wrong one marked")
    for n_items in 20, 50:
        results = []
        for seed in range(20):
            members, data = planted(seed, n_items, 6, rho=[0.3, 0.6, 1][seed % 3])
            keep = np.hstack([decoys(seed, n_items, 1), members[:, :3]])
            fit = bc.search(data, keep=keep, sigma="auto", **QUIET)
            is_exact = as_sets(fit.features.iloc[:, 4:]) == as_sets(members[:, 3:])
            results.append((is_exact, np.flatnonzero(fit.summary()["doubtful"]).tolist() == [0]))
        row(n_items, *(f"{count} of 20" for count in np.sum(results, axis=0)))


def candidates():
    """Six planted features among decoys."""
    if not has_shared_data():
        return
    bc.search(np.arange(6.0), candidates=[[0, 1], [1, 2]], **QUIET)
    header("Items", "Decoys", "σ", "Exact", "Most plain runs")
    for n_items, count, sigma in (
        (30, 1000, 0.05),
        (30, 1000, "auto"),
        (100, 1000, "auto"),
        (100, 9000, "auto"),
    ):
        results, plain = [], plain_seconds()
        for seed in range(20):
            members, data = planted(seed, n_items, 6, rho=[0, 0.3, 0.6, 1][seed % 4])
            pool = named(members, "true") | named(decoys(seed, n_items, count), "decoy")
            fit, seconds = timed(bc.search, data, candidates=pool, sigma=sigma, **QUIET)
            results.append((set(fit.names) == set(named(members, "true")), seconds / plain))
        exact, times = np.transpose(results)
        row(n_items, count, sigma, f"{exact.sum():.0f} of 20", f"{times.max():.1f}")


def _by_probability(name, said, true):
    table = pd.DataFrame({"said": np.concatenate(said), "true": np.concatenate(true)})
    bins = table.groupby(np.digitize(table["said"], [0.05, 0.3, 0.7, 0.95]))
    cells = {at: f"{x.said.mean():.3f}, {x.true.mean():.3f} ({len(x)})" for at, x in bins}
    row(name, *(cells.get(at, "") for at in range(5)))


def placement():
    """The mean probability and the share that are members, in five bands of probability."""
    header("Features, noise, gaps", "Under 0.05", "To 0.3", "To 0.7", "To 0.95", "Above")
    for n_features, sigma, gaps in (4, 0.05, 0), (4, 0.15, 0.6), (18, 0.1, 0.3):
        said, true = [], []
        for seed in range(40):
            members, data = planted(seed, 50, n_features, sigma=sigma)
            known = bc.Similarity(data.values[:30, :30], scale="identity")
            rows = data.values[30:, :30].copy()
            rows[np.random.default_rng(seed).random(rows.shape) < gaps] = np.nan
            placed = bc.evaluate(known, members[:30], rho=0.5).place(rows, **QUIET)
            said.append(placed.to_numpy().ravel())
            true.append(members[30:].ravel())
        _by_probability(f"{n_features}, {sigma}, {gaps:.0%}", said, true)


PARTS = [kept, candidates, placement]
