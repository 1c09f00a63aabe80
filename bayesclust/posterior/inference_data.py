"""The sampler's draws as ArviZ data."""

import numpy as np
import xarray as xr

from bayesclust.errors import InputError
from bayesclust.model.bayesian import Model
from bayesclust.posterior.nuts import Chains
from bayesclust.posterior.predictive import pointwise_log_likelihood
from bayesclust.progress import progress_bar
from bayesclust.results import InferenceData

MOST_NUMBERS = 250_000_000  # in one array of draws, which is 2 GB
DIMS = {
    "weight": ["feature"],
    "people": ["direction"],
    "weight_sd": ["feature"],
    "participant_weight": ["participant", "feature"],
    "participant_constant": ["participant"],
    "group_weight": ["group", "feature"],
    "group_weight_sd": ["group", "feature"],
    "group_constant": ["group"],
    "group_constant_sd": ["group"],
}


def check_room(model: Model, n_draws: int, log_likelihood: bool) -> None:
    """Refuse what could not be stored, before the work is done."""
    solution = model.solution
    observations = solution.observations
    n_numbers = n_draws * len(observations.names) * (solution.n_features + 1)
    if n_numbers > MOST_NUMBERS:
        raise InputError(
            f"The weights' draws would hold {n_numbers:,} numbers, and the limit is "
            f"{MOST_NUMBERS:,}. Take fewer draws."
        )
    if not log_likelihood:
        return
    # This raises for a family whose rows are not independent.
    solution.family.pointwise(observations, np.zeros(observations.cells.size), 1.0)
    n_numbers = n_draws * observations.n_observed
    if n_numbers > MOST_NUMBERS:
        raise InputError(
            f"A pointwise log likelihood would hold {n_numbers:,} numbers (chains × draws × "
            f"{observations.noun}s), and the limit is {MOST_NUMBERS:,}. Take fewer draws."
        )


def inference_data(
    model: Model, chains: Chains, log_likelihood: bool, seed: int, progressbar: bool
) -> InferenceData:
    from bayesclust.stacks import add_group, from_groups

    rng = np.random.default_rng(seed)
    n_draws = chains.statistics["diverging"].size
    with progress_bar("Completing the draws", n_draws, progressbar) as advance:
        posterior = chains.density.name_draws(chains.unknowns, rng, advance)

    family = model.solution.family
    observations = model.solution.observations
    name = family.variable_name
    dimension = family.dimension(observations)
    by_row = {"observed_data": {name: family.observed_values(observations)}}
    if log_likelihood:
        by_row["log_likelihood"] = {name: pointwise_log_likelihood(model, posterior, rng)}
    groups = {"posterior": posterior, "sample_stats": chains.statistics, **by_row}
    idata = from_groups(groups, model.coordinates, DIMS | {name: [dimension]})
    if dimension == "pair":
        # Not among the coordinates, which ArviZ copies for every variable, as that is slow.
        pairs = model.pair_names()
        for group in by_row:
            idata[group].coords["pair"] = pairs
    known = xr.Dataset(family.known_values())
    if known:
        labels = {dimension: model.coordinates[str(dimension)] for dimension in known.dims}
        add_group(idata, "constant_data", known.assign_coords(labels))
    return idata
