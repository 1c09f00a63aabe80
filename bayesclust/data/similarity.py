"""Pairwise similarities on the unit scale."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesclust.data.arrays import Parsed, parse_array
from bayesclust.data.labels import as_labels, check_item_count, positions
from bayesclust.data.linkage import linked_sets, unlinked_notices
from bayesclust.data.observations import Matrix, Observations, Ratings, Sortings
from bayesclust.data.scale import ScaleOption, UnitScale
from bayesclust.errors import InputError, counted, listed, notify

# Two directions of a pair that differ by no more than this, on the unit scale, differ by rounding.
ROUNDING = 0.0101
ASYMMETRIC = "The data are asymmetric"


class Similarity:
    """Similarities between items, on the unit scale.

    Parameters
    ----------
    values : array-like or DataFrame
        A square matrix of shape (n, n), a SciPy condensed vector of shape (n(n−1)/2,), or one
        matrix per participant, of shape (participants, n, n). NaN means missing; zero never does.
        The diagonal is ignored, and the two directions of a pair are averaged (but see `ordered`).
    labels : sequence of str, optional
        The items' names. By default a DataFrame's own, or else "0", "1", ...
    dissimilarity : bool, optional
        Whether larger values mean less alike. Left out, the values are read as similarities, with
        a notice if they look like distances.
    scale : (low, high) or "identity", optional
        The ends of the rating scale, which map to 0 and 1. Left out, data within [0, 1] are used
        as they are and other data are mapped by their range. "identity" maps and checks nothing.

    Attributes
    ----------
    labels : list of str
    values : ndarray of shape (n, n)
        Each pair's mean on the unit scale; NaN where missing and on the diagonal.
    counts : ndarray of shape (n, n)
        Each pair's number of ratings.
    n_items, n_pairs : int
        `n_pairs` counts the observed pairs.
    is_ordered : bool
        Whether the two directions of a pair count as two pairs.
    participants : list of str
        Empty unless the data hold each participant's answers.
    scale
        The map to the unit scale, with `low`, `high` and `dissimilarity`.
    notices : tuple of str

    Examples
    --------
    >>> data = Similarity([9, 2, 1, 3, 2, 7], labels=["cat", "dog", "oak", "elm"], scale=(1, 9))
    >>> data.values[0]
    array([  nan, 1.   , 0.125, 0.   ])
    """

    _observations: Observations
    _layout: str
    _stated_sigma: float | None
    scale: UnitScale
    notices: tuple[str, ...]

    def __init__(
        self,
        values: Any,
        labels: Iterable[object] | None = None,
        *,
        dissimilarity: bool | None = None,
        scale: ScaleOption = None,
    ) -> None:
        self._interpret(parse_array(values, labels), dissimilarity, scale)

    @classmethod
    def _from_parsed(
        cls, parsed: Parsed, dissimilarity: bool | None = None, scale: ScaleOption = None
    ) -> Self:
        data = cls.__new__(cls)
        data._interpret(parsed, dissimilarity, scale)
        return data

    @classmethod
    def _assemble(cls, parsed: Parsed, scale: UnitScale) -> Self:
        """Build from parts whose meaning is settled, without new notices."""
        data = cls.__new__(cls)
        data._set(parsed, scale)
        return data

    def _interpret(self, parsed: Parsed, dissimilarity: bool | None, scale: ScaleOption) -> None:
        if dissimilarity not in (None, True, False):
            raise InputError(f"dissimilarity must be True, False or None, not {dissimilarity!r}.")
        raw = parsed.observations.values
        if np.isnan(raw).all():
            raise InputError("The data hold no value for any pair of items.")
        reverse = parsed.dissimilarity if dissimilarity is None else bool(dissimilarity)
        unit = UnitScale.choose(scale, float(np.nanmin(raw)), float(np.nanmax(raw)), reverse)
        if unit.origin == "stated":
            _check_on_scale(parsed, unit)
        self._set(_counting_people_once(parsed), unit)
        self.notices += self._asymmetry_notices() + unlinked_notices(self.labels, self._linked_sets)
        if unit.origin == "observed":
            self.notices += _code_notices(raw) or _stray_value_notices(raw, unit)
        if parsed.distance_clue and dissimilarity is None and not reverse:
            self.notices += (
                f"The data have {parsed.distance_clue}, as distances do, but were read as "
                "similarities. If they are distances, pass dissimilarity=True (--dissimilarity); "
                "if not, dissimilarity=False (--similarity) silences this notice.",
            )
        notify(*self.notices)

    def _set(self, parsed: Parsed, scale: UnitScale) -> None:
        self._observations, self._layout = parsed.observations, parsed.layout
        self._stated_sigma, self.notices, self.scale = parsed.sigma, parsed.notices, scale
        self._set_means(*self._observations.totals())

    def _set_means(self, count: np.ndarray, total: np.ndarray) -> None:
        unrated = np.flatnonzero(~(count.any(axis=0) | count.any(axis=1)))
        if len(unrated):
            names = listed(self._observations.labels[item] for item in unrated)
            raise InputError(f"No pair with {names} has a value. Remove the item, or add values.")
        mean = np.divide(total, count, out=np.full(total.shape, np.nan), where=count > 0)
        smallest, largest = np.nanmin(mean), np.nanmax(mean)
        if largest - smallest <= 1e-12 * abs(largest):
            raise InputError(f"All values are equal ({largest:g}), so there is nothing to explain.")
        self.values, self.counts = self.scale.to_unit(mean), count.astype(np.int32)
        self.values.flags.writeable = self.counts.flags.writeable = False
        self.n_items, self.n_pairs = len(count), int(np.count_nonzero(count)) // self._copies

    def _asymmetry_notices(self) -> tuple[str, ...]:
        source = self._observations
        if isinstance(source, Matrix):
            directed = source.values
        elif isinstance(source, Ratings):
            directed = source.directed_means()
        else:
            return ()
        gaps = np.abs(directed - directed.T)
        if not (gaps > ROUNDING * self.scale.width).any():
            return ()
        row, column = divmod(int(np.nanargmax(gaps)), self.n_items)
        return (
            f"{ASYMMETRIC}: the two directions of a pair differ by "
            f"{np.nanmean(gaps):.3g} on average, and by {gaps[row, column]:.3g} for "
            f"{source.labels[row]!r} and {source.labels[column]!r}. They are averaged for every "
            'model but model="asymmetric" (--model asymmetric).',
        )

    @property
    def labels(self) -> list[str]:
        return list(self._observations.labels)

    @property
    def participants(self) -> list[str]:
        return list(self._observations.participants)

    @property
    def is_ordered(self) -> bool:
        return self._observations.ordered

    @property
    def _copies(self) -> int:
        """How many cells of the matrices hold each pair."""
        return 1 if self.is_ordered else 2

    @cached_property
    def _mean_count(self) -> float:
        return float(self.counts.sum(dtype=np.int64)) / (self._copies * self.n_pairs)

    @cached_property
    def _is_balanced(self) -> bool:
        """Whether every pair is observed, and equally often."""
        return bool(self.counts.max() == self._mean_count) and not self._n_missing

    @property
    def _n_missing(self) -> int:
        return self.n_items * (self.n_items - 1) // self._copies - self.n_pairs

    @cached_property
    def _total_squares(self) -> float:
        """The weighted sum of squares about the mean: the SSE of a constant alone."""
        observed = self.counts > 0
        values, counts = self.values[observed], self.counts[observed]
        deviations = values - np.average(values, weights=counts)
        return float(counts @ deviations**2) / (self._copies * self._mean_count)

    @property
    def _spread(self) -> float:
        """The SD of the pairs' means, in the data's own units."""
        return float(np.sqrt(self._total_squares / (self.n_pairs - 1))) * self.scale.width

    @cached_property
    def _log_weight_sum(self) -> float:
        """Σ ln v over the observed pairs."""
        if self._is_balanced:
            return 0.0
        return float(np.log(self.counts[self.counts > 0] / self._mean_count).sum()) / self._copies

    @cached_property
    def _linked_sets(self) -> np.ndarray:
        return linked_sets(self.counts)

    def _pair_weights(self) -> np.ndarray:
        """v = r / mean(r) for a pair with r ratings: its variance is σ²/v."""
        return self.counts / self._mean_count

    def _pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The two items of each observed pair, row by row."""
        first, second = np.nonzero(self.counts if self.is_ordered else np.triu(self.counts))
        return first, second

    def subset(self, labels: Iterable[object]) -> Self:
        """Return the data for the given items, in that order and on the same unit scale."""
        keep = positions(as_labels(labels), self.labels, "The subset")
        check_item_count(len(keep))
        observations = self._observations.subset(keep)
        parsed = Parsed(observations, self._layout, sigma=self._stated_sigma, notices=self.notices)
        return self._assemble(parsed, self.scale)

    def ordered(self) -> Self:
        """Return the data with the two directions of each pair kept apart, as two pairs.

        The asymmetric model does this itself. Any other model that is given these data is scored
        on the same ordered pairs. A pair's first item is a matrix's row, or a list's `item1`.
        """
        source = self._observations
        if self.is_ordered:
            return self
        if not isinstance(source, Sortings):
            notices = tuple(text for text in self.notices if not text.startswith(ASYMMETRIC))
            observations = replace(source, ordered=True)
            parsed = Parsed(observations, self._layout, sigma=self._stated_sigma, notices=notices)
            data = self._assemble(parsed, self.scale)
            if np.logical_and(data.counts, data.counts.T).any():
                return data
        raise InputError(
            "Asymmetry needs pairs that were judged in both directions, and these data "
            f"({self._layout}) have none."
        )

    def _without(self, first: np.ndarray, second: np.ndarray) -> Self:
        """The same means and counts with these pairs missing, to search on and nothing else."""
        rest = type(self).__new__(type(self))
        rest._observations, rest.scale = self._observations, self.scale
        count, total = self._observations.totals()
        count[first, second] = count[second, first] = 0
        rest._set_means(count, total)
        return rest

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Similarity):
            return NotImplemented
        return self is other or (
            self.labels == other.labels
            and self.is_ordered == other.is_ordered
            and self.scale.width == other.scale.width
            and np.array_equal(self.values, other.values, equal_nan=True)
            and np.array_equal(self.counts, other.counts)
        )

    def __str__(self) -> str:
        parts = [self._layout, counted(self.n_items, "item")]
        if self.is_ordered:
            parts.append("both directions kept")
        if self.participants:
            parts.append(counted(len(self.participants), "participant"))
        missing = (
            counted(self._n_missing, "missing pair") if self._n_missing else "no missing pairs"
        )
        return ", ".join([*parts, missing, str(self.scale)])

    def __repr__(self) -> str:
        return f"<Similarity: {self}>"


def as_similarity(data: Any) -> Similarity:
    return data if isinstance(data, Similarity) else Similarity(data)


def _counting_people_once(parsed: Parsed) -> Parsed:
    """Leave out those who judged no pair, and mention repeated ratings."""
    source, notices = parsed.observations, parsed.notices
    if isinstance(source, Matrix) or not source.participants:
        return parsed
    if len(absent := np.flatnonzero(source.pairs_per_participant() == 0)):
        names = listed(source.participants[at] for at in absent)
        notices += (f"No pair was judged by {names}, who therefore counts as no participant.",)
        source = source.of_participants(source.pairs_per_participant() > 0)
    if isinstance(source, Ratings) and (n_repeats := source.n_repeats()):
        notices += (
            f"In {counted(n_repeats, 'rating')}, a participant repeats a pair. One person's "
            "ratings of a pair were averaged, and count once.",
        )
    return replace(parsed, observations=source, notices=notices)


def _code_notices(raw: np.ndarray) -> tuple[str, ...]:
    """A code for no answer lies far from all the ratings, or is the only negative value."""
    values = np.unique(raw[~np.isnan(raw)])
    if len(values) < 4:
        return ()
    low = values[1] - values[0] > 2 * (values[-1] - values[1]) or values[0] < 0 <= values[1]
    high = values[-1] - values[-2] > 2 * (values[-2] - values[0])
    return tuple(
        f"The value {code:g} lies apart from all the others, and sets an end of the scale. If it "
        f"stands for no answer, read the file with missing={code:g} (--missing {code:g})."
        for code in values[[0, -1]][[low, high]]
        if code.is_integer()
    )


def _stray_value_notices(raw: np.ndarray, scale: UnitScale) -> tuple[str, ...]:
    """A few slips of the hand can squeeze all the other ratings into part of the unit scale."""
    n_outside = np.count_nonzero((raw < 0) | (raw > 1))
    if n_outside > 0.05 * np.count_nonzero(~np.isnan(raw)):
        return ()
    return (
        f"All but {counted(int(n_outside), 'value')} lie between 0 and 1, but those stretch the "
        f"scale to run from {scale.low:g} to {scale.high:g}. If they are errors, scale=(0, 1) "
        "(--scale 0 1) finds them.",
    )


def _check_on_scale(parsed: Parsed, scale: UnitScale) -> None:
    raw = parsed.observations.values.ravel()
    slack = 1e-9 * scale.width
    outside = np.flatnonzero((raw < scale.low - slack) | (raw > scale.high + slack))
    if len(outside):
        first = int(outside[0])
        place = parsed.observations.locate(first)
        if parsed.rows is not None:
            place = f"row {parsed.rows[first]} ({place})"
        others = f" So are {len(outside) - 1:,} more." if len(outside) > 1 else ""
        raise InputError(
            f"The value {raw[first]:g} in {place} is off the stated scale of "
            f"{scale.low:g} to {scale.high:g}.{others}"
        )
