"""The mixed, asymmetric and ratio models."""

import functools
from collections import Counter

import numpy as np

import bayesclust as bc
from harness import SHARED, has_shared_data, header, row, timed, warm_up
from problems import MODELS, planted_model
from search import load

search = functools.partial(bc.search, progressbar=False)


def mixed():
    """the mixed search beside the contrast model's at ρ = 0 and 1, over 5 seeds"""
    if not has_shared_data():
        return
    warm_up()
    header(
        "data",
        "options",
        "mixed, worst",
        "ρ = 0 or 1, best",
        "no worse, seed for seed",
        "s",
        "times ρ = 0",
        "times ρ = 1",
    )
    for name, options in [
        ("without cousin", {"sigma": 0.0914}),
        ("kinship_mean.csv", {"sigma": 0.09}),
        *(("consonants", {"n_features": size}) for size in (8, 12, 16)),
        ("leuven_sport_long.csv", {"sigma": 0.1}),
    ]:
        data, scores, times = load(name), [], []
        options = options | {"structure_cost": False}
        for model in {"model": "mixed"}, {"rho": 0}, {"rho": 1}:
            runs = [timed(search, data, **options, **model, random_seed=seed) for seed in range(5)]
            scores.append(
                [-100 * fit.vaf if "n_features" in options else fit.gcc for fit, _ in runs]
            )
            times.append(np.median([seconds for _, seconds in runs]))
        quality = f"{abs(max(scores[0])):.3f}", f"{abs(np.min(scores[1:])):.3f}"
        quality += (f"{(scores[0] <= np.min(scores[1:], axis=0) + 1e-6).sum()} of 5",)
        row(name, options, *quality, f"{times[0]:.1f}", *(f"{times[0] / t:.1f}" for t in times[1:]))


def features_of(members, kinds):
    """A distinctive feature is its complement: compare the sides that hold the first item."""
    kinds = kinds or [None] * members.shape[1]
    return [
        (bytes(feature == feature[0] if kind == "distinctive" else feature), kind)
        for feature, kind in zip(members.T, kinds, strict=True)
    ]


def recovers(fit, settings, members, parameters):
    """Exactly the features and kinds, with each weight within 0.05, and ρ and λ within 0.1."""
    found = dict(zip(features_of(fit.features.to_numpy(), fit.kinds), fit.weights, strict=True))
    truth = features_of(members, settings.get("kinds"))
    if set(found) != set(truth):
        return False
    errors = np.append([found[feature] for feature in truth], fit.constant) - parameters
    gaps = [getattr(fit, shape) - settings[shape] for shape in {"rho", "asymmetry"} & {*settings}]
    return abs(errors).max() < 0.05 and all(abs(gap) < 0.1 + 1e-9 for gap in gaps)


def confusion():
    """10 data sets from each model: 12 items, 4 features, noise 0.03 on each ordered pair"""
    header("drawn from", "recovered", *(f"{model} wins" for model in MODELS))
    for truth in MODELS:
        n_recovered, wins = 0, Counter()
        for seed in range(10):
            settings, members, parameters, data = planted_model(seed, truth, ordered=True)
            options = {"sigma": 0.03, "structure_cost": True}
            fits = {name: search(data.ordered(), model=name, **options) for name in MODELS}
            n_recovered += recovers(fits[truth], settings, members, parameters)
            wins[bc.compare(fits)["log_evidence"].idxmax()] += 1
        row(truth, f"{n_recovered} of 10", *(wins[model] for model in MODELS))


def asymmetry():
    """the log Bayes factor for asymmetry, given searched features"""
    header("data", "features", "ρ", "λ", "ln Bayes factor", "s")
    planted = {"sigma": 0.03, "structure_cost": True}
    cases = [
        (f"symmetric, seed {seed}", planted_model(seed, "contrast", ordered=True)[-1], planted)
        for seed in range(10)
    ]
    if has_shared_data():
        morse = bc.read(SHARED / "morse_asymmetric_dissimilarity.csv", dissimilarity=True)
        cases.append(("Morse code, default options", morse, {}))
    for name, data, options in cases:
        fit, seconds = timed(search, data, model="asymmetric", **options)
        factor = bc.evidence(fit).asymmetry_log_bayes_factor
        row(
            name, fit.n_features, fit.rho, f"{fit.asymmetry:.2f}", f"{factor:.1f}", f"{seconds:.0f}"
        )


PARTS = [mixed, confusion, asymmetry]
