"""Triangles, and whether their long edge is the diagonal."""

import re

import numpy as np

from bayesclust.errors import InputError

TITLE_WORD = re.compile("simil|dist|matri|table|data|rating|mean|proxim|corr|confus", re.I)
_SETTLE = "Say which with diagonal=True or diagonal=False (--diagonal, --no-diagonal)."


class TitleOrItem(InputError):
    """A label stands by itself above a triangle whose long edge could be its diagonal."""


def _looks_like_item(label: str, items: list[str]) -> bool:
    """As a title would not: it has another form than they have, or says what the table holds."""

    def form(text: str) -> tuple[bool, bool, bool]:
        return text[0].isupper(), any(map(str.isdigit, text)), " " in text

    return form(label) in map(form, items) and not TITLE_WORD.search(label)


def is_ragged_upper(codes: np.ndarray) -> bool:
    """Whether each row starts at the left and is one cell shorter than the row above."""
    written = codes != 0
    width = int(written[0].sum())
    steps = np.arange(codes.shape[1]) < width - np.arange(len(codes))[:, None]
    return len(codes) >= width >= 3 and bool((written == steps).all())


def _trimmed(values: np.ndarray) -> np.ndarray:
    """The values without an empty first or last row, and without an empty first or last column."""
    for _ in range(2):
        empty = np.isnan(values).all(axis=1)
        values = values[int(empty[:1].sum()) : len(values) - int(empty[1:][-1:].sum())].T
    return values


def find_triangle(values: np.ndarray) -> str | None:
    """Return "lower" or "upper" if the values fill only that half."""
    block = _trimmed(values)
    if block.shape[0] != block.shape[1] or len(block) < 3:
        return None
    present = ~np.isnan(block)
    return (
        "lower"
        if not np.triu(present, 1).any()
        else None
        if np.tril(present, -1).any()
        else "upper"
    )


def mark_gaps(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Where blanks pad a triangle, an NA is part of it. Make it infinite, to keep the shape."""
    marked = np.where(np.isnan(values) & (codes != 0), np.inf, values)
    return marked if find_triangle(marked) or is_ragged_upper(codes) else values


def complete_triangle(
    values: np.ndarray, labels: list[str] | None, lone_label: str | None, diagonal: bool | None
) -> tuple[np.ndarray, list[str] | None]:
    """Square up a triangle with labels on one side at most. Return it and its labels.

    `lone_label` stood by itself above the rows: it is the first item, or else a title.
    """
    block, lower = _trimmed(values), find_triangle(values) == "lower"
    block = np.where(np.isinf(block), np.nan, block)
    known = ~np.isnan(np.diagonal(block))
    edge = np.diagonal(block)[known]
    # Self-similarities are all the largest value, and self-distances all zero.
    constant = bool((edge == np.nanmax(block)).all() or (edge == 0).all())
    # Unequal self-similarities still top their rows and columns, but so can neighbours in a series.
    tops = edge >= np.fmax(np.fmax.reduce(block, 0), np.fmax.reduce(block, 1))[known]
    dominant = bool(tops.all())
    if labels is not None and len(labels) == len(block) + 1:
        if np.isnan(values[-1]).all() and (constant if diagonal is None else diagonal):
            raise InputError(
                f"The triangle seems to have its diagonal, and {labels[-1]!r} under it no values. "
                "Remove that row if it is a note, or else pass diagonal=False (--no-diagonal)."
            )
        diagonal = False
    elif labels is None and diagonal is None:
        if values.shape != block.shape:  # the padding shows where the diagonal would be
            diagonal = False
        elif dominant and not constant:
            raise InputError(f"The triangle's long edge may or may not be the diagonal. {_SETTLE}")
        else:
            diagonal = constant
    elif (
        labels is not None
        and lone_label
        and lower
        and not (constant if diagonal is None else diagonal)
    ):
        may_be_diagonal = diagonal is None and tops.sum() >= 0.7 * len(tops)
        is_telling = dominant and len(tops) > 5  # in a few rows, neighbours often have the tops
        if may_be_diagonal and (is_telling or not _looks_like_item(lone_label, labels)):
            raise TitleOrItem(
                f"{lone_label!r} could be the first item of a triangle without a diagonal, or a "
                f"title above one with a diagonal. {_SETTLE}"
            )
        labels, diagonal = [lone_label, *labels], False
    elif labels is not None and not (constant or dominant if diagonal is None else diagonal):
        raise InputError(
            f"The triangle seems to have no diagonal, and so {len(block) + 1} items, but there are "
            f"{len(labels)} labels. Add the missing one, or pass diagonal=True (--diagonal)."
        )
    if diagonal is False:
        block = np.pad(
            block, [(1, 0), (0, 1)] if lower else [(0, 1), (1, 0)], constant_values=np.nan
        )
    return block, labels
