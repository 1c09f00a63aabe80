"""A free ρ against fixed ones, for given features: by quadrature, and by Savage-Dickey."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.bayes.exact import exact_evidence
from bayesclust.bayes.priors import Priors, as_priors, check_sampled_under
from bayesclust.bayes.savage_dickey import SavageDickey
from bayesclust.errors import InputError, notify
from bayesclust.models import contrast
from bayesclust.models.fit import Fit, check_fit
from bayesclust.models.notices import rho_notices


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
    weights, draws = fit._weight_draws(posterior).to_numpy(), posterior.posterior
    if "rho" not in draws:
        raise InputError('The posterior has no ρ. Sample fit.refit(rho="free").')
    check_sampled_under(posterior, priors)
    if "sigma" not in draws and draws.attrs.get("sigma", fit.sigma) != fit.sigma:
        raise InputError(f"The posterior was sampled at another σ: {draws.attrs['sigma']:g}.")
    rho, regression = draws["rho"].to_numpy(), fit._regression
    weights, at_zero = weights.reshape(rho.size, fit.n_features), regression.design(0)
    sigma = draws["sigma"].to_numpy().reshape(-1, 1, 1) if "sigma" in draws else fit.sigma
    residuals = regression.target - weights @ at_zero[:, :-1].T
    parts = np.broadcast_arrays(residuals, weights @ regression.slope[:, :-1].T, at_zero[:, -1])
    columns = np.stack(parts, axis=1) * fit.data.scale.width / sigma
    estimator = SavageDickey(rho, columns @ columns.mT, priors)
    estimates = np.array([estimator.log_bayes_factor(value) for value in values])
    for value in np.compress(np.isnan(estimates[:, 0]), values):
        notify(f"Too few draws bear on ρ = {value:g} for a Savage-Dickey check. Raise draws.")
    return estimates
