"""All that differs between PyMC 5 with ArviZ 0.23 and PyMC 6 with ArviZ 1.

Importing this module takes seconds, so import it inside the function that needs it.
"""

import atexit
import io
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import xarray as xr


@contextmanager
def _a_writable_home() -> Iterator[None]:
    """PyTensor and ArviZ make folders there as they load, and fail to load if they cannot."""
    home = os.path.expanduser("~")
    if os.access(home, os.W_OK):
        yield
        return
    before, scratch = dict(os.environ), tempfile.mkdtemp(prefix="bayesclust-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    os.environ.setdefault("PYTENSORRC", os.path.join(home, ".pytensorrc"))
    os.environ["HOME"] = scratch
    try:
        yield
    finally:
        for name in "HOME", "PYTENSORRC":
            del os.environ[name]
            if name in before:
                os.environ[name] = before[name]


with warnings.catch_warnings(), _a_writable_home():
    warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
    import arviz as az
    import pymc as pm
    import pytensor
    import pytensor.tensor as pt

__all__ = [
    "add_group",
    "az",
    "from_groups",
    "from_netcdf_bytes",
    "loo",
    "netcdf_bytes",
    "pm",
    "pt",
    "pytensor",
]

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


def netcdf_bytes(idata: Any) -> bytes:
    """In memory, since HDF5 crashes the interpreter when the disk fills up under it."""
    tree = idata.to_datatree() if _IS_OLD else idata
    tree.to_netcdf(buffer := io.BytesIO(), engine="h5netcdf")
    return buffer.getvalue()


def from_netcdf_bytes(content: bytes) -> Any:
    with xr.open_datatree(io.BytesIO(content), engine="h5netcdf") as file:
        tree = file.load()
    return az.InferenceData.from_datatree(tree) if _IS_OLD else tree


def loo(idata: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each observation's PSIS-LOO log predictive density, and its Pareto k."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Estimated shape parameter", UserWarning)
        result = az.loo(idata, pointwise=True)
    return (result.loo_i if _IS_OLD else result.elpd_i).to_numpy(), result.pareto_k.to_numpy()
