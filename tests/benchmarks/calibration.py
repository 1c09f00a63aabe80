"""Whether the posterior and the evidence are right, over many problems."""

import warnings
from dataclasses import replace

import numpy as np
from scipy import stats

import bayesclust as bc
import oracles
import reference
from bayesclust.analysis.fit import model_of
from bayesclust.posterior.nuts import SamplerOptions, run_nuts
from harness import SHARED, has_shared_data, header, row
from problems import random_features, stack_of, varied_problem

N_SIMULATIONS, THINNING, N_BINS = 400, 4, 10
UNKNOWNS = ["weight 1", "weight 2", "weight 3", "constant", "ρ"]


def _from_the_prior(rng):
    return np.append(np.abs(rng.normal(0, [0.5, 0.5, 0.5, 1])), rng.random())


def ranks():
    """simulation-based calibration: 10 items, 3 features, σ 0.1, ρ free, default priors"""
    rng, all_ranks, divergences = np.random.default_rng(0), [], 0
    for _ in range(N_SIMULATIONS):
        members = random_features(rng, 10, 3)
        truth = _from_the_prior(rng)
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
    _print_ranks([*UNKNOWNS, "log likelihood"], all_ranks, divergences)


def _print_ranks(names, all_ranks, divergences):
    header("quantity", "ranks in each tenth", "χ² p-value")
    for name, column in zip(names, np.transpose(all_ranks), strict=True):
        counts = np.bincount(column * N_BINS // 100, minlength=N_BINS)
        row(name, " ".join(map(str, counts)), f"{stats.chisquare(counts).pvalue:.2f}")
    print(f"\n{N_SIMULATIONS} prior draws; {divergences} divergences in all.")


def _people_with_misfit(rng, members, truth, n_people):
    """Their weights are correlated, and everyone shares a misfit in each pair."""
    design = reference.design(members, truth[4])
    root = rng.normal(0, 0.06, (4, 4))
    own = truth[:4] + rng.standard_normal((n_people, 4)) @ root
    misfit = rng.normal(0, 0.03, len(design))
    stack = np.full((n_people, len(members), len(members)), np.nan)
    noise = rng.normal(0, 0.1, (n_people, len(design)))
    stack[:, *np.triu_indices(len(members), 1)] = own @ design.T + misfit + noise
    return bc.Similarity(stack, scale="identity")


def ranks_with_people():
    """the same for the default model, with its people's effect and σ as a pilot study gave them"""
    rng = np.random.default_rng(0)
    options = SamplerOptions(draws=99 * THINNING, chains=1)
    all_ranks = []
    divergences = 0
    for seed in range(N_SIMULATIONS):
        members = random_features(rng, 10, 3)
        pilot = _people_with_misfit(rng, members, _from_the_prior(rng), 15)
        model = model_of(bc.evaluate(pilot, members, rho="free"))
        truth = _from_the_prior(rng)
        z = rng.standard_normal(model.people.size)
        means = reference.design(members, truth[4]) @ (truth[:4] + model.people.moves @ z)
        means += model.people.offsets(model.solution.pair_basis) @ z
        data = bc.Similarity(rng.normal(means, model.best_sigma), scale="identity")
        fitted = model.fitted.on(data.pairs).with_best_shapes()
        chains = run_nuts(replace(model, data=data, fitted=fitted), options, seed, False)
        divergences += int(chains.statistics["diverging"].sum())
        all_ranks.append((chains.unknowns[0, ::THINNING] < truth).sum(axis=0))
    _print_ranks(UNKNOWNS, all_ranks, divergences)


def simulated_people():
    """how often default intervals hold the truth, for 15 people who differ and share a misfit"""
    rng = np.random.default_rng(0)
    places = []
    for _ in range(N_SIMULATIONS):
        members = random_features(rng, 10, 3)
        truth = _from_the_prior(rng)
        fit = bc.evaluate(_people_with_misfit(rng, members, truth, 15), members, rho="free")
        idata = bc.sample(fit, chains=1, draws=99 * THINNING, random_seed=rng, progressbar=False)
        draws = [idata.posterior[name][0] for name in ("weight", "constant", "rho")]
        places.append((np.column_stack(draws) < truth).mean(axis=0))
    header("interval", *UNKNOWNS)
    for probability in 0.5, 0.8, 0.95:
        is_inside = np.abs(np.array(places) - 0.5) <= probability / 2
        row(f"{probability:.0%}", *(f"{share:.0%}" for share in is_inside.mean(axis=0)))


def evidence():
    """the exact evidence against importance sampling on the PyMC model's own density"""
    warnings.filterwarnings("ignore", "PyTensor could not link to a BLAS")
    header("m", "at zero", "ρ", "σ", "exact", "error", "sampled", "its error", "gap in errors")
    for seed in range(20):
        fit, priors = varied_problem(seed)
        idata = bc.sample(fit, priors=priors, chains=2, random_seed=0, progressbar=False)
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


REAL_STUDIES = "kinship_sortings", "spices_sortings", "emotions18_long", "motion32_long"


def _t_widths(stack, members, rho):
    """Of the 95% t interval over these people's own least-squares weights."""
    design = reference.design(members, rho)
    own = []
    for ratings in stack[:, *np.triu_indices(len(members), 1)]:
        is_rated = ~np.isnan(ratings)
        own.append(np.linalg.lstsq(design[is_rated], ratings[is_rated])[0][:-1])
    return 2 * stats.t.ppf(0.975, len(own) - 1) * stats.sem(own)


def real_people(n_samples=40):
    """how often the default 95% interval from some of a study's people holds everyone's weight"""
    if not has_shared_data():
        return
    header("study", "features", "8 people", "15", "40", "width at 15 ÷ that of the t interval")
    for name in REAL_STUDIES:
        data = bc.read(SHARED / f"{name}.csv")
        whole = bc.search(data, progressbar=False)
        members = whole.features.to_numpy()
        stack = stack_of(data)
        rng = np.random.default_rng(0)
        shares = []
        ratios = []
        for n_people in 8, 15, 40:
            hits = []
            for _ in range(n_samples):
                drawn = stack[rng.integers(len(stack), size=n_people)]
                fit = bc.evaluate(bc.Similarity(drawn, scale=(0, 1)), members, rho=whole.rho)
                table = fit.summary(bc.sample(fit, chains=1, random_seed=rng, progressbar=False))
                hits += list(whole.weights.between(table["lower"], table["upper"]))
                if n_people == 15:
                    widths = table["upper"] - table["lower"]
                    ratios += list(widths / _t_widths(drawn, members, whole.rho))
            shares.append(f"{np.mean(hits):.0%}")
        row(name, whole.n_features, *shares, f"{np.median(ratios):.2f}")


PARTS = [ranks, ranks_with_people, evidence, simulated_people, real_people]
