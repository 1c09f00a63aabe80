"""A fit's features as a table, with a posterior's intervals if there is one."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bayesclust.analysis.draws import check_posterior
from bayesclust.analysis.labelled import Labelled
from bayesclust.data.features import item_lists
from bayesclust.data.similarity import Similarity
from bayesclust.errors import check_probability
from bayesclust.model.feature_spaces import GIVEN


def summarise(fit: Labelled, posterior: Any, prob: float) -> pd.DataFrame:
    members, index = fit.solution.members, fit.weights.index
    items = pd.Series(item_lists(members, fit.data.labels), index, dtype=object)
    table = pd.DataFrame({"items": items, "size": members.sum(axis=0)})
    if fit.solution.space.is_stated:
        table["origin"] = fit.solution.origins
    if fit.kinds is not None:
        table["kind"] = fit.kinds
    table = table.join(fit.weights)
    if posterior is not None:
        check_posterior(fit, posterior)
        draws = np.vstack(posterior.posterior["weight"].to_numpy()) if len(index) else None
        table = table.join(summarise_draws(pd.DataFrame(draws, columns=index, dtype=float), prob))
        if fit.by and len(index):
            table["weight_sd"] = posterior.posterior["weight_sd"].mean(["chain", "draw"])
    if (resampled := getattr(posterior, "bootstrap", None)) is not None:
        spread = summarise_resamples(fit.data, fit.weights, resampled["weight"], prob)
        table = table.join(spread.add_prefix("bootstrap_"))
    return table.join(fit._worth)


def rhos_of_parts(fit: Labelled) -> tuple[Any, ...]:
    """The search's grid, if that gave the fit its ρ. None stands for the fit's own setting."""
    if fit.record is None or fit.rho_free or fit.rho != fit.record.winner.rule.rho:
        return (None,)
    return asked if isinstance(asked := fit.record.settings.rho, tuple) else (None,)


def explained(fit: Labelled) -> pd.DataFrame:
    own = fit.solution
    origins = own.origins if fit.record else np.full(own.n_features, GIVEN, dtype=object)
    rhos = rhos_of_parts(fit) if len(set(origins)) > 1 else (None,)

    def vaf(is_used: np.ndarray) -> float:
        part = own.keep(np.flatnonzero(is_used))
        least = min(part.with_shapes(rho=rho).sse for rho in rhos)
        return 1 - least / own.observations.total_squares

    rows = {}
    for origin in dict.fromkeys(origins):
        is_own = origins == origin
        rows[origin] = is_own.sum(), vaf(is_own), fit.vaf - vaf(~is_own)
    columns = ["n_features", "vaf_alone", "vaf_added"]
    return pd.DataFrame(rows.values(), pd.Index(rows, name="origin"), columns)


def summarise_draws(draws: pd.DataFrame, prob: float) -> pd.DataFrame:
    """Each column's mean, SD and equal-tailed interval."""
    prob = check_probability("prob", prob)
    lower, upper = draws.quantile((1 - prob) / 2), draws.quantile((1 + prob) / 2)
    return pd.DataFrame({"mean": draws.mean(), "sd": draws.std(), "lower": lower, "upper": upper})


def effective_participants(data: Similarity) -> float:
    """Kish's number: that of the participants, or less if some judged many more pairs."""
    pairs = data.responses.pairs_per_participant().astype(float)
    return float(pairs.sum() ** 2 / max(pairs @ pairs, 1))


def summarise_resamples(
    data: Similarity, estimates: pd.Series, refits: Any, prob: float, most: Any = np.inf
) -> pd.DataFrame:
    """Each estimate's standard error and interval, from a row of refits for each resample.

    The refits' own quantiles are too close together: resampling n people understates a variance by
    (n − 1)/n, and ignores how little n people tell about it. So the interval is Student's.
    """
    n = max(effective_participants(data), 2)
    sd = pd.DataFrame(np.asarray(refits)).std().set_axis(estimates.index) * np.sqrt(n / (n - 1))
    reach = stdtrit(n - 1, (1 + prob) / 2) * sd
    lower, upper = np.maximum(estimates - reach, 0), np.minimum(estimates + reach, most)
    return pd.DataFrame({"sd": sd, "lower": lower, "upper": upper})
