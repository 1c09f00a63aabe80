"""Pairwise similarities on the unit scale."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data import checks
from bayesclust.data.arrays import Parsed, parse_array
from bayesclust.data.groups import as_groups, chosen_participants
from bayesclust.data.labels import as_labels, check_item_count, positions
from bayesclust.data.linkage import unlinked_notices
from bayesclust.data.observations.triplets import Triplets
from bayesclust.data.pairs import Pairs
from bayesclust.data.scale import ScaleOption, UnitScale
from bayesclust.errors import InputError, Notice, counted, listed, notify

ALL_EQUAL = "All values are equal ({:g}), so there is nothing to explain."


class Similarity:
    """Similarities between items, on the unit scale.

    Two are equal when their items, means and counts are, and so are the participants' own ratings,
    whatever the participants' names, order and groups.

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
        For triplets, its share of wins among the trials that offered it.
    counts : ndarray of shape (n, n)
        Each pair's number of ratings, or of such trials.
    trials : DataFrame or None
        Triplets, a row for each: any `participant`, and then `anchor`, `chosen` and `other`, or
        `item1`, `item2` and `odd`.
    n_items, n_pairs : int
        `n_pairs` counts the observed pairs.
    is_ordered : bool
        Whether the two directions of a pair count as two pairs.
    participants : list of str
        Empty unless the data hold each participant's answers.
    groups : dict
        Each participant's group. Empty unless a column or `with_groups` gave them.
    scale
        The map to the unit scale, with `low`, `high` and `dissimilarity`.
    notices : tuple of str

    Examples
    --------
    >>> data = Similarity([9, 2, 1, 3, 2, 7], labels=["cat", "dog", "oak", "elm"], scale=(1, 9))
    >>> data.values[0]
    array([  nan, 1.   , 0.125, 0.   ])
    """

    def __init__(
        self,
        values: Any,
        labels: Iterable[object] | None = None,
        *,
        dissimilarity: bool | None = None,
        scale: ScaleOption = None,
    ) -> None:
        if dissimilarity not in (None, True, False):
            raise InputError(f"dissimilarity must be True, False or None, not {dissimilarity!r}.")
        parsed = values if isinstance(values, Parsed) else parse_array(values, labels)
        raw = parsed.observations.raw_values()
        if np.isnan(raw).all():
            raise InputError("The data hold no value for any pair of items.")
        if (smallest := float(np.nanmin(raw))) == (largest := float(np.nanmax(raw))):
            raise InputError(ALL_EQUAL.format(largest))
        reverse = parsed.dissimilarity if dissimilarity is None else bool(dissimilarity)
        unit = UnitScale.choose(scale, smallest, largest, reverse)
        if unit.origin == "stated":
            checks.check_on_scale(parsed, unit)
        self._set(checks.counting_people_once(parsed), unit)
        notices = [*self.notices, *checks.asymmetry_notices(self.observations, unit)]
        notices += unlinked_notices(self.labels, self.pairs.linked_sets)
        notices += checks.scale_notices(raw, unit)
        if parsed.distance_clue and dissimilarity is None and not reverse:
            text = (
                f"The data have {parsed.distance_clue}, as distances do, but were read as "
                "similarities. If they are distances, pass dissimilarity=True (--dissimilarity); "
                "if not, dissimilarity=False (--similarity) silences this notice."
            )
            notices.append(Notice("distances", text))
        self.notices: tuple[Notice, ...] = tuple(notices)
        notify(*notices)

    def _set(self, parsed: Parsed, scale: UnitScale) -> None:
        self.observations = source = parsed.observations
        self.layout, self.stated_sigma, self.notices = parsed.layout, parsed.sigma, parsed.notices
        self.scale, self.pairs = scale, Pairs.of(source, scale)
        self.values, self.counts = self.pairs.values, self.pairs.counts
        self.n_items, self.n_pairs = self.pairs.n_items, self.pairs.n_observed
        self.is_ordered = source.ordered
        if (unrated := ~(self.counts.any(axis=0) | self.counts.any(axis=1))).any():
            names = listed(np.array(source.labels)[unrated])
            if triplets_of(self):
                raise InputError(f"No trial shows {names}. Remove the item, or add trials.")
            raise InputError(f"No pair with {names} has a value. Remove the item, or add values.")
        ends = scale.to_raw(np.array([np.nanmin(self.values), np.nanmax(self.values)]))
        if np.ptp(ends) <= 1e-12 * abs(ends[1]) and not triplets_of(self):
            raise InputError(ALL_EQUAL.format(ends[1]))

    @property
    def labels(self) -> list[str]:
        return list(self.observations.labels)

    @property
    def participants(self) -> list[str]:
        return list(self.observations.participants)

    @property
    def groups(self) -> dict[str, str]:
        return dict(zip(self.participants, self.observations.groups, strict=False))

    @property
    def trials(self) -> pd.DataFrame | None:
        return None if (triplets := triplets_of(self)) is None else triplets.table()

    def with_groups(self, groups: Any) -> "Similarity":
        """Return the data with each participant in a group, from a dict or a Series."""
        named = as_groups(groups, self.participants)
        return with_observations(self, replace(self.observations, groups=named))

    def subset(
        self, labels: Iterable[object] | None = None, *, participants: Any = None
    ) -> "Similarity":
        """Return these items, in that order, or these participants, on the same unit scale."""
        source = self.observations
        if participants is not None:
            source = source.of_participants(chosen_participants(participants, self.participants))
        if labels is not None:
            keep = positions(as_labels(labels), self.labels, "The subset")
            check_item_count(len(keep))
            source = source.subset(keep)
        return with_observations(self, source)

    def ordered(self) -> "Similarity":
        """Return the data with the two directions of each pair kept apart, as two pairs.

        The asymmetric model does this itself. Any other model that is given these data is scored
        on the same ordered pairs. A pair's first item is a matrix's row, or a list's `item1`.
        """
        if self.is_ordered:
            return self
        if self.observations.directed_means() is not None:
            data = with_observations(self, replace(self.observations, ordered=True))
            data.notices = tuple(notice for notice in self.notices if notice.code != "asymmetric")
            if np.logical_and(data.counts, data.counts.T).any():
                return data
        raise InputError(
            "Asymmetry needs pairs that were judged in both directions, and these data "
            f"({self.layout}) have none."
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Similarity):
            return NotImplemented
        return self is other or (
            have_same_means(self, other) and ratings_digest(self) == ratings_digest(other)
        )

    def __str__(self) -> str:
        parts = [self.layout, counted(self.n_items, "item")]
        if self.is_ordered:
            parts.append("both directions kept")
        if self.participants:
            parts.append(counted(len(self.participants), "participant"))
        if groups := dict.fromkeys(self.observations.groups):
            parts[-1] += f" in {counted(len(groups), 'group')} ({listed(groups, 3)})"
        if triplets := triplets_of(self):
            return ", ".join([*parts, counted(len(triplets.items), "trial")])
        n_missing = self.pairs.n_missing
        missing = counted(n_missing, "missing pair") if n_missing else "no missing pairs"
        return ", ".join([*parts, missing, str(self.scale)])

    def __repr__(self) -> str:
        return f"<Similarity: {self}>"


def as_similarity(data: Any) -> Similarity:
    return data if isinstance(data, Similarity) else Similarity(data)


def triplets_of(data: Similarity) -> Triplets | None:
    return data.observations if isinstance(data.observations, Triplets) else None


def refuse_triplets(data: Similarity, what: str) -> None:
    if triplets_of(data):
        raise InputError(f"{what} does not work with choices (triplets).")


def assemble(parsed: Parsed, scale: UnitScale) -> Similarity:
    """Build from parts whose meaning is settled, without new notices."""
    data = Similarity.__new__(Similarity)
    data._set(parsed, scale)
    return data


def with_observations(data: Similarity, observations: Any) -> Similarity:
    parsed = Parsed(observations, data.layout, sigma=data.stated_sigma, notices=data.notices)
    return assemble(parsed, data.scale)


def hold_out(data: Similarity, first: np.ndarray, second: np.ndarray) -> Similarity:
    """The data without these pairs, and so without anyone's ratings of them."""
    held_out = np.zeros(data.counts.shape, dtype=bool)
    held_out[first, second] = held_out[second, first] = True
    return with_observations(data, data.observations.without_pairs(held_out))


def have_same_means(one: Similarity, other: Similarity) -> bool:
    return (
        (one.labels, one.is_ordered) == (other.labels, other.is_ordered)
        and one.scale.width == other.scale.width
        and np.array_equal(one.values, other.values, equal_nan=True)
        and np.array_equal(one.counts, other.counts)
    )


def ratings_digest(data: Similarity) -> bytes:
    """Stands for what the means leave out: which ratings each person gave."""
    if triplets := triplets_of(data):
        return b"".join(sorted(hashlib.sha256(own).digest() for own in triplets.answers()))
    people = [
        hashlib.sha256(pairs.tobytes() + (data.scale.to_unit(own).round(9) + 0.0).tobytes())
        for pairs, own in data.observations.by_participant()
        if len(pairs)
    ]
    is_one_matrix = len(people) < 2 and data.counts.max() == 1
    return b"" if is_one_matrix else b"".join(sorted(person.digest() for person in people))
