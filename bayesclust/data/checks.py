"""What new data must satisfy, and what their user should know about them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesclust.data.arrays import Parsed
from bayesclust.data.observations.base import Observations
from bayesclust.data.scale import NARROW, UnitScale
from bayesclust.errors import InputError, Notice, counted, listed

# Two directions of a pair that differ by no more than this, on the unit scale, differ by rounding.
ROUNDING = 0.0101


def counting_people_once(parsed: Parsed) -> Parsed:
    """Leave out those who judged no pair, and mention repeated ratings."""
    source, notices = parsed.observations, parsed.notices
    if not source.participants:
        return parsed
    if not (took_part := source.pairs_per_participant() > 0).all():
        names = listed(np.array(source.participants)[~took_part])
        text = f"No pair was judged by {names}, who therefore counts as no participant."
        source, notices = source.of_participants(took_part), (*notices, Notice("absent", text))
    if n_repeats := source.n_repeats():
        text = (
            f"In {counted(n_repeats, 'rating')}, a participant repeats a pair. One person's "
            "ratings of a pair were averaged, and count once."
        )
        notices += (Notice("repeats", text),)
    return replace(parsed, observations=source, notices=notices)


def asymmetry_notices(source: Observations, scale: UnitScale) -> Iterator[Notice]:
    if (directed := source.directed_means()) is None:
        return
    if ((gaps := np.abs(directed - directed.T)) > ROUNDING * scale.width).any():
        row, column = divmod(int(np.nanargmax(gaps)), len(gaps))
        yield Notice(
            "asymmetric",
            "The data are asymmetric: the two directions of a pair differ by "
            f"{np.nanmean(gaps):.3g} on average, and by {gaps[row, column]:.3g} for "
            f"{source.labels[row]!r} and {source.labels[column]!r}. They are averaged for every "
            'model but model="asymmetric" (--model asymmetric).',
        )


def scale_notices(raw: np.ndarray, scale: UnitScale) -> Iterator[Notice]:
    low, high = float(np.nanmin(raw)), float(np.nanmax(raw))
    is_within_unit = low >= 0 and high <= 1
    if scale.origin == "observed" and not is_within_unit:
        yield from _stretch_notices(raw, scale)
    elif scale.origin == "observed":
        yield Notice(
            "narrow-range",
            f"The dissimilarities reach only {high:.3g}, so their range was stretched to run from "
            "0 to 1. scale=(0, 1) (--scale 0 1) keeps them as they are.",
        )
    elif scale.origin == "unit" and high - low < NARROW:
        yield Notice(
            "narrow-range",
            f"The values run only from {low:.3g} to {high:.3g}, and were used as they are, so a "
            f"usual σ will hide their structure. scale=({low!r}, {high!r}) (--scale {low!r} "
            f"{high!r}) stretches them to run from 0 to 1.",
        )


def _stretch_notices(raw: np.ndarray, scale: UnitScale) -> Iterator[Notice]:
    """A code for no answer, or a few slips, can squeeze the ratings into part of the unit scale."""
    values, codes = np.unique(raw[~np.isnan(raw)]), []
    if len(values) > 3:  # a code lies far from all the ratings, or is the only negative value
        low = values[1] - values[0] > 2 * (values[-1] - values[1]) or values[0] < 0 <= values[1]
        high = values[-1] - values[-2] > 2 * (values[-2] - values[0])
        codes = [code for code in values[[0, -1]][[low, high]] if code.is_integer()]
    for code in codes:
        yield Notice(
            "missing-code",
            f"The value {code:g} lies apart from all the others, and sets an end of the scale. If "
            f"it stands for no answer, read the file with missing={code:g} (--missing {code:g}).",
        )
    n_outside = np.count_nonzero((raw < 0) | (raw > 1))
    if not codes and n_outside <= 0.05 * np.count_nonzero(~np.isnan(raw)):
        yield Notice(
            "stray-values",
            f"All but {counted(int(n_outside), 'value')} lie between 0 and 1, but those stretch "
            f"the scale to run from {scale.low:g} to {scale.high:g}. If they are errors, "
            "scale=(0, 1) (--scale 0 1) finds them.",
        )


def check_on_scale(parsed: Parsed, scale: UnitScale) -> None:
    raw = parsed.observations.raw_values().ravel()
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
