"""One value per ordered pair."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesclust.data.responses.base import Responses, Totals


@dataclass(frozen=True, eq=False)
class Matrix(Responses):
    values: np.ndarray  # NaN where missing and on the diagonal

    kind = "matrix"

    def raw_values(self) -> np.ndarray:
        return self.values

    directed_means = raw_values

    def locate(self, index: int) -> str:
        row, column = divmod(index, len(self.labels))
        return f"row {self.labels[row]!r}, column {self.labels[column]!r}"

    def totals(self, multiplicity: np.ndarray | None = None) -> Totals:
        if self.ordered:
            return ~np.isnan(self.values), np.nan_to_num(self.values)
        # fmin and fmax skip NaN, so a pair given one way round keeps its value.
        mean = np.fmin(self.values, self.values.T)
        mean += np.fmax(self.values, self.values.T)
        mean /= 2
        return ~np.isnan(mean), np.nan_to_num(mean, copy=False)

    def subset(self, keep: list[int]) -> Self:
        labels = tuple(self.labels[item] for item in keep)
        return replace(self, labels=labels, values=self.values[np.ix_(keep, keep)])

    def without_pairs(self, held_out: np.ndarray) -> Self:
        return replace(self, values=np.where(held_out, np.nan, self.values))

    def without_value(self, code: float) -> Self:
        return self.without_pairs(self.values == code)
