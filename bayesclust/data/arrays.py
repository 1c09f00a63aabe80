"""Turn data held in memory into responses."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from bayesclust.data.confusions import confusion_notes
from bayesclust.data.labels import MAX_CELLS, as_labels, check_item_count, items_in_pairs
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.matrix import Matrix
from bayesclust.data.responses.ratings import Ratings
from bayesclust.errors import InputError, Note, listed


def parse_array(
    values: Any, labels: Iterable[object] | None = None, *, triangle: str | None = None
) -> Parsed:
    """Accept a square array or DataFrame, a condensed vector, or a stack of square arrays.

    With `triangle`, "lower" or "upper", the other half is ignored.
    """
    if isinstance(values, pd.DataFrame):
        values, own_labels = _align(values)
        labels = own_labels if labels is None else labels
    try:
        array = np.asanyarray(values)
    except ValueError:
        raise InputError("The data must be square, but their rows differ in length.") from None
    n_items = _count_items(array.shape, values)
    check_item_count(n_items)
    names = as_labels(range(n_items) if labels is None else labels)
    if len(names) != n_items:
        raise InputError(f"There are {len(names)} labels for {n_items} items.")

    if array.size > MAX_CELLS:
        raise InputError(
            f"The stack has {array.size:,} cells, and the limit is {MAX_CELLS:,}. "
            "Read a list of the rated pairs instead."
        )
    if triangle and array.ndim > 1:
        half = np.tri(n_items, dtype=bool) if triangle == "lower" else np.tri(n_items, dtype=bool).T
        if array.dtype.kind in "biuf":
            array = np.where(half, array, np.nan)
            if np.isnan(array[..., ~np.eye(n_items, dtype=bool)]).all():
                raise InputError(f"The {triangle} triangle holds no values.")

    if array.ndim == 3:
        return _parse_stack(array, names)
    if array.ndim == 1:
        matrix, _ = _off_diagonal(squareform(array, checks=False), names)
        return Parsed(Matrix(names, (), matrix), "condensed vector", is_array=True)
    matrix, diagonal = _off_diagonal(array, names)
    return Parsed(
        Matrix(names, (), matrix),
        "square matrix",
        diagonal=diagonal[~np.isnan(diagonal)],
        notes=confusion_notes(matrix, diagonal),
        is_array=True,
    )


def _count_items(shape: tuple[int, ...], values: Any) -> int:
    if not shape:
        advice = " To open a file, use bayesclust.read." if isinstance(values, str) else ""
        raise InputError(f"The data must be a square array, not a {type(values).__name__}.{advice}")
    if len(shape) == 1:
        n_items = items_in_pairs(shape[0])
        if not n_items and shape[0]:
            raise InputError(
                f"A condensed vector holds n(n−1)/2 values for n items, but this has {shape[0]}."
            )
        return n_items
    if len(shape) > 3 or shape[-1] != shape[-2]:
        raise InputError(
            "The data must be square (item × item, or participant × item × item), "
            f"but their shape is {' × '.join(map(str, shape))}."
        )
    return shape[-1]


def _align(frame: pd.DataFrame) -> tuple[np.ndarray, tuple[str, ...]]:
    """Match rows to columns by label. A side with pandas' default numbering has no labels."""
    check_item_count(_count_items(frame.shape, frame))
    rows = as_labels(frame.index)
    columns = as_labels(frame.columns)
    values = frame.to_numpy()
    if set(rows) == set(columns):
        return values[:, pd.Index(columns).get_indexer(pd.Index(rows))], rows
    numbering = as_labels(range(len(rows)))
    if numbering in (rows, columns):
        return values, columns if rows == numbering else rows
    raise InputError(
        f"Rows and columns must name the same items, but only the rows have "
        f"{listed(name for name in rows if name not in columns)} and only the columns have "
        f"{listed(name for name in columns if name not in rows)}."
    )


def _off_diagonal(
    array: np.ndarray, labels: tuple[str, ...], owner: str = ""
) -> tuple[np.ndarray, np.ndarray]:
    """Copy a square array as floats with a NaN diagonal, and give the diagonal that it had."""
    if array.dtype.kind in "biuf":
        matrix = np.array(np.ma.filled(array.astype(float, copy=False), np.nan))
        bad = np.isinf(matrix)
    elif array.dtype.kind in "OSU":
        cells = pd.Series(array.ravel())
        matrix = np.array(pd.to_numeric(cells, errors="coerce"), float).reshape(array.shape)
        bad = ~np.isfinite(matrix) & ~pd.isna(array)
    else:
        raise InputError(f"The data must be real numbers, not {array.dtype}.")
    np.fill_diagonal(bad, False)
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise InputError(
            f"Row {labels[row]!r}, column {labels[column]!r}{owner} holds "
            f"{str(array[row, column])!r}, which is not a finite number."
        )
    diagonal = np.where(np.isfinite(matrix.diagonal()), matrix.diagonal(), np.nan)
    np.fill_diagonal(matrix, np.nan)
    _refuse_zero_padding(matrix, owner)
    return matrix, diagonal


def _refuse_zero_padding(matrix: np.ndarray, owner: str) -> None:
    """Averaging a triangle with the zeros that pad it would halve every value."""
    below = np.tri(len(matrix), k=-1, dtype=bool)
    lower = matrix[below]
    upper = matrix.T[below]
    for empty, full, side, other in (
        (lower, upper, "below", "upper"),
        (upper, lower, "above", "lower"),
    ):
        if (empty == 0).all() and np.nan_to_num(full).any():
            raise InputError(
                f"Every value {side} the diagonal{owner} is zero, and zero never means missing. "
                f'If the zeros only pad a triangle, make them NaN or read with layout="{other}".'
            )


def _parse_stack(stack: np.ndarray, labels: tuple[str, ...]) -> Parsed:
    if not len(stack):
        raise InputError("The stack of matrices is empty.")
    participants = as_labels(range(len(stack)))
    entries = []
    diagonals = []
    for rater, array in enumerate(stack):
        matrix, diagonal = _off_diagonal(array, labels, f" of participant {rater}")
        first, second = np.nonzero(~np.isnan(matrix))
        entries.append((np.full(len(first), rater), first, second, matrix[first, second]))
        diagonals.append(diagonal[~np.isnan(diagonal)])
    raters, first, second, values = map(np.concatenate, zip(*entries, strict=True))
    ratings = Ratings(labels, participants, raters, first, second, values)
    notes: tuple[Note, ...] = ()
    if stack.dtype.kind in "iuf":
        total = np.nansum(stack, axis=0, dtype=float)
        notes = confusion_notes(total, total.diagonal())
    return Parsed(
        ratings,
        "stack of matrices",
        diagonal=np.concatenate(diagonals),
        notes=notes,
        is_array=True,
    )
