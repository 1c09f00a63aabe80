"""A fit's features as a table, with a posterior's intervals if there is one."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from bayesclust.errors import InputError, check_probability
from bayesclust.io import first_release
from bayesclust.models.resampled import summarise_resamples

if TYPE_CHECKING:
    from bayesclust.models.fit import Fit


def summarise(fit: "Fit", posterior: Any, prob: float) -> pd.DataFrame:
    items = pd.Series(fit._items, dtype=object)
    table = pd.DataFrame({"items": items, "size": fit._members.sum(axis=0)})
    if fit.kinds is not None:
        table["kind"] = fit.kinds
    table = table.set_index(fit._feature_index).join(fit.weights)
    if posterior is not None:
        table = table.join(summarise_draws(weight_draws(fit, posterior), prob))
    if (resampled := getattr(posterior, "bootstrap", None)) is not None:
        spread = summarise_resamples(fit.data, fit.weights, resampled["weight"], prob)
        table = table.join(spread.add_prefix("bootstrap_"))
    return table.join(fit._worth)


def summarise_draws(draws: pd.DataFrame, prob: float) -> pd.DataFrame:
    """Each column's mean, SD and equal-tailed interval."""
    prob = check_probability("prob", prob)
    lower, upper = draws.quantile((1 - prob) / 2), draws.quantile((1 + prob) / 2)
    return pd.DataFrame({"mean": draws.mean(), "sd": draws.std(), "lower": lower, "upper": upper})


def check_posterior(fit: "Fit", posterior: Any) -> None:
    group = getattr(posterior, "posterior", None)
    if group is None:
        matches = False
    elif (mark := group.attrs.get("fingerprint")) is None:  # PyMC's own draws have only names
        matches = fit._names == (tuple(group["feature"].to_numpy()) if "weight" in group else ())
    else:
        model = f"{fit.model}{fit.kinds}"
        matches = mark == fit._fingerprint or mark == first_release.fingerprint(
            fit.data, fit._members, model
        )
    if not matches:
        raise InputError("posterior must be the result of sample for this fit's features.")


def weight_draws(fit: "Fit", posterior: Any) -> pd.DataFrame:
    check_posterior(fit, posterior)
    size = fit.n_features
    draws = posterior.posterior["weight"].to_numpy().reshape(-1, size) if size else None
    return pd.DataFrame(draws, columns=fit._feature_index, dtype=float)
