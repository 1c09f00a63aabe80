"""Two ways to run NUTS. Each returns the draws and the sampler's statistics, by name.

nutpie's own PyMC front end compiles for 15 s or more in every process. So nutpie is given a Python
function, which takes internals of nutpie and PyTensor. PyMC's public sampler is there without them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayesclust.posterior.log_scale import LogScalePosterior
from bayesclust.posterior.problem import Problem
from bayesclust.posterior.sampling.compressed import compiled_density
from bayesclust.posterior.stacks import pm
from bayesclust.progress import compiling, progress_bar

Arrays = dict[str, np.ndarray]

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


def sampler_density(problem: Problem) -> Callable:
    """From raw coordinates to the log density, its gradient, and the parameters and scalars."""
    if problem.solution.model.is_conjugate:
        return compiled_density(problem)
    return LogScalePosterior(problem).for_sampler


def run_nutpie(
    build: Callable[[], Callable], size: int, seed: int, progressbar: bool, options: dict[str, Any]
) -> tuple[np.ndarray, Arrays] | None:
    """Sample a density like `sampler_density`'s, once built. None if the internals are absent."""
    with compiling("the posterior's density", progressbar):
        try:
            from nutpie import sample
            from nutpie.compiled_pyfunc import from_pyfunc

            density = build()
        except (ImportError, AttributeError):
            return None
        density(np.zeros(size))

    def log_density(raw: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient, _ = density(raw)
        return float(value), gradient

    if seed >= 2**64:  # more than nutpie takes
        seed = int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])
    n_steps = options["chains"] * (options["tune"] + options["draws"])
    with progress_bar("Sampling", n_steps, progressbar) as advance:

        def expand(raw: np.ndarray) -> dict[str, np.ndarray]:
            advance()
            return {"parameters": density(raw)[2]}

        model = from_pyfunc(
            size,
            lambda: log_density,
            lambda *seeds: expand,
            [np.dtype(float)],
            [(size,)],
            ["parameters"],
            make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-1, 1, size),
        )
        # One core, as the chains would only queue for the GIL. Not blocking, since nutpie would
        # answer Ctrl-C with chains padded by NaN.
        options = options | {"seed": seed, "save_warmup": False, "progress_bar": False}
        sampler = sample(model, cores=1, blocking=False, **options)
        try:
            trace = sampler.wait()
        except KeyboardInterrupt:
            sampler.cancel()
            raise
    statistics = {ours: trace.sample_stats[own].to_numpy() for own, ours in STATISTICS.items()}
    return trace.posterior["parameters"].to_numpy(), statistics


def run_pymc(
    model: pm.Model, seed: int, progressbar: bool, options: dict[str, Any]
) -> tuple[Arrays, Arrays]:
    # `sample` makes its own checks.
    options = options | {"progressbar": progressbar, "compute_convergence_checks": False}
    trace = pm.sample(model=model, nuts_sampler="pymc", cores=1, random_seed=seed, **options)
    if trace.sample_stats["diverging"].shape != (options["chains"], options["draws"]):
        raise KeyboardInterrupt  # which PyMC answers with the draws so far
    names = (name for name in trace.posterior.data_vars if not name.startswith("unscaled_"))
    statistics = {name: trace.sample_stats[name].to_numpy() for name in STATISTICS.values()}
    return {name: trace.posterior[name].to_numpy() for name in names}, statistics
