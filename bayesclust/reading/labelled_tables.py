"""Text tables that have known items along one side: features, or new items' similarities."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bayesclust.data.labels import as_labels
from bayesclust.errors import InputError, listed
from bayesclust.reading.containers.text import read_text
from bayesclust.reading.read import PathLike, about_file, check_is_text
from bayesclust.reading.table import Table, spelling_key


class Speller:
    """Spells a label as the data do, whatever its case or spacing, if that leaves no doubt."""

    def __init__(self, labels: Sequence[str] | None) -> None:
        self.labels = labels = labels or ()
        counts = Counter(keys := [*map(spelling_key, labels)])
        self._exact = set(labels)
        self._by_key = {key: own for key, own in zip(keys, labels, strict=True) if counts[key] == 1}

    def __call__(self, cell: str) -> str:
        return cell if cell in self._exact else self._by_key.get(spelling_key(cell), cell)

    def knows(self, cell: str) -> bool:
        return self(cell) in self._exact


def read_table(file: Path, encoding: str | None, *, is_lists: bool = False) -> Table:
    """Without any lines of title, which hold one cell above a wider table."""
    check_is_text(file, "This table")
    table = read_text(file, encoding, is_lists)
    has_colon = np.array([":" in cell for cell in table.cells[:, 0]])
    is_title = (table.filled() == 1) & ~(has_colon & has_colon[-1])  # else it names a list
    has_no_corner = (table.cells[:, 0] == "") & (table.cells.shape[1] == 2)
    return table.below(int(np.argmin(is_title & ~has_no_corner)))


def as_frame(table: Table, spell: Speller, *, rows_first: bool = False) -> pd.DataFrame:
    """The cells as text, turned so that the known items are the columns.

    `rows_first` takes the file's rows for them where both sides hold as many.
    """
    header, body = table.split_header(0)
    body.check_fits_under(header)
    frame = pd.DataFrame(body.cells[:, 1:], body.cells[:, 0], header[1:], dtype=object)
    in_rows, in_columns = (sum(map(spell.knows, side)) for side in frame.axes)
    if spell.labels and not in_rows + in_columns:
        raise InputError(
            f"Neither its first row nor its first column names any item ({listed(spell.labels)})."
        )
    if in_rows + rows_first > in_columns:
        frame = frame.T
    return frame.set_axis(as_labels(map(spell, frame.columns)), axis=1)


def read_similarities(
    path: PathLike, labels: Sequence[str], encoding: str | None = None
) -> pd.DataFrame:
    """New items × known items, which the file may hold either way round."""
    with about_file(path):
        table = read_table(Path(path).expanduser(), encoding)
        header, body = table.split_header(0)
        body.check_lengths(len(header))
        body.refuse_text(body.cells[:, 1:], body.numbers(body.cells[:, 1:])[1], header[1:])
        cells = as_frame(table, spell := Speller(labels))
        return pd.DataFrame(
            table.numbers(cells.to_numpy())[0], cells.index.map(spell), cells.columns
        )
