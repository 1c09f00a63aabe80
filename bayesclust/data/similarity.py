"""Pairwise similarities on the unit scale."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.data.arrays import parse_array
from bayesclust.data.groups import as_groups, chosen_participants
from bayesclust.data.labels import as_labels, check_item_count, positions
from bayesclust.data.pairs import Pairs
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.base import Responses
from bayesclust.data.scale import ScaleOption, UnitScale
from bayesclust.data.screening.halves import refuse_copied_halves
from bayesclust.data.screening.screen import ABOUT_VALUES, Told, scale_of, screen, value_notes
from bayesclust.data.selection import without_participants
from bayesclust.errors import InputError, Notice, Remark, counted, listed, notify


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
        Whether larger values mean less alike. Left out, the values are read as similarities, and
        it is an error if they look like distances.
    scale : (low, high) or "identity", optional
        The ends of the rating scale, which map to 0 and 1. Left out, data within [0, 1] are used
        as they are and other data are mapped by their range. Stating the scale vouches for every
        value on it. "identity" maps nothing, and checks neither the values nor the raters.
    missing : float or list of float, optional
        Numbers that stand for no answer, such as -99.
    only, exclude : name or list of names, optional
        The participants, or groups, to keep or to leave out. The data are then as they would be
        if the others had not taken part.
    flip : name or list of names, optional
        Participants who reversed the scale, and whose ratings are to be turned round.
    accept : str or list of str, optional
        Doubts that you have looked into and found harmless. The error names the one to give.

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
    remarks : tuple of str
        How the data were read, beyond the first line that they print.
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
        missing: float | Sequence[float] | None = None,
        only: Any = None,
        exclude: Any = None,
        flip: Any = None,
        accept: str | Sequence[str] | None = None,
    ) -> None:
        told = Told.of(dissimilarity, scale, missing, only, exclude, flip, accept)
        self._screen(parse_array(values, labels), told)

    def _screen(self, parsed: Parsed, told: Told) -> None:
        screened = screen(parsed, told)
        self._set(screened.parsed, screened.scale)
        self._everyone = screened.everyone
        notify(*self.notices)

    def _set(self, parsed: Parsed, scale: UnitScale) -> None:
        self.responses = parsed.responses
        self._everyone = parsed.responses
        self.layout = parsed.layout
        self.stated_sigma = parsed.sigma
        self.remarks = tuple(note for note in parsed.notes if isinstance(note, Remark))
        self.notices = tuple(note for note in parsed.notes if isinstance(note, Notice))
        self.scale = scale
        self.pairs = Pairs.of(self.responses, scale)
        self.values = self.pairs.values
        self.counts = self.pairs.counts
        self.n_items = self.pairs.n_items
        self.n_pairs = self.pairs.n_observed
        self.is_ordered = self.responses.ordered
        is_unjudged = ~(self.counts.any(axis=0) | self.counts.any(axis=1))
        if is_unjudged.any():
            raise self.responses.unjudged_error(listed(np.array(self.labels)[is_unjudged]))
        ends = np.array([np.nanmin(self.values), np.nanmax(self.values)])
        self.responses.check_spread(*scale.to_raw(ends))

    @property
    def labels(self) -> list[str]:
        return list(self.responses.labels)

    @property
    def participants(self) -> list[str]:
        return list(self.responses.participants)

    @property
    def groups(self) -> dict[str, str]:
        return dict(zip(self.participants, self.responses.groups, strict=False))

    @property
    def trials(self) -> pd.DataFrame | None:
        return self.responses.trial_table()

    def with_groups(self, groups: Any) -> "Similarity":
        """Return the data with each participant in a group, from a dict or a Series."""
        named = as_groups(groups, self.participants)
        return with_responses(self, replace(self.responses, groups=named))

    def subset(
        self, labels: Iterable[object] | None = None, *, participants: Any = None
    ) -> "Similarity":
        """Return these items, in that order, or these participants.

        Items keep the unit scale. Participants get the scale that they would have had by
        themselves, unless it was stated.
        """
        data = self
        if participants is not None:
            data = _of_participants(self, chosen_participants(participants, self.participants))
        if labels is None:
            return data
        keep = positions(as_labels(labels), data.labels, "The subset")
        check_item_count(len(keep))
        return with_responses(data, data.responses.subset(keep))

    def ordered(self) -> "Similarity":
        """Return the data with the two directions of each pair kept apart, as two pairs.

        The asymmetric model does this itself. Any other model that is given these data is scored
        on the same ordered pairs. A pair's first item is a matrix's row, or a list's `item1`.
        """
        if self.is_ordered:
            return self
        if self.responses.directed_means() is not None:
            data = with_responses(self, replace(self.responses, ordered=True))
            data.remarks = tuple(note for note in self.remarks if note.code != "asymmetric")
            if np.logical_and(data.counts, data.counts.T).any():
                refuse_copied_halves(data.responses, data.values)
                return data
        raise InputError(
            "Asymmetry needs pairs that were judged in both directions, and these data "
            f"({self.layout}) have none."
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Similarity):
            return NotImplemented
        if self is other:
            return True
        if not have_same_means(self, other):
            return False
        return self.responses.digest(self.scale) == other.responses.digest(other.scale)

    def __str__(self) -> str:
        return "\n".join([self.headline, *self.remarks])

    @property
    def headline(self) -> str:
        parts = [self.layout, counted(self.n_items, "item")]
        if self.is_ordered:
            parts.append("both directions kept")
        if self.participants:
            parts.append(counted(len(self.participants), "participant"))
        groups = dict.fromkeys(self.responses.groups)
        if groups:
            parts[-1] += f" in {counted(len(groups), 'group')} ({listed(groups, 3)})"
        parts.append(self.responses.describe(self.pairs.n_missing, self.scale))
        return ", ".join(parts)

    def __repr__(self) -> str:
        return f"<Similarity: {self.headline}>"


def as_similarity(data: object) -> Similarity:
    return data if isinstance(data, Similarity) else Similarity(data)


def screened(parsed: Parsed, told: Told) -> Similarity:
    """Build from what a reader gave."""
    data = Similarity.__new__(Similarity)
    data._screen(parsed, told)
    return data


def assemble(parsed: Parsed, scale: UnitScale) -> Similarity:
    """Build from parts whose meaning is settled, without new notices."""
    data = Similarity.__new__(Similarity)
    data._set(parsed, scale)
    return data


def _as_parsed(data: Similarity, responses: Responses) -> Parsed:
    notes = (*data.remarks, *data.notices)
    return Parsed(responses, data.layout, sigma=data.stated_sigma, notes=notes)


def with_responses(data: Similarity, responses: Responses) -> Similarity:
    return assemble(_as_parsed(data, responses), data.scale)


def with_reversed_raters(data: Similarity) -> Similarity:
    """The data with anyone who was left out for reversing the scale."""
    if data._everyone is data.responses:
        return data
    return with_responses(data, data._everyone)


def _of_participants(data: Similarity, kept: np.ndarray) -> Similarity:
    parsed = without_participants(_as_parsed(data, data.responses), ~kept)
    source = parsed.responses
    scale = data.scale
    if scale.origin in ("observed", "unit"):
        scale = scale_of(source, None, scale.dissimilarity)
    notes = [note for note in parsed.notes if note.code not in ABOUT_VALUES]
    notes += value_notes(source, scale, source.totals()[0])
    return assemble(replace(parsed, notes=tuple(notes)), scale)


def hold_out(data: Similarity, first: np.ndarray, second: np.ndarray) -> Similarity:
    """The data without these pairs, and so without anyone's ratings of them."""
    held_out = np.zeros(data.counts.shape, dtype=bool)
    held_out[first, second] = held_out[second, first] = True
    return with_responses(data, data.responses.without_pairs(held_out))


def have_same_means(one: Similarity, other: Similarity) -> bool:
    return (
        (one.labels, one.is_ordered) == (other.labels, other.is_ordered)
        and one.scale.width == other.scale.width
        and np.array_equal(one.values, other.values, equal_nan=True)
        and np.array_equal(one.counts, other.counts)
    )
