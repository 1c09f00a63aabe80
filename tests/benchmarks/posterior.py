"""The sampler's speed and memory."""

import logging
import warnings

import numpy as np

import bayesclust as bc
from bayesclust.analysis.bootstrap import resample
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.sortings import Sortings
from bayesclust.data.scale import UnitScale
from bayesclust.data.similarity import assemble
from conftest import TABLE_1
from harness import SHARED, has_shared_data, header, in_new_process, row, timed
from problems import planted


def table_1_fit():
    features = [members.split() for members, _ in TABLE_1.values()]
    return bc.evaluate(bc.read(SHARED / "kinship_mean.csv"), features, rho="free", sigma=0.09)


def least_ess(idata):
    from bayesclust.posterior.diagnostics import convergence

    return convergence(idata)["ess_bulk"].min()


def ours():
    fit = table_1_fit()
    runs = [timed(bc.sample, fit, random_seed=seed, progressbar=False) for seed in range(4)]
    return [(least_ess(idata), seconds) for idata, seconds in runs]


def pymcs_own():
    from bayesclust.pymc_stack import pm

    warnings.simplefilter("ignore")
    logging.getLogger("pymc").setLevel(logging.ERROR)
    options = {"chains": 4, "cores": 2, "nuts_sampler": "pymc", "progressbar": False}
    with bc.build_model(table_1_fit()):
        runs = [timed(pm.sample, random_seed=seed, **options) for seed in range(2)]
    return [(least_ess(idata), seconds) for idata, seconds in runs]


def speed():
    """Table 1's features with ρ free, 4 × 1,000 draws"""
    if not has_shared_data():
        return
    in_new_process(ours)  # fills the disk cache
    header("sampler", "first call, s", "later calls, s", "least bulk ESS", "ESS per second")
    rates = []
    for name, run in ("bayesclust", ours), ("PyMC's NUTS on build_model", pymcs_own):
        (_, first), *later = in_new_process(run)[0]
        ess, seconds = np.median(later, axis=0)
        rates.append(ess / seconds)
        row(name, f"{first:.1f}", f"{seconds:.1f}", f"{ess:.0f}", f"{rates[-1]:.0f}")
    print(f"\nRatio of ESS per second: {rates[0] / rates[1]:.0f}")


def run_size(n_items):
    members, data = planted(0, n_items, 9)
    fit = bc.evaluate(data, members, rho="free", sigma=0.05)
    times = [timed(bc.sample, fit, random_seed=seed, progressbar=False)[1] for seed in range(4)]
    return np.median(times[1:])


def size():
    """9 planted features with ρ free, after the first call"""
    header("items", "s", "MB")
    for n_items in 15, 1000:
        seconds, megabytes = in_new_process(run_size, n_items)
        row(f"{n_items:,}", f"{seconds:.1f}", f"{megabytes:.0f}")


def resampling():
    """500 resamples of 1,000 sortings of 200 items, against counting each one's pairs afresh"""
    rng, groups = np.random.default_rng(0), np.arange(200) % 10
    piles = np.where(rng.random((1000, 200)) < 0.7, groups, rng.integers(10, size=(1000, 200)))
    names = [tuple(map(str, range(count))) for count in (200, 1000)]
    data = assemble(Parsed(Sortings(*names, piles), "sortings"), UnitScale(0, 1, False, "unit"))
    fit = bc.evaluate(data, groups[:, None] == np.arange(10), rho=1)
    seconds = timed(resample, fit, 500, 0, False)[1]
    afresh = 500 * timed(lambda: sum(own[:, None] == own for own in piles))[1]
    print(f"Resampling takes {seconds:.1f} s. Counting the pairs afresh would take {afresh:.0f} s.")


PARTS = [speed, size, resampling]
