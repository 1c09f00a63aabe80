"""The spread of the weights, ρ and λ over resampled participants.

The likelihood takes pairs to be independent, but one person's pairs are not. Resampling whole
participants keeps that dependence, and shows when the posterior is too sure of itself.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.summary import effective_participants, summarise_resamples
from bayesclust.errors import Notice, listed
from bayesclust.model.feature_spaces import GIVEN
from bayesclust.model.priors.base import Arrays
from bayesclust.model.rules.base import SYMBOLS
from bayesclust.posterior.tuning import TUNING
from bayesclust.progress import progress_bar
from bayesclust.results import InferenceData


def add_bootstrap(
    idata: InferenceData, fit: Fit, count: int, seed: int, progressbar: bool
) -> list[Notice]:
    """Add the group `bootstrap`, and return what to know about it."""
    from bayesclust.stacks import add_group

    resampled = resample(fit, count, seed, progressbar)
    dims = "resample", "feature"
    variables = {name: (dims[: values.ndim], values) for name, values in resampled.items()}
    add_group(idata, "bootstrap", xr.Dataset(variables, {"feature": list(fit.names)}))
    posterior = {name: idata.posterior[name].to_numpy() for name in resampled}
    return list(bootstrap_notices(fit, resampled, posterior))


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


def _too_few_participants(fit: Fit) -> str | None:
    n_people = len(fit.data.participants)
    n_effective = effective_participants(fit.data)
    has_two_values = len(pd.unique(fit.data.responses.raw_values())) <= 2
    is_far_from_normal = has_two_values and fit.solution.family.is_least_squares
    fewest = TUNING.fewest_sorters if is_far_from_normal else TUNING.fewest_participants
    if n_people < fewest:
        reason = ", with all-or-none judgements" if is_far_from_normal else ""
        return f"There are only {n_people} participants{reason}"
    if round(n_effective) < fewest:
        return (
            f"The {n_people} participants judged so unequally many pairs that they count as "
            f"{n_effective:.1f}"
        )
    return None


def bootstrap_notices(fit: Fit, resampled: Arrays, posterior: Arrays) -> Iterator[Notice]:
    shapes = fit.solution.identified

    def columns(draws: Arrays) -> np.ndarray:
        scalars = [draws[shape].reshape(-1, 1) for shape in shapes]
        return np.hstack([*scalars, draws["weight"].reshape(-1, fit.n_features)])

    names = np.array([*(SYMBOLS[shape] for shape in shapes), *fit.names])
    estimates = pd.Series([*(getattr(fit, shape) for shape in shapes), *fit.weights])
    most = np.where(estimates.index < len(shapes), 1, np.inf)
    spread = summarise_resamples(fit.data, estimates, columns(resampled), 0.95, most)

    too_few = _too_few_participants(fit)
    is_given = np.pad(fit.solution.origins == GIVEN, (len(shapes), 0))
    is_refuted = is_given & (estimates == 0)  # and has a notice of its own
    is_flat = (spread["sd"] < 1e-9) & ~is_refuted
    if too_few is not None:
        yield Notice(
            "few-participants",
            f"{too_few}: too few for the intervals over resampled participants to be trusted. They "
            "are widened for the small sample, but may still miss more often than stated.",
        )
    elif is_flat.any():
        yield Notice(
            "flat-resamples",
            f"Every resample of the participants gives the same {listed(names[is_flat])}, so that "
            "interval has no width and cannot be trusted. Use the posterior's.",
        )

    widths = np.ptp(np.quantile(columns(posterior), [0.025, 0.975], axis=0), axis=0)
    ratios = (spread["upper"] - spread["lower"]).to_numpy() / widths
    is_wider = ratios > TUNING.notable_ratio
    if is_wider.any():
        yield Notice(
            "wider-resampled",
            f"Resampling participants gives intervals up to {ratios.max():.1f} times as wide as "
            f"the posterior's, for {listed(names[is_wider])}. The posterior takes one "
            "person's answers to be independent. For new participants, use the wider interval.",
        )
