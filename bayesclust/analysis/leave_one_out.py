"""PSIS-LOO over pairs or trials, for `compare`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.sampling import sample
from bayesclust.data.similarity import triplets_of
from bayesclust.errors import Notice, counted, listed, notify
from bayesclust.model.priors.settings import Priors
from bayesclust.posterior.sampling.tuning import TUNING


def _points(fit: Fit, order: pd.Index) -> np.ndarray:
    """The items of each pair or trial, by which fits that list them in other orders are aligned."""
    position = order.get_indexer(fit.data.labels)
    if triplets := triplets_of(fit.data):
        return triplets.subset(np.argsort(position).tolist()).codes()[None]
    ends = position[np.array(fit.data.pairs.indices())]
    return ends if fit.data.is_ordered else np.sort(ends, 0)


def _pointwise_loo(idata: Any) -> tuple[np.ndarray, np.ndarray]:
    """A trial that no feature bears on is the same in every draw, and has no tail to fit."""
    from bayesclust.posterior.stacks import from_groups, loo

    if "choice" not in idata.log_likelihood:
        return loo(idata)
    values = idata.log_likelihood["choice"].to_numpy()
    densities, pareto_k = values[0, 0].copy(), np.zeros(values.shape[2])
    if (varies := np.ptp(values, axis=(0, 1)) > 1e-12).any():
        draws = {name: own.to_numpy() for name, own in idata.posterior.data_vars.items()}
        groups = {"posterior": draws, "log_likelihood": {"choice": values[..., varies]}}
        densities[varies], pareto_k[varies] = loo(from_groups(groups, {}, {}))
    return densities, pareto_k


def loo_columns(fits: Mapping[Any, Fit], priors: Priors, **options: Any) -> dict[str, np.ndarray]:
    order = pd.Index(next(iter(fits.values())).data.labels)
    pointwise, worst = [], []
    point = "trial" if any(fit.of_choices for fit in fits.values()) else "pair"
    for name, fit in fits.items():
        idata = sample(fit, priors=priors, log_likelihood=True, resamples=0, **options)
        densities, pareto_k = _pointwise_loo(idata)
        pointwise.append(densities[np.lexsort(_points(fit, order))])
        worst.append(pareto_k.max())
        if n_unreliable := int((pareto_k > TUNING.max_pareto_k).sum()):
            text = (
                f"{listed([name])}: PSIS-LOO is unreliable for {counted(n_unreliable, point)} "
                f"(Pareto k above {TUNING.max_pareto_k}). A weight may rest on only one or two."
            )
            notify(Notice("pareto-k", text))
    if any(fit.settings for fit in fits.values()):
        text = f"LOO is optimistic for searched features, as every {point} helped to choose them."
        notify(Notice("optimistic-loo", text))
    values = np.array(pointwise)
    differences, root_n = values - values[values.sum(axis=1).argmax()], np.sqrt(values.shape[1])
    return {
        "elpd_loo": values.sum(axis=1),
        "elpd_loo_se": root_n * values.std(axis=1),
        "elpd_diff": differences.sum(axis=1),
        "elpd_diff_se": root_n * differences.std(axis=1),
        "pareto_k": np.array(worst),
    }
