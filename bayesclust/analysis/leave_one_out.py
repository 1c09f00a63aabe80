"""PSIS-LOO over pairs, for `compare`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.bayes.sampling.sampler import sample
from bayesclust.bayes.sampling.tuning import TUNING
from bayesclust.errors import Notice, counted, listed, notify
from bayesclust.models.fit import Fit
from bayesclust.models.priors.settings import Priors


def loo_columns(fits: Mapping[Any, Fit], priors: Priors, **options: Any) -> dict[str, np.ndarray]:
    from bayesclust.bayes.stacks import loo

    order = pd.Index(next(iter(fits.values())).data.labels)
    pointwise, worst = [], []
    for name, fit in fits.items():
        idata = sample(fit, priors=priors, log_likelihood=True, resamples=0, **options)
        densities, pareto_k = loo(idata)
        # Differences are taken pair by pair, and the fits may list the items in different orders.
        ends = order.get_indexer(fit.data.labels)[np.array(fit.data.pairs.indices())]
        pointwise.append(densities[np.lexsort(ends if fit.data.is_ordered else np.sort(ends, 0))])
        worst.append(pareto_k.max())
        if n_unreliable := int((pareto_k > TUNING.max_pareto_k).sum()):
            text = (
                f"{listed([name])}: PSIS-LOO is unreliable for {counted(n_unreliable, 'pair')} "
                f"(Pareto k above {TUNING.max_pareto_k}). A weight may rest on only a pair or two."
            )
            notify(Notice("pareto-k", text))
    if any(fit.settings for fit in fits.values()):
        text = "LOO is optimistic for searched features, which were chosen with every pair in view."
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
