"""All that differs between PyMC 5 with ArviZ 0.23 and PyMC 6 with ArviZ 1.

Importing this module takes seconds, so import it inside the function that needs it.
"""

import io
import os
import tempfile
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import xarray as xr

from bayesclust.results import InferenceData

if not os.access(os.path.expanduser("~"), os.W_OK):  # where ArviZ and PyTensor keep their caches
    _cache = tempfile.TemporaryDirectory(prefix="bayesclust-")
    os.environ.setdefault("XDG_CACHE_HOME", _cache.name)
    _flags = os.environ.get("PYTENSOR_FLAGS", "")  # the later of two flags wins
    os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={_cache.name},{_flags}"

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
    import arviz as az
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

__all__ = [
    "add_group",
    "az",
    "from_groups",
    "from_netcdf_bytes",
    "from_pyfunc",
    "loo",
    "netcdf_bytes",
    "nutpie",
    "with_coordinate",
    "without_numba",
]

_IS_ARVIZ_0 = az.__version__.startswith("0.")


@contextmanager
def without_numba() -> Iterator[None]:
    """ArviZ 0 would compile its variances in every process, which takes longer than they do."""
    is_used = _IS_ARVIZ_0 and az.Numba.numba_flag
    if is_used:
        az.Numba.disable_numba()
    try:
        yield
    finally:
        if is_used:
            az.Numba.enable_numba()


def from_groups(
    groups: Mapping[str, Any],
    coords: Mapping[str, Collection],
    dims: Mapping[str, list[str]],
) -> InferenceData:
    """`groups` maps a name such as "posterior" to its variables, of shape (chains, draws, ...)."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "More chains|Found chain dimension", UserWarning)
        if _IS_ARVIZ_0:
            return az.from_dict(**groups, coords=coords, dims=dims)
        return az.from_dict(groups, coords=coords, dims=dims)


def add_group(idata: InferenceData, name: str, dataset: xr.Dataset) -> None:
    if _IS_ARVIZ_0:
        idata.add_groups({name: dataset})
    else:
        idata[name] = dataset


def with_coordinate(idata: InferenceData, name: str, labels: list[str]) -> InferenceData:
    """A copy, with these labels in each group that has the coordinate."""
    tree = (idata.to_datatree() if _IS_ARVIZ_0 else idata).copy(deep=True)
    for group in tree.children.values():
        if name in group.coords:
            group.dataset = group.to_dataset().assign_coords({name: labels})
    return az.InferenceData.from_datatree(tree) if _IS_ARVIZ_0 else tree


def netcdf_bytes(idata: InferenceData) -> bytes:
    """In memory, since HDF5 crashes the interpreter when the disk fills up under it."""
    tree = idata.to_datatree() if _IS_ARVIZ_0 else idata
    buffer = io.BytesIO()
    tree.to_netcdf(buffer, engine="h5netcdf")
    return buffer.getvalue()


def from_netcdf_bytes(content: bytes) -> InferenceData:
    with xr.open_datatree(io.BytesIO(content), engine="h5netcdf") as file:
        tree = file.load()
    if _IS_ARVIZ_0:
        return az.InferenceData.from_datatree(tree)
    return tree


def loo(idata: InferenceData) -> tuple[np.ndarray, np.ndarray]:
    """Each observation's PSIS-LOO log predictive density, and its Pareto k."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Estimated shape parameter", UserWarning)
        result = az.loo(idata, pointwise=True)
    log_densities = result.loo_i if _IS_ARVIZ_0 else result.elpd_i
    return log_densities.to_numpy(), result.pareto_k.to_numpy()
