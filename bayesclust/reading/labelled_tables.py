"""Text tables that have known items along one side: features, or new items' similarities."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bayesclust.data.labels import as_labels
from bayesclust.errors import InputError, listed
from bayesclust.reading.containers.text import read_text
from bayesclust.reading.header import Header
from bayesclust.reading.listing import Listing
from bayesclust.reading.read import PathLike, about_file, check_is_text
from bayesclust.reading.table import Table
from bayesclust.reading.words import spelling_key, to_number


class Speller:
    """Spells a label as the data do, whatever its case or spacing, if that leaves no doubt."""

    def __init__(self, labels: Sequence[str] | None) -> None:
        self.labels = labels or ()
        self._exact = set(self.labels)
        counts = Counter(spelling_key(label) for label in self.labels)
        self._by_key = {}
        for label in self.labels:
            key = spelling_key(label)
            if counts[key] == 1:
                self._by_key[key] = label

    def __call__(self, cell: str) -> str:
        if cell in self._exact:
            return cell
        return self._by_key.get(spelling_key(cell), cell)

    def knows(self, cell: str) -> bool:
        return self(cell) in self._exact


def read_table(file: Path, encoding: str | None, *, is_lists: bool = False) -> Table:
    """Without any lines of title, which hold one cell above a wider table."""
    check_is_text(file, "This table")
    table = read_text(file, encoding, is_lists)
    has_colon = np.array([":" in cell for cell in table.cells[:, 0]])
    # A lone cell with a colon is a named list, if the file ends with one too.
    is_named_list = has_colon & has_colon[-1]
    # The header of a table with one column has only one cell, beside its blank corner.
    is_short_header = (table.cells[:, 0] == "") & (table.width == 2)
    is_title = (table.filled() == 1) & ~is_named_list & ~is_short_header
    first_row = int(np.argmin(is_title))
    return table.below(first_row)


def as_frame(table: Table, spell: Speller, *, rows_first: bool = False) -> pd.DataFrame:
    """The cells as text, turned so that the known items are the columns.

    `rows_first` takes the file's rows for them where both sides hold as many.
    """
    listing = Listing.under(table, Header([0], 0))
    header, body = listing.header, listing.body
    body.check_fits_under(header)
    frame = pd.DataFrame(body.cells[:, 1:], body.cells[:, 0], header[1:], dtype=object)
    items_in_rows = sum(spell.knows(label) for label in frame.index)
    items_in_columns = sum(spell.knows(label) for label in frame.columns)
    if spell.labels and items_in_rows == 0 and items_in_columns == 0:
        raise InputError(
            f"Neither its first row nor its first column names any item ({listed(spell.labels)})."
        )
    is_tie = items_in_rows == items_in_columns
    if items_in_rows > items_in_columns or (is_tie and rows_first):
        frame = frame.T
    return frame.set_axis(as_labels(map(spell, frame.columns)), axis=1)


def read_similarities(
    path: PathLike, labels: Sequence[str], encoding: str | None = None
) -> pd.DataFrame:
    """New items × known items, which the file may hold either way round."""
    with about_file(path):
        table = read_table(Path(path).expanduser(), encoding)
        listing = Listing.under(table, Header([0], 0))
        body = listing.body
        body.check_lengths(len(listing.header))
        columns = range(1, body.width)
        body.refuse_text(columns, body.numbers(columns)[1], listing.header[1:])
        spell = Speller(labels)
        frame = as_frame(table, spell)
        return frame.map(to_number).set_axis(frame.index.map(spell))
