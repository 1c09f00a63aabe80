"""Read similarity data as they are: from a file, a folder, a list of files or a DataFrame."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bayesclust.data.groups import as_groups
from bayesclust.data.labels import MAX_BYTES
from bayesclust.data.parsed import Parsed
from bayesclust.data.scale import ScaleOption
from bayesclust.data.screening.screen import Told
from bayesclust.data.selection import Selection
from bayesclust.data.similarity import Similarity, screened
from bayesclust.errors import InputError, check_choice, listed
from bayesclust.reading import direction
from bayesclust.reading.containers.folder import Source, files_in, read_files
from bayesclust.reading.containers.frame import read_frame
from bayesclust.reading.containers.json_trials import read_json
from bayesclust.reading.containers.matlab import read_mat
from bayesclust.reading.containers.npy import read_npy
from bayesclust.reading.containers.old_workbook import read_old_workbook
from bayesclust.reading.containers.opening import unpacked_path
from bayesclust.reading.containers.r import read_r
from bayesclust.reading.containers.spreadsheet import HIDDEN_CHOICES
from bayesclust.reading.containers.spss import read_sav
from bayesclust.reading.containers.text import PHYLIP, read_delimited, read_text
from bayesclust.reading.containers.workbook import read_workbook
from bayesclust.reading.layouts.matrix_labels import LABEL_SIDES
from bayesclust.reading.options import Options, check_columns, check_recode, check_where
from bayesclust.reading.people import parse_groups
from bayesclust.reading.recognition import LAYOUTS
from bayesclust.reading.tasks import blended_tasks

PathLike = str | os.PathLike
Container = tuple[Callable[[Path, Options], Parsed], set[str]]  # with the options that it takes

TEXT: Container = (read_delimited, {"encoding"})
# Any other suffix is text too, but is passed over in a folder.
CONTAINERS: dict[str, Container] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".tab", ".dat", *PHYLIP], TEXT),
    **dict.fromkeys([".xlsx", ".xlsm"], (read_workbook, {"sheet", "hidden"})),
    **dict.fromkeys([".xls", ".xlsb", ".ods"], (read_old_workbook, {"sheet", "hidden"})),
    **dict.fromkeys([".rds", ".rda", ".rdata"], (read_r, {"variable", "encoding"})),
    **dict.fromkeys([".sav", ".zsav"], (read_sav, {"encoding"})),
    ".json": (read_json, set()),
    ".mat": (read_mat, {"variable"}),
    ".npy": (read_npy, set()),
}
APPLIES_TO = {
    "sheet": "an .xlsx or other workbook",
    "hidden": "an .xlsx or other workbook",
    "variable": "a .mat file or R data",
    "encoding": "a text file, or R or SPSS data",
}
UNSUPPORTED = re.compile(r"\.(pkl|pickle|npz|zip|h5|hdf5|parquet|feather|dta|psydat)")


def read(
    path: PathLike | pd.DataFrame | Sequence[PathLike | pd.DataFrame],
    *,
    dissimilarity: bool | None = None,
    scale: ScaleOption = None,
    layout: str | None = None,
    missing: float | Sequence[float] | None = None,
    only: Any = None,
    exclude: Any = None,
    flip: Any = None,
    accept: str | Sequence[str] | None = None,
    groups: PathLike | Mapping[Any, Any] | pd.Series | None = None,
    columns: Mapping[str, str] | None = None,
    where: Mapping[str, Any] | None = None,
    recode: Mapping[Any, float | str | None] | None = None,
    labels: str | None = None,
    diagonal: bool | None = None,
    sheet: str | None = None,
    hidden: str | None = None,
    variable: str | None = None,
    encoding: str | None = None,
) -> Similarity:
    """Read matrices, ratings, free sortings, confusions, arrangements or triplets.

    Printing the result shows what was understood. Where a file leaves something unclear, or holds
    something that would make the result wrong, the error names the option to use.

    Parameters
    ----------
    path : path-like, DataFrame, or a list of those
        Delimited text (any extension, and compressed too), a workbook, JSON trials, ``.npy``,
        or MATLAB, R or SPSS data. A folder or a list is joined, and a file without participants
        counts as one.
    dissimilarity, scale, missing, only, exclude, flip, accept
        As for `Similarity`. A file that plainly says that it holds dissimilarities is read so.
    groups : dict, Series or path-like, optional
        Each participant's group, or a text file with a row for each participant.
    layout : str, optional
        "square"; "lower" or "upper", which ignore the other half; "stack", for a matrix per
        participant; "pairs"; "wide", for a column per pair or per participant; "sortings-by-row"
        or "sortings-by-column", for a row or a column per participant; "sortings-long"; "piles";
        "confusions"; "coordinates"; or "triplets", for anchor and odd-one-out trials.
    columns : dict, optional
        Column names by role: "participant" and "group"; "item1" and "item2", or "pair", and
        "value" in a list of pairs; "item" and "pile" in sortings; "item", "x", "y" and "z" in
        coordinates. In triplets, "odd", or "anchor" and "chosen"; "item1" to "item3", or "other",
        for the items to choose from; and "count".
        {"participant": "file"} names each participant after the file.
    where : dict, optional
        Keep only the rows that have this value, or one in this list, in each column named.
    recode : dict, optional
        A number for each answer in words, or None for no answer. Letter case does not matter.
        A mistyped label may be mapped to the right one.
    labels : "both", "rows", "columns" or "none", optional
        Which sides of a matrix are labelled.
    diagonal : bool, optional
        Whether a triangle includes its diagonal.
    sheet : str, optional
        A workbook's sheet.
    hidden : "read" or "skip", optional
        What to do with a sheet's hidden rows and columns.
    variable : str, optional
        A MATLAB or R file's variable. A struct's field is named as in "study.ratings".
    encoding : str, optional
        A text file's encoding, such as "cp1251", if it is not UTF-8, UTF-16 or Windows-1252.
    """
    told = Told.of(dissimilarity, scale, missing, only, exclude, flip, accept)
    numbers, corrections = check_recode({} if recode is None else recode)
    options = Options(
        layout=layout if layout is None else check_choice("layout", layout, LAYOUTS),
        labels=labels if labels is None else check_choice("labels", labels, LABEL_SIDES),
        diagonal=diagonal if diagonal is None else bool(diagonal),
        columns=check_columns({} if columns is None else columns),
        where=check_where({} if where is None else where),
        recode=numbers,
        corrections=corrections,
        missing=told.missing,
        accept=told.accept,
        # A name may be that of a group which the file knows nothing of.
        selection=told.selection if groups is None else Selection(),
        hidden=hidden if hidden is None else check_choice("hidden", hidden, HIDDEN_CHOICES),
        dissimilarity=dissimilarity,
        sheet=sheet,
        variable=variable,
        encoding=encoding,
    )
    is_several = isinstance(path, list | tuple | Iterator)
    sources = [*map(_as_source, path if is_several else [path])]  # type: ignore[arg-type]
    if not sources:
        raise InputError("The list of files is empty.")
    with about_file(path if isinstance(path, PathLike) else None):
        parsed = _parse_all(sources, is_several, options)
        if parsed.responses.kind == "triplets" and (dissimilarity or scale is not None):
            raise InputError(
                "Choices have no scale, so dissimilarity and scale do not apply. If the item less "
                'like the anchor was picked, name the other one\'s column as "chosen".'
            )
    if groups is not None:
        parsed = _with_groups(parsed, groups, encoding)
    with about_file(path if isinstance(path, PathLike) else None):
        return screened(parsed.noting(*blended_tasks(parsed)), told)


def _as_source(source: object) -> Source:
    if isinstance(source, PathLike):
        return Path(source).expanduser()
    if isinstance(source, pd.DataFrame):
        return source
    raise InputError(
        f"read takes a path, a DataFrame or a list of those, not a {type(source).__name__}. For an "
        "array, use bayesclust.Similarity or, if it holds triplets, make it a DataFrame."
    )


def _parse_all(sources: list[Source], is_several: bool, options: Options) -> Parsed:
    if is_several:
        return read_files(sources, _parse, options)
    if isinstance(folder := sources[0], Path) and folder.is_dir():
        files, notes = files_in(folder, CONTAINERS)
        parsed = direction.with_name_as_clue(read_files(files, _parse, options), folder.name)
        return replace(parsed, notes=notes + parsed.notes)
    return _parse(sources[0], options)


def _parse(source: Source, options: Options) -> Parsed:
    if isinstance(source, pd.DataFrame):
        _check_applies(options, set())
        return read_frame(source, options)
    check_file_size(source)
    suffix = unpacked_path(source).suffix.lower()
    is_packed = unpacked_path(source) != source and CONTAINERS.get(suffix, TEXT) != TEXT
    if is_packed:
        raise InputError("Only text is read while it is compressed. Unpack it.")
    if UNSUPPORTED.fullmatch(suffix):
        raise InputError(
            f"{suffix} files are not read. Unpack it, or save it as text or as one of "
            f"{listed([name for name in CONTAINERS if CONTAINERS[name] != TEXT], len(CONTAINERS))}."
        )
    parse, taken = CONTAINERS.get(suffix, TEXT)
    _check_applies(options, taken)
    return direction.with_name_as_clue(parse(source, options), source.name)


def _check_applies(options: Options, taken: set[str]) -> None:
    for name, what in APPLIES_TO.items():
        if getattr(options, name) is not None and name not in taken:
            raise InputError(f"{name} applies only to {what}.")


def _with_groups(parsed: Parsed, groups: Any, encoding: str | None) -> Parsed:
    participants = parsed.responses.participants
    path = Path(groups).expanduser() if isinstance(groups, PathLike) else None
    with about_file(path):
        if path is not None:
            check_is_text(path, "A table of groups")
            groups = parse_groups(read_text(path, encoding), list(participants))
        named = as_groups(groups, participants)
    return replace(parsed, responses=replace(parsed.responses, groups=named))


def check_is_text(path: Path, what: str) -> None:
    check_file_size(path)
    if CONTAINERS.get(path.suffix.lower(), TEXT) != TEXT:
        raise InputError(f"{what} must be text. Save it as CSV.")


@contextmanager
def about_file(path: PathLike | None) -> Iterator[None]:
    """Name the file in any error."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path or error.filename}: {error.strerror or error}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from None


def check_file_size(path: Path, limit: int = MAX_BYTES) -> None:
    if path.stat().st_size > limit:
        raise InputError(f"It is over {limit // 10**6:,} MB, which is the limit.")
