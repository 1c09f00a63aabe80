"""A free ρ or λ against fixed values, for given features: by the evidence, and by Savage-Dickey."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.analysis.draws import check_posterior, check_sampled_under
from bayesclust.analysis.fit import Fit, check_fit, checked
from bayesclust.analysis.fit_notices import shape_notices
from bayesclust.errors import InputError, Notice, notify
from bayesclust.model.priors.settings import Priors, as_priors
from bayesclust.model.rules.base import SYMBOLS
from bayesclust.posterior.evidence.integration import integrate_out
from bayesclust.posterior.problem import Problem
from bayesclust.posterior.sampling.predictive import each_draw
from bayesclust.posterior.sampling.savage_dickey import SavageDickey, inner_products


def bayes_factor(
    fit: Fit,
    *,
    rho: float | Sequence[float] | None = None,
    asymmetry: float | Sequence[float] | None = None,
    priors: Priors | None = None,
    posterior: Any = None,
) -> pd.DataFrame:
    """Weigh a free ρ, or a free λ, against fixed values, for the fit's features.

    Parameters
    ----------
    fit : Fit
        Its own value of what is tested, fixed or free, plays no part.
    rho : float or sequence of float, default (0, 1)
        The fixed values. Choose them before seeing the data, or the factor flatters them. The
        ratio model has no default, since it is constant at 0 and 1.
    asymmetry : float or sequence of float, optional
        Test these values of λ in place of ρ. With 0.5, this is the Bayes factor for asymmetry.
    priors : Priors, optional
    posterior : ArviZ data, optional
        The result of ``sample(fit.refit(rho="free"), priors=priors)``, or the same for λ, for an
        independent check. Not for the ratio model.

    Returns
    -------
    DataFrame
        A row per fixed value: `log_bayes_factor`, positive where the data favour a free one, and
        its `error`. With a posterior, also `savage_dickey` and `savage_dickey_error`, which are NaN
        where too few draws bear on that value.
    """
    check_fit(fit)
    if rho is not None and asymmetry is not None:
        raise InputError("Test either rho or asymmetry, not both at once.")
    shape, values = ("rho", rho) if asymmetry is None else ("asymmetry", asymmetry)
    priors = as_priors(priors)
    if values is None and fit.solution.rule.limits != (0, 1):
        raise InputError(
            f"The {fit.model} model is constant at ρ = 0 and 1, so name the values to test, "
            "such as rho=0.5."
        )
    tested = fit.solution.rule.check_all(shape, (0, 1) if values is None else values)
    free, problem = checked(fit, **{shape: "free"}), Problem.of(fit, priors)
    top = integrate_out(Problem.of(free, priors))
    fixed = [integrate_out(problem.with_shapes(**{shape: value})) for value in tested]
    table = pd.DataFrame(
        [(top.log_evidence - other.log_evidence, top.error + other.error) for other in fixed],
        index=pd.Index(tested, name=shape),
        columns=["log_bayes_factor", "error"],
    )
    if posterior is not None:
        estimator = _savage_dickey(free, shape, priors, posterior)
        table[["savage_dickey", "savage_dickey_error"]] = [*map(estimator.log_bayes_factor, tested)]
        for value in table.index[table["savage_dickey"].isna()]:
            text = f"Too few draws bear on {SYMBOLS[shape]} = {value:g} for a Savage-Dickey check."
            notify(Notice("few-draws", f"{text} Raise draws."))
    notify(*shape_notices(free))
    return table


def _savage_dickey(fit: Fit, shape: str, priors: Priors, posterior: Any) -> SavageDickey:
    fit.solution.model.check_conjugate("Savage-Dickey check")
    check_posterior(fit, posterior)
    check_sampled_under(posterior, priors)
    draws, (basis, target, _), products = posterior.posterior, fit.solution.regression, []
    if shape not in draws:
        raise InputError(
            f'The posterior has no {SYMBOLS[shape]}. Sample fit.refit({shape}="free").'
        )
    if tuple(name for name in fit.solution.rule.shapes if name in draws) != fit.solution.rule.free:
        raise InputError("The posterior and the fit must have the same one of ρ and λ fixed.")
    if "sigma" not in draws and draws.attrs.get("sigma", fit.sigma) != fit.sigma:
        raise InputError(f"The posterior was sampled at another σ: {draws.attrs['sigma']:g}.")
    for rule, parameters, sigma in each_draw(fit, draws):
        weights = np.append(parameters[:-1], 0)
        low, high = (rule.at(**{shape: end}).predict(basis, weights) for end in (0, 1))
        products.append(inner_products(target, low, high, basis.ones, sigma**-2))
    return SavageDickey(draws[shape].to_numpy(), np.array(products), priors, shape)
