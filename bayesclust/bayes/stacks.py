"""All that differs between PyMC 5 with ArviZ 0.23 and PyMC 6 with ArviZ 1.

Importing this module takes seconds, so import it inside the function that needs it.
"""

import warnings
from typing import Any

import numpy as np

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
    import arviz as az
    import pymc as pm

__all__ = ["add_group", "az", "from_groups", "loo", "pm"]

_IS_OLD = az.__version__.startswith("0.")


def from_groups(groups: dict[str, Any], coords: dict[str, Any], dims: dict[str, list[str]]) -> Any:
    """Return the stack's own container: InferenceData or DataTree."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "More chains|Found chain dimension", UserWarning)
        if _IS_OLD:
            return az.from_dict(**groups, coords=coords, dims=dims)
        return az.from_dict(groups, coords=coords, dims=dims)


def add_group(idata: Any, name: str, dataset: Any) -> None:
    if _IS_OLD:
        idata.add_groups({name: dataset})
    else:
        idata[name] = dataset


def loo(idata: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each observation's PSIS-LOO log predictive density, and its Pareto k."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Estimated shape parameter", UserWarning)
        result = az.loo(idata, pointwise=True)
    return (result.loo_i if _IS_OLD else result.elpd_i).to_numpy(), result.pareto_k.to_numpy()
