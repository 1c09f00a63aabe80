"""The sampler over structures, and cross-validation."""

import functools

import numpy as np

import bayesclust as bc
from harness import has_shared_data, header, plain_seconds, row, timed
from problems import planted
from search import load, plain_runs

sample = functools.partial(bc.sample_structures, progressbar=False)
search = functools.partial(bc.search, structure_cost=False, progressbar=False)


def report(name, data, plain, seeds=(0,), **options):
    runs = [timed(sample, data, **options, random_seed=seed) for seed in seeds]
    seconds = np.median([seconds for _, seconds in runs])
    row(
        name,
        data.n_items,
        options,
        f"{np.mean([run.idata.posterior['n_features'] for run, _ in runs]):.1f}",
        f"{max(run.diagnostics['r_hat'].max() for run, _ in runs):.3f}",
        f"{min(run.diagnostics['ess_bulk'].min() for run, _ in runs):.0f}",
        f"{sum(run.converged for run, _ in runs)} of {len(runs)}",
        f"{seconds:.1f}",
        f"{seconds / plain:.0f}",
    )


def mixing():
    """four chains with ρ free; the worst R-hat and ESS over the seeds"""
    if not has_shared_data():
        return
    plain = np.median(plain_runs()[1])
    kinship = load("kinship_mean.csv")
    sample(kinship, sigma=1, draws=8)  # loads the kernels and ArviZ
    header("data", "items", "options", "mean m", "R-hat", "ESS", "converged", "s", "plain runs")
    report("kinship_mean.csv", kinship, plain, range(3), sigma=0.09)
    report("kinship_mean.csv", kinship, plain, range(2), sigma=0.045)
    for name, sigma in [
        ("consonants", 0.03),
        ("leuven_mammal_long.csv", "sem"),
        ("leuven_sport_long.csv", "auto"),
        ("things48_dissimilarity.csv", 0.15),
        ("rocks30_long.csv", 0.6),
    ]:
        report(name, load(name), plain, sigma=sigma)
    report("6 planted features", planted(0, 60, 6)[1], plain, sigma=0.05)


def mammals():
    """the verdict from three seeds: ln Bayes factors for a free ρ, and plain runs by then"""
    if not has_shared_data():
        return
    data = load("leuven_mammal_long.csv")
    sample(data, sigma=1, draws=8)
    header("seed", "ρ = 1", "ρ = 0", "mixed", "standing", "posterior", "ρ = 0 and 1", "verdict")
    for seed in range(3):
        posterior, sampling = timed(sample, data, random_seed=seed)
        bridging = timed(posterior.bayes_factor, progressbar=False)[1]
        verdict, rest = timed(posterior.verdict, progressbar=False)
        factors = (
            f"{x:.2f} ± {error:.2f}" for _, x, error, _ in verdict.bayes_factors.itertuples()
        )
        runs = np.cumsum([sampling, bridging, rest]) / plain_seconds()
        row(seed, *factors, verdict.standing, *runs.round())


def verdicts():
    """20 data sets at each ρ, of 12 items and 3 planted features, at the true σ of 0.05"""
    header("true ρ", "right", "undecided", "wrong", "not converged", "truth ruled out")
    for rho, truth in (0, "distinctive"), (0.5, "between"), (1, "common"):
        found = [
            sample(planted(seed, 12, 3, rho)[1], sigma=0.05, random_seed=seed).verdict(
                progressbar=False
            )
            for seed in range(20)
        ]
        decisions = [verdict.decision for verdict in found]
        right, undecided, none = map(decisions.count, (truth, "undecided", None))
        ruled_out = sum(truth not in verdict.standing for verdict in found if verdict.decision)
        row(rho, right, undecided, 20 - right - undecided - none, none, ruled_out)


def countries():
    """as Navarro and Griffiths (2008) fitted them: σ 0.1, ρ 1"""
    if has_shared_data():
        data = load("countries_lower_triangle.txt")
        posterior = sample(data, sigma=0.1, rho=1, random_seed=0)
        residuals = data.values - posterior.predict().to_numpy()
        print(posterior, f"VAF {1 - np.nanvar(residuals) / np.nanvar(data.values):.1%}", sep="\n")


def from_the_prior(rng, n_items=12, most_features=6):
    sizes = rng.integers(2, n_items, rng.integers(most_features + 1))
    members = rng.random((n_items, len(sizes))).argsort(axis=0) < sizes
    rho = rng.random()
    weights = np.abs(rng.normal(0, 0.5, len(sizes)))
    constant = abs(rng.normal())
    return rho, bc.simulate(
        members, weights, rho=rho, sigma=0.1, constant=constant, random_seed=rng
    )


def coverage():
    """ρ's 90% intervals over 50 data sets from the prior: 12 items, up to 6 features, σ 0.1"""
    rng = np.random.default_rng(0)
    results = {}
    n_converged = 0
    for seed in range(50):
        rho, data = from_the_prior(rng)
        options = {"sigma": 0.1, "max_features": 6, "random_seed": seed}
        averaged = sample(data, **options)
        n_converged += averaged.converged
        fits = {
            "searched over the grid": search(data, **options),
            "searched at ρ = 0 or 1, whichever is farther": search(
                data, rho=int(rho < 0.5), **options
            ),
        }
        posteriors = {"averaged over structures": averaged.idata} | {
            name: bc.sample(fit.refit(rho="free"), random_seed=seed, progressbar=False)
            for name, fit in fits.items()
        }
        for name, idata in posteriors.items():
            low, high = np.quantile(idata.posterior["rho"], [0.05, 0.95])
            results.setdefault(name, []).append((low <= rho <= high, high - low))
    header("features", "covered", "median width")
    for name, intervals in results.items():
        covered, widths = np.transpose(intervals)
        row(name, f"{covered.sum():.0f} of 50", f"{np.median(widths):.2f}")
    print(f"\nThe prior's interval is 0.90 wide. The sampler converged on {n_converged} of 50.")


def validation():
    """cross-validation's pick, on a fresh replicate: 20 items, 4 planted features, σ 0.05"""
    header("data set", "σ picked", "best σ", "error over the best's")
    for seed in range(10):
        members = planted(seed, 20, 4)[0]
        rng = np.random.default_rng([seed, 1])
        weights = rng.uniform(0.15, 0.35, 4)
        data, fresh = (bc.simulate(members, weights, rho=0.5, random_seed=rng) for _ in range(2))
        sigmas = [0.0125, 0.025, 0.05, 0.1, 0.2]
        picked = bc.cross_validate(
            data, sigma=sigmas, rho=0.5, structure_cost=False, progressbar=False
        )["sigma"][0]
        errors = {
            sigma: np.nanmean((search(data, sigma=sigma, rho=0.5).predict() - fresh.values) ** 2)
            for sigma in sigmas
        }
        best = min(errors, key=errors.get)
        row(seed, picked, best, f"{np.sqrt(errors[picked] / errors[best]) - 1:+.1%}")


PARTS = [mixing, mammals, verdicts, countries, coverage, validation]
