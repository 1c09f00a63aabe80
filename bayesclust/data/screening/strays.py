"""Values that are no judgements: codes for no answer, slips, and one person's other scale."""

import numpy as np
import pandas as pd

from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.matrix import Matrix
from bayesclust.data.responses.ratings import Ratings
from bayesclust.data.screening.gaps import CEILINGS, MOST_CODES, Entries, Gap, are_whole, wide_gaps
from bayesclust.errors import InputError, counted, listed
from bayesclust.pasting import to_paste

FEW = 0.05  # of the values
OTHER_SCALE = 6  # times as high: more than people differ in how they use one scale
MOST_POINTS = 25  # of a rating scale


def refuse_strays(parsed: Parsed, dissimilarity: bool | None) -> None:
    """Each finder below gives a mask over `levels`, the distinct values in rising order."""
    source = parsed.responses
    if parsed.is_computed or not isinstance(source, Matrix | Ratings):
        return
    raw = source.raw_values().ravel()
    if np.nanmin(raw) >= 0 and np.nanmax(raw) <= 1:
        return
    levels, uses = np.unique(raw[~np.isnan(raw)], return_counts=True)
    entries = Entries(source)
    self_value = _self_value(parsed)
    if dissimilarity is None:
        dissimilarity = self_value == 0 or any(clue.dissimilarity for clue in parsed.clues)
    is_stray = _are_negative_codes(levels)
    rest = np.flatnonzero(~is_stray)
    is_on_scale = levels[-1] <= self_value and (self_value <= 10 or self_value in CEILINGS)
    if not is_on_scale:  # as far as the diagonal shows where the scale ends
        is_stray[rest] = _are_beyond_gap(levels[rest], uses[rest], 1, entries, dissimilarity)
    is_low = _are_beyond_gap(-levels[::-1], uses[::-1], -1, entries, dissimilarity)[::-1]
    is_stray |= is_low
    if not is_stray.any():
        is_stray = _are_above_diagonal(levels, uses, self_value)
    if not is_stray.any() and isinstance(source, Ratings):
        highest = pd.Series(source.values).groupby(source.rater).max()
        is_stray = _are_on_another_scale(levels, source, highest)
        is_stray |= _are_out_of_order(levels, source)
        if not is_stray.any():
            _refuse_two_scales(source, highest)
    if is_stray.any():
        raise InputError(_message(parsed, levels + 0.0, is_stray))  # and so without any −0


def _self_value(parsed: Parsed) -> float:
    """The one value of the diagonal, or NaN."""
    diagonal = parsed.diagonal
    if diagonal is None or 2 * len(diagonal) < len(parsed.responses.labels) or np.ptp(diagonal) > 0:
        return np.nan
    return float(diagonal[0])


def _are_negative_codes(levels: np.ndarray) -> np.ndarray:
    """A few whole numbers below zero, unless they are the lower half of a scale such as −3 to 3."""
    is_negative = levels < 0
    below = levels[is_negative]
    rest = levels[~is_negative]
    if not 0 < len(below) <= MOST_CODES or len(rest) < 2 or not are_whole(below):
        return np.zeros_like(is_negative)
    step = np.diff(rest).min()
    is_unbroken = np.allclose(below, -step * np.arange(len(below), 0, -1))
    is_bipolar = is_unbroken and rest[-1] <= step * (len(below) + 2)
    return is_negative & (not is_bipolar)


def _are_beyond_gap(
    levels: np.ndarray, uses: np.ndarray, sign: int, entries: Entries, are_distances: bool
) -> np.ndarray:
    for at in wide_gaps(levels, uses):
        is_on_any_scale = sign < 0 and levels[at] <= 0  # low, but not below zero
        gap = Gap(levels[:at], levels[at:], sign, entries, are_distances)
        if not is_on_any_scale and gap.is_break():
            return levels >= levels[at]
    return np.zeros(len(levels), dtype=bool)


def _are_above_diagonal(levels: np.ndarray, uses: np.ndarray, self_value: float) -> np.ndarray:
    """A few pairs that are more alike than an item is like itself."""
    is_above = levels > self_value
    is_filler = self_value <= 1 and are_whole(levels)  # as among counts
    if is_filler or not self_value > 0 or uses[is_above].sum() > FEW * uses.sum():
        return np.zeros_like(is_above)
    return is_above


def _are_on_another_scale(levels: np.ndarray, ratings: Ratings, highest: pd.Series) -> np.ndarray:
    """What a few people gave far beyond a value at which the others stop."""
    highest = highest.sort_values()
    for n_apart in range(1, len(highest) // 4 + 1):
        others = highest.iloc[:-n_apart]
        end = others.iloc[-1]
        next_end = highest.iloc[-n_apart]
        if next_end == end or (others == end).sum() < 2:
            continue
        low = ratings.values[np.isin(ratings.rater, others.index)].min()
        needed = 0.25 if end == 1 else 0.75 if end in CEILINGS else 3
        is_repeated = (ratings.values > end).sum() >= 3 * n_apart
        if is_repeated and next_end - end >= needed * (end - low) > 0:
            return (levels > end) | (levels < min(low, 0))
    return np.zeros(len(levels), dtype=bool)


def _refuse_two_scales(ratings: Ratings, highest: pd.Series) -> None:
    """Two sets of people, each with like highest ratings, and one set's many times the other's."""
    if highest.max() < OTHER_SCALE * highest.min():
        return
    by_rater = pd.Series(ratings.values).groupby(ratings.rater)
    highest = highest[(by_rater.nunique() > 2) & (by_rater.count() >= 10)].sort_values()
    if len(highest) < 3 or highest.iloc[0] <= 0:
        return
    jumps = highest.to_numpy()[1:] / highest.to_numpy()[:-1]
    at = int(jumps.argmax()) + 1
    fewer, more = sorted([highest.iloc[:at], highest.iloc[at:]], key=len)
    if jumps.max() >= OTHER_SCALE and more.quantile(0.9) <= 2 * more.quantile(0.1):
        names = [ratings.participants[rater] for rater in sorted(fewer.index)]
        ends = float(ratings.values.min()), float(ratings.values.max())
        raise InputError(
            f"The values of participant {listed(names)} reach {fewer.max():g}, and the others' "
            f"reach {more.max():g}, so they seem to have used another scale. Convert their values, "
            f"or pass {to_paste(exclude=names)}. If they are right, state the scale, as in "
            f"{to_paste(scale=ends)}."
        )


def _are_out_of_order(levels: np.ndarray, ratings: Ratings) -> np.ndarray:
    """A code next to the scale, such as 0 or 8 beside 1 to 7.

    An honest end, like its neighbour, is rare in the pairs that other people put far from it. A
    code is as common there as anywhere. Random answers would bring in the neighbour as often.
    """
    is_stray = np.zeros(len(levels), dtype=bool)
    is_rating_scale = 3 < len(levels) <= MOST_POINTS and are_whole(levels)
    if not is_rating_scale or len(ratings.participants) < 4:
        return is_stray
    pair = ratings.pair_numbers
    level = pd.Index(levels).get_indexer(ratings.values)
    uses = np.bincount(pair * len(levels) + level, minlength=(pair.max() + 1) * len(levels))
    uses = uses.reshape(-1, len(levels))  # (n_pairs, n_levels)
    for end, neighbour in (0, 1), (len(levels) - 1, len(levels) - 2):
        is_far = _are_far_from(levels[neighbour], levels, uses, end)
        far = (uses * is_far).sum(axis=0)
        near = uses.sum(axis=0) - far
        far_share = far / max(far.sum(), 1)
        near_share = near / max(near.sum(), 1)
        is_suspect = (
            uses[:, end].sum() < uses.sum() / 3  # else it is where honest answers pile up
            and far[end] >= 4 * far[neighbour] + 5
            and far_share[end] > 0.5 * near_share[end]
            and far_share[neighbour] < 0.5 * near_share[neighbour]
        )
        if is_suspect:
            by_rater = np.bincount(ratings.rater[(level == end) & is_far[pair, end]])
            is_widespread = np.count_nonzero(by_rater) >= max(3, len(ratings.participants) / 5)
            is_stray[end] = is_widespread and by_rater.max() <= by_rater.sum() / 2
    return is_stray


def _are_far_from(value: float, levels: np.ndarray, uses: np.ndarray, end: int) -> np.ndarray:
    """For a rating of each pair at each level, whether the pair's other ratings are, on average.

    Ratings at the `end` level do not count towards that average.
    """
    counts = np.arange(len(levels)) != end
    n_others = (uses @ counts)[:, None] - counts
    total = (uses @ (counts * levels))[:, None] - counts * levels
    is_far = np.abs(total / n_others.clip(1) - value) >= max(1.5, len(levels) / 4)
    return is_far & (n_others > 0)


def _message(parsed: Parsed, levels: np.ndarray, is_stray: np.ndarray) -> str:
    source = parsed.responses
    strays = levels[is_stray]
    usual = levels[~is_stray]
    raw = source.raw_values().ravel()
    cells = np.flatnonzero(np.isin(raw, strays))
    if isinstance(source, Matrix):  # whose other half repeats them
        row, column = np.divmod(cells, len(source.labels))
        cells = cells[(row < column) | (source.values[column, row] != raw[cells])]
    shown = "; ".join(f"{raw[cell]:g} in {parsed.locate(cell)}" for cell in cells[:3])
    if len(cells) > 3:
        shown += f"; and {len(cells) - 3:,} more"
    parts = [
        f"{counted(len(cells), 'value')} may be a slip, or a code for no answer: {shown}. All the "
        f"others run from {usual[0]:g} to {usual[-1]:g}."
    ]
    if isinstance(source, Ratings) and len(source.participants) > 3 and len(cells) > 3:
        raters = np.unique(source.rater[cells])
        if 4 * len(raters) <= len(source.participants) and len(strays) > MOST_CODES:
            names = [source.participants[rater] for rater in raters]
            parts.append(
                f"They are all from participant {listed(names)}. To leave that participant out, "
                f"pass {to_paste(exclude=names)}."
            )
    if len(strays) <= 10 and len(parts) == 1:
        codes = strays.tolist() if len(strays) > 1 else float(strays[0])
        parts.append(f"Correct them, or leave them out with {to_paste(missing=codes)}.")
    ends = float(levels[0]), float(levels[-1])
    parts.append(f"If they are right, state the scale, as in {to_paste(scale=ends)}.")
    return " ".join(parts)
