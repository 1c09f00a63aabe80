"""PSIS-LOO over pairs or trials, for `compare`."""

from collections.abc import Hashable, Mapping

import numpy as np

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.sampling import sample
from bayesclust.errors import Notice, counted, listed, notify
from bayesclust.model.priors.settings import Priors
from bayesclust.posterior.tuning import TUNING


def loo_columns(
    fits: Mapping[Hashable, Fit], priors: Priors, seed: int, progressbar: bool
) -> dict[str, np.ndarray]:
    from bayesclust.stacks import loo

    noun = next(iter(fits.values())).solution.observations.noun
    pointwise = []
    worst = []
    for name, fit in fits.items():
        idata = sample(
            fit,
            priors=priors,
            log_likelihood=True,
            random_seed=seed,
            progressbar=progressbar,
        )
        densities, pareto_k = loo(idata)
        # The fits may list the items, and so the rows, in different orders.
        ranks = np.argsort(np.argsort(fit.data.labels))
        pointwise.append(densities[fit.solution.observations.together().row_order(ranks)])
        worst.append(pareto_k.max())
        n_unreliable = int((pareto_k > TUNING.max_pareto_k).sum())
        if n_unreliable:
            text = (
                f"{listed([name])}: PSIS-LOO is unreliable for {counted(n_unreliable, noun)} "
                f"(Pareto k above {TUNING.max_pareto_k}). A weight may rest on only one or two."
            )
            notify(Notice("pareto-k", text))
    if any(fit.settings for fit in fits.values()):
        text = f"LOO is optimistic for searched features, as every {noun} helped to choose them."
        notify(Notice("optimistic-loo", text))

    values = np.array(pointwise)
    differences = values - values[values.sum(axis=1).argmax()]
    root_n = np.sqrt(values.shape[1])
    return {
        "elpd_loo": values.sum(axis=1),
        "elpd_loo_se": root_n * values.std(axis=1),
        "elpd_diff": differences.sum(axis=1),
        "elpd_diff_se": root_n * differences.std(axis=1),
        "pareto_k": np.array(worst),
    }
