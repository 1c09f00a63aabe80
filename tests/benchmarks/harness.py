"""Timing, memory and printing for the benchmarks."""

import multiprocessing
import re
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import bayesclust as bc
import reference

SHARED = Path(__file__).parents[3] / "shared" / "data"


def quiet():
    warnings.simplefilter("ignore", bc.BayesclustWarning)


def has_shared_data():
    if not SHARED.is_dir():
        print("Skipped: needs the real data sets in ../shared/data, which are not distributed.")
    return SHARED.is_dir()


def timed(function, *args, **kwargs):
    began = time.perf_counter()
    return function(*args, **kwargs), time.perf_counter() - began


def plain_seconds():
    """A *plain run* is the 2001 paper's search of its own data, in plain NumPy.

    It is timed afresh for each use, as a shared machine's speed drifts.
    """
    values = bc.read(SHARED / "kinship_mean.csv").values
    return np.median([timed(reference.paper_search, values, 0.4, 0.09, at)[1] for at in range(9)])


def warm_up():
    bc.search(np.arange(6.0), rho=1, effort=0.01, progressbar=False)


def peak_megabytes():
    """This process's peak resident memory, on Linux. getrusage would count its parent's too."""
    status = Path("/proc/self/status")
    return (
        int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) / 1024
        if status.exists()
        else np.nan
    )


def _measured(function, args):
    quiet()
    return function(*args), peak_megabytes()


def in_new_process(function, *args):
    """Return the function's result, and the peak memory of a process that did nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, function, args).result()


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))
