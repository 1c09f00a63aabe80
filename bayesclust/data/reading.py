"""Read similarity data from a file."""

from pathlib import Path

import pandas as pd

from bayesclust.data.scale import ScaleOption
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError


def read(
    path: str | Path, *, dissimilarity: bool | None = None, scale: ScaleOption = None
) -> Similarity:
    """Read a square CSV file with labels in its first row and column."""
    try:
        cells = pd.read_csv(path, header=None, dtype=str, keep_default_na=False).to_numpy()
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    frame = pd.DataFrame(cells[1:, 1:], index=cells[1:, 0], columns=cells[0, 1:])
    return Similarity(frame.mask(frame.isin(["", "NA"])), dissimilarity=dissimilarity, scale=scale)
