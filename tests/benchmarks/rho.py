"""Whether the interval for ρ holds the truth, decides where it should, and repeats."""

import runpy
from itertools import product

import numpy as np

import bayesclust as bc
from bayesclust.analysis.pilot import pilot_fit
from bayesclust.analysis.resampled_searches import RESAMPLES, resampler_for
from bayesclust.analysis.rho_answer import answer_from
from bayesclust.analysis.search import Request
from bayesclust.searching.settings import SearchSettings
from harness import SHARED, has_shared_data, header, row

# Items, features, people, the noise in one rating, and the range of the weights
STUDIES = {"weak": (12, 4, 10, 0.25, (0.1, 0.3)), "strong": (16, 4, 20, 0.15, (0.15, 0.35))}


def interval_of(data):
    """That of `analyse`, without its work on the features."""
    request = Request.of(data, SearchSettings(sigma="auto"), None, None)
    pilot = pilot_fit(request, is_rho_stated=False, n_jobs=-1, progressbar=False)
    resampler = resampler_for(pilot, 0, n_jobs=-1, progressbar=False)
    return resampler.run_for_rho(RESAMPLES, n_jobs=-1, progressbar=False)


def simulated(kind, rho, seed):
    n_items, n_features, n_people, noise, extent = STUDIES[kind]
    rng = np.random.default_rng([seed, round(10 * rho), n_items])
    sizes = rng.integers(3, n_items // 2 + 1, n_features)
    members = rng.random((n_items, n_features)).argsort(axis=0) < sizes
    weights = rng.uniform(*extent, n_features)
    people = {"participants": n_people, "weight_sd": 0.4 * weights}
    return bc.simulate(members, weights, rho=rho, sigma=noise, random_seed=rng, **people)


def coverage():
    """20 studies a row, of people whose weights differ by 40%"""
    header("study", "true ρ", "covered", "median width", "right", "cannot tell", "wrong")
    for kind, rho in product(STUDIES, (0, 0.3, 0.6, 1)):
        intervals = [interval_of(simulated(kind, rho, seed)) for seed in range(20)]
        n_covered = sum(lower <= rho <= upper for lower, upper in intervals)
        answers = [answer_from(interval) for interval in intervals]
        n_right = answers.count("enough" if rho == 1 else "distinctive")
        n_unknown = answers.count("unknown")
        width = f"{np.median(np.diff(intervals)):.2f}"
        row(kind, rho, n_covered, width, n_right, n_unknown, 20 - n_right - n_unknown)


def halves():
    """the intervals from two random halves of each study's participants"""
    if not has_shared_data():
        return
    shared = runpy.run_path(SHARED.parent / "halves.py")
    header("study", "one half", "the other", "overlap")
    for name in [*shared["STUDIES"], "kinship_sortings.csv"]:
        stack, labels = shared["load"](SHARED / name)
        order = np.random.default_rng(2).permutation(len(stack))
        one, other = (
            interval_of(bc.Similarity(stack[order[half::2]], labels, scale=(0, 1)))
            for half in (0, 1)
        )
        row(name, one, other, max(one[0], other[0]) < min(one[1], other[1]))


PARTS = [coverage, halves]
