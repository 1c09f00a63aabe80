"""How much a comparison rests on the prior."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.analysis.comparable import comparable, joint_notices, models_of
from bayesclust.analysis.fit import Fit
from bayesclust.errors import InputError, Notice, listed, notify
from bayesclust.model.priors.settings import Priors, as_priors
from bayesclust.posterior.evidence.integration import integrate_out


def prior_sensitivity(
    fits: Mapping[Any, Fit],
    *,
    weight_scales: Sequence[float] = (0.1, 0.25, 0.5, 1, 2),
    priors: Priors | None = None,
    progressbar: bool = True,
) -> pd.DataFrame:
    """Show how Bayes factors move with the scale of the weights' prior.

    Parameters
    ----------
    fits : dict of Fit, by name
    weight_scales : sequence of float
    priors : Priors, optional
        The other priors, which stay as they are.
    progressbar : bool, default True
        It shows for fits by participant or group.

    Returns
    -------
    DataFrame
        A row per scale and a column per fit: its log Bayes factor against the first fit. The last
        column, `error`, bounds the row's numerical errors.
    """
    fits = comparable(fits)
    scales = list(weight_scales) if np.iterable(weight_scales) else []
    if not scales:
        raise InputError(f"weight_scales must be a list of numbers, not {weight_scales!r}.")
    if "error" in fits:
        raise InputError('A fit cannot be named "error", which is the last column.')
    by_scale = [models_of(fits, replace(as_priors(priors), weight_scale=scale)) for scale in scales]
    rows = []
    for models in by_scale:
        integrals = [integrate_out(model, progressbar) for model in models.values()]
        factors = [integral.log_evidence - integrals[0].log_evidence for integral in integrals]
        rows.append([*factors, integrals[0].error + max(integral.error for integral in integrals)])

    notify(*joint_notices(fits, by_scale[0]))
    unmoved = [name for name, fit in fits.items() if not fit.solution.rule.is_linear]
    if unmoved:
        text = f"The weights of {listed(unmoved)} add up to 1, so weight_scale plays no part there."
        notify(Notice("scale-unused", text))
    return pd.DataFrame(rows, index=pd.Index(scales, name="weight_scale"), columns=[*fits, "error"])
