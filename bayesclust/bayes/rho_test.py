"""A free ρ against fixed ones, by quadrature and by the Savage-Dickey ratio.

The fixed model is nested in the free one, so the Bayes factor for freedom is ρ's prior density
over its posterior density at the fixed value. Given the other parameters the likelihood is Gaussian
in ρ, so that density is an average of known curves over the draws. Unlike a kernel estimate, this
has no bias at 0 and 1.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc, logsumexp

from bayesclust.bayes.exact import exact_evidence
from bayesclust.bayes.priors import Priors, as_priors
from bayesclust.errors import InputError, notify
from bayesclust.models import contrast
from bayesclust.models.fit import Fit, check_fit
from bayesclust.models.notices import rho_notices

N_CELLS = 400
MIN_USEFUL_DRAWS = 30


def bayes_factor(
    fit: Fit,
    *,
    rho: float | Sequence[float] = (0, 1),
    priors: Priors | None = None,
    posterior: Any = None,
) -> pd.DataFrame:
    """Weigh a free ρ against fixed values, for the fit's features.

    Parameters
    ----------
    fit : Fit
        Its own ρ, fixed or free, plays no part.
    rho : float or sequence of float, default (0, 1)
        The fixed values. Choose them before seeing the data, or the factor flatters them.
    priors : Priors, optional
    posterior : ArviZ data, optional
        The result of ``sample(fit.refit(rho="free"), priors=priors)``, for an independent check.

    Returns
    -------
    DataFrame
        A row per fixed ρ: `log_bayes_factor`, positive where the data favour a free ρ, and its
        `error`. With a posterior, also `savage_dickey` and `savage_dickey_error`, which are NaN
        where too few draws bear on that ρ.
    """
    check_fit(fit)
    priors, values = as_priors(priors), contrast.check_rhos(rho)
    free = fit._at_rho("free")
    top = exact_evidence(free, priors)
    # Not `refit`: features that are degenerate at some ρ have no GCC there, but do have evidence.
    fixed = [exact_evidence(replace(fit, rho=value, rho_free=False), priors) for value in values]
    table = pd.DataFrame(
        [(top.log_evidence - other.log_evidence, top.error + other.error) for other in fixed],
        index=pd.Index(values, name="rho"),
        columns=["log_bayes_factor", "error"],
    )
    if posterior is not None:
        table[["savage_dickey", "savage_dickey_error"]] = _savage_dickey(
            free, priors, posterior, values
        )
    notify(*rho_notices(free))
    return table


def _savage_dickey(fit: Fit, priors: Priors, posterior: Any, values: Sequence[float]) -> np.ndarray:
    from bayesclust.bayes.stacks import az

    weights, draws = fit._weight_draws(posterior).to_numpy(), posterior.posterior
    if "rho" not in draws:
        raise InputError('The posterior has no ρ. Sample fit.refit(rho="free").')
    if draws.attrs.get("priors", str(priors)) != str(priors):
        raise InputError(f"The posterior was sampled under other priors: {draws.attrs['priors']}.")
    constants, regression = draws["constant"].to_numpy(), fit._regression
    parameters = np.column_stack(
        [weights.reshape(constants.size, fit.n_features), constants.ravel()]
    )
    sigma = draws["sigma"].to_numpy().ravel() if "sigma" in draws else np.array([fit.sigma])
    sigma = sigma[:, None] / fit.data.scale.width

    # Given a draw, the log likelihood is pull · ρ − precision · ρ²/2, up to a constant.
    slopes = parameters @ regression.slope.T / sigma
    residuals = (regression.target - parameters @ regression.design(0).T) / sigma
    pull, precision = ((slopes * other).sum(axis=1, keepdims=True) for other in (residuals, slopes))
    precision = np.maximum(precision, 1e-12)

    def log_likelihood(rho: Any) -> np.ndarray:
        return pull * rho - precision * rho**2 / 2

    peak, reach = np.clip(pull / precision, 0, 1), 7 / np.sqrt(precision)
    low, high = np.maximum(peak - reach, 0), np.minimum(peak + reach, 1)
    edges = low + (high - low) * np.linspace(0, 1, N_CELLS + 1)
    masses = np.diff(betainc(*priors.rho, np.minimum(edges, 1)))
    log_average = logsumexp(log_likelihood((edges[:, 1:] + edges[:, :-1]) / 2), b=masses, axis=1)

    estimates = np.full((len(values), 2), np.nan)
    for row, value in zip(estimates, values, strict=True):
        log_ratios = log_likelihood(value)[:, 0] - log_average
        ratios = np.exp(log_ratios - log_ratios.max()).reshape(constants.shape)
        if ratios.sum() ** 2 / (ratios**2).sum() >= MIN_USEFUL_DRAWS:
            error = az.mcse(ratios, method="mean").item() if np.ptp(ratios) > 0 else 0
            row[:] = -log_ratios.max() - np.log(ratios.mean()), error / ratios.mean()
        else:
            notify(f"Too few draws bear on ρ = {value:g} for a Savage-Dickey check of it.")
    return estimates
