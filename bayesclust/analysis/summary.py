"""A fit's features as a table, with a posterior's intervals if there is one."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from bayesclust.analysis.draws import check_posterior
from bayesclust.analysis.provenance import are_well_supported
from bayesclust.data.features import item_lists
from bayesclust.data.similarity import Similarity
from bayesclust.errors import check_probability
from bayesclust.model.feature_spaces import GIVEN
from bayesclust.model.gains import gains_and_costs, joining_features
from bayesclust.model.people import effective_participants

if TYPE_CHECKING:
    from bayesclust.analysis.fit import Fit
    from bayesclust.results import InferenceData


def summarise(fit: Fit, posterior: InferenceData | None, prob: float) -> pd.DataFrame:
    members = fit.solution.members
    items = pd.Series(item_lists(members, fit.data.labels), fit.weights.index, dtype=object)
    table = pd.DataFrame({"items": items, "size": members.sum(axis=0)})
    if fit.solution.space.is_stated:
        table["origin"] = fit.solution.origins
    if fit.kinds is not None:
        table["kind"] = fit.kinds
    table = table.join(fit.weights)
    if posterior is not None:
        table = table.join(_intervals(fit, posterior, prob))
    return table.join(fit.gains)


def _intervals(fit: Fit, posterior: InferenceData, prob: float) -> pd.DataFrame:
    check_posterior(fit, posterior)
    draws = posterior.posterior
    weights = np.vstack(draws["weight"].to_numpy()) if fit.n_features else None
    table = summarise_draws(pd.DataFrame(weights, columns=fit.weights.index, dtype=float), prob)
    if "weight_sd" in draws and fit.n_features:
        table["weight_sd"] = draws["weight_sd"].mean(["chain", "draw"])
    resampled = getattr(posterior, "bootstrap", None)
    if resampled is None:
        return table
    spread = summarise_resamples(fit.data, fit.weights, resampled["weight"], prob)
    return table.join(spread.add_prefix("bootstrap_"))


def gains_table(fit: Fit) -> pd.DataFrame:
    gain, cost = gains_and_costs(fit.solution, are_well_supported(fit)).T
    is_doubtful = gain < cost
    if fit.record:
        is_doubtful |= joining_features(fit.solution)
    return pd.DataFrame({"gain": gain, "cost": cost, "doubtful": is_doubtful}, fit.weights.index)


def rhos_of_parts(fit: Fit) -> tuple[float | None, ...]:
    """The search's grid, if that gave the fit its ρ. None stands for the fit's own setting."""
    if fit.record is None or fit.rho_free or fit.rho != fit.record.winner.rule.rho:
        return (None,)
    asked = fit.record.settings.rho
    return asked if isinstance(asked, tuple) else (None,)


def explained(fit: Fit) -> pd.DataFrame:
    solution = fit.solution
    origins = solution.origins if fit.record else np.full(fit.n_features, GIVEN, dtype=object)
    rhos = rhos_of_parts(fit) if len(set(origins)) > 1 else (None,)

    def vaf(is_used: np.ndarray) -> float:
        part = solution.keep(np.flatnonzero(is_used))
        return max(part.with_shapes(rho=rho).explained_share for rho in rhos)

    rows = {}
    for origin in dict.fromkeys(origins):
        has_origin = origins == origin
        rows[origin] = has_origin.sum(), vaf(has_origin), fit.vaf - vaf(~has_origin)
    columns = ["n_features", "vaf_alone", "vaf_added"]
    return pd.DataFrame(rows.values(), pd.Index(rows, name="origin"), columns)


def profile_table(fit: Fit) -> pd.DataFrame:
    columns = ["gcc", "bic", "vaf", "n_features"]
    if fit.settings and fit.settings.structure_cost:
        columns.append("structure_cost")
    rows = [[getattr(best, name) for name in columns] for best in fit.best_by_rho.values()]
    index = [fit.model if rho is None else rho for rho in fit.best_by_rho]
    table = pd.DataFrame(rows, columns=columns, index=pd.Index(index, name="rho"))
    dropped = fit.record.dropped_early if fit.record else ()
    return table.assign(dropped_early=table.index.isin(dropped))


def summarise_draws(draws: pd.DataFrame, prob: float) -> pd.DataFrame:
    """Each column's mean, SD and equal-tailed interval."""
    prob = check_probability("prob", prob)
    lower = draws.quantile((1 - prob) / 2)
    upper = draws.quantile((1 + prob) / 2)
    return pd.DataFrame({"mean": draws.mean(), "sd": draws.std(), "lower": lower, "upper": upper})


def summarise_resamples(
    data: Similarity, estimates: pd.Series, refits: ArrayLike, prob: float
) -> pd.DataFrame:
    """Each estimate's standard error and interval, from a row of refits for each resample.

    The refits' own quantiles are too close together: resampling n people understates a variance by
    (n − 1)/n, and ignores how little n people tell about it. So the interval is Student's.
    """
    n = max(effective_participants(data), 2)
    sd = pd.DataFrame(np.asarray(refits)).std().set_axis(estimates.index) * np.sqrt(n / (n - 1))
    reach = stdtrit(n - 1, (1 + prob) / 2) * sd
    lower = np.maximum(estimates - reach, 0)
    upper = estimates + reach
    return pd.DataFrame({"sd": sd, "lower": lower, "upper": upper})
