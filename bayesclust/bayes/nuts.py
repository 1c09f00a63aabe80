"""Run nutpie's NUTS on the compressed model.

nutpie's own PyMC front end compiles for 15 s or more in every process. Here PyTensor compiles the
density, which it caches on disk, and nutpie calls that as a Python function.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pytensor
from nutpie import sample
from nutpie.compiled_pyfunc import from_pyfunc

from bayesclust.bayes.compressed import compressed_model
from bayesclust.bayes.stacks import pm
from bayesclust.progress import announcing_compilation, progress_bar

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

_compiled: list[Callable] = []


def compiled_density(inputs: Mapping[str, np.ndarray]) -> Callable:
    """Return a function of `raw` that gives the log density, its gradient and `parameters`."""
    if not _compiled:
        # Without C++, which the user may lack and which would only compile throwaway constants.
        with pytensor.config.change_flags(cxx=""):
            model = compressed_model(inputs)
            arguments = {model[name]: model[name].type(name) for name in inputs}
            parameters = model.replace_rvs_by_values([model["parameters"]])
            function = pm.compile(
                [*model.value_vars, *arguments.values()],
                [model.logp(), model.dlogp(), *parameters],
                givens=arguments,
                mode="NUMBA",
            )
        _compiled.append(function.vm.jit_fn)
    density, values = _compiled[0], tuple(inputs.values())
    return lambda raw: density(raw, *values)


def run_nuts(
    inputs: Mapping[str, np.ndarray], size: int, progressbar: bool, **options: Any
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return the parameters, of shape (chains, draws, size), and the sampler's statistics."""
    with announcing_compilation("the posterior's density", progressbar):
        density = compiled_density(inputs)
        density(np.zeros(size))

    def log_density(raw: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient, _ = density(raw)
        return float(value), gradient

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
