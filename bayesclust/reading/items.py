"""Which cells name the same item."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesclust.errors import Note, Remark, listed
from bayesclust.reading.listing import Column
from bayesclust.reading.words import spelling_key


class Items(NamedTuple):
    numbers: np.ndarray  # of each cell's item, in order of appearance
    labels: tuple[str, ...]
    notes: tuple[Note, ...]


def as_column(cells: np.ndarray) -> Column:
    places, texts = pd.factorize(cells.ravel())
    return Column(places.reshape(cells.shape), texts)


def spelling_numbers(texts: np.ndarray) -> np.ndarray:
    """A number for each text, which "Cat" shares with "cat"."""
    return pd.factorize(np.array([*map(spelling_key, texts)], dtype=object))[0]


def identify_items(cells: Column, group: np.ndarray | None = None) -> Items:
    """ "Cat" and "cat" are one item, unless some group holds both, and so shows that they differ.

    A group is a pair, a trial or one person's sorting. By default it is a row of the cells.
    """
    places, texts = cells
    keys = spelling_numbers(texts)
    if len(set(keys)) == len(texts):
        return Items(places, tuple(texts), ())
    if group is None:
        group = np.indices(places.shape)[0]
    has_variants = (np.bincount(keys)[keys] > 1)[places]
    variants = pd.DataFrame({"group": group[has_variants], "place": places[has_variants]})
    variants = variants.drop_duplicates()
    if variants.assign(place=keys[variants["place"]]).duplicated().any():
        return Items(places, tuple(texts), ())

    uses = pd.Series(np.bincount(places.ravel()))
    labels = texts[uses.groupby(keys).idxmax().to_numpy()]
    is_rare = texts != labels[keys]
    note = Remark(
        "spellings-merged",
        f"{listed(texts[is_rare])} was read as {listed(labels[keys[is_rare]])}: the labels differ "
        "only in case, spacing or number format.",
    )
    return Items(keys[places], tuple(labels), (note,))
