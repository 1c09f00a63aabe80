"""The sampler: NUTS on any `Density`.

nutpie's own PyMC front end compiles for 15 s or more in every process, so it is given a function.
"""

from typing import NamedTuple

import numpy as np

from bayesclust.model.bayesian import Model
from bayesclust.model.priors.base import Arrays
from bayesclust.posterior.densities import density_for
from bayesclust.posterior.densities.base import Density
from bayesclust.progress import compiling, progress_bar

# nutpie's names for the sampler's statistics, and ArviZ's.
STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "logp": "lp",
    "depth": "tree_depth",
    "n_steps": "n_steps",
    "step_size": "step_size",
    "mean_tree_accept": "acceptance_rate",
}


class SamplerOptions(NamedTuple):
    draws: int = 1000
    tune: int = 400
    chains: int = 4
    target_accept: float = 0.85


class Chains(NamedTuple):
    density: Density
    points: np.ndarray  # (n_chains, n_draws, size), on the density's coordinates
    unknowns: np.ndarray  # the same shape
    statistics: Arrays  # each (n_chains, n_draws)


def run_nuts(model: Model, options: SamplerOptions, seed: int, progressbar: bool) -> Chains:
    from bayesclust.stacks import from_pyfunc, nutpie

    with compiling("the posterior's density", progressbar):
        density = density_for(model)
        size = density.size
        at_centre = density.evaluate(np.zeros(size))
    shape = options.chains, options.draws
    if not size:  # such as choices without a feature, which are guesses
        statistics = {
            "diverging": np.zeros(shape, bool),
            "lp": np.full(shape, at_centre.log_density),
        }
        return Chains(density, np.zeros((*shape, 0)), np.zeros((*shape, 0)), statistics)

    def log_density(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient, _ = density.evaluate(point)
        return float(value), gradient

    if seed >= 2**64:  # more than nutpie takes
        seed = int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])
    n_steps = options.chains * (options.tune + options.draws)
    with progress_bar("Sampling", n_steps, progressbar) as advance:

        def record(point: np.ndarray) -> Arrays:
            advance()
            return {"point": point.copy(), "unknowns": density.evaluate(point).unknowns}

        compiled = from_pyfunc(
            size,
            lambda: log_density,
            lambda *seeds: record,
            [np.dtype(float)] * 2,
            [(size,)] * 2,
            ["point", "unknowns"],
            make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-1, 1, size),
        )
        # One core, as the chains would only queue for the GIL. Not blocking, since nutpie would
        # answer Ctrl-C with chains padded by NaN.
        sampler = nutpie.sample(
            compiled,
            cores=1,
            blocking=False,
            seed=seed,
            save_warmup=False,
            progress_bar=False,
            **options._asdict(),
        )
        try:
            trace = sampler.wait()
        except KeyboardInterrupt:
            sampler.cancel()
            raise
    statistics = {ours: trace.sample_stats[name].to_numpy() for name, ours in STATISTICS.items()}
    draws = trace.posterior
    return Chains(density, draws["point"].to_numpy(), draws["unknowns"].to_numpy(), statistics)
