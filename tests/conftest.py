import json
import os
import signal
import threading
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import settings

import bayesclust as bc
from bayesclust.searching.budget import Budget
from bayesclust.searching.climber import Climber

# The workers inherit this. They already fill the cores, so more BLAS threads only compete.
os.environ.setdefault("OMP_NUM_THREADS", "1")
matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"

# Navarro & Lee (2001), Table 1.
TABLE_1 = {
    "collateral": ("aunt uncle niece nephew cousin", 0.319),
    "grand": ("granddaughter grandson grandmother grandfather", 0.291),
    "female": ("mother daughter grandmother granddaughter aunt niece sister", 0.222),
    "own generation": ("sister brother cousin", 0.221),
    "male": ("father son grandfather grandson uncle nephew brother", 0.208),
    "nuclear": ("mother father daughter son sister brother", 0.163),
    "parent or child": ("mother father daughter son", 0.136),
    "younger": ("daughter son granddaughter grandson niece nephew sister brother", 0.128),
    "older": ("mother father grandmother grandfather aunt uncle sister brother", 0.091),
}


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real data sets in ../shared/data, which are not distributed")
    return SHARED


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def published(shared):
    return json.loads((shared / "published_solutions.json").read_text())


@pytest.fixture(scope="session")
def kinship_mean(shared):
    return bc.read(shared / "kinship_mean.csv")


@pytest.fixture(scope="session")
def sortings():
    return bc.datasets.kinship()


@pytest.fixture(scope="session")
def table_1():
    return {name: members.split() for name, (members, _) in TABLE_1.items()}


@pytest.fixture(scope="session")
def table_1_weights():
    return np.array([weight for _, weight in TABLE_1.values()])


@pytest.fixture
def press_ctrl_c():
    """A function that sends a real SIGINT to the main thread."""
    if not hasattr(signal, "pthread_kill"):
        pytest.skip("needs POSIX signals")
    # Background jobs ignore it.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    signal.signal(signal.SIGINT, inherited)


@pytest.fixture
def ctrl_c_after_growth(monkeypatch, press_ctrl_c):
    """Send a real SIGINT as the first start begins to shake, with a budget of many minutes."""
    shake, once = Climber.shake, threading.Lock()

    def interrupt_then_shake(self, *budget):
        if once.acquire(blocking=False):
            press_ctrl_c()
        shake(self, Budget(1e6, 1e12))

    monkeypatch.setattr(Climber, "shake", interrupt_then_shake)
