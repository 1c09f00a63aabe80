"""Save a small result of each kind with whichever bayesclust is imported, from simulated data.

python tests/released/make_files.py FOLDER/v4
"""

import sys
from dataclasses import replace

import pandas as pd

import bayesclust as bc

ITEMS = ["cat", "dog", "rabbit", "fox", "owl", "cow", "hen"]
FEATURES = {"pets": ["cat", "dog", "rabbit"], "hunters": ["cat", "dog", "fox", "owl"]}
CANDIDATES = FEATURES | {"birds": ["owl", "hen"], "farm": ["dog", "cow", "hen"]}
QUICK = {"effort": 0.1, "random_seed": 0, "n_jobs": 1, "progressbar": False}


def simulate(weights, **options):
    return bc.simulate(FEATURES, weights, labels=ITEMS, random_seed=0, **options)


def small_analysis(data, **options):
    result = bc.analyse(data, resamples=10, **options, **QUICK)
    few_draws = {"draws": 10, "chains": 2, "resamples": 10, "random_seed": 0}
    return replace(result, posterior=bc.sample(result.fit, progressbar=False, **few_draws))


def results():
    group_weights = pd.DataFrame([[0.4, 0.1], [0.15, 0.3]], ["young", "old"], list(FEATURES))
    matrix = simulate([0.3, 0.2], rho=0.5, sigma=0.02)
    mixed = simulate([0.3, 0.2], model="mixed", kinds=["common", "distinctive"], sigma=0.02)
    ratio = simulate([0.6, 0.4], model="ratio", rho=0.5, constant=0.2, sigma=0.02)
    people = simulate([0.3, 0.2], rho=0.5, participants=4, weight_sd=0.08)
    groups = simulate(group_weights, rho=0.5, participants={"young": 3, "old": 3}, weight_sd=0.03)
    choices = simulate([2.5, 1.5], trials=360, participants=3, weight_sd=0.4)
    kept = {"pets": FEATURES["pets"]}
    return {
        "by-participant": bc.search(people, by="participant", rho="free", sigma="auto", **QUICK),
        "by-group": bc.search(groups, by="group", rho=[0.5, 1], sigma="auto", **QUICK),
        "choices": bc.search(choices, rho="free", **QUICK),
        "choices-by-participant": bc.search(choices, by="participant", rho=1, **QUICK),
        "ratio": bc.search(ratio, model="ratio", rho="free", sigma=0.03, **QUICK),
        "mixed-keep": bc.search(mixed, model="mixed", keep=kept, sigma=0.03, **QUICK),
        "candidates": bc.search(matrix, candidates=CANDIDATES, sigma=0.03, **QUICK),
        "analysis": small_analysis(people, rho="free"),
        "analysis-choices": small_analysis(choices, rho=1),
        "analysis-by-group": small_analysis(groups, by="group", rho=0.5),
        "structures": bc.sample_structures(
            matrix, keep=kept, sigma=0.05, max_features=5, draws=20, chains=2, **QUICK
        ),
    }


if __name__ == "__main__":
    for kind, result in results().items():
        result.save(f"{sys.argv[1]}-{kind}.json")
