"""Whether the posterior and the evidence are right, over many problems."""

import re
import warnings

import numpy as np
from scipy import stats

import bayesclust as bc
import oracles
import reference
from bayesclust.display.fits import fit_blocks
from bayesclust.display.text import as_text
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


def _sorted_study(rng, n_participants):
    """Each person has three piles, and merges the first two with a chance of 0.3."""
    piles = np.tile(np.repeat([1, 2, 3], 3), (n_participants, 1))
    piles[rng.random(n_participants) < 0.3, 3:6] = 1
    return bc.Similarity((piles[:, :, None] == piles[:, None]) * 1.0)


def resampled():
    """how often 95% intervals over resampled participants hold the population's value"""
    weights, everyone = np.array([0.3, 0.2, 0.15, 0.05]), np.arange(9)
    header("study", "people", "weights covered", "ρ covered", "with a notice", "covered without")
    for kind in "every pair", "half the pairs", "ρ free", "sortings":
        for n_participants in 2, 3, 5, 10, 30:
            rng, hits, rho_hits, noticed = np.random.default_rng(n_participants), [], [], []
            for _ in range(200):
                if kind == "sortings":
                    members = np.column_stack(
                        [everyone // 3 == at for at in range(3)] + [everyone < 6]
                    )
                    data, truth, rho = _sorted_study(rng, n_participants), [0.7, 0.7, 1, 0.3], 1
                else:
                    members, truth = random_features(rng, 12, 4), weights
                    rated, rho = (0.5 if "half" in kind else 1), ("free" if "ρ" in kind else 0.5)
                    data = study(rng, members, weights, n_participants, rated=rated)
                fit = bc.evaluate(data, members, rho=rho, sigma=0.05)
                idata = bc.sample(
                    fit,
                    draws=20,
                    tune=20,
                    chains=1,
                    resamples=200,
                    random_seed=rng,
                    progressbar=False,
                )
                table = fit.summary(idata)
                low, high = table["bootstrap_lower"] - 1e-9, table["bootstrap_upper"] + 1e-9
                hits.append((low <= truth) & (high >= truth))
                noticed.append("trusted" in idata.posterior.attrs["notices"])
                if "rho" in idata.bootstrap:
                    shown = re.search(
                        r"resampled (\S+) to (\S+)\)", as_text(fit_blocks(fit, idata))
                    )
                    rho_hits.append(float(shown[1]) <= 0.5 <= float(shown[2]))
            shares = hits, rho_hits, noticed, np.array(hits)[~np.array(noticed)]
            row(kind, n_participants, *(f"{np.mean(x):.0%}" if len(x) else "" for x in shares))


PARTS = [ranks, evidence, resampled]
