"""The weights, ρ and λ in resamples of the participants: a check that needs no model of people."""

import numpy as np
import xarray as xr

from bayesclust.analysis.fit import Fit
from bayesclust.model.priors.base import Arrays
from bayesclust.progress import progress_bar
from bayesclust.results import InferenceData


def add_bootstrap(idata: InferenceData, fit: Fit, count: int, seed: int, progressbar: bool) -> None:
    """Add the group `bootstrap`."""
    from bayesclust.stacks import add_group

    resampled = resample(fit, count, seed, progressbar)
    dims = "resample", "feature"
    variables = {name: (dims[: values.ndim], values) for name, values in resampled.items()}
    add_group(idata, "bootstrap", xr.Dataset(variables, {"feature": list(fit.names)}))


def resample(fit: Fit, count: int, seed: int, progressbar: bool) -> Arrays:
    """The weights and the identified shapes, fitted again to each resample."""
    solution = fit.solution
    rng = np.random.default_rng(seed)
    resamples = solution.observations.with_other_people(
        fit.data.responses, fit.data.scale, count, rng
    )
    weights = np.empty((count, fit.n_features))
    shapes = {shape: np.empty(count) for shape in solution.identified}
    with progress_bar("Resampling participants", count, progressbar) as advance:
        for row, observations in enumerate(resamples):
            refit = solution.on(observations).with_best_shapes(locally=True)
            weights[row] = refit.weights
            for shape, values in shapes.items():
                values[row] = getattr(refit.rule, shape)
            advance()
    return {"weight": weights, **shapes}
