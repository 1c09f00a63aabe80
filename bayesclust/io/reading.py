"""Read similarity data from a file, as it is."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bayesclust.data.arrays import Parsed, without_code
from bayesclust.data.labels import MAX_BYTES
from bayesclust.data.scale import ScaleOption
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, check_choice
from bayesclust.io.readers.binary import read_mat, read_npy
from bayesclust.io.readers.columns import check_columns
from bayesclust.io.readers.layouts import LAYOUTS, MATRICES, Hints, parse_table
from bayesclust.io.readers.matrices import LABEL_SIDES
from bayesclust.io.readers.people import check_where, parse_groups
from bayesclust.io.readers.text import read_text
from bayesclust.io.readers.workbook import read_workbook

WORKBOOKS = (".xlsx", ".xlsm")
UNSUPPORTED = re.compile(r"\.(xls|ods|pkl|pickle|npz|rda|rds|rdata|sav|json|zip|gz)")


def read(
    path: str | os.PathLike,
    *,
    dissimilarity: bool | None = None,
    scale: ScaleOption = None,
    layout: str | None = None,
    missing: float | None = None,
    columns: Mapping[str, str] | None = None,
    where: Mapping[str, Any] | None = None,
    labels: str | None = None,
    diagonal: bool | None = None,
    sheet: str | None = None,
    variable: str | None = None,
    encoding: str | None = None,
) -> Similarity:
    """Read a matrix, a triangle, a list of pairs or free sortings.

    Printing the result shows in one line what was understood. The options after `scale` are only
    for files that leave something unclear, and the error then names the one to use.

    Parameters
    ----------
    path : path-like
        Delimited text (any extension), ``.xlsx``, ``.npy`` or MATLAB ``.mat``.
    dissimilarity, scale
        As for `Similarity`.
    layout : str, optional
        "square"; "lower" or "upper", which ignore the other half; "pairs"; "sortings-by-row" or
        "sortings-by-column", for a row or a column per participant; or "sortings-long".
    missing : float, optional
        A number that stands for no answer, such as -99. Blanks and NA always do.
    columns : dict, optional
        Column names by role: "item1", "item2", "value" and "participant" in a list of pairs, or
        "participant", "item" and "pile" in long sortings; and "group", for participants' groups.
    where : dict, optional
        Keep only the rows that have this value, or one in this list, in each column named.
    labels : "both", "rows", "columns" or "none", optional
        Which sides of a matrix are labelled.
    diagonal : bool, optional
        Whether a triangle includes its diagonal.
    sheet : str, optional
        A workbook's sheet.
    variable : str, optional
        A MATLAB file's variable.
    encoding : str, optional
        A text file's encoding, such as "cp1251", if it is not UTF-8, UTF-16 or Windows-1252.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"read takes a file's path, not a {type(path).__name__}. For data in memory, use "
            "bayesclust.Similarity."
        )
    hints = Hints(
        layout if layout is None else check_choice("layout", layout, LAYOUTS),
        labels if labels is None else check_choice("labels", labels, LABEL_SIDES),
        diagonal if diagonal is None else bool(diagonal),
        check_columns({} if columns is None else columns),
        check_where({} if where is None else where),
    )
    with about_file(path):
        file = Path(path).expanduser()
        parsed = _parse_file(file, hints, sheet, variable, encoding, dissimilarity)
        parsed = parsed if missing is None else without_code(parsed, missing)
        return Similarity(parsed, dissimilarity=dissimilarity, scale=scale)


def read_groups(path: Path, data: Similarity, encoding: str | None) -> Similarity:
    """Put the participants in the groups that a text file gives them."""
    with about_file(path):
        check_file_size(path)
        if path.suffix.lower() in WORKBOOKS:
            raise InputError("A table of groups must be text. Save it as CSV.")
        return data.with_groups(parse_groups(read_text(path, encoding), data.participants))


@contextmanager
def about_file(path: str | os.PathLike) -> Iterator[None]:
    """Name the file in any error."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def check_file_size(path: Path, limit: int = MAX_BYTES) -> None:
    if path.stat().st_size > limit:
        raise InputError(f"It is over {limit // 10**6:,} MB, which is the limit.")


def _parse_file(
    path: Path,
    hints: Hints,
    sheet: str | None,
    variable: str | None,
    encoding: str | None,
    dissimilarity: bool | None,
) -> Parsed:
    suffix = path.suffix.lower()
    check_file_size(path)
    if UNSUPPORTED.fullmatch(suffix):
        raise InputError(f"{suffix} files are not read. Save it as CSV, .xlsx, .npy or .mat.")
    if sheet is not None and suffix not in WORKBOOKS:
        raise InputError("sheet applies only to an .xlsx workbook.")
    if variable is not None and suffix != ".mat":
        raise InputError("variable applies only to a .mat file.")
    if encoding is not None and suffix in (*WORKBOOKS, ".npy", ".mat"):
        raise InputError("encoding applies only to a text file.")
    if suffix in WORKBOOKS:
        return read_workbook(path, sheet, lambda table: parse_table(table, hints))
    if suffix not in (".npy", ".mat"):
        return parse_table(read_text(path, encoding), hints)
    if hints.layout not in (None, *MATRICES) or hints.columns or hints.where or hints.labels:
        raise InputError(
            f"A {suffix} file is read as a matrix, a condensed vector or a stack of matrices."
        )
    if suffix == ".npy":
        return read_npy(path, hints.triangle)
    return read_mat(path, variable, dissimilarity, hints.triangle)
