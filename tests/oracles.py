"""The posterior and the evidence by routes that share nothing with the package."""

import functools
import itertools

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import logsumexp, softmax

import reference


def problem(fit, rho):
    members = fit.features.to_numpy()
    x, y = reference.weighted_problem(fit.data.values, members, rho, fit.data.counts)
    return x, y, np.array([0.5] * fit.n_features + [1.0])


def truncated_gaussian(fit, rho=None, size=400_000):
    """Draws of the weights and constant under default priors, by rejection, and the share kept."""
    x, y, scales = problem(fit, fit.rho if rho is None else rho)
    covariance = np.linalg.inv(x.T @ x / fit.unit_sigma**2 + np.diag(scales**-2))
    mean = covariance @ x.T @ y / fit.unit_sigma**2
    draws = np.random.default_rng(0).multivariate_normal(mean, covariance, size)
    kept = (draws > 0).all(axis=1)
    return draws[kept], kept.mean()


def log_evidence(fit, rho=None, size=400_000):
    """ln(2^p Z_normal P), from the N × N marginal covariance, and its standard error."""
    x, y, scales = problem(fit, fit.rho if rho is None else rho)
    covariance = (x * scales**2) @ x.T + fit.unit_sigma**2 * np.eye(len(y))
    counts = fit.data.counts[np.triu(fit.data.counts) > 0]
    log_normal = stats.multivariate_normal.logpdf(y, cov=covariance)
    log_normal += np.log(counts / counts.mean()).sum() / 2
    _, share = truncated_gaussian(fit, rho, size)
    return log_normal + len(scales) * np.log(2) + np.log(share), np.sqrt((1 / share - 1) / size)


def importance_sampling(model, idata, size=20_000, mode=None, seed=0):
    """ln Z and its standard error from a PyMC model's own density, with a t fitted to its draws.

    The t is on the parameters' own scales. On a log scale a weight near zero gives the
    posterior a long curved tail, which the t misses, and the standard error comes out too small.
    """
    import pytensor
    import pytensor.tensor as pt
    from pytensor.graph.replace import vectorize_graph

    columns, names = [], []
    for variable in model.free_RVs:
        draws = idata.posterior[variable.name].to_numpy()
        columns.append(draws.reshape(draws.shape[0] * draws.shape[1], -1))
        names += [variable.name] * columns[-1].shape[1]
    draws, is_rho = np.hstack(columns), np.array(names) == "rho"
    proposal = stats.multivariate_t(draws.mean(axis=0), np.atleast_2d(np.cov(draws.T)), df=4)
    points = proposal.rvs(size, random_state=seed).reshape(size, -1)
    points = points[((points > 0) & ~(is_rho & (points >= 1))).all(axis=1)]

    batch, batched, start = pt.matrix(), {}, 0
    for variable in model.free_RVs:
        width = names.count(variable.name)
        part = batch[:, start : start + width] if variable.ndim else batch[:, start]
        value = model.rvs_to_transforms[variable].forward(part, *variable.owner.inputs)
        batched[model.rvs_to_values[variable]], start = value, start + width
    graph = vectorize_graph(model.logp(jacobian=False), batched)
    log_density = pytensor.function([batch], graph, mode=mode)
    log_weights = log_density(points) - proposal.logpdf(points)
    weights = np.zeros(size)  # points outside the support count, as zeros
    weights[: len(points)] = np.exp(log_weights - log_weights.max())
    mean = weights.mean()
    return log_weights.max() + np.log(mean), weights.std() / mean / np.sqrt(size)


def _log_z(x, y, scales, sigma, normals):
    """The evidence less (N/2) ln 2π, and draws of the parameters."""
    marginal = (x * scales**2) @ x.T + sigma**2 * np.eye(len(y))
    log_z = -(y @ np.linalg.solve(marginal, y) + np.linalg.slogdet(marginal)[1]) / 2
    covariance = np.linalg.inv(x.T @ x / sigma**2 + np.diag(scales**-2))
    draws = normals[:, : len(scales)] @ np.linalg.cholesky(covariance).T
    draws += covariance @ x.T @ y / sigma**2
    if not len(kept := draws[(draws > 0).all(axis=1)]):
        return -np.inf, kept
    return log_z + len(scales) * np.log(2) + np.log(len(kept) / len(normals)), kept


@functools.cache
def _normals():
    return stats.norm.ppf(stats.qmc.Halton(6, rng=0).random(2000))


def log_evidence_of(data, members, sigma, **settings):
    """For up to five features, under any linear model and the default priors."""
    x, y = reference.linear_problem(data, members, **settings)
    return _log_z(x, y, np.array([0.5] * members.shape[1] + [1.0]), sigma, _normals())[0]


def structure_posterior(data, rhos, sigmas, log_masses, weight_scale=0.5, size=4000):
    """Enumerate every structure of at most two features, over a grid of ρ and σ with these masses.

    Returns a row per structure and grid point, with its probability and its mean predictions.
    """
    n_items, normals = data.n_items, stats.norm.ppf(stats.qmc.Halton(3, rng=0).random(size))
    single = [members[:, 0] for members in reference.all_structures(n_items, 1)]
    rows = []
    for m in range(3):
        for chosen in itertools.combinations_with_replacement(single, m):
            members = np.array(chosen, dtype=bool).reshape(m, n_items).T
            features = frozenset(frozenset(np.flatnonzero(feature)) for feature in chosen)
            # The structure cost counts m! orders of the features, but twins have only one.
            log_prior = -reference.structure_cost(members) - np.log(2) * (len(features) < m)
            scales = np.array([weight_scale] * m + [1.0])
            for rho, sigma, log_mass in zip(rhos, sigmas, log_masses, strict=True):
                x, y = reference.weighted_problem(data.values, members, rho, data.counts)
                log_z, kept = _log_z(x, y, scales, sigma, normals)
                if len(kept):
                    mean = reference.design(members, rho) @ kept.mean(axis=0)
                    rows.append((m, features, rho, sigma, log_z + log_prior + log_mass, mean))
    table = pd.DataFrame(rows, columns=["m", "features", "rho", "sigma", "log_joint", "mean"])
    return table.assign(probability=softmax(table["log_joint"]))


def log_evidence_over_structures(data, sigma, rhos, log_masses):
    """For at most two features. With `rhos="mixed"`, each is common or distinctive."""
    if isinstance(rhos, str):
        single = [members[:, 0] for members in reference.all_structures(data.n_items, 1)]
        terms, normals = [], stats.norm.ppf(stats.qmc.Halton(3, rng=0).random(4000))
        for m in range(3):
            for chosen in itertools.product(single, ["common", "distinctive"], repeat=m):
                members = np.array(chosen[::2], dtype=bool).reshape(m, data.n_items).T
                x, y = reference.linear_problem(data, members, model="mixed", kinds=chosen[1::2])
                log_z = _log_z(x, y, np.array([0.5] * m + [1.0]), sigma, normals)[0]
                orders = np.log(2) * (m == 2)  # which the structure cost counts, as this loop does
                terms.append(log_z - reference.structure_cost(members) - orders - m * np.log(2))
        return logsumexp(terms)
    return logsumexp(structure_posterior(data, rhos, [sigma] * len(rhos), log_masses)["log_joint"])
