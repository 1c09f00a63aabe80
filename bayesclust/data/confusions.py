"""Counts of confusions: how they become similarities, and how to tell them from similarities."""

import numpy as np

from bayesclust.errors import Doubt, Note, Remark
from bayesclust.pasting import to_paste

SAME_PATTERN = 0.99  # the share of variance that counts must have in common with similarities


def as_similarities(counts: np.ndarray) -> np.ndarray:
    """With p_ij the share of i's trials answered j, the similarity is 2 p_ij / (p_ii + p_jj).

    The mean of a pair's two directions is then (p_ij + p_ji) / (p_ii + p_jj).
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = counts / counts.sum(axis=1, keepdims=True)
        values = 2 * shares / np.add.outer(shares.diagonal(), shares.diagonal())
    values[~np.isfinite(values) | np.eye(len(values), dtype=bool)] = np.nan
    return values


def is_balanced(totals: np.ndarray) -> bool:
    """Whether all the stimuli that were shown were shown equally often, but for rounding."""
    shown = totals[totals > 0]
    return len(shown) > 0 and bool(np.ptp(shown) <= 0.02 * shown.max())


def confusion_notes(matrix: np.ndarray, diagonal: np.ndarray) -> tuple[Note, ...]:
    """Counts pass for similarities only if every item was shown, and known, about equally often."""
    if not np.ptp(diagonal) > 0:
        return ()
    counts = np.nan_to_num(matrix)
    np.fill_diagonal(counts, diagonal)
    is_directed = (np.abs(matrix - matrix.T) > 0).any()
    if not is_directed or counts.min() < 0 or not _look_like_confusions(counts):
        return ()
    similarities = as_similarities(counts)
    is_known = ~np.isnan(similarities + similarities.T)
    both_ways = [(values + values.T)[is_known] for values in (counts, similarities)]
    is_varied = is_known.any() and all(np.ptp(values) > 0 for values in both_ways)
    advice = f"To turn them into similarities, read them with {to_paste(layout='confusions')}."
    if is_varied and np.corrcoef(both_ways)[0, 1] ** 2 >= SAME_PATTERN:
        text = "The values look like counts of confusions, and were used as they are."
        return (Remark("counts", f"{text} {advice}"),)
    text = (
        f"The values look like counts of confusions: the diagonal runs from {diagonal.min():g} to "
        f"{diagonal.max():g}, and the two directions of a pair differ. Counts depend on how often "
        "each item was shown and recognised, and so would give false features."
    )
    return (Doubt("counts", f"{text} {advice}"),)


def _look_like_confusions(counts: np.ndarray) -> bool:
    """The right answers outweigh the wrong ones, or they lead rows whose totals are equal."""
    right = counts.diagonal()
    if (counts.sum(axis=1) < 3 * right).mean() > 0.5 and len(counts) > 5:
        return True
    leads = (right >= counts.max(axis=1)).mean() > 0.5
    has_equal_totals = is_balanced(counts.sum(axis=1)) or is_balanced(counts.sum(axis=0))
    is_mostly_right = (counts.sum(axis=1) < 2 * right).mean() > 0.5
    return leads and (has_equal_totals or is_mostly_right)
