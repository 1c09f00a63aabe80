"""Whether the posterior and the evidence are right, over many problems."""

import warnings
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

import bayesclust as bc
import oracles
import reference
from bayesclust.analysis.bootstrap import bootstrap_notices, resample
from bayesclust.analysis.summary import summarise_resamples
from conftest import TABLE_1
from harness import header, row
from problems import random_features, study, varied_problem

N_SIMULATIONS, THINNING, N_BINS = 400, 4, 10


def ranks():
    """simulation-based calibration: 10 items, 3 features, σ 0.1, ρ free, default priors"""
    rng, all_ranks, divergences = np.random.default_rng(0), [], 0
    for _ in range(N_SIMULATIONS):
        members = random_features(rng, 10, 3)
        truth = np.append(np.abs(rng.normal(0, [0.5, 0.5, 0.5, 1])), rng.random())
        data = bc.simulate(
            members, truth[:3], constant=truth[3], rho=truth[4], sigma=0.1, random_seed=rng
        )
        fit = bc.evaluate(data, members, rho="free", sigma=0.1)
        idata = bc.sample(fit, chains=1, draws=99 * THINNING, random_seed=rng, progressbar=False)
        divergences += int(idata.sample_stats["diverging"].sum())
        draws = np.column_stack(
            [idata.posterior[name][0] for name in ("weight", "constant", "rho")]
        )
        points, y = np.vstack([truth, draws[::THINNING]]), data.values[np.triu_indices(10, 1)]
        fitted = np.array([reference.design(members, point[4]) @ point[:4] for point in points])
        points = np.column_stack([points, stats.norm.logpdf(y, fitted, 0.1).sum(axis=1)])
        all_ranks.append((points[1:] < points[0]).sum(axis=0))
    header("quantity", "ranks in each tenth", "χ² p-value")
    names = "weight 1", "weight 2", "weight 3", "constant", "ρ", "log likelihood"
    for name, column in zip(names, np.transpose(all_ranks), strict=True):
        counts = np.bincount(column * N_BINS // 100, minlength=N_BINS)
        row(name, " ".join(map(str, counts)), f"{stats.chisquare(counts).pvalue:.2f}")
    print(f"\n{N_SIMULATIONS} prior draws; {divergences} divergences in all.")


def evidence():
    """the exact evidence against importance sampling on the PyMC model's own density"""
    warnings.filterwarnings("ignore", "PyTensor could not link to a BLAS")
    header("m", "at zero", "ρ", "σ", "exact", "error", "sampled", "its error", "gap in errors")
    for seed in range(20):
        fit, priors = varied_problem(seed)
        idata = bc.sample(
            fit, priors=priors, chains=2, resamples=0, random_seed=0, progressbar=False
        )
        model, result = bc.build_model(fit, priors=priors), bc.evidence(fit, priors=priors)
        # A seed each, or the problems' errors would be correlated.
        sampled, error = oracles.importance_sampling(model, idata, 500_000, "FAST_COMPILE", seed)
        kinds = "free" if fit.rho_free else fit.rho, "inferred" if priors.sigma_scale else fit.sigma
        gap = (result.log_evidence - sampled) / np.hypot(error, result.error)
        figures = (
            f"{result.log_evidence:.3f}",
            f"{result.error:.0e}",
            f"{sampled:.3f}",
            f"{error:.3f}",
        )
        row(fit.n_features, (fit.weights == 0).sum(), *kinds, *figures, f"{gap:+.1f}")


def _rated(rng, n_participants, rho=0.5, rated=1.0):
    members, weights = random_features(rng, 12, 4), [0.3, 0.2, 0.15, 0.05]
    data = study(rng, members, weights, n_participants, rated=rated)
    return bc.evaluate(data, members, rho=rho, sigma=0.05), weights


def _sorted(rng, n_participants):
    """The 85 people who sorted kinship terms stand for the population."""
    everyone = bc.datasets.kinship()
    piles = everyone.responses.piles[rng.integers(85, size=n_participants)]
    data = bc.Similarity((piles[:, :, None] == piles[:, None]) * 1.0, everyone.labels)
    features = [members.split() for members, _ in TABLE_1.values()]
    fit, truth = (bc.evaluate(own, features, rho=0.4, sigma=0.09) for own in (data, everyone))
    return fit, truth.weights


STUDIES = {
    "every pair": _rated,
    "half the pairs": partial(_rated, rated=0.5),
    "ρ free": partial(_rated, rho="free"),
    "kinship sortings": _sorted,
}


def resampled():
    """how often 95% intervals over resampled participants hold the population's value"""
    header("study", "people", "weights covered", "ρ covered", "with a notice", "covered without")
    for (kind, draw), n_participants in product(STUDIES.items(), (2, 3, 5, 10, 30)):
        rng, hits, rho_hits, noticed = np.random.default_rng(n_participants), [], [], []
        for _ in range(200):
            fit, truth = draw(rng, n_participants)
            refits = resample(fit, 200, int(rng.integers(2**31)), progressbar=False)
            table = summarise_resamples(fit.data, fit.weights, refits["weight"], 0.95)
            hits.append((table["lower"] <= truth) & (table["upper"] >= truth))
            with np.errstate(all="ignore"):  # the refits stand in for a posterior
                noticed.append("trusted" in " ".join(bootstrap_notices(fit, refits, refits)))
            if "rho" in refits:
                own = summarise_resamples(fit.data, pd.Series([fit.rho]), refits["rho"], 0.95)
                rho_hits.append(own["lower"].item() <= 0.5 <= own["upper"].item())
        shares = hits, rho_hits, noticed, np.array(hits)[~np.array(noticed)]
        row(kind, n_participants, *(f"{np.mean(x):.0%}" if len(x) else "" for x in shares))


PARTS = [ranks, evidence, resampled]
