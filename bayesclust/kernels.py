"""How compiled kernels are declared, and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit


def _digest_of_sources() -> str:
    """Stands for each folder that has kernels, and so for the constants beside them too."""
    sources = {file: file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py"))}
    folders = {file.parent for file in sources if b"bayesclust.kernels" in sources[file]}
    kernels = b"".join(sources[file] for file in sources if file.parent in folders)
    return hashlib.sha256(kernels).hexdigest()[:12]


_DIGEST = _digest_of_sources()


def cached(function: Callable, **options: Any) -> Any:
    """Compile on first use, and keep the machine code if there is anywhere to write it."""
    # Numba watches only a kernel's own file, and not its callees'. It names the cache after this.
    function.__qualname__ += f"_{_DIGEST}"
    compiled = njit(**options)(function)
    with suppress(RuntimeError, AttributeError):  # no writable folder, or NUMBA_DISABLE_JIT
        compiled.enable_caching()
    return compiled


kernel = partial(cached, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
# Short dot products only vectorise if their additions may be reordered. Infinities stay exact.
dot_kernel = partial(kernel, fastmath={"reassoc", "contract"})

# Numba compiles a kernel once more for each literal that is passed to it. This is not one.
ZERO: Any = np.int64(0)


@kernel
def next_uniform(counter: Any) -> tuple[Any, float]:
    """SplitMix64's next state, and its draw from [0, 1)."""
    counter += np.uint64(0x9E3779B97F4A7C15)
    bits = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return counter, ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def uniform(state: Any) -> float:
    """A draw from any state with one uint64 in `random_bits`."""
    state.random_bits[0], value = next_uniform(state.random_bits[0])
    return value


@kernel
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]
