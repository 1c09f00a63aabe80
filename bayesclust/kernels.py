"""How compiled kernels are declared.

Numba's cache watches only the file that defines a kernel. After editing one, also touch the files
whose kernels call it.
"""

from typing import Any

import numpy as np
from numba import njit

_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
kernel = njit(**_OPTIONS)
# Short dot products only vectorise if their additions may be reordered. Infinities stay exact.
dot_kernel = njit(**_OPTIONS, fastmath={"reassoc", "contract"})

# Numba compiles a kernel once more for each literal that is passed to it. This is not one.
ZERO: Any = np.int64(0)


@kernel
def uniform(state: Any) -> float:
    """A draw from [0, 1) by SplitMix64, from any state with one uint64 in `random_bits`."""
    state.random_bits[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state.random_bits[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]
