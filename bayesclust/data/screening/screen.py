"""Take parsed data through every check, in order, and settle their scale."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from bayesclust.data.linkage import linked_sets, unlinked_notices
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.base import ALL_EQUAL, Responses
from bayesclust.data.responses.sortings import Sortings
from bayesclust.data.scale import ScaleOption, UnitScale
from bayesclust.data.screening import raters, typos
from bayesclust.data.screening.direction import find_direction
from bayesclust.data.screening.strays import refuse_strays
from bayesclust.data.selection import Selection
from bayesclust.errors import (
    Doubt,
    InputError,
    Note,
    Notice,
    Remark,
    as_entries,
    check_choice,
    counted,
    is_number,
    listed,
)
from bayesclust.pasting import to_paste

DOUBTS = ("axes", "copies", "counts", "labels", "reversed", "sheets", "tasks")
# Two directions of a pair that differ by no more than this, on the unit scale, differ by rounding.
ROUNDING = 0.0101
ABOUT_VALUES = ("repeats", "asymmetric", "narrow-range", "unlinked-sets")  # of `value_notes`


@dataclass(frozen=True)
class Told:
    """What the user said about the values."""

    dissimilarity: bool | None = None
    scale: ScaleOption = None
    missing: tuple[float, ...] = ()
    selection: Selection = field(default_factory=Selection)
    flip: tuple[str, ...] = ()
    accept: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        dissimilarity: Any = None,
        scale: Any = None,
        missing: Any = None,
        only: Any = None,
        exclude: Any = None,
        flip: Any = None,
        accept: Any = None,
    ) -> "Told":
        if dissimilarity not in (None, True, False):
            raise InputError(f"dissimilarity must be True, False or None, not {dissimilarity!r}.")
        codes = as_entries(missing)
        if not all(map(is_number, codes)):
            raise InputError(
                f"missing must be the number that stands for no answer, or a list of them, not "
                f"{missing!r}."
            )
        return cls(
            None if dissimilarity is None else bool(dissimilarity),
            scale,
            tuple(map(float, codes)),
            Selection(only, exclude),
            tuple(map(str, as_entries(flip))),
            tuple(check_choice("accept", code, DOUBTS) for code in as_entries(accept)),
        )


class Screened(NamedTuple):
    parsed: Parsed
    scale: UnitScale
    everyone: Responses  # with any raters who were left out for reversing the scale


def screen(parsed: Parsed, told: Told) -> Screened:
    """The unwanted go first, so that they leave no trace in any later step."""
    parsed = told.selection.apply(parsed)
    for code in told.missing:
        parsed = parsed.without_value(code)
    scale = scale_of(parsed.responses, told.scale, dissimilarity=False)
    parsed = _without_absent(parsed)
    _refuse_doubts(parsed.notes, told)
    if scale.origin == "stated":
        _check_on_scale(parsed, scale)
    if told.flip:
        if told.scale is None:  # a stray value would be an end of the scale to turn about
            refuse_strays(parsed, told.dissimilarity)
        parsed = raters.with_flipped(parsed, told.flip, (scale.low, scale.high))
    is_checked = scale.origin != "identity"
    if is_checked and "copies" not in told.accept:
        parsed = raters.without_copies(parsed)
    everyone = parsed.responses
    if is_checked and "reversed" not in told.accept:
        parsed = raters.without_reversed(parsed)
    _refuse_doubts(parsed.notes, told)
    if told.scale is None:
        refuse_strays(parsed, told.dissimilarity)
    totals = parsed.responses.totals()
    if not parsed.is_array:
        _refuse_doubts(typos.mistyped_items(parsed, totals[0]), told)
    if parsed.has_typed_piles and isinstance(parsed.responses, Sortings):
        _refuse_doubts(typos.split_piles(parsed.responses), told)
    dissimilarity = told.dissimilarity
    reasons = tuple[Remark, ...]()
    if dissimilarity is None:
        dissimilarity, reasons = find_direction(parsed, totals)
    scale = scale_of(parsed.responses, told.scale, dissimilarity)
    notes = [*reasons, *parsed.notes, *value_notes(parsed.responses, scale, totals[0])]
    notes = [note for note in notes if not isinstance(note, Doubt)]
    return Screened(replace(parsed, notes=tuple(notes)), scale, everyone)


def scale_of(source: Responses, option: Any, dissimilarity: bool) -> UnitScale:
    raw = source.raw_values()
    if np.isnan(raw).all():
        raise InputError("The data hold no value for any pair of items.")
    smallest = float(np.nanmin(raw))
    largest = float(np.nanmax(raw))
    if smallest == largest:
        raise InputError(ALL_EQUAL.format(largest))
    return UnitScale.choose(option, smallest, largest, dissimilarity)


def _refuse_doubts(notes: Iterable[Note], told: Told) -> None:
    for note in notes:
        if isinstance(note, Doubt) and note.code not in told.accept:
            accept = [*told.accept, note.code] if told.accept else note.code
            raise InputError(
                f"{note} If the data are right as they are, pass {to_paste(accept=accept)}."
            )


def _without_absent(parsed: Parsed) -> Parsed:
    source = parsed.responses
    took_part = source.pairs_per_participant() > 0
    if not source.participants or took_part.all():
        return parsed
    names = listed(np.array(source.participants)[~took_part])
    text = f"No pair was judged by {names}, who therefore counts as no participant."
    return parsed.of_participants(took_part).noting(Remark("absent", text))


def _check_on_scale(parsed: Parsed, scale: UnitScale) -> None:
    raw = parsed.responses.raw_values().ravel()
    slack = 1e-9 * scale.width
    outside = np.flatnonzero((raw < scale.low - slack) | (raw > scale.high + slack))
    if not len(outside):
        return
    text = (
        f"The value {raw[outside[0]]:g} in {parsed.locate(int(outside[0]))} is off the stated "
        f"scale of {scale.low:g} to {scale.high:g}."
    )
    if len(outside) > 1:
        text += f" So are {len(outside) - 1:,} more."
    codes = np.unique(raw[outside]).tolist()
    if len(codes) <= 10 and not parsed.is_computed:
        missing = codes if len(codes) > 1 else codes[0]
        text += f" To leave such values out, pass {to_paste(missing=missing)}."
    raise InputError(text)


def value_notes(source: Responses, scale: UnitScale, counts: np.ndarray) -> Iterator[Note]:
    """What follows from the values alone, and so must be found again for a part of them."""
    n_repeats = source.n_repeats() if source.participants else 0
    if n_repeats:
        yield Remark(
            "repeats",
            f"In {counted(n_repeats, 'rating')}, a participant repeats a pair. One person's "
            "ratings of a pair were averaged, and count once.",
        )
    directed = None if source.ordered else source.directed_means()
    if directed is not None:
        gaps = np.abs(directed - directed.T)
        if (gaps > ROUNDING * scale.width).any():
            yield Remark(
                "asymmetric",
                f"The two directions of a pair differ by {np.nanmean(gaps):.3g} on average. They "
                f"are averaged for every model but {to_paste(model='asymmetric')}.",
            )
    if scale.origin == "observed" and scale.low >= 0 and scale.high <= 1:
        yield Notice(
            "narrow-range",
            f"The dissimilarities reach only {scale.high:.3g}, so their range was stretched to run "
            f"from 0 to 1. {to_paste(scale=(0, 1))} keeps them as they are.",
        )
    yield from unlinked_notices(source.labels, linked_sets(counts))
