"""A free ρ or λ against fixed values: by the evidence, and by Savage-Dickey."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayesclust.analysis.draws import check_posterior, check_sampled_under
from bayesclust.analysis.each_rho import (
    best_at,
    best_with_free_rho,
    completed_notice,
    n_added,
    searched_at,
)
from bayesclust.analysis.fit import Fit, checked, model_of
from bayesclust.analysis.fit_notices import shape_notices
from bayesclust.analysis.provenance import was_selected
from bayesclust.errors import InputError, Notice, check_jobs, notify
from bayesclust.model.priors.settings import Priors
from bayesclust.model.rules.base import SYMBOLS
from bayesclust.model.rules.options import check_shape_values
from bayesclust.model.solvers.least_squares import LeastSquares
from bayesclust.posterior.evidence.integration import integrate_out
from bayesclust.posterior.predictive import each_draw
from bayesclust.posterior.savage_dickey import SavageDickey, inner_products
from bayesclust.results import InferenceData

COLUMNS = ["log_bayes_factor", "error"]


def bayes_factor(
    fit: Fit,
    *,
    rho: float | Sequence[float] | None = None,
    asymmetry: float | Sequence[float] | None = None,
    priors: Priors | None = None,
    posterior: InferenceData | None = None,
    n_jobs: int | None = -1,
    progressbar: bool = True,
) -> pd.DataFrame:
    """Weigh a free ρ, or a free λ, against fixed values.

    Searched features favour the ρ at which they were found, so each ρ gets a search of its own,
    and pays its structure cost. Given features are held as they are, unless they leave clear
    structure unexplained and σ was not stated. The search then completes them at each ρ.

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
        independent check. It needs a linear model of everyone's mean ratings. The fit's features
        are then held as they are, as they also are for λ, so the result is conditional on them.
    n_jobs : int, default -1
        As for `search`.
    progressbar : bool, default True
        It shows for a search, and for a fit by participant or group, where each value takes as
        long as `sample`.

    Returns
    -------
    DataFrame
        A row per fixed value: `log_bayes_factor`, positive where the data favour a free one, and
        its `error`. With a posterior, also `savage_dickey` and `savage_dickey_error`, which are NaN
        where too few draws bear on that value.
    """
    model = model_of(fit, priors)
    n_jobs = check_jobs(n_jobs)
    if rho is not None and asymmetry is not None:
        raise InputError("Test either rho or asymmetry, not both at once.")
    shape = "rho" if asymmetry is None else "asymmetry"
    values = rho if asymmetry is None else asymmetry
    if values is None and model.rule.limits != (0, 1):
        raise InputError(
            f"The {fit.model} model is constant at ρ = 0 and 1, so name the values to test, "
            "such as rho=0.5."
        )
    tested = check_shape_values(model.rule, shape, (0, 1) if values is None else values)
    may_search = was_selected(fit) or not fit.is_plain
    if shape == "rho" and posterior is None and may_search:
        searched = searched_at(fit, tested, n_jobs, progressbar)
        if was_selected(fit) or n_added(searched):
            if not was_selected(fit):
                notify(completed_notice(searched))
            return _across_structures(searched, tested, model.priors, n_jobs, progressbar)

    free = checked(fit, **{shape: "free"})
    check = None if posterior is None else _savage_dickey(free, shape, model.priors, posterior)

    whole = integrate_out(model_of(free, priors), progressbar)
    rows = []
    for value in tested:
        fixed = integrate_out(model.with_shapes(**{shape: value}), progressbar)
        rows.append((whole.log_evidence - fixed.log_evidence, whole.error + fixed.error))
    table = pd.DataFrame(rows, pd.Index(tested, name=shape), COLUMNS)
    if check is not None:
        table[["savage_dickey", "savage_dickey_error"]] = list(map(check.log_bayes_factor, tested))
        for value in table.index[table["savage_dickey"].isna()]:
            text = f"Too few draws bear on {SYMBOLS[shape]} = {value:g} for a Savage-Dickey check."
            notify(Notice("few-draws", f"{text} Raise draws."))
    notify(*shape_notices(free))
    return table


def _across_structures(
    searched: Fit, tested: Sequence[float], priors: Priors, n_jobs: int | None, progressbar: bool
) -> pd.DataFrame:
    """Each side's likeliest structure stands for the sum over all of them."""
    free, whole = best_with_free_rho(searched, priors, progressbar)
    rows = []
    for value in tested:
        best = best_at(searched, value, n_jobs, progressbar)
        fixed = integrate_out(model_of(best, priors), progressbar)
        log_prior_odds = best.structure_cost - free.structure_cost
        log_factor = whole.log_evidence - fixed.log_evidence + log_prior_odds
        rows.append((log_factor, whole.error + fixed.error))
    return pd.DataFrame(rows, pd.Index(tested, name="rho"), COLUMNS)


def _savage_dickey(fit: Fit, shape: str, priors: Priors, posterior: InferenceData) -> SavageDickey:
    model = model_of(fit, priors)
    regression = fit.solution.solver
    if not (model.is_conjugate and isinstance(regression, LeastSquares)):
        raise InputError(
            f"The Savage-Dickey check needs the density of {SYMBOLS[shape]} given the weights in "
            "closed form, which only a linear model of everyone's mean ratings has. Leave out "
            "posterior."
        )
    check_posterior(fit, posterior)
    check_sampled_under(posterior, priors)
    draws = posterior.posterior
    if shape not in draws:
        raise InputError(
            f'The posterior has no {SYMBOLS[shape]}. Sample fit.refit({shape}="free").'
        )
    if tuple(name for name in model.rule.shapes if name in draws) != model.rule.free:
        raise InputError("The posterior and the fit must have the same one of ρ and λ fixed.")
    sigma = model.solution.sigma * fit.data.scale.width
    if "sigma" not in draws and not np.isclose(draws.attrs.get("sigma", sigma), sigma):
        raise InputError(f"The posterior was sampled at another σ: {draws.attrs['sigma']:g}.")
    basis = regression.basis
    offsets = model.people.offsets(basis)
    products = []
    for rule, parameters, sigma, people in each_draw(model, draws):
        moves = model.people.moves @ people
        # The population's constant is left out, to be integrated over.
        moved = np.append(parameters[0, :-1], 0) + moves
        low, high = (rule.at(**{shape: end}).predict(basis, moved) for end in (0, 1))
        target = regression.target - offsets @ people
        products.append(inner_products(target, low, high, basis.ones, sigma**-2))
    return SavageDickey(draws[shape].to_numpy(), np.array(products), priors, shape)
