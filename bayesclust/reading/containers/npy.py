"""NumPy's .npy files. Nothing is ever unpickled."""

from pathlib import Path

import numpy as np

from bayesclust.data.parsed import Parsed
from bayesclust.reading.containers.arrays import parse_numbers
from bayesclust.reading.containers.opening import naming_the_damage
from bayesclust.reading.options import Options

DAMAGED = (
    "It is not a .npy array of numbers: it is damaged, or holds pickled objects, which are never "
    "loaded."
)


def read_npy(path: Path, options: Options) -> Parsed:
    with naming_the_damage(DAMAGED):
        # Mapped, so that the shape is checked before anything is loaded.
        array = np.lib.format.open_memmap(path, mode="r")
    return parse_numbers(array, None, options)
