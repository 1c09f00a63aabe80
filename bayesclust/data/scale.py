"""The linear map from the data's own units to the unit scale.

The GCC takes weights to lie in [0, 1], so units matter. Data within [0, 1] stay as they are:
stretching them would change which features are selected. Very small dissimilarities are the
exception, as they would all become similarities of nearly 1.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayesclust.errors import InputError, is_number

NARROW = 0.1  # of the unit scale
ScaleOption = tuple[float, float] | Literal["identity"] | None


@dataclass(frozen=True)
class UnitScale:
    """Maps `low` to 0 and `high` to 1, or the other way round for dissimilarities."""

    low: float
    high: float
    dissimilarity: bool
    origin: Literal["stated", "observed", "unit", "identity"]

    @classmethod
    def choose(
        cls, option: object, smallest: float, largest: float, dissimilarity: bool
    ) -> "UnitScale":
        """Apply the unit-scale rule to raw ratings that run from `smallest` to `largest`."""
        if option is None:
            if smallest >= 0 and largest <= 1 and not (dissimilarity and largest < NARROW):
                return cls(0.0, 1.0, dissimilarity, "unit")
            return cls(smallest, largest, dissimilarity, "observed")
        if isinstance(option, str) and option == "identity":
            return cls(0.0, 1.0, dissimilarity, "identity")
        ends = list(option) if np.iterable(option) else []
        if len(ends) != 2 or not all(map(is_number, ends)) or ends[0] >= ends[1]:
            raise InputError(
                f'scale must be (low, high) with low below high, or "identity", not {option!r}.'
            )
        return cls(float(ends[0]), float(ends[1]), dissimilarity, "stated")

    @property
    def width(self) -> float:
        """One unit of the unit scale, in the data's own units."""
        return self.high - self.low

    def to_unit(self, raw: np.ndarray) -> np.ndarray:
        return (self.high - raw if self.dissimilarity else raw - self.low) / self.width

    def to_raw(self, unit: np.ndarray) -> np.ndarray:
        return self.high - unit * self.width if self.dissimilarity else self.low + unit * self.width

    def __str__(self) -> str:
        kind = "dissimilarities" if self.dissimilarity else "similarities"
        if self.origin == "identity":
            return f"{kind}, not rescaled"
        note = "" if self.origin == "unit" else f" ({self.origin})"
        return f"{kind} from {self.low:g} to {self.high:g}{note}"
