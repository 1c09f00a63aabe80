"""How compiled kernels are declared, and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol

import numba
import numpy as np


@cache
def _digest(folder: Path) -> str:
    """Stands for all that a folder's kernels may use: their own folder, this file and Numba."""
    # After an upgrade Numba reuses its file names, and a second process may load a stale file.
    digest = hashlib.sha256(numba.__version__.encode())
    for file in [Path(__file__), *sorted(folder.glob("*.py"))]:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def cached(function: Callable, **options: object) -> Any:
    """Compile on first use, and keep the machine code if there is anywhere to write it."""
    # Numba watches only a kernel's own file, and not its callees'. It names the cache after this.
    function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename).parent)}"
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError, AttributeError):  # no writable folder, or NUMBA_DISABLE_JIT
        compiled.enable_caching()
    return compiled


kernel = partial(cached, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
# Short dot products only vectorise if their additions may be reordered. Infinities stay exact.
dot_kernel = partial(kernel, fastmath={"reassoc", "contract"})

# Numba compiles a kernel once more for each literal that is passed to it. This is not one.
ZERO: Any = np.int64(0)


class RandomState(Protocol):
    @property
    def random_bits(self) -> np.ndarray:
        """The generator's counter: uint64, of shape (1,)."""


@kernel
def next_uniform(counter: np.uint64) -> tuple[np.uint64, float]:
    """SplitMix64's next state, and its draw from [0, 1)."""
    counter += np.uint64(0x9E3779B97F4A7C15)
    bits = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits = bits ^ (bits >> np.uint64(31))
    mantissa = bits >> np.uint64(11)  # the 53 bits that a float holds
    return counter, mantissa * 2.0**-53


@kernel
def uniform(state: RandomState) -> float:
    """A draw from [0, 1), which advances the state."""
    counter, value = next_uniform(state.random_bits[0])
    state.random_bits[0] = counter
    return value


@kernel
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]
