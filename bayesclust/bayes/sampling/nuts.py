"""Run nutpie's NUTS on a density.

nutpie's own PyMC front end compiles for 15 s or more in every process. So nutpie is given
a Python function: one that PyTensor has compiled and cached on disk, or one written in NumPy.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from nutpie import sample
from nutpie.compiled_pyfunc import from_pyfunc

from bayesclust.progress import progress_bar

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


def run_nuts(
    density: Callable, size: int, progressbar: bool, **options: Any
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return the parameters, of shape (chains, draws, size), and the sampler's statistics.

    `density` maps `size` raw coordinates to the log density, its gradient and the parameters.
    """

    def log_density(raw: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient, _ = density(raw)
        return float(value), gradient

    if options["seed"] >= 2**64:  # more than nutpie takes
        options["seed"] = int(np.random.SeedSequence(options["seed"]).generate_state(1, "u8")[0])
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
        sampler = sample(
            model, cores=1, save_warmup=False, progress_bar=False, blocking=False, **options
        )
        try:
            trace = sampler.wait()
        except KeyboardInterrupt:
            sampler.cancel()
            raise
    statistics = {
        ours: trace.sample_stats[theirs].to_numpy() for theirs, ours in STATISTICS.items()
    }
    return trace.posterior["parameters"].to_numpy(), statistics
